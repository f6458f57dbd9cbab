"""Pool a project's read-out campaigns into one randomised test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from churnlab.campaigns.offers import THE_OFFER
from churnlab.data.dataset import Dataset
from churnlab.data.files.typed_columns import typed_columns
from churnlab.data.schema import Schema
from churnlab.errors import InputError
from churnlab.record import Array
from churnlab.text import format_count, quote_names
from churnlab.uplift.randomised_test import MIN_ARM_SIZE, Measure, RandomisedTest, check_size
from churnlab.workflows.campaigns.campaign_files import open_campaign_dataset
from churnlab.workspace.records.campaigns import Campaign
from churnlab.workspace.store import Workspace

CONTROL_GROUP = "Control group"


class PooledTest(NamedTuple):
    """A `test` made of campaigns, with its customers' `keys`, their `roles`, and some `notes`."""

    test: RandomisedTest
    keys: Array
    roles: Schema
    notes: tuple[str, ...]


def campaigns_to_learn_from(workspace: Workspace, dataset_id: str) -> list[Campaign]:
    """Return a project's campaigns whose outcomes are all in, for the latest one's outcome."""
    read_out = [
        campaign
        for campaign in workspace.project_campaigns(dataset_id)
        if campaign.latest_readout and campaign.latest_readout.has_every_members_outcome
    ]
    outcome = read_out[-1].proposal.roles.outcome if read_out else None
    return [campaign for campaign in read_out if campaign.proposal.roles.outcome == outcome]


def pool_campaigns(
    workspace: Workspace, campaigns: Sequence[Campaign], uses_amounts: bool = False
) -> PooledTest:
    """Make one test of some campaigns' contacts and controls, as they were when each was drawn.

    With `uses_amounts`, the outcome is the amount that their readouts compared.

    Raises
    ------
    InputError
        If there is no such campaign, or they are too small to learn from.
    """
    if uses_amounts:
        campaigns = [each for each in campaigns if each.readouts[-1].effect.amount]
    if not campaigns:
        raise InputError(
            "No campaign has a finished readout with that outcome. Make a list with a control "
            "group, and read it out once its outcomes are in."
        )
    roles = campaigns[-1].proposal.roles
    first_id = campaigns[-1].dataset
    first = Dataset(workspace.table(first_id), roles)
    datasets = [
        open_campaign_dataset(workspace, each, first if each.dataset == first_id else None)
        for each in campaigns
    ]
    columns = [
        column
        for column in roles.model_features
        if all(dataset.schema.find_column(column.name) for dataset in datasets)
    ]
    members = []
    features = []
    for number, (campaign, dataset) in enumerate(zip(campaigns, datasets, strict=True)):
        table = _members_with_outcomes(workspace, campaign, uses_amounts)
        members.append(table.assign(campaign=number))
        own_columns = [dataset.schema.column(column.name) for column in columns]
        typed = typed_columns(dataset.table, own_columns, dataset.schema.as_of)
        features.append(typed.iloc[table["row"]])
    pooled = pd.concat(members, ignore_index=True)
    traits = pd.concat(features, ignore_index=True)
    traits = traits.astype(dict.fromkeys(traits.select_dtypes(exclude=float), "category"))

    sizes = pooled.loc[~pooled["control"], "offer"].value_counts()
    offers = sorted(sizes.index[sizes >= min(MIN_ARM_SIZE, sizes.max())])
    notes = [f"{format_count(len(campaigns), 'read-out campaign')}, pooled."]
    if rare := sorted(set(sizes.index) - set(offers)):
        notes.append(f"Too few customers got {quote_names(rare)} to learn from.")
    is_kept = pooled["offer"].isin(["", *offers]).to_numpy()
    pooled = pooled[is_kept].reset_index(drop=True)

    arm = np.where(pooled["control"], 0, pd.Index(offers).get_indexer(pooled["offer"]) + 1)
    amount = campaigns[-1].readouts[-1].effect.amount
    outcome = roles.required_outcome()
    if uses_amounts and amount:
        measure = Measure(label=amount.label, is_loss=amount.is_loss, is_amount=True)
    else:
        label = outcome.words.rate.removesuffix(" rate").capitalize()
        measure = Measure(label=label, is_loss=outcome.kind == "loss")
    test = RandomisedTest(
        features=traits[is_kept].reset_index(drop=True),
        arm=arm,
        arm_names=(CONTROL_GROUP, *offers),
        propensity=_propensities(pooled, arm, len(offers) + 1),
        outcome=pooled["outcome"].to_numpy(float),
        measure=measure,
        customer=pd.factorize(pooled["key"])[0],
    )
    check_size(test)
    return PooledTest(test, pooled["key"].to_numpy(), roles, tuple(notes))


def _members_with_outcomes(
    workspace: Workspace, campaign: Campaign, uses_amounts: bool
) -> pd.DataFrame:
    """Return the members whose `outcome` is known, each with their `offer` and their `stratum`.

    A stratum is the members among whom the arms were drawn: all of them, or, where each was given
    their best offer, those with the same one.
    """
    members = workspace.campaigns.table(campaign)
    readout = campaign.readouts[-1]
    if "offer" not in members:
        members["offer"] = np.where(members["control"], "", THE_OFFER)
    has_own_offers = (members.loc[members["control"], "offer"] != "").any()
    members["stratum"] = members["offer"] if has_own_offers else ""
    if uses_amounts:
        members["outcome"] = np.array(readout.member_amounts, dtype=float)
    else:
        had_outcome = members["key"].isin(readout.had_outcome)
        members["outcome"] = had_outcome.astype(float).mask(members["key"].isin(readout.unknown))
    return members.dropna(subset="outcome")[
        ["row", "key", "control", "offer", "stratum", "outcome"]
    ]


def _propensities(pooled: pd.DataFrame, arm: Array, arm_count: int) -> Array:
    """Return each member's chance of each arm, which is its share of their stratum."""
    in_arm = pd.DataFrame(np.eye(arm_count)[arm])
    shares = (
        in_arm.groupby([pooled["campaign"], pooled["stratum"]])
        .transform("mean")
        .to_numpy(copy=True)
    )
    # A tiny stratum may lack an arm by chance. It then tells nothing, and must not divide by zero.
    shares[:, 0] = shares[:, 0].clip(1e-6)
    return np.asarray(shares)
