"""Freeing the memory that uploaded files hold, through Streamlit's internals.

Streamlit keeps every upload in memory until the analyst clicks its cross or closes the tab. Our
uploaders empty themselves by taking a new key, which leaves no cross to click, and a file may be
2 GB. Streamlit has no public way to free one, so this module does what `st.chat_input` does with
its own files.

The names under `streamlit.runtime` may change in any release. That is why `pyproject.toml` allows
only the minor version of Streamlit that was tested. Check this module before raising that bound.
"""

from collections.abc import Sequence

from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.typing import UploadedFile


def release_uploads(uploaded: Sequence[UploadedFile]) -> None:
    """Make Streamlit forget these files. Call it once they are on disk."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in uploaded:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
