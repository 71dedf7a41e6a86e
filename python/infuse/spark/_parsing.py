"""What an executor does before the shuffle, for the columns that the readers must parse, such as times that are texts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from .._rules import Rules
from .._sources import CellParser, ParsedCells, Source


class ParsedNames(NamedTuple):
    values: str
    faults: str


def parsed_names(source: Source, place: int) -> ParsedNames:
    """The two columns that take the place of a field's own."""
    name = source.columns[place][0].key
    return ParsedNames(f"{name}_value", f"{name}_fault")


def parsed_cells(source: Source, rows: pa.RecordBatch) -> dict[int, ParsedCells]:
    """It finds again what `Parsing.parse` has given."""
    return {place: ParsedCells(*(rows[name] for name in parsed_names(source, place))) for place in source.parsed}


@dataclass(frozen=True)
class Parsing:
    rules: Rules
    source: Source
    kept: list[str]
    """The columns that go on as they are."""

    def parse(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        parser = CellParser(self.rules._native, self.source, has_order=False)
        for batch in batches:
            columns = {name: batch[name] for name in self.kept}
            for place, cells in parser.parse(batch).items():
                columns.update(zip(parsed_names(self.source, place), cells, strict=True))
            yield from pa.table(columns).to_batches()
