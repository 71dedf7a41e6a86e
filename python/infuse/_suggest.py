"""Suggests rules for data that has none."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import csv

from . import _arrow, _native
from ._files import File, native_settings
from ._inputs import Data, frame_of, opened
from ._waiting import wait_for


def suggest(
    data: Data,
    *,
    time: str | None = None,
    per: str | Sequence[str] | None = None,
    time_format: str = "",
    zone: str = "",
    progress: bool | None = None,
) -> str:
    """The text of a rule file for the data, as `infuse suggest` writes it. `Rules.parse` loads it.

    Args:
        data: A path, a `File`, a DataFrame, or anything with Arrow's stream interface.
        time: The column of the times, or two as "Date+Time", or "" for none. By default the data tells.
        per: The column or columns that tell the sensors apart, or [] for none. By default the data tells.
        time_format: How the times are written, if the data leaves doubt.
        zone: That of times with no offset. The default is UTC.
        progress: Whether long work shows it on standard error; by default, on a terminal and in a notebook.

    Raises:
        ValueError: The data cannot be read, has nothing to check, or lacks a column that was named.
    """

    def rules_for(settings: dict[str, Any]) -> str:
        columns = [per] if isinstance(per, str) else None if per is None else list(per)
        work = _native.Suggestion(settings, time, columns, time_format, zone)
        return wait_for(lambda _: work.rules(), work, None, progress)

    data = opened(data)
    if isinstance(data, File):
        return rules_for(native_settings(data, None))

    # The rules depend on how the cells are written, so a table takes the same way as a file.
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "table.csv")
        frame = frame_of(data)
        columns = [own for place, name in enumerate(frame.names) for own in _plain_columns(name, frame.column(place))]
        csv.write_csv(pa.Table.from_arrays([cells for _, cells in columns], [name for name, _ in columns]), path)
        return rules_for(native_settings(File(path), None) | {"name": "the table"})


def _plain_columns(name: str, cells: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    """A struct gives a column for each member, named by its path. A column that no field could read is left empty."""
    cells = _arrow.decoded(cells)
    kind = cells.type
    if pa.types.is_struct(kind):
        for member, own in zip(kind, cells.flatten(), strict=True):
            yield from _plain_columns(f"{name}.{member.name}", own)
    elif pa.types.is_timestamp(kind) and kind.tz is not None:
        yield name, cells.cast(pa.timestamp(kind.unit, "UTC"))
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        yield name, cells.cast(pa.float64()) if pa.types.is_floating(kind) else cells
    elif _arrow.is_text(kind) or pa.types.is_boolean(kind) or pa.types.is_temporal(kind):
        yield name, _arrow.as_text(cells)
    else:
        yield name, pa.chunked_array([pa.nulls(len(cells), pa.string())])
