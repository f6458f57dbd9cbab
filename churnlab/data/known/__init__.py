"""The files that churnlab knows in advance: public datasets, and its own simulated samples.

Start with `known_files`, which recognises a file by its columns and says what its documentation
adds. `tic` spells out the codes of one such file, and `simulated` makes the samples.
"""
