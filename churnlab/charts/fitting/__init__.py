"""Making room for a chart's text, which Plotly neither wraps nor keeps apart.

The server does not know how wide the window is. So every chart is laid out for its width in a
window of 1,024 pixels, and only its plot grows in a wider window or in the saved picture.

- `text_size.py` measures text in pixels, and `wrapping.py` breaks it into lines.
- `margins.py` wraps the text around the plot, and gives it its margins. Start there.
- `axis_labels.py` fits the labels along one axis, and `point_labels.py` those inside the plot.
"""
