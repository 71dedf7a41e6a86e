"""Joins the flags that are not good to the caller's rows."""

from __future__ import annotations

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from .._flags import FAIL, GOOD
from ._frames import Frame, quoted


@dataclass(frozen=True)
class GivenFrame:
    """One of the caller's frames."""

    rows: DataFrame
    frame: Frame
    checked: list[str]

    @property
    def id(self) -> Column:
        return self.rows[self.frame.given_id].cast("string")

    def flagged(self, found: DataFrame) -> DataFrame:
        joined = self._joined(self.rows, found)
        added = {}
        for number, field in enumerate(self.checked):
            added[f"{field}_flag"] = F.coalesce(joined[_column_of(number)]["flag"], F.lit(GOOD)).cast("byte")
            added[f"{field}_tests"] = F.coalesce(joined[_column_of(number)]["tests"], F.lit(""))
        return self._without_joined(joined.withColumns(added))

    def emptied(self, rows: DataFrame, found: DataFrame) -> DataFrame:
        """`rows` are some of its own."""
        if not self.checked:
            return rows

        joined = self._joined(rows, found.where(found.flag == FAIL))
        for number, field in enumerate(self.checked):
            for name, *path in self.frame.given_columns.get(field, []):
                kept = F.when(F.col(_column_of(number)).isNull(), F.col(quoted(name, *path)))
                joined = joined.withColumn(name, F.col(quoted(name)).withField(quoted(*path), kept) if path else kept)
        return self._without_joined(joined)

    def _joined(self, rows: DataFrame, found: DataFrame) -> DataFrame:
        """It adds a struct for each checked field, which is null where nothing was found."""
        own = found.where(found.record == self.frame.source.name)
        structs = [F.max(F.when(own.field == field, F.struct("flag", "tests"))).alias(_column_of(number)) for number, field in enumerate(self.checked)]
        by_id = own.groupBy(own.id.alias(_ID)).agg(*structs)
        return rows.join(by_id, F.coalesce(self.id, F.lit(_NO_ID)) == by_id[_ID], "left")

    def _without_joined(self, rows: DataFrame) -> DataFrame:
        return rows.drop(_ID, *map(_column_of, range(len(self.checked))))


_ID = "__infuse_id"

# A row with no id is refused under this one.
_NO_ID = "false"


def _column_of(number: int) -> str:
    return f"__infuse_flag_{number}"
