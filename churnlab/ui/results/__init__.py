"""The Results page: how good the chosen model is, and how it compares with the others.

Start with `tabs`, which lists the tabs and names the module that draws each. `summary` has the
headline and the key figures above them. Every tab is a function of the `LeaderboardView`.
"""
