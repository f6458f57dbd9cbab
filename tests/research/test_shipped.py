"""The results in assets/research, and the published figures beside them."""

import hashlib
import re
from dataclasses import replace
from itertools import chain

import pandas as pd
import pytest

from churnlab.models.catalogue import AUTO
from churnlab.progress import Progress
from churnlab.research.comparison import headline_comparison
from churnlab.research.drafting import draft_experiment
from churnlab.research.papers import PAPERS
from churnlab.research.sizes import EXPERIMENT_SIZES
from churnlab.research.verdicts import contrast_verdicts
from churnlab.workflows.training import research
from tests.support import (
    BIGML,
    DATA,
    REWORKED_TELCO,
    TELCO,
    TIC,
    read_dataset,
    real_file,
    store_dataset,
)

# Auto has to tune with some optimizer, so it may keep this one without evidence that it helps.
DEFAULT_STAGE = "the particle swarm"


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_each_of_a_papers_files_has_a_whole_run(paper):
    replications = research.shipped_replications(paper.name)
    files = [replication.experiment.file for replication in replications]
    assert files == [file.name for file in paper.files]
    for replication in replications:
        experiment = replication.experiment
        assert replication.request.size == "full"
        assert not replication.stopped
        assert [result for result in experiment.results if result.failure] == []
        assert len(contrast_verdicts(experiment)) == len(experiment.contrasts) > 0
        for contrast in experiment.contrasts:
            for number in chain.from_iterable(contrast.pairs):
                assert experiment.cells[number].holdout.development


@pytest.mark.parametrize(
    ("paper", "file"),
    [
        ("pso-composite", TELCO),
        ("aoafs-hdlcp", BIGML),
        ("dbn-hbl-boa-drnn", TELCO),
        ("csvw-deep-inferrer", TIC),
        ("cvlv", TELCO),
    ],
)
def test_a_shipped_run_has_the_design_that_the_command_has_today(paper, file):
    shipped = research.shipped_replications(paper)[0].experiment
    dataset = read_dataset(real_file(file))
    drafted = draft_experiment(PAPERS[paper], dataset, EXPERIMENT_SIZES["full"])
    assert shipped.replace(results=()) == drafted


def test_the_published_auc_is_reached_on_the_reworked_telco_alone_and_without_its_leaks():
    classic, reworked, _ = research.shipped_replications("pso-composite")
    assert headline_comparison(classic.experiment).standing == "not reached"
    comparison = headline_comparison(reworked.experiment)
    assert comparison.measured >= comparison.published.value == 0.93
    read_columns = {column.name for column in reworked.request.roles.features}
    assert read_columns.isdisjoint({"Churn Category", "Churn Reason", "Customer Satisfaction"})


def test_the_note_on_the_reworked_telco_is_true_of_the_file():
    both = pd.read_csv(real_file(REWORKED_TELCO)).merge(
        pd.read_csv(real_file(TELCO)), left_on="Customer ID", right_on="customerID"
    )
    is_raised = (both["Monthly Charge"] / both["MonthlyCharges"]).round(3) == 1.04
    assert set(both.loc[is_raised, "Churn"]) == {"Yes"}
    note = PAPERS["pso-composite"].file_notes["Reworked Telco"]
    assert f"{is_raised.sum():,} leavers by 4%" in note


@pytest.fixture(scope="module")
def verdicts_for_auto():
    """The shipped verdicts on giving one of the papers' stages to Auto."""
    verdicts = []
    for paper in PAPERS:
        for replication in research.shipped_replications(paper):
            verdicts += contrast_verdicts(replication.experiment)
    return [verdict for verdict in verdicts if verdict.contrast.topic == "for auto"]


def stages_in(entry):
    """Say for each stage that was tried on Auto whether this catalogue entry has it."""
    return {
        "the particle swarm": entry.optimizer == "pso",
        "choosing columns": entry.selection is not None,
        "fuzzy segments": "dbn-hbl" in entry.segment_methods,
        "cuckoo segments": "csvw" in entry.segment_methods,
    }


