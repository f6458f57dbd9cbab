"""One of every chart, drawn from simulated customers whose file has long names in it."""

import os
import tempfile
from datetime import date, timedelta
from functools import cache
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.businesses import simulate_business
from churnlab.campaigns.readouts.effect import compare_arms
from churnlab.charts import campaign, uplift, value
from churnlab.charts.data import changes, links, overview, timeline
from churnlab.charts.models import comparison, findings, performance, reasons, selection, tuning
from churnlab.charts.research import line_charts, scores
from churnlab.charts.segments import details, methods, rfm
from churnlab.charts.segments import overview as segments
from churnlab.charts.style import BLUE, SEGMENT_COLOURS
from churnlab.charts.trends import cohorts, forecast, history, over_time, pockets, survival
from churnlab.data.breakdown import outcome_rate_by_group, value_distribution
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import Timeline
from churnlab.data.related.records import TableGain
from churnlab.evaluation.metrics import ConfusionMatrix
from churnlab.models.features.selection import ColumnSelection, SubsetScore
from churnlab.models.published.findings import ClusterProfiles, QuadrantRoute, WeightRefinement
from churnlab.progress import LearningCurve, Progress
from churnlab.report.wording import rfm_words
from churnlab.research.comparison import compare_with_published
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import contrast_verdicts
from churnlab.segments.aisles import Aisle
from churnlab.uplift.evaluation import HeldOut, Prices
from churnlab.uplift.randomised_test import Measure
from churnlab.workflows.projects.history import past_forecasts, update_history
from churnlab.workflows.scoring.explanations import driver_effects
from churnlab.workflows.scoring.valuation import value_scored_customers
from churnlab.workflows.training.research import shipped_replications
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workflows.trends.forecasts import forecast_customers
from churnlab.workflows.trends.pockets import list_pockets
from churnlab.workspace.records.projects import ActualOutcome
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace
from tests.support import (
    MARKUP,
    later_customers,
    plan_for,
    purchase_log,
    store_dataset,
    trained_model,
)
from tests.trends.support import stored_trends, trends_of

CONTRACT = "Vertragslaufzeit bei Abschluss des aktuellen Mobilfunkvertrags"
MONTHLY = "Monatlich kündbar ohne Mindestvertragslaufzeit (Flex)"
CAPTION = "Kundenbestand Privatkunden Mobilfunk Export Dezember 2026 · XGBoost · 1,409 test rows"
MODEL_NAMES = [
    "Auto",
    "Logistic regression",
    "XGBoost with the autumn price rise and no call centre columns",
    "Swarm-tuned BiLSTM-CNN composite",
    "Neural network",
    "Naive Bayes",
    "LightGBM",
]
_COLUMN_NAMES = {
    "Simulated customer": "customer_id",
    "Contract": CONTRACT,
    "Support calls": "number_of_calls_to_customer_support_in_the_last_twelve_months",
    "Payment": "Предпочтительный способ оплаты счёта",
    "Region": "お客様がお住まいの地域",
}
_VALUES = {"Monthly": MONTHLY, "Invoice": "PAPER INVOICE & <b>MANUAL</b> BANK TRANSFER"}


@cache
def all_charts():
    """Every chart, with rates close to 0% and 100% where it has rates. They are drawn once."""
    frame = simulate_customers(900).rename(columns=_COLUMN_NAMES).replace(_VALUES)
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, CHURNLAB_HOME=home):
        model = trained_model(Workspace(), frame)
        return [
            *_data_charts(model),
            *_later_file_charts(model, frame),
            *_segment_charts(model),
            *_rfm_charts(model.workspace),
            *_trend_charts(model.workspace),
            *_model_charts(model),
            *_system_charts(model),
            *_money_charts(model),
            *_uplift_charts(),
            *_research_charts(),
        ]


def pareto_points(names, accuracy, log_loss):
    """The points of `plot_pareto_front`, each a series of its own."""
    colours = np.resize(SEGMENT_COLOURS, len(names))
    points = {"name": names, "series": names, "colour": colours}
    return pd.DataFrame({**points, "accuracy": accuracy, "log_loss": log_loss})


