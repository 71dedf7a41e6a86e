"""The same rows give the same results from the command, from a C++ job and from Python."""

import json
import os
import re
import subprocess
import warnings
from collections import Counter
from datetime import timedelta

import infuse
import pyarrow as pa
import pyarrow.csv
import pytest
from conftest import ROOT
from scenarios import Generator

PROGRAMS = ROOT / "build/release/bin"
VERDICTS = ("passed", "dropped", "withdrawn")

pytestmark = pytest.mark.skipif(not (PROGRAMS / "infuse_run_job").exists(), reason="scripts/test has not built the programs")


def spoiled(table, draw, name):
    """Gives each row an id of its own. It may also plant a stray time or a real gap, and put the rows out of order."""
    rows = [row | {"id": f"{name}{row['id']}"} for row in table.to_pylist()]
    if name != "Listed":
        if draw.random() < 0.2:
            for row in rows[len(rows) // 2:]:
                row["at"] += timedelta(days=400)
        if draw.random() < 0.3:
            draw.choice(rows)["at"] += timedelta(days=draw.choice([-9000, 9000]))
        if draw.random() < 0.4:
            rows.sort(key=lambda row: row["k"] or "")
    if draw.random() < 0.7:
        rows = [row for row in rows if row["site"] is not None and row["v"] != float("inf")]
    return pa.Table.from_pylist(rows, table.schema.set(0, pa.field("id", pa.string())))


def text_of(time):
    return "-" if time is None else time if isinstance(time, str) else f"{time:%FT%T}.{time.microsecond // 1000:03}Z"


def line_of(result):
    """For a row of Python's tables or an event of the command's, the line that the C++ program prints."""
    if result["event"] in VERDICTS:
        return f"{result['event']} {result.get('id') or result['record']['id']} {text_of(result['time'])}"
    if result["event"] == "refused":
        return f"refused {result['id']}"
    if result["event"] in ("opened", "closed"):
        return f"{result['event']} {result['alarm']} {text_of(result['time'])}"
    bindings = [f"{binding['variable']}={binding['id']}" for binding in result["bindings"]]
    return " ".join([result["event"], result["constraint"], text_of(result["time"]), *bindings])


def by_kind(lines):
    def only(*kinds):
        return [line for line in lines if line.startswith(kinds)]

    return {"events": only("raised", "cleared"), "verdicts": only(*VERDICTS), "refusals": Counter(only("refused")),
            "openings": Counter(only("opened"))}


@pytest.mark.parametrize("seed", range(int(os.environ.get("INFUSE_CASES", "300"))))
def test_all_front_ends_agree(seed, tmp_path):
    generator = Generator(seed)
    text = generator.declarations() + "".join(generator.constraint(f"c{number}") for number in range(2))
    try:
        rules = infuse.Rules.parse(text)
    except infuse.LoadError:
        text = generator.declarations() + "constraint c: forall a in R: a.v < 9"
        rules = infuse.Rules.parse(text)
    data = {name: spoiled(table, generator.draw, name) for name, table in generator.data(60).items()}
    (tmp_path / "r.rules").write_text(text)
    for name, table in data.items():
        pyarrow.csv.write_csv(table, tmp_path / f"{name}.csv")
    sources = [f"{name}={name}.csv" for name in data]

    def run(program, *arguments):
        return subprocess.run([PROGRAMS / program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)

    job = run("infuse_run_job", "r.rules", *sources)
    expected = by_kind(job.stdout.splitlines())
    assert expected["verdicts"], job.stderr

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = infuse.check(rules, data, id="id", passed=True)
    lines = [line_of(row) for row in result.events.to_pylist() + result.verdicts.to_pylist()]
    lines += [f"refused {row['id']}" for row in result.refusals.to_pylist()]
    lines += [f"opened {row['alarm']} {text_of(row['opened'])}" for row in result.alarms.to_pylist()]
    assert by_kind(lines) == expected
    summary = result.summary
    counts = [summary.records, summary.refused, summary.too_late, summary.pending, summary.violations, summary.alarms, summary.dropped, summary.withdrawn]
    assert (summary.status, " ".join(map(str, ["summary", *counts]))) == (job.returncode, job.stdout.splitlines()[-1])
    assert len(summary.warnings) == len(job.stderr.splitlines())

    loads = [f"--load={source}" for source in sources[2:]]
    arguments = ["check", "r.rules", *sources[:2], *loads, "--map", "@id=id"]
    everything = run("infuse", *arguments, "--format", "json", "--passed", "--violations").stdout
    assert by_kind([line_of(json.loads(line)) for line in everything.splitlines()]) == expected
    command = run("infuse", *arguments, "--stats")
    assert command.returncode == job.returncode
    assert dict(re.findall(r"^(records|refused): (\d+)", command.stderr, re.MULTILINE)) == {"records": str(summary.records), "refused": str(summary.refused)}
    assert all(note in command.stderr for note in summary.notes if "undecided" in note)
