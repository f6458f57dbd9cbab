"""What the analyst hands on: the summary, the HTML file and the deck."""
