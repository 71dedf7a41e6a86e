"""Times whole processes against each other, and gives no time unless all of them found the same violations."""

import os
import re
import resource
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

Command = list[str | Path]


@dataclass
class Contender:
    name: str
    command: Command
    environment: dict[str, str] = field(default_factory=dict)
    job: str = ""  # those with the same job must agree
    own_time: str = ""  # a pattern for the seconds that it reports, if they count in place of the whole process
    times: list[float] = field(default_factory=list)
    cpu_times: list[float] = field(default_factory=list)
    errors: str = ""

    @property
    def seconds(self) -> float:
        return median(self.times)

    def over(self, other: "Contender") -> float:
        """The median of the ratios within each round, which a drifting machine disturbs least."""
        return median(own / theirs for own, theirs in zip(self.times, other.times))

    def cpu_over(self, other: "Contender") -> float:
        return median(own / theirs for own, theirs in zip(self.cpu_times, other.cpu_times))

    def stat(self, pattern: str) -> float:
        """The sum of a number in what `--stats` printed."""
        return sum(map(float, re.findall(pattern, self.errors, re.MULTILINE)))


def progress(doing: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{doing[:100]}\x1b[K", end="", file=sys.stderr, flush=True)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_contest(title: str, contenders: list[Contender], rounds: int, scratch: Path) -> None:
    agreed: dict[str, tuple[str, set[bytes]]] = {}
    output = scratch / "violations.txt"
    for number in range(rounds):
        for contender in contenders:
            progress(f"{title}: {contender.name}, round {number + 1} of {rounds}")
            with output.open("wb") as file:
                start, cpu_start = time.perf_counter(), children_cpu()
                result = subprocess.run(contender.command, stdout=file, stderr=subprocess.PIPE, text=True, env=os.environ | contender.environment)
                contender.times.append(time.perf_counter() - start)
                contender.cpu_times.append(children_cpu() - cpu_start)
            if result.returncode not in (0, 1):
                sys.exit(f"\n{contender.name} failed:\n{result.stderr}")
            contender.errors = result.stderr
            if contender.own_time:
                contender.times[-1] = contender.stat(contender.own_time)
            found = set(output.read_bytes().splitlines())
            first, expected = agreed.setdefault(contender.job, (contender.name, found))
            if found != expected:
                sys.exit(f"\n{title}: {contender.name} and {first} differ on {len(found ^ expected)} violations, such as {min(found ^ expected)!r}")
