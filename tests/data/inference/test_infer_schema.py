import numpy as np
import pandas as pd
import pytest

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.inference.infer_schema import change_outcome, change_role
from churnlab.data.inference.outcome_values import define_outcome, suggest_outcome_kind
from churnlab.data.schema import Role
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
        "Seen": (pd.date_range("2020-01-01", periods=rows).strftime("%d/%m/%Y"), Role.NUMBER),
        "Start date": (rng.integers(44000, 46000, rows), Role.NUMBER),
        "Income": (rng.choice(10**6, rows, replace=False), Role.NUMBER),
        "Surname": (rng.choice([f"Smith{n}" for n in range(300)], rows), Role.EXCLUDED),
        "Contact": ([f"+44 20 {n * 7919 % 10**4:04} {n:04}" for n in range(rows)], Role.ID),
        "Mobile": (rng.choice(10**9, rows, replace=False) + 6 * 10**9, Role.ID),
        "Mail": ([f"a{n // 2}@example.com" for n in range(rows)], Role.ID),
        "Comment": (
            [f"Called about bill number {n}" if n % 3 else "" for n in range(rows)],
            Role.EXCLUDED,
        ),
        "Town": ([f"Town {n}" for n in rng.zipf(1.5, rows) % 200], Role.CATEGORY),
        "Post code": (rng.integers(1000, 1030, rows), Role.CATEGORY),
        "Branch": (rng.choice(["0012", "0450", "7001"], rows), Role.CATEGORY),
        "Holdout": (rng.integers(0, 2, rows), Role.EXCLUDED),
        "Children": (
            rng.choice(["0", "1", "2", "3+"], rows, p=[0.5, 0.3, 0.17, 0.03]),
            Role.CATEGORY,
        ),
        "Billed": (
            np.where(rng.random(rows) < 0.3, "not yet", rng.gamma(2, 30, rows).round(2)),
            Role.NUMBER,
        ),
        "Continent": (rng.choice(["NA", "EU"], rows), Role.CATEGORY),
        "Price": (rng.choice(["30", "150", "Unknown"], rows), Role.NUMBER),
    }
    schema = dataset_of(
        customers.assign(**{name: values for name, (values, _) in expected.items()})
    ).schema
    assert {name: schema.column(name).role for name in expected} == {
        n: role for n, (_, role) in expected.items()
    }
    assert schema.id_column == "Customer ID"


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
    assert (outcome.column, outcome.positive, outcome.kind) == (name, yes, kind)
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
    customers.loc[:9, "Churn"], customers.loc[10:14, "Churn"] = "", "NA"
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
        check_has_features(schema := dataset_of(spoil(customers)).schema)
        schema.required_outcome()


def test_chosen_roles_survive_another_outcome(customers):
    dataset = dataset_of(customers)
    schema = change_role(dataset.table, dataset.schema, "Region", Role.EXCLUDED)
    schema = change_outcome(
        dataset.table, schema, define_outcome(dataset.table, "Contract", "Monthly")
    )
    assert [schema.column(name).role for name in ("Region", "Contract")] == [
        Role.EXCLUDED,
        Role.TARGET,
    ]
    with pytest.raises(InputError, match="mostly text"):
        change_role(dataset.table, schema, "Payment", Role.NUMBER)


def test_copies_are_found_by_id_and_by_values(customers):
    same_id = customers.iloc[[1]].assign(
        **{"Customer ID": customers["Customer ID"][0], "Monthly bill": 1.23, "Data use in GB": 0.1}
    )
    new_id = customers.iloc[[2]].assign(**{"Customer ID": "SIM-999999", "Region": "Moon"})
    number = dataset_of(pd.concat([customers, same_id, new_id])).customer_codes
    assert (number[-2], number[-1]) == (number[0], number[2])
    assert len(set(number)) == len(customers)


def test_rows_that_agree_by_chance_are_not_copies(customers):
    number = dataset_of(customers[["Contract", "Payment", "Region", "Churn"]]).customer_codes
    assert len(set(number)) == len(customers)


@pytest.mark.parametrize("name", ["Customer ID", "company_id", "entity_id"])
def test_a_repeating_id_joins_its_rows_even_when_left_out(customers, name):
    frame = customers.drop(columns="Customer ID").assign(
        id=range(1200), **{name: np.arange(1200) // 6}
    )
    dataset = dataset_of(frame)
    left_out = Dataset(
        dataset.table, change_role(dataset.table, dataset.schema, name, Role.EXCLUDED)
    )
    assert len(set(dataset.customer_codes)) == len(set(left_out.customer_codes)) == 200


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


def test_stray_symbols_are_counted_and_shown(customers):
    bill = customers["Monthly bill"].astype(str)
    bill[:3] = ["12*", "~40", "n/a"]
    column = dataset_of(customers.assign(**{"Monthly bill": bill})).schema.column("Monthly bill")
    assert column.reason == "Numbers; 1 cell empty or unknown; 2 cells such as “12*” read as empty"


@pytest.mark.parametrize(("third", "found"), [("Joined", True), ("Suspended", False)])
def test_a_status_with_three_values(customers, third, found):
    left = customers.pop("Churn") == "Yes"
    frame = customers.assign(
        Status=np.where(left, "Churned", np.where(customers.index % 9, "Stayed", third))
    )
    schema = dataset_of(frame).schema
    assert (schema.outcome is not None, "Say which one" in (schema.no_outcome or "")) == (
        found,
        not found,
    )
    assert (dataset_of(frame, positive=None if found else "churned").labels == left).all()


@pytest.mark.parametrize("otherwise", ["", "NULL", "No", "9999-12-31"])
def test_a_cancellation_date(customers, otherwise):
    left = customers.pop("Churn") == "Yes"
    dates = pd.date_range("2023-01-01", periods=len(left)).strftime("%m/%d/%Y")
    dataset = dataset_of(customers.assign(cancelled_at=np.where(left, dates, otherwise)))
    assert (dataset.schema.outcome.kind, dataset.labels.tolist()) == ("loss", left.tolist())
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
    left, first = customers["Churn"] == "Yes", customers.index < 600
    mixed = customers.assign(
        Churn=np.where(first, customers["Churn"], left.astype(int).astype(str))
    )
    assert (dataset_of(mixed).labels == left).all()
    status = customers.assign(
        Churn=np.where(left, np.where(first, "Cancelled", "Expired"), "Active")
    )
    assert (dataset_of(status, positive="Cancelled").labels == left & first).all()
    assert (dataset_of(status, positive="Cancelled", also=["expired"]).labels == left).all()


def test_one_unit_behind_every_number_is_read_and_several_are_not(customers):
    gigabytes, months = customers["Data use in GB"], customers["Months as customer"]
    typed = {
        "Data": gigabytes.map("{} GB".format).mask(gigabytes.index == 0, ""),
        "Age": months.map(lambda count: f"{count} month{'s' * (count != 1)}"),
        "Mixed": gigabytes.map(lambda size: f"{size} GB" if size > 9 else f"{size * 1000:.0f} MB"),
        "Term": ["12 months", "24 months"] * 600,
    }
    dataset = dataset_of(customers.assign(**typed))
    assert dataset.features["Data"][1:].tolist() == gigabytes[1:].tolist()
    assert dataset.features["Age"].tolist() == months.tolist()
    assert [dataset.schema.column(name).role is Role.NUMBER for name in ("Mixed", "Term")] == [
        False,
        False,
    ]
