"""Choose the main table of an upload: the one that says who the customers are, and who left.

Subscriptions come first, as their dates say most. A table with a flag comes next, and then a log.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from churnlab.data.files.dates import is_date
from churnlab.data.inference.consent import is_named_for_consent
from churnlab.data.inference.outcome_candidates import outcome_candidates, plain_candidate_column
from churnlab.data.inference.outcome_column import suggest_target
from churnlab.data.inference.outcome_values import MIN_ROWS_PER_CLASS
from churnlab.data.inference.vocabulary import LOSS_WORDS, plain_words
from churnlab.data.origin import ReadOptions
from churnlab.data.related.links import Match
from churnlab.data.related.records import MainKind
from churnlab.data.related.tables import UploadedTable, find_table
from churnlab.data.sources.logs.columns import amount_candidates, date_candidates
from churnlab.data.sources.logs.customers import columns_named_as_customer, customer_candidates
from churnlab.data.sources.logs.detection import has_log_among
from churnlab.data.sources.logs.names import ORDER_ID_NAME, SALE_WORDS, name_matches, names_matching
from churnlab.data.sources.logs.sample import number_columns, row_codes
from churnlab.data.sources.subscriptions.date_columns import find_date_columns
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import quote_names

_SUBSCRIPTION_NAME = re.compile(r"subscription|contract|member|polic(y|ies)|\babo|vertr|contrat")
_ACTIVITY_NAME = re.compile(
    r"ticket|case|complaint|session|login|visit|call|usage|event|activit|survey|campaign|order"
    r"|invoice|payment|transaction|purchase|mail|click"
)
_LEAVERS_NAME = re.compile(rf"\b({LOSS_WORDS})s?\b")
# Without a telling name, subscriptions have at most this many rows for each customer.
_MAX_ROWS_PER_CUSTOMER = 1.5


class MainTable(NamedTuple):
    """The main `table`, its `kind`, and the `customer` column if its name or values show one."""

    table: UploadedTable
    kind: MainKind
    customer: str | None


def choose_main_table(
    tables: Sequence[UploadedTable],
    matches: Sequence[Match],
    options: ReadOptions,
    target: str | None,
) -> MainTable:
    """Choose the main table, unless the analyst has named it or one of its columns.

    Parameters
    ----------
    tables
        The upload's tables.
    matches
        The possible links between them.
    options, target
        The analyst's settings, and her outcome column.
    """
    chooser = _Chooser(tables, matches, target)
    candidates = _allowed_tables(tables, options, target)
    says_log = options.rows in ("purchases", "invoices") or options.date_column or options.cutoff
    table = None if says_log else chooser.table_of_customers(candidates)
    may_be_log = not (target or options.start_column or options.end_column or options.rows)
    if table is None and (says_log or may_be_log) and (log := chooser.log(candidates)):
        return MainTable(log, "log", _customer_column(log, options, is_log=True))
    table = table or chooser.likeliest(candidates)
    if says_log:
        return MainTable(table, "log", _customer_column(table, options, is_log=True))
    if not options.main_table:
        table = chooser.widest_of_its_kind(table)
    return MainTable(table, "table", _customer_column(table, options, is_log=False))


def names_activity(table: UploadedTable) -> bool:
    """Return whether a table is named after things that happen, such as tickets or orders."""
    return bool(_ACTIVITY_NAME.search(plain_words(table.name)))


def names_leavers(table: UploadedTable) -> bool:
    """Return whether a table is named after leaving, as "Cancellations" is."""
    return bool(_LEAVERS_NAME.search(plain_words(table.name)))


def _allowed_tables(
    tables: Sequence[UploadedTable], options: ReadOptions, target: str | None
) -> list[UploadedTable]:
    """Return the table that the analyst named, or else those with the columns that she named."""
    if options.main_table:
        main = find_table(tables, options.main_table)
        if main is None:
            question = f"There is no table {quote_names([options.main_table])}. Which is meant?"
            choices = {table.name: table.name for table in tables}
            raise AmbiguousInputError(question, "main_table", choices)
        return [main]
    named = [target, options.start_column, options.date_column]
    allowed = [table for table in tables if all(table.spelling_of(name) for name in named if name)]
    return allowed or list(tables)


def _customer_column(table: UploadedTable, options: ReadOptions, is_log: bool) -> str | None:
    if options.customer and table.spelling_of(options.customer):
        return table.spelling_of(options.customer)
    dates = date_candidates(table.widest) if is_log else []
    if dates:
        names = customer_candidates(table.widest, dates[0])
    else:
        names = columns_named_as_customer(table.widest)
    return next((name for name in names if name in table.columns), None)


class _Chooser:
    """Ranks an upload's tables by what they hold, and by how many others refer to them."""

    def __init__(
        self, tables: Sequence[UploadedTable], matches: Sequence[Match], target: str | None
    ) -> None:
        self._tables = {table.name: table for table in tables}
        self._links = [match.link for match in matches]
        self._target = target

    def table_of_customers(self, tables: Sequence[UploadedTable]) -> UploadedTable | None:
        """Return the table of subscriptions or the flagged table, if there is either."""
        flagged = [table for table in tables if self._is_flagged(table)]
        leavers = {table: self._leavers_by_dates(table) for table in tables}
        subscriptions = [table for table, count in leavers.items() if count is not None]
        with_leavers = [table for table in tables if (leavers[table] or 0) >= MIN_ROWS_PER_CLASS]
        best = [] if self._target else with_leavers
        return self.likeliest(found) if (found := best or flagged or subscriptions) else None

    def log(self, tables: Sequence[UploadedTable]) -> UploadedTable | None:
        """Return the log of purchases, if there is one. Any other log needs there to be no flag."""
        logs = [table for table in tables if _is_list_of_orders(table) or _is_log(table)]
        if not logs:
            return None
        log = max(logs, key=lambda table: (_sale_evidence(table), table.max_rows))
        others = [table for table in tables if table not in logs and self._has_customer_key(table)]
        if _sale_evidence(log) == 0 and any(outcome_candidates(t.sample_table) for t in others):
            return None
        return log

    def likeliest(self, tables: Sequence[UploadedTable]) -> UploadedTable:
        """Return the table that looks most like the list of customers."""
        return max(
            tables,
            key=lambda table: (
                bool(columns_named_as_customer(table.widest)),
                self._has_customer_key(table),
                sum(link.parent == table.name for link in self._links),
                len(table.columns),
            ),
        )

    def widest_of_its_kind(self, table: UploadedTable) -> UploadedTable:
        """Return the widest table with the same rows as this one, which may hold only flags."""
        if self._leavers_by_dates(table) is not None:
            return table
        alike = [
            self._tables[link.parent]
            for link in self._links
            if link.table == table.name
            and table.is_key(link.column)
            and not names_activity(self._tables[link.parent])
        ]
        return max([table, *alike], key=lambda other: len(other.columns))

    def _has_customer_key(self, table: UploadedTable) -> bool:
        """Return whether a table has a row for each customer, or for each key that others use."""
        keys = [name for name in columns_named_as_customer(table.widest) if name in table.columns]
        keys = keys or [link.parent_column for link in self._links if link.parent == table.name]
        return any(table.is_key(key) for key in keys) and not _is_list_of_orders(table)

    def _is_flagged(self, table: UploadedTable) -> bool:
        """Return whether a column says which customers left or bought, and not which orders."""
        if self._target:
            return table.spelling_of(self._target) is not None
        flag = suggest_target(table.sample_table)
        if self._has_customer_key(table) and not names_activity(table):
            flag = flag or plain_candidate_column(table.sample_table)
            # Beside a shop's log, "Unsubscribed" says who may be mailed, and not who has left.
            return flag is not None and not (is_named_for_consent(flag) and self._has_sales_log())
        # This may be a table with a row for each customer and month.
        is_plain_flag = flag is not None and name_matches(flag, "churn|exit|attrit")
        return is_plain_flag and flag not in table.date_columns

    def _has_sales_log(self) -> bool:
        return any(_is_log(table) and _sale_evidence(table) for table in self._tables.values())

    def _leavers_by_dates(self, table: UploadedTable) -> int | None:
        """Count the sampled customers whose subscriptions have all ended, or return None.

        None means that the table holds no subscriptions. Tickets have a start and an end too.
        """
        is_named = bool(_SUBSCRIPTION_NAME.search(plain_words(table.name)))
        if not table.date_columns or (names_activity(table) and not is_named):
            return None
        named = [name for name in columns_named_as_customer(table.widest) if name in table.columns]
        row_count = len(table.sample_table.cells)
        if not is_named:
            distinct = len(table.values(named[0]).text) if named else 0
            is_short = row_count <= _MAX_ROWS_PER_CUSTOMER * distinct
            if not (is_short or (not named and self._is_only_a_parent(table))):
                return None
        try:
            found = find_date_columns(table.sample_table, ReadOptions(), None, for_training=True)
        except InputError:
            # Which dates they are is asked when the table is read.
            return row_count if is_named else None
        if found is None:
            return None
        ends = table.values(found.end)
        has_ended = is_date(ends)[ends.codes]
        if not named:
            return int(has_ended.sum()) if is_named or not has_ended.all() else None
        customer = row_codes(table.widest, named[0]).fillna(-1).to_numpy(int) + 1
        running = np.bincount(customer, ~has_ended)
        return int(np.sum((running == 0) & (np.bincount(customer) > 0)))

    def _is_only_a_parent(self, table: UploadedTable) -> bool:
        """Return whether others refer to a table, and it refers to none."""
        is_parent = any(link.parent == table.name for link in self._links)
        return is_parent and not any(link.table == table.name for link in self._links)


def _is_log(table: UploadedTable) -> bool:
    return bool(table.date_columns) and has_log_among([table.widest])


def _is_list_of_orders(table: UploadedTable) -> bool:
    """Return whether a table has numbered orders with their dates. Its IDs may be new for each."""
    has_orders = names_matching(table.columns, ORDER_ID_NAME) or name_matches(
        table.name, SALE_WORDS
    )
    has_customers = columns_named_as_customer(table.widest)
    is_dated = names_matching(table.date_columns, f"{SALE_WORDS}|^(date|created( at)?)$")
    return bool(has_orders and has_customers and is_dated)


def _sale_evidence(table: UploadedTable) -> int:
    """Count the signs that a log is of sales: its name or its dates' names, and an amount."""
    is_named = bool(names_matching([table.name, *table.date_columns], SALE_WORDS))
    amounts = amount_candidates(table.widest, number_columns(table.widest))
    return 2 * is_named + bool(amounts)
