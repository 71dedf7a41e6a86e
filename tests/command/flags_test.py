"""`infuse flag`, and what `infuse clean` does with the values that fail a check."""

import csv
import io
import json
import random
import subprocess

from harness import INFUSE, CommandTest

RULES = """record Reading per site { at: time, site: text, temp: real?, oxygen: real? }
check Reading.temp { range "Out of range": -1 <= value <= 22, step suspect: abs(step(value)) <= 5 }
check Reading.oxygen { low: value > 4 }
"""
SPIKES = """record Reading per site { at: time, site: text, temp: real?, oxygen: real? }
check Reading.temp { spike: abs(value - median(value around 2s)) < 5 }
"""
TABLE = 'at,site,temp,oxygen,note\n0,weir,10.0,8,\n1,weir,"99",8,"a, ""b"""\n2,mill,,+3e0,é\n3,weir,20,8,\n'


class Flags(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", RULES)

    def run_on(self, command, data, *options, rules="r.rules"):
        return self.infuse(command, rules, self.write("data", data), *options)

    def test_flags_follow_each_row(self):
        result = self.run_on("flag", TABLE)
        added = ["temp_flag,temp_tests,oxygen_flag,oxygen_tests", "1,,1,", "4,range step,1,", "9,,4,low", "3,step,1,"]
        self.assertEqual(result.stdout.splitlines(), [f"{row},{flags}" for row, flags in zip(TABLE.splitlines(), added, strict=True)])
        self.assertEqual(result.returncode, 1)
        self.assertIn("temp: 1 good, 1 suspect, 1 failed, 1 missing", result.stderr)

    def test_clean_empties_a_failed_value_and_keeps_the_rest(self):
        result = self.run_on("clean", TABLE, "--rejects", "rejects.csv")
        self.assertEqual((result.stdout, result.returncode), (TABLE.replace('"99"', "").replace("+3e0", ""), 1))
        self.assertIn("2 values", result.stderr)
        rejects = list(csv.reader((self.directory / "rejects.csv").read_text().splitlines()))
        self.assertEqual([row[3] for row in rejects], ["temp", "99", ""])
        self.assertIn("data:3: emptied temp, which failed range: Out of range: r.temp is 99, above 22", rejects[1][0])

    def test_the_form_of_the_file_is_kept(self):
        for encoding, end, delimiter in [("utf-16", "\r\n", ";"), ("cp1252", "\r", "\t"), ("utf-8-sig", "\n", "|")]:
            rows = [["at", "site", "temp", "oxygen"], ["0", "Öhr", "10", "8"], ["1", "Öhr", "99", "8"]]
            data = end.join(map(delimiter.join, rows)).encode(encoding)
            flagged = [[*row, *more.split(",")] for row, more in zip(rows, ["temp_flag,temp_tests,oxygen_flag,oxygen_tests", "1,,1,", "4,range step,1,"], strict=True)]
            for command, expected in [("flag", flagged), ("clean", [*rows[:2], ["1", "Öhr", "", "8"]])]:
                with self.subTest(encoding=encoding, command=command):
                    result = subprocess.run([INFUSE, command, "r.rules"], cwd=self.directory, input=data, capture_output=True, timeout=300)
                    self.assertEqual(result.stdout, end.join(map(delimiter.join, expected)).encode(encoding), result.stderr)

    def test_cells_stay_in_their_columns_where_blanks_part_them(self):
        data = "at site temp oxygen\n0 weir 10 8\n1 weir 99 8\n"
        self.assertEqual(self.run_on("clean", data, "--delimiter", "space").stdout, data.replace("99", "NA"))
        self.assertEqual({len(line.split()) for line in self.run_on("flag", data.replace("99", "14"), "--delimiter", "space").stdout.splitlines()}, {8})

    def test_a_short_row_gets_its_flags_under_their_names(self):
        rows = list(csv.DictReader(self.run_on("flag", "at,site,temp,oxygen,note\n0,weir,10,8,x\n1,weir,99,8\nnever,weir,10,8,x\n").stdout.splitlines()))
        self.assertEqual(len(rows), 3)
        self.assertEqual([row["oxygen_flag"] for row in rows[::2]], ["1", "2"])
        self.assertIn(rows[1]["temp_flag"], ["2", "4"])

    def test_json(self):
        data = '{"at":0, "site":"weir", "temp":10, "oxygen":8}\n{"at": 1, "site": "weir", "note": "temp", "temp" : 9.9e1 , "oxygen":8}\n'
        self.assertEqual(self.run_on("clean", data).stdout, data.replace("9.9e1", "null"))
        flagged = json.loads(self.run_on("flag", data).stdout.splitlines()[1])
        self.assertEqual(flagged, json.loads(data.splitlines()[1]) | {"temp_flag": 4, "temp_tests": "range step", "oxygen_flag": 1, "oxygen_tests": ""})

    def test_a_nested_value_is_emptied_where_it_was_read(self):
        self.write("nested.rules", RULES.replace("temp: real?", 'temp: real? from "probe.t"'))
        data = '{"at":0,"site":"weir","t":99,"probe":{"t":99},"oxygen":8}\n'
        self.assertEqual(self.run_on("clean", data, rules="nested.rules").stdout, data.replace('{"t":99}', '{"t":null}'))

    def test_line_protocol(self):
        data = "Reading,site=weir temp=10,oxygen=8 1700000000000000000\nReading,site=weir temp=99,oxygen=8 1700000001000000000\n"
        self.assertEqual(self.run_on("clean", data).stdout, data.replace("temp=99,", ""))
        self.assertIn('oxygen=8,temp_flag=4i,temp_tests="range step"', self.run_on("flag", data).stdout)

    def test_rows_keep_their_order_in_a_file_that_must_be_sorted(self):
        self.write("spikes.rules", SPIKES)
        times = [3, 0, 4, 2, 1]
        data = "at,site,temp,oxygen\n" + "".join(f"{at},weir,{50 if at == 2 else 10},\n" for at in times)
        rows = list(csv.DictReader(self.run_on("flag", data, rules="spikes.rules").stdout.splitlines()))
        self.assertEqual([(int(row["at"]), row["temp_flag"]) for row in rows], [(at, "4" if at == 2 else "1") for at in times])

    def test_blank_and_refused_rows_keep_their_places_in_a_file_that_must_be_sorted(self):
        data = "at,site,temp,oxygen\n3,weir,1,8\n\nnever,weir,1,8\n1,weir,99,8\n2,weir,1,8"
        for options in [[], ["--state", "s", "--finish"]]:
            lines = self.run_on("flag", data, *options).stdout.splitlines()
            self.assertEqual([line.split(",")[0] for line in lines], ["at", "3", "", "never", "1", "2"])

    def test_a_pipe_that_is_grouped_by_device_is_checked_in_full(self):
        self.write("spikes.rules", SPIKES)
        data = "at,site,temp,oxygen\n" + "".join(f"{at},{site},{50 if at == 5 else 10},\n" for site in ["weir", "mill", "dam"] for at in range(10))
        result = self.infuse("flag", "spikes.rules", input=data)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual([row["temp_flag"] for row in csv.DictReader(result.stdout.splitlines())], list("1111141111" * 3))

    def test_rows_that_wait_go_on_from_a_state(self):
        self.write("spikes.rules", SPIKES)
        rows = [f"{at},weir,{50 if at == 4 else 10},\n" for at in range(10)]
        header = "at,site,temp,oxygen\n"
        for command in ["flag", "clean"]:
            whole = self.infuse(command, "spikes.rules", input=header + "".join(rows)).stdout
            first = self.infuse(command, "spikes.rules", "--state", command, input=header + "".join(rows[:5]))
            second = self.infuse(command, "spikes.rules", "--state", command, "--drain", input=header + "".join(rows[5:]))
            self.assertEqual((first.stdout + second.stdout).replace(whole.splitlines(True)[0], ""), "".join(whole.splitlines(True)[1:]), second.stderr)
            self.assertNotIn("4,weir", first.stdout)

    def test_a_record_that_is_older_than_its_series_is_not_called_clean(self):
        data = "at,site,temp,oxygen\n5,weir,10,8\n6,weir,10,8\n1,weir,20,8\n"
        self.assert_error(self.infuse("check", "r.rules", input=data), "too late")
        cleaned = self.infuse("clean", "r.rules", input=data)
        self.assertEqual((cleaned.returncode, cleaned.stdout.count("\n")), (2, 3))

    def test_a_field_that_never_has_a_value_is_not_called_good(self):
        self.assert_error(self.run_on("check", "at,site,temp,oxygen\n0,weir,10,\n1,weir,10,\n"), "oxygen_low")

    def test_flag_needs_a_check(self):
        self.write("none.rules", "record Reading { at: time, temp: real? } constraint c: forall r in Reading: r.temp < 22")
        self.assert_error(self.run_on("flag", TABLE, rules="none.rules"), "check")

    def test_verdicts_in_json_have_flags(self):
        lines = map(json.loads, self.run_on("check", TABLE, "--format", "json", "--passed").stdout.splitlines())
        flags = [line["flags"] for line in lines if "flags" in line]
        self.assertEqual(flags[1]["temp"], {"flag": 4, "tests": ["range", "step"]})

    def test_a_long_row_has_its_flags_under_their_names(self):
        self.assertEqual(self.run_on("flag", "at,site,temp,oxygen\n0,weir,1,8\n1,weir,1,8,1,7\n").stdout.splitlines()[2], "1,weir,1,8,2,,2,,1,7")

    def test_a_file_that_has_flags_is_refused(self):
        self.assert_error(self.run_on("flag", self.run_on("flag", TABLE).stdout), "already has a column 'temp_flag'")

    def run_rules(self, command, rules, rows, *options):
        self.write("own.rules", "record R { at: time, x: real?, y: real?, z: real = x * y } " + rules)
        return self.run_on(command, "at,x,y\n" + rows, *options, rules="own.rules")

    def test_a_context_that_records_leave_while_they_wait_is_unchecked(self):
        spike = "check R.x { spike: abs(value - median(value around 10s)) < 5 }"
        uses = "context L of R passed keep 5s constraint c: forall r in L: r.y < 5"
        for rules in [f"{spike} {uses}", f"hold R 10s {uses}", "context L of R keep 5s check R.x { c: forall o in L: avg(value around 10s) > o.y - 100 }"]:
            result = self.run_rules("check", rules, "0,1,99\n20,1,1\n")
            self.assertEqual(result.returncode, 2, rules)
            self.assertIn("was not checked against L", result.stderr)
        self.assertIn("context L lags behind", self.run_rules("check", f"{spike} {uses.replace('5s', '1h')}", "0,1,1\n").stderr)

    def test_a_term_that_never_has_a_value_decides_nothing(self):
        for rules in ["check R.x { t: value / y < 1 }", "constraint c: forall r in R: log(r.y) < 1"]:
            self.assert_error(self.run_rules("check", rules, "0,1,0\n1,40,0\n"), "decided nothing")
            self.assertEqual(self.run_rules("check", rules, "0,1,0\n1,1,2\n").returncode, 0)

    def test_a_record_that_meets_both_sides_of_a_premise_is_counted_once(self):
        result = self.run_rules("check", "constraint c: forall r in R where r.x > 1 or r.x < 9: r.y < 5", "0,5,\n1,5,1\n")
        self.assertIn("undecided for 1 record that", result.stderr)

    def test_a_failure_outlasts_the_renaming_of_its_test(self):
        self.run_rules("clean", "check R.x { r: value < 50 } hold R 5min", "0,99,1\n", "--state", "s")
        result = self.run_rules("clean", "check R.x { range: value < 50 } hold R 5min", "", "--state", "s", "--finish")
        self.assertEqual((result.stdout, result.returncode), ("0,,1\n", 1))

    def test_an_alarm_that_cannot_open_hides_no_failure_from_the_status(self):
        self.assertEqual(self.run_rules("check", "check R.x { r: value < 50 } alarm a on x_r for 5min", "0,99,1\n").returncode, 1)

    def test_what_the_output_does_not_show_gets_a_note(self):
        for command, rules, words in [
            ("clean", "check R.z { r: value < 50 }", "no cell to empty"),
            ("clean", "check R.at { gap: step(value) < 1s }", "says when or whose a row is"),
            ("flag", "check R.x { r: value < 50 } constraint c: forall r in R: r.y < 5", "c had 2 violations, which no flag shows"),
            ("check", "constraint c: forall r in R: now - r.at < 1s", "cannot notice a silence"),
        ]:
            self.assertIn(words, self.run_rules(command, rules, "0,10,10\n5,10,10\n").stderr)

    def test_usual_mistakes_in_a_check_get_the_right_form(self):
        for test, words in [("t: 0..5", "low <= x <= high"), ("t: value between 0 and 5", "low <= x <= high"), ("t: avg(value) over 1h", "inside an aggregate"),
                            ('t "m" suspect: value < 1', "right after the test's name"), ("t: value != null", "missing(x)")]:
            self.assert_error(self.run_rules("check", f"check R.x {{ {test} }}", ""), words)

    def test_why_follows_a_series_term(self):
        self.write("spikes.rules", SPIKES)
        data = "at,site,temp,oxygen\n0,weir,10,\n1,weir,50,\n2,weir,11,\n"
        for id, status, words in [(2, 1, "is 39, above 5"), (1, 0, "is 1, below 5")]:
            result = self.run_on("why", data, "--constraint", "temp_spike", "--id", id, rules="spikes.rules")
            self.assertEqual(result.returncode, status, result.stderr)
            self.assertIn(words, result.stdout)

    def test_a_long_file_gives_the_rows_that_it_gives_a_record_at_a_time(self):
        chance = random.Random(1)

        def cell(usual, *others):
            return chance.choice(others) if chance.random() < 0.01 else usual

        names = ["at", "site", "temp", "oxygen", "note"]
        rows = [[at, cell("weir", "mill"), cell(10, 99, None, "bad"), cell(8, 1, None), cell("", "é", 'a, "b"')] for at in range(6000)]
        table = io.StringIO()
        csv.writer(table, lineterminator="\n").writerows([names, *rows])
        text = table.getvalue().replace("\n3000,", "\n\n3000,").replace("\n4000,weir,", "\n4000,")
        lines = "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)
        for data in [text, text.replace("\n", "\r\n"), text.encode("cp1252"), text.encode("utf-16"), lines]:
            for command in [["flag"], ["clean", "--rejects", "rejects"]]:
                results = []
                for engine in ["auto", "pcc"]:
                    run = subprocess.run([INFUSE, *command, "r.rules", self.write("data", data), "--engine", engine], cwd=self.directory, capture_output=True)
                    rejects = self.directory / "rejects"
                    results.append((run.returncode, run.stdout, run.stderr, rejects.exists() and rejects.read_bytes()))
                    rejects.unlink(missing_ok=True)
                self.assertGreater(results[0][1].count(b"\n"), 5800)
                self.assertTrue(results[0] == results[1], command)

    def test_a_machine_does_not_see_a_failed_value(self):
        self.write("m.machine", """machine Fan sensor Reading: temp setting power initially temp == 10 and power == "off"
            state Idle initial state Cooling
            rule Cool: Idle -> Cooling when temp > 18 do power = "on" """)
        data = "at,site,temp,oxygen\n0,weir,10,8\n1,weir,99,8\n"
        self.assertNotIn("Cool:", self.infuse("run", "m.machine", "r.rules", input=data).stdout)
        self.assertIn("Cool:", self.infuse("run", "m.machine", "r.rules", input=data + "2,weir,20,8\n").stdout)
