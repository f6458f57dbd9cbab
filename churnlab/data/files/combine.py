"""Make one table of customers from several.

Tables with the same columns are stacked. A single column holds outcomes, which are matched by row
order. Any other table is joined by the customer ID.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from churnlab.data.files.cells import DecimalMark, DistinctValues, comparable_ids, is_missing
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import MAX_OUTCOME_VALUES, NOT_KNOWN, outcome_values
from churnlab.data.inference.roles import choose_id_column, is_row_number_name, suggest_columns
from churnlab.data.known.known_files import recognise_file
from churnlab.data.schema import name_key
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names, unique_name

_DECIMAL_SAMPLE_ROWS = 1000
# Two tables are joined only if at least this share of the narrower one's IDs is in the wider one.
_MIN_SHARED_IDS = 0.5
# If they share several other columns, the median one must agree in at least this share of rows.
_MIN_AGREEMENT = 0.8


@dataclass(frozen=True, eq=False)
class TablePart:
    """One of the tables that are to be combined.

    Attributes
    ----------
    name
        The name of its file.
    table
        Its cells.
    has_header
        Whether the file names its columns. Only a column of outcomes may lack a name.
    """

    name: str
    table: Table
    has_header: bool = True

    @property
    def cells(self) -> pd.DataFrame:
        """The table's cells."""
        return self.table.cells

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.cells.columns)

    @cached_property
    def names_by_key(self) -> dict[str, str]:
        """This table's spelling of each column's name, by the `name_key`."""
        return {name_key(name): name for name in self.cells}

    def with_cells(self, cells: pd.DataFrame, *notes: str) -> "TablePart":
        """Return a copy with other cells, and with these notes added."""
        table = replace(self.table, cells=cells, notes=self.table.notes + notes)
        return replace(self, table=table)


def combine_tables(
    parts: Sequence[TablePart], target: str | None, keep_every_id: bool = False
) -> Table:
    """Combine tables into one. The widest says who the customers are.

    Parameters
    ----------
    parts
        The tables, in the order in which their rows are to be stacked.
    target
        The name of the outcome column, if the analyst has given it.
    keep_every_id
        Whether to refuse a table with customers that the widest lacks, rather than drop them.

    Raises
    ------
    InputError
        If the tables do not fit together.
    """
    if len(parts) == 1:
        return parts[0].table
    decimal = shared_decimal_mark(parts)

    tables = [part for part in parts if part.width > 1]
    for part in parts:
        if part.width == 1:
            tables = _attach_outcomes(tables, part, target)

    combined, *narrower = [_stack(group) for group in _group_by_columns(tables, target)]
    for part in narrower:
        combined = _join(combined, part, keep_every_id)
    return replace(combined.table, decimal=decimal)


def shared_decimal_mark(parts: Sequence[TablePart]) -> DecimalMark:
    """Return the one decimal mark of all the tables, or refuse them if they have both."""
    with_comma = next((part for part in parts if part.table.decimal == ","), None)
    if with_comma is None:
        return "."
    for part in parts:
        # A table that has only whole numbers is said to have points, and fits either mark.
        if part.table.decimal == "." and _has_decimal_marks(part):
            raise InputError(
                f"{quote_names([with_comma.name])} has decimal commas and "
                f"{quote_names([part.name])} has decimal points. Save both in the same way."
            )
    return ","


def _has_decimal_marks(part: TablePart) -> bool:
    for _, cells in part.cells.items():
        evidence = DistinctValues(cells.head(_DECIMAL_SAMPLE_ROWS)).decimal_evidence()
        if evidence.point_lead != 0 or evidence.ambiguous_example is not None:
            return True
    return False


