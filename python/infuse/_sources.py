"""Matches the caller's tables to the rules, and gives their columns the few types that the engine reads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import pyarrow as pa

from . import _arrow, _native
from ._columns import Column, Rows, id_field, match_columns, suggestion
from ._fields import Field, fields_of, is_managed
from ._frames import Frame
from ._tables import field_array, text_array

Data = TypeVar("Data")
IdColumns = str | Mapping[str, str] | None


class ParsedCells(NamedTuple):
    values: pa.ChunkedArray
    faults: pa.ChunkedArray
    """For each cell that could not be read, this says why."""


def tables_by_source(rules: _native.Rules, data: Data | Mapping[str, Data], warn: Callable[[str], None]) -> dict[str, Data]:
    sources = rules.sources()
    fed = [name for name, (managed, _) in sources.items() if not managed]
    if not isinstance(data, Mapping) and len(fed) != 1:
        raise ValueError(f"say what the data holds, as in {{NAME: data}}, with a name out of {list(sources)}")
    tables = dict(data) if isinstance(data, Mapping) else {fed[0]: data}
    for name in tables.keys() - sources.keys():
        raise ValueError(f"{name!r} is no record type that the rules take, nor a managed context{suggestion(str(name), sources) or f'; they have {list(sources)}'}")
    for name in sources:
        if name not in tables:
            warn(f"there is no table for {name}, so it is taken to be empty")
    return tables


def id_column_of(rules: _native.Rules, source: str, id: IdColumns, names: list[str]) -> str | None:
    """One name for all the tables holds for a managed context only if its table has that column."""
    if not isinstance(id, Mapping):
        return id if id in names or not is_managed(rules, source) else None
    for unknown in id.keys() - rules.sources().keys():
        raise ValueError(f"id: {unknown!r} is no record type or managed context{suggestion(unknown, rules.sources())}")
    return id.get(source)


def _engine_type(field: Field, given: pa.DataType) -> pa.DataType | None:
    """None unless a cast is all that such a column needs. The engine refuses, row by row, a real that is no int."""
    types = pa.types
    if types.is_null(given):
        return given
    if field.type in ("int", "real", "id") and types.is_integer(given):
        return given if types.is_uint64(given) else pa.int64()
    if (field.type in ("int", "real") and types.is_floating(given)) or (field.type == "real" and types.is_decimal(given)):
        return pa.float64()
    if field.type in ("text", "id") and (_arrow.is_text(given) or types.is_integer(given)):
        return given if types.is_string(given) else pa.large_string()
    if field.type == "time" and (types.is_timestamp(given) or types.is_date(given)) and not (field.has_zone and _arrow.has_no_zone(given)):
        return given if types.is_timestamp(given) else pa.timestamp("ms")
    if field.type == "duration" and types.is_duration(given):
        return pa.duration("us")
    return given if field.type == "bool" and types.is_boolean(given) else None


def _parser_type(field: Field, given: pa.DataType, is_written_out: bool) -> pa.DataType | None:
    """The type in which the readers take such a column, or None if it cannot hold the field's values."""
    types = pa.types
    if field.type == "time" and _arrow.has_no_zone(given):
        return given if types.is_timestamp(given) else pa.timestamp("ms")
    if field.type in ("time", "bool", "duration") and types.is_integer(given):
        return given if types.is_uint64(given) else pa.int64()
    if field.type in ("time", "bool", "duration") and types.is_floating(given):
        return pa.float64()
    if field.type in ("time", "bool", "int", "duration") and types.is_decimal(given):
        return pa.large_string()
    expects_text = field.type in ("time", "duration") or is_written_out or bool(field.missing_words)
    return pa.large_string() if _arrow.is_text(given) and expects_text else None


def _type_of(column: Column, frame: Frame) -> pa.DataType:
    """A column with no value gets its type by chance, as a float from pandas."""
    cells = column.cells(frame)
    return pa.null() if frame.has_all_rows and cells.null_count == len(cells) else _arrow.value_type(cells.type)


