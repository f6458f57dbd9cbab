"""The tables that are stored with an `UpliftRun`. Their names are part of the workspace format.

- The run's own table has a row for each tested customer: their `key`, `fold`, `is_test` and `risk`,
  and for each offer N their `ranking_N` and `score_N`.
- "learners" has a row for each stored part: its `fold`, `arm`, `part` and `text`.
- "tested" is a sample of the encoded customers, which says what kinds were tested.
"""

import json
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from churnlab.record import Array
from churnlab.uplift.evaluation import HeldOut
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.repository import Repository

if TYPE_CHECKING:
    from churnlab.uplift.model import UpliftFit, UpliftModel

_LEARNERS = "learners"
_TESTED = "tested"


def add_uplift_run(
    repository: Repository[UpliftRun], run: UpliftRun, fit: "UpliftFit", keys: Array, tested: Array
) -> UpliftRun:
    """Store a run with its `fit`, its customers' `keys` and a matrix of some `tested` ones."""
    rows = pd.DataFrame({"key": keys, "fold": fit.fold, "is_test": fit.is_test, "risk": fit.risk})
    for offer in range(len(run.blends)):
        rows[f"ranking_{offer + 1}"] = fit.ranking[:, offer]
        rows[f"score_{offer + 1}"] = fit.scores[:, offer]

    parts = []
    for fold, learners in enumerate(fit.model.folds):
        for arm, model in enumerate(learners.outcome_models):
            parts.append((fold, arm, "outcome", model.model_to_string()))
        for arm, effect in enumerate(learners.effect_learners, start=1):
            parts += [
                (fold, arm, "boosted", effect.boosted.model_to_string()),
                (fold, arm, "forest", effect.forest.model_to_string()),
                (fold, arm, "weights", json.dumps(effect.weights.tolist())),
                (fold, arm, "centres", json.dumps(fit.model.centres[fold, arm - 1].tolist())),
            ]
    other_tables = {
        _LEARNERS: pd.DataFrame(parts, columns=["fold", "arm", "part", "text"]),
        _TESTED: pd.DataFrame(tested).rename(columns=str),
    }
    return repository.add(run, rows, other_tables)


def read_held_out(repository: Repository[UpliftRun], run: UpliftRun) -> HeldOut:
    """Read a run's test rows. That needs none of its learners."""
    rows = repository.table(run).query("is_test")
    ranking = rows.filter(like="ranking_").to_numpy()
    averages = np.array([blend.average for blend in run.blends])
    slopes = np.array([blend.slope for blend in run.blends])
    return HeldOut(
        effects=averages + slopes * (ranking - averages),
        ranking=ranking,
        scores=rows.filter(like="score_").to_numpy(),
        risk=rows["risk"].to_numpy(),
    )


def read_tested(repository: Repository[UpliftRun], run: UpliftRun) -> Array:
    """Read the sample of a run's encoded customers."""
    return np.asarray(repository.table(run, name=_TESTED))


def read_uplift_model(repository: Repository[UpliftRun], run: UpliftRun) -> "UpliftModel":
    """Read a run's learners."""
    # Every command opens the workspace, and few need LightGBM.
    from lightgbm import Booster

    from churnlab.uplift.learners import EffectLearners, FoldLearners
    from churnlab.uplift.model import UpliftModel

    texts = repository.table(run, name=_LEARNERS).set_index(["fold", "arm", "part"])["text"]
    offers = range(1, len(run.arms))
    folds = []
    centres = []
    for fold in texts.index.unique("fold"):
        outcome_models = [Booster(model_str=texts[fold, arm, "outcome"]) for arm in (0, *offers)]
        effect_learners = [
            EffectLearners(
                boosted=Booster(model_str=texts[fold, offer, "boosted"]),
                forest=Booster(model_str=texts[fold, offer, "forest"]),
                weights=np.array(json.loads(texts[fold, offer, "weights"])),
            )
            for offer in offers
        ]
        folds.append(FoldLearners(outcome_models, effect_learners))
        centres.append([json.loads(texts[fold, offer, "centres"]) for offer in offers])
    return UpliftModel(run.encoder, run.blends, folds, np.array(centres))
