"""Charts of a rerun's scores: beside the published ones, by stage, and with unsound splits."""

from collections.abc import Mapping, Sequence

import pandas as pd
import plotly.graph_objects as go

from churnlab.charts.axes import PERCENT_TICKS, bar_axis, padded_range, row_axis
from churnlab.charts.chart import Chart, build_chart
from churnlab.charts.style import BLUE, GREEN, LEGEND_BELOW, MUTED, ORANGE, RED
from churnlab.charts.traces import horizontal_bars, side_labels, vertical_guide
from churnlab.evaluation.intervals import Interval
from churnlab.research.comparison import MetricComparison, format_published
from churnlab.research.metrics import RESEARCH_METRICS, format_metric, metric_in_sentence
from churnlab.research.paper import PublishedFigure
from churnlab.research.verdicts import Verdict
from churnlab.text import format_count, lower_first

# The markers' orange is too pale for text.
_DARK_ORANGE = "#9A6700"
_CONCLUSION_COLOURS = {"helps": GREEN, "no difference": MUTED, "hurts": RED}


def plot_published_and_measured(
    comparisons: Sequence[MetricComparison],
    caption: str,
    name: str = "published-and-measured",
    unbuilt: Mapping[str, PublishedFigure] | None = None,
) -> Chart:
    """Plot each model's measured figure and its interval, beside the figure that the paper gives.

    All `comparisons` must be of one metric. A page with several such charts gives each its `name`.
    `unbuilt` has the paper's figures for models that were not measured, which get the last rows.
    """
    unbuilt = unbuilt or {}
    metric = RESEARCH_METRICS[comparisons[0].metric]
    intervals = {position: _interval_of(item) for position, item in enumerate(comparisons)}
    measured = {position: item.measured for position, item in enumerate(comparisons)}
    traces = [
        _interval_lines(intervals, BLUE),
        _markers(measured, "Measured, with its 95% interval", BLUE),
        *_published_markers([*(item.published for item in comparisons), *unbuilt.values()]),
        *_value_labels(comparisons, unbuilt),
    ]
    rows: list[tuple[str | float | None, ...]] = []
    drawn_values: list[float] = []
    for position, comparison in enumerate(comparisons):
        low, high = intervals[position]
        drawn_values += [low, high]
        published_value = None
        if comparison.published:
            published_value = comparison.published.value
            drawn_values.append(published_value)
        rows.append((comparison.line.label, published_value, comparison.measured, low, high))
    for label, figure in unbuilt.items():
        drawn_values.append(figure.value)
        rows.append((f"{label} (not built)", figure.value, None, None, None))
    headings = [
        "Model",
        f"{metric.label}, published",
        f"{metric.label}, measured",
        "Lower bound",
        "Upper bound",
    ]
    return build_chart(
        name,
        _published_and_measured_title(comparisons),
        caption,
        traces,
        pd.DataFrame(rows, columns=headings),
        height=max(360, 190 + 30 * len(rows)),
        showlegend=True,
        legend=LEGEND_BELOW,
        xaxis={
            "title": metric.label,
            "range": padded_range(drawn_values, min_span=0.02),
            "tickformat": PERCENT_TICKS if metric.is_share else None,
        },
        yaxis=row_axis(str(row[0]) for row in rows),
    )


def _published_and_measured_title(comparisons: Sequence[MetricComparison]) -> str:
    """Set the paper's best figure beside ours. If it has none, give the measured range."""
    metric = RESEARCH_METRICS[comparisons[0].metric]
    published = [(item.published.value, item) for item in comparisons if item.published]
    if published:
        pick_best = max if metric.higher_is_better else min
        _, best = pick_best(published, key=lambda pair: pair[0])
        return (
            f"{best.line.label}: {lower_first(metric.label)} {best.published_text} published, "
            f"{format_metric(metric.name, best.measured)} measured"
        )
    measured = [comparison.measured for comparison in comparisons]
    title = (
        f"{metric.label} ranges from {format_metric(metric.name, min(measured))} "
        f"to {format_metric(metric.name, max(measured))}"
    )
    intervals = [_interval_of(comparison) for comparison in comparisons]
    # All intervals share a point if the highest lower end is not above the lowest upper end.
    if max(low for low, _ in intervals) <= min(high for _, high in intervals):
        title += ", and all intervals overlap"
    return title


def _interval_of(comparison: MetricComparison) -> Interval:
    """The measured figure's interval. For a metric that has none, both ends are the figure."""
    return comparison.interval or (comparison.measured, comparison.measured)


def _published_markers(figures: Sequence[PublishedFigure | None]) -> list[go.Scatter]:
    """Filled diamonds for the paper's own figures, and open ones for those that it only quotes."""
    own_values = {}
    quoted_values = {}
    for position, figure in enumerate(figures):
        if figure is None:
            continue
        if figure.is_quoted:
            quoted_values[position] = figure.value
        else:
            own_values[position] = figure.value
    traces = []
    if own_values:
        traces.append(_markers(own_values, "Published", ORANGE, "diamond"))
    if quoted_values:
        traces.append(_markers(quoted_values, "Quoted by the paper", ORANGE, "diamond-open"))
    return traces


def _value_labels(
    comparisons: Sequence[MetricComparison], unbuilt: Mapping[str, PublishedFigure]
) -> list[go.Scatter]:
    """The measured and the published figures as text, at opposite ends of each row."""
    measured_labels = []
    published_labels = []
    for comparison in comparisons:
        low, high = _interval_of(comparison)
        measured_text = format_metric(comparison.metric, comparison.measured)
        published = comparison.published
        # Each label is its place, its text, and whether it stands to the left of that place.
        if published is None:
            measured_labels.append((high, measured_text, False))
            published_labels.append((low, "", True))
        elif published.value >= comparison.measured:
            measured_labels.append((low, measured_text, True))
            published_labels.append((max(published.value, high), comparison.published_text, False))
        else:
            measured_labels.append((high, measured_text, False))
            published_labels.append((min(published.value, low), comparison.published_text, True))
    for figure in unbuilt.values():
        text = format_published(comparisons[0].metric, figure)
        published_labels.append((figure.value, text, False))
    return [
        _labels(measured_labels, BLUE),
        _labels(published_labels, _DARK_ORANGE),
    ]


