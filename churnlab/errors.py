"""Errors whose message is written for the analyst: it names the cause and the repair."""

import errno

DISK_FULL = "The disk is full. Free some space and try again. Nothing that was stored is lost."
# The end of a sentence that starts with a file or a folder.
READ_ONLY = (
    "is read-only, in use by another program, or not yours. "
    "Close that program or ask for write access, and try again."
)

_OUT_OF_MEMORY = (
    "The computer ran out of memory. "
    "Close other programs, or use a file with fewer rows or columns."
)
_DISK_FULL_CODES = (errno.ENOSPC, errno.EDQUOT)
_READ_ONLY_CODES = (errno.EACCES, errno.EPERM, errno.EROFS)


class ChurnlabError(Exception):
    """The base of churnlab's own errors. Their message is shown as it is, with no traceback."""


class ChurnlabWarning(UserWarning):
    """A reason to doubt a result of `churnlab.api`, such as a model that has since weakened."""


class InputError(ChurnlabError):
    """A file or a setting cannot be used."""


class AmbiguousInputError(InputError):
    """A file can be read in several ways, and the analyst has to choose one.

    A page shows the message as a question. The command line names the option that answers it.

    Attributes
    ----------
    setting : str
        The name of the setting that answers the question.
    choices : dict of str to str
        The values that the setting can take, each with its label.
    """

    def __init__(self, message: str, setting: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.setting = setting
        self.choices = choices


class DatabaseError(InputError):
    """A database cannot be reached or read. The message never holds a password."""


class WorkspaceError(ChurnlabError):
    """Stored work cannot be found, read or written."""


class ClusterError(ChurnlabError):
    """The Dask cluster cannot be reached or used."""


class StoppedError(ChurnlabError):
    """The analyst stopped the work before it had anything to keep."""

    def __init__(self) -> None:
        super().__init__("Stopped before there was a result to keep.")


def is_expected_error(error: BaseException) -> bool:
    """Return whether an error's cause lies outside the code, so that a traceback would not help."""
    return isinstance(error, ChurnlabError | OSError)


def describe_error(error: BaseException) -> str:
    """Word any error for a page, a job's record or the terminal."""
    if isinstance(error, ChurnlabError):
        return str(error)
    if isinstance(error, MemoryError):
        return _OUT_OF_MEMORY
    if isinstance(error, OSError):
        if error.errno in _DISK_FULL_CODES:
            return DISK_FULL
        if error.errno in _READ_ONLY_CODES:
            return f"{error.filename or 'A file'} {READ_ONLY}"
        if error.strerror and error.filename:
            return f"{error.strerror}: {error.filename}."
        if error.strerror:
            return f"{error.strerror}."
    cause = first_line_of(error)
    return f"Something unexpected went wrong ({cause}). Your stored work is unchanged."


def first_line_of(error: BaseException) -> str:
    """Return the first line of an error's message, or the name of its class if it has none."""
    first_line, _, _ = str(error).strip().partition("\n")
    return first_line or type(error).__name__
