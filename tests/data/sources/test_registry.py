"""The list of the kinds of source."""

from churnlab.data.sources.registry import SOURCES
from churnlab.data.sources.table.source import TableSource
from tests.support import store_dataset


def rename_the_stored_kind(workspace, stored, kind):
    path = workspace.folder / "datasets" / stored.id / "dataset.json"
    roles = stored.roles.replace(built_from=kind)
    path.write_text(stored.model_copy(update={"roles": roles}).model_dump_json(), "utf-8")


def test_one_entry_makes_a_kind_of_source_storable(workspace, customers, monkeypatch):
    stored = store_dataset(workspace, customers)
    rename_the_stored_kind(workspace, stored, "visits")
    assert workspace.datasets() == []
    assert len(workspace.damaged_folders()) == 1

    monkeypatch.setitem(SOURCES, "visits", TableSource())
    rename_the_stored_kind(workspace, stored, "visits")
    assert workspace.dataset(stored.id).roles.built_from == "visits"
