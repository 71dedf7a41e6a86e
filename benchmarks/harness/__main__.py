"""Reruns the paper's evaluation, and measures infuse beside its peers. No time is reported unless the contenders agree."""

import argparse
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from . import clock, experiments, frames, reading, resolution, scaling, sensors, server
from .aggregates import aggregates
from .contest import progress
from .experiments import INCREMENTAL, TECHNIQUES
from .lab import SENSORS, SETTINGS, TAXI, TAXI48, Lab
from .report import Table, save

Plan = dict[str, Callable[[], Table]]


def own_data(lab: Lab, options: argparse.Namespace) -> Plan:
    rules, data, steps, rounds = options.rules, options.data, options.steps, lab.setting.rounds
    prefix = options.prefix or lab.setting.prefix
    return {
        "prefix": lambda: experiments.techniques(lab, "prefix", "Every technique on a prefix", rules, lab.head(data, prefix), steps, list(TECHNIQUES), rounds),
        "whole": lambda: experiments.techniques(lab, "whole", "The incremental techniques on all of it", rules, data, steps, INCREMENTAL, rounds),
        "replay": lambda: experiments.replay(lab, rules, lab.head(data, prefix), steps, options.speed_up, options.queue),
    }


def generated_plant(lab: Lab, options: argparse.Namespace) -> Plan:
    with_python = frames.PYTHON.exists() and options.setting != "tiny"
    from_python: Plan = {"sensor-frames": lambda: sensors.in_memory(lab)} if with_python else {}
    return {
        "sensors": lambda: sensors.beside_others(lab, with_python),
        **from_python,
        "sensor-forms": lambda: sensors.forms(lab),
        "flags": lambda: sensors.rows_written(lab),
        "sensor-calls": lambda: lab.experiment(
            "calls", "Ways to call the library, with the sensors", lab.setting.rounds, SENSORS, lab.head(sensors.plant(lab), lab.setting.records // 2)
        ),
    }


def generated_city(lab: Lab, options: argparse.Namespace) -> Plan:
    size = lab.setting
    prefix = options.prefix or size.prefix
    from_python: Plan = {"frames": lambda: frames.frames(lab, "frames", lab.city(0, size.day_minutes))}
    return (from_python if frames.PYTHON.exists() and options.setting != "tiny" else {}) | {
        "day": lambda: experiments.peers(lab, "day", "A generated day", lab.city(0, size.day_minutes)),
        "forms": lambda: reading.forms(lab, lab.city(0, size.day_minutes)),
        "grouped": lambda: reading.grouped(lab, lab.city(0, size.day_minutes)),
        "shapes": lambda: lab.experiment("shapes", "Ten times the window, by shape", size.rounds, size.records, size.window, chart="Ratio"),
        "aggregates": lambda: aggregates(lab),
        "clock": lambda: clock.idle_time(lab),
        "alarms": lambda: scaling.alarms(lab),
        "policies": lambda: resolution.policies(lab),
        "clean": lambda: resolution.cleaning(lab),
        "burst": lambda: resolution.burst(lab),
        "rules": lambda: scaling.many_rules(lab),
        "stuck": lambda: scaling.stuck_sensor(lab),
        "threads": lambda: scaling.heavy_key(lab),
        "latency": lambda: lab.experiment("latency", f"Single pushes while a window fills to {size.records * 5 // 3:,}", min(3, size.rounds), size.records * 5 // 3),
        "snapshots": lambda: lab.experiment("snapshots", f"A snapshot of {size.records * 5 // 3:,} live records", size.rounds, size.records * 5 // 3),
        "calls": lambda: lab.experiment("calls", "Ways to call the library", size.rounds, TAXI, lab.city(17, size.hour_minutes)),
        "prefixes": lambda: experiments.by_hour(lab, "prefixes", f"RQ1 to RQ3: the first {prefix:,} records of each hour", list(TECHNIQUES), prefix),
        "hours": lambda: experiments.by_hour(lab, "hours", f"RQ2: {size.hour_minutes} minutes of each hour", INCREMENTAL, None),
        "structure": lambda: lab.experiment("structure", "RQ4: parallel and nested quantifiers", lab.city(9, size.replay_minutes)),
        "sets": lambda: lab.experiment("sets", f"RQ4: one task over two contexts of {size.window:,}", 20 * size.rounds, size.window),
        "replay": lambda: experiments.replay(lab, TAXI48, lab.city(17, size.replay_minutes), "change", options.speed_up, options.queue),
        "predicate": lambda: lab.experiment("predicate", "An expensive extern predicate with no guard", size.rounds, min(800, size.window)),
    }


def behind_a_broker(lab: Lab) -> Plan:
    if not server.is_possible(lab):
        return {}
    return {"serve-rate": lambda: server.rate(lab), "serve-delay": lambda: server.delay(lab), "serve-memory": lambda: server.memory(lab)}


def real_sample(lab: Lab, options: argparse.Namespace) -> Plan:
    sample = options.real
    whole = options.setting == "full"
    from_python: Plan = {"real-frames": lambda: frames.frames(lab, "real-frames", lab.stretch(sample, 215))}
    return (from_python if frames.PYTHON.exists() else {}) | {
        "real-day": lambda: experiments.peers(lab, "real-day", "A day of real data", lab.stretch(sample, 215)),
        "crowding": lambda: experiments.crowding(lab, sample),
        "sample": lambda: experiments.paper_on_sample(lab, sample),
        "real-techniques": lambda: experiments.techniques(
            lab, "real-techniques", "RQ1 to RQ3 on real data", TAXI48, sample if whole else lab.head(sample, lab.setting.prefix), "change", list(TECHNIQUES), lab.setting.rounds
        ),
    }


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, {platform.system()}"


def parse_options() -> argparse.Namespace:
    cli = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    cli.add_argument("setting", nargs="?", choices=SETTINGS, default="quick")
    cli.add_argument("--real", type=Path, metavar="SAMPLE.csv", help="also measure on ten minutes of real taxi data")
    cli.add_argument("--rules", type=Path, help="measure these rules, with --data, in place of the taxis")
    cli.add_argument("--data", type=Path)
    cli.add_argument("--steps", choices=["record", "change"], default="record", help="for --rules")
    cli.add_argument("--prefix", type=int, metavar="RECORDS", help="how much the slow techniques check")
    cli.add_argument("--speed-up", type=float, default=400, help="of the replay")
    cli.add_argument("--queue", type=int, default=256, help="the records that can wait in the replay")
    cli.add_argument("--only", nargs="+", metavar="TABLE")
    cli.add_argument("--bin", type=Path, required=True, help=argparse.SUPPRESS)
    cli.add_argument("--out", type=Path, default=Path("build/benchmarks"), help="where to write the results and charts")
    options = cli.parse_args()
    if bool(options.rules) != bool(options.data):
        cli.error("--rules and --data go together")
    return options


def main() -> None:
    options = parse_options()
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.out) as scratch:
        lab = Lab(SETTINGS[options.setting], options.bin, Path(scratch))
        generated = generated_plant(lab, options) | generated_city(lab, options) | behind_a_broker(lab)
        plan = own_data(lab, options) if options.rules else generated | (real_sample(lab, options) if options.real else {})
        if unknown := set(options.only or []) - {*plan, "adapt"}:
            raise SystemExit(f"no such table: {', '.join(unknown)}; choose from {', '.join(plan)}, adapt")
        tables = []
        for name, measure in plan.items():
            if name in (options.only or plan):
                tables.append(measure())
                progress("")
                print(tables[-1].markdown(), flush=True)
                save(tables, machine(), options.out)
    verifier = options.bin / "infuse_bench_adapt"
    if "adapt" in options.only if options.only else verifier.exists() and not options.rules and options.setting != "tiny":
        subprocess.run([verifier, *([] if options.setting == "full" else ["--quick"]), "--json", options.out / "adapt.json"], check=True)
    print(f"The results and charts are in {options.out}")


main()
