"""Results in words, written once for the pages, the command line and the report.

There is a module for each subject: `value_words`, `campaign_words`, `readout_words`,
`segment_words` and `rfm_words`. Each has a `headline`, which is the answer in one sentence without
a full stop. A `detail` is the paragraph that follows it. Start with `value_words`. `warning_words`
has the warnings that stand beside all of them.

Nothing here imports `charts`, so a command that only prints does not wait for Plotly to load.
"""
