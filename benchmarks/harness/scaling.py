"""How time and memory grow with the rules, the violations and the threads."""

import random
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from .contest import Contender, run_contest
from .experiments import MEMORY, RECORDS
from .lab import Lab
from .report import Table

RECORD = "record R { at: time, k: text, v: int }\n"

FAMILIES = {
    "one join key": "forall a in A, b in A: a.k == b.k implies abs(a.v - b.v) <= {limit}",
    "one variable": "forall a in A: a.v < {limit}",
    "one join key, unlike tests": "forall a in A, b in A: a.k == b.k implies a.v * {limit} + b.v >= 0",
    "one variable, unlike tests": "forall a in A: a.v * {limit} >= 0",
}


def write(lab: Lab, name: str, lines: Iterable[str]) -> Path:
    path = lab.scratch / name
    with path.open("w") as file:
        file.writelines(lines)
    return path


def readings(lab: Lab, count: int, keys: int, values: int) -> Path:
    """One each millisecond."""
    draw = random.Random(1).randrange
    return write(lab, "readings.csv", ["at,k,v\n", *(f"{i / 1000:.3f},dev{draw(keys)},{draw(values)}\n" for i in range(count))])


def many_rules(lab: Lab) -> Table:
    window, many = lab.setting.records // 60, lab.setting.window // 3
    data = readings(lab, lab.setting.records // 6, max(1, window // 4), 50)
    table = Table("rules", f"{many:,} rules over one window of {window:,}", ["Rules", "CPU seconds", "CPU over that of 10 rules", "Peak MiB"])
    for name, formula in FAMILIES.items():
        contenders = []
        for count in (10, many):
            constraints = (f"constraint c{i}: {formula.format(limit=50 + i)}\n" for i in range(count))
            rules = write(lab, f"{count}.rules", [RECORD, f"context A of R keep {window}ms\n", *constraints])
            contenders.append(lab.infuse(f"{count} rules", rules, data, "--threads", "1"))
        run_contest(name, contenders, lab.setting.rounds, lab.scratch)
        few, all_of_them = contenders
        table.rows.append([name, median(all_of_them.cpu_times), all_of_them.cpu_over(few), all_of_them.stat(MEMORY)])
    return table


def stuck_sensor(lab: Lab) -> Table:
    rule = "constraint moves: forall a in A, b in A: a.k == b.k and a.at < b.at implies a.v != b.v"
    rules = write(lab, "stuck.rules", [RECORD, "context A of R keep 300ms\n", rule])
    run = lab.infuse("infuse", rules, readings(lab, lab.setting.records // 60, 1, 1))
    run_contest("A stuck sensor", [run], 1, lab.scratch)
    row = [int(run.stat(RECORDS)), int(run.stat(r"(\d+) raised")), run.seconds, run.stat(MEMORY)]
    return Table("stuck", "A stuck sensor", ["Records", "Violations", "Seconds", "Peak MiB"], [[*row]])


def alarms(lab: Lab) -> Table:
    """Against the same constraint with no alarm, which writes its violations."""
    stuck = "context A of R keep 300ms constraint c: forall a in A, b in A: a.k == b.k and a.at < b.at implies a.v != b.v\n"
    newest = "context Now of R keep last 1 per k context A of R keep 10s\n"
    usual = "avg(w in A where w.k == a.k: w.v)"
    jobs = [
        ("A range, which 1% fail", newest + "constraint c: forall a in Now: a.v < 99\n", '"{a.v}" on c per a.k clear after 1min', 600, 100, 100),
        ("The same, with `for`", newest + "constraint c: forall a in Now: a.v < 99\n", '"{a.v}" on c per a.k for 1s', 600, 100, 100),
        ("An average, also in the message", newest + f"constraint c: forall a in Now: {usual} < 56\n", f'"{{{usual}:.1f}}" on c per a.k for 1s', 600, 100, 100),
        ("A stuck sensor", stuck, "on c per a.k", 10, 1, 1),
    ]
    table = Table("alarms", "An alarm, on one thread", ["Constraint", "CPU seconds", "CPU over writing links", "CPU over writing text"])
    for name, constraint, alarm, size, keys, values in jobs:
        data = readings(lab, lab.setting.records * size // 600, keys, values)
        plain, alarmed = write(lab, "plain.rules", [RECORD, constraint]), write(lab, "alarm.rules", [RECORD, constraint, f"alarm a {alarm}"])
        links, text, own = (
            Contender(job, [lab.programs / "infuse", "check", rules, data, "--threads", "1", "--format", form], job=job)
            for job, rules, form in [("links", plain, "links"), ("text", plain, "text"), ("alarm", alarmed, "text")]
        )
        run_contest(name, [links, text, own], 1 if keys == 1 else lab.setting.rounds, lab.scratch)
        table.rows.append([name, median(own.cpu_times), own.cpu_over(links), own.cpu_over(text)])
    return table


def heavy_key(lab: Lab) -> Table:
    """No index answers its test, so each record meets all of its key."""
    rule = "constraint heavy: forall a in A, b in A: a.k == b.k implies (a.v * 31 + b.v) % 1000003 != 7"
    rules = write(lab, "heavy.rules", [RECORD, "context A of R keep 10s\n", rule])
    data = readings(lab, lab.setting.records // 3, 50, 1_000_000)
    one, two = (lab.infuse(str(threads), rules, data, "--threads", str(threads)) for threads in (1, 2))
    run_contest("A heavy keyed rule", [one, two], lab.setting.rounds, lab.scratch)
    return Table("threads", "One heavy keyed rule", ["Threads", "Seconds", "Speed-up"], [[each.name, each.seconds, one.over(each)] for each in (one, two)])
