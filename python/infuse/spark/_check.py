"""Shares the rows out as the plan says, with one shuffle for each share of the constraints."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from .. import _native
from .._fields import checked_fields
from .._rules import Predicates, Rules, native_rules
from .._sources import tables_by_source
from ._flags import GivenFrame
from ._frames import Frame
from ._parts import Task, output_schema

_TRIES_FOR_EACH_PARTITION = 50


class _Share(NamedTuple):
    by: str
    constraints: list[int]
    keys: dict[str, list[str]]  # for each source that it needs
    overlap: int
    description: str


class _Survey(NamedTuple):
    span: tuple[int, int] | None
    quantiles: list[int]
    refused: dict[int, int]  # It counts the rows that have a refusal, by source.


class Result:
    """What `check` found, with the columns of `infuse.Result`, and in no order. They share one pass, which is cached until `unpersist`."""

    events: DataFrame
    alarms: DataFrame
    verdicts: DataFrame
    refusals: DataFrame

    def __init__(self, found: DataFrame, frames: Mapping[str, GivenFrame], is_named: bool) -> None:
        self._found, self._frames, self._is_named = found.persist(StorageLevel.MEMORY_AND_DISK), frames, is_named
        self.events, self.alarms, self.verdicts, self.refusals, self._flags = (found.where(found[name].isNotNull()).select(f"{name}.*") for name in found.columns)

    def clean(self) -> DataFrame | dict[str, DataFrame]:
        """The rows whose ids were neither refused, dropped nor withdrawn, with nulls for the values that failed a `check`. For a dict of frames, it is a dict."""
        lost = self.verdicts.select("record", "id").union(self.refusals.select("record", "id")).toDF("lost_record", "lost_id")
        frames = {}
        for name, given in self._frames.items():
            kept = given.rows.join(lost.where(lost.lost_record == name), given.id.eqNullSafe(lost.lost_id), "left_anti")
            frames[name] = given.emptied(kept, self._flags)
        return frames if self._is_named else frames.popitem()[1]

    def flags(self) -> DataFrame | dict[str, DataFrame]:
        """Every row, followed by `FIELD_flag` and `FIELD_tests` for each checked field. For a dict of frames, it is a dict."""
        frames = {name: given.flagged(self._flags) for name, given in self._frames.items() if given.checked}
        if not frames:
            raise ValueError("the rules have no 'check' of this data, so there are no flags")
        return frames if self._is_named else frames.popitem()[1]

    def unpersist(self) -> None:
        """Frees the cached results. Using them again checks the data again."""
        self._found.unpersist()


def _shares(rules: _native.Rules) -> list[_Share]:
    return [_Share(*share) for share in rules.shares()]


def _describe(rules: _native.Rules, shares: list[_Share]) -> str:
    names = rules.constraints()
    return "\n".join(f"{names[number]}: {text}" for number, text in sorted((number, share.description) for share in shares for number in share.constraints))


def explain(rules: Rules) -> str:
    """For people: how each constraint splits, or why it cannot."""
    return _describe(native_rules(rules), _shares(rules._native))


def _union(frames: list[DataFrame]) -> DataFrame:
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)


def _survey(frames: list[Frame], slices: int) -> _Survey:
    """One pass, from which the driver gets a few numbers."""
    rows = _union([frame.rows.select(F.when(frame.is_sound, frame.time).alias("time"), F.when(frame.has_refusal, frame.number).alias("refused")) for frame in frames])
    quantiles = F.percentile_approx("time", [share / slices for share in range(1, slices)], 10 * slices) if slices > 1 else F.lit(None)
    counts = [F.count_if(rows.refused == frame.number) for frame in frames]
    [(first, last, times, *refused)] = rows.agg(F.min("time"), F.max("time"), quantiles, *counts).head(1)
    return _Survey(None if first is None else (first, last), times or [], {number: count for number, count in enumerate(refused) if count})


def _cuts(survey: _Survey, overlap: int) -> list[int]:
    """No slice is shorter than the overlap, so no row goes to more than two."""
    cuts = [survey.span[0] if survey.span else 0]
    for time in survey.quantiles:
        if time - cuts[-1] > overlap:
            cuts.append(time)
    return cuts[1:]


def _slice_of(time: str, cuts: list[int], first: int = 0) -> str:
    """A binary search, as SQL."""
    if not cuts:
        return str(first)
    middle = len(cuts) // 2
    return f"IF({time} < {cuts[middle]}L, {_slice_of(time, cuts[:middle], first)}, {_slice_of(time, cuts[middle + 1 :], first + middle + 1)})"


@dataclass(frozen=True)
class _Job:
    session: SparkSession
    frames: list[Frame]  # with only their sound rows
    partitions: int

    def shared_out(self, share: _Share, cuts: list[int]) -> DataFrame:
        count = self.partitions if share.by == "key" else len(cuts) + 1
        frames = [frame for frame in self.frames if frame.source.name in share.keys]
        # The first part has work to do even if no row is for it.
        seed = self.session.range(1, numPartitions=1).select(F.lit(0).alias("part"), F.lit(-1).alias("source"), F.lit(None).cast("long").alias("time"))
        rows = _union([seed, *(self._with_parts(frame, share, cuts, count) for frame in frames)])
        # Each part has a partition to itself, so the sort can start with the time, which Spark compares far more quickly.
        return self._one_partition_for_each_part(rows, count).sortWithinPartitions("time", "source", *(frame.id for frame in frames))

    def _one_partition_for_each_part(self, rows: DataFrame, count: int) -> DataFrame:
        if hasattr(DataFrame, "repartitionById"):
            return rows.repartitionById(count, "part")

        # Spark 3.5 can only share rows out by a hash, so each part gets a number that hashes to its partition.
        numbers = self.session.range(_TRIES_FOR_EACH_PARTITION * count, numPartitions=1)
        found = {row[0]: row[1] for row in numbers.groupBy(F.pmod(F.hash("id"), F.lit(count))).agg(F.min("id")).collect()}
        assert len(found) == count
        return rows.repartition(count, F.expr(f"array({', '.join(f'{found[part]}L' for part in range(count))})[part]"))

    @staticmethod
    def _with_parts(frame: Frame, share: _Share, cuts: list[int], count: int) -> DataFrame:
        rows = frame.rows.withColumns({"source": F.lit(frame.number), "time": frame.time})
        if key := frame.key(share.keys[frame.source.name]):
            return rows.withColumn("part", F.pmod(F.xxhash64(*key), F.lit(count)).cast("int"))
        first, last = ("0", str(count - 1)) if frame.source.managed else (_slice_of("time", cuts), _slice_of(f"time + {share.overlap}L", cuts))
        return rows.withColumn("part", F.explode(F.sequence(F.expr(first), F.expr(last))))


def check(
    rules: Rules,
    frame: DataFrame | Mapping[str, DataFrame],
    id: str | Mapping[str, str],
    partitions: int | None = None,
    *,
    drain: bool = False,
    max_violations: int | None = _native.default_max_violations,
    predicates: Predicates | None = None,
    details: bool = False,
) -> Result:
    """Checks the rules on a cluster. It reads the times at once, and the rest when a result is first used.

    Args:
        frame: A DataFrame that gives the same rows each time it is read; or a dict of those, by record type or managed context.
        id: The column with the rows' ids, or a dict of those. Ids are unique in a frame, and settle the order among equal times.
        partitions: How many parts to check apart; by default `spark.sql.shuffle.partitions`. With 1, any rules will do.
        drain, max_violations, predicates, details: As for `infuse.check`. The limit is for each part.

    Raises:
        ValueError: A constraint cannot be split exactly, with the reason; or as for `infuse.check`.
        TypeError: A column has the wrong type.
    """
    native = native_rules(rules)
    notes = native.warnings()
    given = tables_by_source(native, frame, notes.append)
    frames = [Frame.match(rules, number, name, rows, id, notes.append) for number, (name, rows) in enumerate(given.items())]
    if not frames or (partitions is not None and partitions < 1):
        raise ValueError("there must be at least one frame, and one partition")
    session = frames[0].rows.sparkSession
    partitions = partitions or int(session.conf.get("spark.sql.shuffle.partitions") or 200)
    shares = _plan(native, frames, partitions)
    sources = [frame.source for frame in frames]
    _native.Run(native, [], dict(predicates or {}), threads=1)  # it raises for a predicate that is missing

    survey = _survey(frames, partitions if any(share.by == "time" for share in shares) else 1)
    schema = from_arrow_schema(output_schema(details))
    job = _Job(session, [replace(own, rows=own.rows.where(own.is_sound)) if own.number in survey.refused else own for own in frames], partitions)
    found = []
    for share in shares:
        cuts = _cuts(survey, share.overlap) if share.by == "time" else []
        task = Task(rules, share.constraints, sources, dict(predicates or {}), survey.span, cuts, drain, details, max_violations)
        found.append(job.shared_out(share, cuts).mapInArrow(task.check, schema))
    for number, count in survey.refused.items():
        own = frames[number]
        if own.source.managed:
            raise ValueError(f"cannot load {own.source.name}: {count:,} of its rows lack an id or have a bad value")
        notes.append(f"{count:,} of the rows of {own.source.name} cannot be checked in full; see `refusals`")
        found.append(own.rows.where(own.has_refusal).withColumn("source", F.lit(number)).mapInArrow(task.refuse, schema))
    notes += [f"{source.name}: {note}" for source in sources for note in source.notes]
    for note in notes + ["the data holds no records"] * (survey.span is None):
        warnings.warn(note, stacklevel=2)
    by_name = {name: GivenFrame(rows, own, checked_fields(native, name)) for (name, rows), own in zip(given.items(), frames, strict=True)}
    return Result(_union(found), by_name, isinstance(frame, Mapping))


def _plan(rules: _native.Rules, frames: list[Frame], partitions: int) -> list[_Share]:
    for frame in frames:
        if not frame.source.managed and frame.source.time_place is None:
            raise ValueError(f"{frame.source.name} has no time, and rows have no order in Spark")
    shares = _shares(rules)
    if partitions == 1 or not shares:
        return [_Share("time", list(range(len(rules.constraints()))), {frame.source.name: [] for frame in frames}, 0, "")]
    if whole := [share for share in shares if share.by == "nothing"]:
        raise ValueError(f"these rules cannot be split exactly, and need partitions=1:\n{_describe(rules, whole)}")
    return shares
