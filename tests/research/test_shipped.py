"""The results in assets/research, and the published figures beside them."""

import hashlib
import re

import pytest

from churnlab.models.catalogue import AUTO
from churnlab.progress import Progress
from churnlab.research.papers import PAPERS
from churnlab.research.verdicts import contrast_verdicts
from churnlab.workflows.training import research
from tests.support import DATA, TELCO, real_file, store_dataset


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_each_of_a_papers_files_has_a_whole_run(paper):
    runs = research.shipped_replications(paper.name)
    assert [one.experiment.file for one in runs] == [file.name for file in paper.files]
    for one in runs:
        assert one.request.size == "full"
        assert len(contrast_verdicts(one.experiment)) == len(one.experiment.contrasts)
        assert (one.stopped, [result for result in one.experiment.results if result.failure]) == (
            False,
            [],
        )
        for pair in (pair for contrast in one.experiment.contrasts for pair in contrast.pairs):
            assert all(one.experiment.cells[number].holdout.development for number in pair)


def test_auto_has_every_stage_that_helped_it():
    found = [
        verdict
        for name in PAPERS
        for one in research.shipped_replications(name)
        for verdict in contrast_verdicts(one.experiment)
    ]
    given = [verdict for verdict in found if verdict.contrast.topic == "for auto"]
    has = {
        "the particle swarm": AUTO.optimizer == "pso",
        "choosing columns": AUTO.selection is not None,
        "fuzzy segments": "dbn-hbl" in AUTO.segment_methods,
        "cuckoo segments": "csvw" in AUTO.segment_methods,
    }
    assert {verdict.contrast.noun for verdict in given} == set(has)
    assert all(has[verdict.contrast.noun] for verdict in given if verdict.conclusion == "helps")
    assert not any(has[verdict.contrast.noun] for verdict in given if verdict.conclusion == "hurts")


# A network's sums differ in their last digits between processors, and training carries that along.
@pytest.mark.parametrize(
    ("model", "tolerance"), [("logistic", 1e-4), ("xgboost", 2e-3), ("gru", 5e-3)]
)
def test_a_shipped_cell_comes_out_again(model, tolerance, workspace):
    shipped, file = research.shipped_replications("pso-composite")[0], real_file(TELCO)
    assert shipped.files == {file.name: hashlib.sha256(file.read_bytes()).hexdigest()}
    request = research.research_request(store_dataset(workspace, file), "pso-composite", True)
    number = next(
        line.cell_number
        for line in shipped.experiment.measured_lines("scores")
        if line.cell.model == model
    )
    stored, again = research.rerun_cell(workspace, request, number, Progress())
    for name in ("roc_auc", "log_loss"):
        assert again.scores[name] == pytest.approx(stored.scores[name], abs=tolerance)


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_each_published_figure_is_in_the_paper(paper):
    if not (path := DATA.parent / "papers" / f"{paper.name}.txt").exists():
        pytest.skip(f"the paper's text is not at {path}")
    text = path.read_text(encoding="utf-8")
    for table in paper.tables:
        # A table follows its caption. What a figure shows is told in the text.
        caption = (
            re.search(rf"^{table.name}\b", text, re.MULTILINE)
            if table.name.startswith("Table")
            else None
        )
        part = text[caption.start() :][:1400] if caption else text
        printed = {
            float(number)
            for number in re.findall(r"\d+(?:\.\d+)?", part.replace("\t.085", "\t0.85"))
        }
        assert {value for row in table.rows.values() for value in row} <= printed, table.name
