"""The options for a later file: it is read with the choices that were made for the first one."""

import re
from collections.abc import Set
from typing import Any

from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.sources.exchange import LaterFiles

# The options that say what a log's columns and lines mean.
LOG_OPTIONS = frozenset(
    {"rows", "customer", "date_column", "amount", "quantity", "per_item", "order_column"}
    | {"amount_per", "guests", "status", "unpaid", "refund_rows", "refund_column"}
    | {"keep_large_amounts"}
)
# The options that say what subscriptions' columns mean.
SUBSCRIPTION_OPTIONS = frozenset({"start_column", "end_column", "plan_column", "leaving"})
_DATASET_OPTIONS = LOG_OPTIONS | SUBSCRIPTION_OPTIONS | {"window", "tenure", "tenure_unit"}


def options_for_later_files(
    later: LaterFiles, first_used: ReadOptions | None = None, kept: Set[str] = frozenset()
) -> ReadOptions:
    """Return the analyst's options for later files, with the first file's where she gave none.

    Parameters
    ----------
    later
        The later files, with what is known about the first ones.
    first_used
        The options that the first file was read with, including those that were found from it.
    kept
        The names of those to take over. The choice of currencies is always taken over.
    """
    settings = first_used.model_dump(include=set(kept)) if first_used else {}
    return _with_first_choices(later.options, later.first_origin, settings)


def options_for_newer_export(options: ReadOptions, origin: Origin) -> ReadOptions:
    """Return the options with which a newer export gives a dataset like an earlier one.

    `options` overrule the earlier ones. The earlier export's own days are not taken over.
    """
    settings = origin.reading.model_dump(exclude={"as_of", "cutoff"})
    settings |= origin.used.model_dump(include=set(_DATASET_OPTIONS), exclude_none=True)
    if origin.purchases:
        settings["rows"] = "purchases"
    if re.fullmatch(r"[\d-]+", settings["events_until"] or ""):
        settings["events_until"] = None
    return _with_first_choices(options, origin, settings)


def _with_first_choices(
    options: ReadOptions, origin: Origin | None, settings: dict[str, Any]
) -> ReadOptions:
    """Return `options`, with the first file's choices and some more `settings` in their gaps."""
    if origin:
        options = origin.with_same_renamings(origin.with_same_tables(options))
        # A column that made no difference to the first file may be missing from a later one.
        if settings.get("amount_per") != "order":
            settings["order_column"] = origin.reading.order_column
        if not (settings.get("unpaid") or settings.get("refund_rows")):
            settings["status"] = origin.reading.status
        settings["currency_column"] = origin.reading.currency_column
        settings["known_statuses"] = tuple(origin.statuses) or None
    if origin and origin.currencies:
        settings["money"] = origin.currencies.columns or None
        settings["currency"] = origin.currencies.rates
        settings["known_currencies"] = tuple(origin.currencies.rows)
    given = options.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)
    return ReadOptions(**settings).replace(**given)


def with_known_values(origin: Origin) -> Origin:
    """Record what the analyst's choices were made from, so that an added file may ask again."""
    reading = origin.reading
    if reading.unpaid is not None:
        reading = reading.replace(known_statuses=tuple(origin.statuses))
    if reading.currency is not None and origin.currencies:
        reading = reading.replace(known_currencies=tuple(origin.currencies.rows))
    return origin.replace(reading=reading)


def ignoring_currencies(options: ReadOptions) -> ReadOptions:
    """Return options for a readout, where a customer counts whichever currency they now pay in."""
    return options.replace(currency={}, money=())