@dataclass(frozen=True)
class Source:
    """One table's layout."""

    name: str
    managed: bool
    fields: list[Field]
    columns: list[list[Column]]
    """Those of each field, and then that of the id."""
    types: list[pa.DataType]
    """What each of those is cast to."""
    parsed: list[int]
    """The fields whose cells the readers must parse after that."""
    notes: list[str]

    @staticmethod
    def match(rules: _native.Rules, name: str, frame: Frame, id: IdColumns, warn: Callable[[str], None]) -> Source:
        fields = fields_of(rules, name)
        id_name = id_column_of(rules, name, id, frame.names)
        columns, notes = match_columns(rules, name, frame, id_name)
        types, parsed = [], []
        for place, (field, own) in enumerate(zip([*fields, id_field(id_name)], columns, strict=True)):
            given = _type_of(own[0], frame) if own else pa.null()
            wanted = _engine_type(field, given) if len(own) < 2 else None
            if wanted is None:
                wanted = pa.large_string() if len(own) > 1 else _parser_type(field, given, own[0].key in frame.written_out)
                parsed.append(place)
            if wanted is None:
                raise TypeError(_wrong_type(name, field, ".".join([frame.names[int(own[0].key)], *own[0].path]), given))
            if not own and field.type != "id":
                warn(f"{name} has no column for the optional field {field.name!r}, so that is always missing")
            types.append(wanted)
        if id_name is not None and pa.types.is_null(types[-1]):
            types[-1] = pa.int64()
        return Source(name, is_managed(rules, name), fields, columns, types, parsed, notes)

    @property
    def time_place(self) -> int | None:
        return next((place for place, field in enumerate(self.fields) if field.type == "time"), None)

    def prepare(self, rows: Rows, parsed: Mapping[int, ParsedCells]) -> pa.Table:
        """It has the columns that `native/table_stream.hpp` describes."""
        absent = pa.nulls(len(rows))
        values, faults = [], []
        for place, (own, wanted) in enumerate(zip(self.columns, self.types, strict=True)):
            if place in parsed:
                values.append(parsed[place].values)
            else:
                values.append(_arrow.cast(own[0].cells(rows), wanted) if own else absent)
            faults.append(parsed[place].faults if place in parsed else absent)
        return _table_of([*values[:-1], *faults[:-1], values[-1], absent])


class CellParser:
    """Parses the cells of one table, part after part. It settles the form of a column's times from the rows that it has seen."""

    def __init__(self, rules: _native.Rules, source: Source, *, has_order: bool = True) -> None:
        self._source = source
        self._native = _native.ColumnParser(rules, source.name, {place: len(source.columns[place]) for place in source.parsed}, has_order)

    @property
    def notes(self) -> list[str]:
        return self._native.notes()

    def parse(self, rows: Rows) -> dict[int, ParsedCells]:
        """By the field's place."""
        source = self._source
        if not source.parsed:
            return {}
        self._native.open(_table_of([cells for place in source.parsed for cells in self._cells_of(place, rows)]).__arrow_c_stream__())
        chunks = list(iter(self._native.take, []))
        parsed = {}
        for number, place in enumerate(source.parsed):
            values = field_array(source.fields[place].type, [chunk[2 * number] for chunk in chunks])
            parsed[place] = ParsedCells(values, text_array([chunk[2 * number + 1] for chunk in chunks]))
        return parsed

    def _cells_of(self, place: int, rows: Rows) -> list[pa.ChunkedArray]:
        columns = [column.cells(rows) for column in self._source.columns[place]]
        if len(columns) == 1:
            return [_arrow.cast(columns[0], self._source.types[place])]
        texts = [_arrow.as_text(column) for column in columns]
        return [_arrow.without_midnight(texts[0]), *texts[1:]] if self._source.fields[place].type == "time" else texts


def _table_of(columns: list[pa.ChunkedArray]) -> pa.Table:
    return pa.Table.from_arrays(columns, [str(place) for place in range(len(columns))])


def _wrong_type(source: str, field: Field, column: str, given: pa.DataType) -> str:
    wanted = {"id": "an id is an integer or a string", "time": "a time needs timestamps, dates, texts or numbers"}
    hint = '; if a word in it means no value, declare that, as in missing "MM"' if _arrow.is_text(given) else ""
    return f"{source}: the column {column!r} is of the type {given}, but {wanted.get(field.type, f'the field {field.name!r} is {field.type}')}{hint}"
