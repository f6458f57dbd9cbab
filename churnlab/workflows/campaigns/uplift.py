"""Learn each customer's effect from an uploaded test or from read-out campaigns, and store it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from churnlab.campaigns.readouts.ab_test import possible_outcome_columns
from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.campaigns.suppression import customer_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.arms import find_arm_columns
from churnlab.data.inference.roles import suggest_columns
from churnlab.data.intake import read_upload
from churnlab.data.sampling import subsample_rows
from churnlab.data.schema import Schema
from churnlab.data.table import Table
from churnlab.progress import Progress
from churnlab.record import Array
from churnlab.text import readable_name, unique_name
from churnlab.uplift.evaluation import detectable_difference
from churnlab.uplift.from_table import TestInTable, find_test
from churnlab.uplift.randomised_test import RandomisedTest
from churnlab.workflows.campaigns.pooling import campaigns_to_learn_from, pool_campaigns
from churnlab.workflows.datasets.storing import add_upload
from churnlab.workflows.training.versions import library_versions
from churnlab.workspace.identifiers import new_id
from churnlab.workspace.records.base import utc_now
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.uplift import UpliftRun
from churnlab.workspace.store import Workspace
from churnlab.workspace.uplift_files import add_uplift_run


def learn_from_files(
    workspace: Workspace,
    files: Sequence[InputFile],
    answers: ReadoutAnswers,
    progress: Progress,
    exclude: Sequence[str] = (),
    include: Sequence[str] = (),
) -> UpliftRun:
    """Read a test, store it as a dataset, and learn from it. See `find_test` for the parameters.

    A test that is refused is not stored.
    """
    progress.update(stage="Reading the test")
    with workspace.scratch.temporary_folder() as scratch:
        upload = read_upload(files, answers.read_options.replace(rows="customers"), scratch=scratch)
    found = find_test(upload.table, answers, exclude, include)
    stored = add_upload(workspace, upload, found.schema, files)
    return _learn_from_table(workspace, stored, upload.table, found, progress)


def has_own_test(dataset: Dataset) -> bool:
    """Return whether an uploaded table of customers has a column that looks like a test's arms."""
    table = dataset.table
    return not dataset.source.is_built and bool(
        table.memo("arm columns", lambda: find_arm_columns(table, suggest_columns(table)))
    )


def learn_from_dataset(
    workspace: Workspace, stored: StoredDataset, answers: ReadoutAnswers, progress: Progress
) -> UpliftRun:
    """Learn from the test in a stored table, with the outcome and the columns chosen on Data."""
    if stored.roles.outcome and not answers.target:
        outcome = stored.roles.outcome
        answers = answers.replace(
            target=outcome.column, positive=outcome.positive, kind=outcome.stated_kind
        )
    in_use = {column.name for column in stored.roles.features}
    chosen = [column.name for column in stored.roles.columns if column.chosen_by_user]
    table = workspace.table(stored.id)
    found = find_test(
        table,
        answers,
        exclude=[name for name in chosen if name not in in_use],
        include=[name for name in chosen if name in in_use],
    )
    return _learn_from_table(workspace, stored, table, found, progress)


def other_outcomes(run: UpliftRun, table: Table) -> list[str]:
    """Return the columns of an uploaded test's `table` that could be its outcome instead."""
    taken = {run.arm_column, *run.column_names}
    names = [name for name in possible_outcome_columns(table) if name not in taken]
    return [name for name in names if readable_name(name) != run.measure.label]


def learn_other_outcome(
    workspace: Workspace, run: UpliftRun, answers: ReadoutAnswers, progress: Progress
) -> UpliftRun:
    """Learn from a run's test again, with the same arms, and the outcome that `answers` names."""
    treated = run.offer_names[0] if len(run.offer_names) == 1 else None
    answers = answers.replace(arm=run.arm_column, control=run.arms[0].name, treated=treated)
    table = workspace.table(run.dataset)
    unused = [name for name in table.cells if name not in run.column_names]
    found = find_test(table, answers, exclude=[name for name in unused if name != answers.target])
    found = replace(found, left_out=found.left_out | _left_out_before(run, found))
    return _learn_from_table(workspace, workspace.dataset(run.dataset), table, found, progress)


def _left_out_before(run: UpliftRun, found: TestInTable) -> dict[str, str]:
    left_out = run.left_out | {run.measure.label: "It is an outcome too"}
    return {label: why for label, why in left_out.items() if label != found.test.measure.label}


def learn_from_campaigns(
    workspace: Workspace, dataset_id: str, progress: Progress, uses_amounts: bool = False
) -> UpliftRun:
    """Learn from all of a dataset's read-out campaigns. See `pool_campaigns`."""
    campaigns = campaigns_to_learn_from(workspace, dataset_id)
    pooled = pool_campaigns(workspace, campaigns, uses_amounts)
    return _learn(
        workspace,
        pooled.test,
        pooled.keys,
        pooled.roles,
        progress,
        dataset=dataset_id,
        name=campaigns[0].name if len(campaigns) == 1 else f"{len(campaigns)} campaigns",
        left_out={},
        notes=pooled.notes,
        campaigns=[campaign.id for campaign in campaigns],
    )


def _learn_from_table(
    workspace: Workspace,
    stored: StoredDataset,
    table: Table,
    found: TestInTable,
    progress: Progress,
) -> UpliftRun:
    keys = customer_keys(Dataset(table, found.schema), found.schema.id_column)
    return _learn(
        workspace,
        found.test,
        keys.to_numpy()[found.rows],
        found.schema,
        progress,
        dataset=stored.id,
        name=f"{stored.name}: {found.test.measure.label}",
        arm_column=found.arm_column,
        left_out=found.left_out,
        notes=found.notes,
    )


def _learn(
    workspace: Workspace,
    test: RandomisedTest,
    keys: Array,
    roles: Schema,
    progress: Progress,
    name: str,
    **fields: Any,
) -> UpliftRun:
    """Fit the learners, and store them as a run that has these further `fields`."""
    # The Campaign page imports this module, and needs LightGBM only from here on.
    from churnlab.uplift.groups import find_moved_groups
    from churnlab.uplift.model import fit_uplift
    from churnlab.uplift.reach import MAX_COMPARED_ROWS

    def on_stage(stage: str) -> None:
        progress.raise_if_stopped()
        progress.update(stage=stage)

    fit = fit_uplift(test, on_stage)
    run = UpliftRun(
        id=new_id(),
        name=unique_name(name, [other.name for other in workspace.uplift_runs.undamaged()]),
        created=utc_now(),
        roles=roles,
        measure=test.measure,
        arms=test.summaries(),
        blends=fit.model.blends,
        encoder=fit.model.encoder,
        groups=find_moved_groups(test, fit, roles),
        detectable=min(detectable_difference(scores) for scores in fit.scores.T),
        seconds=progress.elapsed,
        versions=library_versions(),
        **fields,
    )
    sample = subsample_rows(np.arange(len(keys)), MAX_COMPARED_ROWS)
    tested = fit.model.encoder.transform(test.features.iloc[sample])
    return add_uplift_run(workspace.uplift_runs, run, fit, keys, tested)
