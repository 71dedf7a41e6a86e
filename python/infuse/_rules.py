from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from . import _native
from ._files import name_of
from ._values import plain_value, plain_values

Constant = bool | int | float | str | datetime | timedelta
Predicates = Mapping[str, Callable[..., object]]


@dataclass(frozen=True)
class _Recipe:
    text: bytes
    name: str
    constants: dict[str, Constant] = field(default_factory=dict)
    alarms_by: tuple[str, timedelta | None] | None = None


class Rules:
    """A checked rule file, from `load` or `parse`. It is immutable, and can be pickled and shared between threads."""

    def __init__(self, recipe: _Recipe) -> None:
        if not isinstance(recipe, _Recipe):
            raise TypeError("use Rules.load(path) or Rules.parse(text)")
        self._recipe = recipe
        self._native = _native.Rules(recipe.text, recipe.name)
        if recipe.constants:
            self._native = self._native.with_constants(plain_values(recipe.constants))
        if recipe.alarms_by:
            key, clear_after = recipe.alarms_by
            self._native = self._native.with_alarms_by(key, plain_value("clear_after", clear_after))

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Rules:
        """Reads a rule file. Raises `LoadError` with every fault in it."""
        with open(path, "rb") as file:
            return Rules(_Recipe(file.read(_native.max_source_bytes + 1), name_of(path)))

    @staticmethod
    def parse(text: str, name: str = "<rules>") -> Rules:
        """Reads rules from text. Raises `LoadError` with every fault in it, under that file name."""
        return Rules(_Recipe(text.encode(), name))

    def with_constants(self, /, **values: Constant) -> Rules:
        """The same rules with other values for some constants. A `str` is read as its constant's type, as in `span="5min"`."""
        return Rules(replace(self._recipe, constants=self._recipe.constants | values))

    def with_alarms_by(self, field: str = "", clear_after: timedelta | None = None) -> Rules:
        """The same rules with an alarm for each constraint that has none, whose key is that field.

        Without `clear_after`, an alarm over a record type closes at its key's next good record, and any other after a minute.
        """
        return Rules(replace(self._recipe, alarms_by=(field, clear_after)))

    def explain(self) -> str:
        """For people: how each constraint is checked, how it splits over machines, and warnings."""
        return self._native.explain()

    def __reduce__(self) -> tuple[Any, ...]:
        return Rules, (self._recipe,)

    def __repr__(self) -> str:
        return f"<infuse.Rules {self._recipe.name!r}: {len(self._native.constraints())} constraints>"


def native_rules(rules: Rules) -> _native.Rules:
    if not isinstance(rules, Rules):
        raise TypeError(f"expected infuse.Rules, not {type(rules).__name__}; use Rules.load(path) or Rules.parse(text)")
    return rules._native


def thread_count(threads: int | None, predicates: Predicates | None) -> int:
    """Predicates take turns at the GIL, so more threads would only wait."""
    if threads is not None and threads < 1:
        raise ValueError("threads must be at least 1")
    return threads or (1 if predicates else 0)
