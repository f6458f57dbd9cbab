"""Fit causalml's and EconML's methods to a test. `benchmarks.uplift` runs this in their Python.

python benchmarks/uplift_peer.py CASE.npz PREDICTIONS.npz
"""

import sys
import time
import warnings
from collections.abc import Callable

import numpy as np
from causalml.inference import meta
from econml.dml import CausalForestDML, LinearDML
from lightgbm import LGBMRegressor
from sklearn.dummy import DummyClassifier


def small_trees() -> LGBMRegressor:
    """Return the boosted trees of `uplift_cases.small_trees`, which cannot be imported here."""
    return LGBMRegressor(
        n_estimators=100, learning_rate=0.05, num_leaves=8, min_child_samples=100, verbose=-1
    )


def methods(
    x: np.ndarray, treated: np.ndarray, y: np.ndarray, new: np.ndarray
) -> dict[str, Callable[[], np.ndarray]]:
    """Return a function for each method, which fits it and gives the new rows' effects.

    All are told the true chance of the offer, but for the causal forest at its defaults.
    """
    chance = np.full(len(y), treated.mean())
    new_chance = np.full(len(new), treated.mean())

    def causalml(learner: type, needs_chance: bool = True) -> np.ndarray:
        model = learner(learner=small_trees())
        # The R-learner's own processes would fight over the cores with LightGBM's threads.
        model.cv_n_jobs = 1
        model.fit(X=x, treatment=treated, y=y, **({"p": chance} if needs_chance else {}))
        return np.ravel(model.predict(new, p=new_chance))

    def econml(estimator: type, is_default: bool = False) -> np.ndarray:
        settings = {} if is_default else {"model_y": small_trees(), "model_t": DummyClassifier()}
        model = estimator(discrete_treatment=True, random_state=0, **settings)
        return np.ravel(model.fit(y, treated, X=x).effect(new))

    return {
        "causalml S": lambda: causalml(meta.BaseSRegressor, needs_chance=False),
        "causalml T": lambda: causalml(meta.BaseTRegressor, needs_chance=False),
        "causalml X": lambda: causalml(meta.BaseXRegressor),
        "causalml R": lambda: causalml(meta.BaseRRegressor),
        "causalml DR": lambda: causalml(meta.BaseDRRegressor),
        "EconML linear": lambda: econml(LinearDML),
        "EconML forest": lambda: econml(CausalForestDML),
        "EconML forest, defaults": lambda: econml(CausalForestDML, is_default=True),
    }


def main(case_file: str, result_file: str, skipped: list[str]) -> None:
    """Write each method's predictions, with its seconds as one more number at their end."""
    warnings.simplefilter("ignore")
    results = {}
    for name, predict in methods(**np.load(case_file)).items():
        if name not in skipped:
            started = time.monotonic()
            results[name] = np.append(predict(), time.monotonic() - started)
    np.savez(result_file, allow_pickle=False, **results)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
