"""The steps of a project's month, which pages take one by one and `churnlab.refresh` takes in turn.

sources     says where a project's data comes from, and fetches the newest
settings    says what a refresh writes, and where
retraining  trains on the newest export with all earlier choices
trials      tries a model on the newest export, and compares it with the current one
history     keeps each export's forecast, and later what then happened
"""
