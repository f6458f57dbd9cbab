import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset, check_usable
from churnlab.data.outcome import define_outcome, suggest_kind
from churnlab.data.schema import Role
from churnlab.data.understanding import change_outcome, change_role
from churnlab.errors import InputError
from tests.support import dataset_of


def test_roles(customers):
    rows, rng = len(customers), np.random.default_rng(0)
    expected = {
        "Position": (range(rows), Role.ID),
        "Token": ([f"x{n * 7919:x}" for n in range(rows)], Role.ID),
        "Name": ([f"Person number {n}" for n in range(rows)], Role.EXCLUDED),
        "Country": ("NL", Role.EXCLUDED),
        "Part": (rng.choice(["train", "test"], rows), Role.EXCLUDED),
        "Seen": (pd.date_range("2020-01-01", periods=rows).strftime("%d/%m/%Y"), Role.DATE),
        "Start date": (rng.integers(44000, 46000, rows), Role.DATE),
        "Income": (rng.choice(10**6, rows, replace=False), Role.NUMBER),
        "Price": (rng.choice(["30", "150", "Unknown"], rows), Role.NUMBER),
    }
    schema = dataset_of(customers.assign(**{name: values for name, (values, _) in expected.items()})).schema
    assert {name: schema.column(name).role for name in expected} == {n: role for n, (_, role) in expected.items()}
    assert schema.id_column == "Customer ID"


@pytest.mark.parametrize(
    ("name", "yes", "no", "kind"),
    [
        ("Churn", "Yes", "No", "loss"),
        ("Exited", "1", "0", "loss"),
        ("churn", "1", "-1", "loss"),
        ("is_churned", "TRUE", "FALSE", "loss"),
        ("Attrition_Flag", "Attrited Customer", "Existing Customer", "loss"),
        ("Response", "Yes", "No", "gain"),
    ],
)
def test_the_outcome_is_found(customers, name, yes, no, kind):
    left = customers.pop("Churn") == "Yes"
    dataset = dataset_of(customers.assign(**{name: np.where(left, yes, no)}))
    outcome = dataset.schema.outcome
    assert (outcome.column, outcome.positive, outcome.kind) == (name, yes, kind)
    assert (dataset.labels == left).all()
    assert name not in dataset.features


@pytest.mark.parametrize("values", [("A", "B"), ("1", "2")])
def test_a_doubtful_outcome_is_asked_for(customers, values):
    customers["Churn"] = np.where(customers["Churn"] == "Yes", *values)
    assert dataset_of(customers).schema.outcome is None
    with pytest.raises(InputError, match="--positive"):
        dataset_of(customers, target="Churn")
    assert dataset_of(customers, target="churn", positive=values[1]).schema.outcome.positive == values[1]


def test_unknown_outcomes_are_not_negatives(customers):
    customers.loc[:9, "Churn"], customers.loc[10:14, "Churn"] = "", "NA"
    assert (dataset_of(customers).labels == -1).sum() == 15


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
        check_usable(dataset_of(spoil(customers)).schema)


def test_leaks_go_and_honest_drivers_stay(customers):
    rng, left = np.random.default_rng(0), (customers["Churn"] == "Yes").to_numpy()
    leaks = {
        "a": np.where(left, "gone", "here"),
        "b": np.where(left, rng.integers(1, 99, len(left)).astype(str), ""),
        "c": np.where(left & (rng.random(len(left)) < 0.4), "Price", ""),
        "Churn score": left * 2.0 + rng.normal(size=len(left)),
    }
    honest = {"Activity": left * 2.0 + rng.normal(size=len(left)), "Complaints": rng.integers(0, np.where(left, 5, 4))}
    schema = dataset_of(customers.assign(**leaks, **honest)).schema
    assert [column.name for column in schema.with_role(Role.EXCLUDED)] == list(leaks)


def test_chosen_roles_survive_another_outcome(customers):
    dataset = dataset_of(customers)
    schema = change_role(dataset.table, dataset.schema, "Region", Role.EXCLUDED)
    schema = change_outcome(dataset.table, schema, define_outcome(dataset.table, "Contract", "Monthly"))
    assert [schema.column(name).role for name in ("Region", "Contract")] == [Role.EXCLUDED, Role.TARGET]
    with pytest.raises(InputError, match="mostly text"):
        change_role(dataset.table, schema, "Payment", Role.NUMBER)


def test_copies_are_found_by_id_and_by_values(customers):
    same_id = customers.iloc[[1]].assign(
        **{"Customer ID": customers["Customer ID"][0], "Monthly bill": 1.23, "Data use in GB": 0.1}
    )
    new_id = customers.iloc[[2]].assign(**{"Customer ID": "SIM-999999", "Region": "Moon"})
    number = dataset_of(pd.concat([customers, same_id, new_id])).customers()
    assert (number[-2], number[-1]) == (number[0], number[2])
    assert len(set(number)) == len(customers)


def test_rows_that_agree_by_chance_are_not_copies(customers):
    number = dataset_of(customers[["Contract", "Payment", "Region", "Churn"]]).customers()
    assert len(set(number)) == len(customers)


@pytest.mark.parametrize("name", ["Customer ID", "company_id", "entity_id"])
def test_a_repeating_id_joins_its_rows_even_when_left_out(customers, name):
    frame = customers.drop(columns="Customer ID").assign(id=range(1200), **{name: np.arange(1200) // 6})
    dataset = dataset_of(frame)
    left_out = Dataset(dataset.table, change_role(dataset.table, dataset.schema, name, Role.EXCLUDED))
    assert len(set(dataset.customers())) == len(set(left_out.customers())) == 200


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
    assert suggest_kind(column, value) == kind


def test_rival_outcomes_and_a_column_of_stayers_are_asked_about(customers):
    frame = customers.rename(columns={"Churn": "Exited"}).assign(Cancellation=["Yes", "No"] * 600, Active=[0, 1] * 600)
    assert dataset_of(frame).schema.outcome is None
    with pytest.raises(InputError, match="Say which one"):
        dataset_of(frame, target="Active")
