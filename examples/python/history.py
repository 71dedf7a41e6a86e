"""Checks a table of readings, and keeps its clean rows."""

from datetime import datetime
from pathlib import Path

import infuse
import polars as pl

rules = infuse.Rules.load(Path(__file__).with_name("rooms.rules"))
readings = pl.DataFrame({
    "at": [datetime(2026, 4, 3, 16, minute) for minute in [0, 2, 4, 8, 20, 30]],
    "room": ["attic", "hall", "attic", "attic", "attic", "hall"],
    "celsius": [31.0, 85.0, 31.5, 32.0, 28.0, 21.0],
})

result = infuse.check(rules, readings)
for episode in result.alarms.to_pylist():
    print(f"{episode['start']:%H:%M} to {episode['end']:%H:%M}: {episode['message']}")
print(result.verdicts.select(["event", "constraint", "id"]).to_pylist())
print(pl.DataFrame(result.clean())["celsius"].to_list())
