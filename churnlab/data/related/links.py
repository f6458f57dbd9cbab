"""Find the links between tables from their values, and apply the analyst's corrections.

Long codes that occur in two tables are the same things. Small whole numbers match by accident, as
every table numbers its rows from 1, so they need a fitting name or must fill the parent's range.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from churnlab.data.files import limits
from churnlab.data.files.cells import DistinctValues, matches_pattern
from churnlab.data.files.dates import MEASURE_NAME
from churnlab.data.inference.roles import CUSTOMER_ID_NAME, is_row_number_name
from churnlab.data.inference.vocabulary import MONEY_WORDS, plain_words
from churnlab.data.related.keys import NOT_FOUND, KeyIndex
from churnlab.data.related.records import Link
from churnlab.data.related.tables import KEY_WORDS, UploadedTable, find_table, is_named_after
from churnlab.data.schema import name_key
from churnlab.data.sources.logs.names import QUANTITY_WORDS
from churnlab.errors import InputError
from churnlab.text import quote_names

# Keys stand among the first columns, and a wide table has too many to try them all.
_MAX_TRIED_COLUMNS = 60
_MEASURE_WORDS = re.compile(
    rf"{MEASURE_NAME.pattern}|{QUANTITY_WORDS}"
    rf"|\b({MONEY_WORDS}|age|minutes|hours|seconds|secs|duration|score|seats|tenure|week|year)\b"
)
_SMALL_NUMBER = r"\d{1,6}(\.0)?"
_DECIMAL_NUMBER = r"-?\d*[.,]\d*[1-9]\d*"
# A link needs this share of the rows to match, or this share of the parent's keys to be used.
_MIN_SHARE = 0.5
# With this many matching codes, a link holds however many others do not match.
_CONVINCING_CODES = 50
# Without a fitting name, a parent of small numbers needs this many keys. Nearly all rows must
# match, and the keys that they use must be as high, on average, as the parent's own.
_MIN_UNNAMED_NUMBERS = 50
_MIN_SHARE_OF_NUMBERS = 0.9
_MAX_MEAN_DIFFERENCE = 0.15


class Match(NamedTuple):
    """A possible `link`, the `share` of rows that match, and whether its names agree."""

    link: Link
    share: float
    is_named: bool


def find_matches(tables: Sequence[UploadedTable]) -> list[Match]:
    """Return every column whose values are the keys of another table's rows."""
    matches = []
    for parent in tables:
        for key in _possible_keys(parent):
            if parent.is_key_in_sample(key):
                matches += matches_to(parent, key, tables, must_be_key=True)
    return matches


def matches_to(
    parent: UploadedTable, key: str, tables: Sequence[UploadedTable], must_be_key: bool
) -> list[Match]:
    """Return the best column of each other table whose values are in one column of a parent."""
    sampled_keys = KeyIndex(parent.values(key).text)
    matches = []
    for table in tables:
        if table is parent:
            continue
        found = []
        for column in _possible_keys(table):
            is_named = _names_agree(table, column, parent, key)
            if not is_named and not _is_worth_trying(table, column, sampled_keys):
                continue
            if must_be_key and not parent.is_key(key):
                _refuse_if_too_long(parent, key, is_named)
                break
            share = _matching_share(table, column, parent, key, is_named)
            if share is not None:
                link = Link(table=table.name, column=column, parent=parent.name, parent_column=key)
                found.append(Match(link, share, is_named))
        if found:
            matches.append(max(found, key=lambda match: (match.is_named, match.share)))
    return matches


def with_foreign_keys(matches: Sequence[Match], tables: Sequence[UploadedTable]) -> list[Match]:
    """Add the links that a database declares. They overrule what the values suggest."""
    by_name = {table.widest.file_info.table: table for table in tables}
    declared = []
    referring = set()
    for table in tables:
        for column, parent_name, parent_column in table.widest.foreign_keys:
            parent = by_name.get(parent_name)
            if parent is None or parent is table:
                continue
            own_column = table.spelling_of(column)
            key = parent.spelling_of(parent_column)
            if own_column and key:
                link = Link(
                    table=table.name, column=own_column, parent=parent.name, parent_column=key
                )
                declared.append(Match(link, share=1.0, is_named=True))
                referring.add((table.name, own_column))
    linked_pairs = [{match.link.table, match.link.parent} for match in declared]
    return declared + [
        match
        for match in matches
        if (match.link.table, match.link.column) not in referring
        and {match.link.table, match.link.parent} not in linked_pairs
    ]


