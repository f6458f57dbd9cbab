"""Precision and recall under three ways to flag customers, for a file whose outcome is rare."""

import pandas as pd

from churnlab.research.cells import Measurement
from churnlab.research.experiment import Experiment
from churnlab.research.metrics import at_validation_threshold, format_metric
from churnlab.text import format_percent

_NO_VALUE = "–"


def threshold_table(experiment: Experiment) -> pd.DataFrame:
    """Return each model's precision and recall at 50%, at its threshold, and with class weights.

    Every cell is text. The table is empty unless the experiment has models with class weights.
    """
    if not any(line.exhibit == "weighted" for line in experiment.lines):
        return pd.DataFrame()
    weighted = {line.label: line.measurement for line in experiment.measured_lines("weighted")}
    rows = []
    for line in experiment.measured_lines("scores"):
        measurement = line.measurement
        validated = _precision_and_recall(measurement, is_validated=True)
        threshold = format_percent(measurement.threshold or 0)
        rows.append(
            {
                "Precision / recall": line.label,
                "At 50%": _precision_and_recall(measurement),
                "At the validation threshold": f"{validated} (at\xa0{threshold})",
                "With class weights": _precision_and_recall(weighted.get(line.label)),
            }
        )
    return pd.DataFrame(rows)


def _precision_and_recall(measurement: Measurement | None, is_validated: bool = False) -> str:
    if measurement is None:
        return _NO_VALUE
    names = ["precision", "recall"]
    if is_validated:
        names = [at_validation_threshold(name) for name in names]
    return "\xa0/\xa0".join(format_metric(name, measurement.scores[name]) for name in names)
