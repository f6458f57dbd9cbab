"""Results drawn as Plotly figures, each with its table."""
