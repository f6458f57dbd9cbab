"""The steps of one refresh, which are taken on a staged copy of the workspace."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.files.input_file import InputFile
from churnlab.data.intake import Upload
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import name_key
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.evaluation.figure_warnings import blocking_warning
from churnlab.progress import Progress
from churnlab.refresh import checks
from churnlab.report.wording import readout_words
from churnlab.report.wording.warning_words import describe_warning
from churnlab.text import format_count, format_date, quote_names
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import (
    campaigns_for_model,
    make_campaign,
    plan_campaign,
)
from churnlab.workflows.campaigns.readouts import read_out_campaign, release_campaign
from churnlab.workflows.datasets.campaign_days import campaign_day
from churnlab.workflows.datasets.exports import StoredExport
from churnlab.workflows.datasets.projects import join_project
from churnlab.workflows.datasets.spec import DatasetSpec
from churnlab.workflows.projects import retraining, trials
from churnlab.workflows.projects.history import correct_outcomes, record_outcomes, update_history
from churnlab.workflows.projects.succession import check_not_before
from churnlab.workflows.scoring.customers import ScoredCustomers, ScoringModel
from churnlab.workflows.scoring.figure_warnings import figure_warnings
from churnlab.workflows.scoring.later_files import (
    open_customers,
    read_later_customers,
    store_later_file,
    store_later_upload,
)
from churnlab.workflows.training.runs import run_segmentation
from churnlab.workflows.trends.ledgers import ledger_for
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.records.datasets import LaterFile, StoredDataset
from churnlab.workspace.records.projects import Project
from churnlab.workspace.store import Workspace

# The window of a campaign whose outcome has none, such as buying.
_DEFAULT_WINDOW_DAYS = 30
# Without dates, a campaign is read out up to this many days early, as months differ in length.
_DAYS_EARLY = 3


@dataclass
class RefreshSteps:
    """Takes a project from its last export to its newest.

    Attributes
    ----------
    workspace, project
        The staged copy of the workspace, and the project as it was when the refresh began.
    model
        The project's model. Training may replace it.
    progress
        It takes the status, and may ask to stop.
    answers
        How to read the newest files, with the analyst's answers to earlier questions.
    accepted
        The doubts that she has settled. None accepts all.
    notes
        Sentences on what has been found and done so far.
    """

    workspace: Workspace
    project: Project
    model: ScoringModel
    progress: Progress
    answers: ReadoutAnswers
    accepted: Sequence[str] | None
    notes: list[str] = field(default_factory=list)

    def open_stored_export(self, export: StoredExport) -> ScoredCustomers:
        """Return the customers of an export that the project has already."""
        table_hash = export.later_file.id if export.later_file else self.model.dataset_id
        return open_customers(self.model, table_hash)

    def take_in_export(
        self, files: list[InputFile], earlier: StoredExport, scratch: Path
    ) -> ScoredCustomers:
        """Check and store a new export, read out campaigns, and train on it if that is better.

        Returns
        -------
        ScoredCustomers
            Its customers, with the model that is now the project's.
        """
        self._begin("Checking the newest data", 0.1)
        options = self._read_options
        earlier_customers = self.open_stored_export(earlier)
        checks.check_columns(files, options, earlier, earlier_customers, self.project, scratch)
        customers = self._read_for_current_model(files)
        if customers is None:
            return self._replace_model(files, earlier, earlier_customers)
        if customers.table_hash == earlier_customers.table_hash:
            return earlier_customers
        checks.check_not_older(customers, self._spec(files), earlier)
        customers.check_outcomes()
        checks.check_complete(customers, earlier_customers, self.accepted)
        checks.check_drift(customers, self.accepted)
        self.notes += [drift.sentence for drift in customers.drifts if drift.state != "steady"]

        update_history(self.model, earlier_customers)
        file = store_later_upload(customers, files, options, accepted=True)
        if self.answers.missing == "yes" or (
            earlier.later_file and earlier_customers.absent_have_left
        ):
            file = self.workspace.later_files.update(file, absent_have_left=True)
        correct_outcomes(customers, file)
        self._read_out_due_campaigns(files, file.day)
        return self._with_better_model(customers, file, files)

    def make_list(self, customers: ScoredCustomers, day: date) -> Campaign | None:
        """Make a contact list if the project asks for one, and has none of the month of `day`."""
        if not self.project.outputs.new_lists:
            return None
        campaigns = self.workspace.project_campaigns(self.model.dataset_id)
        list_days = [campaign_day(self.workspace, campaign) for campaign in campaigns]
        if any(f"{list_day:%Y-%m}" == f"{day:%Y-%m}" for list_day in list_days):
            return None
        self._begin("Making the list", 0.8)
        if blocking_warning(figure_warnings(customers, with_amounts=False)):
            self.notes.append("No list was made, as the scores cannot be relied on.")
            return None
        settings = self.model.stored_dataset.campaign_settings.without_empty_filters()
        is_anyone_held = any(
            each.is_open or each.is_resting(settings.rest_days) for each in campaigns
        )
        if customers.dataset.ids is None and is_anyone_held:
            self.notes.append(
                "No list was made: without IDs, the customers of the last one cannot be left out."
            )
            return None
        if self.model.assumptions.source is None:
            raise InputError(
                "The project asks for a list, which needs to know what a customer is worth. Say "
                "that on the Value page, or turn new lists off."
            )
        plan = plan_campaign(build_audience(customers, self.model.assumptions), settings)
        forecast = plan.proposal.forecast
        if not forecast.contacts:
            self.notes.append("No list was made, as nobody who is eligible is worth contacting.")
            return None
        campaign = make_campaign(plan)
        contacts = format_count(forecast.contacts, "contact")
        controls = format_count(forecast.controls, "control")
        self.notes.append(f"{quote_names([campaign.name])} has {contacts} and {controls}.")
        return campaign

    def read_out_from_stored(self, export: StoredExport) -> None:
        """Read out the campaigns that are due, from an export that was uploaded by hand."""
        if export.files:
            self._read_out_due_campaigns(export.files, export.day)

    def check_accepted(self, customers: ScoredCustomers) -> None:
        """Ask about the doubtful columns of a stored export, unless they were accepted before."""
        files = self.workspace.later_files.undamaged(self.model.dataset_id)
        if any(file.id == customers.table_hash and not file.accepted for file in files):
            checks.check_drift(customers, self.accepted)
            store_later_file(customers, accepted=True)

    def campaign_of(self, customers: ScoredCustomers) -> Campaign | None:
        """Return the newest campaign that was drawn from these customers' export, if any."""
        campaigns = campaigns_for_model(self.workspace, self.model)
        own = (each for each in campaigns if each.proposal.table_hash == customers.table_hash)
        return next(own, None)

    def note_warnings(self, customers: ScoredCustomers) -> None:
        """Add what the pages say beside these customers' figures to the notes."""
        words = self.model.outcome.words
        self.notes += [
            describe_warning(each, words).paragraph for each in figure_warnings(customers)
        ]

    @property
    def _read_options(self) -> ReadOptions:
        """The answers about reading, with what was said about how the first files are written."""
        origin = self.model.stored_dataset.origin
        given = self.answers.read_options
        if origin is None:
            return given
        written = origin.reading.model_dump(
            include={"encoding", "separator", "sheet", "decimal", "dates"}
        )
        unanswered = {
            name: value for name, value in written.items() if getattr(given, name) is None
        }
        return origin.with_same_renamings(given.replace(**unanswered))

    def _begin(self, stage: str, fraction: float) -> None:
        self.progress.raise_if_stopped()
        self.progress.update(stage=stage, fraction=fraction)

    def _read_for_current_model(self, files: list[InputFile]) -> ScoredCustomers | None:
        """Read the files for the current model, unless it needs a column that has been dropped."""
        dropped = set(map(name_key, self.project.dropped_columns))
        try:
            return read_later_customers(self.model, files, self._read_options)
        except AmbiguousInputError:
            raise
        except InputError:
            stored = self.model.stored_dataset
            known = [column.name for column in stored.roles.columns]
            for table in stored.related.tables if stored.related else ():
                known += table.columns
            if dropped & set(map(name_key, known)):
                return None
            raise

    def _replace_model(
        self, files: list[InputFile], earlier: StoredExport, earlier_customers: ScoredCustomers
    ) -> ScoredCustomers:
        """Train on files that the current model cannot score, and take the new model as it is."""
        update_history(self.model)
        self._begin("Training on the newest data", 0.3)
        trial = trials.train_on_trial(self.workspace, self._spec(files), self.model, self.progress)
        check_not_before(trial.model.dataset.known_day, earlier)
        checks.check_complete(trial.model.training_customers, earlier_customers, self.accepted)
        checks.check_tables(trial.model.stored_dataset, self.model.stored_dataset, self.accepted)
        self._read_out_due_campaigns(files, trial.model.stored_dataset.day)
        self.notes.append("A new model was trained, as the last one needs a column that is gone.")
        return self._adopt(trial.model)

    def _with_better_model(
        self, customers: ScoredCustomers, file: LaterFile, files: list[InputFile]
    ) -> ScoredCustomers:
        """Train on the newest export, and return its customers with the better model."""
        self._begin("Training on the newest data", 0.3)
        try:
            trial, comparison = trials.best_trial(self._spec(files), self.model, self.progress)
        except InputError as reason:
            self.notes.append(
                f"The model was kept, as the newest data cannot be trained on: {reason}"
            )
            return customers
        stored = self.model.stored_dataset
        has_shrunk_table = checks.check_tables(trial.model.stored_dataset, stored, self.accepted)
        self._remember_known_values(trial.upload)
        if ledger := ledger_for(customers.dataset, trial.upload):
            self.workspace.later_files.add_ledger(file, ledger)
        record_outcomes(customers, file)

        is_new_used, verdict = _choose_model(customers, trial, comparison, has_shrunk_table)
        self.notes.append(verdict)
        if not is_new_used:
            self.workspace.delete_dataset(trial.model.dataset_id)
            return customers
        history = trial.spec.read_options.history
        if history != self._spec(files).read_options.history:
            self.workspace.projects.update(stored.id, history_after_shift=history)
        if history and history == self.workspace.projects.of(stored.id).history_after_shift:
            self.notes.append(
                "It learns from recent months only, as the earlier ones were different."
            )
        self.workspace.later_files.drop_uploads(file)
        return self._adopt(trial.model)

    def _spec(self, files: list[InputFile]) -> DatasetSpec:
        return DatasetSpec(files, self._read_options).continuing(self.model.stored_dataset)

    def _remember_known_values(self, upload: Upload) -> None:
        """Note which statuses and currencies were answered for, so that others are asked about."""
        reading = upload.origin.reading
        if self.answers.unpaid is not None:
            self.answers = self.answers.replace(known_statuses=reading.known_statuses)
        if self.answers.currency is not None:
            self.answers = self.answers.replace(known_currencies=reading.known_currencies)

    def _adopt(self, new_model: ScoringModel) -> ScoredCustomers:
        """Make a new model's dataset the project's current one, with segments as before."""
        earlier = self.model.stored_dataset
        stored = join_project(self.workspace, new_model.dataset_id, earlier.id)
        if request := retraining.segment_request_as_before(self.workspace, stored, earlier):
            self._begin("Finding segments", 0.7)
            run_segmentation(
                self.workspace, request, self.progress.for_subtask(), new_model.dataset
            )
        self.model = new_model
        return new_model.training_customers

    def _read_out_due_campaigns(self, files: list[InputFile], day: date) -> None:
        """Read out each open campaign whose window is over, and release its customers."""
        for campaign in self.workspace.project_campaigns(self.model.dataset_id):
            proposal = campaign.proposal
            window_days = proposal.window_days or _DEFAULT_WINDOW_DAYS
            days_needed = window_days if proposal.as_of else window_days - _DAYS_EARLY
            if not campaign.is_open:
                continue
            if (day - campaign_day(self.workspace, campaign)).days < days_needed:
                continue
            answers = self.answers.replace(**self._read_options.model_dump(exclude_none=True))
            try:
                readout = read_out_campaign(self.workspace, campaign, files, answers)
            except AmbiguousInputError:
                raise
            except InputError as reason:
                name = quote_names([campaign.name])
                self.notes.append(f"{name} stays open, as it cannot be read out: {reason}")
                continue
            if readout.effect.unfinished:
                continue
            # Waiting longer would not make an unclear effect any clearer.
            release_campaign(self.workspace, campaign)
            assumptions = proposal.assumptions
            verdict = readout_words.headline(
                readout.effect, assumptions.currency, assumptions.earnings_name
            )
            self.notes.append(f"{quote_names([campaign.name])} was read out: {verdict}.")


