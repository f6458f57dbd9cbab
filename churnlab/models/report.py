"""From a search's fits to finished models: calibration, test figures, drivers and a score for every customer."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.assessment import Assessment, ScoredRows, assess
from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.splits import FOLDS, NO_FOLD, Split
from churnlab.models.ensemble import Ensemble, EnsembleMember, FoldModel, member_scores
from churnlab.models.published.findings import SystemFindings
from churnlab.models.survival.carry_over import CarryOver
from churnlab.models.training.cross_validation import Blend, CandidateFit, CrossValidator, blended
from churnlab.models.training.folds import PARALLEL_FOLDS
from churnlab.models.training.testing.drivers import Driver, find_drivers
from churnlab.progress import LearningCurve
from churnlab.record import Array, Record

# In-sample figures only show overfitting, for which a sample is enough.
SEEN_ROWS = 3000


class ModelReport(Record):
    """Everything about one model that pages show.

    `refitted` says whether it was fitted again over all labelled rows. `sampled` is the number of rows that each
    development fit learned from, if that was a sample. `carry_over` joins it to the run's hazard model.
    """

    key: str
    label: str
    members: tuple[EnsembleMember, ...]
    assessment: Assessment
    drivers: tuple[Driver, ...]
    curve: LearningCurve | None
    seconds: float
    refitted: bool = False
    sampled: int | None = None
    findings: SystemFindings = SystemFindings()
    carry_over: CarryOver | None = None


@dataclass(frozen=True)
class TrainedModel:
    """`predictions` has a row for each customer: the cross-fitted `probability`, and `test_probability` or NaN."""

    report: ModelReport
    ensemble: Ensemble
    predictions: pd.DataFrame


class Finalist(NamedTuple):
    key: str
    label: str
    blend: Blend
    seconds: float


class _Scores(NamedTuple):
    """By one fit: of rows that it learned from, of the test rows, and of every row from outside its fold."""

    seen: Array
    test: Array
    everyone: Array


def judge(
    finalists: Sequence[Finalist], fitter: CrossValidator, dataset: Dataset, split: Split
) -> list[TrainedModel]:
    """A fit that is part of several finalists scores the table once."""
    blends = list(dict.fromkeys(finalist.blend for finalist in finalists))
    fits = list(dict.fromkeys(fit for blend in blends for fit, _ in blend))
    seen = np.union1d(
        subsample_rows(fitter.rows, SEEN_ROWS),
        fitter.rows[[fitter.labels.argmax(), fitter.labels.argmin()]],
    )
    scores = dict(zip(fits, _scores(fits, fitter, dataset.features, split, seen), strict=True))
    drivers = find_drivers(blends, fitter, set(dataset.features))

    def finish(blend: Blend, own_drivers: tuple[Driver, ...]) -> TrainedModel:
        ensemble = calibrated(blend, fitter)
        parts = zip(
            *([weight * part for part in scores[fit]] for fit, weight in blend), strict=True
        )
        own = _Scores(*(ensemble.calibration.apply(np.sum(part, axis=0)) for part in parts))
        assessment = assess(
            ScoredRows(dataset.labels[seen], own.seen),
            ScoredRows(fitter.labels, own.everyone[fitter.rows]),
            ScoredRows(dataset.labels[split.test], own.test),
            split.customer[split.test],
        )
        curve = next((fit.curve for fit, _ in blend if fit.curve), None)
        sampled = (
            fitter.learning_rows
            if fitter.learning_rows < (split.development & (split.fold != 0)).sum()
            else None
        )
        about = {"drivers": own_drivers, "curve": curve, "sampled": sampled}
        report = ModelReport(
            key="", label="", seconds=0, members=ensemble.members, assessment=assessment, **about
        )
        predictions = pd.DataFrame(
            {"probability": own.everyone, "test_probability": np.nan}, dataset.features.index
        )
        predictions.loc[split.test, "test_probability"] = own.test
        return TrainedModel(report, ensemble, predictions)

    with ThreadPoolExecutor(PARALLEL_FOLDS) as pool:
        models = dict(zip(blends, pool.map(finish, blends, drivers), strict=True))
    return [_named(models[finalist.blend], finalist) for finalist in finalists]


def calibrated(blend: Blend, fitter: CrossValidator) -> Ensemble:
    members = tuple(
        EnsembleMember(candidate=fit.candidate, steps=fit.steps, weight=weight)
        for fit, weight in blend
    )
    calibration = Calibration.fit(fitter.labels, blended(blend))
    return Ensemble(members, _fold_models([fit for fit, _ in blend], fitter), calibration)


def _named(model: TrainedModel, finalist: Finalist) -> TrainedModel:
    return replace(
        model,
        report=model.report.replace(
            key=finalist.key, label=finalist.label, seconds=finalist.seconds
        ),
    )


def _fold_models(fits: Sequence[CandidateFit], fitter: CrossValidator) -> tuple[FoldModel, ...]:
    return tuple(
        FoldModel(fitter.features[k], tuple(fit.classifiers[k] for fit in fits))
        for k in range(FOLDS)
    )


def _scores(
    fits: list[CandidateFit], fitter: CrossValidator, frame: pd.DataFrame, split: Split, seen: Array
) -> list[_Scores]:
    folds, rest = _fold_models(fits, fitter), np.delete(np.arange(len(frame)), fitter.rows)
    everyone = np.empty((len(fits), len(frame)))
    everyone[:, fitter.rows] = [fit.out_of_fold for fit in fits]
    everyone[:, rest] = member_scores(folds, frame, rest, split.fold[rest])
    in_sample = member_scores(folds, frame, seen, np.full(len(seen), NO_FOLD))
    test = member_scores(folds, frame, np.flatnonzero(split.test), split.test_folds)
    return list(map(_Scores, in_sample, test, everyone))
