import _thread
import json
import pickle
import re
import runpy
import threading
import warnings
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import duckdb
import infuse
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT
from scenarios import Generator, bag, links

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

TAXI = ROOT / "benchmarks/taxi/taxi.rules"
SHOWN = infuse.Rules.parse("""record R { at: time, s: text?, x: real?, n: int?, b: bool? }
    extern predicate note(r: R) constraint c: forall r in R: note(r)""")
HOT = infuse.Rules.parse("""const most = 30 record R { at: time, room: text, v: real }
    context Now of R keep last 1 per room
    constraint cool: forall r in Now: r.v < most alarm hot "{r.room} is at {r.v}" on cool per r.room for 1s
    constraint sane: forall r in R: r.v < 90 resolve sane drop r""")
START = datetime(1969, 12, 31, 23, 59, 58, tzinfo=timezone.utc)
TIMES = [START + timedelta(seconds=second) for second in range(4)]
PLAIN = pa.table({"at": TIMES, "s": ["a", None, "é" * 20, ""], "x": [0.5, None, -2, 3], "n": [1, None, 3, 4], "b": [True, None, False, True]})
ROOMS = pa.table({"at": TIMES, "room": ["attic", "<hall>", "attic", "attic"], "v": [31.0, 95, 32, 20]})


def as_read(data, **options):
    seen = []
    infuse.check(SHOWN, data, predicates={"note": lambda record: seen.append(vars(record)) or True}, **options)
    return seen


def with_column(name, values, kind=None):
    return PLAIN.set_column(PLAIN.column_names.index(name), name, pa.array(values, kind) if isinstance(values, list) else values)


def test_real_taxis(night):
    expected, rules = set(night.with_suffix(".expected").read_text().splitlines()), infuse.Rules.load(TAXI)
    by_pandas = pd.read_csv(night).assign(time=lambda rows: pd.to_datetime(rows.time, format="%Y-%m-%d %H:%M:%S:%f"))
    by_polars = pl.read_csv(night).with_columns(pl.col("time").str.to_datetime("%Y-%m-%d %H:%M:%S:%3f")).with_row_index("row", 1)
    assert links(infuse.check(rules, by_pandas).events) == expected
    assert links(infuse.check(rules, by_polars, id="row").events) == expected


