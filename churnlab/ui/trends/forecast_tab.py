"""The view of the forecast: leavers and lost revenue ahead, beside how past forecasts did."""

from churnlab.models.valuation.projection import ChurnRateNeededError
from churnlab.report import forecast_sections
from churnlab.report.wording import forecast_words
from churnlab.trends.forecast import Forecast
from churnlab.ui import cache
from churnlab.ui.trends.shared import show_definitions, show_gap
from churnlab.ui.widgets.charts import show_chart, show_side_by_side
from churnlab.ui.widgets.figure_warnings import show_figure_warnings
from churnlab.ui.widgets.file_picker import confirm_drift, pick_file_beside_headline
from churnlab.ui.widgets.kind_question import ask_loss_or_gain
from churnlab.ui.widgets.layout import Container
from churnlab.ui.widgets.model_picker import pick_model
from churnlab.ui.widgets.money import window_question
from churnlab.ui.widgets.money.amount_source import amount_source_form
from churnlab.ui.widgets.text import headline, key_figures_with_notes
from churnlab.value.outcome_kind import UnknownKindError
from churnlab.value.outcome_window import UnknownWindowError
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.trends.dataset_trends import Gap
from churnlab.workflows.trends.forecasts import forecast_customers, has_amounts_set_aside
from churnlab.workspace.records.datasets import StoredDataset


def show(stored: StoredDataset, toolbar: Container) -> None:
    """Show the chosen model's forecast. Without a model, the page ends with a link to Train."""
    model = cache.model(pick_model(stored, toolbar).chosen)
    customers, headline_place = pick_file_beside_headline(model)
    if not confirm_drift(customers):
        return
    forecast = _forecast_or_ask(customers)
    words = model.outcome.words
    currency = stored.assumptions.currency
    with headline_place:
        headline(
            forecast_words.forecast_headline(forecast, words, currency),
            forecast_words.forecast_detail(forecast),
        )
    show_figure_warnings(customers, with_amounts=has_amounts_set_aside(customers))
    key_figures_with_notes(forecast_words.forecast_figures(forecast, words, currency))
    if ahead := forecast_sections.ahead_sections(customers, forecast):
        show_side_by_side(*(section.chart for section in ahead))
    for section in forecast_sections.past_sections(customers, forecast, span=2):
        show_chart(section.chart)
    if stored.assumptions.source is None:
        show_gap(Gap.AMOUNTS)
        amount_source_form(stored)
    show_definitions(forecast_words.forecast_definitions(forecast))


def _forecast_or_ask(customers: ScoredCustomers) -> Forecast:
    """Return the forecast, or end the page with the question that is still open."""
    model = customers.model
    try:
        return forecast_customers(customers)
    except UnknownKindError:
        ask_loss_or_gain(model.dataset_id, model.outcome)
    except UnknownWindowError:
        window_question.ask_when_they_left(model.stored_dataset)
    except ChurnRateNeededError:
        window_question.ask_how_fast_they_leave(model)
