"""Series terms and `now` through the command: against another reference, on labelled data, and where users were stuck."""

import csv
import json
import os
import random
import runpy
import unittest
from pathlib import Path

from harness import CommandTest

SHARED = Path(os.environ["INFUSE_SHARED_DIR"])
needs_shared = unittest.skipUnless(SHARED.is_dir(), f"there is no {SHARED}")

AGGREGATES = ["count", "count_distinct", "sum", "avg", "stddev", "min", "max", "median", "mad", "first", "last", "slope"]

RIVER = """record Reading { datetime: time, temp: real?, cond: real?, ph: real?, do: real? }
function saturation(t: real) = 0.845 * (14.62 - 0.3898 * t + 0.006969 * t * t - 0.00005897 * t * t * t)
check Reading.temp { range: -1 <= value <= 22, step: abs(step(value)) <= 0.5 }
check Reading.cond { range: 200 <= value <= 3000, step: abs(step(value)) <= 15 or max(value, before(value)) > 430 }
check Reading.ph { range: 7.5 <= value <= 9.2, step: abs(step(value)) <= 0.08, flat: run(value) < 45 }
check Reading.do {
  range: 5 <= value <= 14
  step: abs(step(value)) <= 0.6
  physics: abs(avg(value / saturation(temp) over 1d) - 1) < 0.08
}
check Reading.temp, Reading.cond, Reading.do { flat: run(value) < 30 }
"""


def terms_of(reference, times, values):
    """Each term as a rule writes it, with its values by the reference."""
    truths = [None if value is None else value > 1 for value in values]
    terms = {f"{name}(x)": reference[name](times, values) for name in ["before", "latest", "step", "rate", "run"]}
    terms |= {f"seconds({name}(x > 1))": reference[name](times, truths) for name in ["held", "since"]}
    terms |= {f"{name}(x over 4s)": reference[name](times, values, 4) for name in ["increase", "time_avg"]}
    terms["next(x within 2s)"] = reference["next_within"](times, values, 2)
    for kind in AGGREGATES:
        terms[f"{kind}(x over 4s)"] = reference["over"](kind, times, values, 4)
        terms[f"{kind}(x over last 3)"] = reference["over_last"](kind, times, values, 3)
        terms[f"{kind}(x around 2s)"] = reference["around"](kind, times, values, 2)
    return terms


@needs_shared
class Reference(CommandTest):
    def test_every_term_has_the_values_of_the_reference(self):
        """Each row carries the values that it should get, and a test for each term compares them."""
        reference = runpy.run_path(str(SHARED / "tools/naive_series.py"))
        for seed in range(20):
            draw, rows = random.Random(seed), []
            for key in "abc":
                times = sorted(draw.randrange(60) / 2 for _ in range(draw.randrange(1, 40)))
                values = [draw.choice([None, 0.0, 1.5, 2.0, 2.0, draw.uniform(-9, 9)]) for _ in times]
                terms = terms_of(reference, times, values)
                rows += [{"at": at, "key": key, "x": x} | {f"e{n}": column[i] for n, column in enumerate(terms.values())} for i, (at, x) in enumerate(zip(times, values, strict=True))]

            fields = "".join(f", e{n}: real?" for n in range(len(terms)))
            tests = "\n".join(f"t{n}: missing({term}) and missing(e{n}) or coalesce(abs({term} - e{n}), 1) < 1e-9" for n, term in enumerate(terms))
            self.write("r.rules", f"record R per key {{ at: time, key: text, x: real?{fields} }} check R.at {{ {tests} }}")
            rows[-1]["e3"] = 1234.5
            order = rows if seed % 2 else sorted(rows, key=lambda row: row["at"])
            result = self.infuse("flag", "r.rules", input="".join(json.dumps(row) + "\n" for row in order))
            failed = [(row["e3"], row["at_tests"]) for row in map(json.loads, result.stdout.splitlines()) if row["at_flag"] != 1]
            self.assertEqual(failed, [(1234.5, "t3")], (seed, result.stderr))


