"""Carry a log's columns of consent over to its table of customers, so that lists obey them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from churnlab.data.files.cells import DistinctValues, id_keys
from churnlab.data.files.file_table import FileTable, clean_cells
from churnlab.data.inference.consent import is_named_for_consent, refusals_among
from churnlab.data.origin import ReadOptions
from churnlab.data.schema import Role, required_name
from churnlab.data.sources.built import BuiltTable, built_column, coded_cells
from churnlab.data.sources.logs.sample import column_parts, joined_cells
from churnlab.record import Array
from churnlab.text import readable_name, unique_name

# These values mean the same whatever their column is called.
_ANSWERS = ("Not opted out", "Opted out")
_REASON = "Whether any of the customer's lines bars contact"


def with_opt_outs(
    built: BuiltTable, file_tables: Sequence[FileTable], options: ReadOptions
) -> BuiltTable:
    """Add a column, which no model reads, for each of a log's columns of consent or its refusal."""
    log = file_tables[0]
    names = [name for name in log.column_names if _is_about_consent(name, log.sample[name])]
    if not names:
        return built
    cells = built.table.cells.copy(deep=False)
    columns = list(built.schema.columns)
    ids = DistinctValues(cells[built.schema.id_column])
    for name in names:
        is_barred = _are_barred(id_keys(ids.text), name, file_tables, str(options.customer))
        own_name = unique_name(name, list(cells))
        cells[own_name] = coded_cells(is_barred[ids.codes].astype(np.int8), _ANSWERS)
        columns.append(built_column(own_name, Role.EXCLUDED, _REASON, readable_name(own_name)))
    schema = built.schema.replace(columns=columns)
    return replace(built, table=replace(built.table, cells=cells), schema=schema)


def _is_about_consent(name: str, values: DistinctValues) -> bool:
    return is_named_for_consent(name) or bool(refusals_among(name, values.text.to_pylist()))


def _are_barred(
    keys: pa.Array, name: str, file_tables: Sequence[FileTable], customer: str
) -> Array:
    """Return, for each customer's key, whether a column of the log bars them.

    An empty cell counts only if all the customer's cells are empty, as a shop may fill in just the
    first line of an order.
    """
    has_answered = np.zeros(len(keys), dtype=bool)
    has_refused = np.zeros(len(keys), dtype=bool)
    wanted = [name, *column_parts(file_tables[0], customer)]
    for file_table in file_tables:
        own_names = [required_name(file_table.column_names, each) for each in wanted]
        for batch in file_table.batches(own_names):
            answer_cells, *id_parts = map(clean_cells, batch)
            ids = DistinctValues(joined_cells(*id_parts) if len(id_parts) > 1 else id_parts[0])
            positions = pc.index_in(id_keys(ids.text), keys).fill_null(-1).to_numpy()[ids.codes]
            answers = DistinctValues(answer_cells)
            spellings = answers.text.to_pylist()
            is_refusal = np.isin(spellings, refusals_among(name, spellings))
            counts = (positions >= 0) & ~answers.missing[answers.codes]
            has_answered[positions[counts]] = True
            has_refused[positions[counts & is_refusal[answers.codes]]] = True
    return has_refused | ~has_answered if refusals_among(name, [""]) else has_refused