def choose_links(
    matches: Sequence[Match], tables: Sequence[UploadedTable], main: UploadedTable
) -> list[Link]:
    """Give each column one parent at most, and each pair of tables one link.

    A link whose names agree comes first, and then one to the main table.
    Of two tables with the same keys, the parent is the one
    that the key is named after, as "Customers" is for `customer_id`.
    """
    positions = {table.name: position for position, table in enumerate(tables)}

    def preference(match: Match) -> tuple[object, ...]:
        link = match.link
        involves_main = main.name in (link.table, link.parent)
        is_named_after_parent = is_named_after(link.column, link.parent)
        is_to_main = link.parent == main.name
        return (
            match.is_named,
            involves_main,
            is_named_after_parent,
            is_to_main,
            match.share,
            -positions[link.parent],
        )

    links: list[Link] = []
    for link, _, _ in sorted(matches, key=preference, reverse=True):
        if not any(_makes_needless(chosen, link, main) for chosen in links):
            links.append(link)
    return sorted(links, key=lambda link: (positions[link.table], positions[link.parent]))


def with_corrections(
    links: Sequence[Link], corrections: Sequence[str], tables: Sequence[UploadedTable]
) -> list[Link]:
    """Apply corrections such as "Tickets.account=Accounts.id". "Tickets.account=" unlinks it.

    A new link takes the place of the column's own, and of any between the same two tables.
    """
    corrected = list(links)
    for correction in corrections:
        (table, column), target = _parse_correction(correction, tables)
        corrected = [link for link in corrected if (link.table, link.column) != (table, column)]
        if target is None:
            continue
        parent, parent_column = target
        if parent == table:
            raise InputError(f"{quote_names([table])} cannot be linked to itself.")
        corrected = [link for link in corrected if {link.table, link.parent} != {table, parent}]
        corrected.append(
            Link(table=table, column=column, parent=parent, parent_column=parent_column)
        )
    return corrected


def column_path(table: str, column: str) -> str:
    """Write a column as options name it, such as "Tickets.opened_at"."""
    return f"{table}.{column}"


def required_column(path: str, tables: Sequence[UploadedTable]) -> tuple[str, str]:
    """Return the table and the column that a `column_path` names, or raise an InputError."""
    if found := _find_column(path, tables):
        return found
    raise InputError(
        f"{quote_names([path], width=80)} names no column. Write a table and its column with a dot "
        f"between them. The tables are {quote_names(table.name for table in tables)}."
    )


def _find_column(path: str, tables: Sequence[UploadedTable]) -> tuple[str, str] | None:
    for table_name, column in _splits(path, "."):
        for table in tables:
            own_column = table.spelling_of(column.strip())
            if own_column and find_table(tables, table_name.strip()) is table:
                return table.name, own_column
    return None


def _parse_correction(
    correction: str, tables: Sequence[UploadedTable]
) -> tuple[tuple[str, str], tuple[str, str] | None]:
    for start, end in _splits(correction, "="):
        if column := _find_column(start, tables):
            return column, required_column(end, tables) if end.strip() else None
    required_column(correction.partition("=")[0], tables)
    raise InputError(
        f"{quote_names([correction], width=80)} is no link. Write it as TABLE.COLUMN=TABLE.COLUMN."
    )


def _splits(text: str, mark: str) -> Iterator[tuple[str, str]]:
    """Yield what stands before and after each occurrence of a mark, which names may hold too."""
    for position, character in enumerate(text):
        if character == mark:
            yield text[:position], text[position + 1 :]


def _makes_needless(chosen: Link, link: Link, main: UploadedTable) -> bool:
    """Return whether a link that is already chosen leaves no room for another."""
    if {chosen.table, chosen.parent} == {link.table, link.parent}:
        return True
    start = (link.table, link.column)
    if start == (chosen.table, chosen.column):
        return True
    # The key of a table that the main one refers to needs no link of its own.
    return chosen.table == main.name and start == (chosen.parent, chosen.parent_column)


