"""Commands that read customer files: inspect, segment, train and score."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from churnlab.cli.terminal import json_option, print_json, print_table, watched
from churnlab.data.dataset import Dataset, check_usable
from churnlab.data.export import to_csv
from churnlab.data.reading import Table, read_table, stack
from churnlab.data.roles import NUMBER_SHARE, number_share
from churnlab.data.schema import OutcomeKind, Role
from churnlab.data.understanding import change_role, understand
from churnlab.errors import InputError
from churnlab.models.catalogue import AUTO, MODELS
from churnlab.search.optimizers import DEFAULT_OPTIMIZER, OPTIMIZERS
from churnlab.segments.catalogue import DEFAULT_METHOD, LARGEST_K, SEGMENT_METHODS
from churnlab.text import counted, duration, listed, percent
from churnlab.workflows import runs, scoring
from churnlab.workflows.datasets import add_table
from churnlab.workspace.records import LARGEST_SEED, SegmentRequest, SegmentRun, TrainRequest
from churnlab.workspace.store import Workspace

_files = click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
_seed = click.option("--seed", type=click.IntRange(0, LARGEST_SEED), default=0, help="Fixes every random choice.")


@dataclass(frozen=True)
class _Source:
    """The files and the options that say how to read them."""

    files: tuple[Path, ...]
    target: str | None
    positive: str | None
    kind: OutcomeKind | None
    exclude: tuple[str, ...]
    include: tuple[str, ...]

    def read(self) -> Dataset:
        table = _read(self.files)
        schema = understand(table, self.target, self.positive, self.kind)
        for name in self.exclude:
            schema = change_role(table, schema, name, Role.EXCLUDED)
        for name in self.include:
            numeric = number_share(table, schema.column(name).name) >= NUMBER_SHARE
            schema = change_role(table, schema, name, Role.NUMBER if numeric else Role.CATEGORY)
        check_usable(schema)
        return Dataset(table, schema)

    def store(self, workspace: Workspace, dataset: Dataset) -> str:
        return add_table(workspace, dataset.table, dataset.schema, self.files[0].name).id


def _source(command: Callable[..., None]) -> Callable[..., None]:
    @_files
    @click.option("--target", metavar="COLUMN", help="The outcome column.")
    @click.option("--positive", metavar="VALUE", help="The value in it that is the outcome.")
    @click.option("--kind", type=click.Choice(["loss", "gain"]), help="A loss is churn; a gain is a purchase.")
    @click.option("--exclude", metavar="COLUMN", multiple=True, help="Leave a column out. Repeat for more.")
    @click.option("--include", metavar="COLUMN", multiple=True, help="Use a column that was left out.")
    @wraps(command)
    def with_source(**options: Any) -> None:
        command(_Source(**{name: options.pop(name) for name in _Source.__annotations__}), **options)

    return with_source


def _read(files: tuple[Path, ...]) -> Table:
    return stack([read_table(file.read_bytes(), file.name) for file in files])


@click.command()
@_source
@json_option
def inspect(source: _Source, as_json: bool) -> None:
    """Show how a file is understood. Nothing is stored."""
    dataset = source.read()
    outcome, columns = dataset.schema.outcome, dataset.schema.columns
    positives = int((dataset.labels == 1).sum()) if outcome else None
    if as_json:
        described = [{"name": column.name, "role": column.role, "reason": column.reason} for column in columns]
        about = {"target": outcome and outcome.column, "positive": outcome and outcome.positive, "positives": positives}
        about["kind"] = outcome and outcome.kind
        return print_json({"rows": dataset.rows, **about, "columns": described, "notes": dataset.table.notes})
    found = (
        f"{outcome.column} is {outcome.positive}, a {outcome.kind}, in {positives:,}"
        if outcome
        else "name the outcome with --target"
    )
    click.echo("\n".join([f"{counted(dataset.rows, 'row')}; {found}.", *dataset.table.notes]))
    return print_table(["Column", "Role", "Reason"], [(c.name, c.role.value, c.reason) for c in columns])


def _seconds(context: click.Context, parameter: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise click.BadParameter("give a number of seconds above zero.")
    return seconds


def _k_range(context: click.Context, parameter: click.Parameter, text: str) -> tuple[int, int]:
    ends = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    low, high = (int(ends[1]), int(ends[2] or ends[1])) if ends else (0, 0)
    if not 2 <= low <= high <= LARGEST_K:
        raise click.BadParameter(f"give a number or a rising range between 2 and {LARGEST_K}, such as 4 or 2-9.")
    return low, high


@click.command()
@_source
@click.option("--method", type=click.Choice(list(SEGMENT_METHODS)), default=DEFAULT_METHOD, show_default=True)
@click.option("--k", "ks", default="2-9", show_default=True, callback=_k_range, help="The numbers of segments to try.")
@_seed
@json_option
def segment(source: _Source, method: str, ks: tuple[int, int], seed: int, as_json: bool) -> None:
    """Find segments, and store the run."""
    workspace = Workspace()
    with watched() as progress:
        dataset = source.read()
        stored = source.store(workspace, dataset)
        request = SegmentRequest(
            dataset=stored, roles=dataset.schema, method=method, smallest_k=ks[0], largest_k=ks[1], seed=seed
        )
        run = runs.segment(workspace, request, progress)
    solution = run.sweep.solution(run.k)
    sizes, names = [p.size for p in solution.profiles], [p.name for p in solution.profiles]
    if as_json:
        return print_json(
            {"run": run.id, "k": run.k, "silhouette": solution.silhouette, "sizes": sizes, "names": names}
        )
    weak = " The structure is weak." if solution.weak else ""
    click.echo(f"Run {run.id}: {run.k} segments, silhouette {solution.silhouette:.2f}.{weak}")
    rates = ["" if p.outcome_rate is None else percent(p.outcome_rate) for p in solution.profiles]
    return print_table(
        ["Segment", "Customers", "Outcome rate"], zip(names, map("{:,}".format, sizes), rates, strict=True)
    )


@click.command()
@_source
@click.option("--model", type=click.Choice(list(MODELS)), default=AUTO.name, show_default=True)
@click.option("--optimizer", type=click.Choice(list(OPTIMIZERS)), default=DEFAULT_OPTIMIZER, show_default=True)
@click.option(
    "--budget", type=float, callback=_seconds, metavar="SECONDS", help="For the whole command. By default 60."
)
@click.option("--trials", type=click.IntRange(1), help="How many candidates to try. Alone, it lifts the budget.")
@click.option("--segments", metavar="RUN", help="Give the model this run's segments as a column.")
@_seed
@json_option
def train(source: _Source, segments: str | None, as_json: bool, **settings: Any) -> None:
    """Tune and test a model, and store the run."""
    workspace = Workspace()
    with watched() as progress:
        dataset = source.read()
        dataset.schema.required_outcome()
        recipe = runs.segment_recipe(_segment_run(workspace, segments), dataset.schema) if segments else None
        stored = source.store(workspace, dataset)
        request = TrainRequest(dataset=stored, roles=dataset.schema, segments=recipe, **settings)
        run = runs.train(workspace, request, progress)
    judged = run.models[0].assessment
    if as_json:
        figures = {"metrics": judged.test, "intervals": judged.intervals, "threshold": judged.threshold}
        about = {"beats_chance": judged.beats_chance, "trials": len(run.trials), "seconds": run.seconds}
        return print_json({"run": run.id, **figures, **about})
    click.echo(f"Run {run.id}: {counted(len(run.trials), 'candidate')} in {duration(run.seconds)}.")
    if not judged.beats_chance:
        click.echo("Nothing was found: this model cannot be told apart from guessing.")
    rows = [
        (model.label, model.assessment.test["roc_auc"], *model.assessment.intervals["roc_auc"]) for model in run.models
    ]
    return print_table(
        ["Model", "Test AUC", "95% interval"], [(m, f"{a:.3f}", f"{lo:.3f} to {hi:.3f}") for m, a, lo, hi in rows]
    )


def _segment_run(workspace: Workspace, run_id: str) -> SegmentRun:
    run = workspace.run(run_id)
    if not isinstance(run, SegmentRun):
        raise InputError(f"{listed([run.name])} is a model. --segments takes a run of churnlab segment.")
    return run


@click.command()
@click.argument("run")
@_files
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The CSV file to write.")
@click.option("--model", help="Score with one of the run's comparison models, such as logistic.")
@json_option
def score(run: str, files: tuple[Path, ...], out: Path, model: str | None, as_json: bool) -> None:
    """Write each customer's probability of the outcome."""
    if out.exists() and any(out.samefile(file) for file in files):
        raise InputError(f"--out would overwrite {listed([out.name])}, the customer file. Give another name.")
    with watched() as progress:
        progress.update(stage="Scoring")
        scores = scoring.score(Workspace(), run, _read(files), model)
        progress.raise_if_stopped()
    out.write_bytes(to_csv(scores))
    if as_json:
        return print_json({"run": run, "rows": len(scores), "out": str(out)})
    return click.echo(f"Scored {counted(len(scores), 'customer')} into {out}.")
