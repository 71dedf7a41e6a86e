"""Finds the columns of a table that hold each field, as the command finds those of a file."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from . import _arrow, _native
from ._fields import Field, fields_of
from ._frames import Frame

Rows: TypeAlias = Frame | pa.Table | pa.RecordBatch


class Column(NamedTuple):
    key: int | str
    """Its place or its name in the table."""
    path: tuple[str, ...] = ()
    """The way to a member of a struct."""

    def cells(self, rows: Rows) -> pa.ChunkedArray:
        column = rows.column(self.key)
        return pc.struct_field(column, list(self.path)) if self.path else column


class Match(NamedTuple):
    columns: list[list[Column]]
    """Those of each field, and then that of the id. A field has several if it joins them, and none if it is absent."""
    notes: list[str]


def suggestion(name: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean {like!r}?" for like in difflib.get_close_matches(name, list(known), 1))


def match_columns(rules: _native.Rules, source: str, frame: Frame, id_name: str | None) -> Match:
    fields = fields_of(rules, source)
    members = _members(frame, [part.strip() for field in fields for name in field.names for part in name.split("+")])
    names = [*frame.names, *members]
    candidates = [*map(Column, range(len(frame.names))), *members.values()]

    places, fault, notes = _native.match_columns(rules, source, names, id_name, [])
    times = [candidates[own[0]] for field, own in zip(fields, places, strict=False) if field.type == "time" and len(own) == 1]
    if not fault and not all(_holds_whole_times(frame, column) for column in times):
        places, fault, notes = _native.match_columns(rules, source, names, id_name, frame.sample())

    for field, own in zip(fields, places, strict=False):
        if not own and not field.optional:
            wanted = [*field.names, field.name][0]
            raise ValueError(f"{source} has no column {wanted!r}{suggestion(wanted, names)}")
    if id_name is not None and not places[-1]:
        raise ValueError(f"{source} has no column {id_name!r} for the id{suggestion(id_name, names)}")
    if fault:
        raise ValueError(f'{source}: {fault}. In the rule file, --map FIELD=NAME is written FIELD: TYPE from "NAME"')
    return Match([[candidates[place] for place in own] for own in places], notes)


def _members(frame: Frame, wanted: list[str]) -> dict[str, Column]:
    """Those of the names that lead into a struct, as `payload.temp` does."""
    members = {}
    for name in wanted:
        first, *path = name.split(".")
        if not path or name in frame.names or first not in frame.names:
            continue
        place = frame.names.index(first)
        kind = frame.column(place).type
        for step in path:
            kind = kind.field(step).type if pa.types.is_struct(kind) and kind.get_field_index(step) >= 0 else pa.null()
        if not pa.types.is_null(kind):
            members[name] = Column(place, tuple(path))
    return members


def _holds_whole_times(frame: Frame, column: Column) -> bool:
    return bool(pa.types.is_timestamp(_arrow.value_type(column.cells(frame).type))) and not frame.holds_only_dates(column.key)


def id_field(name: str | None) -> Field:
    """An id is matched and cast like a field of a type of its own."""
    return Field(name or "", "id", False, [], False, False, [], [])
