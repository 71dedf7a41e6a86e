import runpy
from datetime import date, datetime
from decimal import Decimal

import infuse
import infuse.spark
import pandas as pd
import pyarrow as pa
import pytest
from conftest import ROOT
from pyspark.sql.pandas.types import from_arrow_schema
from scenarios import Generator, bag, links

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TABLES = ["events", "alarms", "verdicts", "refusals"]


def spark_frame(spark, table):
    """Spark 3.5 takes no Arrow table. A time with no zone stays as it is written."""
    return spark.createDataFrame(table.to_pylist(), from_arrow_schema(table.schema, prefer_timestamp_ntz=True))


def arrow_table(frame):
    return pa.Table.from_pylist([row.asDict(recursive=True) for row in frame.coalesce(2).collect()])


def assert_as_on_one_machine(spark, rules, data, partitions, **options):
    expected = infuse.check(rules, data, "id", **options)
    frames = {name: spark_frame(spark, table[::-1]) for name, table in data.items()}
    found = infuse.spark.check(rules, frames, id="id", partitions=partitions, **options)
    for name in TABLES:
        assert bag(arrow_table(getattr(found, name))) == bag(getattr(expected, name)), name
    return expected, found


@pytest.mark.parametrize("partitions", [1, 7, 64])
def test_real_taxis(spark, night, partitions):
    frame = pd.read_csv(night).assign(time=lambda rows: pd.to_datetime(rows.time, format="%Y-%m-%d %H:%M:%S:%f", utc=True), id=lambda rows: rows.index + 1)
    rules = infuse.Rules.load(ROOT / "benchmarks/taxi/taxi.rules")
    table = pa.table(frame.drop(columns="time")).append_column("time", pa.array(frame.time, pa.timestamp("us", "UTC")))
    expected, _ = assert_as_on_one_machine(spark, rules, {"Fix": table}, partitions)
    assert links(expected.events) == set(night.with_suffix(".expected").read_text().splitlines())


@pytest.mark.parametrize("partitions, seed", [(1, 3), (7, 6), (64, 4)])
def test_random_rules(spark, partitions, seed):
    """A job is slow to start, so it has many constraints, in few shares."""
    generator = Generator(seed)
    text = generator.declarations() + "constraint high: forall a in Now: a.jump < 3 alarm up on high per a.k for 1s\n"
    for number in range(150):
        more = text + generator.constraint(f"c{number}")
        try:
            ways = [way for way, *_ in infuse.Rules.parse(more)._native.shares()]
        except infuse.LoadError:
            continue
        text = more if "nothing" not in ways and ways.count("key") <= (1 if partitions == 64 else 3) else text
    assert all(part in text for part in ["(w in", "exists"])
    expected, found = assert_as_on_one_machine(spark, infuse.Rules.parse(text), generator.data(200), partitions, drain=seed % 2 == 0)
    assert len(expected.events) > 100 and expected.alarms and expected.refusals
    if partitions == 7:
        assert expected.verdicts
        assert sorted(arrow_table(found.clean()["R"])["id"].to_pylist()) == expected.clean()["R"]["id"].to_pylist()


def test_columns_of_every_kind(spark):
    """The session's zone skips 02:30 on that day, and times with no zone must not."""
    rules = infuse.Rules.parse("""record A { at: time, n: int, s: text, x: real?, gone: text? } record B { at: time, n: int }
        context Day of B keep 1d extern predicate big(a: A)
        constraint c: forall a in A, b in Day where a.n == b.n: not big(a)""")
    a = pa.table({"id": ["x", "y", None, "z", "w"], "at": [datetime(2026, 3, 8, hour, 30, 0, 7) for hour in [1, 2, 2, 2, 2]], "n": [1.0, 2, 2, 2.5, 1e30],
                  "s": [7] * 5, "x": [Decimal("0.3")] * 5, "a.b`": [[1]] * 5})
    b = pa.table({"id": [1, 2], "At": [date(2026, 3, 8)] * 2, "n": pa.array([1, 2], pa.int8())})
    expected, _ = assert_as_on_one_machine(spark, rules, {"A": a, "B": b}, 3, predicates={"big": lambda a: a.x == 0.3 and a.s == "7"}, details=True)
    assert (len(expected.events), len(expected.refusals)) == (4, 3)
    assert_as_on_one_machine(spark, rules, {"A": a[:0], "B": b[:0]}, 2, predicates={"big": bool})


def test_the_declarations_of_the_rule_file(spark):
    rules = infuse.Rules.parse("""record A {
          at: time from "Date+Time" format "%d.%m.%y %H:%M" zone "Europe/Berlin"
          k: int? missing 0, v: real from "payload.temp" missing -99.9, w: real? missing "MM", lit: bool?, n: int?
        }
        context Now of A keep last 2 per k
        constraint near: forall a in Now, b in Now where a.k == b.k: a.v - b.v < 5
        constraint dark: forall a in Now: not a.lit or a.w < a.n""")
    table = pa.table({
        "id": range(8), "Date": ["01.07.26"] * 7 + ["?"], "Time": [f"12:0{minute}" for minute in range(8)], "k": [1, 0, 1, 1.5, 1, None, 1, 1],
        "payload": pa.array([{"temp": v} for v in [1, 9, -99.9, 20, 30, 1, 2, 3]], pa.struct({"temp": pa.float32()})),
        "w": ["1", "MM", "3", "4", "ERR", "6", "7", "8"], "lit": [1, 1, 0, 2, 1, 1, 1, 0],
        "n": pa.array([Decimal(n) for n in [0, 1, 2, 3, 4, 10**19, 6, 7]], pa.decimal128(38, 0)),
    })
    expected, _ = assert_as_on_one_machine(spark, rules, {"A": table}, 3)
    assert (expected.summary.violations, expected.summary.refused, expected.summary.refused_values) == (4, 6, 4)


def test_times_that_only_the_order_of_rows_could_settle_are_refused(spark):
    frame = spark_frame(spark, pa.table({"id": [1, 2], "at": [datetime(2026, 10, 25, hour, 30) for hour in [1, 2]], "day": [date(2026, 1, 1)] * 2, "clock": ["10:00"] * 2}))
    found = infuse.spark.check(infuse.Rules.parse('record R { at: time zone "Europe/Berlin" } constraint c: forall r in R: false'), frame, id="id")
    assert [(row.id, "twice" in row.message) for row in found.refusals.collect()] == [("2", True)]
    with pytest.raises(TypeError, match="a date and a clock in two columns, so in Spark the rule file must give its format"):
        infuse.spark.check(infuse.Rules.parse("record R { day: time } constraint c: forall r in R: false"), frame, id="id")


def test_what_cannot_be_done_is_refused_with_the_reason(spark):
    rules = infuse.Rules.parse("record R { at: time, v: real } context All of R keep all constraint c: forall a in All, b in All: a.v - b.v < 5")
    table = pa.table({"id": [1, 2], "at": [datetime(2026, 1, 1)] * 2, "v": [1, 9]})
    frame = spark_frame(spark, table)
    with pytest.raises(ValueError, match="c: in no exact way.*All keeps records for any time"):
        infuse.spark.check(rules, frame, id="id")
    with pytest.raises(TypeError, match="column 'v' is of the type string"):
        infuse.spark.check(rules, frame.withColumn("v", frame.v.cast("string")), id="id")
    assert assert_as_on_one_machine(spark, rules, {"R": table}, 1)[0].events


def test_the_example(spark, capsys):
    runpy.run_path(str(ROOT / "examples/python/cluster.py"))["main"](spark)
    assert capsys.readouterr().out in (ROOT / "docs/spark.md").read_text()