def _attach_outcomes(
    tables: list[TablePart], outcomes: TablePart, target: str | None
) -> list[TablePart]:
    """Add a single column, by row order, to the one table of its length that has no outcomes."""
    row_count = len(outcomes.cells)
    outcome_columns = {part: suggest_target(part.table) for part in tables}

    def lacks_outcomes(part: TablePart) -> bool:
        column = outcome_columns[part]
        return column is None or not outcome_values(part.cells[column])

    fitting = [part for part in tables if len(part.cells) == row_count and lacks_outcomes(part)]
    if len(fitting) != 1:
        lengths = ", ".join(
            f"{quote_names([part.name])} has {len(part.cells):,}" for part in tables
        )
        raise InputError(
            f"{quote_names([outcomes.name])} has {format_count(row_count, 'outcome')}, to be "
            "matched by row order, so exactly one table without outcomes must have as many rows "
            f"({lengths}). Upload one pair, or put the outcomes in the table."
        )

    (receiver,) = fitting
    # The column takes the name that another table has for it, so that the two can be stacked.
    name = outcome_columns[receiver] or next(filter(None, outcome_columns.values()), None)
    if not name:
        heading = target or _outcome_heading(outcomes, receiver)
        name = unique_name(heading, receiver.cells.columns)
    cells = receiver.cells.assign(**{name: outcomes.cells.iloc[:, 0]})
    note = (
        f"The outcomes in {quote_names([outcomes.name])} were matched to "
        f"{quote_names([receiver.name])} by row order."
    )
    completed = receiver.with_cells(cells, *outcomes.table.notes, note)
    return [completed if part is receiver else part for part in tables]


def _outcome_heading(outcomes: TablePart, receiver: TablePart) -> str:
    """Return a name for a column of outcomes: its own, a known file's, or a plain one."""
    if outcomes.has_header:
        return str(outcomes.cells.columns[0])
    known_file = recognise_file(receiver.cells.columns)
    return known_file.outcome.column if known_file else "Outcome"


def _group_by_columns(tables: list[TablePart], target: str | None) -> list[list[TablePart]]:
    """Group the tables that can be stacked, the widest group first, each in the given order."""
    groups: list[list[TablePart]] = []
    for part in sorted(tables, key=lambda part: -part.width):
        for group in groups:
            if _has_same_columns(part, group[0], target):
                group.append(part)
                break
        else:
            groups.append([part])
    return [sorted(group, key=tables.index) for group in groups]


def _has_same_columns(part: TablePart, widest: TablePart, target: str | None) -> bool:
    """Return whether `part` has the columns of `widest`, or all but the outcome."""
    extra = part.names_by_key.keys() - widest.names_by_key.keys()
    lacking = widest.names_by_key.keys() - part.names_by_key.keys()
    if extra or len(lacking) > 1:
        return False
    if not lacking:
        return True

    lacking_column = widest.names_by_key[lacking.pop()]
    outcome_column = target or suggest_target(widest.table)
    if outcome_column is None:
        # No outcome has been chosen yet, so any column with few values may become it.
        return len(outcome_values(widest.cells[lacking_column])) <= MAX_OUTCOME_VALUES
    return name_key(lacking_column) == name_key(outcome_column)


def _stack(parts: list[TablePart]) -> TablePart:
    """Put tables one below the other, with the names and the order of the widest one's columns."""
    widest = max(parts, key=lambda part: part.width)
    notes = [note for part in parts for note in part.table.notes]
    frames = []
    for part in parts:
        cells = part.cells
        if not set(cells) <= set(widest.cells):
            cells = cells.rename(columns=lambda name: widest.names_by_key[name_key(name)])
        for name in widest.cells.columns.difference(cells.columns):
            cells = cells.assign(**{name: _unknown_outcome_cell(widest.cells[name])})
            notes.append(
                f"{quote_names([part.name])} has no {quote_names([name])}, so that was left open "
                "in its rows."
            )
        frames.append(cells[widest.cells.columns])

    if len(parts) > 1:
        file_names = quote_names(part.name for part in parts)
        notes.append(f"The rows of {file_names} were put in one table.")
    stacked = pd.concat(frames, ignore_index=True)
    return TablePart(widest.name, Table(stacked, widest.table.decimal, tuple(notes)))