def _choose_model(
    customers: ScoredCustomers,
    trial: trials.Trial,
    comparison: trials.ModelComparison,
    has_shrunk_table: bool,
) -> tuple[bool, str]:
    """Return whether a trial's model replaces that of `customers`, and a sentence on why."""
    if any(drift.state == "broken" for drift in customers.drifts):
        return True, "A new model was trained, as a column has changed its meaning."
    if has_shrunk_table:
        return True, "A new model was trained, as a table has far fewer rows."
    if lost := _lost_filter_columns(customers.model.stored_dataset, trial.model.stored_dataset):
        return False, (
            f"The model was kept, as a new one would lack {quote_names(lost)}, which the "
            "campaign's filter needs."
        )
    losses = f"log loss {comparison.new:.4f} against {comparison.current:.4f}"
    if comparison.is_new_better:
        return True, f"A new model was better on the latest window ({losses}), and is now used."
    return False, f"The model was kept, as a new one was not clearly better ({losses})."


def _lost_filter_columns(earlier: StoredDataset, new: StoredDataset) -> list[str]:
    """Return the columns of the campaign's filters that a newer dataset lacks.

    Each dataset chooses its own features of related tables.
    """
    names = [condition.column for condition in earlier.campaign_settings.filters]
    return [
        name
        for name in names
        if earlier.roles.find_column(name) and not new.roles.find_column(name)
    ]


def describe_export(customers: ScoredCustomers) -> str:
    """Say how many active customers were scored, and as of which day."""
    rows = customers.dataset.latest_rows
    active = format_count(int((~customers.is_inactive[rows]).sum()), "active customer")
    as_of = customers.dataset.as_of
    return f"Scored {active} as of {format_date(as_of)}." if as_of else f"Scored {active}."
