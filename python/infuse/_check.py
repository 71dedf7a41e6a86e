"""Checks finished data on one machine."""

from __future__ import annotations

import html
import itertools
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.compute as pc

from . import _native
from ._rules import Predicates, Rules, native_rules, thread_count
from ._sources import IdColumns, Source, tables_by_source
from ._summary import Summary
from ._tables import check_open_rows, schemas, take_results
from ._waiting import wait_for


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Table = ArrowStream | Iterator[pa.RecordBatch]


def _read(data: Table, may_stream: bool) -> pa.Table | pa.RecordBatchReader:
    if isinstance(data, Iterator) and not hasattr(data, "__arrow_c_stream__"):
        first = next(data, None)
        if not isinstance(first, pa.RecordBatch):
            raise TypeError("an iterator must give at least one pyarrow.RecordBatch")
        data = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], data))
    if not hasattr(data, "__arrow_c_stream__"):
        raise TypeError(f"a {type(data).__name__} has no Arrow stream interface; give a pandas or Polars DataFrame, a pyarrow Table or the like")
    reader = data if isinstance(data, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(data)
    return reader if may_stream and reader is data else reader.read_all()


def _schema_of(rows: pa.Table | pa.RecordBatchReader) -> pa.Schema:
    """A column with no value gets its type by chance, as a float from pandas."""
    if not isinstance(rows, pa.Table):
        return rows.schema
    return pa.schema(field.with_type(pa.null()) if column.null_count == len(rows) else field for field, column in zip(rows.schema, rows.columns, strict=True))


def _is_in_order(times: pa.ChunkedArray) -> bool:
    given = times.drop_null() if 0 < times.null_count < len(times) else times
    return bool(given.null_count == len(given) or pc.all(pc.less_equal(given[:-1], given[1:]), min_count=0).as_py())


def _sorted(rows: pa.Table, time_place: int) -> pa.Table:
    order = pc.sort_indices(rows.column(time_place))
    return rows.take(order).set_column(rows.num_columns - 1, "place", order)


@dataclass(frozen=True)
class _Job:
    rules: Rules
    sources: list[Source]
    tables: list[pa.Table | pa.RecordBatchReader]
    predicates: Predicates
    sort: bool
    drain: bool
    max_jump: timedelta | None
    max_violations: int | None
    threads: int
    progress: bool | None

    def perform(self, rules: Rules, *, passed: bool = False, details: bool = False, reports: bool = False) -> tuple[_native.Run, dict[str, pa.Table]]:
        names = [source.name for source in self.sources]
        run = _native.Run(
            rules._native,
            names,
            dict(self.predicates),
            threads=self.threads,
            max_jump=self.max_jump,
            max_violations=self.max_violations,
            sorted=self.sort,
            drain=self.drain,
            passed=passed,
            details=details,
            reports=reports,
        )
        own_schemas = schemas(details)
        fed = [rows for source, rows in zip(self.sources, self.tables, strict=True) if not source.managed]
        total = sum(map(len, fed)) if all(isinstance(rows, pa.Table) for rows in fed) else None
        results = wait_for(lambda: list(self._results(run, own_schemas)), run, total, self.progress)
        return run, {name: pa.Table.from_batches([batch for own, batch in results if own == name], schema) for name, schema in own_schemas.items()}

    def _results(self, run: _native.Run, schemas: dict[str, pa.Schema]) -> Iterable[tuple[str, pa.RecordBatch]]:
        if self._open(run, managed=True):
            run.load()
        self._open(run, managed=False)
        yield from check_open_rows(run, schemas)
        try:
            run.finish()
        finally:
            results = list(take_results(run, schemas))
        yield from results

    def _open(self, run: _native.Run, managed: bool) -> bool:
        for number, (source, rows) in enumerate(zip(self.sources, self.tables, strict=True)):
            if source.managed != managed:
                continue
            prepared = source.prepare(rows) if isinstance(rows, pa.Table) else pa.RecordBatchReader.from_batches(source.schema, map(source.prepare, rows))
            if self.sort and not managed and source.time_place is not None:
                is_in_order = _is_in_order(prepared.column(source.time_place))
                run.note_order(number, prepared.__arrow_c_stream__(), not is_in_order)
                if not is_in_order:
                    prepared = _sorted(prepared, source.time_place)
            run.open(number, prepared.__arrow_c_stream__())
        return any(source.managed == managed for source in self.sources)

    def require_tables(self, what: str) -> None:
        if not all(isinstance(rows, pa.Table) for rows in self.tables):
            raise ValueError(f"a reader that was not sorted is read once and not kept, so there {what}; check reader.read_all()")


class Result:
    """What `check` found. A notebook shows it as the report. It shares memory with the data, which must not be changed in place. Ids are strings, and times are in UTC."""

    events: pa.Table
    """Each raising and clearing, in order: `event`, `constraint`, `time`, and `bindings` as a list of `variable` and `id`."""
    alarms: pa.Table
    """Each episode: `alarm`, `constraint`, `severity`, `key`, `start`, `opened`, `end`, `violations`, `message`, `bindings` and `cause`."""
    verdicts: pa.Table
    """Each record that was dropped or withdrawn: `event`, `constraint`, `time`, `record` and `id`."""
    refusals: pa.Table
    """Each row that could not be checked: `record`, `id`, `reason`, `field` and `message`."""
    summary: Summary
    """The counts, the status, and what went unchecked."""

    def __init__(self, job: _Job, run: _native.Run, tables: dict[str, pa.Table], is_named: bool) -> None:
        self.events, self.alarms, self.verdicts, self.refusals = tables.values()
        self.summary = Summary(**run.summary())
        self._job, self._is_named = job, is_named
        self._masks = [run.clean_rows(number, len(rows)) for number, rows in enumerate(job.tables) if isinstance(rows, pa.Table)]

    def clean(self) -> pa.Table | dict[str, pa.Table]:
        """The rows that were neither refused, dropped, withdrawn nor too late to be checked, in their order and with all their columns. For a dict of tables, it is a dict."""
        self._job.require_tables("are no clean rows")
        tables = {}
        for source, rows, mask in zip(self._job.sources, self._job.tables, self._masks, strict=True):
            plain = rows.cast(pa.schema(_without_views(pa.struct(rows.schema)), rows.schema.metadata))
            tables[source.name] = plain.filter(pa.Array.from_buffers(pa.bool_(), len(rows), [None, pa.py_buffer(mask)]))
        return tables if self._is_named else tables.popitem()[1]

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one page of HTML, which also goes to the path if there is one. The first call checks the data again."""
        if path is not None:
            Path(path).write_text(self._page, encoding="utf-8")
        return self._page

    @cached_property
    def _page(self) -> str:
        self._job.require_tables("is no report")
        rules = self._job.rules
        run, _ = self._job.perform(rules if rules._recipe.alarms_by else rules.with_alarms_by(), reports=True)
        return run.report(rules._recipe.name)

    def _repr_html_(self) -> str | None:
        if not all(isinstance(rows, pa.Table) for rows in self._job.tables):
            return None
        return f'<iframe sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0" srcdoc="{html.escape(self._page)}"></iframe>'

    def __repr__(self) -> str:
        raised = pc.sum(pc.equal(self.events["event"], "raised"), min_count=0).as_py()
        unchecked = "" if self.summary.all_checked else "; not all was checked"
        return f"<infuse.Result: {raised:,} violations, {len(self.alarms):,} alarms, {len(self.verdicts):,} verdicts, {len(self.refusals):,} refusals{unchecked}>"


def _without_views(kind: pa.DataType) -> pa.DataType:
    """Arrow cannot filter them."""
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        item = kind.value_field.with_type(_without_views(kind.value_type))
        return pa.large_list(item) if pa.types.is_large_list(kind) else pa.list_(item, kind.list_size)
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def _troubles(summary: Summary, refusals: pa.Table) -> Iterator[str]:
    for first in refusals.slice(0, 1).to_pylist():
        yield f"{len(refusals):,} of the rows could not be checked; see `refusals`. The first is {first['record']} {first['id']}: {first['message']}"
    yield from summary.warnings
    if summary.pending:
        yield f"at the end, {summary.pending:,} of the rows were pending, and still waited for a deadline; drain=True lets that time pass"


def check(
    rules: Rules,
    data: Table | Mapping[str, Table],
    id: IdColumns = None,
    *,
    sort: bool = True,
    drain: bool = False,
    max_jump: timedelta | None = _native.default_max_jump,
    max_violations: int | None = _native.default_max_violations,
    predicates: Predicates | None = None,
    details: bool = False,
    passed: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
) -> Result:
    """Checks the rules on finished data. Whatever went unchecked gets a warning.

    Args:
        data: Anything with Arrow's stream interface, or an iterator of record batches; or a dict of those, by record type or managed context.
        id: The column with the rows' ids, or a dict of those. Without it, an id is the row's position in its table, from 1.
        sort: Whether to sort each table by time, stably. Without that, a `RecordBatchReader` or an iterator is streamed.
        drain: Whether, at the end, to move the clock past all that is due.
        max_jump: A time that is further than this from the rows around it is doubted. None believes every time.
        max_violations: The check ends with a RuntimeError if more than this many would stand at once.
        predicates: A function for each extern predicate, by name. What one raises ends the check.
        details: Whether `events` has a `message` and a `reason` too.
        passed: Whether `verdicts` has the records that pass too.
        threads: At most this many; by default every core, or one with `predicates`.
        progress: Whether long work shows it on standard error; by default, on a terminal and in a notebook.

    Raises:
        TypeError: A column has the wrong type.
        ValueError: A column or a predicate is missing, a name is unknown, or a row of a managed context is bad.
    """
    native = native_rules(rules)
    notes = native.warnings()
    given: dict[str, Table] = tables_by_source(native, data, notes.append)
    tables = {name: _read(table, may_stream=not sort) for name, table in given.items()}
    sources = [Source.match(native, name, _schema_of(rows), id, notes.append) for name, rows in tables.items()]
    job = _Job(rules, sources, list(tables.values()), dict(predicates or {}), sort, drain, max_jump, max_violations, thread_count(threads, predicates), progress)
    run, found = job.perform(rules, passed=passed, details=details)
    result = Result(job, run, found, isinstance(data, Mapping))
    for note in [*notes, *_troubles(result.summary, result.refusals)]:
        warnings.warn(note, stacklevel=2)
    return result
