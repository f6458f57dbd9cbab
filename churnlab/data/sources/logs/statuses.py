"""Settle which statuses of a log count as purchases, and remove the lines that have the others."""

from dataclasses import dataclass
from typing import NamedTuple

from churnlab.data.files.cells import value_key
from churnlab.data.option_values import names_as_text
from churnlab.data.origin import ReadOptions
from churnlab.data.sources.logs.database import Database, fetch_counts
from churnlab.data.sources.logs.status_columns import (
    MAX_STATUSES,
    is_named_as_status,
    label_meaning,
)
from churnlab.data.sources.logs.status_words import Meaning
from churnlab.data.sources.questions import StatusQuestion
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import format_count, quote_names

# Statuses in doubt are asked about from this share of the lines. Fewer count, and are named.
_MIN_SHARE_TO_ASK = 0.01
# A status marks refunds if this share of its lines are negative, or follow their order's first day.
_MIN_SHARE_OF_REFUNDS = 0.9
# So it does if they repeat an earlier amount of their customer this much more often than is usual.
_MIN_EXCESS_OF_REPEATS = 0.5
_MAX_NAMED_IN_ANSWER = 3

_STATUSES_QUERY = """
    SELECT
        coalesce({column}, '') AS label,
        count(*) AS line_count,
        avg(is_return::INT) AS share_negative,
        avg(coalesce(is_later, false)::INT) AS share_later,
        avg(coalesce(is_repeat, false)::INT) AS share_repeats
    FROM (
        SELECT
            {column}, is_return,
            order_id != '' AND day > min(day) OVER (PARTITION BY order_id) AS is_later,
            amount > 0 AND day > min(day) OVER (PARTITION BY customer, amount) AS is_repeat
        FROM lines JOIN calendar USING (date_text))
    GROUP BY {column} ORDER BY line_count DESC, {column}"""
_CUSTOMERS_QUERY = "SELECT count(DISTINCT customer) FROM lines"
# An order that does not count was never added, so its refund must not be taken off.
_DELETE_REFUNDS_OF_UNPAID = """
    DELETE FROM lines WHERE is_return AND NOT ({is_unpaid}) AND order_id IN (
        SELECT order_id FROM lines WHERE order_id != '' AND NOT is_return
        GROUP BY order_id HAVING bool_and({is_unpaid}))"""


class _Tally(NamedTuple):
    """The lines with one status, as `_STATUSES_QUERY` sums them up."""

    label: str
    line_count: int
    share_negative: float
    share_later: float
    share_repeats: float


class _Status(NamedTuple):
    """A status's number of lines, its meaning if known, and whether it leads its column."""

    line_count: int
    meaning: Meaning | None
    is_commonest: bool


@dataclass(frozen=True)
class StatusChoice:
    """What became of a log's statuses.

    Attributes
    ----------
    line_counts
        The number of lines with each status.
    unpaid, refund_rows
        The statuses that are no purchases, and those of money paid back.
    notes
        Sentences for the analyst about both, and about what counts.
    """

    line_counts: dict[str, int]
    unpaid: tuple[str, ...]
    refund_rows: tuple[str, ...]
    notes: list[str]


def status_field(position: int) -> str:
    """Return the column of the table `lines` that holds the log's status column at a position."""
    return f"status_{position}"


