"""Results drawn as Plotly figures, each with the table of its numbers.

A function named `plot_...` takes a finished result and returns a `Chart`. It runs no model and
calls no Streamlit, so the pages and the report show the same chart. Its `caption` argument is the
small line under the title, which names the dataset, the model and the rows.

Start with `chart.py`, which puts every chart together from these shared parts:

- `style.py`: the colours, the font and the Plotly template.
- `labels.py`: text that is escaped for Plotly.
- `fitting/`: the wrapping and the margins that keep all text whole and apart.
- `axes.py` and `traces.py`: the axes, bars, heatmaps and markers that several charts use.

The charts themselves are grouped by subject:

- `data/`: what is in a dataset, and how a later file differs from it.
- `segments/`: the segments that a run found.
- `models/`: how well models do, how they were tuned, and the reasons for their scores.
- `value.py`: customers by value and risk.
- `campaign.py`: a campaign's profit curve, backtest and readout.
- `research/`: the reruns of the papers' experiments.
"""
