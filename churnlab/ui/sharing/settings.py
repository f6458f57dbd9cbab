"""The settings for sharing, which are the `[auth]` and `[sharing]` sections of Streamlit's secrets.

No message here quotes a setting's value, as messages end up in logs.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError
from streamlit.url_util import make_url_path

from churnlab.errors import InputError
from churnlab.ui.sharing.loopback import is_loopback_url

CALLBACK_ROUTE = "oauth2callback"

_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_MIN_SECRET_LENGTH = 32
_MIN_DISTINCT_CHARACTERS = 10
_PLACEHOLDER = re.compile(
    r"xxxx|secret|change|replace|random|example|paste|your|12345678|[\s<>]", re.IGNORECASE
)
# An e-mail address, or a domain with its @.
_LIST_ENTRY = re.compile(r"[^@\s,;*]*@[^@\s,;*]+")
_DEFAULT_PORTS = {"http": 80, "https": 443}

# The time and size of each secrets file when it was last read.
_file_versions: dict[str, tuple[int, int] | None] = {}


@dataclass(frozen=True)
class SharingSettings:
    """Settings for sharing that have been checked.

    Attributes
    ----------
    origin : str
        The scheme, host and port at which people open the dashboard.
    allowed : frozenset of str
        The e-mail addresses and `@domain` entries of those who may enter, in lower case.
    cookie_secret : str
        The key with which Streamlit signs its cookies.
    """

    origin: str
    allowed: frozenset[str]
    cookie_secret: str = field(repr=False)

    def lists(self, email: str) -> bool:
        """Return whether an e-mail address, or its domain, is on the list."""
        address = _lower_case(email)
        name, _, domain = address.partition("@")
        if not name:
            return False
        return address in self.allowed or f"@{domain}" in self.allowed

    def url(self, route: str = "") -> str:
        """Return the full address of a route. By default, that of the first page."""
        return self.origin + route_path(route)


def route_path(route: str) -> str:
    """Return the path of a route, under Streamlit's `server.baseUrlPath` if there is one."""
    return make_url_path(st.get_option("server.baseUrlPath"), route)


def current_settings() -> SharingSettings:
    """Return the settings as they are on disk now, or raise an `InputError` that says why not."""
    return check_settings(read_secrets())


def read_secrets() -> Mapping[str, Any]:
    """Return Streamlit's secrets as they are on disk now. They are empty if there is no file."""
    # Streamlit's own watcher misses a file that was deleted, or replaced by an older copy.
    versions = {path: _file_version(path) for path in st.get_option("secrets.files")}
    if versions != _file_versions:
        st.secrets._reset()
        _file_versions.clear()
        _file_versions.update(versions)
    try:
        return st.secrets.to_dict()
    except (StreamlitSecretNotFoundError, OSError, UnicodeError) as error:
        if getattr(error, "error_id", None) == "no-secrets-found":
            return {}
        files = " or ".join(path for path, version in versions.items() if version)
        raise InputError(
            f"The secrets file {files} cannot be read, or is not valid TOML. Mend it or remove it."
        ) from None


def check_settings(secrets: Mapping[str, Any]) -> SharingSettings:
    """Return the settings in `secrets`, or raise an `InputError` that names all their problems."""
    auth = _section(secrets, "auth")
    allowed = _section(secrets, "sharing").get("allowed")
    problems = [*_auth_problems(auth), *_list_problems(allowed)]
    if problems:
        lines = [
            "A shared dashboard needs a sign-in, and that is not fully set up.",
            *(f"  - {problem}" for problem in problems),
            f"These settings belong in {Path.home() / '.streamlit' / 'secrets.toml'}.",
            "docs/sharing.md has an example.",
        ]
        raise InputError("\n".join(lines))
    return SharingSettings(
        origin=_origin(auth["redirect_uri"]),
        allowed=frozenset(_lower_case(entry) for entry in allowed or ()),
        cookie_secret=auth["cookie_secret"],
    )


def _auth_problems(auth: Mapping[str, Any]) -> list[str]:
    given = {key: value for key, value in auth.items() if value and isinstance(value, str)}
    problems = []
    if missing := [key for key in _AUTH_KEYS if key not in given]:
        problems.append(f"[auth] lacks {', '.join(missing)}.")
    if "cookie_secret" in given and _is_guessable(given["cookie_secret"]):
        problems.append(
            f"cookie_secret must be at least {_MIN_SECRET_LENGTH} random characters, and no "
            'placeholder. Make one with: python -c "import secrets; print(secrets.token_hex())"'
        )
    if "redirect_uri" in given and not _is_callback_url(given["redirect_uri"]):
        example = "https://churn.example.com" + route_path(CALLBACK_ROUTE)
        problems.append(
            f"redirect_uri must have the form {example}, with the host in lower case, "
            "and without the port if that is the usual one."
        )
    metadata_url = given.get("server_metadata_url")
    if metadata_url and not (metadata_url.startswith("https://") or is_loopback_url(metadata_url)):
        problems.append("server_metadata_url must start with https://.")
    return problems


def _list_problems(allowed: Any) -> list[str]:
    if not allowed or not isinstance(allowed, list):
        return [
            "[sharing] lacks the list of who may enter, "
            'such as allowed = ["ana@example.com", "@example.org"].'
        ]
    return [
        f"Entry {number} of allowed is neither an e-mail address nor a domain like @example.org."
        for number, entry in enumerate(allowed, start=1)
        if not (isinstance(entry, str) and _LIST_ENTRY.fullmatch(entry))
    ]


def _is_guessable(secret: str) -> bool:
    return (
        len(secret) < _MIN_SECRET_LENGTH
        or len(set(secret)) < _MIN_DISTINCT_CHARACTERS
        or _PLACEHOLDER.search(secret) is not None
    )


def _is_callback_url(redirect_uri: str) -> bool:
    """Return whether this is the callback's URL, spelled as a browser would spell it."""
    try:
        parts = urlsplit(_with_port(redirect_uri))
        port = parts.port
    except ValueError:
        return False
    return (
        parts.scheme in _DEFAULT_PORTS
        and port != _DEFAULT_PORTS[parts.scheme]
        and bool(parts.hostname)
        and parts.netloc == parts.netloc.lower()
        and parts.path == route_path(CALLBACK_ROUTE)
    )


def _origin(redirect_uri: str) -> str:
    parts = urlsplit(_with_port(redirect_uri))
    return f"{parts.scheme}://{parts.netloc}"


def _with_port(redirect_uri: str) -> str:
    """Fill in `{port}`, as Streamlit does."""
    return redirect_uri.replace("{port}", str(st.get_option("server.port")))


def _section(secrets: Mapping[str, Any], name: str) -> Mapping[str, Any]:
    section = secrets.get(name)
    return section if isinstance(section, Mapping) else {}


def _lower_case(text: str) -> str:
    """Lower only A to Z. `str.lower` would also turn a look-alike, the Kelvin sign, into a k."""
    return re.sub("[A-Z]", lambda letter: letter.group().lower(), text)


def _file_version(path: str) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