def apply_statuses(db: Database, options: ReadOptions) -> StatusChoice:
    """Delete the unpaid lines from the table `lines`, and mark the refunds among the others.

    Raises
    ------
    StatusQuestion
        If the statuses of many lines are not understood, and the options do not settle them.
    """
    columns = list(options.status or ())
    if not columns and not (options.unpaid or options.refund_rows):
        return StatusChoice({}, (), (), [])
    statuses = _read_statuses(db, columns)
    is_later = options.known_statuses is not None
    given_refunds = _given_statuses(options.refund_rows, statuses, is_later)
    given_unpaid = _given_statuses(options.unpaid, statuses, is_later)

    # For a later file, the first one's choices stand, and only its new statuses are open.
    new = {key: statuses[key] for key in statuses if key not in (options.known_statuses or ())}
    refund_rows = given_refunds
    if options.refund_rows is None and options.unpaid is None and not is_later:
        _ask_about_returns(statuses)
    if options.refund_rows is None or is_later:
        found = [key for key, status in new.items() if status.meaning is Meaning.REFUND]
        refund_rows = [*given_refunds, *(key for key in found if key not in given_unpaid)]
    unpaid = given_unpaid
    if options.unpaid is None or options.known_statuses:
        undecided = {key: status for key, status in new.items() if key not in refund_rows}
        unpaid = _find_unpaid(statuses, undecided, given_unpaid, refund_rows, columns)

    line_counts = {key: status.line_count for key, status in statuses.items()}
    notes = _change_lines(db, columns, line_counts, unpaid, refund_rows) if columns else []
    return StatusChoice(line_counts, tuple(unpaid), tuple(refund_rows), notes)


def _read_statuses(db: Database, columns: list[str]) -> dict[str, _Status]:
    statuses: dict[str, _Status] = {}
    for position, column in enumerate(columns):
        rows = db.execute(_STATUSES_QUERY.format(column=status_field(position))).fetchall()
        if len(rows) > 2 * MAX_STATUSES:
            raise InputError(
                f"{quote_names([column])} has {len(rows):,} different values, which is too many "
                "for a status. Choose another column, or none."
            )
        tallies = [_Tally(*row) for row in rows]
        # Lines without a status are purchases, but they may be the commonest.
        for tally in (tally for tally in tallies if tally.label):
            meaning = _meaning_of(tally, tallies[0], column)
            status = _Status(tally.line_count, meaning, is_commonest=tally is tallies[0])
            statuses.setdefault(tally.label, status)
    return statuses


def _meaning_of(tally: _Tally, commonest: _Tally, column: str) -> Meaning | None:
    """Return what a status means by its words, unless its lines show that they are refunds."""
    meaning = label_meaning(tally.label, column)
    if meaning is not Meaning.UNPAID and tally.share_negative > _MIN_SHARE_OF_REFUNDS:
        return Meaning.REFUND
    follows_purchase = (
        tally.share_later > _MIN_SHARE_OF_REFUNDS
        or tally.share_repeats > commonest.share_repeats + _MIN_EXCESS_OF_REPEATS
    )
    if meaning in (Meaning.REFUNDED, Meaning.REFUND) and follows_purchase:
        return Meaning.REFUND
    if meaning is Meaning.REFUND and is_named_as_status(column):
        return Meaning.RETURN
    return meaning


def _given_statuses(
    given: tuple[str, ...] | None, statuses: dict[str, _Status], is_later: bool
) -> list[str]:
    """Return the statuses that an option lists. A misspelled one is refused."""
    key_by_letters = {key.replace(" ", ""): key for key in statuses}
    keys = [key_by_letters.get(value_key(text).replace(" ", ""), text) for text in given or ()]
    unknown = [key for key in keys if key not in statuses]
    if unknown and not is_later:
        advice = "Name the log's column of statuses too."
        if statuses:
            advice = f"Choose among {quote_names(statuses, MAX_STATUSES)}."
        raise InputError(f"No line has the status {quote_names(unknown)}. {advice}")
    return keys


def _ask_about_returns(statuses: dict[str, _Status]) -> None:
    """Ask whether lines with a status such as "return" are the orders, or their refunds."""
    returns = [key for key, status in statuses.items() if status.meaning is Meaning.RETURN]
    if not returns:
        return
    refunds = [key for key, status in statuses.items() if status.meaning is Meaning.REFUND]
    lines = format_count(sum(statuses[key].line_count for key in returns), "line")
    choices = {
        names_as_text(refunds): "The order that came back: leave it out",
        names_as_text([*refunds, *returns]): "A refund of an earlier line: take it off the spend",
    }
    message = f"The log has {lines} with the status {quote_names(returns)}. What is such a line?"
    raise AmbiguousInputError(message, "refund_rows", choices)


