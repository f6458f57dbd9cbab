"""The options for a later file: it is read with the choices that were made for the first one."""

from collections.abc import Set

from churnlab.data.origin import Origin, ReadOptions
from churnlab.data.sources.exchange import LaterFiles

# The options that say what a log's columns and lines mean.
LOG_OPTIONS = frozenset(
    {"rows", "customer", "date_column", "amount", "quantity", "per_item", "order_column"}
    | {"amount_per", "guests", "status", "unpaid", "refund_rows", "refund_column"}
    | {"keep_large_amounts"}
)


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
    given = later.options.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)
    settings = first_used.model_dump(include=set(kept)) if first_used else {}
    if origin := later.first_origin:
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
