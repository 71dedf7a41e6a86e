"""sensors.rules from Python: sensor_frames.py infuse|duckdb|polars file|table PLANT.csv

With `file` the reading is timed too, and with `table` the data is in memory beforehand. It prints the start of each alarm's episodes,
and on standard error the seconds that the work took.
"""

import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import duckdb
import infuse
import polars as pl
import pyarrow as pa

RULES = Path(__file__).parent.parent / "sensors/sensors.rules"
RANGES = {
    "celsius": (-40, 85),
    "humidity": (0, 100),
    "pressure": (900, 1100),
    "volts": (207, 253),
    "amps": (0, 16),
    "flow": (0, 120),
    "vibration": (-2, 7),
    "rpm": (0, 3000),
}
STEPS = {"celsius": 10, "humidity": 15, "pressure": 25, "volts": 12}
SPIKES = {"amps": 3, "vibration": 2}
FLATS = {"celsius": 0.1, "flow": 0.1}
NEIGHBOURS, SAMPLES = 4, 97
SILENCE, CLEAR_AFTER = timedelta(seconds=30), timedelta(minutes=1)

# Each contender sets itself up, and returns the work to time. That gives a table of `alarm`, `key` and `start`.
Work = Callable[[], pa.Table]
Data = str | pl.DataFrame


def with_infuse(data: Data) -> Work:
    rules, given = infuse.Rules.load(RULES), data if isinstance(data, str) else data.to_arrow()
    return lambda: infuse.check(rules, given).alarms


def polars_faults() -> dict[str, pl.Expr]:
    faults = {f"{name}_range": ~pl.col(name).is_between(low, high) for name, (low, high) in RANGES.items()}
    for name, step in STEPS.items():
        faults[f"{name}_jump"] = pl.col(name).diff().over("sensor").abs() > step
    for name, spike in SPIKES.items():
        median = pl.col(name).rolling_median(NEIGHBOURS, min_samples=1).shift().over("sensor")
        faults[f"{name}_spike"] = (pl.col(name) - median).abs() >= spike
    for name, flat in FLATS.items():
        faults[f"{name}_flat"] = (pl.col(name).rolling_max(SAMPLES) - pl.col(name).rolling_min(SAMPLES)).over("sensor") <= flat
    return faults


def with_polars(data: Data) -> Work:
    def work() -> pa.Table:
        readings = pl.scan_csv(data, try_parse_dates=True) if isinstance(data, str) else data.lazy()
        at, faults = pl.col("at"), polars_faults()
        faults["silent"] = at.shift(-1).over("sensor").fill_null(at.max()) - at >= SILENCE
        flagged = readings.select("at", "sensor", **faults).filter(pl.any_horizontal(*faults))
        found = flagged.unpivot(index=["at", "sensor"], variable_name="alarm").filter("value")
        is_silence = pl.col("alarm") == "silent"
        opens = is_silence | (at.diff().over("alarm", "sensor") > CLEAR_AFTER).fill_null(value=True)
        start = pl.when(is_silence).then(at + SILENCE).otherwise(at)
        return found.filter(opens).select("alarm", key="sensor", start=start).collect().to_arrow()

    return work


def duckdb_faults() -> dict[str, str]:
    faults = {f"{name}_range": f"{name} NOT BETWEEN {low} AND {high}" for name, (low, high) in RANGES.items()}
    faults |= {f"{name}_jump": f"abs({name} - lag({name}) OVER own) > {step}" for name, step in STEPS.items()}
    faults |= {f"{name}_spike": f"abs({name} - median({name}) OVER few) >= {spike}" for name, spike in SPIKES.items()}
    for name, flat in FLATS.items():
        faults[f"{name}_flat"] = f"row_number() OVER own >= {SAMPLES} AND max({name}) OVER many - min({name}) OVER many <= {flat}"
    faults["silent"] = 'coalesce(lead("at") OVER own, (SELECT max("at") FROM reading)) - "at" >= $silence'
    return faults


def with_duckdb(data: Data) -> Work:
    database, faults = duckdb.connect(), duckdb_faults()
    database.execute("SET TimeZone = 'UTC'")
    query = f"""
        WITH flagged AS (
            SELECT "at", sensor, {", ".join(f"{test} AS {alarm}" for alarm, test in faults.items())} FROM reading
            WINDOW own AS (PARTITION BY sensor ORDER BY "at"),
                   few AS (PARTITION BY sensor ORDER BY "at" ROWS BETWEEN {NEIGHBOURS} PRECEDING AND 1 PRECEDING),
                   many AS (PARTITION BY sensor ORDER BY "at" ROWS {SAMPLES - 1} PRECEDING)
            QUALIFY {" OR ".join(faults)})
        SELECT alarm, sensor AS key, CASE WHEN alarm = 'silent' THEN "at" + $silence ELSE "at" END AS start
        FROM flagged UNPIVOT (is_fault FOR alarm IN ({", ".join(faults)})) WHERE is_fault
        QUALIFY alarm = 'silent' OR coalesce("at" - lag("at") OVER (PARTITION BY alarm, sensor ORDER BY "at") > $clear_after, true)"""
    if not isinstance(data, str):
        database.from_arrow(data.to_arrow()).create("reading")

    def work() -> pa.Table:
        if isinstance(data, str):
            database.read_csv(data).create("reading")
        return database.execute(query, {"silence": SILENCE, "clear_after": CLEAR_AFTER}).to_arrow_table()

    return work


def main(contender: str, source: str, path: str) -> None:
    set_up = {"infuse": with_infuse, "duckdb": with_duckdb, "polars": with_polars}[contender]
    set_up(pl.read_csv(path, try_parse_dates=True, n_rows=10_000))()  # A first call imports modules and starts threads.
    work = set_up(path if source == "file" else pl.read_csv(path, try_parse_dates=True).rechunk())
    start = time.perf_counter()
    episodes = work()
    print(f"checked in: {time.perf_counter() - start}", file=sys.stderr)
    for episode in episodes.select(["alarm", "key", "start"]).to_pylist():
        print(episode["alarm"], episode["key"], episode["start"].timestamp())


main(*sys.argv[1:])
