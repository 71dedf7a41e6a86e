#!/usr/bin/env python3
"""Has the brute-force oracle check every method's output, on its own cases and on generated models.

    against_oracle.py INFUSE SHARED_DIR [--cases] [--generated COUNT]

The oracle is not part of this repository; without it, the exit status is 77.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

SKIPPED = 77
METHODS = ("enumerative", "global", "local", "reachable")


def generated(oracle: list[str], count: int, directory: Path) -> Iterator[Path]:
    """Models of several sizes that use every option of the generator."""
    for seed in range(count):
        states = 2 + seed % 5
        sizes = [states, states * (2 + seed % 3), 5 + seed % 4, seed]
        options = (
            f"--sensors {2 + seed % 3} --settings 1 --assumptions {1 + seed // 3 % 3} --actions 0.4 --invariants 0.5 "
            "--equal-priorities 0.3 --shared-rules 0.2 --self-loops 0.15 --initially 0.3"
        )
        model = directory / f"{seed}.machine"
        model.write_bytes(subprocess.check_output([*oracle, "generate", *map(str, sizes), *options.split()]))
        yield model


def is_accepted(infuse: str, oracle: list[str], model: Path, method: str) -> bool:
    options = ["--method", method, "--hazards"]
    ours = subprocess.run([infuse, "verify", model, "--format", "json", *options], capture_output=True, check=False)
    verdict = subprocess.run([*oracle, "check", model, "-", *options], input=ours.stdout, check=False)
    accepted = verdict.returncode == 0 and ours.returncode == (1 if ours.stdout else 0)
    if not accepted:
        print(f"{model.name} under {method}: exit status {ours.returncode} {ours.stderr!r}", flush=True)
    return accepted


def main(infuse: str, shared: Path, with_cases: bool, count: int) -> int:
    script = shared / "tools/machines/oracle.py"
    if not script.exists():
        print(f"skipped: there is no {script}")
        return SKIPPED
    oracle = [sys.executable, "-B", str(script)]
    with tempfile.TemporaryDirectory() as directory:
        cases = sorted((shared / "cases/machines").glob("*.machine")) if with_cases else []
        models = [*cases, *generated(oracle, count, Path(directory))]
        results = [is_accepted(infuse, oracle, model, method) for model in models for method in METHODS]
    print(f"{sum(results)} of {len(results)} runs accepted, on {len(cases)} cases and {count} generated models")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("infuse")
    parser.add_argument("shared", type=Path)
    parser.add_argument("--cases", action="store_true")
    parser.add_argument("--generated", type=int, default=0)
    arguments = parser.parse_args()
    sys.exit(main(arguments.infuse, arguments.shared, arguments.cases, arguments.generated))
