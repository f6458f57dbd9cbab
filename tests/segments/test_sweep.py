import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.segments import segmenter
from churnlab.segments.catalogue import SEGMENT_METHODS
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


def run(frame, ks=range(2, 7), progress=None):
    dataset = dataset_of(frame)
    found = run_sweep(
        dataset,
        SweepPlan(SEGMENT_METHODS["kmeans"], dataset.schema.segment_features, ks),
        progress or Progress(),
    )
    return found.sweep, found.tables


def test_planted_segments_are_found_measured_and_named():
    result, tables = run(PLANTED)
    solution, features = result.solution(3), dataset_of(PLANTED).features
    assert (result.suggested_k, result.elbow_k, solution.is_weak) == (3, 3, False)
    assert adjusted_rand_score(TRUTH, tables.members["segment_3"]) == 1
    assert solution.silhouette == pytest.approx(
        silhouette_score(Embedding.fit(features).embed(features), TRUTH), abs=1e-4
    )
    assert [profile.size for profile in solution.profiles] == [300, 200, 100]
    rates = (PLANTED["Churn"] == "Yes").groupby(TRUTH).mean()
    assert [profile.outcome_rate for profile in solution.profiles] == pytest.approx(rates.tolist())
    assert [profile.name.split(",")[0] for profile in solution.profiles] == [
        "Low age",
        "High age",
        "Gold plan",
    ]
    age = next(trait for trait in solution.profiles[1].traits if trait.column == "Age")
    assert age.inside == pytest.approx(PLANTED["Age"][TRUTH == 1].mean())


def test_the_outcome_takes_no_part():
    assert run(PLANTED)[1].members.equals(run(with_shuffled_column(PLANTED))[1].members)


def test_noise_is_called_weak():
    result, _ = run(
        pd.DataFrame(np.random.default_rng(1).normal(size=(600, 8)), columns=list("abcdefgh"))
    )
    assert result.solution(result.suggested_k).is_weak
    assert (
        result.solution(3).indices.stability
        < 0.6
        < 0.99
        < run(PLANTED)[0].solution(3).indices.stability
    )


def test_a_table_placed_in_pieces_gives_the_same_result(monkeypatch):
    whole, whole_tables = run(PLANTED)
    monkeypatch.setattr(segmenter, "FIT_ROWS", 250)
    pieced, pieced_tables = run(PLANTED)
    assert pieced_tables.members.equals(whole_tables.members)
    assert [s.spread for s in pieced.solutions] == pytest.approx(
        [s.spread for s in whole.solutions]
    )


def test_k_is_limited_by_the_distinct_customers():
    assert [solution.k for solution in run(PLANTED[["Plan", "Churn"]])[0].solutions] == [2]
    with pytest.raises(InputError, match="too much alike"):
        run(PLANTED[["Plan", "Churn"]], ks=range(3, 5))


def test_a_stop_keeps_what_is_finished():
    class StopsAfterTwo(Progress):
        def update(self, **changes):
            if changes.get("stage", "").startswith("Tried 2"):
                self.request_stop()

    assert 2 <= len(run(PLANTED, ks=range(2, 12), progress=StopsAfterTwo())[0].solutions) < 7


# A resample can miss the three customers who differ.
@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_gaps_and_an_unavoidable_tiny_segment_are_pointed_out():
    assert run(PLANTED)[0].caveats(3) == ""
    result, _ = run(
        PLANTED.assign(
            **{name: PLANTED[name].where(PLANTED.index % 5 == 0) for name in ("Spend", "Age")}
        )
    )
    assert result.caveats(2).startswith("53% of the cells")
    assert result.solution(2).names[1].startswith("Gold plan")
    alike = pd.DataFrame({"Spend": [5.5] * 397 + [90.5] * 3, "Age": [30] * 397 + [60] * 3})
    assert "Segment B holds under 1%" in run(alike)[0].caveats(2)
