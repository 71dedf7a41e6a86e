"""What an executor does. It holds one Arrow batch of the input at a time, and the checker's windows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from .. import _native
from .._rules import Predicates, Rules
from .._sources import Source
from .._tables import check_open_rows, schemas, take_results
from ._parsing import parsed_cells

Results = Iterator[tuple[str, pa.RecordBatch]]


def output_schema(details: bool) -> pa.Schema:
    """One pass gives all the tables, so each row has one of these, and nulls for the others."""
    return pa.schema((name, pa.struct(schema)) for name, schema in schemas(details).items())


@dataclass(frozen=True)
class Task:
    """Checks one share of the constraints. A call gets the rows of one `part`: the managed ones, and then the rest by time."""

    rules: Rules
    constraints: list[int]
    sources: list[Source]
    predicates: Predicates
    span: tuple[int, int] | None  # the first and last time of all the input, in microseconds
    cuts: list[int]  # where each slice of time after the first starts; none if the parts are by key
    drain: bool
    details: bool
    max_violations: int | None = _native.default_max_violations

    def check(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        rest = (batch for batch in batches if len(batch) > 0)
        first = next(rest, None)
        if first is None:
            return
        part = first["part"][0].as_py()
        for name, batch in self._check_part(part, chain([first], rest)):
            if name != "refusals":
                yield self._as_output(name, self._since(self.cuts[part - 1], batch) if self.cuts and part > 0 else batch)
            elif rows := batch.filter(pc.not_equal(batch["reason"], "bad_value")):
                raise RuntimeError(f"a row that Spark took to be sound was refused: {rows.slice(0, 1).to_pylist()}")

    def refuse(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """For the rows that have a refusal, so that the engine says why, and only once."""
        for batch in batches:
            run = self._start([], drain=False)
            self._open(run, batch, managed=False)
            yield from (self._as_output(name, rows) for name, rows in check_open_rows(run, schemas(self.details)))
            if run.summary()["refused"] < len(batch):
                raise RuntimeError("a row that Spark took to have a bad value was accepted")

    def _start(self, constraints: list[int], drain: bool) -> _native.Run:
        """A part sees only some of the rows, so it cannot tell a wrong time from a gap, and has no `max_jump`."""
        rules = self.rules._native.with_only(constraints)
        names = [source.name for source in self.sources]
        return _native.Run(rules, names, dict(self.predicates), threads=1, max_violations=self.max_violations, drain=drain, details=self.details)

    def _open(self, run: _native.Run, batch: pa.RecordBatch, managed: bool) -> None:
        present = pc.unique(batch["source"]).to_pylist()
        for number, source in enumerate(self.sources):
            if number in present and source.managed == managed:
                rows = batch if len(present) == 1 else batch.filter(pc.equal(batch["source"], number))
                run.open(number, source.prepare(rows, parsed_cells(source, rows)).__arrow_c_stream__())

    def _check_part(self, part: int, batches: Iterator[pa.RecordBatch]) -> Results:
        is_last = part >= len(self.cuts)
        run, own_schemas = self._start(self.constraints, self.drain and is_last), schemas(self.details)
        has_begun = False
        for batch in batches:
            if pc.unique(batch["part"]).to_pylist() != [part]:
                raise RuntimeError("Spark has put several parts into one partition")
            if not has_begun:
                self._open(run, batch, managed=True)
                if batch["time"].null_count == len(batch):
                    continue
                self._begin(run, part)
                has_begun = True
            self._open(run, batch, managed=False)
            yield from check_open_rows(run, own_schemas)
        if not has_begun:
            self._begin(run, part)
        # What expires after a part's last record does so on one machine too.
        if self.span:
            run.advance(self.span[1] if is_last else self.cuts[part] - 1)
        run.finish()
        yield from take_results(run, own_schemas)

    def _begin(self, run: _native.Run, part: int) -> None:
        """As on one machine, there is a step before the first record if anything is loaded, or has come before this slice."""
        if any(source.managed for source in self.sources) or (self.cuts and part > 0):
            run.load()
        if self.span:
            run.advance(self.span[0])

    @staticmethod
    def _since(start: int, events: pa.RecordBatch) -> pa.RecordBatch:
        return events.filter(pc.greater_equal(events["time"].cast(pa.int64()), start))

    def _as_output(self, name: str, batch: pa.RecordBatch) -> pa.RecordBatch:
        schema = output_schema(self.details)
        return pa.RecordBatch.from_arrays([batch.to_struct_array() if field.name == name else pa.nulls(len(batch), field.type) for field in schema], schema=schema)
