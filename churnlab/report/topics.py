"""The topics that a report can cover, each with what it adds to the summary and the pages after it.

Those on a campaign are in `campaign_topics.py`. `builder.py` chooses among them, and orders them.
"""

from collections.abc import Mapping

import pandas as pd

from churnlab.charts import value as value_charts
from churnlab.charts.chart import window_suffix
from churnlab.charts.models.performance import describe_top_decile
from churnlab.charts.models.reasons import EFFECT_HEADING, SIGN_HEADING
from churnlab.data.outcome import Outcome
from churnlab.key_figure import KeyFigure
from churnlab.report import sections
from churnlab.report.content import ReportTopic
from churnlab.report.wording import segment_words, value_words
from churnlab.report.wording.warning_words import WarningText
from churnlab.text import (
    format_date,
    format_money,
    format_percent,
    lower_first,
    quote_names,
    upper_first,
)
from churnlab.value.valuation import Valuation
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.figure_warnings import LaterTest
from churnlab.workflows.scoring.segments import (
    ChosenSegments,
    open_current_segments,
)

# A sign is a column with a value that goes with the outcome, such as "Contract: Monthly".
_MAX_SIGNS_NAMED = 3
# With more segments than this, the summary has room for their names, but not their sizes and rates.
_MAX_SEGMENTS_DESCRIBED = 6


def value_topic(customers: ScoredCustomers, valuation: Valuation) -> ReportTopic:
    """How much money is at risk, and with which customers."""
    model = customers.model
    outcome = model.outcome
    value_map = valuation.value_map
    caption = (
        f"{customers.name} · {model.name}, cross-validated · {len(value_map.active):,} customers"
    )
    value_sections = [sections.value_at_risk_section(valuation, outcome, caption)]
    if value_map.value_cutoff is not None:
        value_sections.append(sections.quadrants_section(valuation, outcome, caption))

    top = value_charts.group_most_at_risk(value_map)
    total = value_charts.describe_amount_at_risk(value_map.value_at_risk, valuation, outcome)
    top_amount = format_money(top.value_at_risk, valuation.assumptions.currency)
    as_of = customers.dataset.as_of
    when = f" as of {format_date(as_of)}" if as_of and model.dataset.source.is_dated else ""
    finding = (
        f"Of {total} in {customers.name}{when}, {top_amount} lies with "
        f"{top.customers:,} customers ({top.group.position.lower()})."
    )
    assumptions = value_words.describe_assumptions(model.stored_dataset, valuation, outcome)
    return ReportTopic(
        headline=value_words.headline(valuation, outcome),
        figures=_value_figures(valuation, outcome),
        findings={"Where": finding},
        sections=value_sections,
        assumptions={"A customer's value": assumptions},
    )


def _value_figures(valuation: Valuation, outcome: Outcome) -> list[KeyFigure]:
    """The expected number of leavers, unless the basis is a gain, and the value at risk."""
    value_map = valuation.value_map
    assumptions = valuation.assumptions
    figures = []
    if valuation.basis != "gain":
        figures.append(
            KeyFigure(
                f"Expected {outcome.words.people}",
                f"{value_map.expected_outcomes:,.0f}",
                f"{upper_first(value_words.outcome_phrase(valuation, outcome))}.",
            )
        )
    amount_label = valuation.value_label
    if valuation.is_monthly:
        amount_label = upper_first(valuation.value_at_risk_name)
    probability_label = lower_first(value_charts.probability_label(valuation, outcome))
    explanation = f"{amount_label} times the {probability_label}."
    if assumptions.source and assumptions.source.band_amounts:
        explanation += " Premiums stand in for value."
    figures.append(
        KeyFigure(
            value_charts.value_at_risk_label(valuation, outcome),
            format_money(value_map.value_at_risk, assumptions.currency),
            explanation,
        )
    )
    return figures


def no_amounts_topic(reason: str) -> ReportTopic:
    """The finding that stands in for all amounts. `reason` starts its sentence."""
    return ReportTopic(findings={"Money": f"{reason}, so there are no amounts."})


def unusable_model_topic(warning: WarningText) -> ReportTopic:
    """The headline and the advice for a model whose scores are of no use."""
    findings = {"The evidence": warning.evidence, "What to do": warning.repair}
    return ReportTopic(headline=warning.headline, findings=findings)


