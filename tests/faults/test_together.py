"""Several tabs and commands at work on one workspace."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pytest

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.errors import InputError, WorkspaceError
from churnlab.progress import Progress
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign, remove_readout
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.training import runs
from churnlab.workspace.store import Workspace
from tests.faults.filled_workspace import CUSTOMERS
from tests.support import on_disk, plan_for, train_request_for, with_shuffled_column


def read_out_from(campaign, seed):
    with on_disk({f"{seed}.csv": with_shuffled_column(CUSTOMERS, seed=seed)}) as files:
        read_out_campaign(Workspace(), campaign, files, ReadoutAnswers())


def test_lists_made_at_once_contact_none_of_each_others_controls(workspace):
    def make(budget):
        while True:
            with suppress(InputError):
                return make_campaign(
                    plan_for(
                        open_model(Workspace(), workspace.runs()[0].id).training_customers,
                        budget=budget,
                    )
                )

    with ThreadPoolExecutor(5) as tabs:
        list(tabs.map(make, range(1000, 1500, 100)))
    held = set()
    for members in map(workspace.campaigns.table, workspace.campaigns.all()):
        assert held.isdisjoint(members["key"])
        held |= set(members["key"][members["control"]])
    assert (len(workspace.campaigns.all()), len(held) > 6) == (6, True)


def test_renaming_in_one_tab_loses_no_readout_from_another(workspace):
    (campaign,) = workspace.campaigns.all()
    with ThreadPoolExecutor(4) as tabs:
        readouts = [tabs.submit(read_out_from, campaign, seed) for seed in range(4)]
        while not all(one.done() for one in readouts):
            workspace.campaigns.update(campaign, name="Renamed")
    latest = workspace.campaigns.get(campaign.id)
    assert (latest.name, sorted(one.file for one in latest.readouts)) == (
        "Renamed",
        [f"{n}.csv" for n in range(4)],
    )


def test_a_readout_is_stored_once_and_a_stale_tab_removes_only_the_one_that_it_shows(workspace):
    latest = partial(workspace.campaigns.get, (campaign := workspace.campaigns.all()[0]).id)
    for _ in range(2):
        read_out_from(campaign, 0)
    shown = latest()
    read_out_from(campaign, 1)
    remove_readout(workspace, shown)
    assert (len(shown.readouts), [one.file for one in latest().readouts]) == (1, ["1.csv"])


def test_a_page_can_tell_that_a_job_came_and_went(workspace):
    before = workspace.jobs.fingerprint()
    workspace.jobs.request_stop(
        workspace.jobs.submit(train_request_for(workspace.datasets()[0])).id
    )
    assert (workspace.jobs.active(), workspace.jobs.fingerprint() == before) == ([], False)


@pytest.mark.parametrize("stage", ["Setting test rows aside", "Saving"])
def test_a_command_whose_dataset_is_deleted_says_so_and_leaves_nothing(workspace, stage):
    (stored,) = workspace.datasets()

    class Deleting(Progress):
        def update(self, **changes):
            if changes.get("stage") == stage:
                workspace.delete_dataset(stored.id)
            super().update(**changes)

    with pytest.raises(WorkspaceError, match="has been deleted"):
        runs.run_training(
            workspace, train_request_for(stored, model="logistic", trials=1), Deleting()
        )
    assert [*workspace.folder.glob("datasets/*"), *workspace.folder.glob("scratch/*")] == []
