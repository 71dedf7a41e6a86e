"""What the form of a file costs."""

import gzip
import json
import random
from pathlib import Path

from .contest import run_contest
from .experiments import MEMORY
from .lab import TAXI, Lab
from .report import Cell, Table


def as_json(header: str, row: str) -> str:
    cells = zip(header.rstrip().split(","), row.rstrip().split(","))
    return json.dumps({name: cell if name in ("time", "taxi") else json.loads(cell) for name, cell in cells})


def forms(lab: Lab, day: Path) -> Table:
    """The rows are shuffled first, so that sorting them stably gives the same order among equal times."""
    header, *rows = day.read_text().splitlines(keepends=True)
    header, rows = header.replace("\n", ",@id\n"), [row.replace("\n", f",{number}\n") for number, row in enumerate(rows)]
    random.Random(1).shuffle(rows)
    shuffled, plain, packed, lines = (lab.scratch / name for name in ["shuffled.csv", "plain.csv", "plain.csv.gz", "plain.jsonl"])
    shuffled.write_text(header + "".join(rows))
    rows.sort(key=lambda row: row.partition(",")[0])
    plain.write_text(header + "".join(rows))
    packed.write_bytes(gzip.compress(plain.read_bytes(), compresslevel=1))
    lines.write_text("\n".join(as_json(header, row) for row in rows))
    contenders = [
        lab.infuse("CSV", TAXI, plain),
        lab.infuse("CSV, with `--no-sort`", TAXI, plain, "--no-sort"),
        lab.infuse("CSV, with every time read in full", TAXI, plain, "--time-format", "%F %H:%M: %S"),
        lab.infuse("CSV in gzip", TAXI, packed),
        lab.infuse("JSON Lines", TAXI, lines),
        lab.infuse("JSON Lines, with `--no-sort`", TAXI, lines, "--no-sort"),
        lab.infuse("CSV shuffled", TAXI, shuffled),
    ]
    title = f"The forms of a file of {len(rows):,} records"
    run_contest(title, contenders, min(3, lab.setting.rounds), lab.scratch)
    figures: list[list[Cell]] = [[one.name, one.seconds, one.over(contenders[0]), one.stat(MEMORY)] for one in contenders]
    return Table("forms", title, ["Form", "Seconds", "Time over CSV", "Peak MiB"], figures)


def grouped(lab: Lab, day: Path) -> Table:
    """The file in order is made from the grouped one, so that both have the same order among equal times."""
    header, *rows = lab.head(day, 1_000_000).read_text().splitlines()
    rows = [f"{row},{number}\n" for number, row in enumerate(rows)]
    by_taxi, by_time = lab.scratch / "by_taxi.csv", lab.scratch / "by_time.csv"
    for path, column in [(by_taxi, "taxi"), (by_time, "time")]:
        place = header.split(",").index(column)
        rows.sort(key=lambda row: row.split(",")[place])
        path.write_text(f"{header},@id\n" + "".join(rows))
    contenders = [lab.infuse("In order of time", TAXI, by_time), lab.infuse("Grouped by taxi", TAXI, by_taxi)]
    title = f"The order of a file of {len(rows):,} records"
    run_contest(title, contenders, min(3, lab.setting.rounds), lab.scratch)
    figures: list[list[Cell]] = [[one.name, one.seconds, one.over(contenders[0]), one.stat(MEMORY)] for one in contenders]
    return Table("grouped", title, ["Order", "Seconds", "Time over in order", "Peak MiB"], figures)
