"""What the status of a log's line means, as far as its words say.

Words are found by their stems, whatever stands around them: "wc-cancelled", "ORDER_CANCELED" and
"3 - Storniert" are alike. A status that is not understood is asked about, and never guessed.
"""

import re
import unicodedata
from enum import Enum

from churnlab.data.files.cells import value_key
from churnlab.data.inference.vocabulary import NO_WORDS, PLAIN_YES_WORDS, plain_words


class Meaning(Enum):
    """What became of a line.

    Attributes
    ----------
    PURCHASE
        It went through.
    UNPAID
        It failed or was cancelled.
    REFUNDED
        It was paid back. Some files mark a separate line for the refund in this way too.
    REFUND
        The line is itself money that was paid back.
    RETURN
        One of those two, and neither the words nor the lines say which.
    """

    PURCHASE = "purchase"
    UNPAID = "unpaid"
    REFUNDED = "refunded"
    REFUND = "refund"
    RETURN = "return"


def _without_accents(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _stems(alternatives: str, unspaced: str = "") -> re.Pattern[str]:
    """Compile stems that start a word, and others from scripts that have no spaces."""
    pattern = rf"\b({alternatives})|{unspaced}" if unspaced else rf"\b({alternatives})"
    return re.compile(_without_accents(pattern))


_PURCHASE = _stems(
    r"paid|complet(e|o|a)|succe|settled|captured|shipped|deliver(ed|y)|fulfilled|dispatched"
    r"|approved|confirm|processing|invoiced|ok\b|done|sales?\b|purchase|bezahlt|abgeschlossen"
    r"|versand?t|versendet|geliefert|erfolgreich|verkauf|payée?\b|livrée?\b|expédiée?\b|terminée?\b"
    r"|vente|pagad|pago$|pagat|entreg|enviad|conclu[íi]d|venta|venda|consegnat|spedit|betaald"
    r"|voltooid|verzonden|opłacon|zrealizowan|betald|ödendi|оплачен|выполнен|доставлен",
    "完了|支払済|発送済|已完成|已支付|已付款|已发货|완료",
)
_UNPAID = _stems(
    r"fail|declin|denied|reject|void|cancel|expired|unpaid|abandon|chargeback|charged back|revers"
    r"|unavailable|out of stock"
    r"|uncollectible|unsuccessful|fraud|error|storn|abgebrochen|abgelehnt|fehlgeschlagen|unbezahlt"
    r"|ann?ul|échou|échec|refusée?\b|impayé|fall(id|it)|rechazad|recusad|falh|geannuleerd|mislukt"
    r"|avbruten|makulerad|zrušen|iptal|peru(u)?tettu|отмен|отклон|скасован",
    "キャンセル|取消|失敗|失败|취소|실패",
)
_REFUNDED = _stems(
    r"refunded|returned|(rück|zurück)?erstattet|retourniert|remboursée?\b|retournée?\b|reembolsad"
    r"|devuelt|devolvid|estornad|rimborsat|terugbetaald|zwrócon|återbetald|iade edildi|возвращ",
    "返金済|已退款",
)
_REFUND = _stems(
    r"(refund|return|credit note|credit memo|(rück)?erstattung|gutschrift|retoure?|remboursement"
    r"|avoir|reembolso|devolución|devolução|estorno|rimborso|reso|terugbetaling|zwrot|iade"
    r"|возврат)s?\b",
    "返金|返品|退款|退货|환불",
)
_NEGATION = _stems(r"(not?|non|nicht|kein\w*|pas|não|sin|niet|nie|ej|не)\b", "未|미")
_PARTIAL = _stems(r"part(ial|ly|iel)|teil|parcial|parzial|gedeeltelijk|частичн", "一部|部分|부분")
# A step that is still to come, as in "awaiting delivery" and "refund requested".
_WAITING = _stems(r"pending|await|wait|request|attente|pendiente|pendente|ausstehend|ожида", "待")
# A column of yes and no with such a name says whether the payment went through.
_PAYMENT_FLAG = _stems(r"paid|succe|captured|bezahlt|payée?\b|pagad|betaald")


def status_meaning(status: str) -> Meaning | None:
    """Return what a status means, or None if its words leave a doubt."""
    words = _without_accents(plain_words(status))
    meaning = _failure(words)
    if _WAITING.search(words):
        return None
    if _PARTIAL.search(words):
        # An order that was refunded in part is still a purchase.
        return Meaning.PURCHASE if meaning or _PURCHASE.search(words) else None
    if _NEGATION.search(words):
        return None
    if meaning is None and _PURCHASE.search(words):
        return Meaning.PURCHASE
    return meaning


def flag_meaning(column: str, is_set: bool) -> Meaning | None:
    """Return what a yes or a no means in a column such as "Cancelled" or "Is paid"."""
    words = _without_accents(plain_words(column))
    if failure := _failure(words):
        if not is_set:
            return Meaning.PURCHASE
        # "Returns" marks the orders that came back, and "Is refund" the lines that pay money back.
        marks_orders = failure is Meaning.REFUND and words.endswith("s")
        return Meaning.REFUNDED if marks_orders else failure
    if _PAYMENT_FLAG.search(words):
        return Meaning.PURCHASE if is_set else Meaning.UNPAID
    return None


def flag_value(text: str) -> bool | None:
    """Return whether a cell says yes or no, or None if it says neither."""
    key = value_key(text)
    if PLAIN_YES_WORDS.fullmatch(key):
        return True
    return False if NO_WORDS.fullmatch(key) else None


def _failure(words: str) -> Meaning | None:
    for meaning, pattern in (
        (Meaning.UNPAID, _UNPAID),
        (Meaning.REFUNDED, _REFUNDED),
        (Meaning.REFUND, _REFUND),
    ):
        if pattern.search(words):
            return meaning
    return None
