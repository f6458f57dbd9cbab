"""What the analyst hands on: a report, as an HTML file or as a PowerPoint deck.

A report is first built as plain content, and then written in a format. Start with `builder.py`.

- `builder.py` decides which topics a report covers, and in which order.
- `topics.py` gives each topic's headline, key figures and findings for the summary.
- `sections.py` gives the pages after the summary, each a chart with a few notes.
- `content.py` has the classes that hold all of this.
- `html.py` fills the template `page.html`. `deck.py` and `slide_charts.py` write the slides.
- `wording/` has the sentences that the report shares with the pages and the command line.
"""
