"""The caller's DataFrames, as Spark must see them to share their rows out."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from .. import _columns, _native
from .._frames import ArrowFrame
from .._rules import Rules
from .._sources import IdColumns, Source
from .._tables import FIELD_TYPES
from ._parsing import Parsing, parsed_names

_FIRST_TIME, _LAST_TIME = -62_167_219_200_000_000, 253_402_300_799_999_999  # the years 0 to 9999


def quoted(*path: str) -> str:
    return ".".join("`" + name.replace("`", "``") + "`" for name in path)


def _arrow_type(kind: T.DataType) -> pa.DataType:
    try:
        return to_arrow_type(kind)
    except TypeError:  # it only matters if a field wants it
        return pa.binary()


def _microseconds(column: str, kind: T.DataType) -> Column:
    """Whatever the session's zone, a date and a time with none are in UTC."""
    if isinstance(kind, T.DateType):
        return F.unix_date(column).cast("long") * 86_400_000_000
    if isinstance(kind, T.TimestampNTZType):
        return F.expr(f"({column} - TIMESTAMP_NTZ'1970-01-01 00:00:00') div INTERVAL '0.000001' SECOND")
    return F.unix_micros(F.col(column).cast("timestamp"))


class _Outline(ArrowFrame):
    """The names and types of a DataFrame's columns, and on demand its first rows."""

    def __init__(self, rows: DataFrame) -> None:
        super().__init__(pa.Table.from_batches([], pa.schema((field.name, _arrow_type(field.dataType)) for field in rows.schema)), has_all_rows=False)
        self._all = rows

    def sample(self) -> list[list[str]]:
        rows = self._all.toDF(*map(str, range(len(self.names))))
        texts = rows.select(*(F.col(quoted(name)).cast("string") for name in rows.columns))
        return [[cell or "" for cell in row] for row in texts.head(_native.sample_rows)]


