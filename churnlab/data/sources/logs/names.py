"""The words in the names of a log's columns, as patterns for lower-case text."""

import re
from collections.abc import Iterable

from churnlab.text import readable_name

SALE_WORDS = (
    r"\b(invoice|order|purchase|transaction|trans|txn|sale|payment|booking|donation"
    r"|bestell|rechnung|kauf|commande|factur|pedido|compra|ordine)"
)
# A column with one of these in its name holds some other date than that of the purchase.
OTHER_DATE_WORDS = (
    r"\b(first|last|birth|sign ?up|joined|start|begin|since|registered|ship|deliver|due|cancel"
    r"|refund|update)"
)
TOTAL_WORDS = (
    r"\b(amount|amt|total|revenue|sales|value|spend|spent|paid|gmv|montant|importe)\b"
    r"|(betrag|umsatz)\b|^gross$"
)
PRICE_WORDS = r"(price|preis|prix|precio)\b"
QUANTITY_WORDS = r"\b(quantity|qty|units|items|menge|anzahl|number of \w+)\b"
REFUND_WORDS = (
    r"refund|\breturn(s|ed)?\b|erstatt|gutschrift|retour|rembours|reembols|devol|rimbors|estorn"
    r"|terugbeta|zwrot|återbeta|\biade|возврат|返金|退款|환불"
)
# "VAT" is an amount beside that of the purchase, but "Total incl. VAT" is the purchase's own.
SIDE_AMOUNT_WORDS = (
    r"\b(tax(es)?|vat|disc(ounts?)?|coupon|shipping|freight|cost|profit|fees?|tip|balance)\b"
    r"|rabatt|steuer|mwst|versand"
)
QUALIFIER_WORDS = r"\b(incl|excl|inc|ex|with|without|before|after|net of|inkl|exkl)\w*\b"
ORDER_ID_NAME = (
    r"^(order|invoice|receipt|transaction|basket) ?(id|no|nr|number|#)\.?$"
    r"|^(bestell|rechnungs|auftrags|beleg)-?(nr|nummer)\.?$"
)


def name_matches(name: str, pattern: str) -> bool:
    """Return whether a pattern occurs in a column's name, written as lower-case words."""
    return bool(re.search(pattern, readable_name(name).lower()))


def names_matching(names: Iterable[str], pattern: str) -> list[str]:
    """Return those of the columns' names in which a pattern occurs."""
    return [name for name in names if name_matches(name, pattern)]
