"""Find the reasons to act on for a file's customers: those on a list, or any others."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from churnlab.data.sampling import subsample_rows
from churnlab.explain.noise import improves_scores, outcome_differs_by
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.explain.top_reasons import (
    CustomerReasons,
    arrange_reasons,
    describe_reasons,
    strong_contributions,
)
from churnlab.models.parallel import PARALLEL_FOLDS
from churnlab.record import Array
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.explanations import explain_scores

# It is called with the share of the work that is done.
ProgressCallback = Callable[[float], object]

# The number of customers whose reasons one thread works out at a time.
_BATCH_ROWS = 500
# The most rows on which columns are tested for noise: by their values, and by their contributions.
_VALUE_TEST_ROWS = 50_000
_CONTRIBUTION_TEST_ROWS = 1_000
# The reasons of a plan that is not a list yet are counted on at most this many of its contacts.
_PREVIEW_CONTACTS = 500


def top_reasons(
    customers: ScoredCustomers,
    rows: Array,
    choices: ReasonChoices | None = None,
    as_list: bool = False,
    on_progress: ProgressCallback = lambda done: None,
) -> CustomerReasons:
    """Give each customer's reasons, such as "Support calls: 9 (usually 1)", and their actions.

    Parameters
    ----------
    customers : ScoredCustomers
        A file's customers, with the model that scored them.
    rows : ndarray
        The positions in that file of the customers to explain.
    choices : ReasonChoices, optional
        What the firm can change, and the actions. By default they are the dataset's stored ones.
    as_list : bool
        Whether these customers form a contact list, on which nearly all may share a reason.
    on_progress : callable, optional
        It is called now and then, in the caller's thread, with the share that is done.
    """
    choices = choices or customers.model.stored_dataset.reason_choices
    reasons = _find_reasons(customers, rows, on_progress)
    return arrange_reasons(reasons, rows, customers.dataset.schema, choices, as_list)


def preview_reasons(
    customers: ScoredCustomers, contact_rows: Array, choices: ReasonChoices
) -> CustomerReasons:
    """Give the reasons of a sample of a list's contacts. With other `choices`, it is then quick."""
    rows = subsample_rows(np.sort(contact_rows), _PREVIEW_CONTACTS)
    reasons = customers.memo(
        "preview of reasons",
        lambda: _find_reasons(customers, rows, lambda done: None),
        depends_on=rows.tolist(),
    )
    return arrange_reasons(reasons, rows, customers.dataset.schema, choices, as_list=True)


def informative_columns(model: ScoringModel) -> set[str]:
    """Return the names of the columns whose link with the outcome is more than noise."""
    return model.training_customers.memo("informative columns", lambda: _test_columns(model))


def _find_reasons(
    customers: ScoredCustomers, rows: Array, on_progress: ProgressCallback
) -> pd.DataFrame:
    """Return a row for each reason of each of these customers, as `describe_reasons` gives it."""
    if not len(rows):
        strong = strong_contributions(pd.DataFrame(), np.empty(0), ())
        return describe_reasons(strong, customers.dataset, customers.model.dataset)
    on_progress(0)
    informative = informative_columns(customers.model)

    def strong_in(batch: Array) -> pd.DataFrame:
        by_column = explain_scores(customers, batch, None).by_column
        return strong_contributions(by_column, customers.probability[batch], informative)

    starts = range(0, len(rows), _BATCH_ROWS)
    parts = []
    pool = ThreadPoolExecutor(PARALLEL_FOLDS)
    try:
        futures = [pool.submit(strong_in, rows[start : start + _BATCH_ROWS]) for start in starts]
        for start, future in zip(starts, futures, strict=True):
            on_progress(start / len(rows))
            parts.append(future.result())
    finally:
        # `on_progress` raises when the analyst leaves the page. Waiting batches are then dropped.
        pool.shutdown(cancel_futures=True)
    strong = pd.concat(parts, ignore_index=True)
    return describe_reasons(strong, customers.dataset, customers.model.dataset)


def _test_columns(model: ScoringModel) -> set[str]:
    features = model.dataset.features
    labels = model.dataset.labels
    independent_rows = _independent_rows(model)

    rows = subsample_rows(independent_rows, _VALUE_TEST_ROWS)
    names = {
        name for name in features if outcome_differs_by(features[name].iloc[rows], labels[rows])
    }
    rows = subsample_rows(independent_rows, _CONTRIBUTION_TEST_ROWS)
    explained = explain_scores(model.training_customers, rows, None)
    probability = explained.total
    for name, contribution in explained.by_column.items():
        if name in features and improves_scores(contribution.to_numpy(), probability, labels[rows]):
            names.add(name)
    return names


def _independent_rows(model: ScoringModel) -> Array:
    """Draw one labelled row for each customer and outcome.

    A customer's monthly rows would otherwise count as many witnesses to one chance link.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(model.split.labelled))
    customer_and_outcome = 2 * model.split.customer[shuffled] + model.dataset.labels[shuffled]
    _, first_positions = np.unique(customer_and_outcome, return_index=True)
    return np.sort(shuffled[first_positions])