def _possible_keys(table: UploadedTable) -> list[str]:
    """Return the columns that could hold keys: not dates, decimals or measures."""
    columns = []
    for position, (name, values) in enumerate(table.sample.items()):
        words = plain_words(name)
        is_named_key = bool(KEY_WORDS.search(words) or CUSTOMER_ID_NAME.fullmatch(words))
        if not is_named_key and (position >= _MAX_TRIED_COLUMNS or _MEASURE_WORDS.search(words)):
            continue
        if values.missing.all() or (name in table.date_columns and not is_named_key):
            continue
        if not matches_pattern(values.text[:200], _DECIMAL_NUMBER).any() or is_named_key:
            columns.append(name)
    return columns


def _names_agree(table: UploadedTable, column: str, parent: UploadedTable, key: str) -> bool:
    """Return whether two columns' names say that they hold the same keys."""
    if is_row_number_name(column) or is_row_number_name(key):
        return False
    if name_key(column) == "id":
        # A table's own "id" is the other's only where both have a row for each customer.
        is_as_long = table.max_rows == parent.max_rows
        return name_key(key) == "id" and not table.date_columns and is_as_long
    if name_key(column) == name_key(key):
        return True
    is_bare_key = bool(KEY_WORDS.fullmatch(plain_words(key)))
    if (is_bare_key or is_named_after(key, parent.name)) and is_named_after(column, parent.name):
        return True
    return all(CUSTOMER_ID_NAME.fullmatch(plain_words(name)) for name in (column, key))


def _is_worth_trying(table: UploadedTable, column: str, sampled_keys: KeyIndex) -> bool:
    """Return whether a column without a fitting name shares values with a parent's first rows."""
    values = table.values(column)
    words = plain_words(column)
    names_something_else = words.endswith(" id") and not CUSTOMER_ID_NAME.fullmatch(words)
    if _are_small_numbers(values) and (names_something_else or table.is_key_in_sample(column)):
        return False
    return bool((sampled_keys.positions_of_distinct(values) != NOT_FOUND).sum() >= 2)


def _are_small_numbers(values: DistinctValues) -> bool:
    return values.row_share(matches_pattern(values.text, _SMALL_NUMBER)) > _MIN_SHARE


def _matching_share(
    table: UploadedTable, column: str, parent: UploadedTable, key: str, is_named: bool
) -> float | None:
    """Return the share of a column's rows that match a parent's keys, or None if it is no link."""
    index = parent.distinct_keys(key)
    values = table.values(column)
    is_found = index.positions_of_distinct(values) != NOT_FOUND
    share = values.row_share(is_found)
    are_numbers = _are_small_numbers(values)
    if are_numbers and not is_named:
        is_possible = share >= _MIN_SHARE_OF_NUMBERS and len(index) >= _MIN_UNNAMED_NUMBERS
        return share if is_possible and _fills_range(table, column, index) else None
    if share >= _MIN_SHARE or (not are_numbers and is_found.sum() >= _CONVINCING_CODES):
        return share
    if not is_named:
        return None
    # A long table that is sorted by its key shows only a few customers in its first rows.
    uses = _uses_of_keys(table, column, index)
    is_link = uses.sum() >= _MIN_SHARE * table.max_rows or np.mean(uses > 0) >= _MIN_SHARE
    return float(uses.sum() / table.max_rows) if is_link else None


def _uses_of_keys(table: UploadedTable, column: str, index: KeyIndex) -> np.ndarray:
    """Count the rows of a whole column that have each of a parent's keys."""
    uses = np.zeros(len(index), dtype=int)
    for _, cells in table.batches([column]):
        positions = index.positions(cells[column])
        uses += np.bincount(positions[positions != NOT_FOUND], minlength=len(index))
    return uses


def _fills_range(table: UploadedTable, column: str, index: KeyIndex) -> bool:
    """Return whether a column uses keys from all over the parent, as a count or an age does not."""
    uses = _uses_of_keys(table, column, index)
    used = np.flatnonzero(uses)
    is_spread = abs(used.mean() / len(index) - 0.5) < _MAX_MEAN_DIFFERENCE
    return bool(is_spread and len(used) >= _MIN_SHARE * min(len(index), uses.sum()))


def _refuse_if_too_long(parent: UploadedTable, key: str, is_named: bool) -> None:
    """Refuse a table that others plainly refer to, if it has too many rows to look them up."""
    values = parent.values(key)
    is_own_key = is_named_after(key, parent.name) and len(values.text) == len(values.codes)
    if is_named and is_own_key and parent.max_rows > limits.MAX_ROWS:
        parent.whole([key])
