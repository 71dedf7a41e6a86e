"""With no option, status 0 means that everything was checked, and one wrong time harms only its own record."""

import json
import random

from harness import CommandTest

COOL = """record Reading { at: time, celsius: real? }
constraint cool: forall r in Reading: r.celsius < 30
resolve cool drop r
"""
JUMP = """record Reading { at: time, room: text, celsius: real
  jump: real = celsius - previous(celsius per room within 5min) }
constraint smooth: forall r in Reading: abs(r.jump) < 5
resolve smooth drop r
"""
PAIR = """record Reading { at: time, room: text, celsius: real }
context Recent of Reading keep 1min
constraint smooth: forall a in Recent, b in Recent where a.room == b.room and a.at < b.at: abs(a.celsius - b.celsius) < 5
"""
ROOMS = "at,room,celsius\n"
GROUPED = ROOMS + "0,attic,20\n3600,attic,20\n0,hall,20\n60,hall,90\n"
FRIDAY = ROOMS + "2026-04-03 12:00,a,20\n2062-04-03 12:01,a,20\n"
SATURDAY = ROOMS + "2026-04-04 12:00:00,a,20\n2026-04-04 12:00:30,a,90\n"


class RulesTest(CommandTest):
    def on_file(self, command, rules, data, *options):
        return self.infuse(command, self.write("r.rules", rules), self.write("data", data), *options)

    def on_pipe(self, command, rules, data, *options):
        return self.infuse(command, self.write("r.rules", rules), *options, input=data)


class Undecided(RulesTest):
    def test_a_constraint_that_decided_nothing(self):
        for command in ["check", "clean"]:
            self.assert_error(self.on_file(command, COOL, "at,celsius\n1,NA\n2,\n3,null\n"), "cool decided nothing", "'celsius'")

    def test_one_that_was_undecided_for_some_records_says_how_many(self):
        result = self.on_file("check", COOL, '{"at":1,"celsius":20}\n{"at":2,"temp":99}\n{"at":3,"temp":99}\n')
        self.assertEqual((result.returncode, result.stderr), (0, "note: cool was undecided for 2 records that lacked 'celsius'\n"))

    def test_a_managed_context_that_nobody_filled(self):
        rules = """record Reading { at: time, celsius: real } record Limit { most: real } context Limits of Limit managed
            constraint cool: forall r in Reading, l in Limits: r.celsius < l.most"""
        self.assert_error(self.on_file("check", rules, "at,celsius\n1,999\n"), "cool", "Limits", "--load")
        self.assertEqual(self.on_file("check", rules, "at,celsius\n1,999\n", "--load", "Limits=" + self.write("none.csv", "most\n")).returncode, 0)

    def test_no_records(self):
        self.assert_error(self.on_file("check", COOL, "at,celsius\n"), "no records")
        self.assertEqual(self.on_file("check", COOL, "at,celsius\n", "--state", "s").returncode, 0)


class EndOfInput(RulesTest):
    def test_held_records_get_their_verdicts(self):
        rules = """record Reading { at: time, celsius: real } context Good of Reading passed keep 1h hold Reading 1min
            constraint plausible: forall r in Reading: r.celsius < 200 resolve plausible drop r
            constraint cool: forall g in Good: g.celsius < 30"""
        result = self.on_file("check", rules, "at,celsius\n0,20\n10,99\n", "--format", "links")
        self.assertEqual((result.returncode, result.stdout), (1, "cool(VIOLATED,{(g,2)})\n"))
        self.assertEqual(self.on_file("clean", rules, "at,celsius\n0,20\n10,99\n").returncode, 1)

    def test_pending_records_are_told_and_change_no_status(self):
        last_rows = """record R { at: time, a: real } context Due of R after 2s keep 3s
            constraint c: forall r in Due: r.a < 50 resolve c drop r hold R 3s"""
        unanswered = """record M { at: time, kind: text, n: int }
            context Due of M where kind == "ask" after 60s keep 61s context Replies of M where kind == "reply" keep 61s
            constraint answered: forall q in Due: exists r in Replies: r.n == q.n resolve answered drop q hold M 61s"""
        for rules, data in [(last_rows, "at,a\n0,1\n1,90\n"), (unanswered, "at,kind,n\n100,ask,2\n")]:
            for command in ["check", "clean"]:
                result = self.on_file(command, rules, data)
                self.assertEqual(result.returncode, 0)
                self.assertIn("pending", result.stderr)
                self.assertEqual(self.on_file(command, rules, data, "--drain").returncode, 1)


