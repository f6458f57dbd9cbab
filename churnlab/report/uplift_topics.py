"""A report's topic on whom an offer moves. The Campaign page shows the same charts."""

from churnlab.charts import uplift as charts
from churnlab.report.content import ReportTopic, Section, SlideChart, SlideSeries
from churnlab.report.slide_parts import slide_bars
from churnlab.report.wording import uplift_words
from churnlab.uplift.evaluation import HeldOut, Prices
from churnlab.workspace.records.uplift import UpliftRun

_SIGNED_FORMAT = "+#,##0.0;\\−#,##0.0;0"


def uplift_topic(
    run: UpliftRun, held_out: HeldOut, prices: Prices, offer: int | None = None
) -> ReportTopic:
    """Whether customers differ, with the effect by fifth, the Qini curve and what rules earn.

    The first two charts are of the `offer` at this position, or else of the most varied one.
    """
    offer = run.most_varied_offer if offer is None else offer
    one_offer = held_out.of_offer(offer)
    differs = bool(run.blends[offer].slope)
    names = [run.name, run.offer_names[offer]] if len(run.blends) > 1 else [run.name]
    offer_caption = " · ".join([*names, f"{len(one_offer):,} test rows"])
    headline = uplift_words.headline(run, held_out)
    caption = f"{run.name} · {len(held_out):,} test rows"
    findings = {"The offer": f"{headline}. {uplift_words.detail(run)}"}
    return ReportTopic(
        headline=headline,
        figures=uplift_words.key_figures(run),
        findings=findings,
        sections=[
            _fifths_section(run, one_offer, differs, offer_caption),
            _qini_section(run, one_offer, differs, offer_caption),
            _earnings_section(run, held_out, prices, caption),
        ],
    )


def _fifths_section(run: UpliftRun, held_out: HeldOut, differs: bool, caption: str) -> Section:
    chart = charts.plot_fifths(held_out, run.measure, differs, caption)
    table = chart.table
    heading = table.columns[1]
    colours = charts.fifth_colours(table[heading], differs)
    series = SlideSeries(heading, table[charts.FIFTH_HEADING], table[heading], colours)
    slide_chart = SlideChart("columns", [series], charts.FIFTH_HEADING, heading, _SIGNED_FORMAT)
    margin = (held_out.fifths().eval("high - value")).max()
    notes = [
        uplift_words.detail(run),
        *uplift_words.describe_groups(run)[:2],
        f"{uplift_words.FIFTHS_NOTE} Each is uncertain by up to "
        f"{run.measure.format_with_unit(margin).lstrip('+')} (95%).",
    ]
    return Section("Whom the offer moves", chart, slide_chart, notes, caption)


def _qini_section(run: UpliftRun, held_out: HeldOut, differs: bool, caption: str) -> Section:
    chart = charts.plot_qini(held_out, run.measure, differs, caption)
    # A slide's lines have a label for each point, so it gets every tenth of the customers.
    table = chart.table.iloc[:: len(chart.table) // 10]
    shares = table[charts.SHARE_HEADING].map("{:.0%}".format)
    series = [
        SlideSeries(name, shares, table[name], [colour])
        for name, colour in charts.qini_lines(run.measure).items()
    ]
    y_title = charts.gain_title(run.measure)
    slide_chart = SlideChart("lines", series, charts.SHARE_HEADING, y_title, "#,##0")
    return Section("Qini curve", chart, slide_chart, _notes(run, uplift_words.QINI_NOTE), caption)


def _earnings_section(run: UpliftRun, held_out: HeldOut, prices: Prices, caption: str) -> Section:
    chart = charts.plot_earnings(held_out, run.measure, prices, caption)
    slide_chart = slide_bars(
        chart,
        label_heading="Rule",
        value_heading=chart.table.columns[1],
        colours=charts.EARNINGS_COLOURS,
        number_format=_SIGNED_FORMAT,
    )
    by_effect = chart.table.iloc[0]
    low = by_effect["95% low"]
    high = by_effect["95% high"]
    interval = f"By effect, the 95% interval is {low:,.1f} to {high:,.1f}.".replace("-", "−")
    notes = _notes(run, uplift_words.EARNINGS_NOTE, interval)
    return Section("What the rule would have earned", chart, slide_chart, notes, caption)


def _notes(run: UpliftRun, *notes: str) -> list[str]:
    """A slide may be shown alone, so each says it if no difference was found."""
    chance = [] if run.found else ["The test shows no difference between customers."]
    return [*chance, *notes]
