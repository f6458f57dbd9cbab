"""Sentences that tell the analyst what became of her tables, and of their rows and columns."""

from collections.abc import Collection, Iterable
from typing import get_args

from churnlab.data.related.attributes import MAX_ATTRIBUTES
from churnlab.data.related.coverage import Coverage
from churnlab.data.related.events import EventCounts
from churnlab.data.related.late_cells import CellTiming, LateSign
from churnlab.data.related.layout import Layout
from churnlab.data.related.records import Attribute, Link, TableGain
from churnlab.data.sources.subscriptions.snapshots.days import to_date
from churnlab.text import format_count, format_date, join_with_and, quote_names

_STRONG_GAIN = 0.03
_LATE_SIGNS: dict[LateSign, str] = {
    "name": "Such cells are filled in or changed later, and no date says when",
    "newest rows": "The newest rows lack values that older ones have, so those come later",
    "leavers": "Only those who have left have some of the values, so those were written later",
    "standing": "Each customer has one value in all rows, which may be today's",
}


def about(table: str, sentence: str) -> str:
    """Start a sentence with a table's name."""
    return f"{quote_names([table])} {sentence}"


def describe_unused(layout: Layout, name: str) -> str:
    """Say why a table that is neither details, events nor a lookup is not used."""
    if layout.path(name, layout.main_name, layout.main.customer):
        return about(
            name, "has several rows for a customer and no date to count them from: not used."
        )
    return about(name, "does not lead to a customer: not used.")


def describe_rows(name: str, counts: EventCounts) -> list[str]:
    """Count the rows of a table of events that are not used, or not from their own date."""
    findings = [
        (counts.orphans, "with no customer: not used"),
        (counts.undated, "with no readable date: not used"),
        (counts.overlapping, "that an earlier file has too: counted once"),
        (counts.before_parent, "dated before what they belong to began: counted from that day"),
    ]
    return [
        about(name, f"has {format_count(count, 'row')} {finding}.")
        for count, finding in findings
        if count
    ]


def describe_lookup(layout: Layout, link: Link, has_lookup_role: bool) -> list[str]:
    """Count the keys that repeat in a link's parent, and the rows that a lookup table lacks."""
    notes = []
    parent = layout.tables[link.parent]
    is_to_customers = link.parent == layout.main_name and link.parent_column == layout.main.customer
    is_key = not is_to_customers and parent.is_key(link.parent_column)
    if is_key and (repeated := parent.index(link.parent_column).repeated_rows):
        rows = f"{format_count(repeated, 'row')} whose {quote_names([link.parent_column])}"
        notes.append(
            about(link.parent, f"has {rows} an earlier row has too: only the first counts.")
        )
    if has_lookup_role and link.matched < link.rows:
        rows = format_count(link.rows - link.matched, "row")
        notes.append(about(link.parent, f"has nothing for {rows} of {quote_names([link.table])}."))
    return notes


def describe_timing(name: str, timing: CellTiming) -> list[str]:
    """Say which cells count from a later date, and which are left out."""
    notes = []
    for date in timing.later_dates:
        if tied := [each for each, column in timing.counted_from.items() if column == date]:
            notes.append(
                f"In {quote_names([name])}, the cells of {_quote(tied)} count from "
                f"{quote_names([date])}, as they may not have been known before."
            )
    for sign in get_args(LateSign):
        if late := [each for each, found in timing.left_out.items() if found == sign]:
            notes.append(f"Left out of {quote_names([name])}: {_quote(late)}. {_LATE_SIGNS[sign]}.")
    if timing.left_out:
        notes.append(
            "If such a column never changes, say so under “Correct a link or a date”, or with "
            "--known-at-once."
        )
    return notes


def describe_strong_details(gains: Iterable[TableGain], details: Collection[str]) -> list[str]:
    """Point out the details that add so much that they may tell a past snapshot its future."""
    sentence = (
        "adds much to the forecast, and is as of the export. Leave out any of its columns that "
        "change when a customer leaves."
    )
    strong = [gain for gain in gains if gain.table in details and gain.low >= _STRONG_GAIN]
    return [about(gain.table, sentence) for gain in strong]


def describe_surplus(name: str, attributes: list[Attribute]) -> str:
    """Name the columns beyond the limit."""
    return about(
        name, f"has over {MAX_ATTRIBUTES} columns to try. Not tried: {_quote(attributes)}."
    )


def describe_early_end(name: str, coverage: Coverage, day: int) -> str:
    """Say how long before the customers' day a table ends, as the start of a message."""
    end = format_date(to_date(coverage.last_day))
    days = format_count(coverage.days_behind(day), "day")
    return about(name, f"ends on {end}, {days} before {format_date(to_date(day))}.")


def describe_start(name: str, coverage: Coverage) -> str:
    """Say when a table starts, as the start of a message."""
    return about(name, f"starts on {format_date(to_date(coverage.first_day))}.")


def describe_disagreement(leaver_counts: dict[str, int]) -> list[str]:
    """Point out that tables disagree on how many have left. The first is the one that counts."""
    if len(set(leaver_counts.values())) < 2:
        return []
    counts = [f"{count:,} in {quote_names([name])}" for name, count in leaver_counts.items()]
    return [
        f"The tables disagree on how many customers have left: {join_with_and(counts)}. The first "
        "of these is used."
    ]


def _quote(attributes: Iterable[Attribute]) -> str:
    return quote_names(attribute.column for attribute in attributes)
