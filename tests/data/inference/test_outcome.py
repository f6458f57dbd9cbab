"""The outcome is found where it is plain, and asked for where it is in doubt."""

import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import check_has_features
from churnlab.data.inference.outcome_values import could_be_outcome, suggest_outcome_kind
from churnlab.errors import InputError
from tests.support import dataset_of


@pytest.mark.parametrize(
    ("name", "yes", "no", "kind"),
    [
        ("Churn", "Yes", "No", "loss"),
        ("Exited", "1", "0", "loss"),
        ("churn", "1", "-1", "loss"),
        ("is_churned", "TRUE", "FALSE", "loss"),
        ("Attrition_Flag", "Attrited Customer", "Existing Customer", "loss"),
        ("Churn (Y/N)", "Y", "N", "loss"),
        ("Lifecycle", "Cancelled", "Active", "loss"),
        ("Churn", "Churn", "No churn", "loss"),
        ("Response", "Yes", "No", "gain"),
    ],
)
def test_the_outcome_is_found(customers, name, yes, no, kind):
    left = customers.pop("Churn") == "Yes"
    dataset = dataset_of(customers.assign(**{name: np.where(left, yes, no)}))
    outcome = dataset.schema.outcome
    assert outcome.column == name
    assert outcome.positive == yes
    assert outcome.kind == kind
    assert (dataset.labels == left).all()
    assert name not in dataset.features


@pytest.mark.parametrize("values", [("A", "B"), ("1", "2")])
def test_a_doubtful_outcome_is_asked_for(customers, values):
    customers["Churn"] = np.where(customers["Churn"] == "Yes", *values)
    assert dataset_of(customers).schema.outcome is None
    with pytest.raises(InputError, match="--positive"):
        dataset_of(customers, target="Churn")
    assert (
        dataset_of(customers, target="churn", positive=values[1]).schema.outcome.positive
        == values[1]
    )


def test_unknown_outcomes_are_not_negatives(customers):
    customers.loc[:9, "Churn"] = ""
    customers.loc[10:14, "Churn"] = "NA"
    assert (dataset_of(customers).labels == -1).sum() == 15
    customers.loc[15:19, "Churn"] = "Not applicable"
    assert (dataset_of(customers, positive="Yes").labels == -1).sum() == 15


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda frame: frame.assign(Churn="No"), "Every outcome in “Churn” is “No”"),
        (lambda frame: frame.head(12), "too few"),
        (lambda frame: frame[["Customer ID", "Churn"]], "No column describes"),
    ],
)
def test_unusable_tables(customers, spoil, cause):
    with pytest.raises(InputError, match=cause):
        schema = dataset_of(spoil(customers)).schema
        check_has_features(schema)
        schema.required_outcome()


@pytest.mark.parametrize(
    ("column", "value", "kind"),
    [
        ("Status", "Inactive", "loss"),
        ("Status", "Not renewed", "loss"),
        ("Unsubscribed", "1", "loss"),
        ("Kündigung", "ja", "loss"),
        ("Retained", "0", "loss"),
        ("Retained", "1", "gain"),
        ("Churn", "No", "gain"),
        ("Result", "Won", "gain"),
    ],
)
def test_loss_or_gain(column, value, kind):
    assert suggest_outcome_kind(column, value) == kind


def test_rival_outcomes_and_a_column_of_stayers_are_asked_about(customers):
    frame = customers.rename(columns={"Churn": "Exited"}).assign(
        Cancellation=["Yes", "No"] * 600, Active=[0, 1] * 600
    )
    assert dataset_of(frame).schema.outcome is None
    with pytest.raises(InputError, match="Say which one"):
        dataset_of(frame, target="Active")


@pytest.mark.parametrize(("third", "is_found"), [("Joined", True), ("Suspended", False)])
def test_a_status_with_three_values(customers, third, is_found):
    left = customers.pop("Churn") == "Yes"
    frame = customers.assign(
        Status=np.where(left, "Churned", np.where(customers.index % 9, "Stayed", third))
    )
    schema = dataset_of(frame).schema
    assert (schema.outcome is not None) == is_found
    assert ("Say which one" in (schema.no_outcome or "")) == (not is_found)
    assert (dataset_of(frame, positive=None if is_found else "churned").labels == left).all()


@pytest.mark.parametrize("otherwise", ["", "NULL", "No", "9999-12-31"])
def test_a_cancellation_date(customers, otherwise):
    left = customers.pop("Churn") == "Yes"
    dates = pd.date_range("2023-01-01", periods=len(left)).strftime("%m/%d/%Y")
    dataset = dataset_of(customers.assign(cancelled_at=np.where(left, dates, otherwise)))
    assert dataset.schema.outcome.kind == "loss"
    assert dataset.labels.tolist() == left.tolist()
    # A contract can end for other reasons, so this one is not assumed.
    frame = customers.assign(EndDate=np.where(left, dates, otherwise))
    assert dataset_of(frame).schema.outcome is None
    assert (dataset_of(frame, target="EndDate").labels == left).all()


def test_a_lone_yes_is_asked_about(customers):
    frame = customers.replace({"Churn": {"No": ""}})
    assert "if an empty cell means no" in dataset_of(frame).schema.no_outcome
    assert (dataset_of(frame, positive="Yes").labels == (customers["Churn"] == "Yes")).all()


@pytest.mark.parametrize("name", ["Retained", "Is active", "Not churned"])
def test_the_positive_class_is_never_flipped(customers, name):
    stays = customers.pop("Churn") == "No"
    frame = customers.assign(**{name: stays.astype(int)})
    assert dataset_of(frame).schema.outcome is None
    assert (dataset_of(frame, target=name, positive="1").labels == stays).all()
    # Nor where leavers are the majority.
    assert (dataset_of(customers.assign(Churn=stays.astype(int))).labels == stays).all()


def test_several_values_can_mark_the_outcome(customers):
    left = customers["Churn"] == "Yes"
    first = customers.index < 600
    mixed = customers.assign(
        Churn=np.where(first, customers["Churn"], left.astype(int).astype(str))
    )
    assert (dataset_of(mixed).labels == left).all()
    status = customers.assign(
        Churn=np.where(left, np.where(first, "Cancelled", "Expired"), "Active")
    )
    assert (dataset_of(status, positive="Cancelled").labels == left & first).all()
    assert (dataset_of(status, positive="Cancelled", also=["expired"]).labels == left).all()


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%y", "%d %b %Y", "%Y%m%d"])
def test_a_column_of_dates_may_be_the_outcome_even_if_its_stand_ins_come_first(spelling):
    dates = list(pd.date_range("2024-01-01", periods=300).strftime(spelling))
    stand_ins = ["", "-", "active", "0"]
    assert could_be_outcome(pd.Series([*stand_ins, *dates], dtype="str"))
    assert not could_be_outcome(pd.Series([*stand_ins, "moved", *dates], dtype="str"))
