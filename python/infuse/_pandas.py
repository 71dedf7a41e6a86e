"""A pandas DataFrame. This module is imported only by a program that has one."""

from __future__ import annotations

from datetime import datetime

import pandas as pd
import pyarrow as pa

from ._frames import Frame


class PandasFrame(Frame):
    """A level of the index that has a name counts as a column. So does an index of times with none, as in a CSV file."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame.copy(deep=True)
        self._frame.index = frame.index.copy(deep=True)
        names = [str(name) for name in frame.columns]
        levels = {str(name): level for level, name in enumerate(frame.index.names) if name is not None and str(name) not in names}
        if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
            levels = {"": 0}
        self._levels = list(levels.values())
        super().__init__([*levels, *names])

    def __len__(self) -> int:
        return len(self._frame)

    def _convert(self, place: int) -> pa.ChunkedArray:
        if place < len(self._levels):
            series = pd.Series(self._frame.index.get_level_values(self._levels[place]))
        else:
            series = self._frame.iloc[:, place - len(self._levels)]
        array = _unchanged_array(_dense(series))
        if array is None:
            self.written_out.add(place)
            array = pa.array(_written_out(series), pa.large_string())
        return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])

    def head(self, count: int) -> Frame:
        return PandasFrame(self._frame.head(count))

    def labelled(self, rows: pa.Table) -> pa.Table:
        return pa.Table.from_pandas(rows.to_pandas().set_axis(self._convertible_index()), preserve_index=True)

    def _convertible_index(self) -> pd.Index:
        index = self._frame.index
        if index.dtype == object and index.nlevels == 1:
            return pd.Index(_convertible(pd.Series(index)), name=index.name)
        return index

    def place_in_filtered(self, place: int) -> int:
        """Arrow puts the levels of the index after the columns."""
        return self._frame.shape[1] + self._levels[place] if place < len(self._levels) else place - len(self._levels)

    def filtered(self, is_kept: pa.Array) -> pa.Table:
        rows = self._frame.copy(deep=False)
        for place in range(rows.shape[1]):
            rows.isetitem(place, _convertible(rows.iloc[:, place]).array)
        rows.index = self._convertible_index()
        if not rows.columns.is_unique:
            rows.columns = _unique([str(name) for name in rows.columns])
        return pa.Table.from_pandas(rows[is_kept.to_numpy(zero_copy_only=False)], preserve_index=True)


def _dense(series: pd.Series) -> pd.Series:
    return series.sparse.to_dense() if isinstance(series.dtype, pd.SparseDtype) else series


def _unchanged_array(series: pd.Series) -> pa.Array | pa.ChunkedArray | None:
    """Arrow would make the objects of a column all like its first, and so drop a clock or a zone without an error."""
    if series.dtype == object and pd.api.types.infer_dtype(series) not in ("string", "floating", "integer", "mixed-integer-float"):
        kinds = {(type(value), isinstance(value, datetime) and value.tzinfo is None) for value in series.dropna()}
        if len(kinds) > 1:
            return None
    try:
        return pa.array(series, from_pandas=True)
    except (pa.ArrowException, TypeError, ValueError, OverflowError):
        return None


def _written_out(series: pd.Series) -> list[str | None]:
    return [None if is_missing else str(value) for value, is_missing in zip(series, series.isna(), strict=True)]


def _convertible(series: pd.Series) -> pd.Series:
    series = _dense(series)
    return pd.Series(_written_out(series), dtype=object) if _unchanged_array(series) is None else series


def _unique(names: list[str]) -> list[str]:
    """A second column called `a` becomes `a.1`, as in `pandas.read_csv`."""
    taken, seen, unique = set(names), set(), []
    for name in names:
        new_name, number = name, 0
        while name in seen and new_name in taken:
            number += 1
            new_name = f"{name}.{number}"
        seen.add(name)
        taken.add(new_name)
        unique.append(new_name)
    return unique
