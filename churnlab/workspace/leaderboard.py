"""The leaderboard: the stored models of one dataset and outcome, ranked side by side."""

from collections import ChainMap
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from churnlab.data.schema import Schema
from churnlab.evaluation.ranking import ModelStanding, rank_models
from churnlab.models.catalogue import BASELINE_CANDIDATE
from churnlab.models.report import ModelReport
from churnlab.text import unique_name
from churnlab.workspace.identifiers import split_key
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import Run, TrainRun


@dataclass(frozen=True)
class LeaderboardEntry:
    """One model on the leaderboard.

    Attributes
    ----------
    name : str
        A name that no other entry has.
    run : TrainRun
        The run that trained the model.
    report : ModelReport
        The model's results, which are one of `run.models`.
    standing : ModelStanding
        How the model compares with the recommended one.
    excluded_columns : tuple of str
        The labels of the columns that the model uses although the dataset now leaves them out.
    """

    name: str
    run: TrainRun
    report: ModelReport
    standing: ModelStanding
    excluded_columns: tuple[str, ...]

    @property
    def id(self) -> str:
        """The run's ID and the model's key, which together identify the model in the workspace."""
        return f"{self.run.id}/{self.report.key}"

    @property
    def is_requested_model(self) -> bool:
        """Whether the run was started for this model, and did not only train it on the way."""
        return self.report.key == self.run.models[0].key

    @property
    def seconds(self) -> float:
        """The time that the model cost: that of its candidates, and of any stages that it needs.

        Stages are not timed on their own, so all that the run did besides its search counts.
        """
        if not self._has_stages:
            return self.report.seconds
        besides_the_search = max(self.run.seconds - self.run.models[0].seconds, 0)
        return self.report.seconds + besides_the_search

    @property
    def _has_stages(self) -> bool:
        """Whether the model has segments, a choice of columns or a system's other stages."""
        request = self.run.request
        if request.added_selection or request.segments:
            return True
        # The baseline shows what a model's own stages are worth, so it does without them.
        if self.report.key == BASELINE_CANDIDATE.learner:
            return False
        model = request.catalogue_entry
        return bool(model.stages or model.selection or model.segment_methods)

    @property
    def training_order(self) -> int:
        """The model's position in the order of training, which later models do not change."""
        return self.standing.index


class _ListedModel(NamedTuple):
    name: str
    run: TrainRun
    report: ModelReport


def comparable_runs(stored: StoredDataset, runs: list[Run]) -> list[TrainRun]:
    """Return the runs that predict the dataset's current outcome, and so share one split."""
    if stored.roles.outcome is None:
        return []
    key = split_key(stored.roles)
    return [run for run in runs if isinstance(run, TrainRun) and run.split == key]


def build_leaderboard(stored: StoredDataset, runs: list[TrainRun]) -> list[LeaderboardEntry]:
    """Rank the models of some runs.

    Parameters
    ----------
    stored : StoredDataset
        The runs' dataset, with its current roles.
    runs : list of TrainRun
        The result of `comparable_runs`, oldest first.

    Returns
    -------
    list of LeaderboardEntry
        The best model first. Models that use a column which is now left out come last: a column is
        often left out because it leaks, and such a model would win for that very reason.
    """
    models = _list_models(runs)
    excluded = [excluded_columns(model.run, model.report, stored.roles) for model in models]
    ranked_last = [position for position, labels in enumerate(excluded) if labels]
    entries = []
    for standing in rank_models([model.report.assessment for model in models], ranked_last):
        name, run, report = models[standing.index]
        entries.append(LeaderboardEntry(name, run, report, standing, excluded[standing.index]))
    return entries


def _list_models(runs: list[TrainRun]) -> list[_ListedModel]:
    """List each run's own model, and the others that it trained unless they are repeats."""
    run_names: dict[str, Any] = dict.fromkeys(run.name for run in runs)
    listed = set()
    models: dict[str, _ListedModel] = {}

    def add(name: str, run: TrainRun, report: ModelReport) -> None:
        name = unique_name(name, models)
        models[name] = _ListedModel(name, run, report)
        listed.add(_fingerprint(report))

    for run in runs:
        add(run.name, run, run.models[0])
        for report in run.models[1:]:
            if _fingerprint(report) not in listed:
                add(_name_of_side_model(run, report, ChainMap(run_names, models)), run, report)
    return list(models.values())


def _fingerprint(report: ModelReport) -> tuple[str, float, float]:
    """Return what two reports share only if they are of the same fits."""
    assessment = report.assessment
    return report.key, assessment.validation["log_loss"], assessment.test["log_loss"]


def _name_of_side_model(run: TrainRun, report: ModelReport, taken: Collection[str]) -> str:
    """Name a model that a run trained on the way to the one that was asked for."""
    if run.request.added_selection:
        return f"{report.label} (chosen columns)"
    if report.key == BASELINE_CANDIDATE.learner and report.label not in taken:
        return report.label
    return f"{report.label} (from {run.name})"


def excluded_columns(run: TrainRun, report: ModelReport, current_roles: Schema) -> tuple[str, ...]:
    """Return the labels of the columns that a model reads and the dataset no longer uses."""
    roles = run.request.roles
    # Only a model that reads order histories uses the columns of earlier orders.
    read_columns = roles.columns_in_use if report.findings.orders else roles.features
    names_in_use = {column.name for column in current_roles.columns_in_use}
    return tuple(column.label for column in read_columns if column.name not in names_in_use)
