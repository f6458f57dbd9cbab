"""Measure what each member of Auto's portfolio adds, by cross-validation on the sixteen tables.

python -m benchmarks.portfolio DATA_FOLDER

Only the development rows among each table's training rows are used. The last lines judge the choice
of members: for each table, they are chosen on the other fifteen.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.markdown import print_header, print_row
from benchmarks.splits import PUBLIC_TABLES, fixed_split
from churnlab.auc import roc_auc
from churnlab.evaluation.splits import FOLDS, split_dataset
from churnlab.models.catalogue import AUTO, LEARNERS
from churnlab.models.entry import Candidate, MatrixKind
from churnlab.models.parallel import never_give_up
from churnlab.models.training.cross_validation import CandidateFit, CrossValidator
from churnlab.models.training.folds import RowPool
from churnlab.models.training.inputs import FoldInputs
from churnlab.models.training.tuning.best_fits import BestFits
from churnlab.models.training.tuning.blending import choose_blend
from churnlab.models.training.tuning.combination_search import search_combinations
from churnlab.record import Array
from tests.support import dataset_of

# Every search starts with logistic regression and LightGBM, and then tries combinations.
_FIXED_MEMBERS = 3
# Away from the table that is judged, a member is chosen while it adds this much to the mean AUC.
_MIN_GAIN = 5e-5


@dataclass
class TableFits:
    """One table's validation `labels` and `fold`, with each member's predictions and seconds."""

    labels: Array
    fold: Array
    predictions: Array
    seconds: list[float]
    _aucs: dict[frozenset[int], float] = field(default_factory=dict)

    def blend_auc(self, members: Sequence[int]) -> float:
        """Return a blend's AUC. Its weights too are chosen without the fold that they score."""
        key = frozenset(members)
        if key not in self._aucs:
            predictions = self.predictions[sorted(key)]
            blended = np.empty(len(self.labels))
            for fold in range(FOLDS):
                in_fold = self.fold == fold
                by_member = choose_blend(self.labels[~in_fold], list(predictions[:, ~in_fold]))
                weights = np.array(list(by_member.values()))
                blended[in_fold] = weights @ predictions[list(by_member)][:, in_fold]
            self._aucs[key] = roc_auc(self.labels, blended)
        return self._aucs[key]


def fit_members(name: str, data: Path) -> TableFits:
    """Cross-validate the whole portfolio as a search does, but without ending early."""
    table = PUBLIC_TABLES[name]
    dataset = dataset_of(
        fixed_split(name, data).train, target=table.target, positive=table.positive
    )
    split = split_dataset(dataset)
    names = tuple(column.name for column in dataset.schema.model_features)
    pool = RowPool.of_rows(dataset, split, split.development)
    validator = CrossValidator(pool, FoldInputs(names, uses_target_encoding=True), seed=0)
    best = BestFits(validator.labels, is_blend=True)

    def fit(candidate: Candidate, kind: MatrixKind) -> CandidateFit:
        if LEARNERS[candidate.learner].reads_categories:
            candidate = candidate.replace(matrix=kind)
        result = validator.validate(candidate, never_give_up, on_curve=lambda curve: None)
        best.add(result)
        return result

    regression, trees = (fit(candidate, "trees") for candidate in AUTO.portfolio[:2])
    by_fold = search_combinations(validator, trees, best.leader, on_step=lambda: None)
    validator.add_combinations(by_fold)
    combined = fit(trees.candidate, "combinations") if any(by_fold) else trees
    kind = best.by_learner[trees.candidate.learner].candidate.matrix
    fits = [regression, trees, combined, *(fit(member, kind) for member in AUTO.portfolio[2:])]
    seconds = [member.seconds for member in fits]
    if combined is trees:
        seconds[2] = 0
    predictions = np.array([member.out_of_fold for member in fits])
    return TableFits(validator.labels, validator.fold, predictions, seconds)


def choose_members(tables: Sequence[TableFits]) -> list[int]:
    """Add the member that raises these tables' mean AUC most, for as long as one does."""

    def mean_auc(members: list[int]) -> float:
        return float(np.mean([table.blend_auc(members) for table in tables]))

    chosen = list(range(_FIXED_MEMBERS))
    while others := [member for member in range(len(tables[0].seconds)) if member not in chosen]:
        best = max(others, key=lambda member: mean_auc([*chosen, member]))
        if mean_auc([*chosen, best]) < mean_auc(chosen) + _MIN_GAIN:
            break
        chosen.append(best)
    return chosen


def _member_titles() -> list[str]:
    titles = [
        LEARNERS[member.learner].label
        + (f", {member.settings['leaves']} leaves" if "leaves" in member.settings else "")
        for member in AUTO.portfolio
    ]
    return [*titles[:2], "The same, with combinations", *titles[2:]]


def main(data: Path) -> None:
    """Print a row for each member, and then how a choice without each table does on that table."""
    with threadpool_limits(1):
        tables = {name: fit_members(name, data) for name in PUBLIC_TABLES}
    titles = _member_titles()
    everyone = range(len(titles))
    seconds = np.sum([table.seconds for table in tables.values()], axis=0)

    def aucs(members: Sequence[int]) -> Array:
        return np.array([table.blend_auc(members) for table in tables.values()])

    print_header(
        "Member", "Mean AUC alone", "With those above", "Most lost without it", "Share of the time"
    )
    for member, title in enumerate(titles):
        lost = aucs(everyone) - aucs([other for other in everyone if other != member])
        print_row(
            title,
            f"{aucs([member]).mean():.4f}",
            f"{aucs(range(member + 1)).mean():.4f}",
            f"{lost.max():.4f}, {list(tables)[lost.argmax()]}",
            f"{seconds[member] / seconds.sum():.0%}",
        )

    judged = []
    times_chosen = np.zeros(len(titles), int)
    for table in tables.values():
        members = choose_members([other for other in tables.values() if other is not table])
        judged.append(table.blend_auc(members))
        times_chosen[members] += 1
    print(f"\nWith members chosen on the other tables, the mean AUC is {np.mean(judged):.4f}.")
    print("Times chosen:", dict(zip(titles, times_chosen.tolist(), strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
