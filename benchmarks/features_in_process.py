"""Time each page's first visit and Python's functions, and print their processor time as JSON.

python features_in_process.py APP RUN

`benchmarks.features` runs this in a folder that has the exports and their workspace.
Before any page is timed, all are visited in an empty workspace, which loads their modules.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import streamlit as st
from streamlit.testing.v1 import AppTest

from churnlab import api

# Value comes first, so that no other page has loaded anything for it.
_PAGES = (
    "value",
    "data",
    "trends",
    "segments",
    "train",
    "results",
    "campaign",
    "new_data",
    "report",
    "research",
)


def visit(app: AppTest, page: str) -> None:
    """Run a page's script without a browser, and raise an error if it shows one."""
    app.switch_page(f"pages/{page}.py").run()
    if errors := [element.value for element in (*app.exception, *app.error)]:
        raise RuntimeError(errors)


def processor_seconds(work: Callable[[], object]) -> float:
    """Return the processor time that this process spends on some work, over all its threads."""
    started = time.process_time()
    work()
    return time.process_time() - started


def main(script: str, run: str) -> None:
    """Time the pages, and then the functions, in the workspace that CHURNLAB_HOME names."""
    app = AppTest.from_file(script, default_timeout=600)
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, CHURNLAB_HOME=empty):
        for page in _PAGES:
            visit(app, page)
        st.cache_resource.clear()

    times = {}
    for page in _PAGES:
        label = f"The {page.replace('_', ' ').capitalize()} page"
        times[label] = processor_seconds(partial(visit, app, page))
    st.cache_resource.clear()
    first = sorted(Path("first").iterdir())
    calls = {
        "forecast": partial(api.forecast, run),
        "campaign": partial(api.campaign, run, spend=3000),
        "score": partial(api.score, run, sorted(Path("later").iterdir())),
        "trends": partial(api.trends, first),
        "segment": partial(api.segment, first),
        "train": partial(api.train, first),
        "uplift": partial(api.uplift, "test.csv"),
    }
    for name, call in calls.items():
        times[f"`api.{name}`"] = processor_seconds(call)
    print(json.dumps(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
