"""One suite for every entry of the catalogue, from a file to a stored run and back."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from churnlab.evaluation.splits import NO_FOLD
from churnlab.models.catalogue import MODELS
from churnlab.models.features.selection import SelectionRecipe
from churnlab.workspace.model_files import write_ensemble
from churnlab.workspace.store import Workspace
from tests.models.support import train_frame, trials_without_times
from tests.support import dataset_of, score_with_run, store_dataset, table_of, train_run

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("catalogue")]


def simulate(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["Calls", "Usage", "Noise"])
    frame = frame.assign(
        Plan=rng.choice(["Basic", "Plus", "Max"], rows), Spend=rng.uniform(10, 90, rows).round(2)
    )
    risk = expit(2 * frame["Calls"] - frame["Usage"] + 2 * (frame["Plan"] == "Basic") - 1.5)
    return frame.assign(Churn=np.where(rng.random(rows) < risk, "Yes", "No")), risk


KNOWN, _ = simulate(500, 0)
NEW, TRUE_RISK = simulate(600, 1)
# A category that is new, and gaps in columns that had none.
ODD = NEW.head(3).assign(
    Plan=["Unheard of", "", "Max"], Calls=[0.5, np.nan, np.nan], Spend=[20, 30, np.nan]
)
LATER = pd.concat([NEW, ODD], ignore_index=True)


def train_model(name):
    entry = MODELS[name]
    if entry.selection:
        entry = replace(entry, selection=entry.selection.replace(subsets=15))
    # A second candidate comes from the search, which networks share with the quicker learners.
    trials = 1 if entry.learner.learns_in_epochs and name != "ann" else 2
    return train_frame(KNOWN, entry, seed=3, trials=trials)


first_training = cache(train_model)


def scores_of(training, frame):
    return training.models[0].ensemble.predict(frame, np.full(len(frame), NO_FOLD))


@pytest.fixture(scope="module")
def later():
    return dataset_of(LATER).features


@pytest.mark.parametrize("name", MODELS)
def test_learns_and_scores_any_row(name, later):
    training = first_training(name)
    scores = scores_of(training, later)
    left = NEW["Churn"] == "Yes"
    assert training.failures == ()
    assert roc_auc_score(left, scores[: len(NEW)]) > roc_auc_score(left, TRUE_RISK) - 0.08
    assert ((scores > 0) & (scores < 1)).all()
    for row in (0, len(NEW), len(LATER) - 1):
        assert scores_of(training, later.iloc[[row]]) == pytest.approx(scores[row], abs=1e-7)


# Entries that differ only in their settings or layers draw their random numbers in the same code.
KINDS = {
    (entry.learner.estimator, entry.segment_methods, bool(entry.selection)): name
    for name, entry in MODELS.items()
}


@pytest.mark.parametrize("name", KINDS.values())
def test_a_seed_repeats_a_run(name, later):
    training = first_training(name)
    again = train_model(name)
    assert (scores_of(training, later) == scores_of(again, later)).all()
    assert trials_without_times(training) == trials_without_times(again)


SCORE_ALL = """
import sys, pathlib, numpy, pandas
from churnlab.workspace.model_files import read_ensemble
frame = pandas.read_parquet("later.parquet")
for folder in pathlib.Path().glob("*/"):
    scores = read_ensemble(folder).predict(frame, numpy.full(len(frame), -1))
    numpy.save(folder / "scores.npy", scores)
assert "tensorflow" not in sys.modules
"""


def test_a_new_process_gives_the_same_scores(later, tmp_path):
    later.to_parquet(tmp_path / "later.parquet")
    for name in MODELS:
        (tmp_path / name).mkdir()
        write_ensemble(tmp_path / name, first_training(name).models[0].ensemble)
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {
        ".parquet",
        ".json",
        ".npz",
        ".ubj",
        ".txt",
        ".cbm",
    }
    subprocess.run([sys.executable, "-c", SCORE_ALL], cwd=tmp_path, check=True)
    for name in MODELS:
        expected = scores_of(first_training(name), later)
        assert np.load(tmp_path / name / "scores.npy") == pytest.approx(expected, abs=1e-9), name


@pytest.mark.parametrize(
    "name", [name for name, entry in MODELS.items() if entry.paper_preset and entry.stages]
)
def test_published_settings_run_and_are_stored(name, workspace):
    stored = store_dataset(workspace, KNOWN.head(200))
    selection = SelectionRecipe(subsets=5) if MODELS[name].selection else None
    entry = MODELS[name].paper_preset
    with pytest.MonkeyPatch.context() as patch:
        # The published segment methods take minutes, and have tests of their own.
        patch.setitem(vars(entry), "segment_preset", "quick")
        run = train_run(workspace, stored, name, preset="paper", epochs=2, selection=selection)
    (member,) = Workspace().run(run.id).models[0].members
    assert (
        member.candidate
        == entry.learner.candidate(steps=2)
        != MODELS[name].learner.candidate(steps=2)
    )
    assert run.request.catalogue_entry.selection == (
        entry.selection and entry.selection.replace(subsets=5)
    )
    assert score_with_run(workspace, run.id, table_of(ODD))["probability"].between(0, 1).all()
