"""Records that come from topics, as `check` and `test` read them from a recording."""

import json
import random

from harness import CommandTest

RULES = """record Climate per device from "zigbee2mqtt/{device}" or "tele/{device}/SENSOR" {
  at: time from received
  device: text
  celsius: real from "temperature" or "SI7021.Temperature"
  battery: real?
}
record Door from "zigbee2mqtt/{device}" { at: time from "last_seen" or received, device: text, contact: bool }
record Link per device from "tele/{device}/LWT" { at: time from received, device: text, word: text from payload }
record Meter from "meters/{number}/#" { at: time from received, number: int, kwh: real from payload }
check Climate.celsius { cool: value < 30 }
"""


def recording(*messages):
    return "".join(json.dumps({"topic": topic, "time": 60 * minute, "payload": payload}) + "\n" for minute, (topic, payload) in enumerate(messages))


class Messages(CommandTest):
    def check(self, content, rules=RULES):
        result = self.infuse("check", self.write("r.rules", rules), self.write("m.jsonl", content), "--format", "json", "--passed")
        events = [json.loads(line) for line in result.stdout.splitlines()]
        return result, [event["fields"] for event in events if event["event"] == "passed"]

    def test_each_shape(self):
        result, records = self.check(recording(
            ("zigbee2mqtt/attic", {"temperature": 21.5, "battery": 90}),
            ("tele/garage/SENSOR", json.dumps({"SI7021": {"Temperature": 9}})),
            ("zigbee2mqtt/door", {"contact": False, "temperature": 18, "battery": None}),
            ("tele/garage/LWT", "Online"),
            ("meters/7/total/today", " 12.5\n"),
            ("meters/8", 3),
            ("zigbee2mqtt/door", {"contact": "ON", "last_seen": "1970-01-01T00:05:30Z"}),
        ))
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertEqual([[record["at"][14:19], *list(record.values())[1:]] for record in records], [
            ["00:00", "attic", 21.5, 90], ["01:00", "garage", 9, None], ["02:00", "door", 18, None], ["02:00", "door", False],
            ["03:00", "garage", "Online"], ["04:00", 7, 12.5], ["05:00", 8, 3], ["05:30", "door", True]])

    def test_what_mosquitto_sub_records(self):
        line = '{"tst":"2026-04-03T14:00:00.500000Z+0200","topic":"tele/a/LWT","qos":0,"retain":0,"payloadlen":6,"payload":"Online"}\n'
        self.assertEqual(self.check(line)[1][0]["at"], "2026-04-03T12:00:00.500Z")

    def test_what_is_not_checked_is_refused(self):
        for message, words in [
            (("zigbee2mqtt/plug", {"state": "ON"}), "as Climate it has no 'temperature' or 'SI7021.Temperature' or 'celsius'; as Door it has no 'contact'"),
            (("zigbee2mqtt/attic", "{"), "not one JSON value"),
            (("zigbee2mqtt/attic", " " * 300_000), "past the limit"),
            (("zigbee2mqtt/attic", {"temperature": [1]}), "field 'celsius'"),
            (("meters/seven", 1), "field 'number'"),
            (("meters/7", "lots"), "no value for 'kwh'"),
        ]:
            with self.subTest(words):
                result, records = self.check(recording(message, ("tele/a/LWT", "Online")))
                self.assert_error(result, "m.jsonl:1: refused", words)
                self.assertEqual(len(records), 1)
        self.assert_error(self.check(recording(("other", 1)))[0], "no pattern for 'other'")
        self.assert_error(self.check('{"topic": "tele/a/LWT", "payload": "x"}')[0], 'no "time"')
        self.assert_error(self.infuse("flag", "r.rules", "m.jsonl"), "a message may be several records")

    def test_a_heartbeat_hides_nothing(self):
        rules = RULES + 'record Seen from "zigbee2mqtt/{device}" { at: time from received, device: text }'
        result, _ = self.check(recording(("zigbee2mqtt/a", {"temprature": 99})), rules)
        self.assertIn("no message has been a Climate yet", result.stderr)
        self.assert_error(self.check(recording(("zigbee2mqtt/a", "{")), rules)[0], "not one JSON value")

    def test_patterns_match_as_mqtts_filters_do(self):
        def matches(pattern, topic):
            if pattern[:1] == ["#"] or not pattern or not topic:
                return pattern[:1] == ["#"] or pattern == topic
            return pattern[0] in ["+", topic[0]] and matches(pattern[1:], topic[1:])

        draw = random.Random(1)
        patterns = [[draw.choice("ab+") for _ in range(draw.randint(1, 3))] + draw.choice([[], ["#"]]) for _ in range(30)]
        topics = [[draw.choice(["a", "b", "c", ""]) for _ in range(draw.randint(1, 4))] for _ in range(200)]
        rules = "".join(f'record R{n} from "{"/".join(own)}" {{ t: int from payload, p: int = {n} }}\n' for n, own in enumerate(patterns))
        _, records = self.check(recording(*(("/".join(topic), n) for n, topic in enumerate(topics))), rules)
        wanted = [(t, p) for t, topic in enumerate(topics) for p, pattern in enumerate(patterns) if matches(pattern, topic)]
        self.assertEqual([(record["t"], record["p"]) for record in records], wanted)

    def test_faults_in_the_rules(self):
        for text, words in [
            ('record R from "a/{devise}" { device: text }', "did you mean 'device'"),
            ('record R from "a/x-{d}" { d: text }', "a whole level"),
            ('record R from "a/#/b" { d: text }', "the last level"),
            ('record R from "{d}/{d}" { d: text }', "twice"),
            ('record R from "" { d: text }', "1 to 1000 bytes"),
            ("record R { at: time from received }", "comes from a topic"),
            ('record R from "a" { x: real from received }', "'received' is a time"),
            ('record R from "a" { x: real from payload or "x" }', "never be tried"),
        ]:
            with self.subTest(text):
                self.assert_error(self.infuse("explain", self.write("r.rules", text)), words)

    def test_in_tests(self):
        self.write("day.jsonl", recording(("zigbee2mqtt/a", {"temperature": 20}), ("zigbee2mqtt/a", {"temperature": 40})))

        def run(body):
            return self.infuse("test", self.write("r.rules", RULES), self.write("t.tests", f'test "t" {{\n{body}\n}}'))

        for body in [
            'at 0s: message "zigbee2mqtt/a" {"temperature": 31, "note": "room #1"}  # too warm\nby end: open celsius_cool ["a"]',
            'replay "day.jsonl"\nby 30s: quiet by 1min: open celsius_cool ["a"]',
            'every 1s to 3s: message "tele/b/SENSOR" {"SI7021": {"Temperature": 31}}\nat 4s: message "tele/b/LWT" "Offline"\nby end: open celsius_cool ["b"]',
        ]:
            self.assertEqual(run(body).stdout, "1 test passed, 0 failed\n")
        self.assertIn("fits no record type", run('at 0s: message "zigbee2mqtt/a" {}\nby end: quiet').stdout)
        self.assertIn("has no value for 'word'", run('at 0s: message "tele/b/LWT" ""\nby end: quiet').stdout)
        self.assert_error(run('at 0s: message "zigbee/a" {}\nby end: quiet'), "no pattern")
        self.assert_error(run('replay "absent.jsonl" by end: quiet'), "t.tests:2", "absent.jsonl")
