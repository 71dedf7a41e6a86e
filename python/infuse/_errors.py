from collections.abc import Sequence
from typing import NamedTuple


class Diagnostic(NamedTuple):
    """One fault in a rule file. `excerpt` is its line, with a caret below."""

    file: str
    line: int
    column: int
    message: str
    excerpt: str


class LoadError(ValueError):
    """Rules cannot be loaded. Its text shows every fault with a caret, and `diagnostics` lists them."""

    __module__ = "infuse"

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class SnapshotError(Exception):
    """A snapshot cannot be written or read. It may be foreign, cut short, damaged or too new."""

    __module__ = "infuse"
