"""Telling this computer's private addresses from those that other computers can reach."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str | None) -> bool:
    """Return whether a host is localhost, ::1 or in 127.0.0.0/8. An empty one is not."""
    name = (host or "").lower()
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def is_loopback_url(url: str) -> bool:
    """Return whether a URL's host is a loopback address."""
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False
