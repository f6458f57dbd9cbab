"""The results of an earlier experiment that a new one can take over without measuring again."""

from collections.abc import Collection

from churnlab.research.cells import Measurement
from churnlab.research.experiment import Experiment


def reusable_results(
    experiment: Experiment, earlier: Experiment, changed_names: Collection[str]
) -> dict[int, Measurement]:
    """Match an experiment's cells with the results of an earlier one on the same dataset.

    A result is taken over if its cell is the same in every field, and it has every score that the
    new experiment's contrasts compare it by.

    Parameters
    ----------
    experiment : Experiment
        The new experiment.
    earlier : Experiment
        The one that has results.
    changed_names : collection of str
        Models and segment methods that work differently now. No cell that runs one is taken over.

    Returns
    -------
    dict of int to Measurement
        The results, by the position of their cells in the new experiment.
    """
    needed_scores = _needed_scores(experiment)
    results = {}
    for number, cell in enumerate(experiment.cells):
        if cell not in earlier.cells or not cell.catalogue_names.isdisjoint(changed_names):
            continue
        result = earlier.result(earlier.cells.index(cell))
        if result is not None and needed_scores[number] <= set(result.scores):
            results[number] = result
    return results


def _needed_scores(experiment: Experiment) -> list[set[str]]:
    """Return, for each cell, the scores that contrasts compare it by."""
    needed_scores: list[set[str]] = [set() for _ in experiment.cells]
    for contrast in experiment.contrasts:
        for pair in contrast.pairs:
            for number in pair:
                needed_scores[number].add(contrast.metric)
    return needed_scores
