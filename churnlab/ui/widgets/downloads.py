"""Download buttons. A file is made only when its button is pressed."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.data.files.dialect import upload_dialect
from churnlab.data.files.export import PLAIN_CSV, CsvDialect, to_csv, to_excel
from churnlab.ui import cache
from churnlab.ui.widgets.dataset_picker import selected_dataset_id
from churnlab.ui.widgets.latest_download import DownloadButton, latest_content
from churnlab.workspace.store import Workspace

_MAX_FILE_STEM_LENGTH = 80


def table_button(
    label: str, table: Callable[[], pd.DataFrame], name: str, excel: bool = False, **options: Any
) -> None:
    """Show a button that downloads what `table` returns, as CSV or as an Excel workbook.

    A CSV file has the separator and decimal mark of the picked dataset's upload. See `file_button`
    for `name` and `options`.
    """
    if excel:
        file_button(label, lambda: to_excel(table()), name, "xlsx", **options)
        return
    # The file is made on another thread, which cannot see the session.
    dialect = partial(_dialect_of, cache.workspace(), selected_dataset_id())
    file_button(label, lambda: to_csv(table(), dialect()), name, "csv", **options)


def _dialect_of(workspace: Workspace, dataset_id: str | None) -> CsvDialect:
    if dataset_id is None or not workspace.has_dataset(dataset_id):
        return PLAIN_CSV
    stored = workspace.dataset(dataset_id)
    return upload_dialect(stored.origin, stored.decimal)


def file_button(
    label: str, content: Callable[[], bytes], name: str, suffix: str, **options: Any
) -> None:
    """Show a button that downloads the bytes that `content` returns.

    The file is called after `name`, in lower case and with hyphens for all but letters, digits and
    underscores. `options` go to `st.download_button`.
    """
    stem = re.sub(r"[^\w]+", "-", name.lower()).strip("-")[:_MAX_FILE_STEM_LENGTH]
    button = DownloadButton(options.get("key"), f"{stem}.{suffix}", label)
    st.download_button(
        label,
        data=latest_content(button, content),
        file_name=button.file_name,
        icon=":material/download:",
        on_click="ignore",
        **options,
    )
