"""The parts of the Trends page. Each `_tab` module draws a view, and `shared` has the rest."""
