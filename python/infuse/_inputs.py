"""The three kinds of data that a check takes: a table, a stream of batches that is read once, and a text file."""

from __future__ import annotations

import itertools
import os
import stat
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from . import _arrow, _native
from ._fields import checked_fields, fields_of, is_managed
from ._files import File, name_of, native_settings, open_path
from ._flags import FAIL, flag_columns, names_in_file, row_numbers
from ._frames import ArrowFrame, Frame, PolarsFrame
from ._sources import CellParser, IdColumns, Source, id_column_of, tables_by_source
from ._tables import field_array, text_array
from ._waiting import Caller


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Data = ArrowStream | Iterator[pa.RecordBatch] | str | os.PathLike[str] | File
Tables = Callable[[], dict[str, pa.Table]]


class Input(ABC):
    def __init__(self, rules: _native.Rules, name: str) -> None:
        self.name = name
        """That of its record type or managed context. It is empty for a file whose records say their own types."""
        self.place = name
        """What messages call it."""
        self.managed = is_managed(rules, name)
        self.length: int | None = None

    @abstractmethod
    def open(self, run: _native.Run, number: int, caller: Caller) -> None: ...

    def detacher(self) -> Callable[[], None]:
        """Copies what the caller could change later, and may do so during the first run. Call what it gives once that has ended."""
        return lambda: None

    def notes(self) -> list[str]:
        return []

    def why_not_repeatable(self) -> str | None:
        return None

    def clean_rows(self, run: _native.Run, number: int, found: pa.Table) -> Tables:
        """The function gives tables by record type or context. Only an input that is repeatable has any.

        `found` has this input's flags that are not good.
        """
        return dict

    def flags(self, run: _native.Run, number: int, found: pa.Table) -> Tables:
        """Likewise, for the record types that have a `check`."""
        return dict


def _notes_of(source: Source, parser: CellParser) -> list[str]:
    return [f"{source.name}: {note}" for note in [*source.notes, *parser.notes]]


class TableInput(Input):
    def __init__(self, rules: _native.Rules, source: Source, frame: Frame, sort: bool) -> None:
        super().__init__(rules, source.name)
        self.length = len(frame)
        parser = CellParser(rules, source)
        self._rules = rules
        self._frame = frame
        self._source = source
        self._checked = checked_fields(rules, source.name)
        self._prepared: pa.Table | None = source.prepare(frame, parser.parse(frame))
        self._notes = _notes_of(source, parser)
        self._time_place = source.time_place if sort and not source.managed else None

    def open(self, run: _native.Run, number: int, caller: Caller) -> None:
        rows = self._prepared
        if rows is None:
            rows = self._source.prepare(self._frame, CellParser(self._rules, self._source).parse(self._frame))
        if self._time_place is not None:
            times = rows.column(self._time_place)
            is_in_order = _is_in_order(times)
            run.note_order(number, rows.__arrow_c_stream__(), not is_in_order)
            if not is_in_order:
                order = pc.sort_indices(times)
                rows = rows.take(order).set_column(rows.num_columns - 1, "place", order)
        run.open(number, rows.__arrow_c_stream__())

    def detacher(self) -> Callable[[], None]:
        copy = self._frame.detached()

        def detach() -> None:
            if copy is not self._frame:
                self._frame, self._prepared = copy, None

        return detach

    def notes(self) -> list[str]:
        return self._notes

    def clean_rows(self, run: _native.Run, number: int, found: pa.Table) -> Tables:
        bits = run.clean_rows(number, len(self._frame))
        is_kept = pa.Array.from_buffers(pa.bool_(), len(self._frame), [None, pa.py_buffer(bits)])
        return lambda: {self.name: self._without_failed(self._frame.filtered(is_kept), is_kept, found)}

    def _without_failed(self, rows: pa.Table, is_kept: pa.Array, found: pa.Table) -> pa.Table:
        failed = found.filter(pc.equal(found["flag"], FAIL))
        for field, columns in zip(self._source.fields, self._source.columns, strict=False):
            lines = failed.filter(pc.equal(failed["field"], field.name))["line"]
            if len(lines) == 0:
                continue

            has_failed = pc.is_in(row_numbers(len(is_kept)), value_set=lines.combine_chunks()).filter(is_kept)
            for column in columns:
                place = self._frame.place_in_filtered(int(column.key))
                cells = _arrow.emptied(rows.column(place), column.path, has_failed)
                rows = rows.set_column(place, rows.field(place).with_type(cells.type).with_nullable(True), cells)
        return rows

    def flags(self, run: _native.Run, number: int, found: pa.Table) -> Tables:
        if not self._checked:
            return dict
        return lambda: {self.name: self._frame.labelled(flag_columns(self._checked, row_numbers(len(self._frame)), found, found["line"]))}


def _is_in_order(times: pa.ChunkedArray) -> bool:
    given = times.drop_null() if 0 < times.null_count < len(times) else times
    return bool(given.null_count == len(given) or pc.all(pc.less_equal(given[:-1], given[1:]), min_count=0).as_py())


class StreamInput(Input):
    def __init__(self, rules: _native.Rules, source: Source, batches: Iterator[pa.Table]) -> None:
        """There is at least one batch."""
        super().__init__(rules, source.name)
        self._source = source
        self._parser = CellParser(rules, source)
        self._batches = batches

    def open(self, run: _native.Run, number: int, caller: Caller) -> None:
        tables = (self._source.prepare(rows, self._parser.parse(rows)) for rows in caller.draw(self._batches))
        first = next(tables)
        batches = (batch for rows in itertools.chain([first], tables) for batch in rows.to_batches())
        run.open(number, pa.RecordBatchReader.from_batches(first.schema, batches).__arrow_c_stream__())

    def notes(self) -> list[str]:
        return _notes_of(self._source, self._parser)

    def why_not_repeatable(self) -> str | None:
        return "data that was streamed with sort=False is read once and not kept; leave that out, or check reader.read_all()"