class Lateness(RulesTest):
    def test_a_file_that_is_grouped_by_device_is_sorted(self):
        result = self.on_file("clean", JUMP, GROUPED)
        self.assertEqual((result.returncode, result.stdout), (1, ROOMS + "0,attic,20\n0,hall,20\n3600,attic,20\n"))
        self.assertIn("data:4: note: this is the first record that is out of order", result.stderr)

    def test_disorder_far_into_a_file_is_found_before_any_row_is_checked(self):
        draw = random.Random(1)
        rows = [(second, draw.choice("ab"), draw.choice([20] * 500 + [90])) for second in range(0, 100_000, 2)] + [(1, "a", 50)]
        as_json = [json.dumps({"@id": number, "at": at, "room": room, "celsius": celsius}) for number, (at, room, celsius) in enumerate(rows, 1)]
        expected = self.on_pipe("check", JUMP, "\n".join([as_json[0], as_json[-1], *as_json[1:-1]]), "--format", "json").stdout
        for text in ["\n".join(as_json), ROOMS + "".join("{},{},{}\n".format(*row) for row in rows)]:
            self.assertTrue(self.on_file("check", JUMP, text, "--format", "json").stdout == expected)

    def test_a_row_that_was_too_late_to_check_is_not_written_as_clean(self):
        result = self.on_pipe("clean", JUMP, GROUPED, "--rejects", "bad.csv")
        self.assert_error(result, "2 records were too late", "--reorder 1h")
        self.assertEqual(result.stdout, ROOMS + "0,attic,20\n3600,attic,20\n")
        self.assertIn("60,hall,90", (self.directory / "bad.csv").read_text())

    def test_a_late_record_whose_neighbour_has_left(self):
        late = ROOMS + "0,a,20\n70,b,20\n20,a,90\n"
        self.assert_error(self.on_pipe("check", PAIR, late), "1 record was too late", "--reorder 50s")
        for result in [self.on_pipe("check", PAIR, late, "--reorder", "50s", "--format", "links"), self.on_file("check", PAIR, late, "--format", "links")]:
            self.assertEqual((result.returncode, result.stdout), (1, "smooth(VIOLATED,{(a,1),(b,3)})\n"))
        self.assertEqual(self.on_pipe("check", PAIR, late.replace("20,a,90", "20,c,90")).returncode, 0)

    def test_a_rule_that_looks_for_disorder_does_not_pass_on_a_sorted_file(self):
        rules = "record R { at: time, gap: duration = at - previous(at) } constraint forward: forall r in R: r.gap >= 0s"
        self.assert_error(self.on_file("check", rules, "at\n2\n1\n"), "forward", "--no-sort")
        self.assertEqual(self.on_file("check", rules, "at\n2\n1\n", "--no-sort").returncode, 1)
        self.assertEqual(self.on_file("check", rules, "at\n1\n2\n").returncode, 0)


