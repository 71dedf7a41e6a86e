"""Matches the caller's tables to the rules, and gives their columns the few types that the engine reads."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from . import _native

Data = TypeVar("Data")
IdColumns = str | Mapping[str, str] | None


class Field(NamedTuple):
    name: str
    type: str
    optional: bool


def _suggestion(name: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean {like!r}?" for like in difflib.get_close_matches(name, list(known), 1))


def tables_by_source(rules: _native.Rules, data: Data | Mapping[str, Data], warn: Callable[[str], None]) -> dict[str, Data]:
    sources = rules.sources()
    fed = [name for name, (managed, _) in sources.items() if not managed]
    if not isinstance(data, Mapping) and len(fed) != 1:
        raise ValueError(f"say what the data holds, as in {{NAME: data}}, with a name out of {list(sources)}")
    tables = dict(data) if isinstance(data, Mapping) else {fed[0]: data}
    for name in tables.keys() - sources.keys():
        raise ValueError(f"{name!r} is no record type that the rules take, nor a managed context{_suggestion(str(name), sources) or f'; they have {list(sources)}'}")
    for name in sources:
        if name not in tables:
            warn(f"there is no table for {name}, so it is taken to be empty")
    return tables


def _engine_type(kind: str, given: pa.DataType) -> pa.DataType | None:
    """None if such a column cannot hold that kind of value. The engine refuses, row by row, a real that is no int."""
    types = pa.types
    if types.is_dictionary(given) or types.is_run_end_encoded(given):
        return _engine_type(kind, given.value_type)
    if types.is_null(given):
        return given
    is_text = types.is_string(given) or types.is_large_string(given) or types.is_string_view(given)
    if kind in ("int", "real", "id") and types.is_integer(given):
        return given if types.is_uint64(given) else pa.int64()
    if kind in ("int", "real") and (types.is_floating(given) or types.is_decimal(given)):
        return pa.int64() if kind == "int" and types.is_decimal(given) and given.scale == 0 else pa.float64()
    if kind in ("text", "id") and (is_text or types.is_integer(given)):
        return given if types.is_string(given) else pa.large_string()
    if kind == "time" and (types.is_timestamp(given) or types.is_date(given)):
        return given if types.is_timestamp(given) else pa.timestamp("ms")
    return given if kind == "bool" and types.is_boolean(given) else None


def _cast(column: pa.Array | pa.ChunkedArray, wanted: pa.DataType) -> pa.Array | pa.ChunkedArray:
    if column.type == wanted:
        return column
    if pa.types.is_null(wanted):
        return pa.nulls(len(column))
    if pa.types.is_run_end_encoded(column.type):
        return _cast(pc.run_end_decode(column), wanted)
    if pa.types.is_dictionary(column.type):  # Arrow cannot look views up
        return column.cast(pa.dictionary(column.type.index_type, wanted)).cast(wanted)
    if pa.types.is_decimal(column.type):  # its own cast can be an ulp off
        return column.cast(pa.string()).cast(wanted)
    return column.cast(wanted)


@dataclass(frozen=True)
class Source:
    """One table's layout."""

    name: str
    managed: bool
    fields: list[Field]
    columns: list[str | None]  # for each field, and then for the id
    schema: pa.Schema  # of what `prepare` gives

    @staticmethod
    def match(rules: _native.Rules, name: str, schema: pa.Schema, id: IdColumns, warn: Callable[[str], None]) -> Source:
        managed, declared = rules.sources()[name]
        fields = [Field(*field) for field in declared]
        for unknown in id.keys() - rules.sources().keys() if isinstance(id, Mapping) else []:
            raise ValueError(f"id: {unknown!r} is no record type or managed context{_suggestion(unknown, rules.sources())}")
        id_name = id.get(name) if isinstance(id, Mapping) else id if not managed or id in schema.names else None
        exact = {field.name for field in fields}
        columns = [_find(name, field, schema.names, exact) for field in fields]
        id_field = Field(id_name or "", "id", False)
        columns.append(_find(name, id_field, schema.names, set()) if id_name is not None else None)
        types = []
        for field, column in zip([*fields, id_field], columns, strict=True):
            given = pa.null() if column is None else schema.field(column).type
            types.append(_engine_type(field.type, given))
            if types[-1] is None:
                raise TypeError(_wrong_type(name, field, str(column), given))
            if column is None and field is not id_field:
                warn(f"{name} has no column for the optional field {field.name!r}, so that is always missing")
        if id_name is not None and pa.types.is_null(types[-1]):
            types[-1] = pa.int64()
        return Source(name, managed, fields, columns, pa.schema((str(place), own) for place, own in enumerate([*types, pa.null()])))

    @property
    def time_place(self) -> int | None:
        return next((place for place, field in enumerate(self.fields) if field.type == "time"), None)

    def prepare(self, rows: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
        """A column for each field, one for the id, and an empty one for the rows' places before sorting."""
        columns = [pa.nulls(len(rows)) if name is None else _cast(rows[name], own.type) for name, own in zip([*self.columns, None], self.schema, strict=True)]
        return type(rows).from_arrays(columns, schema=self.schema)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _find(source: str, field: Field, names: list[str], taken: set[str]) -> str | None:
    """As in a file, a column of exactly that name comes before one that differs in case, spaces or punctuation."""
    found = [name for name in names if name == field.name] or [name for name in names if name not in taken and _letters(name) == _letters(field.name) != ""]
    if len(found) > 1:
        raise ValueError(f"{source}: both {found[0]!r} and {found[1]!r} could be {field.name!r}")
    if not found and not field.optional:
        raise ValueError(f"{source} has no column {field.name!r}{' for the id' * (field.type == 'id')}{_suggestion(field.name, names)}")
    return found[0] if found else None


def _wrong_type(source: str, field: Field, column: str, given: pa.DataType) -> str:
    wanted = {"id": "an id is an integer or a string", "time": "a time needs timestamps or dates; parse it first, as with pandas.to_datetime"}
    return f"{source}: the column {column!r} is of the type {given}, but {wanted.get(field.type, f'the field {field.name!r} is {field.type}')}"