def stages_against_the_evidence(entry, verdicts):
    """Return the stages that an entry lacks though they help, or has though they do not."""
    wrong_stages = set()
    for stage, is_present in stages_in(entry).items():
        conclusions = {verdict.conclusion for verdict in verdicts if verdict.contrast.noun == stage}
        helps = "helps" in conclusions
        is_justified = (helps or stage == DEFAULT_STAGE) and "hurts" not in conclusions
        if (helps and not is_present) or (is_present and not is_justified):
            wrong_stages.add(stage)
    return wrong_stages


def test_auto_has_the_stages_that_helped_it_and_no_others(verdicts_for_auto):
    assert {verdict.contrast.noun for verdict in verdicts_for_auto} == set(stages_in(AUTO))
    assert stages_against_the_evidence(AUTO, verdicts_for_auto) == set()


@pytest.mark.parametrize(
    ("stage", "gain", "changes_to_auto"),
    [
        ("fuzzy segments", 0.02, {"segment_methods": ()}),
        ("cuckoo segments", 0.0, {"segment_methods": ("csvw",)}),
        ("the particle swarm", -0.02, {"optimizer": "pso"}),
    ],
    ids=["helps but is missing", "is there without helping", "is there but hurts"],
)
def test_a_stage_against_the_evidence_would_be_noticed(
    stage, gain, changes_to_auto, verdicts_for_auto
):
    shipped = next(verdict for verdict in verdicts_for_auto if verdict.contrast.noun == stage)
    planted = replace(
        shipped, first_mean=shipped.second_mean + gain, interval=(gain - 0.01, gain + 0.01)
    )
    assert stage in stages_against_the_evidence(replace(AUTO, **changes_to_auto), [planted])


# A network's sums differ in their last digits between processors, and training carries that along.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "tolerance"), [("logistic", 1e-4), ("xgboost", 2e-3), ("gru", 5e-3)]
)
def test_a_shipped_cell_is_reached_again(model, tolerance, workspace):
    shipped = research.shipped_replications("pso-composite")[0]
    file = real_file(TELCO)
    assert shipped.files == {file.name: hashlib.sha256(file.read_bytes()).hexdigest()}
    request = research.research_request(store_dataset(workspace, file), "pso-composite", True)
    lines = shipped.experiment.measured_lines("scores")
    number = next(line.cell_number for line in lines if line.cell.model == model)
    stored, again = research.rerun_cell(workspace, request, number, Progress())
    assert (again.learned, again.tested) == (stored.learned, stored.tested)
    assert again.scores["roc_auc"] >= stored.scores["roc_auc"] - tolerance
    assert again.scores["log_loss"] <= stored.scores["log_loss"] + tolerance
    # This guards against a leak: no honest model comes near it on Telco.
    assert again.scores["roc_auc"] < 0.88


def text_around(table, paper_text):
    """Return the part of a paper that holds a table's numbers."""
    if table.name.startswith("Table"):
        # A table follows its caption.
        caption = re.search(rf"^{table.name}\b", paper_text, re.MULTILINE)
        if caption:
            return paper_text[caption.start() :][:1400]
    # What a figure shows is told somewhere in the text.
    return paper_text


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_each_published_figure_is_in_the_paper(paper):
    path = DATA.parent / "papers" / f"{paper.name}.txt"
    if not path.exists():
        pytest.skip(f"the paper's text is not at {path}")
    paper_text = path.read_text(encoding="utf-8")
    for table in paper.tables:
        # One paper misprints 0.85 as .085.
        text = text_around(table, paper_text).replace("\t.085", "\t0.85")
        printed = {float(number) for number in re.findall(r"\d+(?:\.\d+)?", text)}
        assert set(chain.from_iterable(table.rows.values())) <= printed, table.name
