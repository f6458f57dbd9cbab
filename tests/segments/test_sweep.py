"""A sweep over k on simulated customers with three planted segments."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.segments import segmenter
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.clusterers.base import SharedWork
from churnlab.segments.embedding import Embedding
from churnlab.segments.sweep import SweepPlan, run_sweep
from tests.support import dataset_of, with_shuffled_column

RNG = np.random.default_rng(0)
TRUTH = np.repeat([0, 1, 2], [300, 200, 100])
PLANTED = pd.DataFrame(
    {
        "Spend": RNG.normal(np.array([20, 20, 200])[TRUTH], 8).round(1),
        "Age": RNG.normal(np.array([25, 65, 45])[TRUTH], 3).round(1),
        "Plan": np.array(["Basic", "Basic", "Gold"])[TRUTH],
        "Churn": np.where(RNG.random(600) < np.array([0.5, 0.1, 0.2])[TRUTH], "Yes", "No"),
    }
)


def sweep_kmeans(frame, ks=range(2, 7), progress=None):
    dataset = dataset_of(frame)
    plan = SweepPlan(SEGMENT_METHODS["kmeans"], dataset.schema.segment_features, ks)
    return run_sweep(dataset, plan, progress or Progress())


def test_planted_segments_are_found_measured_and_named():
    result = sweep_kmeans(PLANTED)
    solution = result.sweep.solution(3)
    assert result.sweep.suggested_k == 3
    assert result.sweep.elbow_k == 3
    assert not solution.is_weak
    assert adjusted_rand_score(TRUTH, result.tables.members["segment_3"]) == 1

    features = dataset_of(PLANTED).features
    points = Embedding.fit(features).embed(features)
    assert solution.silhouette == pytest.approx(silhouette_score(points, TRUTH), abs=1e-4)

    profiles = solution.profiles
    assert [profile.size for profile in profiles] == [300, 200, 100]
    rates = (PLANTED["Churn"] == "Yes").groupby(TRUTH).mean()
    assert [profile.outcome_rate for profile in profiles] == pytest.approx(rates.tolist())
    first_phrases = [profile.name.split(",")[0] for profile in profiles]
    assert first_phrases == ["Low age", "High age", "Gold plan"]
    age = next(trait for trait in profiles[1].traits if trait.column == "Age")
    assert age.inside == pytest.approx(PLANTED["Age"][TRUTH == 1].mean())


def test_the_outcome_takes_no_part():
    with_shuffled_outcome = sweep_kmeans(with_shuffled_column(PLANTED))
    assert sweep_kmeans(PLANTED).tables.members.equals(with_shuffled_outcome.tables.members)


def test_noise_is_called_weak_and_unstable():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(600, 8)), columns=list("abcdefgh"))
    summary = sweep_kmeans(noise).sweep
    assert summary.solution(summary.suggested_k).is_weak
    # Noise has no segments to find again, so a high stability would mean that nothing is resampled.
    assert summary.solution(3).indices.stability < 0.6
    assert sweep_kmeans(PLANTED).sweep.solution(3).indices.stability > 0.99


def test_a_table_that_is_assigned_in_chunks_gives_the_same_result(monkeypatch):
    whole = sweep_kmeans(PLANTED)
    monkeypatch.setattr(segmenter, "_CHUNK_ROWS", 250)
    assert len(list(segmenter.row_chunks(PLANTED))) == 3
    chunked = sweep_kmeans(PLANTED)
    assert chunked.tables.members.equals(whole.tables.members)
    spreads = [solution.spread for solution in whole.sweep.solutions]
    assert [solution.spread for solution in chunked.sweep.solutions] == pytest.approx(spreads)


def test_k_is_limited_by_the_distinct_customers():
    two_kinds = PLANTED[["Plan", "Churn"]]
    assert sweep_kmeans(two_kinds).sweep.ks == [2]
    with pytest.raises(InputError, match="too much alike"):
        sweep_kmeans(two_kinds, ks=range(3, 5))


def test_a_stop_keeps_what_is_finished():
    class StopsAfterTwo(Progress):
        def update(self, **changes):
            if changes.get("stage", "").startswith("Tried 2"):
                self.request_stop()

    summary = sweep_kmeans(PLANTED, ks=range(2, 12), progress=StopsAfterTwo()).sweep
    assert 2 <= len(summary.solutions) < 7


# A resample can miss the three customers who differ.
@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_gaps_and_an_unavoidable_tiny_segment_are_pointed_out():
    assert sweep_kmeans(PLANTED).sweep.caveats(3) == ""

    with_gaps = PLANTED.copy()
    with_gaps.loc[PLANTED.index % 5 != 0, ["Spend", "Age"]] = np.nan
    summary = sweep_kmeans(with_gaps).sweep
    assert summary.caveats(2).startswith("53% of the cells")
    assert summary.solution(2).names[1].startswith("Gold plan")

    alike = pd.DataFrame({"Spend": [5.5] * 397 + [90.5] * 3, "Age": [30] * 397 + [60] * 3})
    assert "Segment B holds under 1%" in sweep_kmeans(alike).sweep.caveats(2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["kmeans", "fcm", "pfcm", "hfc", "dbn-hbl"])
def test_work_that_is_shared_between_numbers_of_segments_changes_no_fit(name, brief_segments):
    points = np.random.default_rng(0).normal(size=(400, 5))
    method = SEGMENT_METHODS[name]
    shared = SharedWork()
    method.build(2, seed=1).fit(points, shared=shared)
    assert shared.seconds > 0
    after_another = method.build(4, seed=1).fit(points, shared=shared)
    assert after_another.rule_ == method.build(4, seed=1).fit(points).rule_
