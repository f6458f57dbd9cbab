"""Scoring a later file with a stored model."""

import pytest

from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.scores import read_for_scoring
from tests.support import on_disk, purchase_log, score_with_run, store_dataset, table_of, train_run


@pytest.mark.parametrize("with_ids", [True, False])
def test_known_customers_get_their_cross_fitted_probability(workspace, customers, with_ids):
    frame = customers if with_ids else customers.drop(columns="Customer ID")
    run = train_run(workspace, store_dataset(workspace, frame), "xgboost")
    backwards = (
        frame.iloc[::-1, ::-1].drop(columns="Churn").rename(columns=str.upper).assign(Extra=1)
    )
    scores = score_with_run(workspace, run.id, table_of(backwards))
    assert list(scores) == [
        "Customer ID" if with_ids else "row",
        "probability",
        "window_days",
        "value",
        "status",
        "may_contact",
    ]
    stored = workspace.predictions(run.id, "xgboost")["probability"]
    assert scores["probability"].tolist() == pytest.approx(stored[::-1].tolist())


def test_a_returning_id_keeps_its_fold_and_a_new_one_gets_all_folds(workspace, customers):
    run = train_run(workspace, store_dataset(workspace, customers))
    later = customers.head(20).assign(**{"Monthly bill": customers["Monthly bill"].head(20) + 1e-6})
    stored = workspace.predictions(run.id, "logistic")["probability"].head(20).to_numpy()
    returning = score_with_run(workspace, run.id, table_of(later))["probability"]
    assert returning.to_numpy() == pytest.approx(stored, abs=1e-6)
    strangers = later.assign(**{"Customer ID": [f"N{n}" for n in range(20)]})
    averaged = score_with_run(workspace, run.id, table_of(strangers))["probability"]
    # The mean of all folds is not any one fold's probability, but it is close.
    assert 1e-3 < abs(averaged - stored).max() < 0.15


@pytest.mark.slow
def test_gaps_and_unseen_values_score_the_same_alone_as_in_a_batch(workspace, customers):
    run = train_run(workspace, store_dataset(workspace, customers), "xgboost")
    odd = customers.head(30).assign(
        Payment="Crypto", Lines="", **{"Customer ID": [f"N{n}" for n in range(30)]}
    )
    together = score_with_run(workspace, run.id, table_of(odd))["probability"]
    alone = score_with_run(workspace, run.id, table_of(odd.head(1)))["probability"]
    assert together.between(0, 1).all()
    assert alone[0] == pytest.approx(together[0])


def test_unusable_files_name_every_column_at_fault(workspace, customers):
    run = train_run(workspace, store_dataset(workspace, customers))
    with pytest.raises(InputError, match="“Contract” and “Lines”"):
        score_with_run(workspace, run.id, table_of(customers.drop(columns=["Lines", "Contract"])))
    with pytest.raises(InputError, match="“Lines” as numbers"):
        score_with_run(workspace, run.id, table_of(customers.assign(Lines="many")))


@pytest.mark.slow
def test_a_later_log_gives_each_customer_once_by_a_fit_that_never_saw_them(workspace):
    log = purchase_log()
    run = train_run(workspace, store_dataset(workspace, log))

    def score_log(lines):
        with on_disk({"later.csv": lines}) as files:
            table = read_for_scoring(workspace, run.id, files, ReadOptions())
        return score_with_run(workspace, run.id, table)

    scores = score_log(log)
    assert sorted(scores["Customer"]) == sorted(log[log["Amount"] > 0]["Customer"].unique())
    stored = open_model(workspace, run.id).training_customers.probability[-len(scores) :]
    assert scores["probability"].tolist() == pytest.approx(stored.tolist())
    with pytest.raises(InputError, match="Give the earlier log too"):
        score_log(log[log["Date"] >= "2024-12-01"])
