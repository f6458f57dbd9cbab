"""Find the reasons to act on for a file's customers: those on a list, or any others."""

from collections.abc import Callable, Iterable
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


def informative_columns(model: ScoringModel, names: Iterable[str]) -> set[str]:
    """Return those of the named columns whose link with the outcome is more than noise."""
    memo = model.training_customers.memo
    columns = {name for name in names if name in model.dataset.features}
    informative = memo("informative by values", lambda: _test_values(model))
    # The second test explains many customers, which takes some models long. It is seldom needed
    # for one customer.
    if not columns <= informative:
        by_contributions = memo("informative by contributions", lambda: _test_contributions(model))
        informative = informative | by_contributions
    return columns & informative


def _find_reasons(
    customers: ScoredCustomers, rows: Array, on_progress: ProgressCallback
) -> pd.DataFrame:
    """Return a row for each reason of each of these customers, as `describe_reasons` gives it."""
    if not len(rows):
        strong = strong_contributions(pd.DataFrame(), np.empty(0))
        return describe_reasons(strong, customers.dataset, customers.model.dataset)

    def strong_in(batch: Array) -> pd.DataFrame:
        by_column = explain_scores(customers, batch, None).by_column
        return strong_contributions(by_column, customers.probability[batch])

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
    informative = informative_columns(customers.model, strong["column"].unique())
    strong = strong[strong["column"].isin(informative)]
    return describe_reasons(strong, customers.dataset, customers.model.dataset)


def _test_values(model: ScoringModel) -> set[str]:
    rows = subsample_rows(_independent_rows(model), _VALUE_TEST_ROWS)
    labels = model.dataset.labels[rows]
    columns = model.dataset.features.items()
    return {name for name, values in columns if outcome_differs_by(values.iloc[rows], labels)}


def _test_contributions(model: ScoringModel) -> set[str]:
    rows = subsample_rows(_independent_rows(model), _CONTRIBUTION_TEST_ROWS)
    labels = model.dataset.labels[rows]
    explained = explain_scores(model.training_customers, rows, None)
    probability = explained.total
    return {
        name
        for name, contribution in explained.by_column.items()
        if improves_scores(contribution.to_numpy(), probability, labels)
    }


def _independent_rows(model: ScoringModel) -> Array:
    """Draw one labelled row for each customer and outcome.

    A customer's monthly rows would otherwise count as many witnesses to one chance link.
    """
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(model.split.labelled))
    customer_and_outcome = 2 * model.split.customer[shuffled] + model.dataset.labels[shuffled]
    _, first_positions = np.unique(customer_and_outcome, return_index=True)
    return np.sort(shuffled[first_positions])