def _data_charts(model):
    column = model.dataset.schema.column(CONTRACT)
    values = model.dataset.features[CONTRACT]
    rates = outcome_rate_by_group(values, (values == MONTHLY).to_numpy(int))
    yield overview.plot_outcome_rates(rates, 0.5, column, model.outcome, CAPTION)
    yield overview.plot_distribution(value_distribution(values), values, column, CAPTION)
    labels = [column.label for column in model.dataset.schema.features]
    yield overview.plot_empty_cells(
        pd.Series(np.linspace(1, 0.01, len(labels)), labels), 900, CAPTION
    )
    aisles = {f"packaged vegetables fruits {number}": 900 // number for number in range(1, 40)}
    yield overview.plot_top_aisles(aisles, CAPTION)
    yield overview.plot_purchase_gaps({7: 50, 14: 30, 60: 20}, 90, CAPTION)
    dates = Timeline(
        first_day=date(2025, 1, 1),
        learned=(date(2025, 5, 30), date(2025, 9, 30)),
        tested=(date(2025, 10, 1), date(2025, 12, 30)),
        as_of=date(2025, 12, 30),
        window=90,
    )
    yield timeline.plot_timeline(dates, CAPTION)
    gains = [
        TableGain(table="Logins", auc_before=0.71, gain=0.05, low=0.04, high=0.06),
        TableGain(table=MARKUP[1], auc_before=0.76, gain=-0.001, low=-0.003, high=0.001),
    ]
    yield links.plot_table_gains(gains, "Subscriptions", CAPTION)


def _later_file_charts(model, frame):
    later = later_customers(model, frame.assign(**{CONTRACT: MONTHLY}))
    drift = next(drift for drift in later.drifts if drift.column.name == CONTRACT)
    first_values = model.dataset.column_values(drift.column)
    later_values = later.dataset.column_values(drift.column)
    yield changes.plot_drift(later.drifts, CAPTION)
    yield changes.plot_column_change(drift, first_values, later_values, CAPTION)
    groups = ["Rescue", "Protect", "Watch", "Maintain"]
    moves = pd.DataFrame({"before": groups, "after": [*groups[1:], "No longer in the file"]})
    yield changes.plot_group_transitions(moves, groups, CAPTION)


def _rfm_charts(workspace):
    stored = store_dataset(workspace, purchase_log())
    request = SegmentRequest(dataset=stored.id, roles=stored.roles, method="rfm")
    run = run_segmentation(workspace, request, Progress())
    usual = run.sweep.solution(run.k)
    renamed = run.sweep.with_segment_name(run.k, 0, MONTHLY).solution(run.k)
    # Every row and column of the moves is filled, as in a shop with a million customers.
    crowded = usual.rfm.moves.replace(counts=np.full_like(usual.rfm.moves.matrix, 12_345).tolist())
    for solution, moves in ((usual, crowded), (renamed, usual.rfm.moves)):
        yield rfm.plot_rfm_shares(solution, rfm_words.headline(solution), CAPTION)
        yield rfm.plot_rfm_rates(solution, stored.roles.outcome, CAPTION)
        title = rfm_words.moves_headline(solution, moves)
        yield rfm.plot_rfm_moves(solution, moves, title, CAPTION)


def _segment_charts(model):
    stored = model.stored_dataset
    labels = [column.label for column in stored.roles.segment_features]
    for ks in ({"smallest_k": 2, "largest_k": 4}, {"smallest_k": 12, "largest_k": 12}):
        request = SegmentRequest(dataset=stored.id, roles=stored.roles, **ks)
        run = run_segmentation(model.workspace, request, Progress())
        tables = model.workspace.sweep_tables(run.id)
        k = ks["largest_k"]
        # What only some methods find is made up, as those take long to run.
        tables.sample[f"membership_{k}"] = 1.0
        aisle = Aisle(name="Refrigerated pudding desserts", inside=99, overall=12)
        solution = run.sweep.solution(k).replace(
            weights=np.random.default_rng(0).dirichlet(np.ones(len(labels)), k).tolist(),
            memberships=np.eye(k).tolist(),
            fuzzifier=2,
            aisles=[[aisle] * 10] * k,
        )
        clusters = ClusterProfiles(method="kmeans", profiles=solution.profiles[:6])
        yield segments.plot_segment_outcomes(solution, model.outcome, CAPTION)
        yield segments.plot_segment_map(run.sweep, solution, tables, CAPTION)
        yield segments.plot_profile_grid(solution, CAPTION)
        yield segments.plot_elbow(run.sweep, k, CAPTION)
        yield segments.plot_silhouette_by_k(run.sweep, k, CAPTION)
        yield segments.plot_silhouette_by_segment(solution, tables, CAPTION)
        yield details.plot_traits(solution, 0, CAPTION)
        yield details.plot_column_weights(solution, labels, CAPTION)
        yield details.plot_strongest_membership(solution, tables, CAPTION)
        yield details.plot_shared_membership(solution, CAPTION)
        yield details.plot_aisles(solution, 0, CAPTION)
        yield details.plot_new_file_shares(solution, np.eye(k, dtype=int)[0] * 900, CAPTION)
        yield methods.plot_index_table([run], k, CAPTION)
        yield methods.plot_methods_by_k([run], "silhouette", CAPTION)
        yield findings.plot_clusters(clusters, model.outcome, CAPTION)


def _model_charts(model):
    outcome = model.outcome
    schema = model.dataset.schema
    test = model.test_scores
    compared = [
        comparison.ComparedModel(name, colour, model.report.assessment, test)
        for name, colour in zip(MODEL_NAMES, SEGMENT_COLOURS, strict=False)
    ]
    yield comparison.plot_auc_intervals(compared, "Auto leads, and 6 others are tied", CAPTION)
    yield comparison.plot_roc_curves(compared, outcome, CAPTION)
    yield comparison.plot_precision_recall(compared, outcome, CAPTION)
    accuracy = [0.999, 0.998, 0.9981, 0.9979, 0.997, 0.93, 1]
    points = pareto_points(MODEL_NAMES, accuracy, [0.01, 0.011, 0.012, 0.011, 0.013, 0.2, 0.02])
    points["seconds"] = [60, 0, 3, 4000, 20, 0.1, 3]
    yield comparison.plot_pareto_front(points, "accuracy", "log_loss", "model", CAPTION)
    yield comparison.plot_pareto_front(points, "seconds", "log_loss", "model", CAPTION)
    matrix = ConfusionMatrix(
        true_positives=212_000, false_negatives=9_000, false_positives=400, true_negatives=778_600
    )
    yield performance.plot_confusion_matrix(matrix, 0.3, outcome, CAPTION)
    yield performance.plot_confusion_matrix(matrix, 0.3, outcome, CAPTION, true_rate=0.02)
    yield performance.plot_lift(test, outcome, BLUE, CAPTION)
    yield performance.plot_calibration(test, outcome, BLUE, CAPTION)
    yield performance.plot_permutation_importance(model.report.drivers, schema, BLUE, CAPTION)
    effects = driver_effects(model)
    yield reasons.plot_strongest_effects(effects, schema, outcome, CAPTION)
    yield reasons.plot_column_effects(effects[CONTRACT], schema.column(CONTRACT), outcome, CAPTION)
    facts = [f"{column.label}: 12" for column in schema.features]
    contributions = pd.Series(np.linspace(-0.2, 0.25, len(facts)))
    yield reasons.plot_customer_reasons(facts, contributions, 0.3, outcome, CAPTION)
    yield tuning.plot_trials(model.run.trials, CAPTION)
    yield tuning.plot_convergence([0.5, 0.4, 0.45], [0.5, 0.4, 0.4], CAPTION)


def _trend_charts(workspace):
    export = simulate_business(2500).export.rename(columns={"billing": CONTRACT}).replace(_VALUES)
    model = trained_model(workspace, export)
    trends = stored_trends(workspace, model.stored_dataset)
    words = model.outcome.words
    title = "Churn is higher, at 2.4% a month, but only because more customers are new"
    yield over_time.plot_churn_over_time(trends.churn, trends.trend, title, words, CAPTION, span=1)
    yield over_time.plot_revenue_churn(trends.revenue, CAPTION)
    yield over_time.plot_revenue_movements(trends.revenue, "CHF", CAPTION)
    spans = {"recent": "Jan 2025 to Jun 2025", "earlier": "Jan 2023 to Dec 2024"}
    yield over_time.plot_churn_by_group(trends.churn_by(CONTRACT), CONTRACT, spans, CAPTION)
    yield cohorts.plot_retention_triangle(trends.cohorts("month"), CAPTION)
    curves = trends.survival(CONTRACT)
    difference = survival.describe_difference(curves, CONTRACT)
    yield survival.plot_survival(curves, difference, SEGMENT_COLOURS, CAPTION)
    yield pockets.plot_pockets(list_pockets(trends), model.outcome, "CHF", title, CAPTION)
    ahead = forecast_customers(model.training_customers)
    yield forecast.plot_leavers_ahead(ahead, words, CAPTION)
    yield forecast.plot_revenue_ahead(ahead, "CHF", CAPTION)
    yield forecast.plot_past_forecasts(ahead, words, CAPTION, span=1)
    update_history(model)
    (latest,) = past_forecasts(workspace, model.dataset_id)
    actual = ActualOutcome(leavers=123, revenue=4567, unknown=0)
    earlier = [
        latest.replace(
            day=latest.day - timedelta(30 * months), actual=actual if months > 2 else None
        )
        for months in range(24, -1, -1)
    ]
    yield history.plot_leavers_history(earlier, {earlier[0].day: 20}, CAPTION)
    yield history.plot_revenue_history(earlier, "CHF", CAPTION)
    shop = trends_of(workspace, purchase_log())
    yield over_time.plot_sales(shop.sales, "CHF", CAPTION)
    yield cohorts.plot_repeat_triangle(shop.cohorts("month"), CAPTION)
    yield cohorts.plot_spend_triangle(shop.cohort_spend("month"), "CHF", CAPTION)


def _system_charts(model):
    schema = model.dataset.schema
    losses = tuple(np.linspace(0.6, 0.4, 50))
    curve = LearningCurve(model=MODEL_NAMES[3], step="Epoch", training=losses, validation=losses)
    yield tuning.plot_learning_curve(curve, CAPTION)
    yield findings.plot_reconstruction_errors(losses, CAPTION)
    refinements = [WeightRefinement(before=0.4, after=after) for after in (0.39, 0.4, 0.41, 0.4)]
    yield findings.plot_refinements(refinements, CAPTION)
    counts = {"customers": 200, "positives": 50, "training_seconds": 1, "scoring_seconds": 2}
    route = QuadrantRoute(model="lstm", roc_auc=1, baseline_auc=0.7, **counts)
    yield findings.plot_routes([route] * 4, model.outcome, CAPTION)
    tried = [
        SubsetScore(columns=n, roc_auc=1 - 0.3 / n**2, fitness=abs(n - 4)) for n in range(1, 9)
    ]
    chosen = ColumnSelection(kept=[column.name for column in schema.features], tried=tried)
    yield selection.plot_kept_columns([chosen] * 4, schema, CAPTION)
    yield selection.plot_subset_front(chosen, CAPTION)


def _money_charts(model):
    outcome = model.outcome
    valuation = value_scored_customers(model.training_customers, model.assumptions)
    yield value.plot_quadrants(valuation, outcome, CAPTION)
    yield value.plot_value_at_risk(valuation, outcome, CAPTION)
    proposal = plan_for(model.training_customers, budget=5000).proposal
    yield campaign.plot_profit_curve(proposal.forecast, proposal.assumptions, CAPTION)
    small_plan = plan_for(model.training_customers, budget=200).proposal
    yield campaign.plot_profit_curve(small_plan.forecast, proposal.assumptions, CAPTION)
    yield campaign.plot_backtest(proposal.backtest, outcome.words, proposal.assumptions, CAPTION)
    is_control = np.arange(200) < 100
    effect = compare_arms((np.arange(200) < 190).astype(int), is_control, is_loss=True)
    yield campaign.plot_readout(effect, outcome.words, (MONTHLY, "Control group"), CAPTION)


def _uplift_charts():
    rng = np.random.default_rng(0)
    effects = rng.normal(0.01, 0.08, (4000, 1))
    held_out = HeldOut(effects, effects, rng.normal(effects, 0.6), rng.random(4000))
    for measure in (
        Measure(label="Left", is_loss=True),
        Measure(label="Umsatz in den folgenden 90 Tagen", is_loss=False, is_amount=True),
    ):
        yield uplift.plot_qini(held_out, measure, True, CAPTION)
        yield uplift.plot_fifths(held_out, measure, True, CAPTION)
        yield uplift.plot_earnings(held_out, measure, Prices(600, 12, "CHF"), CAPTION)


def _research_charts():
    for paper in PAPERS.values():
        experiment = shipped_replications(paper.name)[0].experiment
        lines = experiment.measured_lines("scores")
        if published := compare_with_published(experiment, "scores", paper.metrics[:1]):
            yield scores.plot_published_and_measured(published, CAPTION)
        if unsound := compare_with_published(experiment, "misleading", ["accuracy"]):
            yield scores.plot_unsound_splits(unsound, CAPTION)
        verdicts = contrast_verdicts(experiment)
        metric = verdicts[0].contrast.metric
        yield scores.plot_stage_gains([v for v in verdicts if v.contrast.metric == metric], CAPTION)
        if with_curves := [line for line in lines if line.measurement.roc]:
            yield line_charts.plot_curves(with_curves, "roc", CAPTION)
        if "profit" in paper.metrics:
            points = line_charts.pareto_points(lines)
            yield comparison.plot_pareto_front(points, "accuracy", "log_loss", "model", CAPTION, 1)
        if clusters := experiment.measured_lines("clusters"):
            yield line_charts.plot_index_by_k(clusters, "silhouette", CAPTION)
        if sizes := experiment.measured_lines("customers"):
            yield line_charts.plot_metric_by_training_size(sizes, "error_rate", CAPTION)
