"""Use stored segments: list each customer's, assign a new file, and pick the runs to show.

A run's `sweep` has a solution for each number of segments, k, that was tried, and `run.k` is the
chosen one. Only a fuzzy method's solution has a `fuzzifier`. Its customers have a degree of
membership in every segment, and are assigned to the one with the highest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import id_columns, with_file_columns
from churnlab.data.dataset import Dataset
from churnlab.data.matching import conform_to_dataset
from churnlab.data.outcome import Outcome
from churnlab.data.renamed_id import with_renamed_id
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.explain.drift import find_drift, raise_if_broken
from churnlab.record import Array
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.outcome_rates import (
    outcome_rates_differ,
    with_outcome_rates,
    with_true_rates,
)
from churnlab.segments.rfm.columns import rfm_values
from churnlab.segments.segmenter import AnySegmenter
from churnlab.segments.solutions import SegmentSolution, SweepTables
from churnlab.text import quote_names, unique_name
from churnlab.value.base_rate import without_copied_rate
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workflows.scoring.customers import ScoringModel
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.runs import SegmentRun
from churnlab.workspace.segment_runs import open_current_segment_run
from churnlab.workspace.store import Workspace

_MEMBERSHIP_DECIMALS = 4


@dataclass(frozen=True)
class ChosenSegments:
    """A run's segments at its chosen k, as pages and reports show them.

    Attributes
    ----------
    run : SegmentRun
        The run.
    solution : SegmentSolution
        Its solution at the chosen k. With a `true_rate`, the outcome rates in its profiles are
        those of the real population, and not the file's.
    outcome : Outcome or None
        What the rates are of: the dataset's current outcome, which may be newer than the run.
    true_rate : float or None
        The outcome's rate in the real population, if the analyst has given it.
    rates_differ : bool
        Whether the segments' outcome rates differ by more than chance.
    window : Window or None
        The period that the outcome rates cover, if that is known.
    """

    run: SegmentRun
    solution: SegmentSolution
    outcome: Outcome | None = None
    true_rate: float | None = None
    rates_differ: bool = False
    window: Window | None = None


def open_segment_run(workspace: Workspace, run_id: str) -> SegmentRun:
    """Load a run, and raise `InputError` if it holds a model instead of segments."""
    run = workspace.run(run_id)
    if not isinstance(run, SegmentRun):
        raise InputError(f"{quote_names([run.name])} is a model. Give a run of churnlab segment.")
    return run


def chosen_segments(
    run: SegmentRun, stored: StoredDataset, dataset: Dataset, tables: SweepTables
) -> ChosenSegments:
    """Prepare a run's segments for showing, with the rates of the dataset's current outcome.

    Parameters
    ----------
    run : SegmentRun
        The run.
    stored : StoredDataset
        Its dataset's record, with the current outcome and assumptions.
    dataset : Dataset
        Its dataset's table, with the run's own roles.
    tables : SweepTables
        The run's stored tables.
    """
    solution = run.sweep.solution(run.k)
    segment = tables.segments(run.k)
    roles = stored.roles
    if roles.outcome is None:
        return ChosenSegments(run, with_outcome_rates(solution, segment, None))
    # The rates of RFM groups also cover lapsed customers, whom the labels leave out.
    if roles.outcome != run.request.roles.outcome and not solution.rfm:
        table = dataset.table
        dataset = dataset.memo("with current roles", lambda: Dataset(table, roles), roles)
        solution = with_outcome_rates(solution, segment, dataset.labels)
    true_rate = without_copied_rate(stored.assumptions, dataset.outcome_rate).true_rate
    return ChosenSegments(
        run=run,
        solution=with_true_rates(solution, dataset.outcome_rate, true_rate),
        outcome=roles.outcome,
        true_rate=true_rate,
        rates_differ=outcome_rates_differ(segment, dataset.labels, run.k),
        window=window_of(roles, stored.assumptions),
    )


def open_current_segments(model: ScoringModel) -> ChosenSegments | None:
    """Load the current segments of a model's dataset, or return None if it has none."""
    workspace = model.workspace
    run = open_current_segment_run(workspace, model.dataset_id)
    if run is None:
        return None
    dataset = Dataset(model.dataset.table, run.request.roles)
    return chosen_segments(run, model.stored_dataset, dataset, workspace.sweep_tables(run.id))


