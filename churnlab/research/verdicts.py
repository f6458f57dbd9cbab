"""What an experiment's results say: which stages help, and which segment methods differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from churnlab.evaluation.intervals import Interval
from churnlab.record import Array
from churnlab.research.cells import ClusteringCell
from churnlab.research.experiment import Contrast, Experiment
from churnlab.research.metrics import RESEARCH_METRICS, metric_in_sentence
from churnlab.text import join_with_and, upper_first

Conclusion = Literal["helps", "no difference", "hurts"]

# A smaller gain counts as no difference, even if it is statistically significant. The figure is
# meant for the AUC and the silhouette, but applies to every metric.
_MIN_USEFUL_GAIN = 0.001
# The upper end of a two-sided 95% interval.
_UPPER_QUANTILE = 0.975
# The fewest methods and seeds that Friedman's test needs.
_MIN_RANKED_METHODS = 3
_MIN_RANKED_SEEDS = 2


@dataclass(frozen=True)
class Verdict:
    """The result of a contrast.

    Attributes
    ----------
    contrast : Contrast
        What was compared.
    first_mean, second_mean : float
        Each variant's mean score over the seeds.
    interval : Interval
        Student's 95% interval of the gain.
    """

    contrast: Contrast
    first_mean: float
    second_mean: float
    interval: Interval

    @property
    def gain(self) -> float:
        """How much better the first variant scores than the second, which for a loss is lower."""
        return _direction(self.contrast) * (self.first_mean - self.second_mean)

    @property
    def conclusion(self) -> Conclusion:
        """Whether the first variant helps or hurts.

        Either takes a difference of at least 0.001, and an interval that excludes 0.
        """
        low, high = self.interval
        if abs(self.gain) < _MIN_USEFUL_GAIN or low <= 0 <= high:
            return "no difference"
        return "helps" if low > 0 else "hurts"


@dataclass(frozen=True)
class RankTest:
    """A rank test on the silhouettes of repeated clusterings.

    Attributes
    ----------
    method : str or None
        The method that the paper's own is set against, by Wilcoxon's signed-rank test. None stands
        for Friedman's test among all the methods.
    statistic, p_value : float
        The test's result.
    gain : float or None
        For Wilcoxon's test, how much higher the mean silhouette of the paper's method is.
    """

    method: str | None
    statistic: float
    p_value: float
    gain: float | None = None


def contrast_verdicts(experiment: Experiment) -> list[Verdict]:
    """Return the verdict of each contrast whose cells have all been measured without a failure."""
    verdicts = []
    for contrast in experiment.contrasts:
        scores = _paired_scores(experiment, contrast)
        if scores is None:
            continue
        gains = _direction(contrast) * (scores[:, 0] - scores[:, 1])
        t_value = stats.t.ppf(_UPPER_QUANTILE, len(gains) - 1)
        margin = t_value * gains.std(ddof=1) / np.sqrt(len(gains))
        first_mean, second_mean = scores.mean(axis=0).tolist()
        interval = (gains.mean() - margin, gains.mean() + margin)
        verdicts.append(Verdict(contrast, first_mean, second_mean, interval))
    return verdicts


def summarise_reruns(experiments: Sequence[Experiment]) -> str | None:
    """Say in a line how a paper's system compares with Auto, and which of its stages help.

    Each stage is judged by the measure that its paper claims for it, and the line names that.

    Parameters
    ----------
    experiments : sequence of Experiment
        The paper's experiments, one for each dataset.

    Returns
    -------
    str or None
        None if no experiment has a verdict against Auto.
    """
    by_file = [contrast_verdicts(experiment) for experiment in experiments]
    against_auto = [
        verdict.conclusion
        for verdicts in by_file
        for verdict in verdicts
        if verdict.contrast.topic == "against auto"
    ]
    if not against_auto:
        return None
    standing = _standing_against_auto(against_auto)
    return f"In our reruns its AUC is {standing}. {_stage_sentences(by_file)}"


def rank_tests(experiment: Experiment) -> list[RankTest]:
    """Test whether the repeated clusterings differ, on the seeds that every method has finished.

    Returns Friedman's test, and then Wilcoxon's for the first method, which is the paper's,
    against each other one. The list is empty while there are too few methods or seeds.
    """
    by_method = _repeated_silhouettes(experiment)
    if len(by_method) < _MIN_RANKED_METHODS:
        return []
    seeds = sorted(set.intersection(*(set(by_seed) for by_seed in by_method.values())))
    if len(seeds) < _MIN_RANKED_SEEDS:
        return []
    silhouettes = {
        method: np.array([by_seed[seed] for seed in seeds]) for method, by_seed in by_method.items()
    }
    papers_method, *other_methods = silhouettes
    tests = [_friedman_test(np.array(list(silhouettes.values())))]
    for method in other_methods:
        tests.append(_wilcoxon_test(method, silhouettes[papers_method], silhouettes[method]))
    return tests


def _paired_scores(experiment: Experiment, contrast: Contrast) -> Array | None:
    """Return the two variants' scores, with a row for each seed, or None if any is missing."""
    scores = []
    for first_number, second_number in contrast.pairs:
        first = experiment.result(first_number)
        second = experiment.result(second_number)
        if first is None or second is None:
            return None
        scores.append((first.scores[contrast.metric], second.scores[contrast.metric]))
    return np.array(scores)


