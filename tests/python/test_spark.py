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


def assert_as_on_one_machine(spark, rules, data, partitions, **options):
    expected = infuse.check(rules, data, "id", **options)
    frames = {name: spark.createDataFrame(table[::-1], from_arrow_schema(table.schema, prefer_timestamp_ntz=True)) for name, table in data.items()}
    found = infuse.spark.check(rules, frames, id="id", partitions=partitions, **options)
    for name in TABLES:
        assert bag(getattr(found, name).coalesce(2).toArrow()) == bag(getattr(expected, name)), name
    return expected, found


@pytest.mark.parametrize("partitions", [1, 7, 64])
def test_real_taxis(spark, night, partitions):
    frame = pd.read_csv(night).assign(time=lambda rows: pd.to_datetime(rows.time, format="%Y-%m-%d %H:%M:%S:%f", utc=True), id=lambda rows: rows.index + 1)
    rules = infuse.Rules.load(ROOT / "benchmarks/taxi/taxi.rules")
    expected, _ = assert_as_on_one_machine(spark, rules, {"Fix": pa.table(frame)}, partitions)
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
        assert sorted(found.clean()["R"].toArrow()["id"].to_pylist()) == expected.clean()["R"]["id"].to_pylist()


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


def test_what_cannot_be_done_is_refused_with_the_reason(spark):
    rules = infuse.Rules.parse("record R { at: time, v: real } context All of R keep all constraint c: forall a in All, b in All: a.v - b.v < 5")
    table = pa.table({"id": [1, 2], "at": [datetime(2026, 1, 1)] * 2, "v": [1, 9]})
    frame = spark.createDataFrame(table)
    with pytest.raises(ValueError, match="c: in no exact way.*All keeps records for any time"):
        infuse.spark.check(rules, frame, id="id")
    with pytest.raises(TypeError, match="column 'v' is of the type string"):
        infuse.spark.check(rules, frame.withColumn("v", frame.v.cast("string")), id="id")
    assert assert_as_on_one_machine(spark, rules, {"R": table}, 1)[0].events


def test_the_example(spark, capsys):
    runpy.run_path(str(ROOT / "examples/python/cluster.py"))["main"](spark)
    assert capsys.readouterr().out in (ROOT / "docs/spark.md").read_text()
