"""Read files for a command or a script, where arguments name the columns' roles."""

from dataclasses import dataclass, replace

from churnlab.data.dataset import Dataset, check_has_features
from churnlab.data.files.input_file import InputFile
from churnlab.data.inference.infer_schema import infer_schema
from churnlab.data.inference.role_changes import change_role, put_column_back
from churnlab.data.intake import Upload, as_tenure_snapshots, read_upload
from churnlab.data.origin import ReadOptions
from churnlab.data.outcome import OutcomeKind
from churnlab.data.places import Place
from churnlab.data.schema import Role, Schema, name_key
from churnlab.data.sources.later_options import options_for_newer_export
from churnlab.data.sources.logs.detection import options_suggest_log
from churnlab.data.sources.registry import data_source
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.models.features.history_selection import choose_history_features
from churnlab.text import quote_names
from churnlab.value.assumptions import EVER, Assumptions, LeftWithin
from churnlab.value.outcome_window import (
    check_left_within_applies,
    find_tenure_column,
    needs_left_within,
    window_of,
)
from churnlab.window import Window
from churnlab.workflows.datasets.left_within import store_left_within
from churnlab.workflows.datasets.money_defaults import default_assumptions
from churnlab.workflows.datasets.outcome_kind import store_outcome_kind
from churnlab.workflows.datasets.storing import add_to_project, add_upload, start_project
from churnlab.workflows.datasets.take_over import keep_earlier_roles, take_over_settings
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.store import Workspace


