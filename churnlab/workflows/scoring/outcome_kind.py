"""Apply a command's answer to whether a model's outcome is a loss or a gain."""

from dataclasses import replace

from churnlab.data.dataset import Dataset
from churnlab.data.outcome import OutcomeKind
from churnlab.errors import InputError
from churnlab.workflows.datasets.outcome_kind import store_outcome_kind
from churnlab.workflows.scoring.customers import ScoringModel


def model_with_kind(model: ScoringModel, kind: OutcomeKind | None) -> ScoringModel:
    """Return the model with its outcome as a loss or a gain, and store that with its dataset.

    Without a `kind`, the model is returned as it is. Its probabilities are the same either way.

    Raises
    ------
    InputError
        If the outcome is worked out from dates, and is of the other kind.
    """
    if kind is None or kind == model.outcome.stated_kind:
        return model
    dataset = model.dataset
    if dataset.source.is_built:
        raise InputError(
            f"This file's outcome is worked out from its dates, and is a {model.outcome.kind}. "
            "Leave --kind out."
        )
    outcome = model.outcome.with_kind(kind)
    store_outcome_kind(model.workspace, model.dataset_id, outcome)
    return replace(model, dataset=Dataset(dataset.table, dataset.schema.replace(outcome=outcome)))
