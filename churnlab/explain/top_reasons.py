"""Choose the reasons that an agent is given for each customer, and put them in order.

`strong_contributions` drops what is weak, `describe_reasons` compares the rest with the usual
values, and `arrange_reasons` lays them out. Between these steps, a table has a row for each reason
of each customer.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Schema
from churnlab.explain.reason_choices import ReasonChoices
from churnlab.explain.usual_values import compare_with_usual
from churnlab.record import Array, Record

REASONS_PER_CUSTOMER = 3

# A reason's weight is its share of all that raises the customer's score. Below this, it is weak.
_MIN_WEIGHT = 0.05
# Where very many columns each add a little, this share of the largest contribution is enough.
_ENOUGH_OF_LARGEST = 0.5
# Nobody can act on some reasons, so such a one needs this share of the customer's strongest.
_MIN_OF_STRONGEST_IF_FIXED = 1 / 3
# Where hardly anything raises a score, a reason is weak if it adds less than this share of it.
_MIN_SHARE_OF_SCORE = 0.02
# A value that most customers have is only mentioned from this weight on, as a shared reason.
_MIN_WEIGHT_IF_USUAL = 0.2
# A reason that this share of a list's contacts have does not tell them apart.
_SHARED_FROM = 0.75
# On a shorter list, contacts may share a reason by chance.
_MIN_CONTACTS_TO_SHARE = 10
# It stands between the shared reasons in one cell, and between the actions.
SEPARATOR = "; "
# These two columns say which reason a row is, whoever has it.
_REASON_KEY = ["column", "condition"]


class ReasonCount(Record):
    """How many of some customers are given one reason. It is stored with a campaign.

    Attributes
    ----------
    column, condition
        The reason, as in `ReasonAction`.
    customers
        The number of customers whose row names it.
    is_shared
        Whether it is among the shared reasons, and not among those that tell customers apart.
    """

    column: str
    condition: str
    customers: int
    is_shared: bool


@dataclass(frozen=True)
class CustomerReasons:
    """The reasons of some customers.

    Attributes
    ----------
    table
        A row for each customer, with `reason_1`, `reason_2` and so on, the `shared_reasons` and, if
        the analyst has any actions, the `action`. Where there is nothing to say, a cell is "".
    counts
        Each reason in that table, the commonest first.
    """

    table: pd.DataFrame
    counts: tuple[ReasonCount, ...]


def strong_contributions(by_column: pd.DataFrame, probability: Array) -> pd.DataFrame:
    """Keep the contributions that raise a customer's score enough to be a reason.

    Parameters
    ----------
    by_column
        Each column's contribution, with a row for each customer, indexed by file row.
    probability
        The score of each of those customers.

    Returns
    -------
    DataFrame
        For each contribution that is kept, the customer's `row`, the `column` and the `weight`.
    """
    contributions = by_column.to_numpy()
    raised_by = contributions.clip(min=0).sum(axis=1)
    largest = contributions.max(axis=1, initial=0)
    threshold = np.minimum(_MIN_WEIGHT * raised_by, _ENOUGH_OF_LARGEST * largest)
    threshold = np.maximum(threshold, _MIN_SHARE_OF_SCORE * probability)
    customer, column = np.nonzero(contributions > threshold[:, None])
    return pd.DataFrame(
        {
            "row": by_column.index[customer],
            "column": pd.Categorical.from_codes(column, by_column.columns),
            "weight": contributions[customer, column] / raised_by[customer],
        }
    )


def describe_reasons(strong: pd.DataFrame, dataset: Dataset, training: Dataset) -> pd.DataFrame:
    """Add each reason's `condition`, `is_usual` and `text`, and drop most of the usual values."""
    parts = []
    for name, of_column in strong.groupby("column"):
        compared = compare_with_usual(dataset, training, str(name), of_column["row"].to_numpy())
        parts.append(compared.drop(columns="fact").set_axis(of_column.index))
    if not parts:
        return strong.assign(condition="", is_usual=False, text="")
    reasons = strong.join(pd.concat(parts))
    return reasons[~reasons["is_usual"] | (reasons["weight"] >= _MIN_WEIGHT_IF_USUAL)]


