"""The result tables, from the buffers that `native/arrow_output.cpp` fills in this order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pyarrow as pa

from . import _native

if TYPE_CHECKING:
    from ._native import Buffers

_TEXT, _TIME = pa.string(), pa.timestamp("us", "UTC")
_BINDINGS = pa.list_(pa.struct({"variable": _TEXT, "id": _TEXT}))
FIELD_TYPES = {"text": _TEXT, "time": _TIME, "int": pa.int64(), "real": pa.float64(), "bool": pa.bool_(), "duration": pa.duration("us")}


def schemas(details: bool) -> dict[str, pa.Schema]:
    event = {"event": _TEXT, "constraint": _TEXT, "time": _TIME}
    alarm = {"alarm": _TEXT, "constraint": _TEXT, "severity": _TEXT, "key": _TEXT, "start": _TIME, "opened": _TIME, "end": _TIME}
    return {
        "events": pa.schema(event | {"bindings": _BINDINGS} | ({"message": _TEXT, "reason": _TEXT} if details else {})),
        "alarms": pa.schema(alarm | {"violations": pa.int64(), "message": _TEXT, "bindings": _BINDINGS, "cause": _TEXT}),
        "verdicts": pa.schema(event | {"record": _TEXT, "id": _TEXT}),
        "refusals": pa.schema({"record": _TEXT, "id": _TEXT, "reason": _TEXT, "field": _TEXT, "message": _TEXT}),
        # Only the values that are not good have a row here. A line is a row's number, if its source is a table.
        "flags": pa.schema({"record": _TEXT, "id": _TEXT, "source": pa.int64(), "line": pa.int64(), "field": _TEXT, "flag": pa.int64(), "tests": _TEXT}),
    }


def _array(kind: pa.DataType, buffers: Buffers) -> pa.Array:
    length, validity, offsets, data, children = buffers
    if kind == _BINDINGS:
        items = pa.StructArray.from_arrays([_array(_TEXT, child) for child in children], fields=kind.value_type)
        return pa.Array.from_buffers(kind, length, [None, pa.py_buffer(offsets)], children=[items])
    return pa.Array.from_buffers(kind, length, [pa.py_buffer(part) for part in ([validity, offsets, data] if kind == _TEXT else [validity, data])])


def text_array(chunks: list[Buffers]) -> pa.ChunkedArray:
    return pa.chunked_array([_array(_TEXT, chunk) for chunk in chunks], _TEXT)


def field_array(field_type: str, chunks: list[Buffers]) -> pa.ChunkedArray:
    """The values of a field. Those of a bool are written as ints."""
    written = pa.int64() if field_type == "bool" else FIELD_TYPES[field_type]
    return pa.chunked_array([_array(written, chunk) for chunk in chunks], written).cast(FIELD_TYPES[field_type])


def take_results(run: _native.Run, schemas: dict[str, pa.Schema]) -> Iterator[tuple[str, pa.RecordBatch]]:
    for name, columns in run.take().items():
        arrays = [_array(kind, column) for kind, column in zip(schemas[name].types, columns, strict=True)]
        yield name, pa.RecordBatch.from_arrays(arrays, schema=schemas[name])


def check_open_rows(run: _native.Run, schemas: dict[str, pa.Schema]) -> Iterator[tuple[str, pa.RecordBatch]]:
    has_more = True
    while has_more:
        try:
            has_more = run.step()
        finally:  # a predicate's exception is the cause of any other
            results = list(take_results(run, schemas))
        yield from results
