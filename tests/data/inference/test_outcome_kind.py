"""An outcome that does not say what it is counts as neither a loss nor a gain until she says so."""

import numpy as np
import pytest

from churnlab.data.origin import ReadOptions
from churnlab.errors import AmbiguousInputError
from churnlab.progress import Progress
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.valuation import value_scored_customers
from tests.support import dataset_of, on_disk, trained_model


@pytest.fixture
def unnamed(customers):
    return customers.rename(columns={"Churn": "y"})


def store_with(workspace, frame, **options):
    """Store a file as `churnlab train` would with these options."""
    with on_disk({"customers.csv": frame}) as files:
        spec = DatasetSpec(files, ReadOptions(), **options)
        return spec.store(workspace, *spec.read())


@pytest.mark.parametrize(
    ("name", "yes", "no", "verb"),
    [
        ("y", "yes", "no", "had the outcome"),
        ("Target", "1", "0", "had the outcome"),
        ("wynik", "tak", "nie", "had the outcome"),
        ("y", "Churned", "Stayed", "left"),
        ("y", "bought", "ignored", "bought"),
        ("Exited", "1", "0", "left"),
    ],
)
def test_the_headline_says_no_more_than_the_file(customers, name, yes, no, verb):
    left = customers.pop("Churn") == "Yes"
    frame = customers.assign(**{name: np.where(left, yes, no)})
    dataset = dataset_of(frame, target=name, positive=yes)
    assert dataset.source.headline(dataset).title == f"{left.sum()} of 1,200 customers have {verb}"


@pytest.mark.slow
def test_amounts_wait_for_the_answer_and_the_model_does_not(workspace, unnamed):
    model = trained_model(workspace, unnamed, left_within=None)
    lifetime = model.assumptions.replace(source=AmountSource(constant=500, period="lifetime"))
    with pytest.raises(AmbiguousInputError, match="Is “Yes” in “y” a loss or a gain") as question:
        value_scored_customers(model.training_customers, lifetime)
    assert question.value.setting == "kind"

    store_with(workspace, unnamed, kind="gain")
    answered = open_model(workspace, model.run.id).training_customers
    assert value_scored_customers(answered, lifetime).basis == "gain"
    assert answered.probability.tolist() == model.training_customers.probability.tolist()


@pytest.mark.slow
def test_saying_when_they_left_says_that_it_is_a_loss(workspace, unnamed):
    model = trained_model(workspace, unnamed, left_within=None)
    model = model_for_left_within(model, 3, ReadOptions(), Progress())
    assert value_scored_customers(model.training_customers, model.assumptions).basis == "own rate"
    assert workspace.datasets()[0].roles.outcome.words.positive == "Left"
    assert workspace.datasets()[0].assumptions.left_within == 3


def test_a_command_stores_its_answer_and_a_command_without_one_keeps_it(workspace, unnamed):
    store_with(workspace, unnamed)
    store_with(workspace, unnamed, left_within=3)
    store_with(workspace, unnamed)
    (stored,) = workspace.datasets()
    assert stored.roles.outcome.words.positive == "Left"
    assert stored.assumptions.left_within == 3
    store_with(workspace, unnamed, kind="gain")
    assert workspace.datasets()[0].roles.outcome.words.positive == "Bought"
