"""Questions about a file that take other answers than their ready ones."""

from churnlab.errors import AmbiguousInputError


class StatusQuestion(AmbiguousInputError):
    """Which of a log's statuses count as purchases. An answer lists those that do not.

    Attributes
    ----------
    line_counts : dict of str to int
        The number of lines with each status.
    likely_unpaid : list of str
        The statuses that the likeliest answer lists.
    """

    def __init__(
        self,
        message: str,
        choices: dict[str, str],
        line_counts: dict[str, int],
        likely_unpaid: list[str],
    ) -> None:
        super().__init__(message, "unpaid", choices)
        self.line_counts = line_counts
        self.likely_unpaid = likely_unpaid


class CurrencyQuestion(AmbiguousInputError):
    """What to do with amounts in several currencies. An answer gives the rates of those that count.

    Attributes
    ----------
    currencies : list of str
        The currencies. The first is the one that the others would be converted into.
    rates : dict of str to float
        The rates that are known already.
    """

    def __init__(
        self, message: str, choices: dict[str, str], currencies: list[str], rates: dict[str, float]
    ) -> None:
        super().__init__(message, "currency", choices)
        self.currencies = currencies
        self.rates = rates

    @property
    def rates_template(self) -> str:
        """An answer with a gap for each rate that is not known, such as "EUR,JPY=RATE"."""
        main, *others = self.currencies
        return ",".join([main, *(f"{code}={self.rates.get(code, 'RATE')}" for code in others)])
