"""Reading out a randomised test that was run elsewhere."""

import numpy as np
import pandas as pd
import pytest

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.workflows.campaigns.ab_tests import AbTestPrices, read_out_ab_test
from churnlab.workflows.campaigns.readouts import read_outcome_table
from tests.support import on_disk, real_file


def read_out(workspace, content, prices=None, **answers):
    with on_disk({"test.csv": content}) as files:
        table = read_outcome_table(workspace, files, ReadoutAnswers())
    return read_out_ab_test(table, "test", ReadoutAnswers(**answers), prices or AbTestPrices())


def test_hillstrom_gives_its_known_answer(workspace):
    path = real_file("hillstrom/hillstrom.csv")
    with pytest.raises(AmbiguousInputError, match="Which group"):
        read_out(workspace, path, arm="segment")
    result = read_out(workspace, path, arm="segment", treated="mens e-mail")
    assert result.outcome.column == "visit"
    assert result.control == "No E-Mail"
    assert result.readout.effect.verdict == "it worked"
    difference = result.readout.effect.difference
    shares = (difference.value, difference.low, difference.high)
    assert [round(share * 100, 2) for share in shares] == [7.66, 7.00, 8.32]


@pytest.mark.parametrize(
    ("arm_column", "treated", "control"),
    [("treatment", 1, 0), ("Holdout", "No", "Yes"), ("Cell", "Offer", "Control")],
)
def test_any_test_with_its_profit_by_hand(workspace, arm_column, treated, control):
    table = pd.DataFrame(
        {
            arm_column: [treated] * 200 + [control] * 100,
            "Churn": [1] * 20 + [0] * 180 + [1] * 30 + [0] * 70,
        }
    )
    prices = AbTestPrices(value=100, contact_cost=1, offer_cost=5)
    effect = read_out(workspace, table, prices).readout.effect
    assert effect.incremental_customers.value == pytest.approx(40)
    assert effect.profit.value == pytest.approx(40 * 100 - 180 * 5 - 200)

    with pytest.raises(AmbiguousInputError, match="good or bad"):
        read_out(workspace, table.rename(columns={"Churn": "redeemed"}), target="redeemed")
    with pytest.raises(InputError, match="more than one arm"):
        read_out(workspace, table.assign(CustomerID=np.arange(300) % 250))
    repeated = table.assign(CustomerID=["", *(f"C{n // 4}" for n in range(1, 300))])
    notes = read_out(workspace, repeated).readout.notes
    assert notes[0] == "A customer with several rows counts once."


def test_an_empty_answer_about_the_outcomes_value_is_asked_again(workspace):
    table = pd.DataFrame({"treatment": [1, 0] * 50, "Result": ["red"] * 40 + ["blue"] * 60})
    with pytest.raises(AmbiguousInputError, match="Which value of “Result”") as asked:
        read_out(workspace, table, target="Result", positive="", kind="gain")
    assert set(asked.value.choices) == {"red", "blue"}