@needs_shared
class River(CommandTest):
    def test_flags_match_the_technicians_and_clean_keeps_the_rest(self):
        folder = SHARED / "labelled/logan"
        arguments = [self.write("r.rules", RIVER), folder / "test.csv", "--missing", "-9999"]
        flags = self.write("flags.csv", self.infuse("flag", *arguments).stdout)
        scorer = runpy.run_path(str(SHARED / "labelled/score.py"))
        self.assertGreaterEqual(scorer["score"](folder, scorer["read_flags"](self.directory / flags))["f1"], 0.95)

        fields = ["datetime", "temp", "cond", "ph", "do"]
        flagged = csv.DictReader((self.directory / flags).read_text().splitlines())
        expected = [{name: "" if row.get(f"{name}_flag") == "4" else row[name] for name in fields} for row in flagged]
        self.assertTrue(list(csv.DictReader(self.infuse("clean", *arguments).stdout.splitlines())) == expected)


class OneLine(CommandTest):
    """Each of these once took several lines, or could not be said."""

    def blamed(self, rules, data):
        result = self.infuse("flag", self.write("r.rules", rules), input=data)
        self.assertLess(result.returncode, 2, result.stderr)
        return [number for number, row in enumerate(csv.DictReader(result.stdout.splitlines()), 1) if row["x_flag"] == "4"]

    def failing(self, test, values, times=None):
        data = "at,x\n" + "".join(f"{at},{x}\n" for at, x in zip(times or range(len(values)), values, strict=True))
        return self.blamed(f"record R {{ at: time, x: real? }} check R.x {{ t: {test} }}", data)

    def test_the_highest_of_a_scan(self):
        self.assertEqual(self.failing("value != max(value around 0s)", [1, 2, 3, 0], [10, 10, 10, 20]), [3, 4])

    def test_the_mean_of_a_sensor_that_reports_only_changes(self):
        self.assertEqual(self.failing("time_avg(value over 1h) < 15", [0, 30, 34, 31, 0], [0, 3000, 3010, 3020, 3030]), [])

    def test_a_meter_that_falls_across_a_missing_value(self):
        self.assertEqual(self.failing("step(value) >= 0", [812.4, "unavailable", 0, 0, 812.9]), [3])

    def test_a_slope(self):
        self.assertEqual(self.failing("slope(value over last 4) <= 1", [58, 58, 58, 58, 61, 65, 70]), [6, 7])

    def test_a_turn_of_the_wind(self):
        self.assertEqual(self.failing("abs((step(value) + 540) % 360 - 180) < 90", [352.5, 357, 3.5, 181, 6, 355]), [4, 5])

    def test_a_schedule(self):
        rules = """record Door { at: time, door: text, open: bool } context Now of Door keep last 1 per door
            constraint shut: forall d in Now: hour(now) >= 22 implies not d.open alarm left_open on shut per d.door for 1min"""
        result = self.infuse("check", self.write("r.rules", rules), input="at,door,open\n2026-05-04 21:30,gate,true\n2026-05-04 22:30,shed,false\n")
        self.assertIn('left_open ["gate"] opened at 2026-05-04T22:01:00.000Z', result.stdout)

    def test_timeouts_from_a_table(self):
        rules = """record Device { name: text, timeout: duration } context Devices of Device managed
            record Beat { at: time, device: text } context Seen of Beat keep last 1 per device
            constraint alive: forall d in Devices, s in Seen where s.device == d.name: now - s.at < d.timeout"""
        devices = self.write("devices.csv", "name,timeout\npump,90\nmeter,5min\nvalve,1.5h\n")
        beats = self.write("beats.csv", "at,device\n0,pump\n0,meter\n0,valve\n")
        result = self.infuse("check", self.write("r.rules", rules), beats, "--load", f"Devices={devices}", "--drain", "--format", "json")
        self.assertEqual([json.loads(line)["time"][11:19] for line in result.stdout.splitlines()], ["00:01:30", "00:05:00", "01:30:00"])

    def test_an_offset_for_an_aggregate_is_no_deadline(self):
        rules = "record R { at: time, n: real } context Ago of R after 1h keep 1h + 1h constraint usual: forall r in R: r.n >= 0.8 * avg(w in Ago: w.n)"
        result = self.infuse("check", self.write("r.rules", rules), input="at,n\n0,10\n3600,10\n7200,10\n")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_explain_gives_no_advice_that_changes_a_rule(self):
        rules = """record R { at: time, a: real } context Due of R after 2s keep 2s + 1us context Around of R keep 4s
            constraint c: forall r in Due: abs(r.a - median(w in Around: w.a)) < 5"""
        self.assertNotIn("warning", self.infuse("explain", self.write("r.rules", rules)).stdout)
