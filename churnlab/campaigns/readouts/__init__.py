"""Readouts: what a campaign, or any other A/B test, changed against its control group.

Start with `effect.py`, which has the statistics. The other modules get the outcomes that it needs:

answers        the questions that an unclear file raises, and the analyst's answers
outcome_files  reads IDs and outcomes from a table that was exported after a campaign
members        gives each contact and control of a campaign their outcome, and measures the effect
ab_test        finds the arms and the outcome in the table of a test that was run elsewhere
"""
