"""The `uplift` command, which learns whom an offer moves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.cli.input_options import file_options
from churnlab.cli.options import OUTPUT_PATH, AmountType, kind_option
from churnlab.cli.output_files import check_output_paths, report_writer, write_files
from churnlab.cli.terminal import json_option, print_json, print_table, show_progress
from churnlab.data.files.input_file import InputFile
from churnlab.data.origin import ReadOptions
from churnlab.report.uplift_tables import uplift_tables
from churnlab.report.wording import uplift_words
from churnlab.uplift.evaluation import Prices
from churnlab.workflows.campaigns.uplift import learn_from_campaigns, learn_from_files
from churnlab.workspace.store import Workspace
from churnlab.workspace.uplift_files import read_held_out


@click.command()
@file_options(required=False)
@click.option("--arm", metavar="COLUMN", help="Says who got which offer.")
@click.option("--control", metavar="VALUE", help="The arm that was left alone.")
@click.option("--treated", metavar="VALUE", help="Learn only this offer. By default, all.")
@click.option("--target", metavar="COLUMN", help="The outcome: a yes or no, or an amount.")
@click.option("--positive", metavar="VALUE", help="The value in it that is the outcome.")
@kind_option
@click.option(
    "--exclude", metavar="COLUMN", multiple=True, help="Leave a column out. Repeat for more."
)
@click.option(
    "--include", metavar="COLUMN", multiple=True, help="A column that is from before the offer."
)
@click.option(
    "--campaigns",
    "campaigns_of",
    metavar="RUN",
    help="In place of FILES: pool the read-out campaigns of this run's dataset.",
)
@click.option("--amounts", is_flag=True, help="With --campaigns: learn the amount they compared.")
@click.option("--value", type=AmountType(), help="What a customer kept or won is worth.")
@click.option("--contact-cost", type=AmountType(), default=0, help="With its offer.")
@click.option("--out", type=OUTPUT_PATH, help="Also write the charts, as .html or as a .pptx deck.")
@json_option
def uplift(
    files: list[InputFile],
    read_options: ReadOptions,
    exclude: Sequence[str],
    include: Sequence[str],
    campaigns_of: str | None,
    amounts: bool,
    value: float | None,
    contact_cost: float,
    out: Path | None,
    as_json: bool,
    **column_options: Any,
) -> None:
    """Learn each customer's effect from a randomised test, and store the run."""
    if bool(files) == bool(campaigns_of):
        raise click.UsageError("Give either the FILES of a test, or --campaigns.")
    to_bytes = report_writer(out) if out else None
    check_output_paths([out], files)
    workspace = Workspace()
    with show_progress() as progress:
        if campaigns_of:
            dataset_id = workspace.run(campaigns_of).request.dataset
            run = learn_from_campaigns(workspace, dataset_id, progress, amounts)
        else:
            # The remaining options are named after the fields that ReadoutAnswers adds.
            answers = ReadoutAnswers(**dict(read_options), **column_options)
            run = learn_from_files(workspace, files, answers, progress, exclude, include)
    prices = Prices(value, contact_cost)
    if out and to_bytes:
        # Importing Plotly at the top would slow the command where it draws nothing.
        from churnlab.report.builder import build_uplift_report

        write_files({out: to_bytes(build_uplift_report(workspace, run, prices))})

    held_out = read_held_out(workspace.uplift_runs, run)
    if as_json:
        print_json(uplift_tables(run, held_out, prices).to_json())
        return
    click.echo(f"{uplift_words.headline(run, held_out)}.")
    click.echo(uplift_words.detail(run))
    print_table(["Figure", "Value", ""], uplift_words.key_figures(run))
    for sentence in [*uplift_words.describe_groups(run), *uplift_words.describe_reading(run)]:
        click.echo(sentence)
    click.echo(f"Run {run.id}. Give it to score, or to campaign as --uplift.")
