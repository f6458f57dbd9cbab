"""The `runs` command, which lists what is stored, and `models`, which lists the catalogues."""

from functools import partial
from typing import Any

import click

from churnlab.cli.terminal import json_option, print_json, print_table, print_warning
from churnlab.data.table import Memo
from churnlab.errors import ChurnlabError
from churnlab.models.catalogue import MODELS
from churnlab.models.entry import ModelEntry
from churnlab.search.optimizers import OPTIMIZERS, Optimizer
from churnlab.segments.catalogue import METHOD_DESCRIPTIONS, MethodDescription
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workflows.campaigns.contact_list import current_campaign
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.records.runs import Run, SegmentRun
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.store import Workspace

_UPLIFT_RESULTS = {True: "Effects differ", False: "One effect for all"}


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the stored runs and campaigns, oldest first."""
    workspace = Workspace()
    for folder in workspace.damaged_folders():
        print_warning(f"{folder} is damaged, and is not listed.")
    # What belongs to a damaged dataset is not listed either.
    dataset_names = {dataset.id: dataset.name for dataset in workspace.datasets()}
    stored_runs = [run for run in workspace.runs() if run.request.dataset in dataset_names]
    campaigns = _as_they_stand(
        workspace,
        [
            campaign
            for campaign in workspace.campaigns.undamaged()
            if campaign.dataset in dataset_names
        ],
    )
    tests = [run for run in workspace.uplift_runs.undamaged() if run.dataset in dataset_names]
    if as_json:
        print_json(
            {
                "runs": [_run_json(run, dataset_names[run.request.dataset]) for run in stored_runs],
                "campaigns": [
                    _campaign_json(campaign, dataset_names[campaign.dataset])
                    for campaign in campaigns
                ],
                "uplift_runs": [_uplift_json(run, dataset_names[run.dataset]) for run in tests],
            }
        )
    elif stored_runs or campaigns or tests:
        rows = [
            _table_row(run, dataset_names[run.request.dataset], _run_result(run))
            for run in stored_runs
        ]
        rows += [
            _table_row(campaign, dataset_names[campaign.dataset], _campaign_result(campaign))
            for campaign in campaigns
        ]
        rows += [
            _table_row(run, dataset_names[run.dataset], _UPLIFT_RESULTS[run.found]) for run in tests
        ]
        print_table(["Run or campaign", "Name", "Dataset", "Created", "Result"], rows)
    else:
        click.echo("No runs yet. Start with: churnlab train FILE")


def _as_they_stand(workspace: Workspace, campaigns: list[Campaign]) -> list[Campaign]:
    """The campaigns without the contacts who have been withdrawn, as far as that can be told."""
    # Lists that were drawn one after another mostly share their file, which is then opened once.
    last_opened = Memo()
    current = []
    for campaign in campaigns:
        proposal = campaign.proposal
        open_file = partial(open_campaign_dataset, workspace, campaign)
        try:
            dataset = last_opened(
                "file", open_file, (campaign.dataset, proposal.table_hash, proposal.roles)
            )
            current.append(current_campaign(workspace, campaign, dataset))
        except ChurnlabError:
            # Damage elsewhere in the workspace has been warned of, and must not hide this campaign.
            current.append(campaign)
    return current


def _run_json(run: Run, dataset_name: str) -> dict[str, Any]:
    common = {
        "run": run.id,
        "name": run.name,
        "kind": run.kind,
        "dataset": dataset_name,
        "created": run.created.isoformat(),
    }
    if isinstance(run, SegmentRun):
        return {**common, "k": run.k, "silhouette": run.sweep.solution(run.k).silhouette}
    return {
        **common,
        "model": run.request.model,
        # A run's first model is the one that was asked for. The others are there for comparison.
        "metrics": run.models[0].assessment.test,
        "trials": len(run.trials),
    }


def _campaign_json(campaign: Campaign, dataset_name: str) -> dict[str, Any]:
    readout = campaign.latest_readout
    return {
        "campaign": campaign.id,
        "name": campaign.name,
        "dataset": dataset_name,
        "created": campaign.created.isoformat(),
        "contacts": campaign.proposal.forecast.contacts,
        "controls": campaign.proposal.forecast.controls,
        "released": campaign.released,
        "verdict": readout.effect.verdict if readout else None,
    }


def _uplift_json(run: UpliftRun, dataset_name: str) -> dict[str, Any]:
    return {
        "run": run.id,
        "name": run.name,
        "dataset": dataset_name,
        "created": run.created.isoformat(),
        "found": run.found,
    }


def _table_row(record: Run | Campaign | UpliftRun, dataset_name: str, result: str) -> list[str]:
    local_time = f"{record.created.astimezone():%Y-%m-%d %H:%M}"
    return [record.id, record.name, dataset_name, local_time, result]


def _run_result(run: Run) -> str:
    if isinstance(run, SegmentRun):
        return f"{run.k} segments"
    return f"Test AUC {run.models[0].assessment.test['roc_auc']:.3f}"


def _campaign_result(campaign: Campaign) -> str:
    if campaign.latest_readout:
        return campaign.latest_readout.effect.verdict_label
    return f"{campaign.proposal.forecast.contacts:,} contacts"


@click.command()
@json_option
def models(as_json: bool) -> None:
    """List the models, optimizers and segment methods."""
    if as_json:
        print_json(
            {
                "models": [_model_json(entry) for entry in MODELS.values()],
                "optimizers": [_entry_json(entry) for entry in OPTIMIZERS.values()],
                "segment_methods": [_entry_json(entry) for entry in METHOD_DESCRIPTIONS.values()],
            }
        )
        return
    rows = [("--model", entry.name, entry.summary) for entry in MODELS.values()]
    rows += [("--optimizer", entry.name, entry.summary) for entry in OPTIMIZERS.values()]
    rows += [("--method", entry.name, entry.summary) for entry in METHOD_DESCRIPTIONS.values()]
    print_table(["Option", "Name", "What it does"], rows)


def _entry_json(entry: ModelEntry | Optimizer | MethodDescription) -> dict[str, Any]:
    return {"name": entry.name, "label": entry.label, "summary": entry.summary}


def _model_json(entry: ModelEntry) -> dict[str, Any]:
    return {
        **_entry_json(entry),
        "ranges": {dimension.name: dimension.describe() for dimension in entry.learner.space},
        "baselines": entry.baselines,
        "presets": ["quick", "paper"] if entry.paper_preset else ["quick"],
    }
