"""A fitted model as files, without pickle.

model.json has the settings, the encoders and the calibration. What each classifier has learned lies
in a folder of its own, as NumPy arrays or in its library's own format.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from churnlab.evaluation.calibration import Calibration
from churnlab.models.catalogue import LEARNERS
from churnlab.models.ensemble import Ensemble, EnsembleMember, FoldEncoders, FoldModel
from churnlab.models.entry import MatrixKind
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.models.features.tree_encoder import TreeEncoder
from churnlab.record import Record

if TYPE_CHECKING:
    from churnlab.models.classifiers.base import Classifier, ClassifierState

_MODEL_FILE = "model.json"
_ARRAYS_FILE = "arrays.npz"


class _ModelDescription(Record):
    """The content of model.json.

    `features` has the feature pipeline of each fold, and `tree_features` each fold's encoder for
    every other kind of matrix that a member reads.
    """

    members: tuple[EnsembleMember, ...]
    features: tuple[FeaturePipeline, ...]
    calibration: Calibration
    tree_features: dict[MatrixKind, tuple[TreeEncoder, ...]] = Field(default_factory=dict)


def write_ensemble(folder: Path, ensemble: Ensemble) -> None:
    """Write a fitted model into an existing folder."""
    kinds = sorted({member.candidate.matrix for member in ensemble.members} - {"standard"})
    description = _ModelDescription(
        members=ensemble.members,
        features=tuple(fold_model.pipeline for fold_model in ensemble.folds),
        calibration=ensemble.calibration,
        tree_features={
            kind: [fold_model.encoders.for_trees[kind] for fold_model in ensemble.folds]
            for kind in kinds
        },
    )
    (folder / _MODEL_FILE).write_text(description.model_dump_json(), encoding="utf-8")
    for fold, fold_model in enumerate(ensemble.folds):
        for position, classifier in enumerate(fold_model.classifiers):
            _write_state(_state_folder(folder, fold, position), classifier.state())


def read_ensemble(folder: Path) -> Ensemble:
    """Read the fitted model that `write_ensemble` wrote into a folder."""
    description = _ModelDescription.model_validate_json((folder / _MODEL_FILE).read_bytes())
    kinds = tuple(member.candidate.matrix for member in description.members)
    fold_models = []
    for fold, pipeline in enumerate(description.features):
        classifiers = tuple(
            _read_classifier(_state_folder(folder, fold, position), member)
            for position, member in enumerate(description.members)
        )
        for_trees = {kind: by_fold[fold] for kind, by_fold in description.tree_features.items()}
        fold_models.append(FoldModel(FoldEncoders(pipeline, for_trees), classifiers, kinds))
    return Ensemble(description.members, tuple(fold_models), description.calibration)


def _state_folder(folder: Path, fold: int, position: int) -> Path:
    return folder / f"fold{fold}-member{position}"


def _read_classifier(folder: Path, member: EnsembleMember) -> "Classifier":
    """Build a classifier by its catalogue key, as no file names a class, and restore its state."""
    state = _read_state(folder)
    learner = LEARNERS[member.candidate.learner]
    return learner.build(member.candidate.settings).restore(state)


def _write_state(folder: Path, state: "ClassifierState") -> None:
    """Write each entry that is bytes as a file of its name, and all the arrays into one file."""
    folder.mkdir()
    arrays = {}
    for name, learned in state.items():
        if isinstance(learned, bytes):
            (folder / name).write_bytes(learned)
        else:
            arrays[name] = learned
    if arrays:
        np.savez(folder / _ARRAYS_FILE, allow_pickle=False, **arrays)


def _read_state(folder: Path) -> "ClassifierState":
    state: ClassifierState = {}
    for path in folder.iterdir():
        if path.name == _ARRAYS_FILE:
            with np.load(path, allow_pickle=False) as arrays:
                state.update(arrays)
        # A file manager may have left a hidden file here.
        elif not path.name.startswith("."):
            state[path.name] = path.read_bytes()
    return state
