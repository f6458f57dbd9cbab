"""Refuse a query that would change a database.

This gives the clear message. It is not the only guard: connections are read-only as well.
"""

import re

from churnlab.errors import InputError

# Quoted text, quoted names and comments, in which a word means nothing to the database.
_QUOTED_OR_COMMENT = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|\[[\w ]*\]|--[^\n]*|/\*(?!M?!).*?\*/""", re.DOTALL
)
_READING_START = re.compile(r"[\s(]*(select|with|from|table|values)\b", re.IGNORECASE)
_WRITING_WORD = re.compile(
    r"(?<![\w.])(insert|update|delete|merge|into|create|alter|drop|truncate|grant|exec|execute)"
    r"\b(?!\s*[.(,])",
    re.IGNORECASE,
)


def checked_query(query: str) -> str:
    """Return a query without its closing semicolon, if it is one statement that only reads.

    Raises
    ------
    InputError
        If it is anything else.
    """
    code = _QUOTED_OR_COMMENT.sub(lambda match: " " * len(match[0]), query)
    statement, semicolon, rest = code.partition(";")
    has_more = bool(rest.replace(";", "").strip())
    if has_more or not _READING_START.match(statement) or _WRITING_WORD.search(statement):
        raise InputError(
            "The query was refused, as churnlab only reads. Give one SELECT statement that changes "
            "nothing. If a column has a name such as update, put it in quotation marks."
        )
    return query[: len(statement)] if semicolon else query
