"""The records that a workspace keeps as JSON.

Their field names, and those of the records inside them, are the stored format. docs/workspace.md
says how to change it.

Start with `datasets`. A request from `requests` waits in a job from `jobs`, and its result is a run
from `runs`. `campaigns` has the contact lists that are made with a run's model.
"""
