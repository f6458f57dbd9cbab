"""Contributions for deep trees, from the cuts on a row's path to its leaf (Saabas' method).

Each cut changes the expected score, and that change goes to the column that was cut. The
contributions add up to the score, as TreeSHAP's do, but they take no longer than scoring. TreeSHAP
visits every leaf for every row, which would take minutes for one list of customers.
"""

from typing import NamedTuple

import numpy as np

from churnlab.record import Array


class TreeNodes(NamedTuple):
    """The nodes of many trees, numbered through all of them.

    Attributes
    ----------
    parents
        Each node's parent. A root is its own.
    columns
        The column that each node cuts. That of a leaf is never read.
    values
        The mean score of the training rows in each node.
    """

    parents: Array
    columns: Array
    values: Array


def path_contributions(nodes: TreeNodes, leaves: Array, column_count: int) -> tuple[Array, Array]:
    """Split the sum of the trees' scores, given each row's leaf in each tree.

    The result is the sum of the roots' values, and what each column adds to that for each row.
    """
    row_count, tree_count = leaves.shape
    node = leaves.ravel()
    first_cell = np.repeat(np.arange(row_count) * column_count, tree_count)
    contributions = np.zeros(row_count * column_count)
    # All paths climb together, and one that has reached its root drops out.
    while len(node):
        parent = nodes.parents[node]
        changes = nodes.values[node] - nodes.values[parent]
        contributions += np.bincount(
            first_cell + nodes.columns[parent], changes, len(contributions)
        )
        has_climbed = parent != node
        node = parent[has_climbed]
        first_cell = first_cell[has_climbed]
    is_root = nodes.parents == np.arange(len(nodes.parents))
    return nodes.values[is_root].sum(keepdims=True), contributions.reshape(row_count, column_count)
