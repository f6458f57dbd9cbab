"""Small customer files for the tests of the campaign rules."""

import pandas as pd

from churnlab.data.dataset import Dataset
from churnlab.data.schema import Column, Role, Schema
from churnlab.data.table import Table


def customer_file(cells, id_column=None):
    """A dataset of these text columns. All but the ID column are left out of the models."""
    columns = [
        Column(
            name=name, label=name, role=Role.ID if name == id_column else Role.EXCLUDED, reason=""
        )
        for name in cells
    ]
    table = Table(pd.DataFrame(cells, dtype="str"))
    return Dataset(table, Schema(columns=columns, id_column=id_column))
