"""Refresh a project: take its newest data through all the steps of a month, or through none.

`routine` is the way in. It works on a staged copy of the workspace, through `steps`. `checks` holds
the questions that only a person can answer, `questions` keeps one waiting and takes its answer, and
`outputs` writes the scores, the report and the list.
"""
