"""What the analyst says about reasons: which columns the firm can change, and what to do.

These records are stored in workspaces, so their field names are part of the stored format.
"""

from collections.abc import Collection, Iterable
from typing import Self

from churnlab.data.files.cells import value_key
from churnlab.data.schema import Column, Schema
from churnlab.explain.changeable import seems_changeable
from churnlab.record import Record

# A reason's condition is a category of its column, or one of these.
HIGH = "high"
LOW = "low"
NOT_KNOWN = "not known"


class ReasonAction(Record):
    """What an agent should do for a customer who has a certain reason.

    Attributes
    ----------
    column
        The name of the reason's column.
    condition
        A category, `HIGH` or `LOW` for a number, or `NOT_KNOWN`. None stands for every reason from
        this column that has no action of its own.
    text
        The action, in the analyst's words.
    """

    column: str
    condition: str | None = None
    text: str

    def is_for(self, column: str, condition: str | None) -> bool:
        """Return whether it was attached to exactly this reason, however that is capitalised."""
        if self.condition is None or condition is None:
            return self.column == column and self.condition == condition
        return self.column == column and value_key(self.condition) == value_key(condition)


class ReasonChoices(Record):
    """The analyst's choices about reasons. They change neither scores nor who is on a list.

    Attributes
    ----------
    changeable
        By column name, whether the firm can change it, where she has corrected the guess.
    actions
        Her actions, with at most one for each reason.
    """

    changeable: dict[str, bool] = {}  # noqa: RUF012 (pydantic copies defaults)
    actions: tuple[ReasonAction, ...] = ()

    def is_changeable(self, column: Column) -> bool:
        """Return whether the firm can change a column, by her word or else by its name."""
        return self.changeable.get(column.name, seems_changeable(column))

    def with_changeable(self, names: Collection[str], columns: Iterable[Column]) -> Self:
        """Return a copy in which, of these `columns`, just the named ones are changeable."""
        corrections = dict(self.changeable)
        for column in columns:
            is_named = column.name in names
            if is_named == seems_changeable(column):
                corrections.pop(column.name, None)
            else:
                corrections[column.name] = is_named
        return self.replace(changeable=corrections)

    def spelled_as_in(self, schema: Schema) -> Self:
        """Return a copy for a file whose columns' names may differ in capitals and spaces."""

        def respell(name: str) -> str:
            column = schema.find_column(name)
            return column.name if column else name

        return self.replace(
            changeable={respell(name): answer for name, answer in self.changeable.items()},
            actions=[action.replace(column=respell(action.column)) for action in self.actions],
        )

    def own_action(self, column: str, condition: str | None) -> str:
        """Return the action that was attached to exactly this reason, or ""."""
        texts = (action.text for action in self.actions if action.is_for(column, condition))
        return next(texts, "")

    def action_for(self, column: str, condition: str) -> str:
        """Return a reason's own action, or else that of its whole column, or ""."""
        return self.own_action(column, condition) or self.own_action(column, None)

    def with_action(self, column: str, condition: str | None, text: str) -> Self:
        """Return a copy with this action for a reason, on one line. An empty text removes it."""
        actions = [action for action in self.actions if not action.is_for(column, condition)]
        line = " ".join(text.split())
        if line:
            actions.append(ReasonAction(column=column, condition=condition, text=line))
        # In a fixed order, the same actions are equal in whatever order they were typed.
        actions.sort(key=lambda action: (action.column, action.condition or ""))
        return self.replace(actions=actions)
