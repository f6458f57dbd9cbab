"""Find rows that are the same customer, so that a model is never tested on someone it learned.

Rows that share an ID are one customer. Two customers are copies of each other if all their rows
agree, on values too rare to agree by chance. As whole customers are compared, one shared row cannot
chain a customer to a second, and that one to a third.
"""

import numpy as np
import pandas as pd

from churnlab.record import Array

# A column with more distinct values than this is many-valued.
_MAX_FEW_VALUES = 12
# Identical customers have default values, and are no copies, if their number exceeds both this
# count and this percentage of all customers.
_MAX_COPIES = 20
_MAX_COPIES_PERCENT = 1
# A row is unusual if chance would give its values to fewer than this many other rows. Values may
# come from a list if this share of all rows are unusual, and yet repeat another customer's.
_MAX_CHANCE_TWINS = 0.1
_MIN_LISTED_SHARE = 0.3
# Copies agree on a column if Cohen's kappa is at least this. It is 0 for chance, and 1 for always.
_MIN_KAPPA = 0.5


def value_codes(values: pd.Series) -> Array:
    """Number a column's distinct values, and return each row's number in the smallest type."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.asarray(codes, np.min_scalar_type(len(distinct)))


def find_copies(codes: list[Array], row_count: int, ids: pd.Series | None) -> Array:
    """Number the customers: rows are one if they share an ID, or agree more than chance allows.

    Agreement is tried on all columns, and also on the many-valued ones alone, as copies often
    differ in a label or two.

    Parameters
    ----------
    codes
        The `value_codes` of each column that is compared.
    row_count
        The number of rows.
    ids
        Each row's customer ID, with NaN for a missing one, if the table has IDs.

    Returns
    -------
    numpy.ndarray
        A number for each row, which its copies share. Numbers go by the first row that has each.
    """
    customer_of_row = _number_by_id(row_count, ids)
    many_valued = [column for column in codes if column.max() >= _MAX_FEW_VALUES]
    few_valued = [column for column in codes if column.max() < _MAX_FEW_VALUES]
    if _come_from_a_list(many_valued, few_valued, customer_of_row):
        # The entry of the list is one choice, however many columns spell it out.
        entries = value_codes(pd.Series(_row_hashes(many_valued)))
        comparisons = [[entries, *few_valued]]
    else:
        comparisons = [codes, many_valued]

    original = np.arange(customer_of_row.max() + 1)
    # Customers who agree on all columns also agree on some, so a later match holds an earlier one.
    for columns in comparisons:
        if columns:
            original = _match_customers(columns, customer_of_row)[original]
    numbers, _ = pd.factorize(original[customer_of_row])
    return np.asarray(numbers, np.int32)


def _number_by_id(row_count: int, ids: pd.Series | None) -> Array:
    """Number the rows by their ID. A row without one is a customer of its own."""
    rows = np.arange(row_count)
    if ids is None:
        return rows
    id_codes, _ = pd.factorize(ids)
    numbers, _ = pd.factorize(np.where(id_codes < 0, row_count + rows, id_codes))
    return np.asarray(numbers)


def _come_from_a_list(
    many_valued: list[Array], few_valued: list[Array], customer_of_row: Array
) -> bool:
    """Return whether the many-valued columns repeat because they follow from one another.

    Seats, a monthly price and a yearly price do so, if they come from a price list. Customers who
    share them agree on most other columns only by chance, whereas copies agree on most.
    """
    if not many_valued or not few_valued:
        return False
    first_row = _first_with_same_key(_row_hashes(many_valued))
    repeats_another = customer_of_row != customer_of_row[first_row]
    if not repeats_another.any():
        return False
    is_unusual = _bits(many_valued) > np.log2(len(first_row) / _MAX_CHANCE_TWINS)
    repeats = np.flatnonzero(repeats_another & is_unusual)
    if len(repeats) < _MIN_LISTED_SHARE * len(first_row):
        return False
    kappas = [_kappa(column, repeats, first_row[repeats]) for column in few_valued if column.any()]
    return bool(kappas and np.mean(np.array(kappas) >= _MIN_KAPPA) <= 0.5)


def _kappa(column: Array, rows: Array, partners: Array) -> float:
    """Return how far some rows agree with their partners on a column, beyond chance."""
    agreement = np.mean(column[rows] == column[partners])
    chance = np.sum((np.bincount(column) / len(column)) ** 2)
    return float((agreement - chance) / (1 - chance))


def _match_customers(codes: list[Array], customer_of_row: Array) -> Array:
    """Return, for each customer, the first one of whom they are a copy in these columns."""
    customers = np.arange(customer_of_row.max() + 1)
    # The sum of a customer's hashes, which wraps around, is the same in any order of the rows.
    fingerprints = np.zeros(len(customers), np.uint64)
    np.add.at(fingerprints, customer_of_row, _row_hashes(codes))
    first_alike = _first_with_same_key(fingerprints)
    if (first_alike == customers).all():
        return customers

    # With n rows there are about n² pairs, so values rarer than 1 / n² should not repeat by chance.
    is_rare = _bits(codes) > 2 * np.log2(len(customer_of_row))
    has_rare_row = np.bincount(customer_of_row, is_rare) > 0
    max_copies = max(_MAX_COPIES, len(customers) * _MAX_COPIES_PERCENT / 100)
    is_default = np.bincount(first_alike)[first_alike] > max_copies
    return np.where(has_rare_row & ~is_default, first_alike, customers)


def _bits(codes: list[Array]) -> Array:
    """Return -log2 of the probability of each row's values, if the columns are independent."""
    return np.asarray(sum(-np.log2(np.bincount(column) / len(column))[column] for column in codes))


def _row_hashes(codes: list[Array]) -> Array:
    frame = pd.DataFrame(dict(enumerate(codes)), copy=False)
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _first_with_same_key(keys: Array) -> Array:
    """Return, for each position, the first position that has its key."""
    key_numbers, _ = pd.factorize(keys)
    first_positions = np.flatnonzero(~pd.Series(key_numbers).duplicated())
    return np.asarray(first_positions[key_numbers])
