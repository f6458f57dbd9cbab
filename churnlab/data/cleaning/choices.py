"""Record what the analyst says about a column's values, and carry it over to another reading."""

from collections.abc import Collection, Mapping

from churnlab.data.files.cells import value_key
from churnlab.data.schema import Column, Schema, name_key
from churnlab.data.value_readings import ValueChoices, ValueFindings


def merge_values(column: Column, values: Collection[str], meant: str) -> Column:
    """Read some categories as `meant` from now on, or as empty if that is "".

    Whatever was merged into one of them before goes along.
    """
    keys = {value_key(value) for value in values}
    if meant:
        # This fixes the spelling, which a later file may have in other capitals.
        keys.add(value_key(meant))
    merged = {
        key: meant if value_key(name) in keys else name
        for key, name in column.value_choices.merged.items()
    }
    merged |= dict.fromkeys(sorted(keys), meant)
    return column.replace(value_choices=column.value_choices.replace(merged=merged))


def merge_each(column: Column, meanings: Mapping[str, str]) -> Column:
    """Read each of some categories as the one that it means."""
    for value, meant in meanings.items():
        column = merge_values(column, [value], meant)
    return column


def forget_merges(column: Column) -> Column:
    """Take back all that the analyst has said about a column's categories."""
    return column.replace(value_choices=column.value_choices.replace(merged={}))


def keep_values_apart(column: Column, values: Collection[str]) -> Column:
    """Read each of some categories as itself, whatever was found or chosen before."""
    merged = column.value_choices.merged | {value_key(value): value for value in values}
    return column.replace(value_choices=column.value_choices.replace(merged=merged))


def mark_numbers_missing(column: Column, numbers: Collection[float]) -> Column:
    """Read some numbers as empty from now on."""
    choices = column.value_choices
    changed = choices.replace(
        missing_numbers=sorted({*choices.missing_numbers, *numbers}),
        right_numbers=sorted(set(choices.right_numbers) - set(numbers)),
    )
    return column.replace(value_choices=changed)


def confirm_numbers(column: Column, numbers: Collection[float]) -> Column:
    """Read some numbers as they are written, however implausible they look."""
    choices = column.value_choices
    changed = choices.replace(
        missing_numbers=sorted(set(choices.missing_numbers) - set(numbers)),
        right_numbers=sorted({*choices.right_numbers, *numbers}),
    )
    return column.replace(value_choices=changed)


def forget_numbers(column: Column, numbers: Collection[float]) -> Column:
    """Take back what the analyst has said about some numbers."""
    choices = column.value_choices
    changed = choices.replace(
        missing_numbers=sorted(set(choices.missing_numbers) - set(numbers)),
        right_numbers=sorted(set(choices.right_numbers) - set(numbers)),
    )
    return column.replace(value_choices=changed)


def keep_value_choices(schema: Schema, earlier: Schema) -> Schema:
    """Give each column of `schema` the choices that the column of its name has in `earlier`."""
    choices = {name_key(name): chosen for name, chosen in value_choices_of(earlier).items()}
    if not choices:
        return schema
    columns = [
        column.replace(value_choices=choices.get(name_key(column.name), column.value_choices))
        for column in schema.columns
    ]
    return schema.replace(columns=columns)


def with_missing_findings(schema: Schema, checked: Schema) -> Schema:
    """Give the columns whose values were never checked whatever `checked` has found in them."""
    checked_columns = {
        column.name: column
        for column in checked.columns
        if column.value_findings not in (None, ValueFindings())
    }
    columns = []
    for column in schema.columns:
        counterpart = checked_columns.get(column.name)
        if column.value_findings is None and counterpart and counterpart.role is column.role:
            column = column.replace(value_findings=counterpart.value_findings)
        columns.append(column)
    return schema.replace(columns=columns)


def value_choices_of(schema: Schema) -> dict[str, ValueChoices]:
    """Return the analyst's choices by the column's name, for the columns that have any."""
    return {
        column.name: column.value_choices
        for column in schema.columns
        if not column.value_choices.is_empty
    }
