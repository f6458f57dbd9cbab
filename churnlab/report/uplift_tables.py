"""What a test shows, as the tables that `churnlab uplift` prints and the API returns."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from churnlab.uplift.evaluation import HeldOut, Prices
from churnlab.workspace.records.uplift import UpliftRun


@dataclass(frozen=True)
class Uplift:
    """Whom an offer moves. An effect is positive if it is good: for churn, it is the fall in it.

    Attributes
    ----------
    run : str
        The stored run's ID, for `score` and `campaign`.
    found : bool
        Whether the effect of some offer differs between customers.
    arms : DataFrame
        For each ``arm``, the control group first: its ``customers``, their ``mean`` outcome, and
        the average ``effect``, from ``low`` to ``high`` (95%).
    fifths : DataFrame
        For each ``offer`` and ``fifth`` of the test rows, the best first: its ``customers``, the
        ``predicted`` effect, and the measured ``value``, from ``low`` to ``high``.
    qini : DataFrame
        Each ``offer``'s gain for each 1,000 customers if a ``share`` is contacted: by ``effect``,
        from ``low`` to ``high``, by ``risk``, and at ``random``.
    earnings : DataFrame
        For each ``rule``, its ``contacts`` and the ``value`` that it earns for each 1,000
        customers, from ``low`` to ``high``.
    left_out : dict
        The reason for each column that was left out for coming after the offer.
    """

    run: str
    found: bool
    arms: pd.DataFrame
    fifths: pd.DataFrame
    qini: pd.DataFrame
    earnings: pd.DataFrame
    left_out: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        """Return the same as plain values, with a list of rows for each table."""
        return {
            name: json.loads(value.to_json(orient="records"))
            if isinstance(value, pd.DataFrame)
            else value
            for name, value in vars(self).items()
        }


def uplift_tables(run: UpliftRun, held_out: HeldOut, prices: Prices) -> Uplift:
    """Lay out a run's results."""
    arms = pd.DataFrame(
        {"arm": arm.name, "customers": arm.customers, "mean": arm.mean} for arm in run.arms
    )
    effects = pd.DataFrame(map(dict, run.average_effects), index=arms.index[1:])

    def by_offer(table_of: Callable[[HeldOut], pd.DataFrame]) -> pd.DataFrame:
        tables = [
            table_of(held_out.of_offer(position)).assign(offer=name)
            for position, name in enumerate(run.offer_names)
        ]
        return pd.concat(tables, ignore_index=True)

    return Uplift(
        run=run.id,
        found=run.found,
        arms=arms.join(effects.rename(columns={"value": "effect"})),
        fifths=by_offer(HeldOut.fifths),
        qini=by_offer(HeldOut.qini_curve),
        earnings=held_out.earnings(*prices.for_measure(run.measure)),
        left_out=run.left_out,
    )
