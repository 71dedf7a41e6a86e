"""Flags and emptied values, for every kind of input."""

import random
from datetime import datetime, timedelta

import infuse
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

TEXT = """record Reading per site { at: time, site: text, temp: real?, count: int? }
check Reading.temp { range: -1 <= value <= 22, spike suspect: abs(value - median(value around 2min)) < 5 }
check Reading.count { rises: step(value) >= 0 }"""
RULES = infuse.Rules.parse(TEXT)

START = datetime(2026, 1, 1)
ROWS = {
    "at": [START + timedelta(minutes=minute) for minute in [4, 0, 1, 2, 3, 0]],
    "site": ["weir"] * 5 + ["mill"],
    "temp": [10.0, 10.0, 99.0, 11.0, 22.0, None],
    "count": [9, 5, 6, 2, 7, 1],
    "note": list("abcdef"),
}
FLAGS = {
    "temp_flag": [1, 1, 4, 1, 3, 9],
    "temp_tests": ["", "", "range spike", "", "spike", ""],
    "count_flag": [1, 2, 1, 4, 1, 2],
    "count_tests": ["", "", "", "rises", "", ""],
}
CLEAN = {"temp": [10.0, 10.0, None, 11.0, 22.0, None], "count": [9, 5, 6, None, 7, 1]}


@pytest.mark.parametrize("kind", ["arrow", "pandas", "polars", "csv", "json", "parquet"])
def test_flags_line_up_with_the_rows_and_failed_values_are_null(kind, tmp_path):
    frame = pl.DataFrame(ROWS)
    if kind in ["csv", "json", "parquet"]:
        data = tmp_path / f"data.{kind}"
        {"csv": frame.write_csv, "json": frame.write_ndjson, "parquet": frame.write_parquet}[kind](data)
    else:
        data = {"arrow": pa.table(ROWS), "pandas": pd.DataFrame(ROWS), "polars": frame}[kind]
    result = infuse.check(RULES, data)
    assert result.flags().select(list(FLAGS)).to_pydict() == FLAGS
    assert result.clean().select(list(CLEAN)).to_pydict() == CLEAN


def test_flags_and_clean_rows_of_a_pandas_frame_keep_its_labels():
    frame = pd.DataFrame(ROWS, index=list("uvwxyz"))
    result = infuse.check(RULES, frame)
    assert frame.join(result.flags().to_pandas()).loc["w", "temp_tests"] == "range spike"
    assert result.clean().to_pandas().loc["x"].isna().tolist() == [False, False, False, True, False]
    assert frame.loc["w", "temp"] == 99


def test_a_refused_row_is_not_evaluated():
    flags = infuse.check(RULES, pa.table(ROWS | {"site": ["weir"] * 5 + [None]})).flags()
    assert (flags["count_flag"][5].as_py(), flags["temp_flag"][5].as_py()) == (2, 2)


def test_a_nested_value_is_emptied():
    rules = infuse.Rules.parse('record R { at: time, t: real? from "probe.t" } check R.t { range: value < 22 }')
    table = pa.table({"at": ROWS["at"][:2], "probe": [{"t": 99.0, "volts": 3}, {"t": 9.0, "volts": 4}]})
    assert infuse.check(rules, table).clean()["probe"].to_pylist() == [{"t": None, "volts": 3}, {"t": 9.0, "volts": 4}]


def test_rules_with_no_check_have_no_flags():
    with pytest.raises(ValueError, match="no 'check'"):
        infuse.check(infuse.Rules.parse("record R { temp: real? } constraint c: forall r in R: r.temp < 5"), pa.table(ROWS)).flags()


def test_a_verdict_of_a_checker_has_flags():
    checker = infuse.Checker(infuse.Rules.parse("record R { x: real } check R.x { low: value < 5 }"), passed=True)
    assert checker.push("R", {"x": 9}).verdicts[0]["flags"] == {"x": {"flag": 4, "tests": ["low"]}}


@pytest.mark.parametrize("timeouts", [[timedelta(seconds=90), timedelta(hours=1)], [90, 3600], [90.0, 3600.0], ["90s", "1h"]])
def test_a_column_of_durations(timeouts):
    rules = infuse.Rules.parse("record R { timeout: duration } check R.timeout { short: value <= 90s }")
    for table in [pa.table({"timeout": timeouts}), pd.DataFrame({"timeout": timeouts}), pl.DataFrame({"timeout": timeouts})]:
        assert infuse.check(rules, table).flags()["timeout_flag"].to_pylist() == [1, 4]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_spark_splits_by_series_and_has_the_same_flags(spark):
    import infuse.spark

    draw = random.Random(1)
    rows = [
        {"id": number, "at": START + timedelta(seconds=20 * number), "site": draw.choice("abcdefg"), "temp": draw.choice([None, 10.0, 11.0, 18.0, 40.0]), "count": number + draw.randrange(20)}
        for number in range(300)
    ]
    assert [way for way, *_ in RULES._native.shares()] == ["key"]
    expected = infuse.check(RULES, pa.Table.from_pylist(rows), "id")
    frame = spark.createDataFrame(rows[::-1], "id long, at timestamp_ntz, site string, temp double, count long")
    found = infuse.spark.check(RULES, frame, id="id", partitions=5)

    def columns(result, names):
        collected = result.orderBy("id").collect()
        return {name: [row[name] for row in collected] for name in names}

    assert columns(found.flags(), FLAGS) == expected.flags().to_pydict()
    assert columns(found.clean(), CLEAN) == expected.clean().select(list(CLEAN)).to_pydict()
    assert found.alarms.count() == len(expected.alarms) > 10


def test_each_row_of_a_long_table_gets_its_own_flags():
    rules = infuse.Rules.parse("record Reading { at: time, temp: real? } check Reading.temp { range: value < 22 }")
    temps = [None if row % 500 < 40 else 99.0 if row % 777 == 0 else 10.0 for row in range(20_000)]
    table = pa.table({"at": [START + timedelta(seconds=row) for row in range(len(temps))], "temp": temps})
    expected = [9 if temp is None else 4 if temp == 99 else 1 for temp in temps]
    assert infuse.check(rules, table).flags()["temp_flag"].to_pylist() == expected
