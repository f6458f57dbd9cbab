"""What the analyst hands on: a report, as an HTML file or as a PowerPoint deck.

A report is first built as plain content, and then written in a format. Start with `builder.py`.

- `builder.py` decides which topics a report covers, and in which order.
- `topics.py` and `campaign_topics.py` give each topic's part of the summary.
- `sections.py` gives the pages after the summary, each a chart with a few notes.
- `rfm_sections.py` gives the pages on a shop's RFM groups, and the slides on those alone.
- `content.py` has the classes that hold all of this.
- `html.py` fills the template `page.html`. `deck.py` lays out the slides, with the help of
  `blank_deck.py`, `slide_text.py` and `slide_charts.py`.
- `refusal.py` stops a command from making a list with scores that are of no use.
- `wording/` has the sentences that the report shares with the pages and the command line.
"""
