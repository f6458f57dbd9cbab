"""Read the choices about reasons that are typed on the command line or passed from Python."""

from collections.abc import Collection, Iterator, Mapping

from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import value_key
from churnlab.data.schema import Column, Role, required_name
from churnlab.errors import InputError
from churnlab.explain.reason_choices import HIGH, LOW, NOT_KNOWN, ReasonChoices
from churnlab.text import quote_names


def with_typed_choices(
    stored: ReasonChoices,
    dataset: Dataset,
    changeable: Collection[str] | None,
    actions: Mapping[str, str] | None,
) -> ReasonChoices:
    """Return the stored choices, with those that were typed in their place.

    Parameters
    ----------
    stored
        The choices that were made in the dashboard.
    dataset
        The training file, which has the columns and values that can be named.
    changeable
        All the columns that the firm can change. None keeps the stored ones.
    actions
        All the actions, each under "COLUMN" or "COLUMN=VALUE". None keeps the stored ones.

    Raises
    ------
    InputError
        If a column or a value cannot be a reason, or an action has no text.
    """
    choices = stored
    if changeable is not None:
        names = {_reason_column(dataset, name).name for name in changeable}
        choices = choices.with_changeable(names, dataset.schema.columns_in_use)
    if actions is not None:
        choices = choices.replace(actions=())
        for reason, text in actions.items():
            if not isinstance(text, str) or not text.strip():
                raise InputError(f"The action for {quote_names([reason])} needs a text.")
            column, condition = _parse_reason(dataset, reason)
            choices = choices.with_action(column, condition, text)
    return choices


def split_action(dataset: Dataset, rule: str) -> tuple[str, str]:
    """Split "COLUMN[=VALUE]: text" into its reason and its text. Each may hold colons too."""
    splits = list(_splits(rule, ":"))
    if not splits:
        raise InputError(
            f"{quote_names([rule])} is no action. Write 'COLUMN: text' or 'COLUMN=VALUE: text'."
        )
    for reason, text in splits:
        try:
            _parse_reason(dataset, reason)
        except InputError:
            continue
        return reason, text
    # `with_typed_choices` then says what is wrong with this reason.
    return splits[0]


def _parse_reason(dataset: Dataset, reason: str) -> tuple[str, str | None]:
    """Return the column's name and the condition in "COLUMN" or "COLUMN=VALUE"."""
    if not dataset.schema.find_column(reason):
        for name, value in _splits(reason, "="):
            if dataset.schema.find_column(name):
                column = _reason_column(dataset, name)
                return column.name, _condition(dataset, column, value)
        reason = reason.partition("=")[0]
    return _reason_column(dataset, reason).name, None


def _splits(text: str, separator: str) -> Iterator[tuple[str, str]]:
    """Yield what stands before and after each `separator` in turn."""
    for position, character in enumerate(text):
        if character == separator:
            yield text[:position].strip(), text[position + 1 :].strip()


def _reason_column(dataset: Dataset, name: str) -> Column:
    schema = dataset.schema
    column = schema.find_column(name)
    if column and column not in schema.columns_in_use:
        raise InputError(
            f"The model does not read {quote_names([column.name])}, so it is never a reason."
        )
    return schema.column(required_name([column.name for column in schema.columns_in_use], name))


def _condition(dataset: Dataset, column: Column, value: str) -> str:
    """Return a typed value as the file spells it."""
    if column.role is Role.NUMBER:
        conditions = [HIGH, LOW, NOT_KNOWN]
    else:
        conditions = [*dataset.features[column.name].cat.categories, NOT_KNOWN]
    wanted = value_key(column.value_names.get(value_key(value), value))
    for condition in conditions:
        if value_key(condition) == wanted:
            return condition
    raise InputError(
        f"As a reason, {quote_names([column.name])} cannot be {quote_names([value])}. "
        f"Choose one of {quote_names(conditions, max_names=25)}."
    )
