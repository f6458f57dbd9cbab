"""Where a cell does less than its paper did, in phrases that stand beside the cell's figure.

Each phrase is worked out from the settings that the cell runs with, as in "30 epochs, not 200".
"""

from dataclasses import dataclass

from churnlab.models.classifiers import nearest_neighbours, support_vector
from churnlab.research.cells import ClusteringCell, ExperimentCell
from churnlab.research.paper import Paper
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import PUBLISHED_GENERATIONS, SEGMENT_METHODS, Preset
from churnlab.segments.clusterers.subspace import SEARCH_ROWS
from churnlab.text import format_count

# How each of a paper's stated settings is worded, around our value and the paper's.
_SETTING_PHRASES = {
    "steps": "at most {ours} epochs, not {theirs}",
    "patience": "a patience of {ours}, not {theirs}",
    "units": "{ours} units, not {theirs}",
}
# The models that learn from a sample, as their time grows with the square of the rows.
_MAX_MODEL_ROWS = {"knn": nearest_neighbours.MAX_ROWS, "svm": support_vector.MAX_ROWS}
# The segment methods that search for their weights on a sample.
_WEIGHTING_METHODS = ("csvw", "gwo-weighted", "pso-weighted")
# A fit learns from at most this share of a cell's customers. The others test or validate it.
_FITTED_SHARE = 0.675
# A cell with a smaller share of a dataset's customers is said to use a sample of them.
_WHOLE_FILE_SHARE = 0.99


@dataclass(frozen=True)
class ReductionFinder:
    """Sets the cells of one experiment against what the paper did.

    Attributes
    ----------
    paper : Paper
        The paper that is replicated.
    file_rows : int
        The rows of the file that the experiment runs on.
    whole_rows : int
        The customers of the whole public dataset, of which that file may be a sample.
    """

    paper: Paper
    file_rows: int
    whole_rows: int

    def of_line(self, cell: ExperimentCell) -> list[str]:
        """Return the reductions of a cell in an exhibit: of its rows, split and settings."""
        return self._of_rows(cell) + self._of_split(cell) + self._of_settings(cell)

    def of_contrast(self, cell: ExperimentCell) -> list[str]:
        """Return the reductions of a cell in a contrast, whose split no paper has."""
        return self._of_rows(cell) + self._of_settings(cell)

    def _of_rows(self, cell: ExperimentCell) -> list[str]:
        used_rows = min(self.file_rows, cell.holdout.customers or self.file_rows)
        if isinstance(cell, ClusteringCell):
            used_rows = min(used_rows, cell.rows)
        phrases = []
        if used_rows < _WHOLE_FILE_SHARE * self.whole_rows:
            phrases.append(f"{used_rows:,} of {self.whole_rows:,} customers")
        if isinstance(cell, ClusteringCell):
            if cell.method in _WEIGHTING_METHODS and used_rows > SEARCH_ROWS:
                phrases.append(f"a search on {SEARCH_ROWS:,} customers")
        elif _MAX_MODEL_ROWS.get(cell.model, used_rows) < _FITTED_SHARE * used_rows:
            phrases.append(f"at most {_MAX_MODEL_ROWS[cell.model]:,} rows in a fit")
        return phrases

    def _of_settings(self, cell: ExperimentCell) -> list[str]:
        if isinstance(cell, ClusteringCell):
            return _of_segment_method(cell.method, cell.preset)
        phrases = []
        swarm = self.paper.swarm
        if swarm and cell.model == self.paper.system and cell.trials:
            candidates = format_count(cell.trials, "candidate")
            phrases.append(
                f"{candidates}, not {swarm.agents} particles over {swarm.iterations} iterations"
            )
        if self.paper.tuning and cell.model == self.paper.system and cell.trials == 1:
            phrases.append(f"no tuning, where the paper has {self.paper.tuning}")
        learner = cell.entry.learner
        for name, theirs in self.paper.stated_settings.get(cell.model, {}).items():
            ours = learner.build(learner.candidate().settings).get_params()[name]
            if name == "time_steps":
                if ours != theirs:
                    phrases.append(f"{ours} time steps, not one for each column")
            elif float(ours) < float(theirs):
                phrases.append(_SETTING_PHRASES[name].format(ours=ours, theirs=theirs))
        for method in cell.clusters:
            phrases += _of_segment_method(method, cell.segment_preset)
        return phrases

    def _of_split(self, cell: ExperimentCell) -> list[str]:
        if isinstance(cell, ClusteringCell):
            return []
        holdout = cell.holdout
        papers_folds = self.paper.folds
        if papers_folds is None or len(holdout.test_parts) >= papers_folds:
            return []
        if holdout.in_turn:
            return [f"{holdout.label}, not {papers_folds}"]
        return [f"one split, not {papers_folds} folds"]


def _of_segment_method(name: str, preset: Preset) -> list[str]:
    """Set the size of one of the papers' own clusterers against the published one."""
    method = SEGMENT_METHODS[name]
    if preset == "paper" or not method.paper_settings:
        return []
    ours = method.build(k=2, seed=0).get_params()
    theirs = method.paper_settings
    if name == "csvw":
        our_birds = OPTIMIZERS["cuckoo"].parameters["most_cuckoos"]
        their_birds = theirs["optimizer"].parameters["most_cuckoos"]
        our_size = f"{our_birds} cuckoos and {ours['trials']:,} candidates"
        their_size = f"{their_birds} cuckoos over {PUBLISHED_GENERATIONS} generations"
    else:
        our_size = f"{ours['layers'][0]} units and {ours['epochs']} epochs"
        their_size = f"{theirs['layers'][0]} and {theirs['epochs']}"
    return [f"{method.published_name} with {our_size}, not {their_size}"]