def _labels(labels: Sequence[tuple[float, str, bool]], colour: str) -> go.Scatter:
    places, texts, on_left = zip(*labels, strict=True)
    return side_labels(places, texts, on_left, colour)


def plot_stage_gains(verdicts: Sequence[Verdict], caption: str) -> Chart:
    """Plot what each stage of a system gains, with its 95% interval, coloured by the conclusion.

    All `verdicts` must be of one metric.
    """
    metric = RESEARCH_METRICS[verdicts[0].contrast.metric]
    traces = []
    for conclusion, colour in _CONCLUSION_COLOURS.items():
        intervals = {}
        gains = {}
        for position, verdict in enumerate(verdicts):
            if verdict.conclusion == conclusion:
                intervals[position] = verdict.interval
                gains[position] = verdict.gain
        traces.append(_interval_lines(intervals, colour))
        if gains:
            traces.append(_markers(gains, conclusion.capitalize(), colour))

    conclusions = [verdict.conclusion for verdict in verdicts]
    title = (
        f"{metric.label}, in {format_count(len(verdicts), 'comparison')}: "
        f"{conclusions.count('helps') or 'none'} clearly ahead, "
        f"{conclusions.count('hurts') or 'none'} clearly behind"
    )
    rows = [
        (verdict.contrast.label, verdict.gain, *verdict.interval, verdict.conclusion)
        for verdict in verdicts
    ]
    interval_ends = [end for verdict in verdicts for end in verdict.interval]
    change = "Gain" if metric.higher_is_better else "Fall"
    return build_chart(
        f"stages-{metric.name}",
        title,
        caption,
        traces,
        pd.DataFrame(rows, columns=["Comparison", "Gain", "Lower bound", "Upper bound", "Verdict"]),
        height=max(300, 190 + 44 * len(verdicts)),
        showlegend=True,
        legend=LEGEND_BELOW,
        shapes=[vertical_guide(0)],
        xaxis={
            "title": f"{change} in {metric_in_sentence(metric.name)}, with its 95% interval",
            "range": padded_range([0, *interval_ends], min_span=0.01),
        },
        yaxis=row_axis(verdict.contrast.label for verdict in verdicts),
    )


def plot_unsound_splits(comparisons: Sequence[MetricComparison], caption: str) -> Chart:
    """Plot each model's score with a sound split, and with splits that leak into the test rows.

    All `comparisons` must be of one metric, with each sound one before its model's unsound ones.
    """
    metric = RESEARCH_METRICS[comparisons[0].metric]
    rows = []
    texts = []
    for comparison in comparisons:
        protocol = "sound" if comparison.is_sound else "unsound"
        rows.append((comparison.line.label, comparison.measured, protocol))
        text = format_metric(metric.name, comparison.measured)
        texts.append(text if comparison.is_sound else f"{text} unsound")
    scores = [comparison.measured for comparison in comparisons]
    colours = [BLUE if comparison.is_sound else RED for comparison in comparisons]
    return build_chart(
        "misleading",
        _unsound_splits_title(comparisons),
        caption,
        [horizontal_bars(scores, texts, colours)],
        pd.DataFrame(rows, columns=["Model and split", metric.label, "Protocol"]),
        xaxis=bar_axis(
            f"{metric.label} on the test rows",
            end=1,
            tickvals=[0, 0.5, 1],
            tickformat=".0%" if metric.is_share else None,
        ),
        yaxis=row_axis(comparison.line.label for comparison in comparisons),
    )


def _unsound_splits_title(comparisons: Sequence[MetricComparison]) -> str:
    """Name the largest rise over the same model's sound score."""
    metric = RESEARCH_METRICS[comparisons[0].metric]
    sound_scores = {item.model: item.measured for item in comparisons if item.is_sound}

    def sound_score(comparison: MetricComparison) -> float:
        return sound_scores.get(comparison.model, comparison.measured)

    most_inflated = max(comparisons, key=lambda item: item.measured - sound_score(item))
    if most_inflated.is_sound:
        return f"No unsound split lifts {lower_first(metric.label)} here"
    before = format_metric(metric.name, sound_score(most_inflated))
    after = format_metric(metric.name, most_inflated.measured)
    return f"An unsound split lifts {lower_first(metric.label)} from {before} to {after}"


def _interval_lines(intervals: dict[int, Interval], colour: str) -> go.Scatter:
    """A horizontal line for each interval, by its row's position. A None breaks the line."""
    x: list[float | None] = []
    y: list[int | None] = []
    for position, (low, high) in intervals.items():
        x += [low, high, None]
        y += [position, position, None]
    return go.Scatter(
        x=x,
        y=y,
        mode="lines",
        line={"color": colour, "width": 2.5},
        hoverinfo="skip",
        showlegend=False,
    )


def _markers(
    values: dict[int, float], name: str, colour: str, symbol: str = "circle"
) -> go.Scatter:
    """A marker for each value, by its row's position, under one `name` in the legend."""
    return go.Scatter(
        x=list(values.values()),
        y=list(values),
        name=name,
        mode="markers",
        marker={
            "color": colour,
            "size": 10,
            "symbol": symbol,
            "line": {"color": colour, "width": 1.5},
        },
        hoverinfo="x",
    )
