"""Checks finished data on one machine."""

from __future__ import annotations

import html
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from . import _native
from ._inputs import Data, Input, open_inputs
from ._rules import Predicates, Rules, native_rules, thread_count
from ._sources import IdColumns
from ._summary import Summary
from ._tables import check_open_rows, schemas, take_results
from ._values import plain_value
from ._waiting import Caller, wait_for


@dataclass(frozen=True)
class _Job:
    rules: Rules
    inputs: list[Input]
    predicates: Predicates
    sort: bool
    drain: bool
    max_jump: timedelta | None
    max_violations: int | None
    threads: int
    progress: bool | None

    def perform(self, rules: Rules, *, passed: bool = False, details: bool = False, report_title: str | None = None) -> tuple[_native.Run, dict[str, pa.Table]]:
        run = _native.Run(
            rules._native,
            [own.name for own in self.inputs],
            dict(self.predicates),
            places=[own.place for own in self.inputs],
            threads=self.threads,
            max_jump=plain_value("max_jump", self.max_jump),
            max_violations=self.max_violations,
            sorted=self.sort,
            drain=self.drain,
            passed=passed,
            details=details,
            report_title=report_title,
        )
        own_schemas = schemas(details)
        lengths = [own.length for own in self.inputs if not own.managed]
        total = None if None in lengths else sum(filter(None, lengths))
        results = wait_for(lambda caller: list(self._results(run, caller, own_schemas)), run, total, self.progress)
        return run, {name: pa.Table.from_batches([batch for own, batch in results if own == name], schema) for name, schema in own_schemas.items()}

    def _results(self, run: _native.Run, caller: Caller, schemas: dict[str, pa.Schema]) -> Iterable[tuple[str, pa.RecordBatch]]:
        if self._open(run, caller, managed=True):
            run.load()
        self._open(run, caller, managed=False)
        yield from check_open_rows(run, schemas)
        try:
            run.finish()
        finally:
            results = list(take_results(run, schemas))
        yield from results

    def _open(self, run: _native.Run, caller: Caller, managed: bool) -> bool:
        for number, own in enumerate(self.inputs):
            if own.managed == managed:
                own.open(run, number, caller)
        return any(own.managed == managed for own in self.inputs)

    def why_not_repeatable(self) -> str | None:
        return next(filter(None, (own.why_not_repeatable() for own in self.inputs)), None)

    def require_repeatable(self, what: str) -> None:
        if reason := self.why_not_repeatable():
            raise ValueError(f"there {what}: {reason}")


