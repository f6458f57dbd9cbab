"""The New data page: scoring a later file, and comparing it with the one the model learned from.

The model learned from the "first file". A "later file" is one that it scores after training.

Start with `overview`, which has the uploader, the headline and the key figures. Each tab is a
function of the later file's `ScoredCustomers`: `drift_tab`, `moves_tab`, `later_performance_tab`.
"""