def customer_segments(workspace: Workspace, run: SegmentRun, dataset: Dataset) -> pd.DataFrame:
    """List the run's own customers with their segments, under the file's own headings.

    `dataset` has the run's roles. The result has the IDs, the "Segment", a fuzzy method's
    memberships or the scores behind RFM groups, and then the file's other columns.
    """
    return with_file_columns(dataset, segment_figures(workspace, run, dataset))


def segment_figures(workspace: Workspace, run: SegmentRun, dataset: Dataset) -> pd.DataFrame:
    """Return the `titled_segments` of the run's own customers. `dataset` has the run's roles."""
    solution = run.sweep.solution(run.k)
    rows = dataset.current_rows
    memberships = pd.DataFrame(index=rows)
    if solution.fuzzifier:
        segmenter = _load_segmenter(workspace, run, solution)
        memberships = _memberships(segmenter, dataset.features.iloc[rows])
    segment = workspace.sweep_tables(run.id).segments(run.k)[rows]
    return with_rfm_scores(titled_segments(solution, segment, memberships), solution, dataset)


def with_rfm_scores(
    figures: pd.DataFrame, solution: SegmentSolution, dataset: Dataset
) -> pd.DataFrame:
    """Add the scores from 1 to 5 to figures by row of `dataset`, if the segments are RFM groups."""
    if solution.rfm is None:
        return figures
    segmenter = solution.rfm.segmenter
    values = rfm_values(dataset, segmenter.columns).loc[figures.index]
    return figures.join(segmenter.scores(values))


def titled_segments(
    solution: SegmentSolution, segment: Array, memberships: pd.DataFrame
) -> pd.DataFrame:
    """Return each customer's "Segment" and a fuzzy method's memberships, indexed like those."""
    figures = pd.DataFrame({"Segment": _titles(solution, segment).set_axis(memberships.index)})
    if solution.fuzzifier:
        names = [f"Membership of {letter}" for letter in _letters(solution)]
        figures[names] = memberships.round(_MEMBERSHIP_DECIMALS)
    return figures


def assign_segments(
    workspace: Workspace, run: SegmentRun, old: Dataset, table: Table, k: int | None = None
) -> pd.DataFrame:
    """Place the customers of a new file in a run's segments.

    Parameters
    ----------
    workspace : Workspace
        The run's workspace.
    run : SegmentRun
        The run.
    old : Dataset
        The run's own table, with the run's roles.
    table : Table
        The new file. Of a customer's several periods, the latest counts.
    k : int, optional
        The number of segments, if it is not the run's chosen one.

    Returns
    -------
    DataFrame
        A row for each customer, in the file's order: the IDs, the `segment`'s letter, the
        `segment_name`, and a fuzzy method's memberships. A customer who has nothing in any of the
        columns that are used gets no segment.

    Raises
    ------
    InputError
        If one of those columns is missing, or no longer means what it did.
    """
    if k is not None and k not in run.sweep.ks:
        if run.request.is_rfm:
            raise InputError(
                f"This run has the {run.k} RFM groups. Leave out --k, or find segments again with "
                f"--k {k}."
            )
        choices = ", ".join(map(str, run.sweep.ks))
        raise InputError(f"This run has no {k} segments. Choose one of {choices}.")
    solution = run.sweep.solution(k or run.k)
    new, memberships = place_customers(workspace, run, solution, old, table)
    assigned = _assignment_table(solution, memberships.to_numpy(), memberships.index)
    ids = id_columns(with_renamed_id(new, old), "row").iloc[new.current_rows]
    ids = ids.rename(columns=lambda name: unique_name(name, assigned.columns))
    return ids.join(assigned).reset_index(drop=True)


