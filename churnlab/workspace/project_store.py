"""Load and save projects. A dataset that is in no stored project is a project of its own."""

from collections.abc import Callable, Mapping
from pathlib import Path

from churnlab.errors import WorkspaceError
from churnlab.workspace.files import OWNER_ONLY, ScratchFolder, read_record, read_undamaged
from churnlab.workspace.identifiers import new_id
from churnlab.workspace.records.projects import Project

_RECORD_FILE = "project.json"
_OUTPUTS = "outputs"


class ProjectStore:
    """The projects of one workspace.

    Parameters
    ----------
    workspace : Path
        The workspace's folder.
    scratch : ScratchFolder
        The workspace's scratch folder, through which every change goes.
    """

    def __init__(self, workspace: Path, scratch: ScratchFolder) -> None:
        self._workspace = workspace
        self._folder = workspace / "projects"
        self._scratch = scratch

    def folders(self) -> list[Path]:
        """Return the folder of each stored project, damaged or not, which its ID names."""
        return sorted(self._folder.glob("*/"))

    def undamaged(self) -> list[Project]:
        """Return the stored projects that can be read."""
        projects = read_undamaged(self._read, self.folders())
        return [project for project in projects if project.datasets]

    def check_undamaged(self) -> None:
        """Raise `WorkspaceError` for a damaged project, whose opt-outs a list would not know of."""
        for folder in self.folders():
            self._read(folder)

    def of(self, dataset_id: str) -> Project:
        """Return the project that a dataset belongs to."""
        for project in self.undamaged():
            if dataset_id in project.datasets:
                return project
        return Project(datasets=(dataset_id,))

    def update(self, dataset_id: str, **changes: object) -> Project:
        """Set some fields of a dataset's project, and return the changed record."""
        return self.change(dataset_id, lambda project: project.replace(**changes))

    def change(self, dataset_id: str, edit: Callable[[Project], Project]) -> Project:
        """Replace a dataset's project, as it is stored now, with the result of `edit`."""
        with self._scratch.lock():
            self.check_undamaged()
            if not self._has_dataset(dataset_id):
                raise WorkspaceError("This dataset has been deleted, so it cannot be changed.")
            changed = edit(self.of(dataset_id))
            if changed.id:
                path = self._folder / changed.id / _RECORD_FILE
                self._scratch.write_text(path, changed.model_dump_json(indent=1))
                return changed
            changed = changed.replace(id=new_id())
            self._folder.mkdir(OWNER_ONLY, exist_ok=True)
            with self._scratch.atomic_write(self._folder / changed.id) as draft:
                draft.mkdir()
                (draft / _RECORD_FILE).write_text(changed.model_dump_json(indent=1), "utf-8")
        return changed

    def delete(self, project: Project) -> None:
        """Delete a project's record and its outputs, but not its datasets."""
        with self._scratch.lock():
            if project.id and (self._folder / project.id).exists():
                self._scratch.remove(self._folder / project.id)

    def outputs_folder(self, project: Project) -> Path:
        """Return the folder that keeps the outputs of a project's latest refresh."""
        return self._folder / project.id / _OUTPUTS

    def replace_outputs(self, project: Project, contents: Mapping[str, bytes]) -> None:
        """Keep these files, by their names, in place of a project's earlier outputs."""
        folder = self.outputs_folder(project)
        with self._scratch.lock(), self._scratch.atomic_write(folder) as draft:
            draft.mkdir()
            for name, content in contents.items():
                (draft / name).write_bytes(content)
            if folder.exists():
                self._scratch.remove(folder)

    def _read(self, folder: Path) -> Project:
        """Read a project, without the datasets that have been deleted."""
        project = read_record(folder / _RECORD_FILE, Project.model_validate_json)
        existing = tuple(filter(self._has_dataset, project.datasets))
        return project if existing == project.datasets else project.replace(datasets=existing)

    def _has_dataset(self, dataset_id: str) -> bool:
        return (self._workspace / "datasets" / dataset_id).is_dir()
