"""The warnings that travel with a model's figures, as the commands give them."""

from collections.abc import Sequence
from typing import Any

from churnlab.cli.terminal import print_warning
from churnlab.data.databases.address import PASSWORD_VARIABLE, ServerAddress
from churnlab.data.places import Place
from churnlab.report.wording.warning_words import describe_warning
from churnlab.workflows.scoring.customers import ScoredCustomers
from churnlab.workflows.scoring.figure_warnings import figure_warnings


def print_figure_warnings(
    customers: ScoredCustomers, with_amounts: bool = True
) -> list[dict[str, Any]]:
    """Print each warning on standard error, and return them all for the JSON key "warnings".

    Each has its `code`, its `message`, and the figures behind it.
    """
    warnings_json = []
    for warning in figure_warnings(customers, with_amounts):
        message = describe_warning(warning, customers.model.outcome.words).paragraph
        print_warning(message)
        warnings_json.append({**warning.model_dump(mode="json"), "message": message})
    return warnings_json


def warn_of_unkept_passwords(places: Sequence[Place]) -> None:
    """Say where a refresh will look for a password that was given in a project's URL."""
    for place in places:
        if isinstance(place, ServerAddress) and place.has_password:
            print_warning(
                "the password in the URL is not stored. For a refresh, put it into the environment "
                f"variable {PASSWORD_VARIABLE}."
            )
