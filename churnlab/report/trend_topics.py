"""The topics on trends and on the forecast, in a model's report or in one of their own."""

from contextlib import suppress

from churnlab.errors import InputError
from churnlab.key_figure import KeyFigure
from churnlab.report import forecast_sections, trend_sections
from churnlab.report.content import ReportTopic
from churnlab.report.wording import forecast_words, pocket_words, trend_words
from churnlab.text import format_date
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.trends.dataset_trends import DatasetTrends, Gap
from churnlab.workflows.trends.forecasts import forecast_customers
from churnlab.workflows.trends.pockets import list_pockets


def history_topic(trends: DatasetTrends, by: str | None = None) -> ReportTopic:
    """Whether churn is rising, with revenue, cohorts and survival, as far as the file has them.

    `by` is a column to split churn and survival by. Else churn takes the most telling.
    """
    churn_by = by or (
        trends.most_telling_grouping if trends.ledger and trends.grouping_labels else None
    )
    sections = [
        *trend_sections.churn_sections(trends),
        *(trend_sections.group_sections(trends, churn_by) if churn_by else []),
        *trend_sections.revenue_sections(trends),
        *trend_sections.cohort_sections(trends, trends.cohort_unit),
        *trend_sections.survival_sections(trends),
        *(trend_sections.survival_sections(trends, by) if by else []),
    ]
    if isinstance(trends.churn, Gap):
        curves = trends.survival()
        figures = [] if isinstance(curves, Gap) else trend_words.survival_figures(curves[0])
        return ReportTopic(sections[0].chart.title if sections else "", figures, sections=sections)
    headline = sections[0].chart.title
    return ReportTopic(
        headline, trend_words.history_figures(trends), {"Trend": f"{headline}."}, sections
    )


def pockets_topic(trends: DatasetTrends) -> ReportTopic:
    """The pockets with a high rate. There are none without an outcome, or with too few rows."""
    with suppress(InputError):
        found = list_pockets(trends)
        if found.pockets:
            words = trends.dataset.schema.required_outcome().words
            strongest = found.pockets[0]
            figure = KeyFigure(
                "Customers in the first pocket",
                f"{len(strongest.rows):,}",
                f"Their {words.rate} is {pocket_words.describe_rate(strongest)}.",
            )
            sections = trend_sections.pocket_sections(trends, found)
            return ReportTopic(sections[0].chart.title, [figure], sections=sections)
    return ReportTopic()


def forecast_topic(customers: ScoredCustomers) -> ReportTopic:
    """The forecast, unless the outcome is a gain or its window is not known."""
    try:
        forecast = forecast_customers(customers)
    except InputError:
        return ReportTopic()
    model = customers.model
    figure, *_ = forecast_words.forecast_figures(forecast, model.outcome.words, "")
    ahead = forecast_sections.ahead_sections(customers, forecast)
    since = f" from {format_date(forecast.as_of)}" if forecast.as_of else ""
    return ReportTopic(
        findings={"Next": f"{figure.label}{since}: {figure.value}. {figure.help}"},
        sections=[*ahead, *forecast_sections.past_sections(customers, forecast)],
    )
