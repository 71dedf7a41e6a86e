"""What an aggregate costs over a plain rule, beside DuckDB's window functions on the same work."""

import random
import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from .contest import Contender, run_contest
from .lab import Lab
from .report import Cell, Table
from .scaling import write

KEYS = 10
RECORD = "record R { at: time, k: text, v: real }\n"

# Each test lets about one reading in 10,000 fail. Its limit has more digits than a tie could match.
TESTS = {
    "count": "{v} < 32.00317 - 10 / {count}",
    "avg": "{v} - {avg} < 11.0000317",
    "max": "{max} - {v} < 22.00317",
    "stddev": "{v} < 20.00317 + 3.7 * {stddev}",
    "count_distinct": "{v} < 32.00317 - 10 / {count_distinct}",
    "median": "{v} - {median} < 11.00317",
}
FLAT_LINE = "{count} < 97 or {max} - {min} > 11.00317"
SQL = {"count": "count(v)", "avg": "avg(v)", "min": "min(v)", "max": "max(v)", "stddev": "stddev_pop(v)", "count_distinct": "count(DISTINCT v)", "median": "quantile_cont(v, 0.5)"}


@dataclass
class Bench:
    lab: Lab
    data: Path

    def infuse(self, name: str, rules: str, job: str) -> Contender:
        return self.lab.infuse(name, write(self.lab, f"{name}.rules", [RECORD, rules]), self.data, "--threads", "1", job=job)

    def windowed(self, name: str, test: str, keep: str, over: str = "R") -> Contender:
        formula = test.format(v="r.v", **{kind: f"{kind}(w in W where w.k == r.k: w.v)" for kind in SQL})
        newest = "context Now of R keep last 1 per k\n" if over == "Now" else ""
        return self.infuse(f"{name} over {over}", f"{newest}context W of R {keep}\nconstraint c: forall r in {over}: {formula}", f"{name} {over}")

    def duckdb(self, name: str, test: str, window: int) -> list[Contender]:
        """The keys take turns, so a window of time is a number of rows, which is the quicker kind of frame."""
        query = f"""SET threads = 1;
            CREATE TABLE r AS FROM read_csv('{self.data}', header = true, columns = {{'t': 'TIMESTAMP', 'k': 'VARCHAR', 'v': 'DOUBLE'}});
            SELECT 'c(VIOLATED,{{(r,' || rowid + 1 || ')}})' FROM r
            WINDOW w AS (PARTITION BY k ORDER BY t ROWS {window - 1} PRECEDING)
            QUALIFY NOT ({test.format(v="v", **{kind: f"{call} OVER w" for kind, call in SQL.items()})})"""
        return [Contender("DuckDB", ["duckdb", "-bail", "-list", "-noheader", "-c", query], job=f"{name} R")] if shutil.which("duckdb") else []

    def row(self, name: str, test: str, keep: str, window: int) -> list[Cell]:
        plain = self.infuse("plain", "constraint c: forall r in R: 8 <= r.v and r.v <= 32", "plain")
        each, newest, peer = self.windowed(name, test, keep), self.windowed(name, test, keep, "Now"), self.duckdb(name, test, window)
        run_contest(f"{name}, {window:,} for each key", [plain, each, newest, *peer], self.lab.setting.rounds, self.lab.scratch)
        return [name, window, median(each.cpu_times), each.cpu_over(plain), newest.cpu_over(plain), peer[0].cpu_over(each) if peer else "-"]


def aggregates(lab: Lab) -> Table:
    count, start, noise = lab.setting.records * 5 // 3, datetime(2026, 1, 1), random.Random(1).gauss
    rows = (f"{(start + timedelta(milliseconds=i)).isoformat(timespec='milliseconds')},dev{i % KEYS},{noise(20, 3):.2f}\n" for i in range(count))
    bench = Bench(lab, write(lab, "noise.csv", ["at,k,v\n", *rows]))
    columns = ["Aggregate", "Window for each key", "CPU seconds", "CPU over a range rule", "The same, over the newest", "DuckDB over infuse"]
    table = Table("aggregates", f"Aggregates over {count:,} rows and {KEYS} keys, on one thread", columns)
    for name, test in TESTS.items():
        table.rows += [bench.row(name, test, f"keep {KEYS * window}ms", window) for window in (100, count // 100)]
    table.rows += [bench.row(name, test, "keep last 97 per k", 97) for name, test in [("max of the last", TESTS["max"]), ("flat line", FLAT_LINE)]]
    return table
