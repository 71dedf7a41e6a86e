"""What the plan calls exact is so. The executors' code runs here without Spark, which is far quicker."""

import os
import random
from bisect import bisect_right
from collections import Counter
from itertools import groupby

import infuse
import infuse.spark
import pyarrow as pa
import pytest
from infuse._frames import ArrowFrame
from infuse._sources import Source
from infuse.spark._parts import Task, output_schema
from scenarios import DECLARATIONS, Generator, bag

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def in_parts(rules, data, refused, drain, draw):
    sources = [Source.match(rules._native, name, ArrowFrame(table, has_all_rows=False), "id", print) for name, table in data.items()]
    rows = [row | {"source": number, "time": None if source.managed else round(row["at"].timestamp() * 1e6)}
            for number, source in enumerate(sources) for row in data[source.name].to_pylist() if (source.name, str(row["id"])) not in refused]
    times = sorted({row["time"] for row in rows} - {None})
    schema = pa.schema([*data["R"].schema, ("part", pa.int32()), ("source", pa.int32()), ("time", pa.int64())])
    for by, constraints, keys, overlap, _ in rules._native.shares():
        cuts = sorted(draw.sample(times[1:], 6)) if by == "time" else []
        shared = [{"part": 0, "source": -1, "time": None, "id": 0}]
        for row in (row for row in rows if sources[row["source"]].name in keys):
            if key := tuple(str(row[field]) for field in keys[sources[row["source"]].name]):
                parts = [random.Random(str(key)).randrange(7)]
            elif row["time"] is None:
                parts = range(7 if by == "key" else len(cuts) + 1)
            else:
                parts = range(bisect_right(cuts, row["time"]), bisect_right(cuts, row["time"] + overlap) + 1)
            shared += [row | {"part": part} for part in parts]
        shared.sort(key=lambda row: (row["part"], row["time"] or 0, row["source"], row["id"]))
        task = Task(rules, constraints, sources, {}, (times[0], times[-1]), cuts, drain, True)
        for _, own in groupby(shared, lambda row: row["part"]):
            yield from task.check(pa.Table.from_pylist(list(own), schema).to_batches(draw.choice([3, 50, 1000])))


def test_parts_give_the_results_of_the_whole():
    first, seen = int(os.environ.get("INFUSE_SEED", 1)), Counter()
    for seed in range(first, first + int(os.environ.get("INFUSE_CASES", 150))):
        generator = Generator(seed)
        text = generator.declarations() + "".join(generator.constraint(f"c{number}") for number in range(3))
        try:
            rules = infuse.Rules.parse(text)
        except infuse.LoadError:
            continue
        data, drain = generator.data(50), seed % 2 == 0
        whole = infuse.check(rules, data, "id", drain=drain, details=True, threads=1)
        refused = {(row["record"], row["id"]) for row in whole.refusals.to_pylist() if row["reason"] != "bad_value"}
        found = pa.Table.from_batches(in_parts(rules, data, refused, drain, generator.draw), output_schema(True))
        for name in ["events", "alarms", "verdicts"]:
            assert bag(pa.Table.from_struct_array(found[name].drop_null()) if found[name].null_count < len(found) else found[:0]) == bag(getattr(whole, name)), (seed, text)
        for by, constraints, *_ in rules._native.shares():
            for name in ["events", "alarms", "verdicts"]:
                seen[by, name] += any(f"c{number}" in getattr(whole, name)["constraint"].to_pylist() for number in constraints)
    assert all(seen[kind] for kind in [("key", "events"), ("key", "alarms"), ("key", "verdicts"), ("time", "events")]), seen


@pytest.mark.parametrize("rule, way", [
    ("forall a in Short, b in Seen where a.k == b.k: a.v < b.v", "by key (k of R; k of E)"),
    ("forall a in Pair, b in Pair, c in Pair: a.site == c.site and c.site == b.site and a.k == b.k implies a.v < b.v + c.v", "by key (site of R)"),
    ("forall l in Listed: exists e in Seen: e.k == l.k", "by key (k of E; k of Listed)"),
    ("forall l in Listed, r in Now: r.v < l.v", "by key (k of R), with all of Listed in each part"),
    ("forall a in Short, b in Long: a.twice < b.v", "by slices of time that overlap by 10s"),
    ("exists a in Short: true", "by slices of time that overlap by 3s"),
    ("forall a in Now, b in Now: a.v < b.v + 5", "no equal keys tie all its records to one another, and Now keeps records for any time"),
    ("forall a in Short, b in Short where a.site == b.site: a.run < b.v", "a 'previous' of R is not 'per' a key of the whole constraint, and a 'previous' of R has no 'within'"),
    ("forall a in Now: a.v < 5 alarm high on c per a.site", "the alarm high is not 'per' a key"),
    ("forall a in Short, b in Short: a.v < b.v + 5 resolve c drop latest", "what 'resolve' drops"),
])
def test_explain(rule, way):
    rules = infuse.Rules.parse(f"{DECLARATIONS} constraint c: {rule}")
    assert way in infuse.spark.explain(rules) and way in rules.explain()
