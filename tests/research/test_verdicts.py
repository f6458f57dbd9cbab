"""Verdicts, their summary and the rank tests, on experiments with made-up results."""

import pytest
from scipy import stats

from churnlab.research.cells import ClusteringCell, Measurement, PredictionCell
from churnlab.research.experiment import Contrast, ExhibitLine, Experiment
from churnlab.research.verdicts import contrast_verdicts, rank_tests, summarise_reruns

# The gain in AUC for each of three seeds.
CLEAR_GAINS = [0.010, 0.012, 0.008]
CLEAR_LOSSES = [-gain for gain in CLEAR_GAINS]
NOISY_GAINS = [0.05, -0.03, 0.01]
NEGLIGIBLE_GAINS = [4e-4, 5e-4, 5e-4]


def experiment_with(*outlines):
    """Make up an experiment. Each outline is a contrast's topic, its noun, and its gains."""
    results = []
    contrasts = []
    for topic, noun, gains in outlines:
        pairs = []
        for seed, gain in enumerate(gains):
            base_auc = 0.7 + seed / 20
            pairs.append((len(results), len(results) + 1))
            results.append(Measurement(scores={"roc_auc": base_auc + gain}))
            results.append(Measurement(scores={"roc_auc": base_auc}))
        contrasts.append(
            Contrast(topic=topic, label=noun, noun=noun, metric="roc_auc", pairs=pairs)
        )
    return Experiment(
        paper="cvlv",
        file=None,
        cells=[PredictionCell(model="logistic")] * len(results),
        lines=(),
        contrasts=contrasts,
        notes=(),
        results=results,
    )


@pytest.mark.parametrize(
    ("gains", "conclusion"),
    [
        (CLEAR_GAINS, "helps"),
        (CLEAR_LOSSES, "hurts"),
        (NOISY_GAINS, "no difference"),
        (NEGLIGIBLE_GAINS, "no difference"),
    ],
)
def test_a_verdict_follows_the_paired_interval(gains, conclusion):
    (verdict,) = contrast_verdicts(experiment_with(("stage", "tuning", gains)))
    assert verdict.conclusion == conclusion
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    assert verdict.interval == pytest.approx(tuple(expected))


def test_no_verdict_rests_on_some_of_its_seeds():
    whole = experiment_with(("stage", "tuning", CLEAR_GAINS))
    unfinished = whole.replace(results=whole.results[:-1])
    assert contrast_verdicts(unfinished) == []
    failed = whole.replace(results=(*whole.results[:-1], Measurement(failure="diverged")))
    assert contrast_verdicts(failed) == []


def in_metric(experiment, metric):
    """The same experiment, with all its scores and contrasts in another metric."""
    return experiment.replace(
        contrasts=[contrast.replace(metric=metric) for contrast in experiment.contrasts],
        results=[
            Measurement(scores={metric: result.scores["roc_auc"]}) for result in experiment.results
        ],
    )


def test_a_higher_davies_bouldin_index_hurts():
    experiment = in_metric(experiment_with(("stage", "weighting", CLEAR_GAINS)), "davies_bouldin")
    (verdict,) = contrast_verdicts(experiment)
    assert verdict.conclusion == "hurts"
    assert verdict.interval[0] < verdict.gain == pytest.approx(-0.01)


def test_the_summary_names_each_measure_and_reads_only_the_papers_claims():
    first = experiment_with(
        ("against auto", "", CLEAR_LOSSES),
        ("stage", "tuning", CLEAR_GAINS),
        ("stage", "routing", CLEAR_GAINS),
    )
    second = experiment_with(
        ("against auto", "", NOISY_GAINS),
        ("stage", "routing", CLEAR_LOSSES),
        ("repair", "ours", CLEAR_GAINS),
    )
    assert summarise_reruns([first, second]) == (
        "In our reruns its AUC is below Auto's on 1 of 2 files. Tuning improves AUC. "
        "Routing improves AUC on 1 of 2 files. Routing worsens AUC on 1 of 2 files."
    )
    by_auc = experiment_with(
        ("against auto", "", NOISY_GAINS),
        ("check", "routing", CLEAR_LOSSES),
        ("addition", "tuning", CLEAR_LOSSES),
    )
    by_profit = in_metric(experiment_with(("stage", "routing", NOISY_GAINS)), "profit")
    assert summarise_reruns([by_auc, by_profit]) == (
        "In our reruns its AUC is not clearly different from Auto's. "
        "No stage clearly changes profit."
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
    experiment = experiment_with().replace(cells=cells, lines=lines, results=results)
    friedman, against_kmeans, _ = rank_tests(experiment)
    # With the same order for all n = 6 seeds and k = 3 methods, Friedman's statistic is n(k - 1).
    assert friedman.statistic == pytest.approx(12)
    # Six equal signs have the chance 2 / 2^6.
    assert against_kmeans.method == "kmeans"
    assert against_kmeans.statistic == pytest.approx(0)
    assert against_kmeans.p_value == pytest.approx(2 / 64)
    assert against_kmeans.gain == pytest.approx(-0.07)
