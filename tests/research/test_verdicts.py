import pytest
from scipy import stats

from churnlab.research.cells import ClusteringCell, Measurement, PredictionCell
from churnlab.research.experiment import Contrast, ExhibitLine, Experiment
from churnlab.research.verdicts import contrast_verdicts, rank_tests, summarise_reruns

SURE, NOISY = [0.010, 0.012, 0.008], [0.05, -0.03, 0.01]


def experiment(*contrasts):
    """Each contrast is a topic, a noun, and its gain for each seed."""
    results, made = [], []
    for topic, noun, gains in contrasts:
        pairs = [
            (len(results) + 2 * seed, len(results) + 2 * seed + 1) for seed in range(len(gains))
        ]
        aucs = [0.7 + seed / 20 + own for seed, gain in enumerate(gains) for own in (gain, 0)]
        results += [Measurement(scores={"roc_auc": auc}) for auc in aucs]
        made.append(Contrast(topic=topic, label=noun, noun=noun, metric="roc_auc", pairs=pairs))
    cells = [PredictionCell(model="logistic")] * len(results)
    return Experiment(
        paper="cvlv", file=None, cells=cells, lines=(), contrasts=made, notes=(), results=results
    )


def negated(gains):
    return [-gain for gain in gains]


@pytest.mark.parametrize(
    ("gains", "word"),
    [
        (SURE, "helps"),
        (negated(SURE), "hurts"),
        (NOISY, "no difference"),
        ([4e-4, 5e-4, 5e-4], "no difference"),
    ],
)
def test_a_verdict_follows_the_paired_interval(gains, word):
    (found,) = contrast_verdicts(experiment(("stage", "x", gains)))
    assert found.conclusion == word
    assert found.interval == pytest.approx(tuple(stats.ttest_1samp(gains, 0).confidence_interval()))


def test_no_verdict_rests_on_some_of_its_seeds():
    whole = experiment(("stage", "x", SURE))
    assert contrast_verdicts(whole.replace(results=whole.results[:-1])) == []
    assert (
        contrast_verdicts(
            whole.replace(results=(*whole.results[:-1], Measurement(failure="diverged")))
        )
        == []
    )


def test_advice_says_what_the_verdicts_say():
    first = experiment(
        ("against auto", "", negated(SURE)), ("stage", "tuning", SURE), ("stage", "routing", SURE)
    )
    second = experiment(
        ("against auto", "", NOISY), ("stage", "routing", negated(SURE)), ("repair", "ours", SURE)
    )
    assert (
        summarise_reruns([first]) == "In our reruns, behind Auto. What helps: tuning and routing."
    )
    assert (
        summarise_reruns([second])
        == "In our reruns, not clearly better or worse than Auto. No stage clearly helps. What hurts: routing."
    )
    assert (
        summarise_reruns([first, second])
        == "In our reruns, behind Auto on 1 of 2 files. What helps: tuning."
    )


def test_rank_tests_by_hand():
    leads = {"csvw": 0.0, "kmeans": 0.02, "fcm": -0.01}
    cells = [
        ClusteringCell(method=method, k=2, rows=9, seed=seed)
        for seed in range(6)
        for method in leads
    ]
    results = [
        Measurement(scores={"silhouette": 0.2 + leads[cell.method] * (1 + cell.seed)})
        for cell in cells
    ]
    lines = [ExhibitLine(exhibit="repeats", label="", cell=number) for number in range(len(cells))]
    friedman, kmeans, _ = rank_tests(
        experiment().replace(cells=cells, lines=lines, results=results)
    )
    # One order in all six blocks: the statistic is n(k - 1), and six equal signs have the chance 2 / 2^6.
    assert (friedman.statistic, kmeans.statistic, kmeans.p_value) == pytest.approx((12, 0, 2 / 64))
    assert (kmeans.method, kmeans.gain) == ("kmeans", pytest.approx(-0.07))
