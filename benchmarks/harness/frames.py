"""The Python package beside the command, and beside what analysts would use instead."""

import os
from pathlib import Path

from .contest import Contender, run_contest
from .experiments import RECORDS
from .lab import BENCHMARKS, TAXI, Lab
from .report import Cell, Table

PYTHON = BENCHMARKS.parent / "build/python/bin/python"  # scripts/test-python makes it


def frames(lab: Lab, name: str, day: Path) -> Table:
    def peer(label: str, way: str) -> Contender:
        return Contender(label, [PYTHON, "-B", BENCHMARKS / "peers/frames.py", way, day], own_time=r"^checked in: (.*)")

    command, spark = lab.infuse("The command, on CSV", TAXI, day), peer("`infuse.spark.check`, on Parquet", "spark")
    others = [command, peer("`infuse.check`, on an Arrow table", "infuse"), peer("DuckDB, on its own table", "duckdb"), peer("Polars, on its own frame", "polars")]
    run_contest("Frames", [*others, spark], 1, lab.scratch)
    # The first two share nearly all their work, so their difference is within the noise of a few rounds.
    run_contest("Frames", others, lab.setting.rounds**2 - 1, lab.scratch)
    records, cores = command.stat(RECORDS), os.cpu_count() or 1
    rows: list[list[Cell]] = [[one.name, one.seconds, one.over(command), records / one.seconds / cores / 1e6] for one in [*others, spark]]
    return Table(name, f"A day of {records:,.0f} records, from Python", ["Contender", "Seconds", "Time over the command", "Million records a second for each core"], rows)