class WrongTimes(RulesTest):
    def test_a_mistyped_year_does_not_blind_a_state(self):
        for state, rules in [("1", JUMP), ("2", PAIR)]:
            self.assert_error(self.on_file("check", rules, FRIDAY, "--state", state), "data:3: refused: too far ahead")
            self.assertEqual(self.on_file("check", rules, SATURDAY, "--state", state).returncode, 1)

    def test_a_state_whose_clock_is_wrong_can_be_set_back(self):
        self.on_file("check", PAIR, FRIDAY, "--state", "s", "--max-jump", "none")
        self.assert_error(self.on_file("check", PAIR, ROOMS + "2026-04-04 11:00,a,20\n", "--state", "s"), "--rewind")
        result = self.on_file("check", PAIR, SATURDAY, "--state", "s", "--rewind", "2026-04-04", "--format", "links")
        self.assert_error(result, "data:3: refused: too far ahead")
        self.assertEqual(result.stdout, "smooth(VIOLATED,{(a,4),(b,5)})\n")

    def test_a_stray_first_row_does_not_hold_back_the_rest(self):
        rows = "".join(f"{second},{99 if second == 7 else 20}\n" for second in range(1, 20))
        result = self.on_pipe("clean", COOL + "hold Reading 5s", "at,celsius\n9999999999,20\n" + rows)
        self.assert_error(result, "<stdin>:2: refused")
        self.assertEqual(result.stdout, "at,celsius\n" + rows.replace("7,99\n", ""))

    def test_a_real_gap_loses_nothing(self):
        data = "at,celsius\n2020-01-01,20\n2020-01-02,20\n2020-01-03,20\n2025-01-01,99\n2025-01-02,20\n2025-01-03,20\n"
        for run in [self.on_file, self.on_pipe]:
            result = run("clean", COOL, data)
            self.assertEqual((result.returncode, result.stdout), (1, data.replace("2025-01-01,99\n", "")))


class Evidence(RulesTest):
    def episodes(self, rules, data, *options):
        rows = self.on_file("check", rules, data, "--format", "csv", *options).stdout.splitlines()[1:]
        return [tuple(row.split(",")[4:6]) for row in rows]

    def test_a_closing_says_why(self):
        rules = """record R { at: time, device: text, c: real? } context Now of R keep last 1 per device keep 1h
            constraint cold: forall r in Now: r.c < -15 alarm warm on cold per r.device"""
        for second, causes in [('{"at":60,"device":"freezer","c":-20}', ["recovered"]), ('{"at":60,"device":"freezer"}', []), ('{"@advance":3600}', ["expired"])]:
            events = self.on_pipe("check", rules, '{"at":0,"device":"freezer","c":-2}\n' + second, "--format", "json").stdout.splitlines()
            self.assertEqual([json.loads(event)["cause"] for event in events[1:]], causes)

    def test_a_missing_value_does_not_close_an_alarm(self):
        rules = """record Mem { at: time, host: text, used: real? } context Now of Mem keep last 1 per host
            constraint roomy: forall m in Now: m.used <= 80 alarm full on roomy per m.host"""
        data = "at,host,used\n0,a,91\n60,a,92\n400,a,NaN\n800,a,93\n900,a,50\n"
        self.assertEqual(self.episodes(rules, data), [("900", "3")])
        self.assertEqual(self.episodes(rules.replace("in Now:", "in Now where not missing(m.used):"), data), [("400", "2"), ("100", "1")])

    def test_an_episode_lasts_until_the_next_good_record(self):
        rules = "record R { at: time, a: real } constraint c: forall r in R: r.a < 50"
        data = "at,a\n0,90\n900,90\n1800,90\n2700,1\n"
        self.assertEqual(self.episodes(rules, data), [("2700", "3")])
        self.assertEqual(self.episodes(rules, data, "--clear-after", "1min"), [("60", "1")] * 3)

    def test_a_listed_host_gets_a_window_to_be_heard(self):
        rules = """record Beat { at: time, host: text } record Host { host: text }
            context Expected of Host managed context Fresh of Beat keep 1min
            constraint alive: forall d in Expected: exists b in Fresh: b.host == d.host alarm down on alive per d.host"""
        data = "at,host\n" + "".join(f"{second},a\n" for second in range(0, 300, 30))
        events = self.on_file("check", rules, data, "--load", "Expected=" + self.write("hosts.csv", "host\na\nb\n"), "--format", "json").stdout
        self.assertEqual([(event["event"], event["key"], event["time"]) for event in map(json.loads, events.splitlines())], [("opened", ["b"], "1970-01-01T00:01:00.000Z")])