def place_customers(
    workspace: Workspace, run: SegmentRun, solution: SegmentSolution, old: Dataset, table: Table
) -> tuple[Dataset, pd.DataFrame]:
    """Read a new file, and return it with the memberships of those who can be placed, by row."""
    segmenter = _load_segmenter(workspace, run, solution)
    columns = run.request.used_columns
    new = conform_to_dataset(table, old, columns)
    raise_if_broken(find_drift(new, old, columns))
    features = new.features[segmenter.columns].iloc[new.current_rows]
    return new, _memberships(segmenter, features)[features.notna().any(axis=1)]


def _memberships(segmenter: AnySegmenter, features: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(segmenter.customer_memberships(features), features.index, dtype=float)


def _assignment_table(
    solution: SegmentSolution, memberships: Array, index: pd.Index
) -> pd.DataFrame:
    """Return each customer's segment by letter and by name, and a fuzzy method's memberships."""
    letters = np.array(_letters(solution))
    segment = memberships.argmax(axis=1)
    assigned = pd.DataFrame(
        {"segment": letters[segment], "segment_name": np.array(solution.names)[segment]}, index
    )
    if solution.fuzzifier:
        names = [f"membership_{letter}" for letter in letters]
        assigned[names] = memberships.astype(float).round(_MEMBERSHIP_DECIMALS)
    return assigned


def segment_titles(
    workspace: Workspace, run: SegmentRun | None, old: Dataset, later: Table | None
) -> pd.Series:
    """Return the title of each row's segment: in the `later` file, or without one, in `old`.

    Every title is "" if there is no run, or if the run cannot place the later file's customers.
    """
    if run is None:
        return _blank_titles(later or old.table)
    solution = run.sweep.solution(run.k)
    if later is None:
        return _titles(solution, workspace.sweep_tables(run.id).segments(run.k))
    try:
        with_run_roles = Dataset(old.table, run.request.roles)
        new = conform_to_dataset(later, with_run_roles, run.request.used_columns)
        memberships = _load_segmenter(workspace, run, solution).customer_memberships(new.features)
    except InputError:
        return _blank_titles(later)
    return _titles(solution, memberships.argmax(axis=1))


def comparable_segment_runs(run: SegmentRun, runs: Sequence[SegmentRun]) -> list[SegmentRun]:
    """Return the runs whose quality can be compared with `run`'s, in the catalogue's order.

    They use the same columns and rows, and have a solution at `run`'s k. The result has `run`
    itself, and the newest such run of every other clusterer and preset.
    """
    comparable = [
        other
        for other in runs
        if _measuring_space(other) == _measuring_space(run)
        and run.k in other.sweep.ks
        and not other.request.is_rfm
    ]
    comparable.sort(key=lambda other: other.created)
    by_method = {}
    # A later run replaces an earlier one of its method, and `run` comes last so that it stays.
    for other in [*comparable, run]:
        by_method[other.request.method, other.request.preset] = other
    method_order = list(SEGMENT_METHODS)
    return sorted(by_method.values(), key=lambda other: method_order.index(other.request.method))


def _measuring_space(run: SegmentRun) -> object:
    """Return all that decides on which columns and rows a run's quality indices are measured."""
    roles = run.request.roles
    columns = {(column.name, column.role) for column in run.request.used_columns}
    return columns, roles.outcome, roles.period, roles.id_column


def _letters(solution: SegmentSolution) -> list[str]:
    return [SegmentSolution.letter(index) for index in range(solution.k)]


def _titles(solution: SegmentSolution, segment: Array) -> pd.Series:
    """Turn segments' numbers into their titles, such as "B · Big spenders"."""
    return pd.Series(pd.array(solution.titles, dtype="str").take(segment))


def _blank_titles(table: Table) -> pd.Series:
    return pd.Series("", index=table.cells.index)


def _load_segmenter(
    workspace: Workspace, run: SegmentRun, solution: SegmentSolution
) -> AnySegmenter:
    if solution.rfm:
        return solution.rfm.segmenter
    # Workspace formats 1 and 2 stored neither the quality indices nor the segmenters.
    if solution.indices is None:
        raise InputError(
            f"{quote_names([run.name])} was stored without its centres. "
            "Find segments again to assign a file."
        )
    return workspace.segmenter(run.id, solution.k)
