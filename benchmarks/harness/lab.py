"""The programs and the data that the experiments use."""

import subprocess
import sys
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from .contest import Command, Contender, progress
from .report import Cell, Table

BENCHMARKS = Path(__file__).resolve().parents[1]
TAXI, TAXI48 = BENCHMARKS / "taxi/taxi.rules", BENCHMARKS / "taxi/taxi48.rules"
SENSORS = BENCHMARKS / "sensors/sensors.rules"


@dataclass(frozen=True)
class Setting:
    rounds: int
    vehicles: int
    day_minutes: int
    hour_minutes: int
    prefix: int  # records, for the techniques that rebuild the whole tree
    replay_minutes: int
    records: int  # in a synthetic stream
    window: int


SETTINGS = {
    "tiny": Setting(rounds=1, vehicles=300, day_minutes=60, hour_minutes=2, prefix=300, replay_minutes=1, records=2_000, window=40),
    "quick": Setting(rounds=3, vehicles=2716, day_minutes=240, hour_minutes=5, prefix=1_000, replay_minutes=3, records=100_000, window=1_000),
    "full": Setting(rounds=5, vehicles=2716, day_minutes=1440, hour_minutes=60, prefix=2_000, replay_minutes=20, records=600_000, window=3_000),
}


def number_or_text(cell: str) -> Cell:
    try:
        return int(cell) if cell.isdigit() and len(cell) < 3 else float(cell)
    except ValueError:
        return cell


@dataclass
class Lab:
    setting: Setting
    programs: Path
    scratch: Path

    def make(self, name: str, command: Command) -> Path:
        progress(f"making {name}")
        with (self.scratch / name).open("wb") as file:
            subprocess.run(command, stdout=file, check=True)
        return self.scratch / name

    def city(self, from_hour: int, minutes: int) -> Path:
        options = f"--vehicles {self.setting.vehicles} --from-hour {from_hour} --minutes {minutes}"
        return self.make(f"city-{from_hour}-{minutes}.csv", [self.programs / "infuse_city", *options.split()])

    def stretch(self, sample: Path, repeat: int, crowd: int = 1) -> Path:
        options = f"--repeat {max(1, repeat * self.setting.day_minutes // 1440)} --crowd {crowd}"
        return self.make(f"stretched-{repeat}-{crowd}.csv", [sys.executable, BENCHMARKS / "taxi/stretch.py", sample, *options.split()])

    def head(self, data: Path, records: int) -> Path:
        with data.open("rb") as file:
            header = not file.readline().lstrip().startswith((b"{", b"["))
            file.seek(0)
            (self.scratch / f"head{data.suffix}").write_bytes(b"".join(islice(file, records + header)))
        return self.scratch / f"head{data.suffix}"

    def infuse(self, name: str, rules: Path, data: Path, *options: str, job: str = "") -> Contender:
        return Contender(name, [self.programs / "infuse", "check", rules, data, "--format", "links", "--stats", *options], job=job)

    def yardstick(self, data: Path, job: str = "") -> Contender:
        return Contender("hand-written C++", [self.programs / "infuse_yardstick", data], job=job)

    def experiment(self, name: str, title: str, *arguments: object, chart: str | None = None) -> Table:
        progress(title)
        result = subprocess.run([self.programs / "infuse_bench", name, *map(str, arguments)], capture_output=True, encoding="utf-8")
        if result.returncode != 0:
            sys.exit(f"\n{title}: {result.stderr}")
        header, *rows = (line.split("\t") for line in result.stdout.splitlines())
        return Table(name, title, header, [list(map(number_or_text, row)) for row in rows], chart)
