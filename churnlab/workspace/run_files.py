"""The files in a run's folder: their names, and how a new run's are written."""

from collections.abc import Sequence
from pathlib import Path

from churnlab.models.report import TrainedModel
from churnlab.models.survival.hazard import HazardModel
from churnlab.segments.solutions import SweepResult
from churnlab.workspace.files import write_parquet
from churnlab.workspace.model_files import write_ensemble

RECORD = "run.json"
# A segment run has these, and a segmenter for each number of segments.
MEMBERS = "members.parquet"
SAMPLE = "sample.parquet"
# A training run has a folder for each model, which holds its predictions. A run on snapshots also
# has a hazard model.
PREDICTIONS = "predictions.parquet"
HAZARD_MODEL = "hazard.json"


def segmenter_file(k: int) -> str:
    """Return the name of the file with the segmenter for `k` segments."""
    return f"segmenter-{k}.json"


def write_segments(folder: Path, result: SweepResult) -> None:
    """Write a segment run's tables and segmenters into its folder."""
    write_parquet(folder / MEMBERS, result.tables.members)
    write_parquet(folder / SAMPLE, result.tables.sample)
    for k, segmenter in result.segmenters.items():
        (folder / segmenter_file(k)).write_text(segmenter.model_dump_json(), encoding="utf-8")


def write_models(folder: Path, models: Sequence[TrainedModel], hazard: HazardModel | None) -> None:
    """Write a training run's fitted models and their predictions into its folder."""
    if hazard:
        (folder / HAZARD_MODEL).write_text(hazard.model_dump_json(), encoding="utf-8")
    for model in models:
        model_folder = folder / model.report.key
        model_folder.mkdir()
        write_parquet(model_folder / PREDICTIONS, model.predictions)
        write_ensemble(model_folder, model.ensemble)
