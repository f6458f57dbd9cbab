"""Whom does an offer move? Each customer's effect, learned from a randomised test.

An *arm* is a group of the test: the control group, or those who got one *offer*. Throughout, an
*effect* is how much better an offer makes the outcome for the business. For churn, that is the rise
in the chance of staying.

- `randomised_test.py`: a test as the learners take it. Start here.
- `from_table.py`: find a test in a table, and leave out what was measured after the offer.
- `learners.py`: the T, R and doubly robust learners of one fold.
- `model.py`: cross-fitting, blending, shrinking, and the verdict on whether customers differ.
- `evaluation.py`: the Qini curve, the effect by fifth and what a rule earns, on the test rows.
- `groups.py`: who is moved and who is put off, in a few words.
- `results.py`: the records of a blend and of such a group.
- `reach.py`: which customers are unlike anyone who was tested.
"""
