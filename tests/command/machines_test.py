"""`infuse run --per`, which must do for each key what a run on that key's records alone does."""

import json
import random

from harness import CommandTest

RULES = """record Reading per room { at: time, room: text, celsius: real }
record Weather { at: time, frost: bool }
check Reading.celsius { range: value < 28 }
context Outside of Weather keep last 1
constraint mild: forall w in Outside: not w.frost
alarm freezing on mild
"""
MACHINE = """machine Heater
sensor Reading every 10s: celsius
sensor Weather every 30s: frost
sensor Health every 10s: celsius_range, freezing
setting power
initially celsius == 20 and power == "off"
state Idle initial
state Heating
state Safe
rule Heat: Idle -> Heating when (celsius < 19 or frost and celsius < 21) and not celsius_range do power = "on"
rule Rest: Heating -> Idle when celsius > 23 and not freezing and not celsius_range do power = "off"
rule Trip: * except Safe -> Safe when celsius_range priority 0 do power = "off"
rule Resume: Safe -> Idle when not celsius_range
"""
ROOMS = ["attic", "hall", "cellar"]


class Machines(CommandTest):
    def events(self, rows, *options):
        data = self.write("d.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        result = self.infuse("run", self.write("m.machine", MACHINE), self.write("r.rules", RULES), data, "--format", "json", *options)
        self.assertLess(result.returncode, 2, result.stderr)
        return [json.loads(line) for line in result.stdout.splitlines()]

    def test_each_key_has_its_own_machine(self):
        def changes(events, room=None):
            return [event | {"key": None} for event in events if event["event"] != "started" and event.get("key") == room]

        for seed in range(6):
            draw = random.Random(seed)
            rows = [{"@record": "Reading", "at": 0, "room": room, "celsius": 20} for room in ROOMS]
            for at in range(7, 2000, 7):
                is_weather = draw.random() < 0.2
                rows.append({"@record": "Weather", "at": at, "frost": draw.random() < 0.5} if is_weather else {"@record": "Reading", "at": at, "room": draw.choice(ROOMS), "celsius": draw.randint(15, 30)})
            options = ["--hazards"] * (seed % 2)
            together = self.events(rows, "--per", "room", "--drain", *options)
            state = ["--per", "room", "--state", f"{seed}.state", *options]
            in_pieces = self.events(rows[:100], *state) + self.events(rows[100:], *state, "--drain")
            for room in ROOMS:
                with self.subTest(seed=seed, room=room):
                    alone = changes(self.events([row for row in rows if row.get("room", room) == room], "--drain", *options))
                    self.assertGreater(len(alone), 10)
                    self.assertEqual(changes(together, room), alone)
                    self.assertEqual(changes(in_pieces, room), alone)

    def test_a_new_key_knows_what_all_have_heard(self):
        rows = [{"@record": "Weather", "at": 0, "frost": True}, {"@record": "Reading", "at": 5, "room": "attic", "celsius": 22}]
        self.assertEqual(self.events(rows, "--per", "room"), [{"event": "started", "key": "attic", "state": "Heating", "time": "1970-01-01T00:00:05.000Z", "settings": {"power": "on"}}])

    def test_mistakes(self):
        self.events([{"@record": "Reading", "at": 5, "room": "attic", "celsius": 22}, {"@record": "Weather", "at": 6, "frost": True}], "--per", "room", "--state", "s")
        self.assert_error(self.infuse("run", "m.machine", "r.rules", "d.jsonl", "--per", "rom"), "did you mean 'room'")
        self.assert_error(self.infuse("run", "m.machine", "r.rules", "d.jsonl", "--state", "s"), "without --per room")
