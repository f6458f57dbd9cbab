"""Commands that list what there is: runs and models."""

from typing import Any

import click

from churnlab.cli.terminal import json_option, print_json, print_table
from churnlab.models.catalogue import MODELS
from churnlab.search.optimizers import OPTIMIZERS
from churnlab.segments.catalogue import SEGMENT_METHODS
from churnlab.workspace.records.datasets import Campaign, Run, SegmentRun
from churnlab.workspace.store import Workspace


@click.command()
@json_option
def runs(as_json: bool) -> None:
    """List the stored runs and campaigns, oldest first."""
    workspace = Workspace()
    for folder in workspace.damaged_folders():
        click.echo(f"Warning: {folder} is damaged, and is not listed.", err=True)
    datasets = {dataset.id: dataset.name for dataset in workspace.datasets()}
    found = [
        (run, datasets[run.request.dataset])
        for run in workspace.runs()
        if run.request.dataset in datasets
    ]
    made = [
        (one, datasets[one.dataset])
        for one in workspace.campaigns.undamaged()
        if one.dataset in datasets
    ]
    if as_json:
        campaigns = [_describe_campaign(*one) for one in made]
        return print_json(
            {"runs": [_describe(run, dataset) for run, dataset in found], "campaigns": campaigns}
        )
    if not found and not made:
        return click.echo("No runs yet. Start with: churnlab train FILE")
    rows = [
        (r.id, r.name, dataset, f"{r.created.astimezone():%Y-%m-%d %H:%M}", _result(r))
        for r, dataset in [*found, *made]
    ]
    return print_table(["Run or campaign", "Name", "Dataset", "Created", "Result"], rows)


def _describe(run: Run, dataset: str) -> dict[str, Any]:
    about = {
        "run": run.id,
        "name": run.name,
        "kind": run.kind,
        "dataset": dataset,
        "created": run.created.isoformat(),
    }
    if isinstance(run, SegmentRun):
        return {**about, "k": run.k, "silhouette": run.sweep.solution(run.k).silhouette}
    return {
        **about,
        "model": run.request.model,
        "metrics": run.models[0].assessment.test,
        "trials": len(run.trials),
    }


def _describe_campaign(made: Campaign, dataset: str) -> dict[str, Any]:
    about = {
        "campaign": made.id,
        "name": made.name,
        "dataset": dataset,
        "created": made.created.isoformat(),
    }
    counts = made.proposal.forecast.model_dump(include={"contacts", "controls"})
    return {
        **about,
        **counts,
        "released": made.released,
        "verdict": made.latest_readout and made.latest_readout.effect.verdict,
    }


def _result(run: Run | Campaign) -> str:
    if isinstance(run, Campaign):
        return (
            run.latest_readout.effect.verdict.capitalize()
            if run.latest_readout
            else f"{run.proposal.forecast.contacts:,} contacts"
        )
    if isinstance(run, SegmentRun):
        return f"{run.k} segments"
    return f"Test AUC {run.models[0].assessment.test['roc_auc']:.3f}"


@click.command()
@json_option
def models(as_json: bool) -> None:
    """List the models, optimizers and segment methods."""
    catalogues: dict[str, Any] = {
        "models": MODELS,
        "optimizers": OPTIMIZERS,
        "segment_methods": SEGMENT_METHODS,
    }
    if as_json:
        listing = {
            kind: [
                {"name": entry.name, "label": entry.label, "summary": entry.summary}
                for entry in entries.values()
            ]
            for kind, entries in catalogues.items()
        }
        for described in listing["models"]:
            entry = MODELS[described["name"]]
            described["ranges"] = {axis.name: axis.describe() for axis in entry.learner.space}
            described |= {
                "baselines": entry.baselines,
                "presets": ["quick", *["paper"] * bool(entry.paper_preset)],
            }
        return print_json(listing)
    options = zip(("--model", "--optimizer", "--method"), catalogues.values(), strict=True)
    rows = [
        (option, entry.name, entry.summary)
        for option, entries in options
        for entry in entries.values()
    ]
    return print_table(["Option", "Name", "What it does"], rows)
