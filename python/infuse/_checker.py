"""Checks live data, a record at a time."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypedDict

from . import _native
from ._rules import Predicates, Rules, native_rules, thread_count

if TYPE_CHECKING:
    from typing_extensions import Unpack

File = str | os.PathLike[str] | BinaryIO


class _Options(TypedDict, total=False):
    predicates: Predicates
    threads: int | None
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
    flags = {name: bool(options.get(name)) for name in ["application_clock", "violations", "passed"]}
    defaults = {**dict.fromkeys(_Options.__annotations__), "max_jump": _native.default_max_jump, "max_violations": _native.default_max_violations}
    return {**defaults, **options, **flags, "predicates": predicates, "threads": thread_count(options.get("threads"), predicates)}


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

    Bad data is refused in the call's `Outcome`, and changes nothing. A datetime with no zone is in UTC, and None and NaN are missing.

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
    """

    def __init__(self, rules: Rules, **options: Unpack[_Options]) -> None:
        self._live = _native.Live(native_rules(rules), _settings(options))

    def push(self, record: str, fields: Mapping[str, Any], id: str | int | None = None) -> Outcome:
        """The record enters the contexts of its type, and its time moves the clock. Its id is by default its position, from 1."""
        return Outcome(**self._live.push(record, dict(fields), id))

    def add(self, context: str, id: str | int, fields: Mapping[str, Any]) -> Outcome:
        """Adds an element to a managed context, in place of any with that id."""
        return Outcome(**self._live.add(context, id, dict(fields)))

    def remove(self, context: str, id: str | int) -> Outcome:
        """Removes an element from a managed context."""
        return Outcome(**self._live.remove(context, id))

    def advance(self, time: datetime) -> Outcome:
        """Lets time pass with no record. The clock never moves back."""
        return Outcome(**self._live.advance(time))

    def rewind(self, time: datetime) -> Outcome:
        """Sets a wrong clock back. The records that are ahead of the new time come back as refusals, and the others stay."""
        return Outcome(**self._live.rewind(time))

    def settle(self) -> Outcome:
        """At the end of the input: takes in what `reorder` holds back, and gives held records their verdicts. No time passes."""
        return Outcome(**self._live.settle())

    def drain(self) -> Outcome:
        """Takes in what `reorder` holds back, and moves the clock until nothing is due."""
        return Outcome(**self._live.drain())

    def reload(self, rules: Rules) -> Outcome:
        """Goes on under other rules, with all that they have in common with these by name. If it raises, nothing has changed."""
        return Outcome(**self._live.reload(native_rules(rules)))

    def save(self, file: File, bookmark: bytes = b"") -> None:
        """Writes a snapshot, with bytes of your own such as a queue's offset. After a crash, a path holds the last whole one."""
        if isinstance(file, str | os.PathLike):
            self._live.save(os.fsencode(file), bookmark)
        else:
            file.write(self._live.snapshot(bookmark))

    @classmethod
    def restore(cls, file: File, **options: Unpack[_Options]) -> Checker:
        """A checker that goes on as the saved one would have, with its rules. Give `predicates` again. Raises `SnapshotError`."""
        checker = cls.__new__(cls)
        checker._live = _native.Live(Path(file).read_bytes() if isinstance(file, str | os.PathLike) else file.read(), _settings(options))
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