class Result:
    """What `check` found. A notebook shows it as the report. Ids are strings, and times are in UTC."""

    events: pa.Table
    """Each raising and clearing, in order: `event`, `constraint`, `time`, and `bindings` as a list of `variable` and `id`."""
    alarms: pa.Table
    """Each episode: `alarm`, `constraint`, `severity`, `key`, `start`, `opened`, `end`, `violations`, `message`, `bindings` and `cause`."""
    verdicts: pa.Table
    """Each record that was dropped or withdrawn: `event`, `constraint`, `time`, `record` and `id`."""
    refusals: pa.Table
    """Each row or optional value that could not be checked: `record`, `id`, `reason`, `field` and `message`."""
    summary: Summary
    """The counts, the status, and what went unchecked."""

    def __init__(self, job: _Job, run: _native.Run, tables: dict[str, pa.Table], is_named: bool) -> None:
        self.events, self.alarms, self.verdicts, self.refusals, flags = tables.values()
        counts = run.summary()
        self.summary = Summary(**counts | {"notes": [note for own in job.inputs for note in own.notes()] + counts["notes"]})
        self._job, self._is_named = job, is_named
        found = [flags.filter(pc.equal(flags["source"], number)) for number in range(len(job.inputs))]
        self._clean_rows = [own.clean_rows(run, number, found[number]) for number, own in enumerate(job.inputs)]
        self._flags = [own.flags(run, number, found[number]) for number, own in enumerate(job.inputs)]

    def clean(self) -> pa.Table | dict[str, pa.Table]:
        """The rows that were checked in full and neither dropped nor withdrawn, in their order. For a dict of tables, it is a dict.

        A value that failed a `check` is null. A table keeps all its columns, and a pandas frame its row labels too. A text file is read again, and gives the fields that the rules declare.
        """
        self._job.require_repeatable("are no clean rows")
        tables = {name: rows for clean_rows in self._clean_rows for name, rows in clean_rows().items()}
        return tables if self._is_named or len(tables) != 1 else tables.popitem()[1]

    def flags(self) -> pa.Table | dict[str, pa.Table]:
        """For each row of the input, in its order, `FIELD_flag` and `FIELD_tests` of each checked field. For a dict of tables, it is a dict.

        A flag is 1 for good, 2 for not evaluated, 3 for suspect, 4 for fail and 9 for missing. The tests are those that were false.
        """
        self._job.require_repeatable("are no flags")
        tables = {name: rows for flags in self._flags for name, rows in flags().items()}
        if not tables:
            raise ValueError("the rules have no 'check' of this data, so there are no flags")
        return tables if self._is_named or len(tables) != 1 else tables.popitem()[1]

    def report(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as one page of HTML, which also goes to the path if there is one. The first call checks the data again."""
        if path is not None:
            Path(path).write_text(self._page, encoding="utf-8")
        return self._page

    @cached_property
    def _page(self) -> str:
        self._job.require_repeatable("is no report")
        rules = self._job.rules
        run, _ = self._job.perform(rules if rules._recipe.alarms_by else rules.with_alarms_by(), report_title=rules._recipe.name)
        return run.report()

    def _repr_html_(self) -> str | None:
        if self._job.why_not_repeatable():
            return None
        return f'<iframe sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0" srcdoc="{html.escape(self._page)}"></iframe>'

    def __repr__(self) -> str:
        raised = pc.sum(pc.equal(self.events["event"], "raised"), min_count=0).as_py()
        unchecked = "" if self.summary.all_checked else "; not all was checked"
        return f"<infuse.Result: {raised:,} violations, {len(self.alarms):,} alarms, {len(self.verdicts):,} verdicts, {len(self.refusals):,} refusals{unchecked}>"


def _troubles(summary: Summary, refusals: pa.Table) -> Iterator[str]:
    for first in refusals.slice(0, 1).to_pylist():
        counts = {"rows": summary.refused - summary.refused_values, "optional values": summary.refused_values}
        lost = " and ".join(f"{count:,} of the {what}" for what, count in counts.items() if count)
        yield f"{lost} could not be checked; see `refusals`. The first is {first['record'] or 'record'} {first['id']}: {first['message']}"
    yield from summary.warnings
    if summary.pending:
        yield f"at the end, {summary.pending:,} of the rows were pending, and still waited for a deadline; drain=True lets that time pass"


def check(
    rules: Rules,
    data: Data | Mapping[str, Data],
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
        data: A path, a `File`, a DataFrame, anything with Arrow's stream interface, or an iterator of record batches; or a dict of those, by record type or managed context.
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
        ValueError: A file cannot be read, a column or a predicate is missing, a name is unknown, or a row of a managed context is bad.
    """
    native = native_rules(rules)
    notes = native.warnings()
    inputs = open_inputs(native, data, id, sort, notes.append)
    job = _Job(rules, inputs, dict(predicates or {}), sort, drain, max_jump, max_violations, thread_count(threads, predicates), progress)

    # The result needs its own copy of each table. Making that can take as long as the check, so the two go on together.
    with ThreadPoolExecutor(1, "infuse") as pool:
        detachers = [pool.submit(own.detacher) for own in inputs]
        run, found = job.perform(rules, passed=passed, details=details)
    for detacher in detachers:
        detacher.result()()
    result = Result(job, run, found, isinstance(data, Mapping))
    for note in [*notes, *_troubles(result.summary, result.refusals)]:
        warnings.warn(note, stacklevel=2)
    return result
