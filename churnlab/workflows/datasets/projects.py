"""Find a project by its name, give a dataset a project's name, and let a newer export join one."""

from churnlab.data.dataset import Dataset
from churnlab.data.matching import NO_MATCH, look_up_ids
from churnlab.data.schema import find_name, name_key
from churnlab.errors import InputError
from churnlab.text import quote_names, unique_name, without_date, without_file_ending
from churnlab.workspace.records.datasets import StoredDataset
from churnlab.workspace.records.projects import Project
from churnlab.workspace.store import Workspace

# A dataset looks like a newer export of another if it has over this share of the other's customers.
_MIN_SHARE_KNOWN = 0.5


def current_datasets(workspace: Workspace) -> list[StoredDataset]:
    """Return the dataset that stands for each project, newest first."""
    earlier_ids = {
        dataset_id
        for project in workspace.projects.undamaged()
        for dataset_id in project.datasets[:-1]
    }
    return [stored for stored in workspace.datasets() if stored.id not in earlier_ids]


def find_project(workspace: Workspace, name: str) -> StoredDataset | None:
    """Return the current dataset of the project with this name, in any case, if there is one."""
    # An export that was about to join a project may have its name already.
    datasets = sorted(
        current_datasets(workspace), key=lambda stored: not workspace.projects.of(stored.id).id
    )
    same = [stored for stored in datasets if stored.name == name]
    alike = [stored for stored in datasets if name_key(stored.name) == name_key(name)]
    return next(iter(same or alike), None)


def required_project(workspace: Workspace, name: str) -> StoredDataset:
    """Do as `find_project` does, but raise an InputError that lists the projects."""
    if stored := find_project(workspace, name):
        return stored
    names = quote_names((stored.name for stored in current_datasets(workspace)), max_names=20)
    repair = (
        f"Choose from {names}." if names else "Start one with: churnlab train FILE --project NAME"
    )
    raise InputError(f"There is no project {quote_names([name])}. {repair}")


def join_project(workspace: Workspace, dataset_id: str, member_id: str) -> StoredDataset:
    """Make a dataset the current one of another's project, under that project's name.

    The dataset that was current until now gets its day added to its name.
    """

    def joined(project: Project) -> Project:
        others = [other for other in project.datasets if other != dataset_id]
        return project.replace(datasets=[*others, dataset_id])

    with workspace.lock():
        earlier = workspace.dataset(workspace.projects.of(member_id).current)
        if earlier.id == dataset_id:
            return earlier
        name = _lasting_name(workspace, earlier)
        # In this order, the project has its name wherever the program is killed.
        stored = workspace.update_dataset(dataset_id, name=name)
        workspace.projects.change(member_id, joined)
        taken = [other.name for other in workspace.datasets()]
        day = f"{earlier.day.day} {earlier.day:%b %Y}"
        workspace.update_dataset(earlier.id, name=unique_name(f"{name} ({day})", taken))
        return stored


def delete_project(workspace: Workspace, dataset_id: str) -> None:
    """Delete all datasets of a project, oldest first, with everything that was made from them."""
    with workspace.lock():
        for member_id in workspace.projects.of(dataset_id).datasets:
            workspace.delete_dataset(member_id)


def project_continued_by(
    workspace: Workspace, stored: StoredDataset, dataset: Dataset
) -> StoredDataset | None:
    """Return the project of which a dataset that stands alone looks like a newer export, if any.

    That has the same columns, and most of its customers are in this dataset too. Two businesses
    may number their customers alike, so only the analyst can say that it is so.
    """
    if dataset.ids is None or stored.read_from or workspace.projects.of(stored.id).id:
        return None
    for other in current_datasets(workspace):
        is_older = other.created < stored.created and other.day <= stored.day
        if not is_older or other.read_from == stored.id:
            continue
        if _own_columns(other) != _own_columns(stored):
            continue
        other_ids = Dataset(workspace.table(other.id), other.roles).ids
        if other_ids is None:
            continue
        found = look_up_ids(other_ids.dropna().drop_duplicates(), dataset.ids.dropna())
        if (found != NO_MATCH).mean() > _MIN_SHARE_KNOWN:
            return other
    return None


def _lasting_name(workspace: Workspace, stored: StoredDataset) -> str:
    """Return a project's name, less a date that it took from its first file's.

    One with a source keeps its name, as a schedule may call it by that.
    """
    uploads = stored.origin.uploads if stored.origin else ()
    is_named_after_file = find_name(map(without_file_ending, uploads), stored.name) is not None
    if not is_named_after_file or workspace.projects.of(stored.id).source:
        return stored.name
    undated = without_date(stored.name)
    return stored.name if find_project(workspace, undated) else undated


def _own_columns(stored: StoredDataset) -> set[str]:
    """Return a dataset's columns, without the features that were chosen from related tables."""
    chosen = stored.related.features if stored.related else ()
    return {name_key(column.name) for column in stored.roles.columns if column.name not in chosen}
