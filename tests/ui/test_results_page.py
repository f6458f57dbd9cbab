"""The Results page: its tabs and figures, the choice of a model, and renaming or deleting one."""

import base64

import numpy as np
import plotly.io
import pytest
from sklearn.metrics import precision_score, recall_score

from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.lightgbm_classifier import LightGBMClassifier
from churnlab.models.features.selection import SelectionRecipe
from churnlab.progress import ProgressStatus
from churnlab.ui.widgets.model_picker import LeaderboardView
from churnlab.workspace.leaderboard import build_leaderboard
from churnlab.workspace.records.jobs import Lane
from tests.support import (
    purchase_log,
    store_dataset,
    train_request_for,
    train_run,
)
from tests.ui.pages import plain_text, visit, widget, without_errors


@pytest.mark.slow
def test_published_settings_on_a_short_log_show_in_every_tab(workspace, monkeypatch):
    monkeypatch.setitem(vars(MODELS["deep-inferrer"].paper_preset), "segment_preset", "quick")
    stored = store_dataset(workspace, purchase_log().groupby("Customer").tail(5), window=60)
    run = train_run(workspace, stored, "deep-inferrer", preset="paper", epochs=2)
    drivers = {driver.column for driver in run.models[0].drivers}
    assert "Spend, purchase 5 back" in drivers
    assert "Spend, purchase 6 back" not in drivers
    app = visit("results")
    app.query_params["run"] = run.id
    views = [tab.label for tab in without_errors(app.run()).tabs]
    assert "Stages" in views
    for view in views:
        app.session_state["view"] = view
        without_errors(app.run())


def test_failed_candidates_are_named_on_results(workspace, customers, monkeypatch):
    monkeypatch.setattr(LightGBMClassifier, "_fit", lambda *_: 1 / 0)
    train_run(workspace, store_dataset(workspace, customers), "auto", trials=2)
    app = visit("results")
    app.session_state["view"] = "Tuning"
    assert "1 candidate failed" in without_errors(app.run()).warning[0].value


@pytest.mark.slow
def test_a_model_can_be_taken_before_its_search_ends(workspace, customers):
    stored = store_dataset(workspace, customers)
    with workspace.jobs.lock(Lane.MODELS):
        workspace.jobs.submit(train_request_for(stored))
        job = workspace.jobs.start_next(Lane.MODELS)
        assert "Use the best so far" not in [button.label for button in visit("results").button]
        workspace.jobs.report_status(job.id, ProgressStatus(best_auc=0.8123))
        app = visit("results")
        assert "0.812" in app.caption[0].value
        widget(app.button, "Use the best so far").click().run()
        assert workspace.jobs.get(job.id).stop_requested


def test_the_leaderboard_has_expected_maximum_profit(model):
    assert float(leaderboard_of(visit("results"))["Max. gain"].iloc[0]) > 0


def leaderboard_of(app):
    """Return the leaderboard as it reads on the page, by the models' names."""
    (table,) = [*app.table, *app.dataframe]
    cells = table.value.map(lambda cell: " ".join(cell.replace("\\", "").split()))
    return cells.set_index("Model")


@pytest.fixture
def xgboost_run(workspace, customers):
    return train_run(workspace, store_dataset(workspace, customers), "xgboost")


def pick_model(app, run, key):
    return without_errors(widget(app.selectbox, "Model").set_value(f"{run.id}/{key}").run())


@pytest.mark.slow
def test_the_baseline_cannot_delete_or_rename_the_run_that_it_came_with(xgboost_run):
    app = pick_model(visit("results"), xgboost_run, "logistic")
    assert not [button for button in app.button if "Delete" in button.label]
    assert not app.text_input
    assert any("pick “XGBoost”" in text.value for text in app.markdown)


@pytest.mark.slow
def test_a_name_that_is_on_the_leaderboard_is_refused_beside_its_box(workspace, xgboost_run):
    other = train_run(workspace, workspace.datasets()[0], "naive-bayes")
    app = pick_model(visit("results"), other, "naive-bayes")
    for name in ("XGBoost", " xgboost ", "Logistic  regression"):
        widget(app.text_input, "Name of this run").set_value(name).run()
        assert [run.name for run in workspace.runs()] == ["XGBoost", other.name]
        (popover,) = app.get("popover")
        assert "is taken" in popover.error[0].value
        assert len(app.error) == 1
    without_errors(widget(app.text_input, "Name of this run").set_value(other.name.upper()).run())
    assert workspace.run(other.id).name == other.name.upper()


