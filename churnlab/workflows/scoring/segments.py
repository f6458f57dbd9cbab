"""Use stored segments: list each customer's, assign a new file, and line up methods for comparison."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2_contingency

from churnlab.campaigns.customer_tables import id_columns, with_file_columns
from churnlab.data.dataset import Dataset
from churnlab.data.matching import conform_to_dataset
from churnlab.data.table import Table
from churnlab.errors import InputError
from churnlab.explain.drift import find_drift, raise_if_broken
from churnlab.record import Array
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.segments.segmenter import Segmenter
from churnlab.segments.solutions import SegmentSolution, SweepTables
from churnlab.text import quote_names, unique_name
from churnlab.value.assumptions import Assumptions
from churnlab.value.base_rate import shift_to_true_rate
from churnlab.value.outcome_window import window_of
from churnlab.window import Window
from churnlab.workspace.records.datasets import Run, SegmentRun, StoredDataset
from churnlab.workspace.store import Workspace


def open_segment_run(workspace: Workspace, run_id: str) -> SegmentRun:
    run = workspace.run(run_id)
    if not isinstance(run, SegmentRun):
        raise InputError(f"{quote_names([run.name])} is a model. Give a run of churnlab segment.")
    return run


@dataclass(frozen=True)
class ChosenSegments:
    """A run's chosen solution, for a reader. With a `true_rate`, its rates are those of the real population.

    They cover the `window`.
    """

    run: SegmentRun
    solution: SegmentSolution
    true_rate: float | None = None
    rates_differ: bool = False
    window: Window | None = None


def chosen_segments(
    run: SegmentRun, stored: StoredDataset, dataset: Dataset, tables: SweepTables
) -> ChosenSegments:
    """`dataset` has the run's roles. Rates differ if a chi-squared test says so at 5%."""
    solution, outcome = run.sweep.solution(run.k), run.request.roles.outcome
    if outcome is None:
        return ChosenSegments(run, solution)
    known = dataset.labels >= 0
    cells = 2 * tables.members[f"segment_{run.k}"].to_numpy(np.intp)[known] + dataset.labels[known]
    counts = np.bincount(cells, minlength=2 * run.k).reshape(-1, 2)
    differ = bool(
        counts.sum(axis=0).all() and chi2_contingency(counts[counts.any(axis=1)]).pvalue < 0.05
    )
    # A true rate belongs to the dataset's current outcome.
    true_rate = stored.assumptions.true_rate if outcome == stored.roles.outcome else None
    window = window_of(
        run.request.roles, stored.assumptions if outcome == stored.roles.outcome else Assumptions()
    )
    rates = (
        p.outcome_rate
        and shift_to_true_rate(np.array(p.outcome_rate), dataset.outcome_rate, true_rate)
        for p in solution.profiles
    )
    profiles = [
        p.replace(outcome_rate=rate) for p, rate in zip(solution.profiles, rates, strict=True)
    ]
    return ChosenSegments(run, solution.replace(profiles=profiles), true_rate, differ, window)


def customer_segments(workspace: Workspace, run: SegmentRun, dataset: Dataset) -> pd.DataFrame:
    """The run's own customers with their segment, their memberships if it is fuzzy, and the file's columns."""
    solution, rows = run.sweep.solution(run.k), dataset.current_rows
    segment = workspace.sweep_tables(run.id).members[f"segment_{run.k}"].to_numpy()[rows]
    figures = pd.DataFrame({"Segment": _titles(solution, segment).set_axis(rows)})
    if solution.fuzzifier:
        shares = _segmenter(workspace, run, solution).customer_memberships(
            dataset.features.iloc[rows]
        )
        figures[[f"Membership of {SegmentSolution.letter(index)}" for index in range(run.k)]] = (
            shares.astype(float).round(4)
        )
    return with_file_columns(dataset, figures)


def assign_segments(
    workspace: Workspace, run: SegmentRun, old: Dataset, table: Table, k: int | None = None
) -> pd.DataFrame:
    """One row for each customer, in input order, at the run's chosen k unless given another.

    Of a customer's periods the latest counts. A customer with nothing in any column that is used gets no segment.
    """
    if k not in (None, *run.sweep.ks):
        raise InputError(
            f"This run has no {k} segments. Choose one of {', '.join(map(str, run.sweep.ks))}."
        )
    solution, columns = run.sweep.solution(k or run.k), run.request.used_columns
    segmenter, new = _segmenter(workspace, run, solution), conform_to_dataset(table, old, columns)
    raise_if_broken(find_drift(new, old, columns))
    frame = new.features[segmenter.columns].iloc[new.current_rows]
    shares, letters = (
        segmenter.customer_memberships(frame),
        np.array([SegmentSolution.letter(i) for i in range(solution.k)]),
    )
    segment = shares.argmax(axis=1)
    found = pd.DataFrame(
        {"segment": letters[segment], "segment_name": np.array(solution.names)[segment]},
        frame.index,
    )
    if solution.fuzzifier:
        found[[f"membership_{letter}" for letter in letters]] = shares.astype(float).round(4)
    ids = (
        id_columns(new, "row")
        .loc[frame.index]
        .rename(columns=lambda name: unique_name(name, found.columns))
    )
    return ids.join(found[frame.notna().any(axis=1)]).reset_index(drop=True)


def current_segment_run(runs: Iterable[Run]) -> SegmentRun | None:
    """The newest search that was asked for by name."""
    searches = sorted(
        (run for run in runs if isinstance(run, SegmentRun)), key=lambda run: run.created
    )
    return min(reversed(searches), key=lambda run: run.request.for_comparison, default=None)


def segment_titles(
    workspace: Workspace, run: SegmentRun | None, old: Dataset, later: Table | None
) -> pd.Series:
    """The segment of each row of the dataset, or of a later file. It is "" where none can be given."""
    if run is not None:
        solution = run.sweep.solution(run.k)
        if later is None:
            return _titles(
                solution, workspace.sweep_tables(run.id).members[f"segment_{run.k}"].to_numpy()
            )
        with suppress(InputError):
            new = conform_to_dataset(
                later, Dataset(old.table, run.request.roles), run.request.used_columns
            )
            shares = _segmenter(workspace, run, solution).customer_memberships(new.features)
            return _titles(solution, shares.argmax(axis=1))
    return pd.Series("", index=(later or old.table).cells.index)


def _titles(solution: SegmentSolution, segment: Array) -> pd.Series:
    return pd.Series(pd.array(solution.titles, dtype="str").take(segment))


def comparable_segment_runs(run: SegmentRun, runs: Sequence[SegmentRun]) -> list[SegmentRun]:
    """The runs that are measured in the same space at `run`'s k: itself, and the newest of each other method."""

    def space(one: SegmentRun) -> object:
        roles = one.request.roles
        return (
            {(c.name, c.role) for c in one.request.used_columns},
            roles.outcome,
            roles.period,
            roles.id_column,
        )

    alike = [other for other in runs if space(other) == space(run) and run.k in other.sweep.ks]
    ordered = [*sorted(alike, key=lambda other: other.created), run]
    newest = {(other.request.method, other.request.preset): other for other in ordered}
    return sorted(
        newest.values(), key=lambda other: list(SEGMENT_METHODS).index(other.request.method)
    )


def _segmenter(workspace: Workspace, run: SegmentRun, solution: SegmentSolution) -> Segmenter:
    if solution.indices is None:
        raise InputError(
            f"{quote_names([run.name])} was stored without its centres. Find segments again to assign a file."
        )
    return workspace.segmenter(run.id, solution.k)
