"""Keeping Streamlit from asking the internet for this computer's address."""

from streamlit import net_util


def turn_off_address_lookups() -> None:
    """Let Streamlit find no address of its own.

    It would look them up when a foreign web page tries to connect, to see whether that page is on
    this computer. The dashboard is never opened under such an address without naming it.
    """
    net_util.get_internal_ip = lambda: None
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
