"""Make one customer table of several: parts to stack, outcomes in a file of their own, or columns to join by ID."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.data.files.cells import DecimalMark, DistinctValues, comparable_ids, is_missing
from churnlab.data.inference.known_files import recognise_file
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import MAX_OUTCOME_VALUES, NOT_KNOWN, outcome_values
from churnlab.data.inference.roles import choose_id_column, is_row_number_name, suggest_columns
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.text import format_count, quote_names, unique_name


@dataclass(frozen=True)
class TablePart:
    """`named` is False for a column of outcomes without a heading."""

    name: str
    table: Table
    named: bool = True

    @property
    def cells(self) -> pd.DataFrame:
        return self.table.cells

    @cached_property
    def keys(self) -> dict[str, str]:
        return {name_key(name): name for name in self.cells}

    def with_cells(self, cells: pd.DataFrame, *notes: str) -> "TablePart":
        return replace(self, table=replace(self.table, cells=cells, notes=self.table.notes + notes))


def combine_tables(
    parts: Sequence[TablePart], target: str | None, lose_none: bool = False
) -> Table:
    """The widest table says who the customers are. With `lose_none`, another one may not have more."""
    if len(parts) == 1:
        return parts[0].table
    decimal = _one_decimal_mark(parts)
    tables = [part for part in parts if part.cells.shape[1] > 1]
    for labels in (part for part in parts if part.cells.shape[1] == 1):
        tables = _with_labels(tables, labels, target)
    # The widest comes first, so that others are added to it. Parts of one width keep their order.
    groups: list[list[TablePart]] = []
    for part in sorted(tables, key=lambda part: -part.cells.shape[1]):
        if group := next((group for group in groups if _continues(group[0], part, target)), None):
            group.append(part)
        else:
            groups.append([part])
    order = [id(part) for part in tables]
    whole, *others = (
        _stack(sorted(group, key=lambda part: order.index(id(part)))) for group in groups
    )
    for other in others:
        whole = _join(whole, other, lose_none)
    return replace(whole.table, decimal=decimal)


def _one_decimal_mark(parts: Sequence[TablePart]) -> DecimalMark:
    with_comma = [part for part in parts if part.table.decimal == ","]
    for part in (part for part in parts if with_comma and part.table.decimal == "."):
        if any(
            DistinctValues(cells.head(1000)).decimal_evidence() != (0, [])
            for _, cells in part.cells.items()
        ):
            raise InputError(
                f"{quote_names([with_comma[0].name])} has decimal commas and {quote_names([part.name])} has decimal points. "
                "Save both in the same way."
            )
    return "," if with_comma else "."


def _with_labels(tables: list[TablePart], labels: TablePart, target: str | None) -> list[TablePart]:
    """A single column belongs, by row order, to the one table of its length that has no outcome."""
    rows, outcomes = len(labels.cells), [suggest_target(part.table) for part in tables]
    same_length = [i for i, part in enumerate(tables) if len(part.cells) == rows]
    fitting = [
        i
        for i in same_length
        if outcomes[i] is None or not outcome_values(tables[i].cells[outcomes[i]])
    ]
    if len(fitting) != 1:
        lengths = ", ".join(
            f"{quote_names([part.name])} has {len(part.cells):,}" for part in tables
        )
        raise InputError(
            f"{quote_names([labels.name])} has {format_count(rows, 'outcome')}, to be matched by row order, so exactly one table "
            f"without outcomes must have as many rows ({lengths}). Upload one pair, or put the outcomes in the table."
        )
    part, known = tables[fitting[0]], recognise_file(tables[fitting[0]].cells.columns)
    heading = target or (
        labels.cells.columns[0] if labels.named else known.outcome.column if known else "Outcome"
    )
    name = (
        outcomes[fitting[0]]
        or next(filter(None, outcomes), None)
        or unique_name(heading, part.cells.columns)
    )
    note = f"The outcomes in {quote_names([labels.name])} were matched to {quote_names([part.name])} by row order."
    joined = part.with_cells(
        part.cells.assign(**{name: labels.cells.iloc[:, 0]}), *labels.table.notes, note
    )
    return [joined if other is part else other for other in tables]


def _continues(first: TablePart, part: TablePart, target: str | None) -> bool:
    """Whether `part` has the same columns, or all but the outcome."""
    lacking = first.keys.keys() - part.keys.keys()
    if part.keys.keys() - first.keys.keys() or len(lacking) > 1:
        return False
    if not lacking:
        return True
    column, outcome = first.keys[lacking.pop()], target or suggest_target(first.table)
    if outcome is None:
        return len(outcome_values(first.cells[column])) <= MAX_OUTCOME_VALUES
    return name_key(column) == name_key(outcome)


def _stack(parts: list[TablePart]) -> TablePart:
    widest = max(parts, key=lambda part: part.cells.shape[1])
    frames = []
    notes = [note for part in parts for note in part.table.notes]
    for part in parts:
        spelled = (
            {}
            if set(part.cells) <= set(widest.cells)
            else {n: widest.keys[name_key(n)] for n in part.cells}
        )
        cells = part.cells.rename(columns=spelled)
        for name in widest.cells.columns.difference(cells.columns):
            cells = cells.assign(**{name: _unknown(widest.cells[name])})
            notes.append(
                f"{quote_names([part.name])} has no {quote_names([name])}, so that was left open in its rows."
            )
        frames.append(cells[widest.cells.columns])
    if len(frames) > 1:
        notes.append(
            f"The rows of {quote_names(part.name for part in parts)} were put in one table."
        )
    return TablePart(
        widest.name, Table(pd.concat(frames, ignore_index=True), widest.table.decimal, tuple(notes))
    )


def _join(whole: TablePart, other: TablePart, lose_none: bool) -> TablePart:
    """Add the columns of `other` to the rows of `whole` that have the same ID."""
    key = choose_id_column(suggest_columns(whole.table))
    if key is None or name_key(key) not in other.keys or is_row_number_name(key):
        raise _unrelated(whole, other)
    ours, theirs = (
        comparable_ids(whole.cells[key]),
        comparable_ids(other.cells[other.keys[name_key(key)]]),
    )
    found, absent = theirs.isin(ours), ~ours.isin(theirs)
    if found.mean() < 0.5:
        raise _unrelated(whole, other)
    if lose_none and not found.all():
        raise InputError(
            f"{quote_names([other.name])} has {format_count((~found).sum(), 'ID')} that {quote_names([whole.name])} lacks, which "
            "would be lost. Remove one of the two files."
        )
    if not theirs.is_unique:
        raise InputError(
            f"{quote_names([other.name])} has several rows for one {quote_names([key])}, so it cannot be joined to "
            f"{quote_names([whole.name])}. Upload them one at a time."
        )
    added = (
        other.cells.drop(columns=other.keys[name_key(key)])
        .set_axis(theirs)
        .reindex(ours)
        .set_axis(ours.index)
    )
    if (outcome := suggest_target(other.table)) and name_key(outcome) not in whole.keys:
        added = added.fillna({outcome: _unknown(other.cells[outcome])})
    cells, agreeing = whole.cells.copy(deep=False), []
    for name, values in added.fillna("").items():
        if own := whole.keys.get(name_key(name)):
            agreeing.append(((cells[own] == values) | (cells[own] == "") | (values == "")).mean())
        if own and agreeing[-1] == 1:
            cells[own] = cells[own].mask(cells[own] == "", values)
        else:
            cells[unique_name(own or name, cells.columns)] = values
    # Two files may each number their own customers from 1.
    if len(agreeing) > 1 and np.median(agreeing) < 0.8:
        raise _unrelated(whole, other)
    note = f"{quote_names([other.name])} was joined by {quote_names([key])}."
    note += f" It has nothing for {format_count(absent.sum(), 'row')}." * bool(absent.any())
    note += f" {(~found).sum():,} of its IDs are not in {quote_names([whole.name])}." * (
        not found.all()
    )
    return whole.with_cells(cells, *other.table.notes, note)


def _unknown(outcomes: pd.Series) -> str:
    """What to write for an outcome that is not known. Beside dates or a lone Yes, an empty cell would say no."""
    return NOT_KNOWN if is_missing(outcomes).any() else ""


def _unrelated(whole: TablePart, other: TablePart) -> InputError:
    odd = [
        (whole.keys | other.keys)[name] for name in sorted(whole.keys.keys() ^ other.keys.keys())
    ]
    return InputError(
        f"{quote_names([whole.name, other.name])} have neither the same columns nor the same customers: only one of "
        f"them has {quote_names(odd)}. Upload them one at a time, or make their columns agree."
    )
