"""What the contrasts and the repeated clusterings say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import stats

from churnlab.evaluation.intervals import Interval
from churnlab.research.cells import ClusteringCell
from churnlab.research.experiment import Contrast, Experiment
from churnlab.text import join_with_and

Word = Literal["helps", "no difference", "hurts"]
# A gain in AUC or silhouette below this is of no use, however surely it is there.
_LEAST_GAIN = 0.001


@dataclass(frozen=True)
class Verdict:
    """`first` and `second` are means over the seeds. `interval` is Student's, at 95%, of the paired differences."""

    contrast: Contrast
    first_mean: float
    second_mean: float
    interval: Interval

    @property
    def gain(self) -> float:
        return self.first_mean - self.second_mean

    @property
    def conclusion(self) -> Word:
        low, high = self.interval
        if abs(self.gain) < _LEAST_GAIN or low <= 0 <= high:
            return "no difference"
        return "helps" if low > 0 else "hurts"


@dataclass(frozen=True)
class RankTest:
    """Wilcoxon's against one `method`, with the mean `gain` in silhouette; without one, Friedman's among all."""

    method: str | None
    statistic: float
    p_value: float
    gain: float | None = None


def contrast_verdicts(experiment: Experiment) -> list[Verdict]:
    """Of the contrasts whose every cell has been measured."""
    found = []
    for contrast in experiment.contrasts:
        results = [experiment.result(number) for pair in contrast.pairs for number in pair]
        if all(results):
            pairs = np.array(
                [result.scores[contrast.metric] for result in results if result]
            ).reshape(-1, 2)
            gains = pairs[:, 0] - pairs[:, 1]
            margin = stats.t.ppf(0.975, len(gains) - 1) * gains.std(ddof=1) / np.sqrt(len(gains))
            first, second = pairs.mean(axis=0).tolist()
            found.append(
                Verdict(contrast, first, second, (gains.mean() - margin, gains.mean() + margin))
            )
    return found


def _stages(found: Sequence[Verdict], word: Word) -> list[str]:
    return list(
        dict.fromkeys(
            one.contrast.noun
            for one in found
            if (one.contrast.topic, one.conclusion) == ("stage", word)
        )
    )


def summarise_reruns(experiments: Sequence[Experiment]) -> str | None:
    """One line on a paper's system, from its experiments. It names the stages whose clear verdicts agree."""
    found = [verdict for experiment in experiments for verdict in contrast_verdicts(experiment)]
    if not (duels := [one.conclusion for one in found if one.contrast.topic == "against auto"]):
        return None
    sides = {"helps": "ahead of", "hurts": "behind"}
    where = [
        f"{side} Auto"
        + f" on {duels.count(word)} of {len(duels)} files" * (duels.count(word) < len(duels))
        for word, side in sides.items()
        if word in duels
    ]
    helps, hurts = _stages(found, "helps"), _stages(found, "hurts")
    helping, hurting = (
        [noun for noun in helps if noun not in hurts],
        [noun for noun in hurts if noun not in helps],
    )
    stages = f"What helps: {join_with_and(helping)}." if helping else "No stage clearly helps."
    stages += f" What hurts: {join_with_and(hurting)}." * bool(hurting)
    return f"In our reruns, {join_with_and(where) or 'not clearly better or worse than Auto'}. {stages}"


def rank_tests(experiment: Experiment) -> list[RankTest]:
    """On the seeds that every method has finished. The first method is the paper's."""
    by_method: dict[str, dict[int, float]] = {}
    for _, _, cell, found in experiment.measured_lines("repeats"):
        if isinstance(cell, ClusteringCell):
            by_method.setdefault(cell.method, {})[cell.seed] = found.scores["silhouette"]
    seeds = sorted(set.intersection(*map(set, by_method.values()))) if len(by_method) > 2 else []
    if len(seeds) < 2:
        return []
    ours, *others = table = np.array(
        [[scores[seed] for seed in seeds] for scores in by_method.values()]
    )
    # Neither test is defined where nothing differs.
    tests = [
        RankTest(
            None, *(stats.friedmanchisquare(*table) if np.ptp(table, axis=0).any() else (0, 1))
        )
    ]
    for method, theirs in zip(list(by_method)[1:], others, strict=True):
        statistic, p_value = stats.wilcoxon(ours, theirs) if (ours != theirs).any() else (0, 1)
        tests.append(
            RankTest(method, float(statistic), float(p_value), float(np.mean(ours - theirs)))
        )
    return tests
