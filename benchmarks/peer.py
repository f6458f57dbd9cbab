"""Train AutoGluon or FLAML on train.csv and score test.csv, in the current folder. It runs in their own environment.

python peer.py SYSTEM SECONDS TARGET POSITIVE
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

Scorer = Callable[[pd.DataFrame], pd.Series]


def autogluon(rows: pd.DataFrame, labels: pd.Series, seconds: int) -> Scorer:
    from autogluon.tabular import TabularPredictor

    # On two cores, stacking and parallel folds would spend the time on starting processes.
    predictor = TabularPredictor("outcome", eval_metric="roc_auc", path="autogluon").fit(
        rows.assign(outcome=labels),
        presets="best_quality",
        time_limit=seconds,
        dynamic_stacking=False,
        num_stack_levels=0,
        excluded_model_types=["FASTAI"],
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return lambda test: predictor.predict_proba(test)[1]


def flaml(rows: pd.DataFrame, labels: pd.Series, seconds: int) -> Scorer:
    from flaml import AutoML

    search = AutoML()
    search.fit(rows, labels, task="classification", metric="roc_auc", time_budget=seconds, seed=0)
    return lambda test: pd.Series(search.predict_proba(test)[:, 1])


def main(system: str, seconds: str, target: str, positive: str) -> None:
    # Telco has a space for a missing number, which would otherwise turn a column of amounts into text.
    rows, test = (
        pd.read_csv(f"{part}.csv", na_values=[" "], dtype={target: str})
        for part in ("train", "test")
    )
    labels = (rows.pop(target) == positive).astype(int)
    scorer = {"AutoGluon": autogluon, "FLAML": flaml}[system](rows, labels, int(seconds))
    Path("trained-at.txt").write_text(str(time.time()))
    scorer(test).rename("probability").to_csv("scores.csv", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
