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
from pyspark.sql.pandas.types import to_arrow_type

from .. import _native
from .._sources import IdColumns, Source

_FIRST_TIME, _LAST_TIME = -62_167_219_200_000_000, 253_402_300_799_999_999  # the years 0 to 9999


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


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


@dataclass(frozen=True)
class Frame:
    """Its columns have names that no other frame has."""

    number: int
    source: Source
    rows: DataFrame
    given_id: str  # its column in the caller's frame

    @staticmethod
    def match(rules: _native.Rules, number: int, name: str, rows: DataFrame, id: IdColumns, warn: Callable[[str], None]) -> Frame:
        if not isinstance(rows, DataFrame):
            raise TypeError(f"{name} must be a Spark DataFrame, not {type(rows).__module__}.{type(rows).__name__}")
        source = Source.match(rules, name, pa.schema((field.name, _arrow_type(field.dataType)) for field in rows.schema), id, warn)
        if source.columns[-1] is None:
            raise ValueError(f"rows have no order in Spark, so {name} needs a column of ids; name it as in id={{{name!r}: 'column'}}")
        names = [None if column is None or pa.types.is_null(own.type) else f"c{number}_{own.name}" for column, own in zip(source.columns, source.schema, strict=False)]
        selected = rows.select(*(F.col(_quoted(str(column))).alias(new) for column, new in zip(source.columns, names, strict=True) if new))
        return Frame(number, replace(source, columns=names), selected, _quoted(source.columns[-1]))

    @property
    def id(self) -> str:
        return str(self.source.columns[-1])

    def value(self, place: int) -> Column:
        """Equal wherever the engine finds the fields equal, whatever the columns' types. A time is in microseconds."""
        name, kind = self.source.columns[place], self.source.fields[place].type
        spark_type = {"int": "long", "time": "long", "real": "double", "text": "string", "bool": "boolean"}[kind]
        if name is None:
            return F.lit(None).cast(spark_type)
        return _microseconds(name, self.rows.schema[name].dataType) if kind == "time" else F.col(name).try_cast(spark_type)

    def key(self, fields: list[str]) -> list[Column]:
        return [self.value([field.name for field in self.source.fields].index(name)) for name in fields]

    @property
    def time(self) -> Column:
        place = self.source.time_place
        return F.lit(None).cast("long") if self.source.managed or place is None else self.value(place)

    @property
    def is_sound(self) -> Column:
        """Whether the engine takes the row. One that it refuses must not move any clock."""
        tests = [F.col(self.id).isNotNull()]
        for place, (field, name, own) in enumerate(zip(self.source.fields, self.source.columns, self.source.schema, strict=False)):
            missing, fits = F.lit(True) if name is None else F.col(name).isNull(), F.lit(True)
            if name is not None and field.type == "time":
                fits = self.value(place).between(_FIRST_TIME, _LAST_TIME)
            elif name is not None and pa.types.is_floating(own.type):
                number = F.col(name).cast("double")
                missing |= F.isnan(number)
                fits = (F.abs(number) < float("inf")) if field.type == "real" else (number % 1 == 0) & (number >= -(2.0**63)) & (number < 2.0**63)
            tests.append(F.when(missing, field.optional).otherwise(fits))
        return reduce(operator.and_, tests)
