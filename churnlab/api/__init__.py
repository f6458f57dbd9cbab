"""churnlab from Python, with a function for each step of the work. docs/python.md has examples.

Each function reads its data as the Data page would. Runs and campaigns are stored in the
workspace, where the dashboard shows them. A mistake in a file or a setting raises
`churnlab.errors.ChurnlabError`, whose message names the cause and the repair. A reason to doubt
a result is issued as a `churnlab.errors.ChurnlabWarning`.
"""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from churnlab.api.arguments import (
    Data,
    ReadSettings,
    as_files,
    as_tuple,
    checked_kind,
    checked_left_within,
    checked_read_options,
    places_of,
    with_index_of,
)
from churnlab.api.customers import read_customers, warn_about_figures
from churnlab.api.effects import uplift
from churnlab.api.lists import campaign
from churnlab.api.outlooks import Forecasted, forecast, trends
from churnlab.api.projects import Refreshed, refresh
from churnlab.api.trained import Trained
from churnlab.data.outcome import OutcomeKind
from churnlab.errors import InputError
from churnlab.progress import Progress
from churnlab.report.trend_tables import Trends
from churnlab.report.uplift_tables import Uplift
from churnlab.segments.catalogue import MAX_SEGMENTS, METHOD_DESCRIPTIONS
from churnlab.text import quote_names
from churnlab.value.assumptions import LeftWithin
from churnlab.value.outcome_window import window_of
from churnlab.workflows.campaigns.effects import find_uplift_run, score_effects
from churnlab.workflows.datasets.projects import find_project
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.projects.retraining import store_in_project
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.scores import score_table
from churnlab.workflows.scoring.segments import customer_segments
from churnlab.workflows.training.requests import (
    choose_segment_method,
    segment_columns,
    train_requests,
)
from churnlab.workflows.training.runs import run_segmentation, run_training
from churnlab.workspace.records.requests import SegmentRequest
from churnlab.workspace.store import Workspace

__all__ = [
    "Forecasted",
    "Refreshed",
    "Trained",
    "Trends",
    "Uplift",
    "campaign",
    "forecast",
    "refresh",
    "score",
    "segment",
    "train",
    "trends",
    "uplift",
]


def train(
    data: Data,
    *,
    target: str | None = None,
    positive: object = None,
    exclude: str | Sequence[str] = (),
    model: str = "auto",
    budget: float | None = None,
    trials: int | None = None,
    seed: int = 0,
    kind: OutcomeKind | None = None,
    left_within: LeftWithin | None = None,
    start: str | None = None,
    end: str | None = None,
    as_of: date | str | None = None,
    window: int | None = None,
    project: str | None = None,
    read: ReadSettings | None = None,
) -> Trained:
    """Tune and test a model, and store it, as ``churnlab train`` does.

    Parameters
    ----------
    data : DataFrame, dict of DataFrames, path or list of paths
        A table of customers, subscriptions, or a log of purchases or invoices. Several files are
        stacked, joined or linked, and so are the frames of a dict, whose keys name the tables. A
        DataFrame's index is read as a column if it has a name. A path may be that of an SQLite or
        a DuckDB file, or a database's URL.
    target : str, optional
        The outcome column. By default it is found by its name and its values.
    positive : object, optional
        The value in that column which marks the outcome, such as ``"Yes"``, ``1`` or ``True``. It
        is needed only where the values leave a doubt.
    exclude : str or list of str, optional
        Columns that the model must not read. IDs and columns that give the outcome away are left
        out in any case.
    model : str, default "auto"
        The kind of model. ``churnlab models`` lists them.
    budget : float, optional
        The time allowed, in seconds. By default it is 60, or 120 for a paper's system.
    trials : int, optional
        How many candidates to try. Without `budget`, there is then no time limit.
    seed : int, default 0
        Fixes the random choices of the search and of the model.
    kind : "loss" or "gain", optional
        What the outcome is for the business. Amounts of money need this if the column does not
        say, as one named ``y`` does not.
    left_within : float or "ever", optional
        For a table with a churn flag, the number of months within which its leavers left, or
        ``"ever"`` for at any time. Amounts of money need this.
    start, end : str, optional
        In subscriptions, the columns with the day of joining and the day of leaving. By default
        they are found by their names and their values.
    as_of : datetime.date or str, optional
        The day of the export, such as ``"2025-03-31"``. By default it follows from the dates.
    window : int, optional
        For data with dates, the number of days that a probability is to cover.
    project : str, optional
        The name of the project that the data starts, or continues with all its earlier choices.
        Where the data was read from becomes the source for `refresh`.
    read : dict, optional
        How to read the data, such as ``{"sheet": "March", "currency": {"EUR": 1, "JPY": 0.006}}``.
        The keys are the command line's options for reading a file, with underscores, and with
        ``date_column`` for ``--date``. An error about an ambiguous file has the key that answers
        it in ``setting``, and the possible values in ``choices``.

    Returns
    -------
    Trained
        The run's ID, and the model's figures on the test rows.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If the data cannot be read, has no usable outcome, or does not fit the settings.
    """
    workspace = Workspace()
    # The budget's clock starts here, so that it covers reading the data too.
    progress = Progress()
    read_options = checked_read_options(
        read, start_column=start, end_column=end, as_of=as_of, window=window
    )
    left_within = checked_left_within(left_within)

    earlier = find_project(workspace, project) if project else None
    if earlier and earlier.origin:
        read_options = earlier.origin.with_same_tables(read_options)

    with as_files(workspace, data, read_options) as files:
        spec = DatasetSpec(
            files,
            read_options,
            target=target,
            positive=() if positive is None else (str(positive),),
            kind=checked_kind(kind),
            exclude=as_tuple(exclude),
            left_within=left_within,
            places=places_of(data),
        )
        if earlier:
            spec = spec.continuing(earlier)
        upload, dataset = spec.read()
        # A table without an outcome is refused before it is stored.
        dataset.schema.required_outcome()
        if project:
            stored = store_in_project(workspace, project, spec, upload, dataset)
        else:
            stored = spec.store(workspace, upload, dataset)

    (request,) = train_requests(
        stored, model, with_baselines=False, budget=budget, trials=trials, seed=seed
    )
    run = run_training(workspace, request, progress, dataset=dataset)
    trained_model = open_model(workspace, run.id, open_dataset=lambda *_: dataset)
    warn_about_figures(trained_model.training_customers, with_amounts=False)
    assessment = run.models[0].assessment
    outcome_window = window_of(dataset.schema, stored.assumptions)
    return Trained(
        run=run.id,
        metrics=assessment.test,
        intervals=assessment.intervals,
        beats_chance=assessment.beats_chance,
        window_days=outcome_window.whole_days if outcome_window else None,
        as_of=dataset.as_of,
    )


