"""Settle which of a file's currencies count, and at which rates. churnlab never guesses a rate."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from churnlab.data.option_values import rates_as_text
from churnlab.data.origin import CurrencyInfo, ReadOptions
from churnlab.data.sources.currencies.marks import currency_key, currency_symbol, merge_marks
from churnlab.data.sources.questions import CurrencyQuestion
from churnlab.errors import AmbiguousInputError, InputError
from churnlab.text import format_count, join_with_and, quote_names

_MAX_OFFERED_CURRENCIES = 3
_MAX_NAMED_CURRENCIES = 5
_AS_THEY_ARE = "The amounts are all in one currency already"


class CurrencyChoice(NamedTuple):
    """What becomes of a file's amounts.

    Attributes
    ----------
    info
        The record that is stored with the dataset.
    rate_by_mark
        The factor for the amounts with each mark, or 0 if they are left out.
    notes
        Sentences for the analyst about the amounts that are converted or taken as they are.
    """

    info: CurrencyInfo
    rate_by_mark: dict[str, float]
    notes: list[str]

    @property
    def changes_amounts(self) -> bool:
        """Whether any amount is converted or left out."""
        return any(rate != 1 for rate in self.rate_by_mark.values())

    @property
    def left_out(self) -> str:
        """The currencies that do not count, to stand in a sentence."""
        return join_with_and([code for code in self.info.rows if code not in self.info.rates])


def choose_currencies(
    rows_by_mark: Mapping[str, int], options: ReadOptions, noun: str
) -> CurrencyChoice | None:
    """Apply the analyst's choice of currencies to those that a file has.

    Parameters
    ----------
    rows_by_mark
        The number of rows with each `currency_key`, or with "" for none.
    options
        The analyst's settings.
    noun
        What messages call a row of the file.

    Returns
    -------
    CurrencyChoice or None
        None if no row has a mark.

    Raises
    ------
    AmbiguousInputError
        If there are several currencies and no choice, if a later file has a new one, or if several
        are expected and the file marks none.
    """
    chosen = [currency_key(code) for code in options.currency or ()]
    currency_by_mark = merge_marks(rows_by_mark, [*chosen, *(options.known_currencies or ())])
    if not currency_by_mark:
        expected = list(dict.fromkeys([*chosen, *(options.known_currencies or ())]))
        if rows_by_mark and chosen and len(expected) > 1:
            raise _unmarked_question(expected)
        return None
    counter: Counter[str] = Counter()
    for mark, count in sorted(rows_by_mark.items()):
        counter[currency_by_mark[mark]] += count
    rows = dict(counter.most_common())

    rates = _settled_rates(rows, options, noun)
    if not rates:
        info = CurrencyInfo(rows=rows, rates={}, symbol="")
        note = f"The file names {join_with_and(list(rows))}. Its amounts are taken as they are."
        return CurrencyChoice(info, dict.fromkeys(rows_by_mark, 1.0), [note])

    main = _main_currency(rates)
    target = f" into {main}" if main else ""
    notes = [
        f"{format_count(rows[code], noun)} in {code}: converted{target} at a rate of {rate:g}."
        for code, rate in rates.items()
        if code in rows and code != main
    ]
    info = CurrencyInfo(rows=rows, rates=rates, symbol=currency_symbol(main))
    rate_by_mark = {mark: rates.get(code, 0.0) for mark, code in currency_by_mark.items()}
    return CurrencyChoice(info, rate_by_mark, notes)


def _main_currency(rates: Mapping[str, float]) -> str:
    """Return the currency of the results, or "" if the analyst has not named it."""
    return next((code for code, rate in rates.items() if rate == 1), "")


def _settled_rates(rows: dict[str, int], options: ReadOptions, noun: str) -> dict[str, float]:
    if options.currency is None:
        if len(rows) > 1:
            raise _first_question(rows, noun)
        return dict.fromkeys(rows, 1.0)

    rates = {currency_key(code): rate for code, rate in options.currency.items()}
    left_out = [code for code in rows if code not in rates]
    if not rates or not left_out:
        return rates
    if options.known_currencies:
        new = [code for code in left_out if code not in options.known_currencies]
        if new:
            raise _later_question(rows, new, rates, noun)
    absent = [code for code, rate in rates.items() if code not in rows and rate != 1]
    if len(left_out) == len(rows) or (absent and options.known_currencies is None):
        raise InputError(
            f"The file has no amount in {quote_names(absent or rates)}. Its currencies are "
            f"{quote_names(rows)}, so choose among those."
        )
    return rates


def _first_question(rows: dict[str, int], noun: str) -> CurrencyQuestion:
    offered = list(rows)[:_MAX_OFFERED_CURRENCIES]
    choices = {code: f"Keep only {code}" for code in offered} | {"": _AS_THEY_ARE}
    message = (
        f"The amounts are in {len(rows)} currencies: {_describe(rows, noun)}. They cannot be added "
        "up as they are. Do you want to keep one currency, or convert the others?"
    )
    return CurrencyQuestion(message, choices, list(rows), rates={})


def _later_question(
    rows: dict[str, int], new: list[str], rates: dict[str, float], noun: str
) -> CurrencyQuestion:
    main = _main_currency(rates) or next(iter(rates))
    choices = {}
    if any(code in rates for code in rows):
        choices[rates_as_text(rates)] = f"Leave out {join_with_and(new)}"
    choices[""] = _AS_THEY_ARE
    message = (
        f"This file has {_describe({code: rows[code] for code in new}, noun)}, which the first "
        "file did not have. What should happen to those amounts?"
    )
    return CurrencyQuestion(message, choices, list(dict.fromkeys([main, *rates, *new])), rates)


def _unmarked_question(expected: list[str]) -> AmbiguousInputError:
    message = (
        f"This file does not say which amounts are in {join_with_and(expected)}. Export it again "
        "with each amount's currency, unless they are all in the currency of the results."
    )
    return AmbiguousInputError(message, "currency", {"": _AS_THEY_ARE})


def _describe(rows: dict[str, int], noun: str) -> str:
    parts = [f"{format_count(count, noun)} in {code}" for code, count in rows.items()]
    if len(parts) > _MAX_NAMED_CURRENCIES:
        parts = [*parts[:_MAX_NAMED_CURRENCIES], "others"]
    return join_with_and(parts)
