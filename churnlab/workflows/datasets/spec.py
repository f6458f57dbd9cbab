"""Read files whose roles are given along with them, and not chosen on the Data page."""

from dataclasses import dataclass

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.files.formats.base import InputFile
from churnlab.data.inference.infer_schema import change_role, infer_schema, put_column_back
from churnlab.data.intake import Upload, as_tenure_snapshots, read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import OutcomeKind, Role, Schema, name_key
from churnlab.data.sources import data_source
from churnlab.data.sources.logs.detection import options_suggest_log
from churnlab.errors import InputError
from churnlab.text import quote_names
from churnlab.value.assumptions import EVER, Assumptions, LeftWithin
from churnlab.value.outcome_window import find_tenure_column, needs_left_within, window_of
from churnlab.window import Window
from churnlab.workflows.datasets.money_defaults import default_assumptions
from churnlab.workflows.datasets.storing import add_upload
from churnlab.workflows.scoring.left_within import check_left_within_applies, store_left_within
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class DatasetSpec:
    """Files, and what a command or a script says about their columns."""

    files: list[InputFile]
    read_options: ReadOptions
    target: str | None = None
    positive: tuple[str, ...] = ()
    kind: OutcomeKind | None = None
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    left_within: LeftWithin | None = None

    def read(self) -> tuple[Upload, Dataset]:
        reading = self.read_options
        if (
            self.left_within
            and options_suggest_log(reading)
            and not (reading.start_column or reading.end_column)
        ):
            reading = reading.replace(rows="customers")
        upload = read_upload(self.files, reading.replace(tenure=None), self.target)
        table = upload.table
        positive = next(iter(self.positive), None)
        schema = (
            self._as_built(upload, upload.schema)
            if upload.schema
            else infer_schema(table, self.target, positive, self.kind, self.positive[1:] or None)
        )
        for name in self.exclude:
            schema = change_role(table, schema, name, Role.EXCLUDED)
        for name in self.include:
            schema = put_column_back(table, schema, name)
        check_has_features(schema)
        # Dates already say when each customer left.
        if self.left_within and not (
            self.left_within == EVER and data_source(schema).projection == "hazard"
        ):
            schema.required_outcome()
            check_left_within_applies(schema)
        tenure = reading.tenure or find_tenure_column(schema, default_assumptions(schema))
        if self.left_within == EVER and needs_left_within(schema) and tenure:
            upload = as_tenure_snapshots(
                upload, schema, reading.replace(rows="customers", tenure=tenure)
            )
            schema = upload.schema or schema
        return upload, Dataset(upload.table, schema)

    def window(self, schema: Schema) -> Window | None:
        """That of the dataset which `read` gave, by what was given alone."""
        return window_of(schema, Assumptions(left_within=self.left_within))

    def store(self, workspace: Workspace, upload: Upload, dataset: Dataset) -> StoredDataset:
        """With the roles that were given, whichever the dashboard has for this table."""
        stored = add_upload(workspace, upload, dataset.schema, self.files)
        if (
            self.left_within
            and needs_left_within(dataset.schema)
            and stored.roles.outcome == dataset.schema.outcome
        ):
            stored = store_left_within(workspace, stored.id, self.left_within)
        return stored.replace(roles=dataset.schema)

    def _as_built(self, upload: Upload, schema: Schema) -> Schema:
        own = schema.outcome
        if own:
            count = data_source(schema).outcome_count(Dataset(upload.table, schema), upload.origin)
            own = own.replace(column=count.column, positive=count.value)
        elif upload.origin.subscriptions:
            return schema
        asked = zip(
            (self.target, next(iter(self.positive), None), self.kind),
            (own.column, own.positive, own.kind) if own else ("",) * 3,
            strict=True,
        )
        if odd := [
            word for word, ours in asked if word is not None and name_key(word) != name_key(ours)
        ]:
            raise InputError(
                f"This file's outcome is worked out from its dates, so {quote_names(odd)} does not apply. "
                "To read the file as a table of customers, add --rows customers."
            )
        return schema
