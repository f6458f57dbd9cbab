"""Uplift on four public randomised tests, against the answers that pandas gives."""

import pandas as pd
import pytest

from churnlab import api
from churnlab.data.schema import Role
from churnlab.report.wording import uplift_words
from churnlab.workspace.uplift_files import read_held_out
from tests.support import read_dataset, real_file
from tests.uplift.public_tests import PUBLIC_TESTS


def learn(name, **changes):
    test = PUBLIC_TESTS[name]
    settings = {"arm": test.arm, "control": test.control, "target": test.target, **changes}
    return api.uplift([real_file(file) for file in test.files], **settings)


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLIC_TESTS)
def test_the_average_effect_is_the_known_one_and_nothing_later_is_a_trait(name, workspace):
    test = PUBLIC_TESTS[name]
    result = learn(name, treated=test.treated)
    measured = 100 * result.arms.loc[1, ["effect", "low", "high"]].astype(float)
    assert measured["effect"] == pytest.approx(test.effect[0], abs=0.006)
    assert measured.tolist() == pytest.approx(test.effect, abs=0.02)
    used = pd.Series(workspace.uplift_runs.get(result.run).column_names)
    assert not used.str.fullmatch(f"{test.after}|{test.arm}|{test.target}").any()


@pytest.mark.slow
def test_an_offer_that_does_nothing_on_average_moves_some_and_puts_others_off():
    result = learn("information")
    assert result.found
    assert result.fifths["low"].iloc[0] > 0.03
    assert result.fifths["high"].iloc[-1] < 0
    best_30 = result.qini.set_index(result.qini["share"].round(2)).loc[0.3]
    assert best_30["risk"] < 0 < best_30["low"]


def test_a_past_tests_arm_is_no_trait_of_a_churn_model():
    schema = read_dataset(
        real_file("hillstrom/hillstrom.csv"),
    ).schema
    assert schema.column("segment").role is Role.EXCLUDED
    assert "arm of a test" in schema.column("segment").reason


@pytest.mark.slow
def test_the_headline_is_about_the_offer_whose_effect_differs(workspace):
    result = learn("hillstrom")
    run = workspace.uplift_runs.get(result.run)
    headline = uplift_words.headline(run, read_held_out(workspace.uplift_runs, run))
    assert headline.startswith("Customers differ: the effect of “Womens E-Mail” is")
    best, *_, last = result.fifths.query("offer == 'Womens E-Mail'")["value"]
    assert best > last + 0.03
