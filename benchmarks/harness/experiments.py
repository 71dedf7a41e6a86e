"""Each function here measures one table."""

import shutil
from pathlib import Path

from .contest import Contender, run_contest
from .lab import BENCHMARKS, TAXI, TAXI48, Lab
from .report import Table

TECHNIQUES = {
    "ECC_O": ("ecc", "immediate"),
    "ECC_G": ("ecc", "geas"),
    "Con-C_O": ("con-c", "immediate"),
    "Con-C_G": ("con-c", "geas"),
    "INFuse_con": ("con-c", "arranged"),
    "PCC_O": ("pcc", "immediate"),
    "PCC_G": ("pcc", "geas"),
    "INFuse_incre": ("pcc", "arranged"),
    "INFuse_0": ("infuse", "immediate"),
    "INFuse": ("infuse", "arranged"),
    "auto": ("auto", "arranged"),
}
INCREMENTAL = [name for name, (engine, _) in TECHNIQUES.items() if engine not in ("ecc", "con-c")]
RECORDS, MEMORY = r"^records: (\d+)", r"^peak memory: ([\d.]+)"


def technique(lab: Lab, name: str, rules: Path, data: Path, steps: str) -> Contender:
    engine, schedule = TECHNIQUES[name]
    return lab.infuse(name, rules, data, "--engine", engine, "--schedule", schedule, "--steps", steps)


def peers(lab: Lab, name: str, title: str, data: Path) -> Table:
    yardstick = lab.yardstick(data)
    contenders = [
        yardstick,
        lab.infuse("infuse", TAXI, data),
        lab.infuse("infuse, one thread", TAXI, data, "--threads", "1"),
        lab.infuse("infuse, taxi48.rules", TAXI48, data, job="48 constraints"),
        lab.infuse("infuse, the paper's steps", TAXI48, data, "--steps", "change", job="48 constraints, by change"),
    ]
    if shutil.which("duckdb"):
        query = BENCHMARKS / "peers/taxi.sql"
        contenders.append(Contender("DuckDB", ["duckdb", "-bail", "-list", "-noheader", "-f", query], {"TAXI_CSV": str(data)}))
    if (lab.programs / "infuse_clips").exists():
        contenders.append(Contender("CLIPS", [lab.programs / "infuse_clips", BENCHMARKS / "peers/taxi.clp", data]))
    # CLIPS takes longer than all the rest together, so it runs in the first round only.
    run_contest(title, contenders, 1, lab.scratch)
    run_contest(title, [contender for contender in contenders if contender.name != "CLIPS"], lab.setting.rounds - 1, lab.scratch)

    columns = ["Contender", "Seconds", "Time over hand-written C++", "CPU over hand-written C++", "Peak MiB"]
    table = Table(name, f"{title}, {contenders[1].stat(RECORDS):,.0f} records", columns, chart=columns[2])
    table.rows = [[each.name, each.seconds, each.over(yardstick), each.cpu_over(yardstick), each.stat(MEMORY) or "-"] for each in contenders]
    return table


def crowding(lab: Lab, sample: Path) -> Table:
    streams = {"a day": (215, 1), "a tenth of a day": (21, 1), "a day with ten times the window": (21, 10)}
    contenders = [lab.infuse(name, TAXI, lab.stretch(sample, *size), job=name) for name, size in streams.items()]
    run_contest("Crowding", contenders, lab.setting.rounds, lab.scratch)
    table = Table("crowding", "Length and crowding, on real data", ["Stream", "Records", "ns per record", "Over the day's", "Peak MiB"])
    day = contenders[0]
    for each in contenders:
        records = each.stat(RECORDS)
        table.rows.append([each.name, int(records), 1e9 * each.seconds / records, each.over(day) * day.stat(RECORDS) / records, each.stat(MEMORY)])
    return table


def techniques(lab: Lab, name: str, title: str, rules: Path, data: Path, steps: str, names: list[str], rounds: int) -> Table:
    contenders = {each: technique(lab, each, rules, data, steps) for each in names}
    run_contest(title, list(contenders.values()), 1, lab.scratch)
    run_contest(title, [contenders[each] for each in names if each in INCREMENTAL], rounds - 1, lab.scratch)
    infuse = contenders["INFuse"]
    table = Table(name, f"{title}, {infuse.stat(RECORDS):,.0f} records", ["Technique", "Seconds", "Time over INFuse", "Steps per task"], chart="Seconds")
    for each in contenders.values():
        ratio = each.over(infuse) if each.name in INCREMENTAL else each.seconds / infuse.seconds
        table.rows.append([each.name, each.seconds, ratio, each.stat(r"(\d+) steps in") / max(1, each.stat(r"^tasks: (\d+)"))])
    return table


def by_hour(lab: Lab, name: str, title: str, names: list[str], prefix: int | None) -> Table:
    hours = {"light": 4, "median": 9, "heavy": 17}
    table = Table(name, title, ["Technique"], [[each] for each in names], chart="Seconds, heavy hour")
    for load, hour in hours.items():
        data = lab.city(hour, lab.setting.hour_minutes)
        rounds = min(3, lab.setting.rounds) if prefix else 1
        own = techniques(lab, name, f"The {load} hour", TAXI48, lab.head(data, prefix) if prefix else data, "change", names, rounds)
        shown = 3 if load == "heavy" else 1
        table.columns += [f"Seconds, {load} hour", "Over INFuse, heavy", "Steps per task, heavy"][:shown]
        for row, measured in zip(table.rows, own.rows):
            row += measured[1 : 1 + shown]
    return table


def paper_on_sample(lab: Lab, sample: Path) -> Table:
    """INFuse beside the yardstick, which does the same job at the coarser granularity."""
    yardstick, infuse = lab.yardstick(sample, job="by record"), technique(lab, "INFuse", TAXI48, sample, "change")
    pcc, auto = technique(lab, "PCC_O", TAXI48, sample, "change"), technique(lab, "auto", TAXI48, sample, "change")
    contenders = [yardstick, lab.infuse("infuse", TAXI, sample, job="by record"), auto, infuse, pcc]
    run_contest("The sample", contenders, 3 * lab.setting.rounds, lab.scratch)
    table = Table("sample", "The real sample, against the yardstick", ["Contender", "Seconds", "Time over hand-written C++", "Time over INFuse"])
    table.rows = [[each.name, each.seconds, each.over(yardstick), each.over(infuse)] for each in [yardstick, auto, infuse, pcc]]
    return table


def replay(lab: Lab, rules: Path, data: Path, steps: str, speed_up: float, queue: int) -> Table:
    table = Table("replay", f"RQ5: replay at {speed_up:g} times, through a queue of {queue}", [], chart="Recall, %")
    for name, choices in TECHNIQUES.items():
        own = lab.experiment("replay", f"RQ5: {name}", rules, data, steps, speed_up, queue, *choices)
        table.columns = ["Technique", *own.columns]
        table.rows.append([name, *own.rows[0]])
    return table
