"""Data that is given by its path."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import pyarrow as pa

from ._choices import number_of


@dataclass(frozen=True)
class File:
    """A file of CSV, JSON or line protocol, with what neither its content nor the rule file tells. Each option is the command's of that name."""

    path: str | os.PathLike[str]
    _: KW_ONLY
    format: Literal["csv", "tsv", "json", "influx"] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool = True
    decimal: str | None = None
    columns: Sequence[str] = ()
    records: str | None = None

    def __post_init__(self) -> None:
        for name, character in [("delimiter", self.delimiter), ("decimal", self.decimal)]:
            if character is not None and (len(character) != 1 or not character.isascii()):
                raise ValueError(f"{name} must be one ASCII character, not {character!r}")
        if isinstance(self.columns, str):
            raise TypeError("columns must be a list of names, not one str")


def name_of(path: str | os.PathLike[str]) -> str:
    return os.fsencode(path).decode(errors="replace")


def native_settings(file: File, id_name: str | None) -> dict[str, Any]:
    return {
        "path": os.fsencode(os.path.abspath(file.path)),
        "name": name_of(file.path),
        "format": None if file.format is None else number_of("format", file.format, ["csv", "tsv", "json", "influx"]),
        "encoding": file.encoding or "",
        "delimiter": file.delimiter,
        "quotes": bool(file.quotes),
        "decimal": file.decimal,
        "columns": list(file.columns),
        "records": file.records or "",
        "id": id_name,
    }


def open_path(path: str | os.PathLike[str]) -> File | pa.RecordBatchReader:
    """Parquet and Arrow's own files are told by their first bytes. A folder is a Parquet data set."""
    start = b""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            start = file.read(6)
    if start == b"ARROW1":
        batches = pa.ipc.open_file(pa.OSFile(os.fspath(path)))
        return pa.RecordBatchReader.from_batches(batches.schema, map(batches.get_batch, range(batches.num_record_batches)))
    if start.startswith(b"PAR1") or os.path.isdir(path):
        # It is slow to import.
        from pyarrow import dataset

        return dataset.dataset(os.path.abspath(path), format="parquet", partitioning="hive").scanner().to_reader()
    return File(path)