FORMS = {
    **{f"{unit} {zone}": with_column("at", TIMES, pa.timestamp(unit, zone)) for unit in ["s", "ms", "us", "ns"] for zone in [None, "UTC", "Asia/Kolkata", "-03:00"]},
    "nanoseconds round down": with_column("at", [int(time.timestamp()) * 10**9 + 999 for time in TIMES], pa.timestamp("ns")),
    **{str(kind): with_column("s", PLAIN["s"].cast(kind)) for kind in [pa.large_string(), pa.string_view()]},
    "dictionary": with_column("s", PLAIN["s"].dictionary_encode()),
    "runs": with_column("s", pa.compute.run_end_encode(PLAIN["s"])),
    **{f"n as {kind}": with_column("n", PLAIN["n"].cast(kind)) for kind in [pa.int8(), pa.uint16(), pa.int32(), pa.uint64(), pa.float32(), pa.decimal128(20)]},
    **{f"x as {kind}": with_column("x", PLAIN["x"].cast(kind)) for kind in [pa.float16(), pa.float32(), pa.decimal128(9, 3)]},
    "NaN": with_column("n", [1, float("nan"), 3, 4]),
    "sliced": pa.concat_tables([PLAIN] * 4).combine_chunks()[8:12],
    "sliced within a byte": pa.concat_tables([PLAIN[1:], PLAIN]).combine_chunks()[3:],
    "many batches": pa.Table.from_batches([batch for row in PLAIN.to_batches(1) for batch in [row[:0], row]]),
    "batch": PLAIN.to_batches()[0],
    "other names and columns": PLAIN.rename_columns(["At", "S", "x ", "n", "b"]).append_column("other", [[[1]] * 4]),
    "pandas": PLAIN.to_pandas(),
    "pandas by time": PLAIN.to_pandas().astype({"s": "category"}).set_index("at"),
    "polars": pl.DataFrame(PLAIN),
    "polars categories": pl.DataFrame(PLAIN).with_columns(pl.col("s").cast(pl.Categorical)),
    "duckdb": duckdb.from_arrow(PLAIN),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_alike(form):
    assert as_read(FORMS[form]) == as_read(FORMS[form], sort=False) == PLAIN.to_pylist()


def test_other_conversions():
    assert as_read(with_column("at", [date(2026, 4, 3)] * 4))[0]["at"] == datetime(2026, 4, 3, tzinfo=timezone.utc)
    assert as_read(with_column("x", [Decimal("0.3")] * 4))[0]["x"] == 0.3
    assert as_read(with_column("s", [7] * 4))[0]["s"] == "7"
    assert as_read(with_column("s", [None] * 4, pa.float64()))[0]["s"] is None


def test_a_reader_is_streamed(tmp_path):
    pq.write_table(ROOMS, tmp_path / "rooms.parquet")
    for data in [pq.ParquetFile(tmp_path / "rooms.parquet").iter_batches(1), ROOMS.to_reader(3)]:
        result = infuse.check(HOT, data, sort=False)
        assert result.events == infuse.check(HOT, ROOMS).events
        with pytest.raises(ValueError, match="read_all"):
            result.clean()

    def failing():
        yield from ROOMS.to_batches()
        raise OSError("the disk is gone")

    with pytest.raises(RuntimeError, match="the disk is gone"):
        infuse.check(HOT, failing(), sort=False)


@pytest.mark.parametrize("data, options, error, message", [
    (ROOMS.set_column(2, "v", [["1"] * 4]), {}, TypeError, "column 'v' is of the type string, but the field 'v' is real"),
    (ROOMS.set_column(0, "at", [[True] * 4]), {}, TypeError, "column 'at' is of the type bool"),
    (ROOMS, {"id": "v"}, TypeError, "an id is an integer or a string"),
    (ROOMS, {"id": "rom"}, ValueError, "no column 'rom' for the id; did you mean 'room'"),
    (ROOMS.drop_columns("v"), {}, ValueError, "R has no column 'v'"),
    (ROOMS.append_column("v", ROOMS["v"]), {}, ValueError, "could be 'v'"),
    (ROOMS, {"id": {"r": "room"}}, ValueError, "id: 'r' is no record type"),
    ({"Now": ROOMS}, {}, ValueError, "'Now' is no record type"),
    ([1, 2], {}, TypeError, "a list is no table"),
    ("no such rooms.csv", {}, FileNotFoundError, "no such rooms.csv"),
])
def test_a_mistake_is_named(data, options, error, message):
    with pytest.raises(error, match=message):
        infuse.check(HOT, data, **options)


def test_the_tables():
    result = infuse.check(HOT, pl.DataFrame(ROOMS[::-1]), details=True)
    assert infuse.check(HOT, ROOMS).events.column_names == ["event", "constraint", "time", "bindings"]
    assert result.events.to_pylist()[0] == {"event": "raised", "constraint": "cool", "time": TIMES[0], "bindings": [{"variable": "r", "id": "4"}],
                                            "message": "", "reason": "r.v is 31, above 30"}
    assert [(row["key"], row["start"], row["opened"], row["end"], row["violations"], row["message"]) for row in result.alarms.to_pylist()] == [
        ("attic", TIMES[0], TIMES[1], None, 2, "attic is at 31"), ("<hall>", TIMES[1], TIMES[2], None, 1, "<hall> is at 95")][::-1]
    assert infuse.check(HOT, ROOMS, drain=True).alarms["end"].to_pylist() == [TIMES[3], None]
    assert result.verdicts.to_pylist() == [{"event": "dropped", "constraint": "sane", "time": TIMES[1], "record": "R", "id": "3"}]
    assert len(infuse.check(HOT, ROOMS, passed=True).verdicts) == 4
    assert result.clean()["v"].to_pylist() == [20, 32, 31]
    assert repr(result) == "<infuse.Result: 4 violations, 2 alarms, 1 verdicts, 0 refusals>"


def test_clean_rows_keep_any_column():
    frame = pl.DataFrame(ROOMS).with_columns(kind=pl.col("room").cast(pl.Categorical), pair=pl.struct("room", "v"), words=pl.col("room").str.split("t"))
    assert pl.DataFrame(infuse.check(HOT, frame).clean()).to_dicts() == frame.filter(pl.col("v") < 90).to_dicts()


def test_the_report(tmp_path):
    result = infuse.check(HOT, ROOMS)
    assert result.report(tmp_path / "r.html") == (tmp_path / "r.html").read_text()
    data = json.loads(re.search(r'\{"rules":.*\}', result.report())[0])
    assert (data["records"], data["dropped"], {key["key"] for key in data["devices"]}) == (4, 1, {"attic", "<hall>", ""})
    assert "<hall>" not in result.report() and result._repr_html_().count("<") == 2


@pytest.mark.parametrize("data, options, note", [
    (ROOMS[:0], {}, "no records"),
    (pd.DataFrame(columns=["at", "room", "v"]), {}, "no records"),
    (ROOMS[::-1], {"sort": False}, "2 records were too late"),
    (ROOMS.set_column(2, "v", [[1, None, float("nan"), float("inf")]]), {}, "3 of the rows could not be checked.*R 2: field 'v' is missing"),
    (ROOMS.set_column(0, "at", pa.chunked_array([[0, None, 2**62, -(2**62)]], pa.timestamp("s"))), {}, "3 of the rows could not"),
    (ROOMS.append_column("id", [[1, None, 3, 4]]), {"id": "id"}, "it needs an id"),
])
def test_what_went_unchecked_gets_a_warning(data, options, note):
    with pytest.warns(UserWarning, match=note):
        result = infuse.check(HOT, data, **options)
    assert len(result.clean()) == len(data) - len(result.refusals) - len(result.verdicts)


def test_several_tables_give_what_pushing_their_rows_does():
    warnings.simplefilter("ignore")
    for seed in range(1, 30):
        generator = Generator(3 * seed + 1)
        rules = infuse.Rules.parse(generator.declarations() + "".join(f"constraint c{n}: {generator.formula({})}\n" for n in range(3)))
        data, checker, expected = {name: generator.table(40) for name in ["R", "E"]}, infuse.Checker(rules), []
        for row, name in sorted(((row, name) for name, table in data.items() for row in table.to_pylist()), key=lambda pair: pair[0]["at"]):
            for event in checker.push(name, {key: value for key, value in row.items() if key != "id"}, row["id"]).events:
                expected.append([event["event"], event["constraint"], event["time"], [{key: bound[key] for key in ["variable", "id"]} for bound in event["bindings"]]])
        assert [list(row.values()) for row in infuse.check(rules, data, "id").events.to_pylist()] == expected


def test_a_managed_context_is_loaded_whole_or_not_at_all():
    rules = infuse.Rules.parse("""record R { at: time, room: text } record Room { room: text } context Known of Room managed
        constraint known: forall r in R: exists k in Known: k.room == r.room""")
    assert links(infuse.check(rules, {"R": ROOMS, "Known": ROOMS[:1]}).events) == {"known(VIOLATED,{(r,2)})"}
    with pytest.raises(ValueError, match="an earlier row has the id 'attic' too"):
        infuse.check(rules, {"R": ROOMS, "Known": ROOMS}, {"Known": "room"})
    with pytest.raises(ValueError, match="Known:2: cannot load Known: field 'room' is missing"):
        infuse.check(rules, {"R": ROOMS, "Known": pa.table({"room": ["a", None]})})
    with pytest.warns(UserWarning, match="no table for Known"), pytest.warns(UserWarning, match="nothing filled that context"):
        assert not infuse.check(rules, ROOMS).summary.all_checked


def test_a_predicates_exception_ends_the_check():
    for threads in [1, 2]:
        with pytest.raises(ZeroDivisionError):
            infuse.check(SHOWN, pa.concat_tables([PLAIN] * 3000), predicates={"note": lambda record: 1 / 0}, threads=threads)
    with pytest.raises(ValueError, match="'note' is not defined"):
        infuse.check(SHOWN, PLAIN)


def test_long_work_shows_progress_and_obeys_an_interrupt(capsys):
    rules = infuse.Rules.parse("record R { at: time, n: int } context A of R keep 1h constraint slow: forall a in A, b in A, c in A: (a.n + b.n + c.n) % 100000 != 99999")
    threading.Timer(1, _thread.interrupt_main).start()  # it can only run if the GIL is free
    with pytest.raises(KeyboardInterrupt):
        infuse.check(rules, pa.table({"at": [START] * 20_000, "n": range(20_000)}), progress=True)
    assert "0%  0 records" in capsys.readouterr().err


def test_rules():
    with pytest.raises(infuse.LoadError, match=r"(?s)mine:2:32: unknown R field 'vv'.*\^") as caught:
        infuse.Rules.parse("record R { v: real }\nconstraint c: forall r in R: r.vv < 1", "mine")
    assert pickle.loads(pickle.dumps(caught.value)).diagnostics[0][:3] == ("mine", 2, 32)
    with pytest.raises(ValueError, match="did you mean 'most'"):
        HOT.with_constants(mots=1)
    copy = pickle.loads(pickle.dumps(HOT.with_constants(most=40).with_alarms_by("room", timedelta(0))))
    assert bag(infuse.check(copy, ROOMS).alarms.select(["alarm", "key"])) == bag(pa.table({"alarm": ["hot", "sane"], "key": ["<hall>"] * 2}))


@pytest.mark.parametrize("name", ["history", "live"])
def test_the_examples_print_what_the_manual_shows(name, capsys):
    runpy.run_path(str(ROOT / f"examples/python/{name}.py"))
    assert capsys.readouterr().out in (ROOT / "docs/python.md").read_text()


def test_an_episode_that_outlasts_a_change_of_operators_keeps_its_opening():
    rules = infuse.Rules.parse("""record R { at: time, s: text, x: int } context Now of R keep last 1 per s
        constraint c: forall r in Now: r.x == 0 alarm high on c per r.s""")
    start = datetime(2026, 1, 1, tzinfo=timezone.utc)
    rows = range(6000)
    table = pa.table({"at": [start + timedelta(seconds=row) for row in rows], "s": ["a", "b"] * 3000, "x": [int(row % 2 or row < 5000) for row in rows]})
    episodes = infuse.check(rules, table).alarms.select(["key", "opened", "end"]).to_pylist()
    assert [tuple(episode.values()) for episode in episodes] == [("a", start, start + timedelta(seconds=5000)), ("b", start + timedelta(seconds=1), None)]
