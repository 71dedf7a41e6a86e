"""What the rules declare about the fields of a table."""

from typing import NamedTuple

from . import _native


class Field(NamedTuple):
    name: str
    type: str
    optional: bool
    names: list[str]
    """These follow its `from`."""
    has_form: bool
    """Whether it has a `format` or a `unit`."""
    has_zone: bool
    missing_numbers: list[float]
    missing_words: list[str]


def fields_of(rules: _native.Rules, source: str) -> list[Field]:
    _, declared = rules.sources()[source]
    return [Field(*field) for field in declared]


def checked_fields(rules: _native.Rules, source: str) -> list[str]:
    """Those that a `check` tests. An element of a managed context is never tested."""
    return [] if is_managed(rules, source) else rules.checked(source)


def is_managed(rules: _native.Rules, source: str) -> bool:
    managed, _ = rules.sources().get(source, (False, []))
    return managed
