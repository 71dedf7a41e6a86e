"""What each policy catches and loses, and what resolution costs."""

import json
import math
import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from statistics import median

from .contest import Command, Contender, progress, run_contest
from .experiments import MEMORY
from .lab import BENCHMARKS, TAXI, Lab
from .report import Cell, Table
from .scaling import RECORD, readings, write

TRACKS = (BENCHMARKS.parent / "examples/taxi_tracks.rules").read_text().partition("resolve")[0]
LAST_GOOD = """context Good of Fix passed keep last 1 per taxi keep 1min
constraint onward: forall f in Fix, g in Good where g.taxi == f.taxi: reachable(g, f)
resolve onward drop f"""
POLICIES = {
    "`latest`": TRACKS + "resolve drivable drop latest",
    "`all`, `hold 1min`": TRACKS + "resolve drivable drop all hold Fix 1min",
    "`worst`, `hold 20s`": TRACKS + "resolve drivable drop worst hold Fix 20s",
    "`worst`, `hold 1min`": TRACKS + "resolve drivable drop worst hold Fix 1min",
    "The last good one, `keep 1min`": TRACKS.partition("constraint")[0] + LAST_GOOD,
}
FIXES = 80  # of each taxi, about 15 s apart
FAR = 0.3  # degrees of longitude: 31 km


@dataclass
class Fault:
    """One in each taxi's track."""

    displaces: Callable[[int], bool]
    is_real: bool = False


SPIKE, BAD_FIRST, MOVE = Fault(lambda fix: fix == FIXES // 2), Fault(lambda fix: fix == 0), Fault(lambda fix: fix >= FIXES // 2, is_real=True)


def tracks(lab: Lab, taxis: int, fault: Fault) -> Path:
    """The id of a false fix begins with `bad`."""
    chance, rows = random.Random(1), []
    for taxi in range(taxis):
        time, lon, lat, heading = chance.uniform(0, 60), 114.0, 22.6, 0.0
        for fix in range(FIXES):
            gap, heading = chance.uniform(5, 25), heading + chance.gauss(0, 1)
            step = gap * chance.uniform(0, 20) / 111_000
            time, lon, lat = time + gap, lon + step * math.cos(heading), lat + step * math.sin(heading)
            label = "bad" if fault.displaces(fix) and not fault.is_real else "good"
            rows.append((time, f"{label}{taxi}.{fix},{time:.3f},T{taxi},{lon + FAR * fault.displaces(fix):.6f},{lat:.6f}\n"))
    return write(lab, "tracks.csv", ["@id,time,taxi,lon,lat\n", *(row for _, row in sorted(rows))])


@dataclass
class Score:
    caught: str
    lost: float  # good fixes that are dropped or withdrawn, for each fault
    wait: float


def score(lab: Lab, rules: str, fault: Fault) -> Score:
    taxis = lab.setting.window // 4
    command: Command = [lab.programs / "infuse", "check", write(lab, "policy.rules", [rules]), tracks(lab, taxis, fault)]
    output = subprocess.run([*command, "--format", "json", "--passed", "--drain"], capture_output=True).stdout
    events = [json.loads(line) for line in output.splitlines()]
    dropped = [event["id"] for event in events if event["event"] == "dropped"]
    lost = sum(event["event"] in ("dropped", "withdrawn") and event["id"].startswith("good") for event in events)
    passed = [event for event in events if event["event"] == "passed"]
    if len(dropped) + len(passed) != taxis * FIXES:
        raise SystemExit("not every fix had one verdict")
    caught = sum(label.startswith("bad") for label in dropped)
    waits = (datetime.fromisoformat(event["time"]) - datetime.fromisoformat(event["fields"]["time"]) for event in passed)
    return Score(f"{caught / taxis:.0%}", lost / taxis, max(waits).total_seconds())


def policies(lab: Lab) -> Table:
    columns = ["Policy", "Spikes caught", "Lost for each", "Bad first fixes caught", "Lost for each", "Lost for each real move", "Wait, seconds"]
    table = Table("policies", "What each policy catches, and the good fixes that it loses", columns)
    for name, rules in POLICIES.items():
        progress(name)
        spike, first, move = (score(lab, rules, fault) for fault in (SPIKE, BAD_FIRST, MOVE))
        table.rows.append([name, spike.caught, spike.lost, first.caught, first.lost, move.lost, round(spike.wait)])
    return table


def beside_check(lab: Lab, name: str, constraints: str, resolves: str, data: Path) -> list[Cell]:
    check = lab.infuse("check", write(lab, "plain.rules", [constraints]), data, "--threads", "1", job="check")
    clean = Contender("clean", [lab.programs / "infuse", "clean", write(lab, "resolved.rules", [constraints, resolves]), data, "--threads", "1", "--stats"], job="clean")
    run_contest(name, [check, clean], lab.setting.rounds, lab.scratch)
    return [name, int(clean.stat(r"records?, (\d+) dropped")), median(clean.cpu_times), clean.cpu_over(check), clean.stat(MEMORY)]


def cleaning(lab: Lab) -> Table:
    table = Table("clean", "`clean` beside `check` with no `resolve`, on one thread", ["Rules", "Dropped", "CPU seconds", "CPU over check", "Peak MiB"])
    day, taxi = lab.city(0, lab.setting.day_minutes), TAXI.read_text()
    for policy, hold in [("latest", ""), ("worst", "hold Fix 10s\n")]:
        resolves = "".join(f"resolve {name} drop {policy}\n" for name in re.findall(r"^constraint (\w+)", taxi, re.MULTILINE))
        table.rows.append(beside_check(lab, f"`taxi.rules`, `{policy}`", taxi, resolves + hold, day))
    table.rows.append(beside_check(lab, "Pairs of one taxi, `worst`", TRACKS.replace("3min", "1min"), "resolve drivable drop worst hold Fix 30s", day))
    ranged = RECORD + "constraint c: forall r in R: r.v > 0\n"
    table.rows.append(beside_check(lab, "A range", ranged, "resolve c drop r", readings(lab, lab.setting.records * 3, 100, 1000)))
    return table


def burst(lab: Lab) -> Table:
    """Each bad record breaks the rule with the 20 good ones before the burst, so the violations grow in line with it."""
    pairs = RECORD + "context A of R keep 1h constraint c: forall a in A, b in A where a.k == b.k and a.at < b.at: abs(a.v - b.v) < 5\n"
    size = lab.setting.records // 60
    table = Table("burst", f"A burst of {size:,} bad records on one key", ["Policy", "CPU seconds", "Ten times as many, over that"])
    files = [write(lab, f"{count}.csv", ["at,k,v\n", *(f"{i / 1000:.3f},a,{0 if i < 20 else 99}\n" for i in range(20 + count))]) for count in (size, 10 * size)]
    for policy in ["latest", "all", "worst hold R 10ms", "worst hold R 10min"]:
        rules = write(lab, "burst.rules", [pairs, f"resolve c drop {policy}"])
        small, large = (Contender(data.stem, [lab.programs / "infuse", "clean", rules, data, "--threads", "1"], job=data.stem) for data in files)
        run_contest(policy, [small, large], min(3, lab.setting.rounds), lab.scratch)
        table.rows.append([f"`{policy}`", median(small.cpu_times), large.cpu_over(small)])
    return table
