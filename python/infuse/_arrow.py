"""Conversions of Arrow columns that pyarrow does not make in one call."""

from __future__ import annotations

import pyarrow as pa
import pyarrow.compute as pc

_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def value_type(kind: pa.DataType) -> pa.DataType:
    """The type of the values, however they are encoded."""
    is_encoded = pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind)
    return value_type(kind.value_type) if is_encoded else kind


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def has_no_zone(kind: pa.DataType) -> bool:
    return bool(pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None))


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_run_end_encoded(column.type):
        return decoded(pc.run_end_decode(column))
    if pa.types.is_dictionary(column.type):
        # Arrow cannot look views up.
        values = _without_views(column.type.value_type)
        return column.cast(pa.dictionary(column.type.index_type, values)).cast(values)
    return column


def cast(column: pa.ChunkedArray, wanted: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_null(wanted):
        return pa.nulls(len(column))
    column = decoded(column)
    if pa.types.is_decimal(column.type):
        # Arrow's own cast to a float can be wrong in the last bit.
        column = pc.replace_substring_regex(column.cast(pa.string()), r"\.0*$", "")
    # A duration is cut to microseconds, as a time is.
    return column.cast(wanted, safe=not pa.types.is_duration(wanted) or column.type != pa.duration("ns"))


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as a file would have them. A duration of less than a day is written as a clock."""
    column = decoded(column)
    if pa.types.is_duration(column.type):
        since_1970 = column.cast(pa.int64()).cast(pa.timestamp(column.type.unit))
        return pc.replace_substring_regex(as_text(since_1970), "^1970-01-01 ", "")
    return cast(column, pa.large_string())


def without_midnight(times: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(times, r" 00:00:00(\.0*)?$", "")


def copied(rows: pa.Table) -> pa.Table:
    """Arrow may share a column of numbers with NumPy, through which its owner can change it."""
    columns = []
    for column in rows.columns:
        is_shared = pa.types.is_primitive(column.type) or pa.types.is_dictionary(column.type)
        columns.append(pa.chunked_array([pa.concat_arrays([chunk]) for chunk in column.chunks], column.type) if is_shared else column)
    return pa.Table.from_arrays(columns, schema=rows.schema) if columns else rows


def filtered(rows: pa.Table, is_kept: pa.Array) -> pa.Table:
    columns = [_filtered_column(column, is_kept) for column in rows.columns]
    fields = [field.with_type(column.type) for field, column in zip(rows.schema, columns, strict=True)]
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, rows.schema.metadata))


def emptied(column: pa.ChunkedArray, path: tuple[str, ...], is_emptied: pa.Array) -> pa.Array | pa.ChunkedArray:
    """It has nulls in those rows. With a path, they are in that member of a struct."""
    if not path:
        return column.take(pc.if_else(is_emptied, None, pc.cumulative_sum(pa.repeat(1, len(column)), start=-1)))

    whole = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    members = [emptied(whole.field(field.name), path[1:], is_emptied) if field.name == path[0] else whole.field(field.name) for field in whole.type]
    return pa.StructArray.from_arrays(members, fields=[field.with_nullable(True) for field in whole.type], mask=whole.is_null())


def _filtered_column(column: pa.ChunkedArray, is_kept: pa.Array) -> pa.ChunkedArray:
    try:
        plain = pc.run_end_decode(column) if pa.types.is_run_end_encoded(column.type) else column
        return plain.cast(_without_views(plain.type)).filter(is_kept)
    except pa.ArrowNotImplementedError:
        # Any type can be sliced.
        runs = pc.run_end_encode(is_kept, run_end_type=pa.int64())
        ends = runs.run_ends.to_pylist()
        slices = [column[start:end] for start, end, keeps in zip([0, *ends], ends, runs.values.to_pylist(), strict=False) if keeps]
        return pa.chunked_array([chunk for part in slices for chunk in part.chunks], column.type)


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Arrow cannot filter them."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        item = kind.value_field.with_type(_without_views(kind.value_type))
        return pa.large_list(item) if pa.types.is_large_list(kind) else pa.list_(item, getattr(kind, "list_size", -1))
    return _WITHOUT_VIEWS.get(kind, kind)