@dataclass(frozen=True)
class DatasetSpec:
    """Some files, and what a command or a script says about their columns. The rest is guessed.

    Attributes
    ----------
    files : list of InputFile
        The files, which together give one table.
    read_options : ReadOptions
        How to read them.
    target : str or None
        The outcome's column.
    positive : tuple of str
        The values in that column which mark the outcome.
    kind : {"loss", "gain"} or None
        Whether the outcome is churn or a purchase. Where the file does not say, `left_within`
        does: only leavers have left within some time.
    exclude : tuple of str
        Columns to leave out.
    include : tuple of str
        Columns to use although they would be left out.
    left_within : LeftWithin or None
        Within how many months the flagged customers left, or `EVER`.
    places : tuple of Place
        The paths and the databases that the files came from, if they came from any.
    earlier : StoredDataset or None
        The current dataset of the project that these files continue. See `continuing`.
    """

    files: list[InputFile]
    read_options: ReadOptions
    target: str | None = None
    positive: tuple[str, ...] = ()
    kind: OutcomeKind | None = None
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    left_within: LeftWithin | None = None
    places: tuple[Place, ...] = ()
    earlier: StoredDataset | None = None

    def continuing(self, earlier: StoredDataset) -> "DatasetSpec":
        """Return the spec for a newer export of a dataset, with all that was chosen for that one.

        Whatever this spec names overrules the earlier choice.
        """
        spec = replace(self, earlier=earlier)
        origin = earlier.origin
        outcome = None if data_source(earlier.roles).is_built else earlier.roles.outcome
        if origin:
            options = options_for_newer_export(self.read_options, origin)
            spec = replace(spec, read_options=options)
        if origin and origin.tenure:
            outcome = origin.tenure.flag
            spec = replace(spec, left_within=self.left_within or EVER)
        if outcome is None or self.target:
            return spec
        return replace(
            spec,
            read_options=spec.read_options.replace(rows=spec.read_options.rows or "customers"),
            target=outcome.column,
            positive=self.positive or (outcome.positive, *outcome.also),
            kind=self.kind or outcome.stated_kind,
        )

    def read(self) -> tuple[Upload, Dataset]:
        """Read the files, without storing anything.

        Returns
        -------
        upload : Upload
            The table and its origin, for `store`.
        dataset : Dataset
            The table with the roles that were named. For customers who left "at any time", in a
            table that has a tenure, both results are the snapshots made from it.
        """
        # Snapshots by tenure are made afterwards, as they need the table's roles.
        options = self._effective_options().replace(tenure=None)
        upload = read_upload(self.files, options, self.target, choose=choose_history_features)
        return self.with_roles(upload)

    def with_roles(self, upload: Upload) -> tuple[Upload, Dataset]:
        """Give the table of an upload its roles, and return what `read` does."""
        options = self._effective_options()
        schema = self._roles(upload)
        check_has_features(schema)
        self._check_left_within(schema)
        tenure = options.tenure or find_tenure_column(schema, default_assumptions(schema))
        if self.left_within == EVER and needs_left_within(schema) and tenure:
            tenure_options = options.replace(rows="customers", tenure=tenure)
            upload = as_tenure_snapshots(upload, schema, tenure_options)
            schema = upload.schema or schema
        return upload, Dataset(upload.table, schema)

    def window(self, schema: Schema) -> Window | None:
        """Return the window of the dataset that `read` gave, ignoring a stored `left_within`."""
        return window_of(schema, Assumptions(left_within=self.left_within))

    def store(
        self,
        workspace: Workspace,
        upload: Upload,
        dataset: Dataset,
        may_ask: bool = True,
        project_name: str | None = None,
    ) -> StoredDataset:
        """Store the results of `read`, and return the dataset's record.

        The returned record has the roles that were named here. If the table was stored before, the
        roles that the dashboard has for it are left as they are, but for the outcome's kind.
        A dataset that continues an `earlier` one becomes the current one of its project. Any other
        starts the project of `project_name`, if that is given.

        Raises
        ------
        AmbiguousInputError
            If a flagged table came with events, and it is not known where to cut them. Unless
            it `may_ask`, the question waits on the Data page instead.
        """
        schema = dataset.schema
        if may_ask:
            _ask_for_cut(upload)
        if self.earlier:
            stored = add_to_project(workspace, self.earlier, upload, schema, self.files)
        elif project_name:
            stored = start_project(workspace, project_name, upload, schema, self.files)
        else:
            stored = add_upload(workspace, upload, schema, self.files)
        kept = stored.roles.outcome
        is_kind_wanted = kept is not None and (self.kind is not None or kept.kind_is_assumed)
        if is_kind_wanted and schema.outcome and schema.outcome.stated_kind:
            stored = store_outcome_kind(workspace, stored.id, schema.outcome)
        has_same_outcome = stored.roles.outcome == schema.outcome
        if self.left_within and needs_left_within(schema) and has_same_outcome:
            stored = store_left_within(workspace, stored.id, self.left_within)
        return stored.replace(roles=schema)

    def store_on_trial(
        self, workspace: Workspace, upload: Upload, dataset: Dataset
    ) -> StoredDataset:
        """Store a newer export with the `earlier` dataset's choices, but outside its project."""
        assert self.earlier
        _ask_for_cut(upload)
        stored = add_upload(workspace, upload, dataset.schema, self.files, is_own_copy=True)
        return take_over_settings(workspace, stored, dataset, self.earlier)

    @property
    def _first_positive(self) -> str | None:
        return self.positive[0] if self.positive else None

    def _effective_options(self) -> ReadOptions:
        """Return the read options, set to a table of customers where `left_within` implies one.

        A `window` or a `customer` column alone would suggest a log. But `left_within` describes a
        churn flag, so it overrules them unless start or end dates are named too.
        """
        options = self.read_options
        names_dates = options.start_column or options.end_column
        if self.left_within and options_suggest_log(options) and not names_dates:
            return options.replace(rows="customers")
        return options

    def _roles(self, upload: Upload) -> Schema:
        """Return the table's roles, with the named outcome and the named columns in or out."""
        table = upload.table
        if upload.schema:
            schema = upload.schema
            self._check_built_outcome(upload, schema)
        else:
            other_positives = self.positive[1:] or None
            schema = infer_schema(
                table, self.target, self._first_positive, self.kind, other_positives
            )
            if self.left_within and schema.outcome and schema.outcome.kind_is_assumed:
                schema = schema.replace(outcome=schema.outcome.with_kind("loss"))
        if self.earlier:
            schema = keep_earlier_roles(table, schema, self.earlier.roles)
        for name in self.exclude:
            schema = change_role(table, schema, name, Role.EXCLUDED)
        for name in self.include:
            schema = put_column_back(table, schema, name)
        return schema

    def _check_built_outcome(self, upload: Upload, schema: Schema) -> None:
        """Refuse a `target`, `positive` or `kind` that contradicts an outcome built from dates."""
        if schema.outcome:
            dataset = Dataset(upload.table, schema)
            outcome_count = data_source(schema).outcome_count(dataset, upload.origin)
            actual: tuple[str, str, str] = (
                outcome_count.column,
                outcome_count.value,
                schema.outcome.kind,
            )
        elif upload.origin.subscriptions:
            return
        else:
            actual = ("", "", "")
        named = (self.target, self._first_positive, self.kind)
        mismatches = [
            named_word
            for named_word, actual_word in zip(named, actual, strict=True)
            if named_word is not None and name_key(named_word) != name_key(actual_word)
        ]
        if mismatches:
            raise InputError(
                "This file's outcome is worked out from its dates, "
                f"so {quote_names(mismatches)} does not apply. "
                "To read the file as a table of customers, add --rows customers."
            )

    def _check_left_within(self, schema: Schema) -> None:
        """Refuse `left_within` unless the outcome is a churn flag whose period is unknown."""
        if not self.left_within:
            return
        # Dates already say when each customer left, and "at any time" does not contradict them.
        if self.left_within == EVER and data_source(schema).projection == "hazard":
            return
        schema.required_outcome()  # This raises InputError if there is none.
        check_left_within_applies(schema)


def _ask_for_cut(upload: Upload) -> None:
    """Raise the question of where to cut a flagged table's events, if that is open."""
    related = upload.origin.related
    if related and related.question:
        raise AmbiguousInputError(related.question.text, "events_until", related.question.choices)
