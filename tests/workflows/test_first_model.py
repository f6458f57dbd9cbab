"""A first model stands in while Auto searches, and what is made with it goes on naming it."""

import pytest

from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.training.runs import run_request
from tests.support import plan_for, store_dataset, train_request_for

pytestmark = pytest.mark.slow


class AtFirstModel(Progress):
    """Does something at the moment at which the first model has been stored."""

    def __init__(self, act):
        super().__init__()
        self.act = act

    def update(self, **changes):
        super().update(**changes)
        if changes.get("has_first_model"):
            self.act()


def test_a_list_from_the_first_model_keeps_naming_it(workspace, customers):
    stored = store_dataset(workspace, customers)

    def make_a_list():
        (first,) = workspace.runs()
        assert first.models[0].assessment.beats_chance
        make_campaign(plan_for(open_model(workspace, first.id).training_customers, budget=200))

    request = train_request_for(stored, trials=4)
    final = run_request(workspace, request, AtFirstModel(make_a_list))
    assert [run.name for run in workspace.runs()] == ["Auto"]
    assert workspace.damaged_folders() == []
    (campaign,) = workspace.campaigns.all()
    assert (campaign.proposal.run, campaign.proposal.model_name) == (
        final.replaces,
        "Auto (first model)",
    )
    members = workspace.campaigns.table(campaign)
    first_scores = open_model(workspace, final.replaces).predictions["probability"]
    assert members["probability"].tolist() == pytest.approx(first_scores[members["row"]].tolist())

    # With a model to show, a later search stores no first one, and finds the same.
    again = run_request(workspace, request, AtFirstModel(pytest.fail))
    assert again.models[0].assessment == final.models[0].assessment
    workspace.delete_run(final.id)
    assert workspace.runs() == [again]


def test_the_first_model_stays_if_the_search_dies(workspace, customers):
    def die():
        raise MemoryError

    with pytest.raises(MemoryError):
        run_request(
            workspace, train_request_for(store_dataset(workspace, customers)), AtFirstModel(die)
        )
    (run,) = workspace.runs()
    assert open_model(workspace, run.id).training_customers.probability.std() > 0.05
