"""Data that is given by its path."""

import gzip
import json
import os
import threading
from datetime import datetime, timezone

import infuse
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT
from scenarios import links

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RULES = infuse.Rules.parse("record R { at: time, room: text, v: real?, lit: bool? } constraint sane: forall r in R: r.v < 90 resolve sane drop r")
ROWS = [{"at": datetime(2026, 4, 3, hour, tzinfo=timezone.utc), "room": room, "v": v, "lit": hour > 1} for hour, room, v in [(2, "é", 20.5), (1, "b", 95), (3, "c", None)]]
CSV = "at,room,v,lit\n2026-04-03T02:00Z,é,20.5,1\n2026-04-03T01:00Z,b,95,0\n2026-04-03T03:00Z,c,,1\n"
JSON = json.dumps(ROWS, default=str)


def write_arrow(path):
    table = pa.Table.from_pylist(ROWS)
    with pa.ipc.new_file(str(path), table.schema) as file:
        file.write(table)


FORMS = {
    "rooms.csv": (lambda path: path.write_text(CSV), None),
    "rooms.csv.gz": (lambda path: path.write_bytes(gzip.compress(CSV.encode())), None),
    "one line.json": (lambda path: path.write_text(JSON), None),
    "inside.json": (lambda path: path.write_text(f'{{"data": {JSON}}}'), {"records": "data"}),
    "bare.txt": (lambda path: path.write_bytes(CSV.split("\n", 1)[1].replace(",", "|").encode("cp850")), {"encoding": "cp850", "delimiter": "|", "columns": list(ROWS[0])}),
    "rooms.parquet": (lambda path: pq.write_table(pa.Table.from_pylist(ROWS), path), None),
    "no suffix": (lambda path: pq.write_table(pa.Table.from_pylist(ROWS), path), None),
    "folder": (lambda path: pq.write_to_dataset(pa.Table.from_pylist(ROWS), path), None),
    "rooms.arrow": (write_arrow, None),
}


@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_result(name, tmp_path):
    write, options = FORMS[name]
    write(tmp_path / name)
    for data in [infuse.File(tmp_path / name, **options)] if options else [tmp_path / name, str(tmp_path / name)]:
        result = infuse.check(RULES, data)
        assert result.verdicts == infuse.check(RULES, pa.Table.from_pylist(ROWS)).verdicts
        assert result.clean().to_pylist() == ROWS[::2]
        assert '"dropped":1,' in result.report()
        assert infuse.check(RULES, {"R": data}, id="room").verdicts["id"].to_pylist() == ["b"]


def test_real_taxis_as_the_command_reads_them(night):
    assert links(infuse.check(infuse.Rules.load(ROOT / "benchmarks/taxi/taxi.rules"), night).events) == set(night.with_suffix(".expected").read_text().splitlines())


def test_files_and_tables_together(tmp_path):
    rules = infuse.Rules.parse("""record A { at: time, k: text } record B { at: time, k: text } record K { k: text } context Known of K managed
        constraint a: forall r in A: exists k in Known: k.k == r.k constraint b: forall r in B: exists k in Known: k.k == r.k resolve b drop r""")
    (tmp_path / "b.csv").write_text("at,k\n2026-04-03T01:00Z,x\n2026-04-03T04:00Z,y\n")
    (tmp_path / "known.csv").write_text("k\nx\n")
    result = infuse.check(rules, {"A": pa.table({"at": [row["at"] for row in ROWS], "k": ["x", "x", "z"]}), "B": tmp_path / "b.csv", "Known": tmp_path / "known.csv"})
    assert [(event["constraint"], event["bindings"][0]["id"]) for event in result.events.to_pylist() if event["event"] == "raised"] == [("a", "3"), ("b", "2")]
    assert {name: rows["k"].to_pylist() for name, rows in result.clean().items()} == {"A": ["x", "x", "z"], "B": ["x"], "Known": ["x"]}

    lines = [{"@add": "Known", "@id": "x", "k": "x"}, {"@record": "A", "at": 1775232000, "k": "x"}, {"@record": "B", "at": 1775232001, "k": "y"}]
    (tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    result = infuse.check(rules, tmp_path / "all.jsonl")
    assert (result.verdicts["record"].to_pylist(), {name: len(rows) for name, rows in result.clean().items()}) == (["B"], {"A": 1, "B": 0})


def test_bad_input_is_named(tmp_path):
    path = tmp_path / "rooms.csv"
    path.write_text(CSV.replace("20.5", "warm").replace("03:00Z", "33:00Z"))
    with pytest.warns(UserWarning, match="1 of the rows and 1 of the optional values"):
        result = infuse.check(RULES, path)
    assert (len(result.clean()), result.summary.status) == (0, 2)
    path.write_text(CSV.replace("room", "place"))
    with pytest.raises(ValueError, match=r"rooms\.csv:1: no usable header: field 'room' is missing"):
        infuse.check(RULES, path)
    with pytest.raises(ValueError, match=r"rooms\.csv has changed"):
        result.clean()
    with pytest.raises(ValueError, match="one ASCII character"):
        infuse.File(path, delimiter="||")


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[CSV]).start()
    result = infuse.check(RULES, tmp_path / "pipe")
    assert result.verdicts["id"].to_pylist() == ["2"]
    with pytest.raises(ValueError, match="is a pipe"):
        result.clean()
