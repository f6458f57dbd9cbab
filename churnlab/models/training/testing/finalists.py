"""From a search's fits to finished models: calibration, test figures and everyone's score."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.sampling import subsample_rows
from churnlab.evaluation.assessment import ScoredRows, assess
from churnlab.evaluation.calibration import Calibration
from churnlab.evaluation.intervals import bootstrap_weights
from churnlab.evaluation.splits import FOLDS, NO_FOLD, Split
from churnlab.models.catalogue import LEARNERS
from churnlab.models.ensemble import Ensemble, EnsembleMember, FoldModel, member_probabilities
from churnlab.models.entry import ModelEntry
from churnlab.models.features.combinations import Combination
from churnlab.models.parallel import PARALLEL_FOLDS
from churnlab.models.report import Driver, ModelReport, TrainedModel
from churnlab.models.training.cross_validation import (
    Blend,
    CandidateFit,
    CrossValidator,
    distinct_fits,
)
from churnlab.models.training.testing.drivers import DriverFinder
from churnlab.models.training.tuning.result import SearchResult
from churnlab.record import Array

# In-sample figures only show overfitting, for which a sample of this size is enough.
IN_SAMPLE_ROWS = 3000


class Finalist(NamedTuple):
    """A model that is tested and stored.

    Attributes
    ----------
    key, label
        Its name in the catalogue, and on a page.
    blend
        Its fits from the search.
    seconds
        The time of all the candidates that were spent on it.
    """

    key: str
    label: str
    blend: Blend
    seconds: float


class _FitProbabilities(NamedTuple):
    """One fit's uncalibrated probabilities.

    Attributes
    ----------
    in_sample, test
        Those of a sample of the development rows, from all folds' fits, and those of the test rows.
    out_of_fold
        Those of every row of the table, each from outside its own fold. After a test by time,
        only the validation rows have one, as the refit then scores them all.
    """

    in_sample: Array
    test: Array
    out_of_fold: Array


def choose_finalists(
    entry: ModelEntry, search: SearchResult, baseline: CandidateFit | None
) -> list[Finalist]:
    """Return the search's winner, then the baseline, then the best fit of each other learner."""
    total_seconds = sum(trial.seconds for trial in search.trials)
    finalists = {entry.name: Finalist(entry.name, entry.label, search.best, total_seconds)}

    def add_if_new(fit: CandidateFit, seconds: float) -> None:
        name = fit.candidate.learner
        finalists.setdefault(name, Finalist(name, LEARNERS[name].label, Blend.of_one(fit), seconds))

    if baseline:
        add_if_new(baseline, baseline.seconds)
    for name, fit in search.best_by_learner.items():
        if LEARNERS[name].is_bulky and fit not in search.best.fits:
            continue
        trials = [trial for trial in search.trials if trial.candidate.learner == name]
        add_if_new(fit, sum(trial.seconds for trial in trials))
    return list(finalists.values())


