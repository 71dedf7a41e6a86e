"""What a rule with `now` costs as the idle time between its records grows."""

import random
from collections.abc import Iterator
from statistics import median

from .contest import Contender, run_contest
from .lab import Lab
from .report import Table
from .scaling import write

ROUNDS_OF_BEATS = 100
RECORD = "record Beat { at: time, device: text }\ncontext Seen of Beat keep last 1 per device\n"
WITH_NOW = "constraint alive: forall s in Seen: now - s.at < {timeout}ms"
WITH_WINDOW = "context Fresh of Beat keep {timeout}ms constraint alive: forall s in Seen: exists f in Fresh: f.device == s.device"


def beats(devices: int, period_ms: int, share_lost: float) -> Iterator[str]:
    """The devices take turns, and each reports once in a period."""
    draw = random.Random(1).random
    yield "at,device\n"
    for turn in range(devices * ROUNDS_OF_BEATS):
        if draw() >= share_lost:
            yield f"{1_767_225_600 + turn * period_ms / devices / 1000:.6f},dev{turn % devices}\n"


def idle_time(lab: Lab) -> Table:
    devices = lab.setting.records // 60
    year_ms, minutes_ms = 365 * 86_400_000, 1_000_000
    cases = [("17 minutes", minutes_ms, 0.01), ("A year", year_ms, 0.01), ("A year, with 20 times the faults", year_ms, 0.2)]
    with_now: list[Contender] = []
    with_window: list[Contender] = []
    for number, (name, span_ms, share_lost) in enumerate(cases):
        period_ms = span_ms // ROUNDS_OF_BEATS
        data = write(lab, f"beats-{number}.csv", beats(devices, period_ms, share_lost))
        for contenders, kind, rule in [(with_now, "now", WITH_NOW), (with_window, "window", WITH_WINDOW)]:
            rules = write(lab, f"{kind}-{number}.rules", [RECORD, rule.format(timeout=period_ms * 3 // 2)])
            contenders.append(lab.infuse(f"{name}, {kind}", rules, data, "--threads", "1", "--time-unit", "s", job=name))
    run_contest("A timeout", with_now + with_window, lab.setting.rounds, lab.scratch)

    columns = ["The data spans", "Violations", "CPU seconds", "CPU over the first row", "CPU over the rule with a window"]
    table = Table("clock", f"A timeout for {devices:,} devices, on one thread", columns)
    for (name, _, _), own, other in zip(cases, with_now, with_window, strict=True):
        table.rows.append([name, int(own.stat(r"(\d+) raised")), median(own.cpu_times), own.cpu_over(with_now[0]), own.cpu_over(other)])
    return table
