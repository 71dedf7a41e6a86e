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
        # The space in this format keeps a time from being read by its seconds alone.
        lab.infuse("CSV, with every time through cctz", TAXI, plain, "--time-format", "%F %H:%M: %S"),
        lab.infuse("CSV in gzip", TAXI, packed),
        lab.infuse("JSON Lines", TAXI, lines),
        lab.infuse("CSV shuffled, with `--sort`", TAXI, shuffled, "--sort"),
    ]
    title = f"The forms of a file of {len(rows):,} records"
    run_contest(title, contenders, min(3, lab.setting.rounds), lab.scratch)
    figures: list[list[Cell]] = [[one.name, one.seconds, one.over(contenders[0]), one.stat(MEMORY)] for one in contenders]
    return Table("forms", title, ["Form", "Seconds", "Time over CSV", "Peak MiB"], figures)
