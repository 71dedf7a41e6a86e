"""`infuse test`."""

import re

from harness import ROOT, CommandTest

RULES = """const limit = 30
record Reading per room { at: time, room: text, celsius: real? }
context Now of Reading keep last 1 per room
constraint cool: forall r in Now: r.celsius < limit
alarm hot on cool per r.room for 5min
check Reading.celsius { spike: abs(value - median(value around 2min)) < 50 }
constraint possible: forall r in Reading: r.celsius < 200
resolve possible drop r
"""
HOT = 'every 1min to 5min: Reading { room: "attic", celsius: 31 }\n'
SPIKE = 'every 1min: Reading { room: "attic", celsius: [20, 21, 90, 22, 20] }\n'


class RuleTests(CommandTest):
    def run_test(self, body, rules=RULES):
        return self.infuse("test", self.write("r.rules", rules), self.write("t.tests", f'test "the title" {{\n{body}\n}}'))

    def test_the_recipes_pass_and_every_constraint_fires(self):
        recipes = re.findall(r"`(\w+)\.rules`:\n\n```rules\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
        self.assertEqual({name for name, _ in recipes}, {path.stem for path in (ROOT / "examples/recipes").iterdir()})
        for name, rules in recipes:
            with self.subTest(name):
                result = self.infuse("test", self.write("r.rules", rules), ROOT / f"examples/recipes/{name}.tests")
                self.assertRegex(result.stdout + result.stderr, r"\A\d+ tests? passed, 0 failed\n\Z")

    def test_what_holds(self):
        for body in [
            HOT + 'by 4min: quiet by 5min: open hot ["attic"], open hot, closed hot "hall", fired cool at 5min',
            HOT + 'at 6min: Reading { room: "attic", celsius: 20 } by 6min: closed hot by 1h: quiet',
            "set limit = 32\n" + HOT + "by 1h: quiet",
            SPIKE + "by 3min: quiet celsius_spike by end: flagged celsius at 2min",
            'at 1s: Reading { room: "a", celsius: 300 } at 2s: Reading { room: "a" } by 1h: dropped Reading at 1s',
        ]:
            with self.subTest(body):
                self.assertEqual(self.run_test(body).returncode, 0)

    def test_a_failure_has_its_line_and_what_happened_and_why(self):
        for body, words in [
            (HOT + "by 5min: quiet", ['hot ["attic"] is open', "t.tests:2: r = Reading 6", "because r.celsius is 31, above 30"]),
            (HOT + "by 5min: closed hot", ['hot ["attic"] is open']),
            (HOT + 'by 5min: open hot ["hall"]', ['not open, unlike hot ["attic"]']),
            (SPIKE + "by 1min: open hot\nby 1h: quiet", ["No alarm is open", "r.celsius is 21, below 30"]),
            (SPIKE + "by end: flagged celsius at 1min", ["not flagged at 1min", "below 50", "flagged by spike at 2min", "is 69, above 50"]),
            (HOT + "by 5min: fired cool at 1min", ["cool fired at 0s", "There is more like this"]),
            (HOT + "by 5min: dropped", ["No record was dropped", "r.celsius is 31, below 200"]),
        ]:
            with self.subTest(body):
                result = self.run_test(body)
                self.assertEqual(result.returncode, 1, result.stderr)
                for part in ["t.tests:3: failed: the title", body.splitlines()[1], "0 tests passed, 1 failed", *words]:
                    self.assertIn(part, result.stdout)

    def test_lines_of_one_time_cover_the_same_stretch(self):
        self.assertEqual(self.run_test(SPIKE + "by 1h: flagged celsius\nby 1h: quiet").returncode, 1)

    def test_a_refused_record_fails_the_test(self):
        rules = "record R { at: time } context C of R keep 1s constraint c: forall r in C: true"
        result = self.run_test("at 1h: R {}\nat 2h: R { at: 0s }\nby 2h: quiet", rules)
        self.assertIn("t.tests:3: failed: the title\n  This was refused", result.stdout)

    def test_it_names_the_constraints_that_never_fired(self):
        result = self.run_test(HOT + "by 5min: open hot")
        self.assertEqual(result.returncode, 0)
        self.assertEqual(sorted(result.stdout.splitlines()[1].split(": ")[1].split(", ")), ["celsius_spike", "possible"])

    def test_mistakes(self):
        for body, words in [
            ('at 5: Reading { room: "a" } by 1h: quiet', "t.tests:2:4: expected a duration"),
            ('at 0s Reading { room: "a" }', "t.tests:2:7: expected ':'"),
            ('at 0s: Readng { room: "a" } by 1h: quiet', "did you mean 'Reading'"),
            ("at 0s: Reading { room: 3 } by 1h: quiet", "'room' is of the type text"),
            ("at 0s: Reading { celsius: 3 } by 1h: quiet", "lacks the field 'room'"),
            ('at 0s: Reading { room: ["a", "b"] } by 1h: quiet', "only a line that starts with 'every'"),
            ('every 1s: Reading { room: "a" } by 1h: quiet', "say where this run ends"),
            ('every 1us to 1d: Reading { room: "a" } by 1d: quiet', "the limit of 1000000 values"),
            ('every 0s to 1d: Reading { room: "a" } by 1d: quiet', "longer than 0s"),
            (HOT + "by 5min: open hto", "did you mean 'hot'"),
            (HOT + 'by 5min: closed hot ["a", "b"]', "the key of 'hot' has 1 value"),
            (HOT + "by 5min: flagged room", "no check of a field 'room'"),
            (HOT + "by 5min: quiet at 1min", "take times"),
            ("set limt = 3 by 1s: quiet", "limt"),
            (HOT, "expects nothing"),
            (HOT + "by 4min: quiet", "after the last 'by'"),
        ]:
            with self.subTest(body):
                self.assert_error(self.run_test(body), words)
        self.assert_error(self.infuse("test", "r.rules", self.write("t.tests", "# nothing")), "it has no test")
        self.assert_error(self.infuse("test", "r.rules"), "TESTS is required")

    def test_texts_are_safe_on_a_terminal(self):
        result = self.run_test('every 1min to 5min: Reading { room: "\\u001b[2J", celsius: 31 } by 5min: quiet # \x1b')
        self.assertEqual((result.returncode, "\x1b" in result.stdout), (1, False))
