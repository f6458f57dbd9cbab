"""An analyst who takes random steps in a workspace, and writes each into a `Ledger`."""

from itertools import cycle

import numpy as np
import pandas as pd

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.data.known.simulated import simulate_customers
from churnlab.data.origin import ReadOptions
from churnlab.workflows.campaigns.audience import build_audience
from churnlab.workflows.campaigns.contact_list import (
    campaign_list,
    make_campaign,
    plan_or_find_campaign,
)
from churnlab.workflows.campaigns.do_not_contact import add_do_not_contact, set_opt_out_column
from churnlab.workflows.campaigns.readouts import (
    read_out_campaign,
    release_campaign,
    remove_readout,
)
from churnlab.workflows.scoring.later_files import delete_later_file, store_later_file
from tests.support import later_customers, on_disk, trained_model
from tests.workflows.campaigns.ledger import File, Ledger, Mailing, Reading

ID = "Customer ID"
OPT_OUT = "Opt out"
CONTACT_COST = 1
_FIRST_CUSTOMERS = 700
_MAX_FILES = 4


class Analyst:
    """Each public method is a step. One that is not possible at present does nothing.

    The scored files stay open from step to step, as they do in the dashboard.
    """

    def __init__(self, workspace, seed):
        self.workspace = workspace
        self.rng = np.random.default_rng(seed)
        self.ledger = Ledger()
        # The forms take turns, so that even one sequence has them all.
        self.file_forms = cycle(["today's", "flagged", "partial"])
        self.readout_forms = cycle(["leavers", "stayers", "table"])
        people = simulate_customers(_FIRST_CUSTOMERS + 100, seed=seed)
        people = people.rename(columns={"Simulated customer": ID})
        people[ID] = [f"C{number:04}" for number in people.index]
        self.people = people.set_index(ID, drop=False)

        first = self.people.head(_FIRST_CUSTOMERS)
        file = File(set(first[ID]), set(first[ID][first["Churn"] == "Yes"]))
        file.opted_out = self._some(file.present, 40)
        self.model = trained_model(workspace, self._table(file))
        self.scored = {self.model.dataset_id: self.model.training_customers}
        self.ledger.files[self.model.dataset_id] = file
        self._save_settings(contact_cost=CONTACT_COST, offer_cost=0, budget=40)

    @property
    def settings(self):
        return self.model.stored_dataset.campaign_settings

    def upload_file(self):
        """Upload an export with a churn flag, or one that just lacks the leavers."""
        if len(self.scored) == _MAX_FILES:
            return
        known = set().union(*(file.present for file in self.ledger.files.values()))
        newcomers = self._some(set(self.people[ID]) - known, 10)
        # So few leave that no file can show the model to have failed, which would stop the pages.
        leavers = self._some(self._listed(), 3) | self._some(known, 3)
        form = next(self.file_forms)
        has_flag = form == "flagged"
        if has_flag:
            # An export may be out of date, and show some who have left as customers.
            left = self.ledger.files[self.model.dataset_id].left
            file = File(known | newcomers, (left - self._some(left, 5)) | leavers)
        else:
            file = File((known | newcomers) - self.ledger.left - leavers)
        file.opted_out = (self._some(self._listed(), 3) | self._some(known, 5)) & file.present
        table = self._table(file)
        scored = later_customers(self.model, table if has_flag else table.drop(columns="Churn"))
        store_later_file(scored, accepted=True)
        self.scored[scored.table_hash] = scored
        self.ledger.files[scored.table_hash] = file
        if form == "today's":
            self._say_absent_have_left(self.workspace.later_files.get(scored.table_hash), True)

    def answer_about_absent(self):
        if stored := self._pick(self.workspace.later_files.all()):
            self._say_absent_have_left(stored, not stored.absent_have_left)

    def delete_file(self):
        in_use = {campaign.proposal.table_hash for campaign in self.workspace.campaigns.all()}
        unused = [file for file in self.workspace.later_files.all() if file.id not in in_use]
        if stored := self._pick(unused):
            delete_later_file(self.workspace, stored)
            del self.scored[stored.id]
            del self.ledger.files[stored.id]

    def make_list(self):
        scored = self._pick(list(self.scored.values()))
        control_share = self._pick([0, 0.3, 0.5, 0.5])
        self._save_settings(budget=self.rng.integers(25, 60), control_share=control_share)
        audience = build_audience(scored, self.model.assumptions)
        plan, made_before = plan_or_find_campaign(audience, self.settings)
        if made_before or not plan.proposal.forecast.contacts:
            return
        campaign = make_campaign(plan)
        contacts = campaign_list(self.workspace, campaign, scored.dataset)[ID]
        controls = campaign_list(self.workspace, campaign, scored.dataset, controls=True)[ID]
        members = [*contacts, *controls]
        assert len(contacts) == plan.proposal.forecast.contacts
        assert len(set(members)) == len(members)
        assert set(self.ledger.marks(members).values()) == {"yes"}
        self.ledger.mailings[campaign.id] = Mailing(
            self.ledger.day, set(contacts), set(controls), self.ledger.obeys_opt_outs
        )

    def delete_list(self):
        if campaign := self._pick(self.workspace.campaigns.all()):
            self.workspace.campaigns.delete(campaign)
            del self.ledger.mailings[campaign.id]

    def upload_do_not_contact(self):
        """Bar some who are on lists, and some who may be in no file yet."""
        barred = self._some(self._listed(), 6) | self._some(set(self.people[ID]), 30)
        content = "\n".join(sorted(barred)).lower().encode()
        with on_disk({"no.csv": content}) as files:
            stored = add_do_not_contact(
                self._pick(list(self.scored.values())), files, ReadOptions()
            )
        self.ledger.do_not_contact_lists[stored.id] = barred

    def remove_do_not_contact(self):
        if stored := self._pick(self.workspace.do_not_contact.all()):
            self.workspace.do_not_contact.delete(stored)
            del self.ledger.do_not_contact_lists[stored.id]

    def read_out(self):
        """Read a campaign out from a table of outcomes, or a bare list of leavers or of stayers."""
        campaigns = self.workspace.campaigns.all()
        campaign = self._pick([each for each in campaigns if each.proposal.forecast.controls])
        if campaign is None:
            return
        mailing = self.ledger.mailings[campaign.id]
        file = self.ledger.files[campaign.proposal.table_hash]
        active = file.present - file.left
        controls_lost = len(mailing.controls) * 2 // 3 if self.rng.random() < 0.7 else 1
        left = self._some(mailing.controls, controls_lost) | self._some(mailing.contacts, 2)
        left |= self._some(active, 4)

        opted_out = set()
        form = next(self.readout_forms)
        if form == "table":
            opted_out = self._some(mailing.contacts, 2)
            content = self._table(File(active, left, opted_out))[[ID, "Churn", OPT_OUT]]
            answers = ReadoutAnswers()
        else:
            content = pd.DataFrame({ID: sorted(left if form == "leavers" else active - left)})
            answers = ReadoutAnswers(missing="no" if form == "leavers" else "yes")
        with on_disk({"outcomes.csv": content}) as files:
            effect = read_out_campaign(self.workspace, campaign, files, answers).effect

        # Everyone counts in the arm that they were drawn into, whoever has come off the list.
        for arm, drawn in (
            (effect.contacts, mailing.contacts),
            (effect.controls, mailing.controls),
        ):
            assert (arm.customers, arm.events) == (len(drawn), len(drawn & left))
        mailing.readings.append(Reading(self.ledger.day, effect.is_conclusive, left, opted_out))
        mailing.released |= effect.is_conclusive

    def take_readout_back(self):
        if campaign := self._pick(
            [each for each in self.workspace.campaigns.all() if each.readouts]
        ):
            remove_readout(self.workspace, campaign)
            mailing = self.ledger.mailings[campaign.id]
            mailing.readings.pop()
            mailing.released = any(reading.is_clear for reading in mailing.readings)

    def release(self):
        if campaign := self._pick(self.workspace.campaigns.all()):
            release_campaign(self.workspace, campaign)
            self.ledger.mailings[campaign.id].released = True

    def wait(self):
        self.ledger.day += self._pick([1, 29, 30, 60, 89, 90])

    def set_rest(self):
        self.ledger.rest_days = self._pick([0, 30, 90, 180])
        self._save_settings(rest_days=self.ledger.rest_days)

    def tick_opt_out_column(self):
        is_obeyed = not self.ledger.obeys_opt_outs
        set_opt_out_column(self.workspace, self.model.dataset_id, OPT_OUT, is_obeyed)
        self.ledger.obeys_opt_outs = is_obeyed
        for mailing in self.ledger.mailings.values():
            mailing.obeys_opt_outs |= is_obeyed

    def _say_absent_have_left(self, stored_file, have_left):
        self.workspace.later_files.update(stored_file, absent_have_left=have_left)
        self.ledger.files[stored_file.id].absent_have_left = have_left

    def _table(self, file):
        """The file's rows. Some customers have a second row, on which nothing is marked."""
        rows = self.people.loc[sorted(file.present)]
        marked = rows.assign(
            Churn=np.where(rows[ID].isin(file.left), "Yes", "No"),
            **{OPT_OUT: np.where(rows[ID].isin(file.opted_out), "Yes", "No")},
        )
        repeated = self._some(file.present, 10) | self._some(file.left | file.opted_out, 6)
        unmarked = rows.loc[sorted(repeated)].assign(Churn="No", **{OPT_OUT: "No"})
        return pd.concat([marked, unmarked]).sample(frac=1, random_state=self.rng)

    def _listed(self):
        return set().union(*(mailing.contacts for mailing in self.ledger.mailings.values()))

    def _some(self, customers, count):
        return set(self.rng.permutation(sorted(customers))[:count].tolist())

    def _pick(self, options):
        return options[self.rng.integers(len(options))] if options else None

    def _save_settings(self, **changes):
        settings = self.settings.replace(**changes)
        self.workspace.update_dataset(self.model.dataset_id, campaign_settings=settings)
