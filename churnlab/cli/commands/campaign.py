"""The `campaign` command, which makes a contact list."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd

from churnlab.campaigns.settings import MAX_CONTROL_SHARE, MAX_REST_DAYS, CampaignSettings
from churnlab.cli.campaign_options import (
    CampaignOptions,
    as_spelled_in,
    assumptions_from,
    campaign_settings_from,
    reason_choices_from,
)
from churnlab.cli.campaign_output import WrittenList, print_plan
from churnlab.cli.commands.score import check_drift
from churnlab.cli.input_options import file_options
from churnlab.cli.options import (
    OUTPUT_PATH,
    AmountType,
    accept_changes_option,
    kind_option,
    left_within_option,
    model_option,
    spend_days_option,
)
from churnlab.cli.output_files import check_table_paths, write_tables
from churnlab.cli.terminal import json_option, show_progress
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.errors import InputError
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.progress import Progress
from churnlab.report.refusal import check_scores_usable
from churnlab.workflows.campaigns import contact_list
from churnlab.workflows.campaigns.audience import Audience, build_audience
from churnlab.workflows.campaigns.contact_list import CampaignPlan
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact
from churnlab.workflows.campaigns.effects import refuse_uplift_run
from churnlab.workflows.campaigns.list_reasons import replace_reasons
from churnlab.workflows.scoring.customers import ScoringModel, open_model
from churnlab.workflows.scoring.later_files import read_later_customers
from churnlab.workflows.scoring.left_within import model_for_left_within
from churnlab.workflows.scoring.outcome_kind import model_with_kind
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.store import Workspace

_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("run")
@file_options(required=False)
@click.option("--out", type=OUTPUT_PATH, help="The contacts, as .csv or .xlsx.")
@click.option(
    "--spend",
    "budget",
    type=AmountType(),
    help="The budget. Without one, everyone who pays is chosen.",
)
@click.option(
    "--contact-cost", type=AmountType(), help="By default, a guess from a typical customer's value."
)
@click.option(
    "--offer-cost", type=AmountType(), help="By default, a guess from a typical customer's value."
)
@click.option(
    "--acceptance",
    type=AmountType(1),
    default=CampaignSettings().acceptance,
    help="The share who accept, such as 0.3.",
)
@click.option("--uplift", metavar="RUN", help="Go by this uplift run's effects, not --acceptance.")
@click.option(
    "--offer",
    "offers",
    metavar="NAME[=COST]",
    multiple=True,
    help="An offer to test or, with --uplift, the cost of a tested one. Repeat for more.",
)
@click.option(
    "--beyond-tested", is_flag=True, help="Also choose customers unlike anyone in that test."
)
@click.option(
    "--kept-months",
    type=click.IntRange(1, 120),
    help="How long an accepted offer holds. By default 3.",
)
@click.option(
    "--control-share",
    type=AmountType(MAX_CONTROL_SHARE),
    default=CampaignSettings().control_share,
    help="Held back, such as 0.2.",
)
@click.option(
    "--rest-days",
    type=click.IntRange(0, MAX_REST_DAYS),
    default=CampaignSettings().rest_days,
    show_default=True,
    help="How long the contacts of an earlier campaign stay off this list.",
)
@click.option(
    "--value",
    metavar="AMOUNT|COLUMN",
    help="What a customer is worth. By default, as on the Value page.",
)
@click.option(
    "--period", type=click.Choice(["monthly", "yearly", "lifetime"]), help="That --value covers."
)
@click.option(
    "--margin", type=AmountType(1, above_zero=True), help="The share of revenue that is profit."
)
@click.option(
    "--true-rate",
    type=AmountType(0.99, above_zero=True),
    help="The real rate, if the file is oversampled.",
)
@click.option(
    "--where",
    metavar="RULE",
    multiple=True,
    help="Such as Contract=Monthly or 'Tenure>=12'. Repeat for more.",
)
@click.option(
    "--do-not-contact",
    type=_EXISTING_FILE,
    multiple=True,
    help="Customers to keep off this list and later ones.",
)
@click.option(
    "--not-opt-out",
    "not_opt_outs",
    metavar="COLUMN",
    multiple=True,
    help="A column that only looks like one.",
)
@click.option(
    "--column",
    "columns",
    metavar="COLUMN",
    multiple=True,
    help="Add one of the file's. Repeat for more.",
)
@click.option(
    "--changeable",
    metavar="COLUMN",
    multiple=True,
    help="A column that you can change, whose reasons come first. Repeat for more.",
)
@click.option(
    "--action",
    "actions",
    metavar="'COLUMN[=VALUE]: TEXT'",
    multiple=True,
    help="What to do for a reason. A number's VALUE is high or low. Repeat for more.",
)
@click.option("--controls-out", type=OUTPUT_PATH, help="Also write the control group.")
@click.option("--lapsed-out", type=OUTPUT_PATH, help="Also write a log's lapsed customers.")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Give the figures, and make no list. --do-not-contact is still kept.",
)
@kind_option
@left_within_option
@spend_days_option
@accept_changes_option
@model_option
@json_option
def campaign(run: str, files: list[InputFile], read_options: ReadOptions, **values: Any) -> None:
    """Choose whom to contact among the run's customers, or those in FILES, and hold a control group
    back.
    """
    options = CampaignOptions(**values)
    if options.out is None and not options.dry_run:
        raise click.UsageError("Give --out, the file to write the list to, or --dry-run.")
    do_not_contact_files = [InputFile(path.name, path) for path in options.do_not_contact]
    output_paths = [options.out, options.controls_out, options.lapsed_out]
    workspace = Workspace()
    refuse_uplift_run(workspace, run)
    if options.uplift:
        workspace.uplift_runs.get(options.uplift)
    check_table_paths(output_paths, [*files, *do_not_contact_files], workspace, run)

    with show_progress() as progress:
        progress.update(stage="Choosing customers")
        model = open_model(workspace, run, options.model)
        audience = _load_audience(model, files, read_options, options, progress)
        dataset = audience.customers.dataset
        if options.lapsed_out and not dataset.source.has_lapsed_customers:
            raise InputError("Only a purchase log has lapsed customers. Leave --lapsed-out out.")
        columns = as_spelled_in(dataset.schema, options.columns)
        settings = campaign_settings_from(dataset.schema, options)
        choices = reason_choices_from(audience.customers.model, options)
        for file in do_not_contact_files:
            added = add_do_not_contact(
                audience.customers, [file], ReadOptions(sheet=read_options.sheet)
            )
            click.echo(f"{added.summary}.", err=True)

        plan, stored = contact_list.plan_or_find_campaign(audience, settings)
        if options.dry_run:
            print_plan(plan, options.as_json)
            return
        new_campaign = None
        on_progress = partial(_report_reasons_found, progress)
        if stored is None and plan.proposal.forecast.contacts:
            new_campaign = contact_list.make_campaign(plan, on_progress, choices)
            stored = new_campaign
        elif stored and choices and not stored.was_made_with(choices):
            stored = replace_reasons(stored, audience.customers, choices, on_progress)
            click.echo(
                "The stored list keeps its contacts, with new reasons and actions.", err=True
            )

    try:
        contacts = _write_lists(plan, stored, columns, choices, options)
    except BaseException:
        # A campaign whose list nobody has seen would keep the best customers off the next list.
        if new_campaign:
            workspace.campaigns.delete(new_campaign)
        raise
    if stored:
        stored = contact_list.current_campaign(workspace, stored, dataset)
    print_plan(plan, options.as_json, WrittenList(stored, contacts, options.out))


def _load_audience(
    model: ScoringModel,
    files: list[InputFile],
    read_options: ReadOptions,
    options: CampaignOptions,
    progress: Progress,
) -> Audience:
    """The customers of the files, or else the run's own, valued as the options say."""
    model = model_with_kind(model, options.kind)
    model = model_for_left_within(model, options.left_within, read_options, progress)
    model = replace(model, assumptions_override=assumptions_from(model, options))
    if files:
        customers = read_later_customers(model, files, read_options)
    else:
        customers = model.training_customers
    check_drift(customers, options.accept_changes)
    check_scores_usable(customers, options.accept_changes)
    return build_audience(customers, model.assumptions)


def _report_reasons_found(progress: Progress, share_done: float) -> None:
    """Show how far the explanations of the contacts' scores have got, and obey Ctrl+C."""
    progress.raise_if_stopped()
    progress.update(stage="Finding each contact's reasons", fraction=share_done)


def _write_lists(
    plan: CampaignPlan,
    stored: Campaign | None,
    columns: list[str],
    choices: ReasonChoices | None,
    options: CampaignOptions,
) -> pd.DataFrame:
    """Write all the lists that the options ask for or none, and return that of the contacts."""

    def arm_list(controls: bool) -> pd.DataFrame:
        if stored is None:
            return contact_list.empty_list(plan, columns, controls, choices)
        audience = plan.audience
        dataset = audience.customers.dataset
        return contact_list.campaign_list(audience.workspace, stored, dataset, columns, controls)

    contacts = arm_list(controls=False)
    tables = {}
    if options.out:
        tables[options.out] = contacts
    if options.controls_out:
        tables[options.controls_out] = arm_list(controls=True)
    if options.lapsed_out:
        tables[options.lapsed_out] = contact_list.lapsed_list(plan, columns)
    write_tables(tables)
    return contacts
