"""Download buttons. A file is made only when its button is pressed."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from churnlab.data.files.export import to_csv, to_excel

_MAX_FILE_STEM_LENGTH = 80


def table_button(
    label: str, table: Callable[[], pd.DataFrame], name: str, excel: bool = False, **options: Any
) -> None:
    """Show a button that downloads what `table` returns, as CSV or as an Excel workbook.

    See `file_button` for `name` and `options`.
    """
    if excel:
        file_button(label, lambda: to_excel(table()), name, "xlsx", **options)
    else:
        file_button(label, lambda: to_csv(table()), name, "csv", **options)


def file_button(
    label: str, content: Callable[[], bytes], name: str, suffix: str, **options: Any
) -> None:
    """Show a button that downloads the bytes that `content` returns.

    The file is called after `name`, in lower case and with hyphens for all but letters, digits and
    underscores. `options` go to `st.download_button`.
    """
    stem = re.sub(r"[^\w]+", "-", name.lower()).strip("-")[:_MAX_FILE_STEM_LENGTH]
    st.download_button(
        label,
        data=content,
        file_name=f"{stem}.{suffix}",
        icon=":material/download:",
        on_click="ignore",
        **options,
    )
