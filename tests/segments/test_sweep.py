import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from churnlab.data.encoding import Encoder
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.space import embed
from churnlab.segments.sweep import sweep
from tests.support import dataset_of, shuffled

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
    return sweep(dataset_of(frame), SEGMENT_METHODS["kmeans"], ks, 0, progress or Progress())


def test_planted_segments_are_found_measured_and_named():
    result, tables = run(PLANTED)
    solution, features = result.solution(3), dataset_of(PLANTED).features
    assert (result.suggested_k, result.elbow_k, solution.weak) == (3, 3, False)
    assert adjusted_rand_score(TRUTH, tables.members["segment_3"]) == 1
    assert solution.silhouette == pytest.approx(
        silhouette_score(embed(Encoder.fit(features), features), TRUTH), abs=1e-4
    )
    assert [profile.size for profile in solution.profiles] == [300, 200, 100]
    rates = (PLANTED["Churn"] == "Yes").groupby(TRUTH).mean()
    assert [profile.outcome_rate for profile in solution.profiles] == pytest.approx(rates.tolist())
    assert [profile.name.split(",")[0] for profile in solution.profiles] == ["Low age", "High age", "Gold plan"]
    age = next(trait for trait in solution.profiles[1].traits if trait.column == "Age")
    assert age.inside == pytest.approx(PLANTED["Age"][TRUTH == 1].mean())


def test_the_outcome_takes_no_part():
    assert run(PLANTED)[1].members.equals(run(shuffled(PLANTED))[1].members)


def test_noise_is_called_weak():
    result, _ = run(pd.DataFrame(np.random.default_rng(1).normal(size=(600, 8)), columns=list("abcdefgh")))
    assert result.solution(result.suggested_k).weak


def test_k_is_limited_by_the_distinct_customers():
    assert [solution.k for solution in run(PLANTED[["Plan", "Churn"]])[0].solutions] == [2]
    with pytest.raises(InputError, match="too much alike"):
        run(PLANTED[["Plan", "Churn"]], ks=range(3, 5))


def test_a_stop_keeps_what_is_finished():
    class StopsAtFour(Progress):
        @property
        def stop_requested(self):
            return self.status().stage == "Trying 4 segments"

    assert [solution.k for solution in run(PLANTED, progress=StopsAtFour())[0].solutions] == [2, 3, 4]
