"""The optimizers' update rules, each as a NiaPy algorithm in a module of its own.

Start at `base.PopulationAlgorithm`. Each algorithm has a page in docs/methods, with its formulas
and its departures from the paper. Importing one loads NiaPy, and with it pyplot.
"""