@dataclass(frozen=True)
class Frame:
    """Its columns have names that no other frame has, and those that need it have been parsed."""

    number: int
    source: Source
    rows: DataFrame
    given_id: str  # its column in the caller's frame
    given_columns: dict[str, list[tuple[str, ...]]]  # For each field, each is a column of the caller's frame and a path within that.

    @staticmethod
    def match(rules: Rules, number: int, name: str, rows: DataFrame, id: IdColumns, warn: Callable[[str], None]) -> Frame:
        if not isinstance(rows, DataFrame):
            raise TypeError(f"{name} must be a Spark DataFrame, not {type(rows).__module__}.{type(rows).__name__}")
        source = Source.match(rules._native, name, _Outline(rows), id, warn)
        if not source.columns[-1]:
            raise ValueError(f"rows have no order in Spark, so {name} needs a column of ids; name it as in id={{{name!r}: 'column'}}")
        _require_forms_of_times(source)

        def given_name(column: _columns.Column) -> str:
            return quoted(rows.columns[int(column.key)], *column.path)

        selection, renamed = [], []
        for place, own in enumerate(source.columns):
            names = [] if pa.types.is_null(source.types[place]) else [f"c{number}_{place}_{part}" for part in range(len(own))]
            selection += [F.col(given_name(column)).alias(new) for column, new in zip(own, names, strict=False)]
            renamed.append([_columns.Column(new) for new in names])
        given_id = given_name(source.columns[-1][0])
        given_columns = {field.name: [(rows.columns[int(column.key)], *column.path) for column in own] for field, own in zip(source.fields, source.columns, strict=False)}
        source = replace(source, columns=renamed)
        return Frame(number, source, _parsed(rules, source, rows.select(*selection)), given_id, given_columns)

    @property
    def id(self) -> str:
        return str(self.source.columns[-1][0].key)

    def _name(self, place: int) -> str | None:
        if place in self.source.parsed:
            return parsed_names(self.source, place).values
        return str(self.source.columns[place][0].key) if self.source.columns[place] else None

    def _cast(self, place: int) -> Column:
        name, kind = self._name(place), self.source.fields[place].type
        spark_type = {"int": "long", "time": "long", "real": "double", "text": "string", "bool": "boolean", "duration": "interval day to second"}[kind]
        if name is None:
            return F.lit(None).cast(spark_type)
        return _microseconds(name, self.rows.schema[name].dataType) if kind == "time" else F.expr(f"try_cast({name} as {spark_type})")

    def _is_missing(self, place: int) -> Column:
        """A cell that could not be parsed counts too."""
        name, field = self._name(place), self.source.fields[place]
        if name is None:
            return F.lit(True)
        tests = [F.col(name).isNull()]
        if field.type in ("int", "real"):
            number = F.col(name).cast("double")
            tests += [F.isnan(number), *(number == missing for missing in field.missing_numbers)]
        elif field.type == "text":
            tests += [self._cast(place) == missing for missing in field.missing_words]
        return reduce(operator.or_, tests)

    def _is_bad(self, place: int) -> Column:
        """Whether the cell holds something that is no value of the field."""
        name, field = self._name(place), self.source.fields[place]
        fits = F.lit(True)
        if name is not None and field.type == "time":
            fits = self._cast(place).between(_FIRST_TIME, _LAST_TIME)
        elif name is not None and place not in self.source.parsed and pa.types.is_floating(self.source.types[place]):
            number = F.col(name).cast("double")
            fits = (F.abs(number) < float("inf")) if field.type == "real" else (number % 1 == 0) & (number >= -(2.0**63)) & (number < 2.0**63)
        is_bad = ~self._is_missing(place) & ~fits
        return is_bad | F.col(parsed_names(self.source, place).faults).isNotNull() if place in self.source.parsed else is_bad

    def value(self, place: int) -> Column:
        """Equal wherever the engine finds the fields equal, whatever the columns' types. A time is in microseconds."""
        return F.when(~self._is_missing(place) & ~self._is_bad(place), self._cast(place))

    def key(self, fields: list[str]) -> list[Column]:
        return [self.value([field.name for field in self.source.fields].index(name)) for name in fields]

    @property
    def time(self) -> Column:
        place = self.source.time_place
        return F.lit(None).cast("long") if self.source.managed or place is None else self.value(place)

    @property
    def is_sound(self) -> Column:
        """Whether the engine takes the row. One that it refuses must not move any clock."""
        required = [place for place, field in enumerate(self.source.fields) if not field.optional]
        return reduce(operator.and_, (self.value(place).isNotNull() for place in required), F.col(self.id).isNotNull())

    @property
    def has_refusal(self) -> Column:
        """Whether the engine refuses the row, or one of its optional values."""
        optional = [place for place, field in enumerate(self.source.fields) if field.optional]
        return reduce(operator.or_, map(self._is_bad, optional), ~self.is_sound)


def _require_forms_of_times(source: Source) -> None:
    """Each executor would settle the form from the rows that it has, and they could disagree."""
    for place in source.parsed:
        field = source.fields[place]
        if field.type == "time" and not field.has_form and not pa.types.is_timestamp(source.types[place]):
            what = "a date and a clock in two columns" if len(source.columns[place]) > 1 else "texts or numbers"
            raise TypeError(f"{source.name}: the field {field.name!r} is read from {what}, so in Spark the rule file must give its format or its unit")


def _parsed(rules: Rules, source: Source, rows: DataFrame) -> DataFrame:
    if not source.parsed:
        return rows
    raw = {column.key for place in source.parsed for column in source.columns[place]}
    fields = [field for field in rows.schema if field.name not in raw]
    kept = [field.name for field in fields]
    for place in source.parsed:
        values, faults = parsed_names(source, place)
        fields += [T.StructField(values, from_arrow_type(FIELD_TYPES[source.fields[place].type])), T.StructField(faults, T.StringType())]
    return rows.mapInArrow(Parsing(rules, source, kept).parse, T.StructType(fields))
