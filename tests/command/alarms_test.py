"""Alarms in each format, and `infuse why`."""

import csv
import itertools
import json
from datetime import datetime

from harness import ROOT, CommandTest

RULES = """record Reading { at: time, room: text, celsius: real? }
context Now of Reading where room != "test" keep last 1 per room
constraint cool "Too hot": forall r in Now: r.celsius < 30
constraint even: forall a in Now, b in Now where a.room < b.room: abs(a.celsius - b.celsius) < 15
alarm hot "{r.room} is at {r.celsius:.1f}" on cool per r.room
"""
DATA = "at,room,celsius\n0,attic,31\n10,attic,32\n20,attic,25\n30,hall,21\n40,test,99\n50,hall,\n60,hall,5\n"


def seconds(time):
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp()


def reaction(event):
    subject = [event["alarm"], json.dumps(event["key"])] if "alarm" in event else [event.get("constraint"), event["id"]]
    return " ".join([f"{seconds(event['time']):g}s", event["event"], *filter(None, subject)])


class Alarms(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", RULES)
        self.write("d.csv", DATA)

    def events(self, *arguments):
        return [json.loads(line) for line in self.infuse("check", *arguments, "--format", "json").stdout.splitlines()]

    def test_every_case_is_exact(self):
        cases = sorted((ROOT / "tests/cases/reactions").glob("*.rules"))
        self.assertGreaterEqual(len(cases), 10)
        for rules, engine, schedule in itertools.product(cases, ["auto", "ecc", "infuse"], ["immediate", "arranged"]):
            with self.subTest(case=rules.stem, engine=engine, schedule=schedule):
                passed = ["--passed"] if "resolve" in rules.read_text() else []
                events = self.events(rules, rules.with_suffix(".jsonl"), "--engine", engine, "--schedule", schedule, *passed)
                found = [reaction(each) for each in events if each["event"] not in ("raised", "cleared")]
                self.assertEqual(found, rules.with_suffix(".expected").read_text().splitlines())

    def test_what_each_option_writes(self):
        def kinds(*options):
            return [event["event"] for event in self.events("r.rules", "d.csv", *options)]

        self.assertEqual(kinds(), ["opened", "closed", "raised"])
        self.assertEqual(kinds("--report", "r.html"), kinds())
        self.assertEqual(kinds("--violations"), ["raised", "opened", "cleared", "raised", "cleared", "closed", "raised"])
        self.assertEqual(self.events("r.rules", "d.csv", "--by", "room")[-1]["key"], ["hall"])
        self.assertEqual(len(self.links("r.rules", "d.csv")), 3)
        opened, closed, raised = self.events("r.rules", "d.csv", "--details")
        self.assertEqual((opened["message"], closed["violations"]), ("attic is at 31.0", 2))
        self.assertEqual((raised["reason"], raised["bindings"][1]["line"]), ("abs(a.celsius - b.celsius) is 20, above 15", 8))
        self.assert_error(self.infuse("check", "r.rules", "d.csv", "--by", "rom"), "--by", "did you mean 'room'?")
        self.assert_error(self.infuse("check", "r.rules", "--report", "d.csv"), "overwrite")

    def test_an_alarm_that_never_opens_is_status_0_with_a_note(self):
        result = self.infuse("check", self.write("w.rules", RULES + " for 1h"), input="at,room,celsius\n0,attic,31\n")
        self.assertEqual((result.returncode, result.stdout), (0, "1 record, no alarms, no violations\n"))
        self.assertIn("still waiting", result.stderr)

    def test_a_live_run_says_what_has_cleared(self):
        self.assertIn("even cleared at", self.infuse("check", "r.rules", "--live", input=DATA + "61,hall,20\n").stdout)

    def test_a_record_that_missed_a_context_is_not_passed_in_silence(self):
        self.write("l.rules", "record R { at: time } context C of R keep 1s constraint c: forall a in R, b in C: a.at >= b.at - 1d")
        result = self.infuse("check", "l.rules", input="at\n100\n1\n")
        self.assert_error(result, "too late")
        self.assertIn("not all checked", result.stdout)

    def test_no_cell_is_a_formula(self):
        rooms = ["=1+1", " @a", "-2", "x;=1", '"+q']
        self.write("f.jsonl", "".join(json.dumps({"at": 0, "room": room, "celsius": 31}) + "\n" for room in rooms))
        header, *rows = csv.reader(self.infuse("check", "r.rules", "f.jsonl", "--format", "csv").stdout.splitlines())
        self.assertEqual(header, ["alarm", "key", "start", "end", "duration", "violations", "message"])
        self.assertEqual({row[1] for row in rows}, {"'=1+1", " '@a", "'-2", "x;'=1", "\"'+q"})

    def test_why(self):
        for constraint, record, status, words in [
            ("cool", 2, 1, "because r.celsius is 32, above 30"),
            ("cool", 3, 0, "r.celsius is 25, below 30"),
            ("cool", 5, 0, "missed Now, as its 'where' does not hold: this.room is \"test\""),
            ("cool", 6, 0, "r.celsius is missing"),
            ("even", 4, 0, "abs(a.celsius - b.celsius) is 4, below 15"),
            ("even", 1, 0, "the premise fails"),
        ]:
            result = self.infuse("why", "r.rules", "d.csv", "--constraint", constraint, "--id", record)
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertIn(words, result.stdout)
        self.assert_error(self.infuse("why", "r.rules", "d.csv", "--constraint", "cool", "--id", 9), "no record with the id '9'")
        self.assert_error(self.infuse("why", "r.rules", "d.csv", "--constraint", "col", "--id", 1), "did you mean 'cool'?")

    def test_check_warns_once(self):
        self.write("dead.rules", RULES + "constraint dead: forall r in Now: r.celsius > 0 or r.celsius < 30")
        self.assertEqual(self.infuse("check", "dead.rules", "d.csv").stderr.count("can never fire"), 1)
