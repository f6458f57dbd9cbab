"""What the views of the Trends page share: the choice of a split, definitions, and the slides."""

from collections.abc import Iterable

import streamlit as st

from churnlab.report.wording.trend_words import describe_gap
from churnlab.ui.widgets.address import choice_box
from churnlab.ui.widgets.downloads import file_button
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.text import bullet_list, escape_markdown
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap

# No column has an empty name.
_NO_SPLIT = ""


def pick_split(trends: DatasetTrends, place: Container, is_required: bool) -> str | None:
    """Show the choice of a column or the segments to split by, and return its name, if any."""
    labels = {name: f"By: {label}" for name, label in trends.grouping_labels.items()}
    if not labels:
        return None
    if not is_required:
        labels = {_NO_SPLIT: "All customers together", **labels}
    elif st.session_state.get(_split_key(trends)) not in labels:
        first = trends.most_telling_grouping
        labels = {first: labels[first], **labels}
    choice = choice_box(
        place, "by", _split_key(trends), labels, "Split by", icon=":material/call_split:", width=300
    )
    return choice or None


def show_definitions(lines: Iterable[str]) -> None:
    """Show how the figures of a view are counted, under a heading of their own."""
    st.subheader("How this is counted", anchor=False)
    bullet_list(lines)


def show_gap(gap: Gap) -> None:
    """Say what to do or to export for a trend that is missing."""
    st.info(escape_markdown(describe_gap(gap)), icon=":material/info:")


def slides_button(trends: DatasetTrends, newest: DatasetTrends, toolbar: Container) -> None:
    """Add a download of all the charts that need no model to the toolbar, if there are dates."""
    if isinstance(newest.churn, Gap):
        return
    by = st.session_state.get(_split_key(trends))
    by = by if by in newest.grouping_labels else None
    with toolbar:
        file_button(
            "Slides",
            lambda: _slides(trends, newest, by),
            f"{trends.stored.name} trends",
            "pptx",
        )


def _slides(trends: DatasetTrends, newest: DatasetTrends, by: str | None) -> bytes:
    # Importing these at the top would slow the page's first visit.
    from churnlab.report.builder import build_trends_report
    from churnlab.report.deck import to_pptx

    return to_pptx(build_trends_report(trends, by, newest))


def _split_key(trends: DatasetTrends) -> str:
    return f"split-{trends.stored.id}"