def arrange_reasons(
    reasons: pd.DataFrame, rows: Array, schema: Schema, choices: ReasonChoices, as_list: bool
) -> CustomerReasons:
    """Lay out each customer's reasons, with those that the firm can act on first.

    Parameters
    ----------
    reasons
        The result of `describe_reasons`.
    rows
        The file rows of all the customers, including any who have no reason.
    schema
        The roles of their file's columns.
    choices
        Which columns the firm can change, and the actions.
    as_list
        Whether the customers form a contact list, on which nearly all may share a reason.
    """
    kinds = reasons.groupby(_REASON_KEY)
    about_kinds = _describe_kinds(kinds.size(), len(rows), schema, choices, as_list)
    reasons = reasons.join(about_kinds.iloc[kinds.ngroup()].set_axis(reasons.index))
    reasons["is_shared"] |= reasons["is_usual"]
    strongest = reasons.groupby("row")["weight"].transform("max")
    is_weighty = reasons["weight"] >= _MIN_OF_STRONGEST_IF_FIXED * strongest
    reasons = reasons[reasons["can_act"] | reasons["is_shared"] | is_weighty]
    reasons = reasons.sort_values(["can_act", "weight"], ascending=False, kind="stable")

    shared = reasons[reasons["is_shared"]]
    particular = reasons[~reasons["is_shared"]]
    numbered = _best_of_each_customer(pd.concat([_stand_ins(shared, particular), particular]))
    by_place = _by_place(numbered, "text", rows)
    by_place = by_place.reindex(columns=range(REASONS_PER_CUSTOMER), fill_value="")
    table = by_place.rename(columns=lambda place: f"reason_{place + 1}")
    table["shared_reasons"] = _joined(shared, "text", rows)

    given = pd.concat([numbered[~numbered["is_shared"]], shared])
    if choices.actions:
        with_action = given[given["action"] != ""].drop_duplicates(["row", "action"])
        table["action"] = _joined(with_action, "action", rows)
    return CustomerReasons(table.astype("str"), _count_reasons(given))


def _describe_kinds(
    counts: pd.Series, customer_count: int, schema: Schema, choices: ReasonChoices, as_list: bool
) -> pd.DataFrame:
    """Say of each column and condition in `counts` what holds for everyone with that reason."""
    can_share = as_list and customer_count >= _MIN_CONTACTS_TO_SHARE
    changeable = {column.name for column in schema.columns if choices.is_changeable(column)}
    kinds = []
    for (name, condition), count in counts.items():
        action = choices.action_for(name, condition)
        can_act = name in changeable or bool(action)
        is_shared = can_share and count >= _SHARED_FROM * customer_count
        kinds.append((action, can_act, is_shared))
    types = {"action": "str", "can_act": bool, "is_shared": bool}
    return pd.DataFrame(kinds, columns=list(types)).astype(types)


def _stand_ins(shared: pd.DataFrame, particular: pd.DataFrame) -> pd.DataFrame:
    """Return the first shared reason of each customer who has no other, or none to act on."""
    first = shared.drop_duplicates("row")
    has_other = first["row"].isin(particular["row"])
    has_other_to_act_on = first["row"].isin(particular["row"][particular["can_act"]])
    return first[~has_other | (first["can_act"] & ~has_other_to_act_on)]


def _best_of_each_customer(ordered: pd.DataFrame) -> pd.DataFrame:
    """Keep each customer's first reasons. The strongest has a place even if it comes later."""
    is_strongest = ordered.index.isin(ordered.groupby("row")["weight"].idxmax())
    others = ordered[~is_strongest].groupby("row").head(REASONS_PER_CUSTOMER - 1)
    return ordered[is_strongest | ordered.index.isin(others.index)]


def _by_place(ordered: pd.DataFrame, field: str, rows: Array) -> pd.DataFrame:
    """Spread a field over a column for each customer's first reason, one for the second, etc."""
    placed = ordered.assign(place=ordered.groupby("row").cumcount())
    table = placed.pivot(index="row", columns="place", values=field)
    return table.reindex(rows).fillna("").rename_axis(index=None, columns=None)


def _joined(ordered: pd.DataFrame, field: str, rows: Array) -> pd.Series:
    """Join a field of each customer's reasons into one text."""
    joined = pd.Series("", index=rows, dtype="str")
    for _, texts in _by_place(ordered, field, rows).items():
        needs_separator = (joined != "") & (texts != "")
        joined = joined.mask(needs_separator, joined + SEPARATOR) + texts
    return joined


def _count_reasons(given: pd.DataFrame) -> tuple[ReasonCount, ...]:
    counts = given.groupby(_REASON_KEY)["is_shared"].agg(["size", "all"])
    counts = counts.sort_values("size", ascending=False, kind="stable")
    return tuple(
        ReasonCount(column=column, condition=condition, customers=size, is_shared=is_shared)
        for (column, condition), size, is_shared in counts.itertuples()
    )