def _find_unpaid(
    statuses: dict[str, _Status],
    undecided: dict[str, _Status],
    settled_unpaid: list[str],
    refund_rows: list[str],
    columns: list[str],
) -> list[str]:
    """Add the `undecided` statuses that are no purchases to the settled ones, or ask."""
    failures = (Meaning.UNPAID, Meaning.REFUNDED, Meaning.RETURN, Meaning.REFUND)
    unpaid = [*settled_unpaid, *(key for key in undecided if undecided[key].meaning in failures)]
    doubtful = [key for key, status in undecided.items() if status.meaning is None]
    counted = [key for key in statuses if key not in unpaid and key not in refund_rows]
    if len(counted) == 1 and statuses[counted[0]].is_commonest:
        # Some lines must be purchases, and these are the only ones left.
        return unpaid
    doubtful_lines = sum(statuses[key].line_count for key in doubtful)
    all_lines = sum(status.line_count for status in statuses.values()) / max(len(columns), 1)
    if not doubtful or doubtful_lines < _MIN_SHARE_TO_ASK * all_lines:
        return unpaid

    line_counts = {key: statuses[key].line_count for key in statuses if key not in refund_rows}
    unlikely = [key for key in doubtful if not statuses[key].is_commonest]
    present_unpaid = [key for key in unpaid if key in statuses]
    # The answers drop all doubtful statuses, then all but the commonest of them, and then none.
    answers = [[*present_unpaid, *dropped] for dropped in (unlikely, unlikely[1:], [])]
    choices = {names_as_text(answer): _describe_answer(line_counts, answer) for answer in answers}
    message = (
        f"The log has {format_count(doubtful_lines, 'line')} with {quote_names(doubtful)} in "
        f"{quote_names(columns)}. Which statuses count as purchases?"
    )
    raise StatusQuestion(message, choices, line_counts, likely_unpaid=answers[0])


def _describe_answer(line_counts: dict[str, int], unpaid: list[str]) -> str:
    counted = [key for key in line_counts if key not in unpaid]
    if not unpaid:
        return "All of them"
    if 0 < len(counted) <= max(_MAX_NAMED_IN_ANSWER, len(unpaid)):
        return f"Only {quote_names(counted)}"
    return f"All but {quote_names(unpaid)}"


def _change_lines(
    db: Database,
    columns: list[str],
    line_counts: dict[str, int],
    unpaid: list[str],
    refund_rows: list[str],
) -> list[str]:
    """Carry a choice out on the table `lines`, and say what it did."""
    fields = ", ".join(status_field(position) for position in range(len(columns)))
    has_status = f"list_has_any([{fields}], $statuses::TEXT[])"
    db.execute(f"UPDATE lines SET is_return = true WHERE {has_status}", {"statuses": refund_rows})
    parameters = {"statuses": unpaid}
    (refund_count,) = fetch_counts(
        db, _DELETE_REFUNDS_OF_UNPAID.format(is_unpaid=has_status), parameters
    )
    (customers_before,) = fetch_counts(db, _CUSTOMERS_QUERY)
    (unpaid_count,) = fetch_counts(db, f"DELETE FROM lines WHERE {has_status}", parameters)
    (customers_after,) = fetch_counts(db, _CUSTOMERS_QUERY)
    if customers_before and not customers_after:
        raise InputError("No line is left with these statuses. Count at least one as a purchase.")

    def present(keys: list[str]) -> list[str]:
        return [key for key in line_counts if key in keys]

    notes = []
    if unpaid_count:
        lines = format_count(unpaid_count, "line")
        notes.append(
            f"{lines} did not end in a purchase ({quote_names(present(unpaid))}): not used."
        )
    if lost_customers := customers_before - customers_after:
        notes.append(f"{format_count(lost_customers, 'customer')} with no other line: left out.")
    if refund_count:
        notes.append(f"{format_count(refund_count, 'refund')} of those orders: not used either.")
    if refunds := present(refund_rows):
        lines = format_count(sum(line_counts[key] for key in refunds), "line")
        notes.append(f"{lines} with the status {quote_names(refunds)}: refunds, not purchases.")
    if counted := [key for key in line_counts if key not in unpaid and key not in refund_rows]:
        notes.append(f"The purchases are the lines marked {quote_names(counted)}.")
    return notes
