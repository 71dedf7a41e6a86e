"""Checks live data, a record at a time."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, TypedDict, get_args

from . import _native
from ._choices import number_of
from ._rules import Predicates, Rules, native_rules, thread_count
from ._values import RecordDict, plain_value, plain_values

if TYPE_CHECKING:
    from typing_extensions import Unpack

PathOrFile = str | os.PathLike[str] | BinaryIO
Engine = Literal["auto", "ecc", "con-c", "pcc", "infuse"]
Schedule = Literal["immediate", "geas", "arranged"]
Steps = Literal["record", "change"]


class _Options(TypedDict, total=False):
    predicates: Predicates
    engine: Engine
    schedule: Schedule
    threads: int | None
    steps: Steps
    reorder: timedelta | None
    max_jump: timedelta | None
    max_elements: int | None
    max_violations: int | None
    application_clock: bool
    violations: bool
    passed: bool


def _settings(options: _Options) -> dict[str, Any]:
    for name in options.keys() - _Options.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}; there are {', '.join(_Options.__annotations__)}")
    predicates = dict(options.get("predicates") or {})
    return {
        "predicates": predicates,
        "engine": number_of("engine", options.get("engine", "auto"), get_args(Engine)),
        "schedule": number_of("schedule", options.get("schedule", "immediate"), get_args(Schedule)),
        "threads": thread_count(options.get("threads"), predicates),
        "steps": number_of("steps", options.get("steps", "record"), get_args(Steps)),
        "reorder": plain_value("reorder", options.get("reorder")),
        "max_jump": plain_value("max_jump", options.get("max_jump", _native.default_max_jump)),
        "max_elements": options.get("max_elements"),
        "max_violations": options.get("max_violations", _native.default_max_violations),
        **{name: bool(options.get(name)) for name in ["application_clock", "violations", "passed"]},
    }


@dataclass(frozen=True)
class Outcome:
    """All that one call brought about, as dicts with the keys of the command's `json` format. Times are datetimes in UTC."""

    events: list[dict[str, Any]]
    """Raisings and clearings."""
    alarms: list[dict[str, Any]]
    """Openings and closings."""
    verdicts: list[dict[str, Any]]
    refusals: list[dict[str, Any]]
    """What was not taken, with its `id`, `reason`, `field` and `message`."""
    errors: list[dict[str, Any]]
    """A predicate raised an exception, so that test was unknown: `constraint`, `predicate`, `records` and `message`."""


class Checker:
    """Checks rules over live data. A call returns with everything checked. One thread uses a checker at a time.

    Bad data is refused in the call's `Outcome`, and changes nothing. A datetime with no zone is in its field's `zone`, or else in UTC.
    None, NaN and a masked value are missing.

    Keyword Args:
        predicates: A pure function for each extern predicate, by name. A record comes with its fields as attributes.
        reorder: Runs this far behind the newest time seen, so that records which are out of order by no more are sorted.
        max_jump: A record that would move the clock further than this waits for later ones to confirm its time. It is 300 days by default, and None believes every time.
        max_elements: Refuses a record that would make more than this many live.
        max_violations: A call raises RuntimeError if more than this many would stand. It is two million by default.
        application_clock: Only `advance` moves the clock.
        violations: A constraint that has an alarm gives its raisings and clearings too.
        passed: Records that pass get verdicts too.
        threads: At most this many; by default every core, or one with `predicates`.
        engine, schedule, steps: As the command's options of these names.
    """

    def __init__(self, rules: Rules, **options: Unpack[_Options]) -> None:
        self._start(native_rules(rules), options)

    def _start(self, origin: _native.Rules | bytes, options: _Options) -> None:
        # This keeps the predicates alive, which the native checker does not.
        self._settings = _settings(options)
        self._live = _native.Live(origin, self._settings)
        self._unreturned: dict[str, list[dict[str, Any]]] = {}

    def _outcome(self, results: dict[str, list[dict[str, Any]]]) -> Outcome:
        """If a predicate was told to end the program, the call raises that, and its results come with the next call's."""
        for name, earlier in self._unreturned.items():
            results[name] = earlier + results[name]
        ending = self._live.take_exit()
        self._unreturned = {} if ending is None else results
        if ending is not None:
            raise ending
        return Outcome(**results)

    def push(self, record: str, fields: Mapping[str, Any], id: str | int | None = None) -> Outcome:
        """The record enters the contexts of its type, and its time moves the clock. Its id is by default its position, from 1."""
        return self._outcome(self._live.push(record, plain_values(fields), plain_value("id", id)))

    def add(self, context: str, id: str | int, fields: Mapping[str, Any]) -> Outcome:
        """Adds an element to a managed context, in place of any with that id."""
        return self._outcome(self._live.add(context, plain_value("id", id), plain_values(fields)))

    def remove(self, context: str, id: str | int) -> Outcome:
        """Removes an element from a managed context."""
        return self._outcome(self._live.remove(context, plain_value("id", id)))

    def drop(self, record: Mapping[str, Any]) -> Outcome:
        """Drops a record as a `resolve` would, or withdraws it if it has passed. Give a binding or a verdict from this checker's results."""
        if not isinstance(record, RecordDict):
            raise TypeError('drop takes a binding or a verdict from this checker, such as event["bindings"][0], and no copy of one')
        return self._outcome(self._live.drop(record.handle))

    def advance(self, time: datetime) -> Outcome:
        """Lets time pass with no record. The clock never moves back."""
        return self._outcome(self._live.advance(plain_value("time", time)))

    def rewind(self, time: datetime) -> Outcome:
        """Sets a wrong clock back. The records that are ahead of the new time come back as refusals, and the others stay."""
        return self._outcome(self._live.rewind(plain_value("time", time)))

    def settle(self) -> Outcome:
        """At the end of the input: takes in what `reorder` holds back, and gives held records their verdicts. No time passes."""
        return self._outcome(self._live.settle())

    def drain(self) -> Outcome:
        """Takes in what `reorder` holds back, and moves the clock until nothing is due."""
        return self._outcome(self._live.drain())

    def reload(self, rules: Rules) -> Outcome:
        """Goes on under other rules, with all that they have in common with these by name. If it raises, nothing has changed."""
        return self._outcome(self._live.reload(native_rules(rules)))

    def save(self, file: PathOrFile, bookmark: bytes = b"") -> None:
        """Writes a snapshot, with bytes of your own such as a queue's offset. After a crash, a path holds the last whole one."""
        if isinstance(file, str | os.PathLike):
            self._live.save(os.fsencode(file), bookmark)
        else:
            file.write(self._live.snapshot(bookmark))

    @classmethod
    def restore(cls, file: PathOrFile, **options: Unpack[_Options]) -> Checker:
        """A checker that goes on as the saved one would have, with its rules. Give `predicates` again. Raises `SnapshotError`."""
        checker = cls.__new__(cls)
        checker._start(Path(file).read_bytes() if isinstance(file, str | os.PathLike) else file.read(), options)
        return checker

    @property
    def bookmark(self) -> bytes:
        """That of the snapshot which it was restored from."""
        return self._live.bookmark()

    @property
    def clock(self) -> datetime | None:
        """None until a record or `advance` has set it."""
        return self._live.clock()

    @property
    def next_due(self) -> datetime | None:
        """The earliest time at which `advance` would do something."""
        return self._live.next_due()

    def violations(self) -> list[dict[str, Any]]:
        """Those that stand now."""
        return self._live.violations()

    def alarms(self) -> list[dict[str, Any]]:
        """Those that are open now."""
        return self._live.alarms()
