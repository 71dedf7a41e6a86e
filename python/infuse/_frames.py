"""A caller's table, whose columns become Arrow's one at a time, as they are needed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from . import _arrow, _native


class Frame(ABC):
    """It may share its memory with the caller's table."""

    def __init__(self, names: list[str], *, has_all_rows: bool = True) -> None:
        self.names = names
        self.has_all_rows = has_all_rows
        self.written_out: set[int] = set()
        """The columns that Arrow has no type for, and whose values are given as text."""
        self._columns: dict[int, pa.ChunkedArray] = {}

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _convert(self, place: int) -> pa.ChunkedArray: ...

    @abstractmethod
    def head(self, count: int) -> Frame: ...

    @abstractmethod
    def filtered(self, is_kept: pa.Array) -> pa.Table:
        """It has all the columns."""

    def detached(self) -> Frame:
        """Later changes to the caller's table do not show in this. Any thread may ask for it."""
        return self

    def labelled(self, rows: pa.Table) -> pa.Table:
        """Adds the frame's row labels, if it has any, to a table that has as many rows."""
        return rows

    def place_in_filtered(self, place: int) -> int:
        """Where `filtered` has this column."""
        return place

    def column(self, place: Any) -> pa.ChunkedArray:
        if place not in self._columns:
            self._columns[place] = self._convert(place)
        return self._columns[place]

    def sample(self) -> list[list[str]]:
        """The first rows as text, from which the readers tell dates from clocks."""
        head = self.head(_native.sample_rows)
        columns = []
        for place in range(len(self.names)):
            try:
                cells = _arrow.as_text(head.column(place))
            except pa.ArrowException:
                cells = pa.nulls(len(head))
            if _holds_only_dates(head.column(place)) and self.holds_only_dates(place):
                cells = _arrow.without_midnight(cells)
            columns.append([cell or "" for cell in cells.to_pylist()])
        return [list(row) for row in zip(*columns, strict=True)]

    def holds_only_dates(self, place: Any) -> bool:
        """pandas has no type for dates, and gives them as timestamps at midnight."""
        return self.has_all_rows and _holds_only_dates(self.column(place))


def _holds_only_dates(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_timestamp(column.type) or column.type.tz is not None:
        return False
    parts = (column[: _native.sample_rows], column)
    return all(pc.all(pc.equal(part, pc.floor_temporal(part, unit="day")), min_count=0).as_py() for part in parts)


class ArrowFrame(Frame):
    def __init__(self, rows: pa.Table, *, has_all_rows: bool = True, is_shared: bool = False) -> None:
        super().__init__(rows.column_names, has_all_rows=has_all_rows)
        self._rows = rows
        self._is_shared = is_shared

    def detached(self) -> Frame:
        return ArrowFrame(_arrow.copied(self._rows)) if self._is_shared else self

    def __len__(self) -> int:
        return len(self._rows)

    def _convert(self, place: int) -> pa.ChunkedArray:
        return self._rows.column(place)

    def head(self, count: int) -> Frame:
        return ArrowFrame(self._rows[:count])

    def filtered(self, is_kept: pa.Array) -> pa.Table:
        return _arrow.filtered(self._rows, is_kept)


class PolarsFrame(Frame):
    def __init__(self, frame: Any) -> None:
        super().__init__(frame.columns)
        self._frame = frame.clone()

    def detached(self) -> Frame:
        # Polars never changes memory that it shares, but NumPy can, if a column of numbers was made from an array.
        shared = [series for series in self._frame if series.dtype.is_numeric() or series.dtype.is_temporal()]
        return PolarsFrame(self._frame.with_columns(series[:1].append(series[1:]).rechunk() for series in shared))

    def __len__(self) -> int:
        return len(self._frame)

    def _convert(self, place: int) -> pa.ChunkedArray:
        series = self._frame.to_series(place)
        try:
            if str(series.dtype) != "Object":
                return pa.RecordBatchReader.from_stream(series.to_frame()).read_all().column(0)
        except pa.ArrowException:
            pass
        self.written_out.add(place)
        return pa.chunked_array([[None if value is None else str(value) for value in series]], pa.large_string())

    def head(self, count: int) -> Frame:
        return PolarsFrame(self._frame.head(count))

    def filtered(self, is_kept: pa.Array) -> pa.Table:
        columns = [self.column(place) for place in range(len(self.names))]
        if self.written_out:
            return _arrow.filtered(pa.Table.from_arrays(columns, self.names), is_kept)

        # Only the whole frame's schema says which columns are enums.
        return _arrow.filtered(pa.RecordBatchReader.from_stream(self._frame).read_all(), is_kept)
