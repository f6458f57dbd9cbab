"""Taking the dashboard away from a tab that is still open when its user loses access."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.types import Message, Receive, Send
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

_CHECK_SECONDS = 1
# A tab that has just signed out is on its way to the provider, and must not be called back.
_SECONDS_TO_LEAVE = 2
_POLICY_VIOLATION = 1008


class WatchedWebSocket:
    """A tab's websocket, which passes messages only for as long as its user may enter.

    Parameters
    ----------
    receive, send : callable
        The ASGI functions of the websocket.
    may_enter : callable
        Returns whether the tab's user still has access.
    exit_url : str
        Where the tab is sent once access has ended, which also takes the data off its screen.
    """

    def __init__(
        self, receive: Receive, send: Send, may_enter: Callable[[], bool], exit_url: str
    ) -> None:
        self._receive = receive
        self._send = send
        self._may_enter = may_enter
        self._exit_url = exit_url
        self._has_ended = False

    async def receive(self) -> Message:
        """Wait for the tab's next message. If access ends meanwhile, report a disconnection."""
        arrival = asyncio.ensure_future(self._receive())
        try:
            while True:
                await asyncio.wait([arrival], timeout=_CHECK_SECONDS)
                if not self._may_enter():
                    break
                if arrival.done():
                    return arrival.result()
        finally:
            arrival.cancel()
        await self._end()
        return {"type": "websocket.disconnect", "code": _POLICY_VIOLATION}

    async def send(self, message: Message) -> None:
        """Send a message to the tab, unless access has ended."""
        if not self._has_ended:
            await self._send(message)

    async def _end(self) -> None:
        self._has_ended = True
        await asyncio.sleep(_SECONDS_TO_LEAVE)
        redirect = ForwardMsg()
        redirect.auth_redirect.url = self._exit_url
        # The tab may have gone already.
        with suppress(OSError, RuntimeError):
            await self._send({"type": "websocket.send", "bytes": redirect.SerializeToString()})
            await self._send({"type": "websocket.close", "code": _POLICY_VIOLATION})
