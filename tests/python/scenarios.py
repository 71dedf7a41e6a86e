"""Seeded rules and data, of which some split by key, some by time, and some only seem to."""

import json
import random
from collections import Counter
from datetime import datetime, timedelta, timezone

import pyarrow as pa

DECLARATIONS = """
record R {
  at: time, k: text?, site: int, v: real?
  jump: real = v - previous(v per k within 4s)
  twice: real = jump - previous(jump per k within 3s)
  run: int = if(v >= previous(v per k), previous(run per k) + 1, 1)
  step: real = v - previous(v within 2s)
}
record E { at: time, k: text?, site: int, v: real? }
record L { k: text, site: int, v: real }
context Short of R keep 3s
context Long of R where v > 2 keep 9s
context Due of R where site != 1 after 2s keep 5s
context Now of R keep last 1 per k
context Pair of R keep last 2 per k, site keep 6s
context Few of R keep last 3 keep 4s
context Jumpy of R where jump > 0 keep 2s
context Seen of E keep 4s
context Listed of L managed
"""
CONTEXTS = ["R", "R", "Short", "Short", "Long", "Due", "Now", "Pair", "Few", "Jumpy", "Seen", "E", "Listed"]
GUARDS = ["{0}.k == {1}.k"] * 8 + ["{0}.site == {1}.site", "{0}.k == {1}.k and {0}.site == {1}.site", "{0}.k != {1}.k", "true",
                                   "({0}.k == {1}.k or {0}.site == {1}.site)", "({0}.k == {1}.k or {0}.v > 8)", "not {0}.k != {1}.k"]


class Generator:
    def __init__(self, seed):
        self.draw = random.Random(seed)
        self.resolves = seed % 3 == 0

    def context(self):
        return self.draw.choice(CONTEXTS + ["Good"] * self.resolves)

    def guard(self, name, outer):
        return self.draw.choice(GUARDS).format(name, self.draw.choice(list(outer))) if outer else "true"

    def aggregate(self, outer):
        kind = self.draw.choice(["count", "sum", "avg", "max", "first", "last", "median"])
        return f"{kind}(w in {self.context()} where {self.guard('w', outer)}: w.v)"

    def term(self, outer):
        if not outer or self.draw.random() < 0.25:
            return self.aggregate(outer)
        name, context = self.draw.choice(list(outer.items()))
        return f"{name}." + self.draw.choice(["v"] * 5 + ["jump", "twice", "run", "step"] * (context not in ["Seen", "E", "Listed"]))

    def formula(self, outer):
        roll = self.draw.random()
        if len(outer) < 3 and roll < [0.9, 0.55, 0.2][len(outer)]:
            name, context = "abc"[len(outer)], self.context()
            kind = self.draw.choice(["forall"] * (2 if outer else 9) + ["exists", "not exists"])
            return f"({kind} {name} in {context} where {self.guard(name, outer)}: {self.formula(outer | {name: context})})"
        if roll > 0.85 and outer:
            return f"({self.formula(outer)} {self.draw.choice(['and', 'or', 'implies'])} {self.formula(outer)})"
        if roll > 0.95:
            return f"({self.formula(outer)} {self.draw.choice(['and', 'or'])} {self.formula(outer)})"
        return f"{self.term(outer)} {self.draw.choice(['<', '<=', '>', '!='])} {self.draw.choice([self.term(outer), self.draw.randrange(9)])}"

    def constraint(self, name):
        formula = self.formula({})
        text = f"constraint {name}: {formula}\n"
        if formula.startswith("(forall a") and self.draw.random() < 0.35:
            message = self.draw.choice(["{a.v}", "{" + self.aggregate({"a": ""}) + "}"])
            waits = self.draw.choice(["", "for 2s", "clear after 3s", "for 1s clear after 1s"])
            text += f'alarm on_{name} "{message}" on {name} {self.draw.choice(["per a.k", "per a.k", "per a.site, a.k", "per a.site", ""])} {waits}\n'
        if formula.startswith("(forall a") and self.resolves and self.draw.random() < 0.25:
            text += f"resolve {name} drop {self.draw.choice(['a', 'latest', 'all', 'worst'])}\n"
        return text

    def declarations(self):
        return DECLARATIONS + ("context Good of R passed keep 7s\n" + "hold R 2s\n" * self.draw.randrange(2)) * self.resolves

    def table(self, count, timed=True):
        """Sorted by time and then id, with ties, quiet spells, missing values and a few bad rows."""
        draw, now, rows = self.draw, datetime(2026, 3, 29, tzinfo=timezone.utc), []
        for number in range(count):
            now += timedelta(milliseconds=draw.choice([0, 0, 500, 1000, 1000, 2000] * 5 + [20_000]))
            row = {"id": number, "k": draw.choice(["a", "b", "c", "d", "é"] + [None] * timed), "site": draw.choice([0, 1, 2] * 9 + [None] * timed)}
            rows.append(row | {"v": draw.choice([*range(10)] * 3 + [None, float("nan"), float("inf")] * timed), "at": now})
        return pa.Table.from_pylist(rows, pa.schema({"id": pa.int64(), "k": pa.string(), "site": pa.int32(), "v": pa.float64(), "at": pa.timestamp("us", "UTC")}))

    def data(self, count):
        return {"R": self.table(count), "E": self.table(count // 4)} | ({"Listed": self.table(4, timed=False)} if self.draw.random() < 0.7 else {})


def bag(table):
    return Counter(json.dumps(row, sort_keys=True, default=lambda time: time.astimezone(timezone.utc).isoformat()) for row in table.to_pylist())


def links(events):
    raised = (event for event in events.to_pylist() if event["event"] == "raised")
    return {"{}(VIOLATED,{{{}}})".format(event["constraint"], ",".join("({variable},{id})".format(**bound) for bound in event["bindings"])) for event in raised}
