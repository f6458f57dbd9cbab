"""The checks on a click that only the browser can make, as the server never learns of the cause.

- The browser does not send a number that is out of its range. The server would go on with the value
  before it, and start a job with a budget other than the one that the analyst sees.
- A download is asked for at once, but a value that the same click commits is sent a moment later.
- A change of page right after a button's click would cancel that click, so it waits a moment.

`script_runs` and `latest_download` are the server's side of the last two.
"""

import streamlit as st

_SCRIPT = """
<script>
window.guardClick ??= (() => {
    const BUTTON = ".stButton button, .stFormSubmitButton button";
    const DOWNLOAD = ".stDownloadButton button";
    const PAGE_LINK = "[data-testid=stTopNavLink]";
    const STOP_BUTTON = "[class*=st-key-stop-]";
    const RUNNING = "[data-test-script-state=running]";
    const MIN_MS_BEFORE_LEAVING = 400;
    const MAX_MS_BEFORE_LEAVING = 2500;
    const MS_BETWEEN_TRIES = 50;
    const MS_TO_UNFOLD = 600;
    let pressedAt = -Infinity;
    let isRepeating = false;
    let leavingTimer;

    function invalidNumber() {
        return [...document.querySelectorAll(".stNumberInput input")].find(
            (input) => input.getAttribute("aria-invalid") === "true" || input.validity.badInput
        );
    }

    // The browser words the message, and shows it beside the input.
    function pointTo(input) {
        const folded = input.closest("details:not([open])");
        folded?.querySelector("summary").click();
        setTimeout(() => {
            input.scrollIntoView({block: "center"});
            // Streamlit's input would suppress the message if this event reached it.
            addEventListener("invalid", (e) => e.stopPropagation(), {capture: true, once: true});
            input.reportValidity();
        }, folded ? MS_TO_UNFOLD : 0);
    }

    function cancel(event) {
        event.preventDefault();
        event.stopPropagation();
    }

    function repeatClick(element) {
        isRepeating = true;
        element.click();
        isRepeating = false;
    }

    function isPressUnderWay() {
        const ms = performance.now() - pressedAt;
        const isRunning = document.querySelector(RUNNING);
        return ms < (isRunning ? MAX_MS_BEFORE_LEAVING : MIN_MS_BEFORE_LEAVING);
    }

    function followAfterPress(link) {
        clearTimeout(leavingTimer);
        if (isPressUnderWay()) {
            leavingTimer = setTimeout(followAfterPress, MS_BETWEEN_TRIES, link);
        } else {
            repeatClick(link);
        }
    }

    return (event) => {
        if (isRepeating || event.target.closest(STOP_BUTTON)) return;
        const button = event.target.closest(BUTTON);
        const download = event.target.closest(DOWNLOAD);
        const link = event.target.closest(PAGE_LINK);
        const opensNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
        const invalid = invalidNumber();
        if (invalid && (button || download)) {
            cancel(event);
            pointTo(invalid);
        } else if (button) {
            pressedAt = performance.now();
        } else if (download) {
            // Timers run in order, so Streamlit's own sends the typed value first.
            cancel(event);
            setTimeout(repeatClick, MS_BETWEEN_TRIES, download);
        } else if (link && !opensNewTab && isPressUnderWay()) {
            cancel(event);
            followAfterPress(link);
        }
    };
})();
addEventListener("click", window.guardClick, {capture: true});
</script>
"""


def guard_clicks() -> None:
    """Install the checks in the browser. They draw nothing."""
    st.html(_SCRIPT, unsafe_allow_javascript=True)
