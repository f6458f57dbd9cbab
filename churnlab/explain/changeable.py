"""Guess from a column's name whether a firm can change it, as it can a price but not an age."""

import re

from churnlab.data.inference.vocabulary import plain_words
from churnlab.data.schema import Column

# What a firm supplies can be replaced when it is old, so its age is not a customer's age.
_EQUIPMENT = re.compile(r"\b(handset|device|equipment|router|modem|hardware)s?\b")
# Who and where customers are, and their past. These win over the words further down, as in
# "Service area" and "Months in service".
_FIXED = re.compile(
    r"\b(age|birth\w*|gender|sex|senior|married|marital|partner|dependents?|child\w*|household"
    r"|income|salary|education|occupation|employ\w*|owns?|owner\w*|rating|credit score"
    r"|has credit|buys|region|area|city|state|country|zip|post ?code|geograph\w*|location"
    r"|tenure|lifetime|cohort|joined|sign(ed)? ?up|acquisition|inception|since (first|start\w*)"
    r"|(days|months|years) (in|as|with|on)|account length|total (charges?|spend|revenue))\b"
)
_CHANGEABLE = re.compile(
    r"\b("
    # The terms, and the price
    r"contract|plan|tariff|tier|package|bundle|subscription|term|renew\w*|coverage|offer|promo\w*"
    r"|price|charge|bill\w*|fee|rate|premium|cost|discount|coupon|revenue|mrr|overage|refund"
    r"|pay\w*|auto ?pay|invoice|overdue"
    # The service, and what can be added to it
    r"|support|service|ticket|complaint|issue|outage|deliver\w*|satisfaction|nps|svc"
    r"|add ?on|security|backup|protection|streaming|internet|line|product|seat|unlimited"
    # How much it is used
    r"|usage|use|active|activity|login|session|visit|call|minute|message|data|download"
    r"|order|purchase|spend|recency|frequency"
    # The commonest of these in German, French and Spanish
    r"|vertrag\w*|tarif\w*|preis|zahl(ung)?s?(art|weise)|rabatt|nutzung"
    r"|contrat|forfait|prix|paiement|contrato|precio|pago"
    r")s?\b"
)


def seems_changeable(column: Column) -> bool:
    """Return whether the name suggests something that a firm can change. An unknown one does not.

    What is counted from events, such as tickets or logins, is taken to be changeable.
    """
    if column.from_events:
        return True
    words = plain_words(column.label)
    if _EQUIPMENT.search(words):
        return True
    return bool(_CHANGEABLE.search(words)) and not _FIXED.search(words)
