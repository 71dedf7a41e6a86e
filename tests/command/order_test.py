"""Input that is out of order is never passed in silence, and a file is sorted first."""

import json
import random

from harness import CommandTest

RULES = """record R { at: time, key: text, v: int }
context Now of R keep last 1
context Recent of R keep 5s
context Listed of R managed
constraint limit: forall r in Now: r.v < 30
constraint unlisted: forall r in Recent, l in Listed: r.key != l.key
constraint grows: forall a in Recent, b in Recent: a.key == b.key and a.at < b.at implies a.v <= b.v
"""
FUTURE = "at,key,v\n1,a,1\n9999,a,1\n2,a,95\n3,a,96\n"


class Order(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", RULES)
        self.write("plain.rules", "\n".join(line for line in RULES.splitlines() if "Listed" not in line))

    def test_a_record_that_missed_a_context_makes_it_an_error(self):
        self.write("last.rules", "record R { at: time, v: int } context Now of R keep last 1 constraint limit: forall r in Now: r.v < 30 resolve limit drop r")
        self.write("data", FUTURE)
        for command, rules in [("check", "plain.rules"), ("check", "last.rules"), ("clean", "last.rules")]:
            self.assert_error(self.infuse(command, rules, "data", "--no-sort"), "2 records were too late", "The first is data:4", "data:3 had moved the clock", "--reorder")
        self.assertEqual(self.infuse("check", "last.rules", input=FUTURE + "10000,a,99\n").returncode, 2)
        self.assertEqual(self.links("plain.rules", "data"), {"limit(VIOLATED,{(r,3)})", "limit(VIOLATED,{(r,4)})"})

    def test_a_late_record_that_missed_nothing_shows_its_own_time(self):
        self.write("r.rules", "record R { at: time, v: int } constraint limit: forall r in R: r.v < 30")
        self.assertEqual(self.infuse("check", "r.rules", input="at,v\n60,1\n1,1\n").returncode, 0)
        for options in [[], ["--by", "v"]]:
            text = self.infuse("check", "r.rules", *options, input="at,v\n60,1\n0,1\n1,95\n" + "61,1\n" * 20_000 + "62,96\n").stdout
            self.assertIn("(r came late, with the time 1970-01-01T00:00:01.000Z)", text)
            self.assertEqual(text.count("came late"), 1)

    def test_deadlines_that_still_wait_get_a_note(self):
        self.write("r.rules", "record R { at: time } context Due of R after 60s keep 61s constraint c: forall r in Due: false")
        self.assertIn("2 records still waiting at the end", self.infuse("check", "r.rules", input="at\n0\n50\n70\n").stderr)
        self.assertEqual(self.infuse("check", "r.rules", "--drain", input="at\n0\n50\n70\n").stderr, "")

    def test_sorting_gives_the_sorted_inputs_events_with_the_ids_and_lines_as_read(self):
        draw = random.Random(1)
        rows = [{"at": draw.randrange(3000), "key": f"k{draw.randrange(40)}", "v": draw.randrange(31)} for _ in range(9000)]
        self.write("a.csv", "at,key,v\n" + "".join("{at},{key},{v}\n".format(**row) for row in rows[:5000]))
        self.write("b.jsonl", "\n".join(map(json.dumps, rows[5000:])))
        numbered = sorted((row | {"@id": number} for number, row in enumerate(rows, 1)), key=lambda row: row["at"])
        expected = self.infuse("check", "r.rules", "--format", "json", input="\n".join(map(json.dumps, numbered)))
        for options in [[], ["--threads", "1"], ["--state", "state"]]:
            self.assertTrue(self.infuse("check", "r.rules", "a.csv", "b.jsonl", "--sort", "--format", "json", *options).stdout == expected.stdout)
        for event in self.infuse("check", "r.rules", "a.csv", "b.jsonl", "--sort", "--format", "json", "--details").stdout.splitlines():
            for binding in json.loads(event)["bindings"]:
                self.assertEqual(int(binding["id"]), binding["line"] + (-1 if binding["file"] == "a.csv" else 5000))

    def test_changes_keep_their_order_behind_all_that_was_before_them(self):
        listed = {"@id": "x", "at": 0, "key": "a", "v": 0}
        lines = [{"at": 20, "key": "a", "v": 0}, [listed | {"@add": "Listed"}], {"at": 1, "key": "a", "v": 0}, {"@remove": "Listed", "@id": "x"},
                 {"@advance": 21}, {"at": 22, "key": "a", "v": 0}]
        self.assertEqual(self.links("r.rules", self.write("d", "\n".join(map(json.dumps, lines))), "--sort"), {"unlisted(VIOLATED,{(r,1),(l,x)})"})

    def test_what_was_read_before_an_error_is_sorted_and_checked(self):
        result = self.infuse("check", "r.rules", "--sort", "--format", "links", input=FUTURE + 'x,a,1\n4,"a')
        self.assert_error(result, "<stdin>:6: refused", "<stdin>:7: unclosed quote")
        self.assertEqual(len(result.stdout.splitlines()), 2)

    def test_clean_writes_the_rows_in_order(self):
        self.write("r.rules", "record R { at: time, v: int } constraint limit: forall r in R: r.v < 30 resolve limit drop r")
        result = self.infuse("clean", "r.rules", "--sort", "--rejects", "out", input="Title\nat,v\n5,1\nx,2\n4,99\n3,3")
        self.assertEqual(result.stdout, "Title\nat,v\n3,3\n5,1\n")
        self.assertEqual([row.rsplit(",", 2)[1] for row in (self.directory / "out").read_text().splitlines()], ["at", "x", "4"])

    def test_a_live_run_cannot_sort(self):
        self.assert_error(self.infuse("check", "r.rules", "--sort", "--live"), "--reorder")
