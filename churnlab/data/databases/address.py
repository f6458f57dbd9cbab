"""The address of a database server, and its password, which is kept apart from it."""

import os
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import quote, quote_plus

from churnlab.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import URL

PASSWORD_VARIABLE = "CHURNLAB_PASSWORD"
EXAMPLE_URL = "postgresql://analyst@db.example.com/shop"

# A mistyped URL counts too, or the message that there is no such file would quote its password.
_URL_START = re.compile(r"[A-Za-z][\w+.:-]+:/")
_SECRET_OPTION = re.compile(r"pass(?!file)|pwd|secret|token|credential|odbc_connect", re.IGNORECASE)
_HIDDEN = "***"


def is_url(text: str) -> bool:
    """Return whether some text is meant as a database's URL, and not as a file's path."""
    return _URL_START.match(text.strip()) is not None


@dataclass(frozen=True)
class ServerAddress:
    """A database's URL. As text it has no password, so that it can be stored and shown.

    Attributes
    ----------
    url
        The URL as it was given, with any password.
    """

    url: "URL" = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "ServerAddress":
        """Read a URL, or raise an InputError that does not quote it."""
        # Importing SQLAlchemy at the top would slow the start of every command.
        from sqlalchemy import make_url
        from sqlalchemy.exc import ArgumentError

        try:
            url = make_url(text.strip())
        except (ArgumentError, ValueError):
            url = None
        # An @ that is left over belongs to a password, of which the rest would pass for a host.
        if url is None or "@" in f"{url.host}{url.database if url.host else ''}":
            raise InputError(
                f"The database's URL cannot be read. Write it like {EXAMPLE_URL}, and put the "
                f"password into the environment variable {PASSWORD_VARIABLE}."
            )
        return cls(url)

    def __str__(self) -> str:
        url = self.url.difference_update_query(self._secret_options)._replace(password=None)
        return url.render_as_string()

    @property
    def kind(self) -> str:
        """The kind of database, such as "postgresql", whatever driver the URL names."""
        kind = self.url.get_backend_name().lower()
        return "postgresql" if kind == "postgres" else kind

    @property
    def has_password(self) -> bool:
        """Whether the URL itself holds a password, which is not stored with it."""
        return bool(self.url.password or self._secret_options)

    @property
    def password_variable(self) -> str:
        """The name of the variable that holds the password for this server alone."""
        host = re.sub(r"[^A-Z0-9]+", "_", (self.url.host or "localhost").upper()).strip("_")
        return f"{PASSWORD_VARIABLE}_{host}"

    def with_password(self) -> "ServerAddress":
        """Add the password from the environment or from Streamlit's secrets, unless it has one."""
        if self.has_password:
            return self
        password = _find_password([self.password_variable, PASSWORD_VARIABLE])
        return ServerAddress(self.url.set(password=password)) if password else self

    def without_secrets(self, message: str) -> str:
        """Return a driver's message with any password in it hidden."""
        secrets = [self.url.password, os.environ.get("PGPASSWORD")]
        for name in self._secret_options:
            secrets += self.url.normalized_query[name]
        for secret in filter(None, secrets):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                message = message.replace(spelling, _HIDDEN)
        return message

    @property
    def _secret_options(self) -> list[str]:
        return [name for name in self.url.query if _SECRET_OPTION.search(name)]


def _find_password(names: list[str]) -> str | None:
    """Return the value of the first of these names that the environment or the secrets have."""
    # Importing Streamlit at the top would slow the start of every command.
    from streamlit import secrets
    from streamlit.errors import StreamlitSecretNotFoundError

    for name in names:
        if name in os.environ:
            return os.environ[name]
        try:
            if name in secrets:
                return str(secrets[name])
        except StreamlitSecretNotFoundError:
            # There is no file of secrets, or it cannot be parsed. Its error may quote a secret.
            continue
    return None
