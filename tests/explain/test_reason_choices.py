"""The guess at what a firm can change, and choices that are typed."""

import pytest

from churnlab.data.schema import Column, Role
from churnlab.errors import InputError
from churnlab.explain.changeable import seems_changeable
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.explain.typed_choices import split_action, with_typed_choices
from churnlab.text import readable_name
from tests.support import dataset_of

CHANGEABLE = [
    "contract_type",
    "PaymentMethod",
    "Monthly fee",
    "support_tickets",
    "Device age",
    "Days since last login",
    "Add-ons",
    "Total day minutes",
]
FIXED = [
    "Age",
    "gender",
    "ServiceArea",
    "MonthsInService",
    "Household size",
    "TotalCharges",
    "Days since first purchase",
    "var_17",
]


@pytest.mark.parametrize("name", CHANGEABLE + FIXED)
def test_the_guess_follows_the_name(name):
    column = Column(name=name, label=readable_name(name), role=Role.NUMBER, reason="")
    assert seems_changeable(column) == (name in CHANGEABLE)


@pytest.fixture
def dataset(customers):
    return dataset_of(customers.rename(columns={"Payment": "Q1: pay=how"}))


def typed(dataset, *rules):
    actions = dict(split_action(dataset, rule) for rule in rules)
    return with_typed_choices(ReasonChoices(), dataset, None, actions)


def test_names_and_texts_may_hold_colons_and_equals_signs(dataset):
    choices = typed(dataset, "Q1: pay=how=invoice: Say: 1=1", "Q1: pay=how: Ask", "lines=LOW: Add")
    assert choices.action_for("Q1: pay=how", "Invoice") == "Say: 1=1"
    assert choices.action_for("Q1: pay=how", "Card") == "Ask"
    assert choices.action_for("Lines", "low") == "Add"
    assert choices.action_for("Lines", "high") == ""


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("Contract", "is no action"),
        ("Contract: ", "needs a text"),
        ("Contrat=Monthly: Call", "no column “Contrat”"),
        ("Contract=Weekly: Call", "“Monthly”"),
        ("Lines=3: Call", "“high”, “low”"),
        ("Churn: Call", "never a reason"),
    ],
)
def test_a_wrong_action_is_refused_with_the_repair(dataset, rule, message):
    with pytest.raises(InputError, match=message):
        typed(dataset, rule)


def test_named_columns_take_the_place_of_the_guess(dataset):
    choices = with_typed_choices(ReasonChoices(), dataset, ["region", "Contract"], None)
    marked = [column.name for column in dataset.schema.features if choices.is_changeable(column)]
    assert sorted(marked) == ["Contract", "Region"]
