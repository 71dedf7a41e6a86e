"""The rule file says how to read its fields, and flags win over it."""

import json

from harness import ReadingTest


class Declarations(ReadingTest):
    fields = """at: time from "Date+Time" format "%d.%m.%y %H:%M" zone "Europe/Berlin"
                celsius: real? from "AirTC" or "payload.temp" missing [-9999, "MM"]
                waves: real? missing 99
                direction: real?"""
    TABLE = "Date;Time;AirTC;waves;direction\n04.03.26;10:00;-9999,0;1,5;99\n04.03.26;10:10;mm;99.00;-9999\n04.03.26;10:20;99;2;0\n"
    READ = [["2026-03-04T09:00:00.000Z", None, 1.5, 99], ["2026-03-04T09:10:00.000Z", None, None, -9999], ["2026-03-04T09:20:00.000Z", 99, 2, 0]]

    def test_a_table_and_json_need_no_flags(self):
        rows = [("10:00", -9999, 1.5, 99), ("10:10", "MM", 99.0, -9999), ("10:20", 99, 2, 0)]
        as_json = "".join(json.dumps({"Date": "04.03.26", "Time": clock, "payload": {"temp": temp}, "waves": waves, "direction": direction}) + "\n"
                          for clock, temp, waves, direction in rows)
        for content in [self.TABLE, self.TABLE.replace("AirTC", "celsius"), as_json]:
            result = self.read(content)
            self.assertEqual((result.returncode, [list(record.values()) for record in self.records_in(result)]), (1, self.READ), result.stderr)

    def test_flags_win(self):
        self.assertEqual(self.times(self.TABLE, "--timezone", "UTC", "--time-format", "%y.%m.%d %H:%M")[0], "2004-03-26 10:00:00")
        self.assertEqual(self.times("t\n60000\n", "--map", "at=t", "--time-unit", "ms"), ["1970-01-01 00:01:00"])
        self.assertEqual(self.column("celsius", self.TABLE, "--map", "celsius=waves"), [1.5, 99, 2])

    def test_missing_for_one_field_on_the_command_line(self):
        for name in ["direction", "R.direction"]:
            records = self.records_in(self.read(self.TABLE, "--missing", f"{name}=99"))
            self.assertEqual([(record["celsius"], record["direction"]) for record in records], [(None, None), (None, -9999), (99, 0)])
        self.assert_error(self.read(self.TABLE, "--missing", "directon=99"), "--missing: unknown field 'directon'; did you mean 'direction'")

    def test_each_time_has_its_own_form(self):
        [record] = self.records_in(self.read("at,seen,day\n1772618400000,0,46085.5\n", fields="at: time unit ms, seen: time? missing 0, day: time unit excel zone \"+01:00\""))
        self.assertEqual(list(record.values()), ["2026-03-04T10:00:00.000Z", None, "2026-03-04T11:00:00.000Z"])

    def test_a_field_takes_its_own_name_only_if_no_other_does(self):
        self.assertEqual(self.records_in(self.read("b\n7\n", fields='a: real? from "b", b: real? from "c"')), [{"a": 7, "b": None}])

    def test_no_word_is_reserved(self):
        self.assertEqual(self.records_in(self.read("from,unit,missing,zone,format\n1,2,3,4,5\n", fields="from: int unit: int missing: int? missing 3 zone: int format: int")),
                         [{"from": 1, "unit": 2, "missing": None, "zone": 4, "format": 5}])

    def test_a_clause_may_name_a_constant(self):
        self.write("r.rules", 'const site = "UTC" record R { at: time zone site } constraint c: forall r in R: false')
        self.assertIn("c at 2026-01-01T03:00", self.infuse("check", "r.rules", "--set", "site=Asia/Tokyo", input="at\n2026-01-01 12:00\n").stdout)

    def test_a_mistake_gets_a_caret(self):
        for fields, message in [('at: time format "%Q"', "unknown directive '%Q'"), ('at: time zone "Mars/Olympus"', "no zone"), ("at: time unit weeks", "expected s, ms"),
                                ('v: real zone "UTC"', "'zone' says how to read a time, and 'v' is a real"), ("v: real from AirTC", 'needs quotes, as in "AirTC"'),
                                ("v: real? missing 1 missing 2", "already has a 'missing'"), ("v: real? missing 5s", "numbers and texts"), ("v: real? missing [1", "expected ']'"),
                                ('at: time format "%F" unit ms', "not both"), ('v: real, w: real from "x" = v', "a computed field is not read"), ("v: real from", "a column in quotes")]:
            with self.subTest(fields):
                self.assert_error(self.read("", fields=fields), message, "^")
