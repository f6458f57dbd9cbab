"""The words in which files name outcomes, as patterns for lower-case text."""

import re

from churnlab.text import readable_name

LOSS_WORDS = (
    r"churn(ed|er)?|exit(ed)?|attrit(ion|ed)|cancel(l?ed|l?ation)?|left|leaver?|lost|lapsed|terminat(ed|ion)"
    r"|unsubscribed|defected|gekündigt|kündigung|abgewandert|résilié"
)
GAIN_WORDS = r"response|responded|converted|conversion|purchased?|bought"
FIRST_STEP_WORDS = r"visit(ed)?|click(ed)?|open(ed)?"
STAYING_WORDS = r"active|retained|renewed|stay(ed)?"
STILL_HERE_WORDS = re.compile(
    rf"({STAYING_WORDS}|existing|current|joined|new|aktiv)( customer)?|(not?|non)[ _-]?({LOSS_WORDS})"
)
GOOD_NEWS_WORDS = rf"\b({GAIN_WORDS}|{STAYING_WORDS}|buy(er)?|visit(ed)?|click(ed)?|upgraded?|subscribed|accepted|won)\b"
MONEY_WORDS = r"(charges?|revenue|bill|spend|fees?|premium|price|value|payment|amount)"
# In the name of a column of dates: that it is an ending, and that it is overwritten as time goes on.
END_DATE_WORDS = (
    r"\b(cancel|churn|end(ed|s|e|date)?\b|terminat|clos|left\b|exit|deactivat|unsubscrib|stop|until|expir|to$"
    r"|(ge)?kündig|austritt|résil|fin\b|fim\b|baja)|ende\b"
)
CHANGING_DATE_WORDS = r"\b(last|latest|updated?|modified|next|current|renew|recent)"
NEUTRAL_WORDS = r"target|label|outcome|class|y"
PLAIN_YES_WORDS = re.compile(r"yes|y|true\.?|t|\+?1|ja|oui|s[ií]|sim|wahr|vrai|да|是|はい")
YES_WORDS = re.compile(rf"{PLAIN_YES_WORDS.pattern}|({LOSS_WORDS})( customer)?")
NO_WORDS = re.compile(r"no|n|false\.?|f|0|-1|nein|nee|non|não|falsch|faux|нет|否|いいえ")


def plain_words(name: str) -> str:
    return " ".join(re.sub(r"\W+", " ", readable_name(name).lower()).split())
