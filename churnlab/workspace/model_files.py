"""A fitted model as files: JSON for settings and encoders, arrays or the library's own format for what it learned."""

from pathlib import Path

import numpy as np

from churnlab.evaluation.calibration import Calibration
from churnlab.models.catalogue import LEARNERS
from churnlab.models.classifiers.base import Classifier, ClassifierState
from churnlab.models.ensemble import Ensemble, EnsembleMember, FoldModel
from churnlab.models.features.pipeline import FeaturePipeline
from churnlab.record import Record


class _ModelFile(Record):
    members: tuple[EnsembleMember, ...]
    features: tuple[FeaturePipeline, ...]
    calibration: Calibration


def write_ensemble(folder: Path, ensemble: Ensemble) -> None:
    features = tuple(fold.pipeline for fold in ensemble.folds)
    described = _ModelFile(
        members=ensemble.members, features=features, calibration=ensemble.calibration
    )
    (folder / "model.json").write_text(described.model_dump_json(), encoding="utf-8")
    for k, fold in enumerate(ensemble.folds):
        for index, classifier in enumerate(fold.classifiers):
            _write_state(_state_folder(folder, k, index), classifier.state())


def read_ensemble(folder: Path) -> Ensemble:
    described = _ModelFile.model_validate_json((folder / "model.json").read_bytes())

    def classifier(k: int, index: int, member: EnsembleMember) -> Classifier:
        state = _read_state(_state_folder(folder, k, index))
        return LEARNERS[member.candidate.learner].build(member.candidate.settings).restore(state)

    folds = tuple(
        FoldModel(
            features,
            tuple(classifier(k, index, member) for index, member in enumerate(described.members)),
        )
        for k, features in enumerate(described.features)
    )
    return Ensemble(described.members, folds, described.calibration)


def _state_folder(folder: Path, k: int, index: int) -> Path:
    return folder / f"fold{k}-member{index}"


def _write_state(folder: Path, state: ClassifierState) -> None:
    folder.mkdir()
    for name, learned in state.items():
        if isinstance(learned, bytes):
            (folder / name).write_bytes(learned)
    if arrays := {
        name: learned for name, learned in state.items() if not isinstance(learned, bytes)
    }:
        np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)


def _read_state(folder: Path) -> ClassifierState:
    state: ClassifierState = {}
    for path in folder.iterdir():
        if path.name == "arrays.npz":
            with np.load(path, allow_pickle=False) as arrays:
                state.update(arrays)
        elif not path.name.startswith("."):
            state[path.name] = path.read_bytes()
    return state
