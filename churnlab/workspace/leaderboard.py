"""The stored models of one dataset and outcome, side by side."""

from dataclasses import dataclass

from churnlab.data.schema import Column
from churnlab.evaluation.ranking import ModelStanding, rank_models
from churnlab.models.catalogue import BASELINE_CANDIDATE
from churnlab.models.report import ModelReport
from churnlab.text import unique_name
from churnlab.workspace.records.datasets import Run, StoredDataset, TrainRun
from churnlab.workspace.store import split_key


@dataclass(frozen=True)
class LeaderboardEntry:
    """`left_out` names the columns that the model uses although the dataset now leaves them out."""

    name: str
    run: TrainRun
    report: ModelReport
    standing: ModelStanding
    excluded_columns: tuple[str, ...]

    @property
    def id(self) -> str:
        return f"{self.run.id}/{self.report.key}"

    @property
    def training_order(self) -> int:
        """Its place in time, which later models do not change."""
        return self.standing.index


def comparable_runs(stored: StoredDataset, runs: list[Run]) -> list[TrainRun]:
    """The runs that predict the dataset's current outcome on one split."""
    key = split_key(stored.roles) if stored.roles.outcome else None
    return [run for run in runs if isinstance(run, TrainRun) and run.split == key]


def build_leaderboard(stored: StoredDataset, runs: list[TrainRun]) -> list[LeaderboardEntry]:
    """Best first. A model that a run met on its way is listed unless an identical one came before."""
    found: dict[str, tuple[TrainRun, ModelReport]] = {}
    for run in runs:
        found[unique_name(run.name, found)] = (run, run.models[0])
        for report in run.models[1:]:
            same = [other for _, other in found.values() if other.assessment == report.assessment]
            if not any(other.key == report.key for other in same):
                plain = report.key == BASELINE_CANDIDATE.learner and report.label not in {
                    *found,
                    *(other.name for other in runs),
                }
                origin = (
                    " (chosen columns)"
                    if run.request.added_selection
                    else ""
                    if plain
                    else f" (from {run.name})"
                )
                found[unique_name(report.label + origin, found)] = (run, report)
    names, models = list(found), list(found.values())
    # A column is often left out because it leaks, and a model that still uses it would win for that very reason.
    used = {column.name for column in stored.roles.columns_in_use}
    left_out = [
        tuple(column.label for column in _read_by(*model) if column.name not in used)
        for model in models
    ]
    standings = rank_models(
        [report.assessment for _, report in models],
        [i for i, labels in enumerate(left_out) if labels],
    )
    return [
        LeaderboardEntry(names[s.index], *models[s.index], s, left_out[s.index]) for s in standings
    ]


def _read_by(run: TrainRun, report: ModelReport) -> tuple[Column, ...]:
    return (
        run.request.roles.columns_in_use if report.findings.orders else run.request.roles.features
    )
