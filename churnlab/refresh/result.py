"""What a refresh returns."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Refreshed:
    """The result of refreshing a project.

    Attributes
    ----------
    changed : bool
        Whether anything was stored or written.
    run : str
        The ID of the run that gave the scores.
    outputs : list of Path
        The project's scores and report, and the list if the latest refresh made one.
    notes : list of str
        Sentences on what was found and done. It is empty if nothing has changed.
    """

    changed: bool
    run: str
    outputs: list[Path]
    notes: list[str]
