"""The New data page: scoring a later file, and comparing it with the one the model learned from.

The model learned from the "first file". A "later file" is one that it scores after training.

The page has three views. `file_view` shows one later file: `overview` has its uploader, headline
and key figures, and each tab is a function of its `ScoredCustomers`. `history_view` shows past
forecasts. `refresh_view` runs the project's refresh, which `refresh_settings` sets up.
"""