@pytest.mark.slow
def test_a_run_that_another_window_has_deleted_is_never_named_by_its_id(workspace, xgboost_run):
    renaming = pick_model(visit("results"), xgboost_run, "xgboost")
    deleting = pick_model(visit("results"), xgboost_run, "xgboost").checkbox[0].check().run()
    workspace.delete_run(xgboost_run.id)
    without_errors(widget(deleting.button, "Delete").click().run())
    renaming.text_input[0].set_value("Best").run()
    assert plain_text(renaming.error[0]) == "This run has been deleted, so it cannot be changed."


@pytest.mark.slow
def test_the_picked_model_comes_back_from_the_address(xgboost_run):
    app = visit("results")
    recommended = widget(app.selectbox, "Model").value
    other_key = "xgboost" if recommended.endswith("logistic") else "logistic"
    other = f"{xgboost_run.id}/{other_key}"
    address = dict(pick_model(app, xgboost_run, other_key).query_params)
    for page in ("results", "report"):
        assert widget(visit(page, **address).selectbox, "Model").value == other
    app = visit("results", model="../<b>gone</b>")
    assert widget(app.selectbox, "Model").value == recommended
    assert "model" not in app.query_params


def test_recall_and_precision_follow_the_slider(model):
    app = visit("results")
    app.session_state["view"] = "Confusion matrix"
    app.run().slider[0].set_value(70.0)
    app.session_state["view"] = "Confusion matrix"
    without_errors(app.run())
    scores = model.test_scores
    is_flagged = scores.probability >= 0.7
    for card, score in zip(app.metric[2:4], (recall_score, precision_score), strict=True):
        expected = 100 * score(scores.labels, is_flagged)
        assert float(plain_text(card).strip("%")) == pytest.approx(expected, abs=0.06)
        assert "threshold 70" in card.label


@pytest.mark.slow
def test_a_models_time_includes_the_stages_before_its_search(workspace, xgboost_run):
    requested, baseline = xgboost_run.models
    models = [requested.replace(seconds=2.9), baseline.replace(seconds=0.4)]
    system = xgboost_run.request.replace(model="boa-drnn")
    workspace.update_run(xgboost_run.id, seconds=48, models=models, request=system)
    app = visit("results")
    times = leaderboard_of(app)["Time"]
    assert times.to_dict() == {"XGBoost": "48 s", "Logistic regression": "0.4 s"}

    app.session_state["view"] = "Pareto front"
    app.session_state["pareto-axes"] = "AUC against time"
    figure = plotly.io.from_json(app.run().get("plotly_chart")[0].proto.spec)
    seconds = {trace.name: plotted_x(trace) for trace in figure.data}
    assert seconds["XGBoost"] == [48]

    # On chosen columns, the baseline needs all of the run but the other model's candidates.
    plain = xgboost_run.request
    on_chosen_columns = plain.replace(selection=SelectionRecipe())
    for request, expected in ((on_chosen_columns, [45.5, 48]), (plain, [0.4, 2.9])):
        workspace.update_run(xgboost_run.id, request=request)
        entries = build_leaderboard(workspace.datasets()[0], workspace.runs())
        assert sorted(entry.seconds for entry in entries) == pytest.approx(expected)


def plotted_x(trace):
    """Return a trace's x values, which Plotly may have packed into Base64."""
    if isinstance(trace.x, dict):
        return np.frombuffer(base64.b64decode(trace.x["bdata"]), trace.x["dtype"]).tolist()
    return list(trace.x)


def test_a_stage_is_not_called_cross_validated_whatever_the_window(workspace, model):
    stored = workspace.datasets()[0]
    entries = build_leaderboard(stored, workspace.runs())
    leaderboard = LeaderboardView(stored, model.outcome, entries, entries[0])
    assert "development rows" in leaderboard.stage_caption()
    assert "3 months" in leaderboard.stage_caption()
    assert "cross-validated" not in leaderboard.stage_caption()