class FileInput(Input):
    def __init__(self, rules: _native.Rules, name: str, file: File, id: IdColumns) -> None:
        super().__init__(rules, name)
        self.place = name_of(file.path)
        self._rules = rules
        self._settings = native_settings(file, id_column_of(rules, name, id, []))
        self._first_seen = os.stat(file.path)

    def open(self, run: _native.Run, number: int, caller: Caller) -> None:
        run.open_file(number, self._settings)

    def why_not_repeatable(self) -> str | None:
        if not stat.S_ISREG(self._first_seen.st_mode):
            return f"{self.place} is a pipe, which is read once and not kept"
        path = self._settings["path"]
        if not os.path.exists(path) or _version_of(os.stat(path)) != _version_of(self._first_seen):
            return f"{self.place} has changed since it was checked"
        return None

    def flags(self, run: _native.Run, number: int, found: pa.Table) -> Tables:
        def read() -> dict[str, pa.Table]:
            parts = run.row_names(number)
            types = text_array([part[0] for part in parts])
            rows = names_in_file(field_array("int", [part[1] for part in parts]), text_array([part[2] for part in parts]))

            tables = {}
            for name in [self.name] if self.name else _record_types(self._rules):
                if fields := checked_fields(self._rules, name):
                    # A row that could not be read has no type, so it belongs to a table only if the file has just one.
                    own_rows = rows if self.name else rows.filter(pc.equal(types, name))
                    own = found.filter(pc.equal(found["record"], name))
                    tables[name] = flag_columns(fields, own_rows, own, names_in_file(own["line"], own["id"]))
            return tables

        return dict if self.managed else read

    def clean_rows(self, run: _native.Run, number: int, found: pa.Table) -> Tables:
        def read() -> dict[str, pa.Table]:
            parts = run.clean_records(number)
            tables = {}
            for name in [self.name] if self.name else _record_types(self._rules):
                own = [columns for record, columns in parts if self.managed or record == name]
                fields = enumerate(fields_of(self._rules, name))
                tables[name] = pa.table({field.name: field_array(field.type, [columns[place] for columns in own]) for place, field in fields})
            return tables

        return read


def _version_of(file: os.stat_result) -> tuple[int, ...]:
    return file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns


def _record_types(rules: _native.Rules) -> list[str]:
    return [name for name in rules.sources() if not is_managed(rules, name)]


def opened(data: Data) -> Data:
    return open_path(data) if isinstance(data, (str, os.PathLike)) else data


def open_inputs(rules: _native.Rules, data: Data | Mapping[str, Data], id: IdColumns, sort: bool, warn: Callable[[str], None]) -> list[Input]:
    if not isinstance(data, Mapping):
        data = opened(data)
    if isinstance(data, File):
        # Such a file may hold several record types, and changes to managed contexts.
        types = _record_types(rules)
        return [FileInput(rules, types[0] if len(types) == 1 else "", data, id)]
    given: dict[str, Data] = tables_by_source(rules, data, warn)
    return [_open_input(rules, name, opened(own), id, sort, warn) for name, own in given.items()]


def _open_input(rules: _native.Rules, name: str, data: Data, id: IdColumns, sort: bool, warn: Callable[[str], None]) -> Input:
    if isinstance(data, File):
        return FileInput(rules, name, data, id)
    if not sort and _is_read_once(data):
        batches = _batches_of(data)
        first = next(batches)
        source = Source.match(rules, name, ArrowFrame(first, has_all_rows=False), id, warn)
        return StreamInput(rules, source, itertools.chain([first], batches))
    frame = frame_of(data)
    return TableInput(rules, Source.match(rules, name, frame, id, warn), frame, sort)


def _is_read_once(data: Data) -> bool:
    return isinstance(data, pa.RecordBatchReader) or (isinstance(data, Iterator) and not hasattr(data, "__arrow_c_stream__"))


def frame_of(data: Data) -> Frame:
    if isinstance(data, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        from ._pandas import PandasFrame

        return PandasFrame(data)
    if isinstance(data, getattr(sys.modules.get("polars"), "DataFrame", ())):
        return PolarsFrame(data)
    if isinstance(data, pa.Table):
        return ArrowFrame(data, is_shared=True)
    return ArrowFrame(pa.concat_tables(_batches_of(data)))


def _batches_of(data: Data) -> Iterator[pa.Table]:
    """Each is a copy, since a source may use its memory again for the next. Only the last can be empty."""
    if not _is_read_once(data):
        if not hasattr(data, "__arrow_c_stream__"):
            raise TypeError(f"a {type(data).__name__} is no table; give a path, a pandas or Polars DataFrame, a pyarrow Table or the like")
        data = pa.RecordBatchReader.from_stream(data)
    batches: Any = data
    schema = batches.schema if isinstance(batches, pa.RecordBatchReader) else None
    for batch in batches:
        if not isinstance(batch, pa.RecordBatch):
            raise TypeError(f"an iterator must give pyarrow.RecordBatch, not {type(batch).__name__}")
        schema = batch.schema if schema is None else schema
        if len(batch) > 0:
            yield _arrow.copied(pa.Table.from_batches([batch], schema))
    if schema is None:
        raise TypeError("an iterator must give at least one pyarrow.RecordBatch")
    yield pa.Table.from_batches([], schema)
