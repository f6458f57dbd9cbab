"""Whether this process serves a shared dashboard."""

import threading

_SHARED = threading.Event()


def is_shared() -> bool:
    """Return whether the dashboard requires sign-in, and so may be used from other computers."""
    return _SHARED.is_set()


def mark_as_shared() -> None:
    """Record that the guard stands before every route. This lasts until the process ends."""
    _SHARED.set()
