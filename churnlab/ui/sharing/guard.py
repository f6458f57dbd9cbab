"""The middleware that stands before every route of a shared dashboard.

Streamlit's own routes for downloads and uploads check no sign-in. So everything is refused here
unless it comes from someone on the list, or is one of the steps of signing in and out.
"""

import logging
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.auth_util import encode_provider_token

from churnlab.errors import InputError
from churnlab.ui.sharing import refusal_pages
from churnlab.ui.sharing.open_tab import WatchedWebSocket
from churnlab.ui.sharing.settings import (
    CALLBACK_ROUTE,
    SharingSettings,
    current_settings,
    route_path,
)
from churnlab.ui.sharing.sign_ins import SignIns

_LOG = logging.getLogger(__name__)

# Streamlit's route for signing in needs a token that lasts two minutes, which is too short for a
# link on a page. So links lead to a route of the guard's own, which makes the token.
_SIGN_IN_ROUTE = "auth/sign-in"
_LOGIN_ROUTE = "auth/login"
_LOGOUT_ROUTE = "auth/logout"


class SignInGuard:
    """ASGI middleware that lets only those who are signed in and on the list reach `app`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._sign_ins = SignIns()
        self._logged_problem: str | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, or refuse it."""
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await self._guard_websocket(scope, receive, send)
        else:
            await self._guard_http(scope, receive, send)

    async def _guard_http(self, scope: Scope, receive: Receive, send: Send) -> None:
        settings = self._settings()
        if settings is None:
            await refusal_pages.not_set_up()(scope, receive, send)
            return
        request = HTTPConnection(scope)
        send = _with_private_headers(send, scope["path"], settings)
        path = scope["path"] if scope["method"] == "GET" else None
        handler: ASGIApp
        if path == route_path(_SIGN_IN_ROUTE):
            token = encode_provider_token("default")
            handler = RedirectResponse(f"{settings.url(_LOGIN_ROUTE)}?provider={token}")
        elif path == route_path(_LOGIN_ROUTE):
            handler = self._login
        elif path == route_path(CALLBACK_ROUTE):
            handler = self._app
        elif path == route_path(_LOGOUT_ROUTE):
            if sign_in := self._sign_ins.find(request.cookies, settings):
                self._sign_ins.end(sign_in)
            handler = self._app
        else:
            handler = self._refusal(request, settings) or self._app
        await handler(scope, receive, send)

    async def _guard_websocket(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope)

        def may_enter() -> bool:
            settings = self._settings()
            return settings is not None and self._refusal(request, settings) is None

        settings = self._settings()
        # A browser also sends the cookie for a page of a neighbouring site, hence the origin.
        if settings is None or request.headers.get("origin") != settings.origin or not may_enter():
            await WebSocketClose()(scope, receive, send)
            return
        # A proxy may have replaced the host, and Streamlit refuses one that is not the origin's.
        MutableHeaders(scope=scope)["host"] = urlsplit(settings.origin).netloc
        websocket = WatchedWebSocket(receive, send, may_enter, exit_url=settings.url())
        await self._app(scope, websocket.receive, websocket.send)

    async def _login(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run Streamlit's route for signing in, with a page in place of its bare error."""
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, keep)
        if messages[0]["status"] >= 400:
            page = refusal_pages.provider_unreachable(route_path(_SIGN_IN_ROUTE))
            await page(scope, receive, send)
            return
        for message in messages:
            await send(message)

    def _refusal(self, request: HTTPConnection, settings: SharingSettings) -> Response | None:
        """Return the page that turns a request away, or None if its sender may enter."""
        sign_in = self._sign_ins.find(request.cookies, settings)
        if sign_in is None:
            return refusal_pages.sign_in_first(settings.url(_SIGN_IN_ROUTE))
        if not sign_in.email or sign_in.is_unverified:
            return refusal_pages.no_verified_address(settings.url(_LOGOUT_ROUTE))
        if not settings.lists(sign_in.email):
            return refusal_pages.not_on_the_list(sign_in.email, settings.url(_LOGOUT_ROUTE))
        return None

    def _settings(self) -> SharingSettings | None:
        """Return the current settings. If they are broken, log that once and return None."""
        try:
            settings = current_settings()
        except InputError as error:
            if str(error) != self._logged_problem:
                _LOG.error("Nobody can enter the dashboard. %s", error)
            self._logged_problem = str(error)
            return None
        self._logged_problem = None
        return settings


def _with_private_headers(send: Send, path: str, settings: SharingSettings) -> Send:
    """Wrap `send`, to keep data out of caches and, under HTTPS, cookies off plain HTTP."""
    is_streamlit_code = path.startswith(route_path("static") + "/")
    is_https = settings.origin.startswith("https://")

    async def send_privately(message: Message) -> None:
        if message["type"] == "http.response.start":
            if is_https:
                message["headers"] = [
                    (name, value + b"; Secure" if name == b"set-cookie" else value)
                    for name, value in message["headers"]
                ]
            if not is_streamlit_code:
                MutableHeaders(scope=message)["cache-control"] = "no-store"
        await send(message)

    return send_privately
