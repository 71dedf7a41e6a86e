"""Spreads the flags that are not good over all the rows of an input."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

GOOD, FAIL = 1, 4


def flag_columns(fields: list[str], rows: pa.ChunkedArray | pa.Array, found: pa.Table, found_rows: pa.ChunkedArray) -> pa.Table:
    """`rows` has a name for each row of the input, and `found_rows` says which of those each row of `found` is about."""
    columns = {}
    for field in fields:
        is_own = pc.equal(found["field"], field)
        own = found.filter(is_own).take(pc.index_in(rows, value_set=found_rows.filter(is_own).combine_chunks()))
        columns[f"{field}_flag"] = own["flag"].fill_null(GOOD).cast(pa.int8())
        columns[f"{field}_tests"] = own["tests"].fill_null("")
    return pa.table(columns)


def row_numbers(count: int) -> pa.Array:
    """They count from 1."""
    return pc.cumulative_sum(pa.repeat(1, count))


def names_in_file(lines: pa.ChunkedArray, ids: pa.ChunkedArray) -> pa.ChunkedArray:
    """Several records can share a line, so it takes an id too to name one."""
    return pc.binary_join_element_wise(lines.cast(pa.string()), ids, ":")