def _join(main: TablePart, other: TablePart, keep_every_id: bool) -> TablePart:
    """Add the columns of `other` to the rows of `main` that have the same ID."""
    id_column = choose_id_column(suggest_columns(main.table))
    if id_column is None or is_row_number_name(id_column):
        raise _unrelated_error(main, other)
    other_id_column = other.names_by_key.get(name_key(id_column))
    if other_id_column is None:
        raise _unrelated_error(main, other)

    main_ids = comparable_ids(main.cells[id_column])
    other_ids = comparable_ids(other.cells[other_id_column])
    is_in_main = other_ids.isin(main_ids)
    lost_ids = int((~is_in_main).sum())
    if is_in_main.mean() < _MIN_SHARED_IDS:
        raise _unrelated_error(main, other)
    if keep_every_id and lost_ids:
        raise InputError(
            f"{quote_names([other.name])} has {format_count(lost_ids, 'ID')} that "
            f"{quote_names([main.name])} lacks, which would be lost. Remove one of the two files."
        )
    if not other_ids.is_unique:
        raise InputError(
            f"{quote_names([other.name])} has several rows for one {quote_names([id_column])}, so "
            f"it cannot be joined to {quote_names([main.name])}. If its rows are events, export "
            "them with their dates. Otherwise upload the files one at a time."
        )

    return join_rows(main, other, other_id_column, pd.Index(other_ids).get_indexer(main_ids))


def join_rows(main: TablePart, other: TablePart, key: str, rows: Array) -> TablePart:
    """Add to each row of `main` the cells of one row of `other`, apart from its `key` column.

    `rows` has the position in `other` for each row of `main`, or -1 where there is none.
    """
    aligned = other.cells.drop(columns=key).reindex(rows).set_axis(main.cells.index)
    used_rows = len(np.unique(rows[rows >= 0]))
    is_one_to_one = used_rows == np.sum(rows >= 0)
    cells = _add_columns(main, other, aligned, must_agree=bool(is_one_to_one))

    note = f"{quote_names([other.name])} was joined by {quote_names([key])}."
    if unmatched_rows := int(np.sum(rows < 0)):
        note += f" It has nothing for {format_count(unmatched_rows, 'row')}."
    if lost_ids := other.cells[key].nunique() - used_rows:
        note += f" {lost_ids:,} of its IDs are not in {quote_names([main.name])}."
    return main.with_cells(cells, *other.table.notes, note)


def _add_columns(
    main: TablePart, other: TablePart, aligned: pd.DataFrame, must_agree: bool
) -> pd.DataFrame:
    """Return the cells of `main` with those of `other`, which are `aligned` to its rows.

    A column that both tables have is merged if they never disagree, and is otherwise kept twice.
    With `must_agree`, the tables are refused if most such columns disagree.
    """
    outcome_column = suggest_target(other.table)
    if outcome_column and name_key(outcome_column) not in main.names_by_key:
        unknown = _unknown_outcome_cell(other.cells[outcome_column])
        aligned = aligned.fillna({outcome_column: unknown})

    cells = main.cells.copy(deep=False)
    agreements = []
    for name, added in aligned.fillna("").items():
        main_name = main.names_by_key.get(name_key(name))
        if main_name is None:
            cells[unique_name(name, cells.columns)] = added
            continue
        existing = cells[main_name]
        agreement = ((existing == added) | (existing == "") | (added == "")).mean()
        agreements.append(agreement)
        if agreement == 1:
            cells[main_name] = existing.mask(existing == "", added)
        else:
            cells[unique_name(main_name, cells.columns)] = added

    # IDs can match by accident, as two files may each number their own customers from 1.
    if must_agree and len(agreements) > 1 and np.median(agreements) < _MIN_AGREEMENT:
        raise _unrelated_error(main, other)
    return cells


def _unknown_outcome_cell(outcomes: pd.Series) -> str:
    """Return what to write in this column for an outcome that is not known.

    In a column with gaps, such as one of dates or of a lone Yes, an empty cell would say no.
    """
    return NOT_KNOWN if is_missing(outcomes).any() else ""


def _unrelated_error(main: TablePart, other: TablePart) -> InputError:
    names_by_key = main.names_by_key | other.names_by_key
    unshared_keys = sorted(main.names_by_key.keys() ^ other.names_by_key.keys())
    unshared_names = quote_names(names_by_key[key] for key in unshared_keys)
    return InputError(
        f"{quote_names([main.name, other.name])} have neither the same columns nor the same "
        f"customers: only one of them has {unshared_names}. Upload them one at a time, or make "
        "their columns agree."
    )
