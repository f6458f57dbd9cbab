"""The `report` command, which writes the summary as a web page or as slides."""

from pathlib import Path

import click

from churnlab.cli.input_options import tenure_option, tenure_unit_option
from churnlab.cli.options import OUTPUT_PATH, kind_option, left_within_option, model_option
from churnlab.cli.output_files import check_output_paths, report_writer, write_files
from churnlab.cli.terminal import json_option, print_json, show_progress, window_json
from churnlab.cli.warning_output import print_figure_warnings
from churnlab.data.origin import ReadOptions, TenureUnit
from churnlab.data.outcome import OutcomeKind
from churnlab.errors import InputError
from churnlab.text import quote_names
from churnlab.value.assumptions import LeftWithin
from churnlab.workflows.scoring.customers import open_model
from churnlab.workflows.scoring.later_files import open_customers
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.outcome_kind import model_with_kind
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.store import Workspace


@click.command()
@click.argument("run")
@click.option("--out", required=True, type=OUTPUT_PATH, help="An .html file or a .pptx deck.")
@click.option(
    "--campaign",
    "campaign_id",
    metavar="ID",
    help="By default the newest, or else the plan on the Campaign page.",
)
@kind_option
@left_within_option
@tenure_option
@tenure_unit_option
@model_option
@json_option
def report(
    run: str,
    out: Path,
    campaign_id: str | None,
    kind: OutcomeKind | None,
    left_within: LeftWithin | None,
    tenure: str | None,
    tenure_unit: TenureUnit | None,
    model: str | None,
    as_json: bool,
) -> None:
    """Write a summary for a director, with the charts behind it."""
    # Importing Plotly at the top would slow the start of every other command.
    from churnlab.report.builder import build_report
    from churnlab.workflows.campaigns.contact_list import campaigns_for_model

    to_bytes = report_writer(out)
    check_output_paths([out], [])
    with show_progress() as progress:
        progress.update(stage="Writing the report")
        read_options = ReadOptions(tenure=tenure, tenure_unit=tenure_unit)
        workspace = Workspace()
        scoring_model = model_with_kind(open_model(workspace, run, model), kind)
        scoring_model = model_for_left_within(scoring_model, left_within, read_options, progress)
        campaign = _choose_campaign(campaigns_for_model(workspace, scoring_model), campaign_id)
        # A campaign is reported on the file that it was made from. Without a campaign, the report
        # is on the newest file that was scored after training, or else on the training file.
        table_hash = campaign.proposal.table_hash if campaign else None
        customers = open_customers(scoring_model, table_hash)
        content = build_report(customers, campaign)
        progress.raise_if_stopped()
    write_files({out: to_bytes(content)})

    warnings = print_figure_warnings(customers)
    if as_json:
        written = {"run": run, "campaign": campaign.id if campaign else None, "out": str(out)}
        period = window_json(scoring_model.window, customers.dataset.as_of)
        print_json({**written, **period, "warnings": warnings})
    else:
        click.echo(f"Wrote {out}: {content.headline}.")


def _choose_campaign(newest_first: list[Campaign], campaign_id: str | None) -> Campaign | None:
    """The campaign with this ID or, if no ID is given, the newest. There may be none."""
    for campaign in newest_first:
        if campaign_id is None or campaign.id == campaign_id:
            return campaign
    if campaign_id:
        raise InputError(
            f"This run's dataset has no campaign {quote_names([campaign_id])}. "
            "churnlab runs lists them."
        )
    return None
