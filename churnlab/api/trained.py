"""What `train` returns to a script."""

from dataclasses import dataclass
from datetime import date

from churnlab.evaluation.intervals import Interval


@dataclass(frozen=True)
class Trained:
    """The result of `train`: a stored model, and how well it did on the test rows.

    Attributes
    ----------
    run : str
        The run's ID, which `score` and `campaign` take.
    metrics : dict of str to float
        Each test metric by its name, such as ``"roc_auc"``.
    intervals : dict of str to (float, float)
        The 95% bootstrap interval of each test metric.
    beats_chance : bool
        Whether the model is clearly better than guessing. If not, do not act on its scores.
    window_days : int or None
        How many days a probability covers. None if that is not known.
    as_of : datetime.date or None
        The day from which those days count. None if the data has no dates.
    """

    run: str
    metrics: dict[str, float]
    intervals: dict[str, Interval]
    beats_chance: bool
    window_days: int | None
    as_of: date | None