class FinalistTester:
    """Tests the blends of one cross-validator. A fit that is in several scores the table once.

    Parameters
    ----------
    validator
        What made the fits. It must still hold its rows.
    dataset, split
        The rows, and the part that each of them plays.
    """

    def __init__(self, validator: CrossValidator, dataset: Dataset, split: Split) -> None:
        self.validator = validator
        self._dataset = dataset
        self._split = split
        self._in_sample_rows = _in_sample_rows(validator)
        self._driver_finder = DriverFinder(validator, set(dataset.features))
        self._resamples: list[Array] = []
        self._scores: dict[CandidateFit, _FitProbabilities] = {}
        self._models: dict[Blend, TrainedModel] = {}

    def test(self, finalists: Sequence[Finalist]) -> list[TrainedModel]:
        """Calibrate and test each finalist, find its drivers, and score every row with it."""
        blends = [finalist.blend for finalist in finalists if finalist.blend not in self._models]
        blends = list(dict.fromkeys(blends))
        if new_fits := [fit for fit in distinct_fits(blends) if fit not in self._scores]:
            self._score(new_fits)
        if not self._resamples:
            test = self._split.test
            self._resamples += bootstrap_weights(
                self._dataset.labels[test], self._split.customer[test]
            )
        drivers = self._driver_finder.drivers_of(blends)
        with ThreadPoolExecutor(PARALLEL_FOLDS) as pool:
            self._models.update(zip(blends, pool.map(self._assess, blends, drivers), strict=True))
        return [_named_after(finalist, self._models[finalist.blend]) for finalist in finalists]

    def _score(self, fits: list[CandidateFit]) -> None:
        """Score the table with all fits together, so that its rows are encoded only once."""
        validator = self.validator
        split = self._split
        frame = self._dataset.features
        fold_models = _fold_models(fits, validator)

        def score(rows: Array, fold: Array) -> Array:
            return member_probabilities(fold_models, frame, rows, fold)

        out_of_fold = np.full((len(fits), len(frame)), np.nan)
        # The search has already scored the validation rows.
        out_of_fold[:, validator.rows] = [fit.out_of_fold for fit in fits]
        if not split.is_by_time:
            other_rows = np.delete(np.arange(len(frame)), validator.rows)
            out_of_fold[:, other_rows] = score(other_rows, split.fold[other_rows])
        in_sample = score(self._in_sample_rows, np.full(len(self._in_sample_rows), NO_FOLD))
        test = score(np.flatnonzero(split.test), split.test_folds)
        for index, fit in enumerate(fits):
            self._scores[fit] = _FitProbabilities(in_sample[index], test[index], out_of_fold[index])

    def _assess(self, blend: Blend, drivers: tuple[Driver, ...]) -> TrainedModel:
        validator = self.validator
        split = self._split
        labels = self._dataset.labels
        ensemble = calibrated_ensemble(blend, validator)
        calibrate = ensemble.calibration.apply
        in_sample = calibrate(blend.combine(lambda fit: self._scores[fit].in_sample))
        test = calibrate(blend.combine(lambda fit: self._scores[fit].test))
        out_of_fold = calibrate(blend.combine(lambda fit: self._scores[fit].out_of_fold))
        assessment = assess(
            training=ScoredRows(labels[self._in_sample_rows], in_sample),
            validation=ScoredRows(validator.labels, out_of_fold[validator.rows]),
            test=ScoredRows(labels[split.test], test),
            test_customers=split.customer[split.test],
            resamples=self._resamples,
        )
        # Several finalists may share this report, so `_named_after` fills in the first three.
        report = ModelReport(
            key="",
            label="",
            seconds=0,
            members=ensemble.members,
            assessment=assessment,
            drivers=drivers,
            curve=next((fit.curve for fit in blend.fits if fit.curve), None),
            sample_rows=_training_sample_size(validator, split),
            combinations=_combinations_in_use(blend, validator),
        )
        predictions = pd.DataFrame(
            {"probability": out_of_fold, "test_probability": np.nan},
            index=self._dataset.features.index,
        )
        predictions.loc[split.test, "test_probability"] = test
        return TrainedModel(report, ensemble, predictions)


def calibrated_ensemble(blend: Blend, validator: CrossValidator) -> Ensemble:
    """Turn a blend into a model that can score any row, calibrated on the validation rows."""
    members = tuple(
        EnsembleMember(candidate=fit.candidate, steps=fit.steps, weight=weight)
        for fit, weight in zip(blend.fits, blend.weights, strict=True)
    )
    calibration = Calibration.fit(validator.labels, blend.out_of_fold)
    return Ensemble(members, _fold_models(blend.fits, validator), calibration)


def _in_sample_rows(validator: CrossValidator) -> Array:
    """Return a sample of the development rows that is sure to hold both outcomes."""
    one_of_each = validator.rows[[validator.labels.argmax(), validator.labels.argmin()]]
    return np.union1d(subsample_rows(validator.rows, IN_SAMPLE_ROWS), one_of_each)


def _training_sample_size(validator: CrossValidator, split: Split) -> int | None:
    """Return the rows that the first fold's fits learned from, if that was only a sample."""
    available_rows = (split.development & (split.fold != 0)).sum()
    return validator.training_row_count if validator.training_row_count < available_rows else None


def _named_after(finalist: Finalist, model: TrainedModel) -> TrainedModel:
    report = model.report.replace(key=finalist.key, label=finalist.label, seconds=finalist.seconds)
    return replace(model, report=report)


def _fold_models(fits: Sequence[CandidateFit], validator: CrossValidator) -> tuple[FoldModel, ...]:
    """Regroup the fits by fold, each fold with its encoders."""
    kinds = tuple(fit.candidate.matrix for fit in fits)
    return tuple(
        FoldModel(validator.encoders(fold), tuple(fit.classifiers[fold] for fit in fits), kinds)
        for fold in range(FOLDS)
    )


def _combinations_in_use(blend: Blend, validator: CrossValidator) -> list[Combination]:
    """Return the combinations of columns that a blend reads, those of the most folds first."""
    if all(fit.candidate.matrix != "combinations" for fit in blend.fits):
        return []
    fold_counts = Counter(chain.from_iterable(validator.inputs.combinations))
    return [combination for combination, _ in fold_counts.most_common()]