def later_test_topic(model: ScoringModel, test: LaterTest) -> ReportTopic:
    """How the model did on a later file's new outcomes."""
    performance = test.performance
    row_count = len(performance.scores.labels)
    caption = f"{test.file_name} · {model.name} · {row_count:,} rows{window_suffix(model.window)}"
    figure = KeyFigure("AUC on the later file", f"{performance.auc:.3f}", f"In {test.file_name}.")
    section = sections.later_lift_section(model, performance, caption)
    return ReportTopic(figures=[figure], sections=[section])


def reasons_topic(model: ScoringModel, effects: Mapping[str, pd.DataFrame]) -> ReportTopic:
    """The values that go with the highest scores, from the strongest columns' `effects`."""
    # Every column's groups divide the same sample of customers.
    sample_size = next(iter(effects.values()))["customers"].sum()
    caption = (
        f"{model.stored_dataset.name} · {model.name} · "
        f"a sample of {sample_size:,} customers{window_suffix(model.window)}"
    )
    section = sections.reasons_section(model, effects, caption)

    table = section.chart.table
    points = table[EFFECT_HEADING]
    # A sign with less than a quarter of the strongest one's effect may be chance.
    strong_count = (points.head(_MAX_SIGNS_NAMED) >= points.max() / 4).sum()
    signs = table[SIGN_HEADING].head(max(1, strong_count))
    subject = "signs are" if len(signs) > 1 else "sign is"
    finding = (
        f"The strongest {subject} {quote_names(signs, width=70)}. "
        "Signs are associations, not causes."
    )
    return ReportTopic(findings={"Why": finding}, sections=[section])


def current_segments_topic(model: ScoringModel) -> ReportTopic:
    """One section on the current segments of the model's dataset, or nothing if it has none."""
    segments = open_current_segments(model)
    if segments is None:
        return ReportTopic()
    run = segments.run
    caption = (
        f"{model.stored_dataset.name} · {run.name} · "
        f"all {run.sweep.customer_count:,} customers of that file{window_suffix(model.window)}"
    )
    return ReportTopic(sections=[sections.segments_section(segments, caption)])


def detailed_segments_topic(segments: ChosenSegments, dataset_name: str) -> ReportTopic:
    """Segments as the subject of a whole report, with a finding and a section for each."""
    run = segments.run
    solution = segments.solution
    caption = f"{dataset_name} · {run.name}"
    figures = [
        KeyFigure("Segments", str(run.k), run.request.method_label),
        KeyFigure("Customers", f"{run.sweep.customer_count:,}", f"In {dataset_name}."),
        KeyFigure(
            "Silhouette",
            f"{solution.silhouette:.2f}",
            "0.25 or less is weak, and over 0.5 is clear.",
        ),
    ]
    findings = {}
    segment_sections = [sections.segments_section(segments, caption)]
    for segment, name in enumerate(solution.names):
        finding = name
        if run.k <= _MAX_SEGMENTS_DESCRIBED:
            finding += f". {segment_words.describe_size_and_rate(segments, segment)}."
        findings[f"Segment {solution.letter(segment)}"] = finding
        segment_sections.append(sections.segment_traits_section(segments, segment, caption))
    return ReportTopic(segment_words.headline(segments), figures, findings, segment_sections)


def model_quality_topic(model: ScoringModel, is_usable: bool) -> ReportTopic:
    """How well the model did on the test rows. It always has a headline, figures and a section."""
    assessment = model.report.assessment
    test_size = len(model.test_scores.labels)
    caption = (
        f"{model.stored_dataset.name} · {model.name} · "
        f"{test_size:,} test rows{window_suffix(model.window)}"
    )
    auc_figure = KeyFigure(
        "Test AUC",
        f"{assessment.test['roc_auc']:.3f}",
        "Guessing gets 0.5, and a perfect ranking 1.",
    )
    top_decile = describe_top_decile(model.test_scores, model.outcome)
    findings = {}
    if is_usable:
        findings["How sure"] = (
            f"Among {test_size:,} customers whom the model never saw, {lower_first(top_decile)}."
        )
    return ReportTopic(
        headline=top_decile,
        figures=[auc_figure, _outcome_rate_figure(model)],
        findings=findings,
        sections=[sections.lift_section(model, caption)],
    )


def _outcome_rate_figure(model: ScoringModel) -> KeyFigure:
    """The true rate if the analyst has given one, and otherwise the rate in the file."""
    label = upper_first(model.outcome.words.rate)
    if model.window:
        label += f" in {model.window.length_text}"
    if model.assumptions.true_rate:
        return KeyFigure(label, format_percent(model.assumptions.true_rate), "The true rate.")
    rate = format_percent(model.dataset.outcome_rate)
    return KeyFigure(label, rate, f"In {model.stored_dataset.name}.")
