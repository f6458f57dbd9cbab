"""The trends of public files, against answers that were computed with pandas and lifelines."""

import pytest

from tests.cli.commands import json_output
from tests.support import real_file

pytestmark = pytest.mark.slow


def trends_json(name, options=""):
    paths = sorted(real_file(f"../more-data/subscriptions/{name}").iterdir())
    return json_output(f"trends {' '.join(map(str, paths))} {options}")


def share_at(result, days):
    return next(point["share"] for point in result["survival"] if point["days"] == days)


def month(rows, name):
    return next(row for row in rows if row["month"] == name)


def assert_movements_add_up(result):
    rows = result["revenue"]
    assert len(rows) >= 4
    for row in rows:
        moved = sum(row[name] for name in ("new", "returning", "upgrades", "downgrades", "churn"))
        assert row["start"] + moved == pytest.approx(row["end"], abs=0.005)
    assert [row["start"] for row in rows[1:]] == [row["end"] for row in rows[:-1]]


def test_club():
    result = trends_json("club")
    assert result["as_of"] == "2013-11-29"
    assert [share_at(result, 365), share_at(result, 730)] == pytest.approx(
        [0.8927, 0.6457], abs=5e-5
    )
    october = month(result["months"], "2013-10")
    assert (october["lost"], october["customers"], october["unfinished"]) == (80, 6880, False)
    assert result["months"][-1]["unfinished"]
    assert_movements_add_up(result)


def test_foodie_fi():
    result = trends_json("foodie_fi", "--by plan_name")
    assert result["as_of"] == "2021-04-30"
    assert result["survival"][0]["at_risk"] == 1000
    assert share_at(result, 365) == pytest.approx(0.6860, abs=5e-5)
    assert sum(group["leavers"] for group in result["groups"]) == 307
    assert_movements_add_up(result)


def test_interconnect_whose_early_leavers_were_deleted():
    result = trends_json("interconnect")
    january = month(result["months"], "2020-01")
    assert (january["lost"], january["customers"]) == (460, 5390)
    assert [row["month"] for row in result["months"]] == [
        "2019-10",
        "2019-11",
        "2019-12",
        "2020-01",
    ]
    assert result["trend"] == "too short"
    assert_movements_add_up(result)


def test_dbt_mrr():
    result = trends_json("dbt_mrr")
    december = month(result["revenue"], "2019-12")
    assert (december["start"], december["end"]) == (1840, 1255)
    assert december["new"] + december["returning"] == 100
    assert (december["upgrades"], december["downgrades"], december["churn"]) == (50, -30, -705)
    assert result["revenue"][0]["month"] == "2017-10"
    assert_movements_add_up(result)


def test_telco_gets_pockets_and_one_sentence_on_the_rest():
    result = json_output(f"trends {real_file('telco/WA_Fn-UseC_-Telco-Customer-Churn.csv')}")
    assert result["months"] == result["cohorts"] == []
    assert len(result["notes"]) == 1
    assert "start date" in result["notes"][0]
    assert "Fiber optic" in result["pockets"][0]["rule"]
    assert result["pockets"][0]["lift"] > 2
