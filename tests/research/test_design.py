"""What a drafted experiment runs, and what it says of where that falls short of the paper."""

from functools import cache

import pytest

from churnlab.research.drafting import draft_experiment
from churnlab.research.experiment import ExhibitLine
from churnlab.research.footnotes import footnote_exhibit
from churnlab.research.papers import PAPERS
from churnlab.research.sizes import EXPERIMENT_SIZES
from tests.support import BIGML, REWORKED_TELCO, TELCO, TIC, read_dataset, real_file


@cache
def drafted(paper, file, size="full"):
    return draft_experiment(PAPERS[paper], read_dataset(real_file(file)), EXPERIMENT_SIZES[size])


def reductions_by_label(experiment, exhibit):
    return {line.label: line.reductions for line in experiment.lines if line.exhibit == exhibit}


def test_the_reworked_telco_belongs_only_to_the_paper_that_describes_it():
    assert drafted("pso-composite", REWORKED_TELCO).file == "Reworked Telco"
    assert drafted("pso-composite", TELCO).file == "Telco"
    assert drafted("cvlv", REWORKED_TELCO).file is None


@pytest.mark.parametrize(
    ("paper", "file", "measures"),
    [
        ("pso-composite", TELCO, {"roc_auc"}),
        ("aoafs-hdlcp", BIGML, {"balanced_accuracy"}),
        ("dbn-hbl-boa-drnn", TELCO, {"accuracy", "davies_bouldin"}),
        ("csvw-deep-inferrer", TIC, {"f1_at_validation_threshold", "silhouette"}),
        ("cvlv", TELCO, {"profit"}),
    ],
)
def test_a_stage_is_judged_by_its_papers_measure(paper, file, measures):
    contrasts = drafted(paper, file).contrasts
    assert {contrast.metric for contrast in contrasts if contrast.topic == "stage"} == measures


@pytest.mark.parametrize("size", EXPERIMENT_SIZES)
def test_the_five_networks_of_cvlv_train_as_published(size):
    experiment = drafted("cvlv", TELCO, size)
    cells = [experiment.cells[line.cell] for line in experiment.lines if line.exhibit == "scores"]
    networks = [cell for cell in cells if cell.model.startswith(("ann", "rnn"))]
    assert len(networks) == 5
    for cell in networks:
        learner = cell.entry.learner
        network = learner.build(learner.candidate().settings)
        assert (network.steps, network.patience, network.min_gain) == (100, 15, 0.001)
        assert (network.batch_size, network.learning_rate, network.clip) == (64, 0.001, 1)


@pytest.mark.parametrize(
    ("paper", "file", "method", "reduction"),
    [
        (
            "csvw-deep-inferrer",
            TIC,
            "Cuckoo weighting",
            "CSVW with 4 cuckoos and 300 candidates, not 80 cuckoos over 100 generations",
        ),
        (
            "dbn-hbl-boa-drnn",
            TELCO,
            "Deep belief",
            "DBN-HBL with 128 units and 15 epochs, not 500 and 200",
        ),
    ],
)
def test_a_shrunken_clusterer_says_so_wherever_it_runs(paper, file, method, reduction):
    experiment = drafted(paper, file)
    published = reductions_by_label(experiment, "published clusters")
    assert reduction in published[method]
    assert reduction not in published[f"{method}, published settings"]
    assert reduction in reductions_by_label(experiment, "clusters")[method]
    ours, as_published, *_ = reductions_by_label(experiment, "scores").values()
    assert reduction in ours
    assert reduction not in as_published
    assert experiment.cells[1].entry.segment_preset == "paper"


def test_fewer_epochs_folds_and_particles_are_stated():
    quick = reductions_by_label(drafted("dbn-hbl-boa-drnn", TELCO, "quick"), "scores")
    assert quick["Deep recurrent network"] == (
        "3 folds, not 10",
        "32 units, not 200",
        "at most 10 epochs, not 200",
    )
    full = reductions_by_label(drafted("pso-composite", TELCO), "scores")
    assert full["Swarm-tuned composite"][0] == "24 candidates, not 50 particles over 100 iterations"
    assert full["Logistic regression"] == ()


def test_only_a_rare_outcome_gets_class_weights():
    assert len(reductions_by_label(drafted("csvw-deep-inferrer", TIC), "weighted")) == 6
    assert reductions_by_label(drafted("csvw-deep-inferrer", TELCO), "weighted") == {}


def test_footnotes_by_hand():
    reductions = {"A": ["rows", "units", "epochs"], "B": ["rows", "folds"], "C": ["rows"]}
    lines = [
        ExhibitLine(exhibit="scores", label=label, cell=0, reductions=phrases)
        for label, phrases in reductions.items()
    ]
    experiment, text = footnote_exhibit(drafted("cvlv", TELCO).replace(lines=lines), "scores")
    assert [line.label for line in experiment.lines] == ["A¹", "B²", "C"]
    assert text == "Reduced: rows. ¹\xa0Reduced: units; epochs. ²\xa0Reduced: folds."
