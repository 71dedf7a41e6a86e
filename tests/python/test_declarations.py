"""A table is read as the rule file says, and as the command would read the same cells."""

import io
from datetime import date, datetime, time, timedelta, timezone

import infuse
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from reading import column, read, refused

AIR = """at: time from "Date+Time" format "%d.%m.%y %H:%M" zone "Europe/Berlin"
    celsius: real? from "AirTC" or "payload.temp" missing [-9999, "MM"]
    waves: real? missing 99"""
AIR_CSV = "Date,Time,AirTC,waves\n01.07.26,12:00,21.5,99\n01.07.26,12:10,MM,1.5\n01.07.26,12:20,-9999,2\n01.07.26,12:30,99,99\n"


def utc(*parts):
    return datetime(*parts, tzinfo=timezone.utc)


def test_a_file_and_its_frames_read_alike(tmp_path):
    (tmp_path / "air.csv").write_text(AIR_CSV)
    expected = [{"at": utc(2026, 7, 1, 10, 10 * row), "celsius": celsius, "waves": waves} for row, (celsius, waves) in enumerate([(21.5, None), (None, 1.5), (None, 2), (99, None)])]
    by_pandas = pd.read_csv(io.StringIO(AIR_CSV))
    for data in [tmp_path / "air.csv", by_pandas, pl.read_csv(AIR_CSV.encode())]:
        assert read(AIR, data)[0] == expected
    assert read(AIR, pa.table(by_pandas).to_reader(1), sort=False)[0] == expected


def test_a_path_leads_into_a_struct():
    rows = {"payload": [{"temp": 1.5}, None, {"temp": -9999}]}
    for data in [pa.table(rows), pd.DataFrame(rows), pl.DataFrame(rows, strict=False)]:
        assert column('celsius: real? from "AirTC" or "payload.temp" missing -9999', data, "celsius") == [1.5, None, None]


@pytest.mark.parametrize("declaration, cells", [
    ("", [1775232000, 1775232060]),
    ("", [1775232000.0, 1775232060.0]),
    ("", ["2026-04-03T16:00:00Z", "2026-04-03T18:01+02:00"]),
    ("", [202604031600, 202604031601]),
    ("unit ms", [1775232000000, 1775232060000]),
    ("unit ns", pa.array([1775232000 * 10**9, 1775232060 * 10**9], pa.uint64())),
    ('format "%d/%m/%Y %H:%M"', pa.array(["03/04/2026 16:00", "03/04/2026 16:01"]).dictionary_encode()),
    ('zone "Europe/Berlin"', [datetime(2026, 4, 3, 18, 0), datetime(2026, 4, 3, 18, 1)]),
    ('zone "Europe/Berlin"', [utc(2026, 4, 3, 16, 0), utc(2026, 4, 3, 16, 1)]),
], ids=str)
def test_times_of_any_kind(declaration, cells):
    assert column(f"at: time {declaration}", pa.table({"at": cells})[::-1], "at") == [utc(2026, 4, 3, 16, 0), utc(2026, 4, 3, 16, 1)]


def test_the_form_of_a_time_is_settled_from_all_its_rows():
    table = pa.Table.from_batches(pa.table({"at": ["01/03/2021", "02/03/2021", "20/03/2021"]}).to_batches(1))
    seen, result = read("at: time", table)
    assert [record["at"].day for record in seen] == [1, 2, 20]
    assert "'%d/%m/%Y', the only form" in result.summary.notes[0]
    for cells in [["01/03/2021", "02/03/2021"], [2018091500, 2018091501], [1775232000000, float("inf")]]:
        seen, result = read("at: time", pa.table({"at": cells}))
        assert (seen, result.summary.status, len(result.refusals)) == ([], 2, 2)


def test_the_hour_that_the_clocks_repeat_is_read_by_the_order_of_the_rows():
    times = pd.date_range("2026-10-24 23:00", periods=12, freq="20min", tz="UTC")
    assert column('at: time zone "Europe/Berlin"', pd.DataFrame({"at": times.tz_convert("Europe/Berlin").tz_localize(None)}), "at") == list(times)


@pytest.mark.parametrize("dates", [["2026-04-03"] * 2, [date(2026, 4, 3)] * 2, [datetime(2026, 4, 3)] * 2], ids=str)
@pytest.mark.parametrize("clocks", [["00:00", "16:10"], [time(0), time(16, 10)], [timedelta(0), timedelta(hours=16, minutes=10)]], ids=str)
def test_dates_beside_clocks_are_joined(dates, clocks):
    seen, result = read("datum: time", pd.DataFrame({"Datum": dates, "Tijd (UTC)": clocks}))
    assert [record["datum"] for record in seen] == [utc(2026, 4, 3), utc(2026, 4, 3, 16, 10)]
    assert "joins the date in 'Datum' and the clock in 'Tijd (UTC)'" in result.summary.notes[0]


def test_whole_times_that_start_at_midnight_take_no_clock():
    times = [datetime(2026, 4, 3)] * 50 + [datetime(2026, 4, 3, 1)]
    assert column("at: time", pd.DataFrame({"at": times, "sunrise": "06:30"}), "at")[-2:] == [utc(2026, 4, 3), utc(2026, 4, 3, 1)]


def test_it_asks_which_clock():
    with pytest.raises(ValueError, match="both 'a' and 'b' hold clocks.*rule file"):
        read("at: time", pa.table({"at": [date(2026, 4, 3)], "a": ["10:00"], "b": ["11:00"]}))


def test_bools_that_are_numbers():
    seen, result = read("lit: bool?, n: int", pd.DataFrame({"lit": [0, 1, np.nan, 2], "n": 1}))
    assert ([record["lit"] for record in seen], refused(result)) == ([False, True, None, None], [("4", "bad_value", "lit")])


def test_a_bad_optional_value_hides_no_fault_of_its_record():
    rules = infuse.Rules.parse("record R { leak: bool, battery: int? } constraint dry: forall r in R: not r.leak")
    with pytest.warns(UserWarning, match="1 of the optional values could not be checked"):
        result = infuse.check(rules, pa.table({"leak": [True, False], "battery": [87.5, 87]}))
    assert (result.summary.violations, result.summary.refused_values, result.summary.status) == (1, 1, 2)
    assert result.clean()["battery"].to_pylist() == [87]


def test_a_cell_that_cannot_be_parsed_keeps_a_managed_context_from_loading():
    rules = infuse.Rules.parse("record R { n: int } record L { lit: bool? } context C of L managed constraint c: forall r in R, l in C: l.lit")
    with pytest.raises(ValueError, match="C:2: cannot load C: field 'lit': '2' is not true or false"):
        infuse.check(rules, {"R": pa.table({"n": [1]}), "C": pa.table({"lit": [1, 2]})})


def test_keys_that_differ_only_in_spelling_get_a_note():
    rules = infuse.Rules.parse("record R { room: text } context Now of R keep last 1 per room constraint c: forall r in Now: r.room != \"\"")
    [note] = infuse.check(rules, pa.table({"room": ["Hall", "hall "]})).summary.notes
    assert note.startswith("R:2: note: field 'room': 'hall ' and the earlier 'Hall' differ only in case")
