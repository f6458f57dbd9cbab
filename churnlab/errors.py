"""Errors whose message is written for the analyst: it names the cause and the repair."""

import errno

DISK_FULL = "The disk is full. Free some space and try again. Nothing that was stored is lost."
READ_ONLY = "is read-only, in use by another program, or not yours. Close that program or ask for write access, and try again."


class ChurnlabError(Exception):
    """Shown as it is, with no traceback."""


class InputError(ChurnlabError):
    """A file or a setting cannot be used."""


class AmbiguousInputError(InputError):
    """A file can be read in several ways. `choices` has the values that `setting` can take, each with its label."""

    def __init__(self, message: str, setting: str, choices: dict[str, str]) -> None:
        super().__init__(message)
        self.setting, self.choices = setting, choices


class WorkspaceError(ChurnlabError):
    """Stored work cannot be found, read or written."""


class ClusterError(ChurnlabError):
    """The cluster cannot be reached or used."""


class StoppedError(ChurnlabError):
    """The work was stopped before it had anything to keep."""

    def __init__(self) -> None:
        super().__init__("Stopped before there was a result to keep.")


def is_expected_error(error: BaseException) -> bool:
    """Whether its cause lies outside churnlab, so that a traceback would help nobody."""
    return isinstance(error, ChurnlabError | OSError)


def describe_error(error: BaseException) -> str:
    """Word any error for a page, a job record or the terminal."""
    if isinstance(error, ChurnlabError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Close other programs, or use a file with fewer rows or columns."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return f"{error.filename or 'A file'} {READ_ONLY}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return (
        f"Something unexpected went wrong ({first_line_of(error)}). Your stored work is unchanged."
    )


def first_line_of(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
