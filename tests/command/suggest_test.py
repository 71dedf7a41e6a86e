"""`infuse suggest`. Whatever it writes must load, and must read its data with no option."""

import csv
import gzip
import io
import json
import math
import os
import random
import re
import subprocess
import sys
import unittest
from datetime import datetime, timedelta, timezone
from pathlib import Path

from harness import CommandTest

START = datetime(2026, 3, 10, tzinfo=timezone.utc)
LABELLED = Path(os.environ["INFUSE_SHARED_DIR"]) / "labelled"


def readings(rooms=("attic", "hall"), count=400, seed=1):
    """Each is a time, a room and a temperature. The rooms are ten degrees apart."""
    draw = random.Random(seed)
    return [[START + timedelta(minutes=15 * i), room, round(10 * place + math.sin(i / 15) + draw.gauss(0, 0.05), 2)] for i in range(count) for place, room in enumerate(rooms)]


def table(header, rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator="\n").writerows([header, *rows])
    return out.getvalue()


class Suggest(CommandTest):
    def suggest(self, content, *options, name="d.csv"):
        result = self.infuse("suggest", self.write(name, content), *options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        check = self.infuse("check", self.write("s.rules", result.stdout), name)
        self.assertLess(check.returncode, 2, check.stderr + result.stdout)
        self.assertNotIn("warning", check.stderr)
        return result.stdout

    def flagged(self, field, name="d.csv"):
        """It gives the false tests, by the row's place."""
        rows = csv.DictReader(self.infuse("flag", "s.rules", name).stdout.splitlines())
        return {place: row[f"{field}_tests"].split() for place, row in enumerate(rows) if row[f"{field}_tests"]}

    def test_good_data_is_quiet_and_faults_are_found(self):
        self.suggest(table(["at", "room", "celsius"], readings()))
        rows = readings(seed=2)
        rows[100][2] += 3
        for row in rows[301:361:2]:
            row[2] = rows[301][2]
        for row in rows[600::2]:
            row[2] += 20
        flagged = self.flagged("celsius", self.write("later.csv", table(["at", "room", "celsius"], rows)))
        self.assertIn("spike", flagged[100])
        self.assertIn("flat", flagged[359])
        self.assertLessEqual({"range", "step", "shift"}, set(flagged[600]))
        self.assertEqual([place for place in flagged if place < 100 or 110 < place < 301 or 400 < place < 600], [])

        silent = self.write("silent.csv", table(["at", "room", "celsius"], [row for place, row in enumerate(readings()) if place < 700 or row[1] == "hall"]))
        self.assertIn('silent ["attic"] opened', self.infuse("check", "s.rules", silent).stdout)

    def test_the_faults_of_the_data_itself_do_not_widen_the_limits(self):
        rows, draw = readings(count=1000), random.Random(3)
        spikes = set(range(21, 2000, 45))
        for place in spikes:
            rows[place][2] += draw.choice([-1, 1]) * draw.uniform(5, 50)
        self.suggest(table(["at", "room", "celsius"], rows))
        self.assertEqual({place for place, tests in self.flagged("celsius").items() if "spike" in tests}, spikes)

    def test_it_declares_how_to_read(self):
        rows = readings()

        def lines(form):
            return "".join(form(*row) + "\n" for row in rows)

        def comma(number):
            return str(number).replace(".", ",")

        cases = {
            'at: time from "Datum+Zeit"': "Logger 7\n\nDatum;Zeit;Raum;Temp [°C]\n" + lines(lambda at, room, x: f"{at:%d.%m.%Y;%H:%M};{room};{comma(x)}"),
            'at: time format "%d/%m/%Y %H:%M"': "at,room,x\n" + lines(lambda at, room, x: f"{at:%d/%m/%Y %H:%M},{room},{x}"),
            "ts: time unit ms": "x\troom\tts\n" + lines(lambda at, room, x: f"{x}\t{room}\t{at.timestamp() * 1000:.0f}"),
            'format "%Y %m %d %H %M"': "year,month,day,hour,minute,room,x\n" + lines(lambda at, room, x: f"{at:%Y,%m,%d,%H,%M},{room},{x}"),
            'at: time from "#1"': ",room,x\n" + lines(lambda at, room, x: f"{at},{room},{x}"),
            "TIMESTAMP: time": '"TOA5","Mast","CR1000","12"\n"TIMESTAMP","RECORD","room","x"\n"TS","RN","","Deg C"\n'
            + "".join(f'"{at:%F %T}",{number},"{room}",{x}\n' for number, (at, room, x) in enumerate(rows)),
            'body_t: real? from "body.t"': lines(lambda at, room, x: json.dumps({"at": at.isoformat(), "room": room, "body": {"t": x}})),
            "timestamp: time": lines(lambda at, room, x: f"air,room={room} x={x} {at.timestamp():.0f}000000000"),
            "at: time": gzip.compress(table(["at", "room", "x"], sorted(rows, key=lambda row: row[1])).encode()),
            "_time: time": "_start,_time,room,x\n" + lines(lambda at, room, x: f"2026-03-01T08:00:00Z,{at.isoformat()},{room},{x}"),
            "stamp: time": table(["stamp", "room", "x"], rows[::-1]).encode("utf-16"),
        }
        for words, content in cases.items():
            with self.subTest(words):
                rules = self.suggest(content, name="data")
                self.assertIn(words, rules)
                self.assertRegex(rules, "record Reading per (room|Raum) {")
                self.assertIn("800 rows", rules)
                self.assertIn("around 45min", rules)

    def test_sentinels(self):
        rows = [[*row, 30 + place % 70, row[2]] for place, row in enumerate(readings())]
        rows[5][2], rows[9][2], rows[11][4] = -9999, "ERR", 999.9
        rules = self.suggest(table(["at", "room", "celsius", "humidity", "other"], rows))
        for line in ['celsius: real? missing [-9999, "ERR"],', "humidity: real? missing -9999,", "other: real? missing [-9999, 999.9],"]:
            self.assertIn(line, rules)

    def test_the_key(self):
        rows = readings()
        jittered = [[at + timedelta(seconds=place % 2), room, x] for place, (at, room, x) in enumerate(rows)]
        long_form = [[at, room, kind, x * scale] for at, room, x in rows for kind, scale in [("celsius", 1), ("lux", 100)]]
        for per, header, own in [
            ("per where ", ["at", "weather", "where", "x"], [[at, ["sun", "rain"][place // 50 % 2], room, x] for place, (at, room, x) in enumerate(jittered)]),
            ("per n ", ["at", "n", "x"], [[at, len(room), x] for at, room, x in rows]),
            ("", ["at", "weather", "x", "f"], [[at, ["sun", "rain"][place // 50 % 2], round(9 * x), round(16.2 * x)] for place, (at, _, x) in enumerate(rows[::2])]),
            ("per (room, kind|kind, room) ", ["at", "room", "kind", "value"], long_form),
        ]:
            with self.subTest(per):
                self.assertRegex(self.suggest(table(header, own)), f"record Reading {per}{{")

    def test_hints(self):
        content = table(["sent", "room", "x", "at"], [[at + timedelta(days=1), room, x, at] for at, room, x in readings()])
        self.assertIn("  at: time", self.suggest(content, "--time", "at"))
        self.assertIn("record Reading {", self.suggest(content, "--per", "none"))
        self.assertNotIn(": time", self.suggest(content, "--time", "none", "--per", "room"))
        self.assertIn('zone "+01:00"', self.suggest(content, "--timezone", "+01:00"))
        self.assertIn("missing 7.5", self.suggest(content, "--missing", "x=7.5"))
        self.assert_error(self.infuse("suggest", "d.csv", "--per", "rom"), "--per: there is no column 'rom'; did you mean 'room'")

    def test_a_hundred_sensors_stay_readable(self):
        draw = random.Random(1)
        rows = [[60 * i, f"s{n}", round((-18 if n % 10 == 0 else 20) + draw.gauss(0, 0.1), 2)] for i in range(150) for n in range(100)]
        rules = self.suggest(table(["time", "sensor", "x"], rows))
        self.assertEqual(set(re.findall(r'"(s\d+)"', rules)), {f"s{n}" for n in range(0, 100, 10)})
        self.assertLess(len(rules.splitlines()), 45)
        self.assertEqual(self.flagged("x"), {})

    def test_counters_positions_and_sensors_that_rest(self):
        draw, rows, total = random.Random(1), [], 0
        for i in range(600):
            total += draw.randint(1, 9)
            sun = round(max(0, 800 * math.sin(i / 10) + draw.gauss(0, 5)), 1)
            rows.append([START + timedelta(minutes=i), i, total, round(13 + i / 1000 + draw.gauss(0, 1e-4), 5), 52.5, sun, draw.randint(0, 1), "ok"])
        header = ["at", "No", "kwh", "lon", "lat", "sun", "relay", "note"]
        rules = self.suggest(table(header, rows))
        for words in ["'No' is left out, because it only numbers", "'relay' is left out", "'note' is left out", "or value == 0"]:
            self.assertIn(words, rules)
        self.assertEqual(self.flagged("sun"), {})

        rows[100][2], rows[200][3] = 5, 14
        later = self.write("later.csv", table(header, rows))
        self.assertEqual(self.flagged("kwh", later), {100: ["rising"], 101: ["surge"]})
        self.assertEqual(self.flagged("lon", later), {200: ["speed"], 201: ["speed"]})

    def test_a_drifting_field_gets_no_range(self):
        rules = self.suggest(table(["at", "x"], [[at, round(x + place / 20, 2)] for place, (at, _, x) in enumerate(readings(["a"]))]))
        self.assertIn("It has no range", rules)

    def test_any_names_stay_names(self):
        names = ["forall", "value", "温度", "a`b\n}", "1", "", "x", "x", "now", "a+b", '"', "\x1b[2J", "step", "_"]
        rows = [[at, room, *[x] * len(names)] for at, room, x in readings(['"]\n', "\\", "\x1b"])]
        rules = self.suggest(table(["not", "this", *names], rows), name="d\n.csv")
        self.assertEqual(rules.count("real?"), len(names))
        self.assertNotIn("\x1b", rules)

    def test_what_it_cannot_do(self):
        for content, words in [
            ("", "holds no records"),
            ("at,x\n2026-01-01,3\n2026-01-02,4\n", "fewer than the 50 values"),
            ('{"tst": "2026-04-03T12:00:00Z", "topic": "a", "payloadlen": 2, "payload": "21"}\n', "record them as JSON"),
            ("1,2\n3,4\n", "--columns"),
            ("a,b\nup,down\n", "no column holds times or numbers"),
            ("time,x\n" + "".join(f"20180915{hour:02},{hour}\n" for hour in range(24)), "may be a date or a count of seconds"),
        ]:
            with self.subTest(words):
                self.assert_error(self.infuse("suggest", self.write("d.csv", content)), "d.csv", words)
        self.assert_error(self.infuse("suggest", "-", input="at,x\n1,2\n"), "save it to a file")

    def test_from_a_bare_file_to_a_page(self):
        rows = readings()
        rows[100][2] = 80
        self.write("d.csv", table(["at", "room", "celsius"], rows))
        result = self.infuse("check", "d.csv", "--suggest", "--report", "r.html")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertIn('celsius_spike ["attic"] opened', result.stdout)
        self.assertNotIn("passed", result.stdout)
        self.assertIn('"fail":[50]', (self.directory / "r.html").read_text())
        self.assert_error(self.infuse("check", "d.csv", "--suggest", "--report", "d.csv"), "overwrite")

    @unittest.skipUnless(LABELLED.is_dir(), "it needs the labelled data")
    def test_labelled_faults(self):
        for name, least_f1, least_events in [("logan", 0.40, 29), ("wsn", 0.91, 2), ("nab", 0.26, 2)]:
            with self.subTest(name):
                self.suggest((LABELLED / name / "train.csv").read_bytes())
                self.write("flags.csv", self.infuse("flag", "s.rules", LABELLED / name / "test.csv").stdout)
                score = subprocess.check_output([sys.executable, "-B", LABELLED / "score.py", LABELLED / name, self.directory / "flags.csv"], text=True)
                f1, events, false_share = re.search(r"F1 (\S+) \| events (\d+).* fa (\S+)%", score).groups()
                self.assertTrue(float(f1) >= least_f1 and int(events) >= least_events and float(false_share) < 0.6, score)
