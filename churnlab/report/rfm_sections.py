"""The report's sections on RFM groups, and the slides that are about them alone."""

from collections.abc import Sequence
from itertools import product

import pandas as pd

from churnlab.charts.chart import Chart, window_suffix
from churnlab.charts.segments import rfm as rfm_charts
from churnlab.charts.segments.overview import segment_measure_label
from churnlab.charts.style import GREEN, RED, SEGMENT_COLOURS
from churnlab.key_figure import KeyFigure
from churnlab.report.content import Report, Section, SlideChart, SlideSeries
from churnlab.report.slide_parts import PERCENT_FORMAT
from churnlab.report.wording import rfm_words
from churnlab.segments.rfm.groups import BEST_GROUPS, SLIPPED_GROUPS
from churnlab.segments.rfm.moves import GroupMoves
from churnlab.segments.solutions import SegmentSolution
from churnlab.text import format_percent, lower_first
from churnlab.workflows.scoring.segments import ChosenSegments
from churnlab.workspace.records.base import utc_now

# Number formats in Excel's notation.
_COUNT_FORMAT = "#,##0"
_MOVES_ON_A_SLIDE = 8


def build_rfm_report(segments: ChosenSegments, dataset_name: str) -> Report:
    """Build a report on RFM groups alone: their definitions, shares, rates and moves."""
    solution = segments.solution
    assert solution.rfm
    caption = f"{dataset_name} · {segments.run.name}"
    figures = [
        KeyFigure("Customers", f"{sum(solution.sizes):,}", f"In {dataset_name}."),
        KeyFigure("Groups", str(len(solution.filled_segments)), "By recency and frequency (RFM)."),
    ]
    findings = {"The groups": rfm_words.detail(solution, segments.window)}
    sections = [shares_section(solution, caption)]
    if segments.outcome and rfm_charts.has_rates(solution):
        sections.append(_rates_section(segments, caption + window_suffix(segments.window)))
        findings["Churn"] = f"{sections[-1].chart.title}."
    if moves := solution.rfm.moves:
        period = f"From {rfm_words.moves_period(moves)}."
        figures.append(KeyFigure("Changed group", f"{moves.moved_count:,}", period))
        findings["Who moved"] = f"{rfm_words.moves_headline(solution, moves)}."
        if moves.moved_count:
            sections.append(_moves_section(solution, moves, caption))
    return Report(
        title=dataset_name,
        day=utc_now().astimezone().date(),
        headline=rfm_words.headline(solution),
        figures=figures,
        warnings=(),
        findings=findings,
        sections=sections,
        assumptions={},
    )


def shares_section(solution: SegmentSolution, caption: str) -> Section:
    """The section "Segments" for RFM groups: each one's share, with its definition."""
    assert solution.rfm
    chart = rfm_charts.plot_rfm_shares(solution, rfm_words.headline(solution), caption)
    has_spend = bool(solution.rfm.spend_shares)
    label = rfm_charts.SPEND_SHARE_LABEL if has_spend else rfm_charts.CUSTOMER_SHARE_LABEL
    notes = [
        f"{solution.letter(group)}: {solution.sizes[group]:,} who "
        f"{lower_first(solution.rfm.definition(group))}."
        for group in solution.filled_segments
    ]
    return Section("Segments", chart, _group_bars(chart, label), notes, caption)


def _rates_section(segments: ChosenSegments, caption: str) -> Section:
    assert segments.outcome
    solution = segments.solution
    chart = rfm_charts.plot_rfm_rates(solution, segments.outcome, caption)
    slide_chart = _group_bars(chart, segment_measure_label(segments.outcome))
    notes = [rfm_words.describe_rates(solution, segments.window)]
    if len(slide_chart.series[0].y) < len(chart.table):
        notes.append("Groups that had too few members on that day have no rate.")
    if segments.true_rate:
        notes.append(f"Rates are shifted to an overall {format_percent(segments.true_rate)}.")
    return Section("Churn", chart, slide_chart, notes, caption)


def _moves_section(solution: SegmentSolution, moves: GroupMoves, caption: str) -> Section:
    """PowerPoint has no grid of counts among its charts, so the slide has bars for a few moves."""
    title = rfm_words.moves_headline(solution, moves)
    chart = rfm_charts.plot_rfm_moves(solution, moves, title, caption)
    if moves.between(BEST_GROUPS, SLIPPED_GROUPS):
        pairs = [*product(BEST_GROUPS, SLIPPED_GROUPS), *product(SLIPPED_GROUPS, BEST_GROUPS)]
        colours = [RED if before in BEST_GROUPS else GREEN for before, _ in pairs]
    else:
        pairs = [(before, after) for before, after, _ in moves.largest(_MOVES_ON_A_SLIDE)]
        colours = [SEGMENT_COLOURS[after] for _, after in pairs]
    names = solution.names
    labels = pd.Series([f"{names[before]} → {names[after]}" for before, after in pairs])
    counts = pd.Series([moves.counts[before][after] for before, after in pairs])
    slide_chart = _bars("Customers", labels, counts, colours, _COUNT_FORMAT)
    notes = [
        rfm_words.moves_detail(moves),
        "The groups have the same cut points on both days.",
    ]
    return Section("Who moved", chart, slide_chart, notes, caption)


def _group_bars(chart: Chart, heading: str) -> SlideChart:
    """A bar for each group that has a value under this heading of the chart's table."""
    table = chart.table.dropna(subset=heading)
    colours = rfm_charts.group_colours(table)
    return _bars(heading, table["Segment"], table[heading], colours, PERCENT_FORMAT)


def _bars(
    name: str, labels: pd.Series, values: pd.Series, colours: Sequence[str], number_format: str
) -> SlideChart:
    series = SlideSeries(name, labels, values, colours)
    return SlideChart("bars", [series], x_title="", y_title=name, y_format=number_format)
