"""Read an uploaded do-not-contact list: which of its columns name customers, and by what."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from churnlab.campaigns.customer_tables import ROW_COLUMN
from churnlab.campaigns.suppression import BY_ROW, customer_keys, is_among, loose_keys
from churnlab.data.dataset import Dataset
from churnlab.data.files.cells import loose_ids
from churnlab.data.schema import Role, name_key
from churnlab.errors import InputError
from churnlab.text import quote_names

_EMAIL_OR_PHONE = r"\S+@\S+|\+?[\d ()/-]{8,}"
# A column holds addresses if more than this share of its first filled cells look like one.
_MIN_ADDRESS_SHARE = 0.8
_ADDRESS_SAMPLE_SIZE = 200
# IDs of up to six digits are easily confused with other numbers, such as counts or postcodes.
_SMALL_NUMBER = r"\d{1,6}"


@dataclass(frozen=True)
class DoNotContactMatch:
    """A do-not-contact list, as it fits a customer file.

    Attributes
    ----------
    entries
        Each `key` of the list, with the `column` of the customer file that holds such keys. Keys
        that name nobody today are kept, as those customers may be in a later file.
    matched_customers
        How many of the file's customers the list names.
    """

    entries: pd.DataFrame
    matched_customers: int


def match_do_not_contact_list(
    dataset: Dataset, list_cells: pd.DataFrame, file_name: str
) -> DoNotContactMatch:
    """Work out how a do-not-contact list names the customers of a file.

    Parameters
    ----------
    dataset
        The customer file.
    list_cells
        The list as text. It may name customers by their ID, or by an e-mail address or phone
        number that the customer file has.
    file_name
        The name of the list's file, for an error message.

    Raises
    ------
    InputError
        If the list names none of the customers.
    """
    # A heading counts as an entry, because in a list without headings it is the first ID.
    list_columns = {
        heading: loose_ids(pd.Series([heading, *filter(None, cells)], dtype="str"))
        for heading, cells in list_cells.items()
    }
    keys_by_column = {}
    for column in _identifying_columns(dataset):
        headings = _headings_that_fit(dataset, column, list_columns)
        if headings:
            keys_by_column[column] = pd.concat(list_columns[heading] for heading in headings)
    if not keys_by_column:
        id_column = dataset.schema.id_column
        example = quote_names(customer_keys(dataset, id_column).head(1))
        raise InputError(
            f"{quote_names([file_name])} names none of these customers. It needs a column "
            f"{quote_names([id_column or ROW_COLUMN])} with entries such as {example}."
        )

    entries = []
    is_listed = np.zeros(dataset.row_count, dtype=bool)
    for column, keys in keys_by_column.items():
        entries.append(pd.DataFrame({"column": column, "key": keys.unique()}))
        is_listed |= is_among(loose_keys(dataset, column), keys)
    return DoNotContactMatch(
        entries=pd.concat(entries).reset_index(drop=True),
        matched_customers=int(is_listed[dataset.latest_rows].sum()),
    )


def _identifying_columns(dataset: Dataset) -> list[str]:
    """The columns that tell customers apart, unlike a reason or a date that many share."""
    names = [dataset.schema.id_column or BY_ROW]
    for column in dataset.schema.with_role(Role.ID, Role.EXCLUDED):
        if column.name in names:
            continue
        if column.role is Role.ID or _holds_addresses(dataset.table.cells[column.name]):
            names.append(column.name)
    return names


def _holds_addresses(cells: pd.Series) -> bool:
    """Whether a column holds e-mail addresses or phone numbers."""
    sample = cells[cells != ""].head(_ADDRESS_SAMPLE_SIZE).astype("str")
    return bool(sample.str.fullmatch(_EMAIL_OR_PHONE).mean() > _MIN_ADDRESS_SHARE)


def _headings_that_fit(
    dataset: Dataset, column: str, list_columns: dict[str, pd.Series]
) -> list[str]:
    """The headings of the list's columns that name customers by this column of the file."""
    file_keys = loose_keys(dataset, column)
    match_counts = {}
    for heading, keys in list_columns.items():
        match_count = keys[is_among(keys, file_keys)].nunique()
        if match_count:
            match_counts[heading] = match_count
    if not file_keys.str.fullmatch(_SMALL_NUMBER).all():
        return list(match_counts)

    # Small numbers in any column of the list would pass for these keys. So only the column of the
    # same name counts or, for the file's main ID, the one with the most matches. Row numbers under
    # another name count only if they are the list's only column.
    wanted_name = name_key(column or ROW_COLUMN)
    same_name = [heading for heading in match_counts if name_key(heading) == wanted_name]
    if same_name:
        return same_name
    if column != (dataset.schema.id_column or BY_ROW):
        return []
    if column == BY_ROW and len(list_columns) > 1:
        return []
    return sorted(match_counts, key=match_counts.__getitem__)[-1:]
