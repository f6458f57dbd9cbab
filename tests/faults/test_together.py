"""Several tabs and commands work on one workspace at once, and lose nothing of each other's."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.errors import InputError, WorkspaceError
from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign, remove_readout
from churnlab.workflows.training.runs import run_training
from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import (
    CUSTOMERS,
    check_that_no_list_has_earlier_controls,
    training_customers,
)
from tests.support import on_disk, plan_for, train_request_for, with_shuffled_column


def read_out(campaign, seed):
    """Read a campaign out as another tab would, from a file that is named after the seed."""
    with on_disk({f"{seed}.csv": with_shuffled_column(CUSTOMERS, seed=seed)}) as files:
        read_out_campaign(Workspace(), campaign, files, ReadoutAnswers())


@pytest.mark.slow
def test_lists_made_at_once_contact_none_of_each_others_controls(workspace):
    def make_list(budget):
        # A plan is refused if another list was made in the meantime, so the tab plans again.
        while True:
            with suppress(InputError):
                return make_campaign(plan_for(training_customers(Workspace()), budget=budget))

    with ThreadPoolExecutor(5) as tabs:
        list(tabs.map(make_list, range(1000, 1500, 100)))
    controls = check_that_no_list_has_earlier_controls(workspace)
    assert len(workspace.campaigns.all()) == 6
    assert len(controls) > 6


@pytest.mark.slow
def test_renaming_in_one_tab_loses_no_readout_from_another(workspace):
    (campaign,) = workspace.campaigns.all()
    with ThreadPoolExecutor(4) as tabs:
        futures = [tabs.submit(read_out, campaign, seed) for seed in range(4)]
        while not all(future.done() for future in futures):
            workspace.campaigns.update(campaign, name="Renamed")
    latest = workspace.campaigns.get(campaign.id)
    assert latest.name == "Renamed"
    files = sorted(readout.file for readout in latest.readouts)
    assert files == ["0.csv", "1.csv", "2.csv", "3.csv"]


def test_a_readout_is_stored_once_and_a_stale_tab_removes_only_the_one_that_it_shows(workspace):
    (campaign,) = workspace.campaigns.all()
    read_out(campaign, 0)
    read_out(campaign, 0)
    in_stale_tab = workspace.campaigns.get(campaign.id)
    assert len(in_stale_tab.readouts) == 1

    read_out(campaign, 1)
    remove_readout(workspace, in_stale_tab)
    latest = workspace.campaigns.get(campaign.id)
    assert [readout.file for readout in latest.readouts] == ["1.csv"]


def test_a_page_can_tell_that_a_job_came_and_went(workspace):
    before = workspace.jobs.fingerprint()
    job = workspace.jobs.submit(train_request_for(workspace.datasets()[0]))
    workspace.jobs.request_stop(job.id)
    assert workspace.jobs.active() == []
    assert workspace.jobs.fingerprint() != before


@pytest.mark.parametrize("stage", ["Setting test rows aside", "Saving"])
def test_a_command_whose_dataset_is_deleted_says_so_and_leaves_nothing(workspace, stage):
    (stored,) = workspace.datasets()

    class DeleteAtStage(Progress):
        def update(self, **changes):
            if changes.get("stage") == stage:
                workspace.delete_dataset(stored.id)
            super().update(**changes)

    request = train_request_for(stored, model="logistic", trials=1)
    with pytest.raises(WorkspaceError, match="has been deleted"):
        run_training(workspace, request, DeleteAtStage())
    assert [*workspace.folder.glob("datasets/*"), *workspace.folder.glob("scratch/*")] == []
