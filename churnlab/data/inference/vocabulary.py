"""The words in which files name outcomes, money and dates, as patterns for lower-case text.

The plain strings are alternatives to build into larger patterns, so they need brackets there. The
compiled patterns are for whole values.
"""

import re

from churnlab.text import readable_name

# Words for the outcome, in a column's name or in its values
LOSS_WORDS = (
    r"churn(ed|er)?|exit(ed)?|attrit(ion|ed)|cancel(l?ed|l?ation)?|left|leaver?|lost|lapsed"
    r"|terminat(ed|ion)|unsubscribed|defected|gekündigt|kündigung|abgewandert|résilié"
)
GAIN_WORDS = r"response|responded|converted|conversion|purchased?|bought"
# A step that comes before a purchase, and can be an outcome itself.
FIRST_STEP_WORDS = r"visit(ed)?|click(ed)?|open(ed)?"
STAYING_WORDS = r"active|retained|renewed|stay(ed)?"
# Any word for something that is good for the business.
GOOD_NEWS_WORDS = (
    rf"\b({GAIN_WORDS}|{STAYING_WORDS}|buy(er)?|visit(ed)?|click(ed)?|upgraded?|subscribed"
    r"|accepted|won)\b"
)
# Any word for something that is bad for the business.
BAD_NEWS_WORDS = (
    rf"{LOSS_WORDS}|\b(closed|inactive|expired|deleted|deactivat\w+|closure|lapse|bad)\b"
)
# Names that say that a column is the outcome, but not of which kind.
NEUTRAL_WORDS = r"target|label|outcome|class|y"

# Values of an outcome column
PLAIN_YES_WORDS = re.compile(r"yes|y|true\.?|t|\+?1|ja|oui|s[ií]|sim|wahr|vrai|да|是|はい")
# A plain yes, or a word for having left.
YES_WORDS = re.compile(rf"{PLAIN_YES_WORDS.pattern}|({LOSS_WORDS})( customer)?")
NO_WORDS = re.compile(r"no|n|false\.?|f|0|-1|nein|nee|non|não|falsch|faux|нет|否|いいえ")
STILL_HERE_WORDS = re.compile(
    rf"({STAYING_WORDS}|existing|current|joined|new|aktiv)( customer)?"
    rf"|(not?|non)[ _-]?({LOSS_WORDS})"
)

# Words in the names of other columns
MONEY_WORDS = r"(charges?|revenue|bill|spend|fees?|premium|price|value|payment|amount)"
# A date on which something ends.
END_DATE_WORDS = (
    r"\b(cancel|churn|end(ed|s|e|date)?\b|terminat|clos|left\b|exit|deactivat|unsubscrib|stop"
    r"|until|expir|to$|(ge)?kündig|austritt|résil|fin\b|fim\b|baja)|ende\b"
)
# A date that is overwritten as time goes on.
CHANGING_DATE_WORDS = r"\b(last|latest|updated?|modified|next|current|renew|recent)"


def plain_words(name: str) -> str:
    """Return a name as lower-case words without punctuation: "churn y n" for Churn (Y/N)."""
    return " ".join(re.sub(r"\W+", " ", readable_name(name).lower()).split())
