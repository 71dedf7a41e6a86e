"""What loggers write that takes more than one row to understand, and input that is built to be too much."""

import gzip
import json
import random
import re
import resource
import subprocess
import zoneinfo
from datetime import datetime, timedelta, timezone

from harness import INFUSE, IS_SANITIZED, ReadingTest

RULES = "record R { at: time, v: real?, s: text? } constraint all: forall r in R: false"


class Loggers(ReadingTest):
    def test_the_order_of_the_rows_settles_the_hour_that_repeats(self):
        for zone, start in [("Europe/Berlin", "2024-10-26 20:00:30"), ("America/Chicago", "2024-11-03 02:00:00")]:
            for minutes, meters, step in [(60, 1, 1), (60, 3, 1), (30, 1, 1), (15, 2, 1), (1, 1, 1), (15, 1, -1), (60, 2, -1)]:
                first = datetime.fromisoformat(start).replace(tzinfo=timezone.utc)
                times = [first + timedelta(minutes=minute) for minute in range(0, 600, minutes) for _ in range(meters)][::step]
                rows = "".join(f"{time.astimezone(zoneinfo.ZoneInfo(zone)):%F %T}\n" for time in times)
                with self.subTest(zone=zone, minutes=minutes, meters=meters, step=step):
                    self.assertEqual(self.column("at", "at\n" + rows, "--timezone", zone), [f"{time:%FT%T}.000Z" for time in times])

    def test_an_hour_that_was_skipped_and_an_unknown_zone(self):
        self.assert_error(self.read("at\n2024-03-31 02:30\n", "--timezone", "Europe/Berlin"), "data:2: refused", "skipped")
        self.assert_error(self.read("at\n", "--timezone", "/etc/localtime"), "--timezone: unknown zone")
        self.assert_error(self.read("at\n", "--encoding", "klingon"), "--encoding: unknown encoding 'klingon'")

    def test_every_hint_for_a_time_works_on_its_cell(self):
        draw = random.Random(1).choice
        dates = ["25/02/25", "3-4-25", "03.04.25", "01/02/2025"]
        clocks = ["", " 08:00", "T8:00:01", " 08:00:01,5", ", 8:00 pm", " 11:00:01 PM +0100", " 08:00 UTC"]
        for cell in [date + draw(clocks) for date in dates * 4] + ["20260403", "2026040316", "2604031600", "201204031200"]:
            hints = re.findall(r"(?:as in|or) '(%.*?)'", self.read(f'at\n"{cell}"\n').stderr)
            self.assertTrue(hints, cell)
            for hint in hints:
                self.assertEqual(len(self.column("at", f'at\n"{cell}"\n', "--time-format", hint)), 1)

    def test_times_within_a_minute_are_read_as_they_are_alone(self):
        for form in ["2026-04-03 16:00:{}", "03.04.2026 16:00:{} +01:00", "2026/04/03 04:00:{} PM", "2026-04-03T16:00:{}Z"]:
            cells = [form.format(second) for second in ["00", "07.5", "08:25", "09.123456789", "59"]] + ["2026-04-03 16:00:30-01"]
            apart = self.column("at", "at\n" + "".join(f"2000-01-01\n{cell}\n" for cell in cells))[1::2]
            self.assertEqual(self.column("at", "at\n" + "\n".join(cells)), apart)

    def test_iso_times_are_read_and_refused_as_they_are_after_a_weekday(self):
        draw = random.Random(1).choice
        parts = [["0001", "1900", "1969", "2000", "2024", "2025", "9998"], ["-01", "-02", "/04", "-12", "-13", "-00"],
                 ["-01", "/28", "-29", "-30", "-31", "-00"], ["T00", " 09", "T23", " 24"], [":00", ":07", ":59", ":60"],
                 ["", ":00", ":59", ":60", ":61", ":07.", ":07.5", ":07,25", ":59.9999999", ".5"],
                 ["", "", "Z", "+02:00", "-09:30", "-00:30", "+23:59", "+24:00", "+01:60", "+01", "+01:00x"]]
        cells = ["".join(map(draw, parts)) for _ in range(5000)]
        plain, after_weekday = (self.read("at\n" + "".join(f'"{day}{cell}"\n' for cell in ["2026-04-03", *cells]), "--timezone", "+05:00")
                                for day in ["", "Mon, "])
        self.assertGreater(plain.stdout.count('"raised"'), 500)
        self.assertEqual(plain.stdout.splitlines(), after_weekday.stdout.replace("Mon, ", "").splitlines())

    def test_a_later_row_settles_the_decimal_mark(self):
        self.assertEqual(self.column("v", "at;s;v\n" + "1;x;35.125\n" * 9000 + "2;x;12.5")[::9000], [35.125, 12.5])
        self.assertEqual(self.column("v", 'at,v\n1,"35,125"\n2,"0,125"\n'), [35.125, 0.125])
        self.assert_error(self.read("at;v;s\n1;35.125;0.5\n"), "--decimal")

    def test_a_bad_first_record_is_not_taken_for_units_or_row_names(self):
        for row in ["1,warm,x", "soon,5,x", "NA,NA,x", "1,20,5,x", "2026-13-01,warm,x", "Jul 1 10:00:00,OVER,x", "Wed Jul 1 10:00:00 UTC 2026,NA,x"]:
            self.assert_error(self.read(f"at,v,s\n{row}\n2,3,y\n"), "data:2: refused")

    def test_only_a_repeated_header_brings_its_units_again(self):
        self.assert_error(self.read("at,v\nERR,ERR\nERR,ERR\n1,1\nERR,ERR\nat,v\nERR,ERR\n"), "data:3: refused", "data:5: refused")

    def test_a_time_of_day_that_is_one_number_may_lack_its_zeros(self):
        times = self.column("at", "d,t\n20260701,5\n20260701,130\n20260701,1300\n", "--map", "at=d+t", "--time-format", "%Y%m%d %H%M")
        self.assertEqual([time[11:16] for time in times], ["00:05", "01:30", "13:00"])

    def test_a_weekday_is_any_word_and_a_month_any_start_of_its_name(self):
        for letters, cell in [("%a %d.%m.%Y", "Dienstag 01.09.2026"), ("%a %d %b %Y", "mar 1 sept 2026"), ("%d%b%Y %a", "01Septe2026 Tues"),
                              ("day %F (%A)", "day 2026-09-01 (martes)"), ("%B %d %Y", "SEPTEMB 1 2026")]:
            self.assertEqual(self.column("at", f"at\n{cell}\n", "--time-format", letters), ["2026-09-01T00:00:00.000Z"])
        self.assert_error(self.read("at\n1 marras 2026\n", "--time-format", "%d %b %Y"), "data:2: refused")

    def test_json_in_a_string_is_not_passed_as_missing(self):
        self.assert_error(self.read('{"at": 1, "p": {"v": 1}}\n{"at": 1, "p": "{\\"v\\": 9}"}', "--map", "v=p.v"), "data:2: refused")

    def test_quotes_can_be_switched_off(self):
        content = 'at\ts\n1\t"big" pipe\n2\t"5 inch\n3\tok\n'
        self.assertEqual(self.column("s", content, "--no-quotes"), ['"big" pipe', '"5 inch', "ok"])
        self.assert_error(self.read(content), "--no-quotes")

    def test_half_of_a_joined_time_is_no_time(self):
        self.assert_error(self.read("d,t\n2026-04-03,\n", "--map", "at=d+t"), "the value is missing")
        self.assert_error(self.read("d,u\n", "--map", "at=d+t"), "there is no 't'")
        self.assertEqual(self.column("at", '{"y": 2026, "p": {"m": 4}}', "--map", "at=y+p.m", "--time-format", "%Y %m"), ["2026-04-01T00:00:00.000Z"])

    def test_an_exact_name_wins_over_a_path_or_a_join(self):
        self.assertEqual(self.column("v", '{"at": 1, "p": {"v": 1}, "p.v": 2}\n{"at": 1, "p": {"v": 1}, "p_v": 2}', "--map", "v=p.v"), [2, 1])
        self.assertEqual(self.column("s", "at,a,b,a+b\n1,x,y,z\n", "--map", "s=a+b"), ["z"])
        for path in ["p.1.v", "p[1].v", "/p/1/v"]:
            self.assertEqual(self.column("v", '{"at": 1, "p": [0, {"v": 7}]}', "--map", f"v={path}"), [7])

    def test_long_integers(self):
        line = '{"at": 1, "s": 89014103211118510720, "v": 100000000000000000000}'
        self.assertEqual((self.column("s", line), self.column("v", line)), (["89014103211118510720"], [1e20]))
        self.assert_error(self.read('{"at": 1, "v": Infinity}'), "field 'v': 'Infinity' is not a finite number")

    def test_a_key_that_never_appears(self):
        lines = '{"at": 1, "data": {"v": 5}}\n{"at": 2, "s": null}\n'
        result = self.read(lines)
        self.assertEqual((result.returncode, result.stderr.count("note")), (1, 1))
        self.assertIn("no record has the key 'v', so the optional field 'v' is always missing; try --map v=data.v", result.stderr)
        self.assert_error(self.read(lines, "--map", "v=data.w"), "no record has the key 'data.w'")

    def test_notes(self):
        for content, note in [("", "holds no records"), ("at,v\n", "holds no records"), ("[]", "holds no records"), ("[\n]", "holds no records"),
                              ("at\n45689.5\n", "--time-unit excel (2025-02-01T12:00:00.000Z)"), ("at\nTS\n1\n", "data:2: note: this row is taken for units"),
                              ("at,s\n1,é\n".encode("cp1252"), "data:2: note: this is not UTF-8")]:
            self.assertIn(note, self.read(content).stderr)
        for half in ["Date", "Time"]:
            self.assertIn("--map at=Date+Time", self.read("Date,Time\n2026-04-03,1410\n", "--map", f"at={half}").stderr)
        self.assertIn("no year", self.read("at\n08:00:00\n", "--time-format", "%T").stderr)

    def test_one_bad_byte_changes_no_other_row(self):
        rows = [b"1,Zo\xc3\xab,ok\n"] * 20
        for place in [0, 1]:
            result = self.read(b"at,s,note\n" + b"".join(rows[:place] + [b"1,Zo\xc3\xab,caf\xc3\n"] + rows[place:]))
            self.assertEqual((result.returncode, result.stderr.count("refused"), result.stdout.count('"Zoë"')), (2, 1, 40))

    def test_an_array_on_one_line_is_streamed(self):
        record = json.dumps({"at": 1, "s": 'a"]},{\\', "pad": "x" * 100_000})
        self.assertEqual(self.column("s", "[" + ",".join([record] * 200) + "]"), ['a"]},{\\'] * 200)

    def test_what_is_endless_or_deep_is_refused_under_a_cap_on_memory(self):
        cap = None if IS_SANITIZED else lambda: resource.setrlimit(resource.RLIMIT_AS, (400 << 20,) * 2)
        self.write("r.rules", RULES)
        for start, filling in [(b"at\n", b"1"), (b'{"s": "', b"x"), (b'[{"s": "', b"x"), (b'[{"s":', b"["), (b'at\n"', b"x" * 1023 + b"\n"), (b"", b" ")]:
            self.write("data.gz", gzip.compress(start) + gzip.compress(filling * ((1 << 20) // len(filling))) * 3000)
            self.assert_error(self.infuse("check", "r.rules", "data.gz", "--threads", "1", preexec_fn=cap), "limit of 16 MiB")
        self.assert_error(self.read('[{"s":' + "[" * 100_000 + "]" * 100_000 + "}]"), "limit of 1024 levels")

    def test_clean_keeps_the_encoding_and_the_units(self):
        self.write("r.rules", RULES.replace("false", "r.v < 5") + " resolve all drop r")
        text = "at,v,s\nTS,°C,\n1,1,é\n2,9,x\n"
        self.write("a.gz", gzip.compress(text.encode("cp1252")))
        result = subprocess.run([INFUSE, "clean", "r.rules", "a.gz", "a.gz"], cwd=self.directory, capture_output=True)
        self.assertEqual(result.stdout.decode("cp1252"), "at,v,s\nTS,°C,\n1,1,é\n1,1,é\n")
        self.assert_error(self.infuse("clean", "r.rules", "a.gz", self.write("b", text), stdout=subprocess.DEVNULL), "b: it is in UTF-8")
        self.assert_error(self.infuse("clean", "r.rules", input='[{"at": 1}]'), "JSON Lines")
