"""`infuse.suggest` gives the command's rules, and they run on the data that they came from."""

import infuse
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest


@pytest.fixture
def frame():
    draw = np.random.default_rng(1)
    times = pd.date_range("2026-04-03", periods=400, freq="min", tz="Europe/Berlin").repeat(2)
    celsius = np.round(np.tile([20.0, -18.0], 400) + draw.normal(0, 0.2, 800), 2)
    celsius[301], celsius[500] = 60, -9999
    return pd.DataFrame({"at": times, "room": ["hall", "freezer"] * 400, "Air Temp (C)": celsius})


def without_comments(text):
    return [line for line in text.splitlines() if not line.startswith("#")]


def test_every_kind_of_table_gives_the_rules_of_its_file(frame, tmp_path):
    frame.to_csv(tmp_path / "rooms.csv", index=False)
    frame.to_parquet(tmp_path / "rooms.parquet")
    expected = without_comments(infuse.suggest(tmp_path / "rooms.csv"))
    assert '  Air_Temp: real? from "Air Temp (C)" missing -9999,' in expected
    assert "record Reading per room {" in expected
    for data in [frame, frame.set_index("at"), pl.from_pandas(frame), pa.table(frame), tmp_path / "rooms.parquet"]:
        assert without_comments(infuse.suggest(data)) == expected


def test_the_rules_find_the_fault_in_the_frame(frame):
    flags = infuse.check(infuse.Rules.parse(infuse.suggest(frame)), frame).flags()["Air_Temp_flag"].to_pylist()
    assert [row for row, flag in enumerate(flags) if flag in (4, 9)] == [301, 500]


def test_nested_and_unreadable_columns(frame):
    table = pa.table({"at": frame["at"], "room": frame["room"], "body": [{"temp": value} for value in frame["Air Temp (C)"]], "raw": [[1, 2]] * 800})
    text = infuse.suggest(table)
    assert 'body_temp: real? from "body.temp"' in text and "'raw' is left out" in text
    assert infuse.check(infuse.Rules.parse(text), table).summary.all_checked


def test_hints_and_mistakes(frame):
    assert "record Reading {" in infuse.suggest(frame, per=[])
    assert ": time" not in infuse.suggest(frame, time="", per="room")
    with pytest.raises(ValueError, match="no column 'rom'; did you mean 'room'"):
        infuse.suggest(frame, per="rom")
    with pytest.raises(TypeError, match="is no table"):
        infuse.suggest([1, 2])
