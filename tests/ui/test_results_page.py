"""The Results page: its tabs, failed candidates, and taking a model early."""

import pytest

from churnlab.models.catalogue import MODELS
from churnlab.models.classifiers.lightgbm_classifier import LightGBMClassifier
from churnlab.progress import ProgressStatus
from tests.support import (
    purchase_log,
    store_dataset,
    train_request_for,
    train_run,
)
from tests.ui.pages import visit, widget, without_errors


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
    with workspace.jobs.lock():
        workspace.jobs.submit(train_request_for(stored))
        job = workspace.jobs.start_next()
        assert "Use the best so far" not in [button.label for button in visit("results").button]
        workspace.jobs.report_status(job.id, ProgressStatus(best_auc=0.8123))
        app = visit("results")
        assert "0.812" in app.caption[0].value
        widget(app.button, "Use the best so far").click().run()
        assert workspace.jobs.get(job.id).stop_requested


def test_the_leaderboard_has_expected_maximum_profit(model):
    assert float(visit("results").dataframe[0].value["Max. gain"][0]) > 0
