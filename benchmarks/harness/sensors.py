"""The checks that most users run, beside hand-written C++, Polars and DuckDB, and on each form of their file."""

import random
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

from .contest import Contender, run_contest
from .experiments import MEMORY
from .frames import PYTHON
from .lab import BENCHMARKS, SENSORS, Lab
from .report import Cell, Table
from .scaling import write

CHECKS, OTHER_CHECKS = SENSORS.with_name("checks.rules"), SENSORS.with_name("other_checks.rules")
ONE_THREAD = ("--threads", "1")


def plant(lab: Lab) -> Path:
    path = lab.scratch / "plant.csv"
    return path if path.exists() else lab.make(path.name, [sys.executable, SENSORS.with_name("plant.py"), str(records(lab))])


def records(lab: Lab) -> int:
    """Each sensor needs 97 of them before its flat line can be tested."""
    return max(20_000, lab.setting.records * 10 // 3)


def rounds(lab: Lab) -> int:
    """These runs are short, so they can have more rounds."""
    return 3 * lab.setting.rounds if lab.setting.rounds > 1 else 1


def rewritten(lab: Lab, name: str, source: Path, rewrite_row: Callable[[str], str], rewrite_header: Callable[[str], str] = str) -> Path:
    header, *rows = source.read_text().splitlines(keepends=True)
    return write(lab, name, [rewrite_header(header), *map(rewrite_row, rows)])


def alarms_of(lab: Lab, name: str, rules: Path, data: Path, *options: str) -> Contender:
    return Contender(name, [lab.programs / "infuse", "check", rules, data, "--format", "csv", "--stats", *options], job=rules.name)


def from_python(name: str, way: str, source: str, data: Path) -> Contender:
    script = BENCHMARKS / "peers/sensor_frames.py"
    return Contender(name, [PYTHON, "-B", script, way, source, data], job="starts of episodes", own_time=r"^checked in: (.*)")


def as_in_germany(row: str) -> str:
    time, _, rest = row.partition(",")
    return time + ";" + rest.replace(",", ";").replace(".", ",").replace("\n", "\r\n")


def beside_others(lab: Lab, with_python: bool) -> Table:
    data = plant(lab)
    yardstick = Contender("hand-written C++", [lab.programs / "infuse_sensors_yardstick", data], job=SENSORS.name)
    german = rewritten(lab, "german.csv", data, as_in_germany, as_in_germany)
    commands = [
        yardstick,
        alarms_of(lab, "infuse", SENSORS, data),
        alarms_of(lab, "infuse, one thread", SENSORS, data, *ONE_THREAD),
        alarms_of(lab, "infuse, one thread, semicolons and CRLF", SENSORS, german, *ONE_THREAD),
        alarms_of(lab, "infuse, one thread, checks.rules", CHECKS, data, *ONE_THREAD),
        alarms_of(lab, "infuse, one thread, other_checks.rules", OTHER_CHECKS, data, *ONE_THREAD),
    ]
    ways = [("infuse, from Python", "infuse"), ("Polars", "polars"), ("DuckDB", "duckdb")] if with_python else []
    scripts = [from_python(name, way, "file", data) for name, way in ways]
    title = f"The sensor checks on a CSV file of {records(lab):,} records"
    run_contest(title, commands + scripts, lab.setting.rounds, lab.scratch)
    run_contest(title, commands, rounds(lab) - lab.setting.rounds, lab.scratch)

    columns = ["Contender", "Seconds", "Time over hand-written C++", "CPU over hand-written C++", "Peak MiB"]
    rows: list[list[Cell]] = [[one.name, one.seconds, one.over(yardstick), one.cpu_over(yardstick), one.stat(MEMORY) or "-"] for one in commands]
    rows += [[one.name, one.seconds, one.over(yardstick), "-", "-"] for one in scripts]
    return Table("sensors", title, columns, rows, chart=columns[2])


def in_memory(lab: Lab) -> Table:
    ways = [("Polars, on its own frame", "polars"), ("DuckDB, on its own table", "duckdb"), ("`infuse.check`, on an Arrow table", "infuse")]
    contenders = [from_python(name, way, "table", plant(lab)) for name, way in ways]
    title = f"The sensor checks on {records(lab):,} records in memory"
    run_contest(title, contenders, lab.setting.rounds, lab.scratch)
    return Table("sensor-frames", title, ["Contender", "Seconds", "Time over Polars"], [[one.name, one.seconds, one.over(contenders[0])] for one in contenders])


def with_dotted_date(row: str) -> str:
    return f"{row[8:10]}.{row[5:7]}.{row[:4]} {row[11:].replace('Z', '', 1)}"


def forms(lab: Lab) -> Table:
    data = plant(lab)
    header, *rows = data.read_text().splitlines(keepends=True)
    random.Random(1).shuffle(rows)
    shuffled = write(lab, "shuffled.csv", [header, *rows])

    def as_json(row: str) -> str:
        cells = zip(header.rstrip().split(","), row.rstrip().split(","), strict=True)
        return "{" + ",".join(f'"{name}":' + (f'"{cell}"' if name in ("at", "sensor") else cell or "null") for name, cell in cells) + "}\n"

    def form(name: str, path: Path, *options: str) -> Contender:
        return alarms_of(lab, name, SENSORS, path, *ONE_THREAD, *options)

    dotted = ("--time-format", "%d.%m.%Y %H:%M:%S")
    contenders = [
        form("CSV", data),
        form("CSV, with `--no-sort`", data, "--no-sort"),
        form("Times such as `03.04.2026 23:00:00.055`", rewritten(lab, "dotted.csv", data, with_dotted_date), *dotted),
        form("Quotes around the time and the name", rewritten(lab, "quoted.csv", data, lambda row: '"{}","{}",{}'.format(*row.split(",", 2)))),
        form("JSON Lines", rewritten(lab, "plant.jsonl", data, as_json, lambda _: "")),
        form("CSV shuffled", shuffled),
        form("Shuffled, with those times", rewritten(lab, "dotted-shuffled.csv", shuffled, with_dotted_date), *dotted),
    ]
    title = f"The forms of the sensors' file of {records(lab):,} records, on one thread"
    run_contest(title, contenders, rounds(lab), lab.scratch)
    figures: list[list[Cell]] = [[one.name, median(one.cpu_times), one.cpu_over(contenders[0]), one.stat(MEMORY)] for one in contenders]
    return Table("sensor-forms", title, ["Form", "CPU seconds", "CPU over CSV", "Peak MiB"], figures)


def rows_written(lab: Lab) -> Table:
    check = alarms_of(lab, "`check`", CHECKS, plant(lab), *ONE_THREAD)
    writers = [Contender(f"`{verb}`", [lab.programs / "infuse", verb, CHECKS, plant(lab), *ONE_THREAD], job=verb) for verb in ("flag", "clean")]
    title = f"Writing {records(lab):,} flagged or clean rows to a file, on one thread"
    run_contest(title, [check, *writers], rounds(lab), lab.scratch)
    figures: list[list[Cell]] = [[one.name, median(one.cpu_times), one.cpu_over(check)] for one in [check, *writers]]
    return Table("flags", title, ["Command", "CPU seconds", "CPU over `check`"], figures)
