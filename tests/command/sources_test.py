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

RULES_XML = """<rules><rule><id>no twins</id><formula><forall var="a" in="p"><not><exists var="b" in="q">
<bfunction name="twin"><param pos="2" var="b"/><param pos="1" var="a"/></bfunction></exists></not></forall></formula></rule></rules>"""
PATTERNS_XML = """<patterns>
<pattern><id>p</id><freshness><type>number</type><value>2</value></freshness>
  <matcher><type>primaryKey</type><primaryKey>kind</primaryKey><optionalValueList><value>x"</value><value>y</value></optionalValueList></matcher></pattern>
<pattern><id>q</id><freshness><type>time</type><value>1500</value></freshness>
  <matcher><type>function</type><functionName>above</functionName><extraArgumentList><argument>3</argument></extraArgumentList></matcher></pattern>
</patterns>"""
DEFINITIONS = """record R { kind: text, n: int }
predicate twin(a: R, b: R) = a.n == b.n + 1
predicate above(a: R, least: int) = a.n > least"""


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
        self.assertEqual(self.links("doors.rules", "shuffled", "--reorder", "5s"), self.links("doors.rules", "sorted"))
        self.assert_error(self.infuse("check", "doors.rules", "shuffled"), "too late", "moved the clock")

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


class Import(CommandTest):
    def imported(self, *options, rules=RULES_XML):
        return self.infuse("import", self.write("rules.xml", rules), self.write("patterns.xml", PATTERNS_XML), *options)

    def test_undefined_functions_are_extern(self):
        text = self.imported().stdout
        for part in ["extern predicate twin(v1: Context, v2: Context)", 'where kind in ["x\\"", "y"] keep last 2',
                     'where above(this, "3") keep 1500ms', "constraint `no twins`:", "not (exists b in q: twin(a, b))"]:
            self.assertIn(part, text)

    def test_java_data_lines(self):
        self.write("r.rules", self.imported("--definitions", self.write("d", DEFINITIONS.replace("{", "{ at: time,"))).stdout)
        lines = [{"timestamp": f"2011-04-08 04:00:0{i}:000", "fields": {"kind": kind, "n": n}} for i, (kind, n) in enumerate([("z", "4"), ("y", "5")])]
        self.assertEqual(self.links("r.rules", self.write("data", "\n".join(map(json.dumps, lines)))), {"no twins(VIOLATED,{(a,2),(b,1)})"})

    def test_java_change_lines(self):
        self.write("r.rules", self.imported("--definitions", self.write("d", DEFINITIONS), "--managed").stdout)
        changes = [("+", "q", "old", 1), ("-", "q", "old", 1), ("+", "q", "b", 1), ("+", "p", "a", 2)]
        lines = [{"changeType": t, "patternId": p, "context": {"contextId": c, "fields": {"kind": "", "n": n}}} for t, p, c, n in changes]
        self.assertEqual(self.links("r.rules", self.write("data", "\n".join(map(json.dumps, lines)))), {"no twins(VIOLATED,{(a,a),(b,b)})"})

    def test_faults_are_located(self):
        self.assert_error(self.imported(rules=RULES_XML.replace('in="q"', 'in="r"')), "rules.xml:1: patterns.xml has no pattern 'r'")
        self.assert_error(self.imported(rules=RULES_XML.replace("</not>", "")), "rules.xml:2: not well-formed")
        self.assert_error(self.imported(rules=RULES_XML.replace("<not>", "<not>" * 9000).replace("</not>", "</not>" * 9000)), "limit")
