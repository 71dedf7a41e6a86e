"""Several files, disorder, and the Java tool's projects."""

import json
import random

from harness import CommandTest

DOORS = """record Open { at: time, door: text }
record Swipe { at: time, door: text, card: text }
record Card { card: text }
context Opens of Open keep 1s
context Swipes of Swipe keep 5s
context Cards of Card managed
constraint swiped: forall o in Opens: exists s in Swipes: s.door == o.door
constraint known: forall s in Swipes: exists c in Cards: c.card == s.card
"""


class Sources(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("doors.rules", DOORS)
        self.write("opens.csv", "at,door\n2,front\n20,front\n")
        self.write("swipes.jsonl", '{"at": 1, "door": "front", "card": "ann"}\n{"at": 30, "door": "back", "card": "eve"}\n')
        self.write("cards.csv", "Card\nann\nbo\n")

    def test_files_are_merged_by_time_after_loading(self):
        found = self.links("doors.rules", "Open=opens.csv", "Swipe=swipes.jsonl", "--load", "Cards=cards.csv")
        self.assertEqual(found, {"swiped(VIOLATED,{(o,3)})", "known(VIOLATED,{(s,4)})"})

    def test_mistakes_are_named(self):
        self.write("both.csv", "at,door,card\n")
        self.write("bad.csv", "card\nann\nbo,x\n")
        for arguments, message in [
            (["Opne=opens.csv"], "did you mean 'Open'?"),
            (["swipes.jsonl"], '"@record" or --record'),
            (["both.csv"], "fit both"),
            (["opens.csv", "absent.csv"], "absent.csv: cannot read it"),
            (["--load", "Cards=bad.csv"], "bad.csv:3: cannot load Cards"),
            (["--load", "Cards=" + self.write("twice.csv", "@id,card\n2,ann\n,bo\n")], "has the id '2' too"),
            (["--time-format", "%F %H:%m"], "twice"),
            (["--load", "Opens=opens.csv"], "not a managed context"),
            (["--map", "dor=x"], "did you mean 'door'?"),
            (["--reorder", "5"], "such as 5s"),
            (["--engine", "fast"], "auto|ecc"),
            (["--time-format", "%Q"], "unknown directive"),
        ]:
            with self.subTest(message):
                self.assert_error(self.infuse("check", "doors.rules", *arguments), message)

    def test_reorder_gives_the_sorted_streams_violations(self):
        chance = random.Random(1)
        lines = [{"@record": chance.choice(["Open", "Swipe"]), "@id": i, "at": i / 2, "door": chance.choice("abc"), "card": "c"} for i in range(300)]
        shuffled = sorted(lines, key=lambda line: line["at"] + chance.uniform(0, 5))
        for name, content in [("sorted", lines), ("shuffled", shuffled)]:
            self.write(name, "\n".join(map(json.dumps, content)))
        common = ["doors.rules", "--load", "Cards=cards.csv", "--no-sort"]
        self.assertEqual(self.links(*common, "shuffled", "--reorder", "5s"), self.links(*common, "sorted"))
        self.assert_error(self.infuse("check", *common, "shuffled"), "too late", "moved the clock")

    def test_at_one_time_the_earlier_source_goes_first_after_sorting_too(self):
        self.write("late_swipes.csv", "at,door,card\n9,back,ann\n2,front,ann\n")
        self.write("one_open.csv", "at,door\n2,front\n")
        self.assertEqual(self.links("doors.rules", "Swipe=late_swipes.csv", "Open=one_open.csv", "--load", "Cards=cards.csv"), set())

    def test_max_jump_keeps_the_windows(self):
        self.write("jump.csv", "at,door\n1,a\n999999,b\n1.5,c\n")
        result = self.infuse("check", "doors.rules", "jump.csv", "--max-jump", "1h", "--format", "links")
        self.assert_error(result, "jump.csv:3: refused: too far ahead")
        self.assertEqual(result.stdout.split(), ["swiped(VIOLATED,{(o,1)})", "swiped(VIOLATED,{(o,3)})"])

    def test_max_jump_tells_a_stray_record_from_a_gap_in_a_merge(self):
        self.write("opens.csv", "at,door\n1,a\n3000,b\n6000,c\n")
        self.write("swipes.csv", "at,door,card\n0,a,ann\n999999,a,ann\n2,a,ann\n5999,c,ann\n")
        result = self.infuse("check", "doors.rules", "Open=opens.csv", "Swipe=swipes.csv", "--load", "Cards=cards.csv", "--max-jump", "1h")
        self.assert_error(result, "swipes.csv:3: refused: too far ahead")
        self.assertIn("1 refused, 1 violation", result.stdout)
