"""`infuse clean`, and the verdicts that `infuse check` writes."""

import csv
import json
import subprocess

from harness import INFUSE, CommandTest

RULES = """record Reading { at: time, room: text, celsius: real }
context Good of Reading passed keep last 1 per room keep 1min
constraint smooth "A jump": forall r in Reading, g in Good where g.room == r.room: abs(r.celsius - g.celsius) < 5
resolve smooth drop r
"""
WORST = """record Reading { at: time, room: text, celsius: real }
context Recent of Reading keep 1min
constraint steady: forall a in Recent, b in Recent where a.room == b.room and a.at < b.at: abs(a.celsius - b.celsius) < 5
resolve steady drop worst
hold Reading 5s
"""
ROWS = ["at,room,celsius,note", "0,attic,20.00,", '1,"attic",21,"é, ""so"""', "2,attic,99,spike", "3,attic,+2.15e1,"]


def without_spikes(lines):
    return [line for line in lines if "spike" not in line]


class Clean(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", RULES)
        self.write("worst.rules", WORST)

    def clean(self, *arguments, data=b""):
        return subprocess.run([INFUSE, "clean", *arguments], cwd=self.directory, input=data, capture_output=True, timeout=300)

    def test_rows_come_out_as_they_went_in(self):
        tables = {
            "plain": ROWS,
            "titles and blanks": ["Logger 7", "", *ROWS[:3], "", ",,,", ROWS[0], *ROWS[3:]],
            "semicolons": ["At; Room; Celsius", "0; attic; 20,5", "1; attic; 99,5", "2; attic; 21,0"],
            "json": [f'{{ "at":{at},  "room": "\\u0061ttic", "celsius": {value} }}' for at, value in enumerate(["2e1", '99, "spike": 1', "20.10"])],
        }
        for name, lines in tables.items():
            kept = [line for line in without_spikes(lines) if "99" not in line]
            for encoding in ["utf-8", "utf-8-sig", "utf-16", "cp1252"]:
                for end, last in [("\n", "\n"), ("\r\n", "\r\n"), ("\r", "\r"), ("\n", "")]:
                    with self.subTest(table=name, encoding=encoding, end=end, last=last):
                        result = self.clean("r.rules", data=(end.join(lines) + last).encode(encoding))
                        self.assertEqual((result.stdout, result.returncode), ((end.join(kept) + last).encode(encoding), 1), result.stderr)

    def test_a_long_file_with_rows_that_span_lines(self):
        rows = [f'{i},r{i % 7},{99 if i % 101 == 100 else 20},' + ("spike" if i % 101 == 100 else '"a\r\nb"' if i % 53 == 0 else "x" * (i % 5)) for i in range(60_000)]
        lines = [f"{line}\r\n" for line in [ROWS[0], *rows]]
        self.write("d.csv", "".join(lines))
        self.write("held.rules", WORST.replace("5s", "30s"))
        for rules, threads in [("r.rules", "1"), ("r.rules", "2"), ("held.rules", "2")]:
            self.assertTrue(self.clean(rules, "d.csv", "--threads", threads).stdout == "".join(without_spikes(lines)).encode(), rules)

    def test_input_order_is_kept_under_reorder(self):
        result = self.infuse("clean", "r.rules", "--reorder", "5s", input="at,room,celsius\n2,a,99\n1,a,21\n0,a,20\n")
        self.assertEqual(result.stdout, "at,room,celsius\n1,a,21\n0,a,20\n")

    def test_several_files_make_one(self):
        files = self.write("a.csv", "at,room,celsius\n0,a,20"), self.write("b.csv", "at,room,celsius\n1,a,99\n2,a,20\n")
        self.assertEqual(self.infuse("clean", "r.rules", *files).stdout, "at,room,celsius\n0,a,20\n2,a,20\n")
        self.assert_error(self.infuse("clean", "r.rules", "a.csv", self.write("c.csv", "room,at,celsius\na,1,20\n")), "c.csv", "give each by itself")

    def test_rejects(self):
        self.write("d.csv", "\n".join([*ROWS, "4,attic,warm,", "5,attic"]))
        result = self.infuse("clean", "r.rules", "d.csv", "--rejects", "bad.csv")
        self.assertEqual((result.returncode, result.stdout.splitlines()), (2, without_spikes(ROWS)))
        header, dropped, mistyped, short = csv.reader((self.directory / "bad.csv").read_text().splitlines())
        self.assertEqual(header, ["reject_reason", *ROWS[0].split(",")])
        self.assertEqual(dropped, ["d.csv:4: dropped by smooth: A jump: abs(r.celsius - g.celsius) is 78, above 5", "2", "attic", "99", "spike"])
        self.assertRegex(mistyped[0], "d.csv:6: refused: .*warm")
        self.assertEqual(short[1:], ["5", "attic"])
        self.assert_error(self.infuse("clean", "r.rules", "d.csv", "--rejects", "d.csv"), "overwrite")
        self.assert_error(self.infuse("clean", "r.rules", "d.csv", "--rejects", "no/bad.csv"), "cannot write")

    def test_rejects_of_json_lines(self):
        spike = {"at": 1, "room": "a", "celsius": 99}
        self.infuse("clean", "r.rules", "--rejects", "bad.jsonl", input=f'{{"at":0,"room":"a","celsius":20}}\n{json.dumps(spike)}\n{{"at\n')
        dropped, refused = map(json.loads, (self.directory / "bad.jsonl").read_text().splitlines())
        self.assertEqual((dropped["line"], dropped["record"], refused["line"], refused["text"]), (2, spike, 3, '{"at'))

    def test_the_end_of_the_input_settles_what_is_held(self):
        data = "at,room,celsius\n0,a,99\n1,a,20\n2,a,21\n"
        self.assertEqual(self.infuse("clean", "worst.rules", input=data).stdout, "at,room,celsius\n1,a,20\n2,a,21\n")
        self.assertIn('{"event":"dropped"', self.infuse("check", "worst.rules", "--format", "json", input=data).stdout)

    def test_withdrawals_are_counted_with_the_hold_that_would_catch_them(self):
        self.write("all.rules", WORST.replace("worst\nhold Reading 5s", "all"))
        result = self.infuse("clean", "all.rules", input="at,room,celsius\n0,a,99\n7,a,20\n")
        self.assertEqual((result.returncode, result.stdout), (1, "at,room,celsius\n0,a,99\n"))
        self.assertIn("'hold Reading 7s' would have kept it back", result.stderr)

    def test_rules_that_drop_nothing_say_so(self):
        result = self.infuse("clean", self.write("none.rules", WORST.partition("resolve")[0]), input="\n".join(ROWS))
        self.assertEqual((result.returncode, result.stdout), (1, "\n".join(ROWS)))
        self.assertIn("no 'resolve' drops its records", result.stderr)

    def test_a_live_row_does_not_wait_for_the_next(self):
        command = [INFUSE, "clean", self.write("brief.rules", WORST.replace("5s", "100ms")), "--live"]
        with subprocess.Popen(command, cwd=self.directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0) as process:
            process.stdin.write(b"at,room,celsius\n0,a,20\n")
            self.assertEqual([process.stdout.readline(), process.stdout.readline()], [b"at,room,celsius\n", b"0,a,20\n"])

    def test_check_shows_drops(self):
        self.write("d.csv", "\n".join(ROWS))
        text = self.infuse("check", "r.rules", "d.csv", "--stats")
        self.assertIn("dropped by smooth", text.stdout)
        self.assertIn("dropped: 1", text.stderr)
        events = [json.loads(line) for line in self.infuse("check", "r.rules", "d.csv", "--format", "json").stdout.splitlines()]
        self.assertEqual([event["event"] for event in events], ["raised", "dropped", "cleared"])
        fields = {"at": "1970-01-01T00:00:02.000Z", "room": "attic", "celsius": 99}
        self.assertEqual(events[1], {"event": "dropped", "constraint": "smooth", "time": fields["at"], "id": "3", "fields": fields})
        self.assertIn("dropped", self.infuse("why", "r.rules", "d.csv", "--constraint", "smooth", "--id", 3).stdout)
        self.assert_error(self.infuse("check", "worst.rules", "d.csv", "--steps", "change"), "change")
