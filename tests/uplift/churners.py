"""Simulated subscribers whose answer to each offer is known. Nothing here uses churnlab's models.

A discount keeps those who pay much. Any contact reminds dormant customers, who are also the
riskiest, that they could leave. A gift keeps those who are new.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from churnlab.campaigns.readouts.answers import ReadoutAnswers
from churnlab.value.assumptions import AmountSource
from churnlab.workflows.campaigns.contact_list import make_campaign
from churnlab.workflows.campaigns.readouts import read_out_campaign
from churnlab.workflows.scoring.customers import open_model
from tests.support import on_disk, plan_for, store_dataset, train_run

ID = "Customer ID"
WORTH = 600
CONTACT_COST = 2
OFFER_COST = 15
COSTS = {"contact_cost": CONTACT_COST, "offer_cost": OFFER_COST}


class Churners(NamedTuple):
    """Some customers' `traits`, and their true `risk` by ID, with a column for each offer."""

    traits: pd.DataFrame
    risk: pd.DataFrame

    def outcomes(self, offers, seed=0):
        """Return who leaves, given the offer of each contact by ID, and what each then spends."""
        given = offers.reindex(self.risk.index).fillna("None")
        risk = self.risk.to_numpy()[np.arange(len(given)), self.risk.columns.get_indexer(given)]
        leaves = np.random.default_rng([seed, 1]).random(len(risk)) < risk
        spend = np.where(leaves, 0, 3 * self.traits["Monthly charge"])
        return self.traits.assign(Churn=np.where(leaves, "Yes", "No"), Spend=spend)

    def history(self, seed=0):
        """Return the customers with the churn of a quarter in which nobody was contacted."""
        return self.outcomes(pd.Series(dtype="str"), seed).drop(columns="Spend")

    def true_profit(self, ids, offer="Discount", cost=OFFER_COST):
        """Return what giving these customers an offer earns on average."""
        without = self.risk.loc[ids, "None"]
        with_offer = self.risk.loc[ids, offer]
        return ((without - with_offer) * WORTH - (1 - with_offer) * cost - CONTACT_COST).sum()


def simulate_churners(count, seed=0):
    rng = np.random.default_rng(seed)
    traits = pd.DataFrame(
        {
            ID: [f"S{seed}-{number:06}" for number in range(count)],
            "Months with us": rng.integers(1, 60, count),
            "Monthly charge": rng.uniform(15, 95, count).round(2),
            "Logins": rng.poisson(rng.gamma(1.5, 6, count)),
            "Support calls": rng.poisson(1, count),
            "Region": rng.choice(["North", "South", "West"], count),
        }
    )
    is_dormant = traits["Logins"] <= 2
    is_new = traits["Months with us"] < 15
    dearness = (traits["Monthly charge"] - 15) / 80
    log_odds = -2 + 1.2 * dearness + is_dormant + 0.6 * is_new + 0.2 * traits["Support calls"]
    risk = pd.DataFrame(
        {
            "None": expit(log_odds),
            "Discount": expit(log_odds + np.where(is_dormant, 0.5, -1.6 * dearness**2)),
            "Gift": expit(log_odds + np.where(is_dormant, 0.5, -1.5 * is_new)),
        }
    )
    return Churners(traits, risk.set_axis(traits[ID]))


def churn_model(workspace, count=3000, seed=0):
    """Train on simulated customers, each of whom is worth WORTH, and open the model."""
    stored = store_dataset(workspace, simulate_churners(count, seed).history(seed))
    worth = AmountSource(constant=WORTH, period="lifetime")
    workspace.update_dataset(stored.id, assumptions=stored.assumptions.replace(source=worth))
    return open_model(workspace, train_run(workspace, stored).id)


def given_offers(workspace, campaign):
    """Return each contact's offer by their ID. A campaign's only offer is the discount."""
    contacts = workspace.campaigns.table(campaign).query("not control").set_index("key")
    return contacts.get("offer", pd.Series("Discount", contacts.index))


def run_campaign(customers, churners, seed=0, compare=None, **settings):
    """Make a list with large control group, let the customers answer, and read it out."""
    workspace = customers.workspace
    campaign = make_campaign(plan_for(customers, **{"control_share": 0.5, **COSTS, **settings}))
    with on_disk(
        {"after.csv": churners.outcomes(given_offers(workspace, campaign), seed)}
    ) as files:
        read_out_campaign(workspace, campaign, files, ReadoutAnswers(compare=compare))
    return workspace.campaigns.get(campaign.id)


def random_test(count, seed=0, offers=("Discount",)):
    """Return a table in which the `offers` and no offer were dealt at random, and its churners."""
    churners = simulate_churners(count, seed)
    arms = np.random.default_rng([seed, 2]).choice(["None", *offers], count)
    table = churners.outcomes(pd.Series(arms, churners.risk.index), seed)
    return table.assign(Arm=np.where(arms == "None", "Control", arms)), churners
