"""Numbers that give the outcome away only together are found, and honest relations are not."""

import numpy as np
import pandas as pd
import pytest

from tests.data.inference.tables import left_out, simulate_members
from tests.support import dataset_of, store_dataset, train_run

LAST_MONTH = 2024 * 12 + 11


def members_with_histories(seed=0):
    """Return members, and columns on their past. A leaver's tenure and total stop on leaving."""
    members, left = simulate_members(1500, seed)
    rng = np.random.default_rng(seed + 100)
    since_joining = rng.integers(22, 60, len(left))
    tenure = since_joining - left * rng.integers(2, 21, len(left))
    year, month = np.divmod(LAST_MONTH - since_joining + 1, 12)
    columns = {
        "rok": year,
        "miesiac": month + 1,
        "okres": 100 * year + month + 1,
        "dzien": pd.to_datetime({"year": year, "month": month + 1, "day": 15}),
        "od_zapisu": since_joining,
        "staz": tenure,
        "dni": tenure * 30 + rng.integers(0, 30, len(left)),
        "suma": (tenure * members["oplata"]).round(2),
    }
    return members.assign(churned=left), columns


@pytest.mark.parametrize(
    ("names", "leaks"),
    [
        (["rok", "miesiac", "staz"], {"staz": "sure"}),
        (["rok", "miesiac", "dni", "suma"], {"dni": "sure", "suma": "sure"}),
        (["rok", "miesiac", "suma"], {"suma": "sure"}),
        (["okres", "staz"], {"staz": "sure"}),
        (["rok", "staz"], {"staz": "sure"}),
        (["dzien", "staz", "suma"], {"staz": "sure", "suma": "sure"}),
        (["od_zapisu", "staz"], {"staz": "doubtful"}),
        (["rok", "miesiac", "od_zapisu"], {}),
        (["staz", "dni", "suma"], {}),
    ],
)
def test_a_number_goes_if_the_joining_date_shows_that_it_stopped(names, leaks):
    members, columns = members_with_histories()
    frame = members.assign(**{name: columns[name] for name in names})
    assert left_out(dataset_of(frame).schema) == leaks


def test_gaps_and_a_few_stayers_who_paused_do_not_hide_the_leak():
    members, columns = members_with_histories()
    rng = np.random.default_rng(1)
    tenure = columns["staz"] - 6.0 * (rng.random(len(members)) < 0.02)
    tenure[rng.random(len(members)) < 0.1] = np.nan
    frame = members.assign(rok=columns["rok"], miesiac=columns["miesiac"], staz=tenure)
    assert left_out(dataset_of(frame).schema) == {"staz": "sure"}


@pytest.mark.parametrize("seed", range(3))
def test_a_price_rise_that_drives_people_away_stays(seed):
    members, _ = simulate_members(1500, seed)
    rng = np.random.default_rng(seed + 100)
    rise = rng.exponential(0.05, len(members))
    left = rng.logistic(size=len(members)) < 30 * rise - 3
    frame = members.assign(nowa=(members["oplata"] * (1 + rise)).round(2), churned=left)
    assert left_out(dataset_of(frame).schema) == {}


def test_a_fall_in_usage_stays_with_a_remark():
    members, left = simulate_members()
    rng = np.random.default_rng(1)
    change = np.where(left, rng.uniform(0.3, 1.1, len(left)), rng.normal(1, 0.1, len(left)))
    schema = dataset_of(members.assign(teraz=members["oplata"] * change, churned=left)).schema
    assert left_out(schema) == {}
    assert "out of step with “Oplata”" in schema.column("teraz").reason


@pytest.mark.slow
def test_the_model_is_as_good_as_its_honest_columns(workspace):
    members, columns = members_with_histories()
    frame = members.assign(**{name: columns[name] for name in ("rok", "miesiac", "staz")})
    run = train_run(workspace, store_dataset(workspace, frame))
    # The true risks have an AUC of about 0.7, so much more would prove a leak.
    assert 0.65 < run.models[0].assessment.test["roc_auc"] < 0.82
