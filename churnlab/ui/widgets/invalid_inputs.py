"""Keeping buttons from acting while a number on the page is marked as invalid.

The browser does not send a number that is out of its range. The server would therefore go on with
the value before it, and start a job with a budget other than the one that the analyst sees. Only
the browser knows of the mistake, so this check has to run there.
"""

import streamlit as st

# The buttons that stop a job stay in use. The browser words the message, beside the number.
_SCRIPT = """
<script>
window.holdClickIfInvalid ??= (event) => {
    const button = event.target.closest(".stButton button, .stDownloadButton button");
    if (!button || button.closest("[class*=st-key-stop-]")) return;
    const invalid = [...document.querySelectorAll(".stNumberInput input")].find(
        ({validity}) => validity.rangeUnderflow || validity.rangeOverflow || validity.badInput
    );
    if (!invalid) return;
    event.stopPropagation();
    const folded = invalid.closest("details:not([open])");
    folded?.querySelector("summary").click();
    setTimeout(() => invalid.reportValidity(), folded ? 600 : 0);
};
addEventListener("click", window.holdClickIfInvalid, {capture: true});
</script>
"""


def hold_buttons_while_invalid() -> None:
    """Make a click on a button point to an invalid number, if there is one, and do nothing else."""
    st.html(_SCRIPT, unsafe_allow_javascript=True)
