"""Check that a workspace's files are plain data: no pickle, and no name of a churnlab class.

A file's ending is not trusted. Each file has to parse as the format that its name promises, with a
reader that cannot run code.
"""

import json
import zipfile

import numpy as np
import pyarrow.parquet as pq

# How each library's own format for trees begins. Pickle cannot begin in any of these ways.
_TREE_SIGNATURES = {".ubj": b"{", ".txt": b"tree\n", ".cbm": b"CBM1"}
_SQLITE_SIGNATURE = b"SQLite format 3\0"


def files_that_are_not_plain_data(folder):
    """Return what is wrong with each such file in a workspace, by its path in the workspace."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    assert paths
    problems = {}
    for path in paths:
        # An upload is the user's own file, copied as it came, and an output is never read back.
        if path.parent.name not in ("uploads", "outputs") and (problem := _problem(path)):
            problems[path.relative_to(folder).as_posix()] = problem
    return problems


def _problem(path):
    content = path.read_bytes()
    if b"churnlab." in content:
        return "it names a module or a class"
    try:
        is_plain = _is_what_its_name_says(path, content)
    except (ValueError, zipfile.BadZipFile):
        is_plain = False
    return None if is_plain else "it is not in a known format of plain data"


def _is_what_its_name_says(path, content):
    if path.suffix in _TREE_SIGNATURES:
        return content.startswith(_TREE_SIGNATURES[path.suffix])
    if path.suffix == ".json":
        return isinstance(json.loads(content.decode("utf-8")), dict)
    if path.suffix == ".npz":
        with np.load(path, allow_pickle=False) as arrays:
            # An array of objects raises here, and a member that is no array comes back as bytes.
            return all(isinstance(arrays[name], np.ndarray) for name in arrays.files)
    if path.suffix == ".parquet":
        # A pickle could only travel in a column of bytes.
        return not any("binary" in str(field.type) for field in pq.read_schema(path))
    if path.suffix == ".sqlite":
        return content.startswith(_SQLITE_SIGNATURE)
    return path.suffix == ".lock" and not content
