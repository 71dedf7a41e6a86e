"""taxi.rules on a table that is already in memory, or for Spark in Parquet: frames.py infuse|duckdb|polars|spark DAY.csv

It prints each violation, and on standard error the seconds that the checking alone took.
"""

import os
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
import infuse
import polars as pl
import pyarrow as pa

HERE = Path(__file__).parent
RULES = HERE.parent / "taxi/taxi.rules"

# Each sets itself up, and returns the work to time. That returns what words its results.
Work = Callable[[], Callable[[], Iterable[str]]]


def links(events: pa.Table) -> Iterable[str]:
    for event in events.to_pylist():
        if event["event"] == "raised":
            yield event["constraint"] + "(VIOLATED,{" + ",".join("({variable},{id})".format(**bound) for bound in event["bindings"]) + "})"


def with_infuse(day: pl.DataFrame) -> Work:
    rules, table = infuse.Rules.load(RULES), day.to_arrow()

    def work() -> Callable[[], Iterable[str]]:
        events = infuse.check(rules, table).events
        return lambda: links(events)

    return work


def with_spark(day: pl.DataFrame) -> Work:
    import infuse.spark
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable, JAVA_HOME=os.environ.get("JAVA_HOME", f"{sys.prefix}/lib/jvm"))
    settings: dict[str, str | int | float | bool | None] = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.driver.memory": "4g"}
    session = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
    rules, folder = infuse.Rules.load(RULES), tempfile.TemporaryDirectory()
    day.with_row_index("id", 1).write_parquet(f"{folder.name}/day.parquet")

    def check(rows: int) -> pa.Table:
        frame = session.read.parquet(f"{folder.name}/day.parquet").where(f"id <= {rows}")
        return infuse.spark.check(rules, frame, "id", session.sparkContext.defaultParallelism).events.toArrow()

    check(len(day) // 20)  # a long job would not feel the JVM's start

    def work() -> Callable[[], Iterable[str]]:
        events = check(len(day))
        return lambda: links(events)

    return work


def with_duckdb(day: pl.DataFrame) -> Work:
    """taxi.sql, with its table loaded beforehand."""
    database = duckdb.connect()
    database.register("day", day.to_arrow())
    database.execute("CREATE TABLE fix AS SELECT epoch_ms(time) AS t, taxi, lon, lat, speed::INTEGER AS speed, status != 0 AS serving FROM day")
    script = re.sub(r"CREATE TABLE fix AS.*?;", "", (HERE / "taxi.sql").read_text(), flags=re.DOTALL)

    def work() -> Callable[[], Iterable[str]]:
        rows = [row for statement in database.extract_statements(script) for row in database.execute(statement).fetchall()]
        return lambda: (row[0] for row in rows if isinstance(row[0], str))

    return work


def inside(corners: list[tuple[float, float]]) -> pl.Expr:
    x, y, odd = pl.col("lon"), pl.col("lat"), pl.lit(False)
    for (ax, ay), (bx, by) in zip(corners, corners[-1:] + corners[:-1], strict=True):
        if ay != by:
            odd ^= ((y < ay) != (y < by)) & (ax - (ax - bx) * (ay - y) / (ay - by) < x)
    return odd


def spread(rows: pl.LazyFrame, name: str, low: pl.Expr, high: pl.Expr) -> pl.LazyFrame:
    return rows.with_columns(pl.int_ranges(low, high + 1).alias(name)).explode(name, empty_as_null=False)


def polars_queries(day: pl.DataFrame) -> dict[str, pl.LazyFrame]:
    """The plan of taxi.sql. Each gives the ids of v1, and of v2 if that is bound."""
    t, other_t, lon, lat, bucket = pl.col("t"), pl.col("t_right"), pl.col("lon"), pl.col("lat"), 100_000
    fixes = day.lazy().with_row_index("id", 1).with_columns(t=pl.col("time").dt.epoch("ms"))
    serving = fixes.filter(pl.col("status") != 0).select("id", "t", "taxi", "lon", "lat", "speed").collect().lazy()
    apart = ((lon - pl.col("lon_right")) ** 2 + (lat - pl.col("lat_right")) ** 2).sqrt()

    def grid(degrees: pl.Expr) -> pl.Expr:
        return (degrees * 200).floor().cast(pl.Int64)

    def both_ways(pairs: pl.LazyFrame) -> pl.LazyFrame:
        return pairs.select(v1=pl.concat_list("id", "id_right"), v2=pl.concat_list("id_right", "id")).explode("v1", "v2", empty_as_null=False)

    fast = spread(serving.filter(pl.col("speed") > 50 + pl.col("speed").min()), "slot", (t - 20_000) // bucket, (t + 20_000) // bucket)
    fast = spread(spread(fast, "x", grid(lon - 0.00101), grid(lon + 0.00101)), "y", grid(lat - 0.00101), grid(lat + 0.00101))
    near = fast.join(serving.with_columns(slot=t // bucket, x=grid(lon), y=grid(lat)), on=["slot", "x", "y"])
    same = spread(serving, "slot", (t - 48_000) // bucket, t // bucket).join(serving.with_columns(slot=t // bucket), on=["taxi", "slot"])
    queries = {
        "rule_00": fixes.filter(~(lon.is_between(112, 116) & lat.is_between(20, 24))).select(v1="id"),
        "rule_01": both_ways(near.filter(pl.col("speed") - pl.col("speed_right") > 50, (t - other_t).abs() < 20_000, pl.col("taxi") != pl.col("taxi_right"), apart <= 0.001)),
        "rule_1": both_ways(same.filter(pl.col("id_right") < pl.col("id"), t - other_t < 48_000, apart > 0.025)),
    }

    text = RULES.read_text()
    areas = {name: inside([(float(x), float(y)) for x, y in re.findall(r"\(([\d.]+), ([\d.]+)\)", corners)]) for name, corners in re.findall(r"pat_(\w) of.*\n.*\[(.*)\]", text)}
    placed, end = serving.select("id", "t", "taxi", **areas).collect().lazy(), day["time"].dt.epoch("ms")[-1]
    for name, here, never, there in re.findall(r"constraint (\w+): forall v1 in pat_(\w): (not )?exists v2 in pat_(\w)", text):
        witnesses = placed.filter(there).select("id", "t", "taxi")
        if never:
            probes = spread(witnesses, "slot", (t - 48_000) // bucket, (t + 48_000) // bucket)
            met = placed.filter(here).select("id", "t", "taxi", slot=t // bucket).join(probes, on=["taxi", "slot"])
            queries[name] = met.filter((t - other_t).abs() < 48_000).select(v1="id", v2="id_right")
            continue
        lone = placed.filter(pl.col(here) & ~pl.col(there)).select("id", "t", "taxi")
        lone = lone.join_asof(witnesses.rename({"t": "earlier"}), on="id", by="taxi", check_sortedness=False)
        lone = lone.join_asof(witnesses.rename({"t": "later"}), on="id", by="taxi", strategy="forward", check_sortedness=False)
        earlier = pl.col("earlier")
        queries[name] = lone.filter(earlier.is_null() | (earlier + 48_000 <= t) | ((earlier < t) & (earlier + 48_000 <= pl.col("later").fill_null(end)))).select(v1="id")
    return queries


def with_polars(day: pl.DataFrame) -> Work:
    def work() -> Callable[[], Iterable[str]]:
        queries = polars_queries(day)
        found = dict(zip(queries, pl.collect_all(queries.values()), strict=True))
        return lambda: (name + "(VIOLATED,{" + ",".join(f"({variable},{id})" for variable, id in row.items()) + "})" for name, rows in found.items() for row in rows.to_dicts())

    return work


def main(contender: str, path: str) -> None:
    day = pl.read_csv(path).with_columns(pl.col("time").str.to_datetime("%Y-%m-%d %H:%M:%S:%3f", time_unit="us")).rechunk()
    work = {"infuse": with_infuse, "duckdb": with_duckdb, "polars": with_polars, "spark": with_spark}[contender](day)
    start = time.perf_counter()
    results = work()
    print(f"checked in: {time.perf_counter() - start}", file=sys.stderr)
    print(*results(), sep="\n")


main(*sys.argv[1:])
