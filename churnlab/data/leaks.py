"""Find single columns that give the outcome away, as ones written after the fact do."""

import re

import numpy as np
import pandas as pd

from churnlab.data.breakdown import auc_alone
from churnlab.record import Array
from churnlab.text import counted, readable

_PERFECT_AUC = 0.98
_SUSPECT_AUC = 0.8
_AFTER_THE_FACT = re.compile(r"churn|attrit|cancel|\bexit|terminat|propensity|predict")
_FEW_LEVELS = 12


def leak_reason(name: str, values: pd.Series, labels: Array) -> str | None:
    """Say, with the evidence, why this column should be left out. `labels` are 0 or 1."""
    auc = auc_alone(values, labels)
    if auc >= _PERFECT_AUC:
        return f"Gives the outcome away: alone, it sorts customers almost perfectly (AUC {auc:.2f})"
    if auc >= _SUSPECT_AUC and _AFTER_THE_FACT.search(readable(name).lower()):
        return f"Gives the outcome away: it is named after it, and alone it reaches an AUC of {auc:.2f}"
    if rows := _pure_pocket(values, labels):
        return f"Gives the outcome away: it picks out {counted(rows, 'customer')} who all have it"
    return None


def _pure_pocket(values: pd.Series, labels: Array) -> int:
    """Rows in values that always come with the outcome, where these are too many to be luck."""
    # Level 0 is the empty cells.
    levels = pd.factorize(values)[0] + 1
    if levels.max() > _FEW_LEVELS:
        levels = np.where(levels == 0, 0, 1 + (levels == np.bincount(levels)[1:].argmax() + 1))
    rows, positives = np.bincount(levels), np.bincount(levels, labels)
    pure = (rows == positives) & (rows >= 30) & (labels.mean() ** rows < 1e-9)
    # An honest driver, such as a count of complaints, can end in a pure value too. It gets there through mixed ones.
    gradual = ((positives > 0) & (positives < rows))[1:].sum() > 1 and not pure[0]
    return 0 if gradual or rows[pure].sum() < 0.05 * labels.sum() else int(rows[pure].sum())