def _direction(contrast: Contrast) -> int:
    """Return 1 if a higher score is better in this contrast, and -1 if a lower one is."""
    return 1 if RESEARCH_METRICS[contrast.metric].higher_is_better else -1


def _standing_against_auto(conclusions: list[Conclusion]) -> str:
    """Word the conclusions on all datasets, as in "below Auto's on 1 of 2 files"."""
    sides: dict[Conclusion, str] = {"helps": "above Auto's", "hurts": "below Auto's"}
    phrases = [
        side + _on_files(conclusions.count(conclusion), len(conclusions))
        for conclusion, side in sides.items()
        if conclusion in conclusions
    ]
    return join_with_and(phrases) if phrases else "not clearly different from Auto's"


def _on_files(count: int, total: int) -> str:
    return "" if count == total else f" on {count} of {total} files"


def _stage_sentences(verdicts_by_file: list[list[Verdict]]) -> str:
    """Say which stages clearly change the measure that is claimed for them, and on which files."""
    # For each stage and its measure, the conclusions on each file.
    conclusions: dict[tuple[str, str], dict[int, set[Conclusion]]] = {}
    for file_number, verdicts in enumerate(verdicts_by_file):
        for verdict in verdicts:
            contrast = verdict.contrast
            if contrast.topic == "stage":
                key = (contrast.noun, metric_in_sentence(contrast.metric))
                by_file = conclusions.setdefault(key, {})
                by_file.setdefault(file_number, set()).add(verdict.conclusion)

    verbs: dict[Conclusion, str] = {"helps": "improves", "hurts": "worsens"}
    sentences = []
    changed_measures = set()
    for (stage, measure), by_file in conclusions.items():
        for conclusion, verb in verbs.items():
            if file_count := sum(conclusion in found for found in by_file.values()):
                files = _on_files(file_count, len(by_file))
                sentences.append(f"{upper_first(stage)} {verb} {measure}{files}.")
                changed_measures.add(measure)
    measures = dict.fromkeys(measure for _, measure in conclusions)
    if unchanged := [measure for measure in measures if measure not in changed_measures]:
        sentences.append(f"No stage clearly changes {' or '.join(unchanged)}.")
    return " ".join(sentences)


def _repeated_silhouettes(experiment: Experiment) -> dict[str, dict[int, float]]:
    """Return the silhouettes of the repeated clusterings, by method and then by seed."""
    by_method: dict[str, dict[int, float]] = {}
    for line in experiment.measured_lines("repeats"):
        if isinstance(line.cell, ClusteringCell):
            by_seed = by_method.setdefault(line.cell.method, {})
            by_seed[line.cell.seed] = line.measurement.scores["silhouette"]
    return by_method


def _friedman_test(silhouettes: Array) -> RankTest:
    """Test a table with a row for each method, and a column for each seed."""
    if not np.ptp(silhouettes, axis=0).any():
        # The test is not defined where nothing differs.
        return RankTest(method=None, statistic=0, p_value=1)
    statistic, p_value = stats.friedmanchisquare(*silhouettes)
    return RankTest(method=None, statistic=statistic, p_value=p_value)


def _wilcoxon_test(method: str, papers_silhouettes: Array, other_silhouettes: Array) -> RankTest:
    gain = float(np.mean(papers_silhouettes - other_silhouettes))
    if (papers_silhouettes == other_silhouettes).all():
        # The test is not defined where nothing differs.
        return RankTest(method, statistic=0.0, p_value=1.0, gain=gain)
    statistic, p_value = stats.wilcoxon(papers_silhouettes, other_silhouettes)
    return RankTest(method, float(statistic), float(p_value), gain)