def score(
    run: str,
    data: Data,
    *,
    reasons: bool = False,
    accept_changes: bool = False,
    read: ReadSettings | None = None,
) -> pd.DataFrame:
    """Give each customer's probability of the outcome, as ``churnlab score`` does.

    Parameters
    ----------
    run : str
        The ID of a stored run, such as `Trained.run`.
    data : DataFrame, dict of DataFrames, path or list of paths
        The customers, in the form that the run learned from. The outcome may be absent.
    reasons : bool, default False
        Whether to add each active customer's reasons, which takes longer.
    accept_changes : bool, default False
        Whether to go on even though a column seems emptied, recoded or in another unit.
    read : dict, optional
        How to read the data, as in `train`.

    Returns
    -------
    pandas.DataFrame
        A row for each customer, in the order of `data`, with the ID, the ``probability`` and the
        ``status``. Where they are known, it also has ``window_days``, the ``value`` and the
        ``probability_at_true_rate``. A DataFrame's index is kept, unless it is a log or rows such
        as totals were skipped. For a run of `uplift`, it has the ``best_arm``, its ``effect``, and
        whether the customer is ``like_tested``.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If there is no such run, or the data lacks a column or no longer fits the model.
    """
    workspace = Workspace()
    if uplift_run := find_uplift_run(workspace, run):
        options = checked_read_options(read)
        with as_files(workspace, data, options) as files:
            dataset, effects = score_effects(workspace, uplift_run, files, options, accept_changes)
        return with_index_of(data, dataset, effects)
    model = open_model(workspace, run)
    customers = read_customers(model, data, accept_changes, read)
    warn_about_figures(customers)
    return with_index_of(data, customers.dataset, score_table(customers, reasons))


def segment(
    data: Data,
    *,
    k: int | None = None,
    method: str | None = None,
    columns: str | Sequence[str] = (),
    seed: int = 0,
    read: ReadSettings | None = None,
) -> pd.DataFrame:
    """Group the customers into segments, and store the run, as ``churnlab segment`` does.

    Parameters
    ----------
    data : DataFrame, dict of DataFrames, path or list of paths
        The customers, in any form that `train` takes. They need no outcome.
    k : int, optional
        The number of segments, from 2 to 12. By default the best number from 2 to 9 is taken.
    method : str, optional
        The method. ``churnlab segment --help`` lists them. The default is "kmeans", but "rfm" for
        a purchase log without `k` or `columns`.
    columns : str or list of str, optional
        The columns to segment on. By default they are all the features that suit segments.
    seed : int, default 0
        Fixes the method's random choices.
    read : dict, optional
        How to read the data, as in `train`.

    Returns
    -------
    pandas.DataFrame
        A row for each customer, with the ID, the ``Segment``, a fuzzy method's memberships or
        the RFM scores, and the other columns of `data`. A DataFrame's index is kept, as in `score`.

    Raises
    ------
    churnlab.errors.ChurnlabError
        If the data cannot be read, or does not fit the settings.
    """
    if method is not None and method not in METHOD_DESCRIPTIONS:
        raise InputError(
            f"There is no method {quote_names([method])}. "
            f"Choose one of {quote_names(METHOD_DESCRIPTIONS, max_names=20)}."
        )
    if k is not None and not 2 <= k <= MAX_SEGMENTS:
        raise InputError(f"k is {k}. Give a number of segments from 2 to {MAX_SEGMENTS}.")

    workspace = Workspace()
    options = checked_read_options(read)
    with as_files(workspace, data, options) as files:
        spec = DatasetSpec(files, options)
        upload, dataset = spec.read()
        chosen_columns = segment_columns(dataset.schema, as_tuple(columns))
        method = choose_segment_method(dataset.schema, method, bool(k or chosen_columns))
        stored = spec.store(workspace, upload, dataset)

    request = SegmentRequest(
        dataset=stored.id,
        roles=stored.roles,
        method=method,
        columns=chosen_columns or None,
        seed=seed,
    )
    if k is not None:
        request = request.replace(smallest_k=k, largest_k=k)
    run = run_segmentation(workspace, request, Progress(), dataset)
    return with_index_of(data, dataset, customer_segments(workspace, run, dataset))
