"""The five prediction systems from papers, and what only they need.

- `systems`: the five catalogue entries, with their published settings. Start here.
- `baselines`: the networks that the papers compare them with.
- `refined_network`, `routed_classifier` and `fuzzy_network`: classifiers of a single paper.
- `findings`: the stored figures that show what each system's own stages did.
"""
