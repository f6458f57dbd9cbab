"""The workspace folder and its stored format. Other packages reach that folder through here.

Start with `store.Workspace`, through which everything is loaded and saved, and with `records`,
which says what is stored. docs/workspace.md describes the files.

The other modules are its parts: `repository` keeps campaigns and other things that belong to a
dataset, `job_queue` keeps jobs, and `model_files` keeps fitted models. `files` makes every write
atomic, `checksums` finds damage, `identifiers` makes IDs, and `format_version` and `upgrade` deal
with other releases' workspaces. `leaderboard` lines up the stored models of a dataset.
"""
