"""Who is signed in, according to the cookie that Streamlit sets after a sign-in.

Streamlit has no public way to read that cookie outside a page. The names that are used here may
change in any release, so `pyproject.toml` allows only the minor version that was tested.
"""

import hashlib
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass

from streamlit.auth_util import get_cookie_with_chunks
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from churnlab.ui.sharing.settings import SharingSettings

# The provider is asked only at sign-in, so this is how long an account that it closed may last.
MAX_SIGN_IN_SECONDS = 12 * 60 * 60
_SECONDS_PER_DAY = 24 * 60 * 60
# A cookie's time is in whole seconds.
_ROUNDING_SECONDS = 1


@dataclass(frozen=True)
class SignIn:
    """One sign-in of one person.

    Attributes
    ----------
    email : str
        The address that the provider gave, which is empty if it gave none.
    is_unverified : bool
        Whether the provider says that it has not verified the address. Some never say either way.
    fingerprint : str
        A hash that differs between any two sign-ins, as each has a nonce of its own.
    """

    email: str
    is_unverified: bool
    fingerprint: str


class SignIns:
    """The sign-ins that this server accepts.

    Streamlit signs someone out by deleting the cookie from the browser, which leaves open tabs and
    copies of the cookie valid. So sign-outs are remembered here. That memory is lost at a restart,
    which is why no cookie from before the start is accepted.
    """

    def __init__(self) -> None:
        self._started = time.time()
        self._signed_out: set[str] = set()

    def find(self, cookies: Mapping[str, str], settings: SharingSettings) -> SignIn | None:
        """Return the sign-in that a request's cookies prove, if it is genuine and has not ended."""
        payload = self._verified_payload(cookies, settings.cookie_secret)
        if payload is None:
            return None
        claims = json.loads(payload)
        fingerprint = hashlib.sha256(payload).hexdigest()
        if claims.get("origin") != settings.origin or fingerprint in self._signed_out:
            return None
        email = claims.get("email")
        return SignIn(
            email=email if isinstance(email, str) else "",
            # Some providers send this claim as text.
            is_unverified=str(claims.get("email_verified", True)).lower() != "true",
            fingerprint=fingerprint,
        )

    def end(self, sign_in: SignIn) -> None:
        """Accept this sign-in no longer."""
        self._signed_out.add(sign_in.fingerprint)

    def _verified_payload(self, cookies: Mapping[str, str], secret: str) -> bytes | None:
        uptime = time.time() - self._started + _ROUNDING_SECONDS
        max_age_days = min(uptime, MAX_SIGN_IN_SECONDS) / _SECONDS_PER_DAY

        def verified_cookie(name: str) -> bytes | None:
            return decode_signed_value(secret, name, cookies.get(name, ""), max_age_days)

        return get_cookie_with_chunks(verified_cookie, USER_COOKIE_NAME)
