"""--state, SIGHUP, --clock, and live feeds that pause."""

import json
import os
import random
import resource
import signal
import subprocess
import time

from harness import INFUSE, ROOT, LiveTest

RULES = """record R { at: time, k: text, v: int, jump: int = v - previous(v per k) }
record Limit { k: text, most: int }
context Limits of Limit managed
context Now of R keep last 1 per k
context Recent of R keep 20s
constraint high: forall r in Now, l in Limits where l.k == r.k: r.v <= l.most
constraint leap: forall r in R: r.jump < 60
constraint steady: forall a in Recent, b in Recent where a.k == b.k and a.at < b.at: abs(a.v - b.v) < 50
resolve steady drop worst
hold R 4s
alarm hot "{r.k} is at {r.v}" on high per r.k for 3s clear after 2s
"""
LIMITS = "k,most\na,10\nb,15\n"
SMALL = "record R { at: time, k: text, v: int }\ncontext Now of R keep last 1 per k\nconstraint small: forall r in Now: r.v < 10\n"
SILENT = """record R { at: time, dev: text, got: time }
context Now of R keep last 1 per dev
context Fresh of R keep 60s
constraint silent: forall r in Now: exists f in Fresh: f.dev == r.dev
"""


def rows(count, seed=1):
    chance = random.Random(seed)
    value = lambda: chance.choices([chance.randrange(20), 99, "oops"], [30, 2, 1])[0]  # noqa: E731
    return [f"{i + chance.randrange(3)},{chance.choice('abc')},{value()}\n" for i in range(count)]


class State(LiveTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", RULES)
        self.write("limits.csv", LIMITS)
        self.write("small.rules", SMALL)

    def test_runs_over_pieces_write_what_one_run_would(self):
        lines, cuts = rows(300), [0, 1, 1, 40, 41, 150, 299, 300]
        pieces = [self.write(f"{number}.csv", "".join(["at,k,v\n", *lines[start:end]])) for number, (start, end) in enumerate(zip(cuts, cuts[1:]))]
        commands = [["check", "--format", "json", "--details", "--passed"], ["check", "--format", "csv"], ["check", "--format", "links"], ["clean", "--rejects", "bad.csv"]]
        for number, command in enumerate(commands):
            with self.subTest(command=command):
                common = [command[0], "r.rules", *command[1:], "--no-sort", "--reorder", "2s", "--load", "Limits=limits.csv"]
                whole = self.infuse(*common, *pieces).stdout
                rejects = self.directory / "bad.csv"
                rejected = rejects.exists() and rejects.read_text()
                runs = [self.infuse(*common, piece, "--state", f"{number}.state", *(["--finish"] if piece == pieces[-1] else [])) for piece in pieces]
                self.assertGreater(len(whole), 500)
                self.assertEqual("".join(run.stdout for run in runs), whole)
                self.assertEqual(rejects.exists() and rejects.read_text(), rejected)
                self.assertIn("back for the next run", runs[0].stderr)
        self.assert_error(self.infuse("check", "r.rules", "--state", "3.state"), "infuse clean")

    def test_a_state_of_version_1_opens(self):
        self.assert_sample_opens("version-1-clean.snapshot")

    def test_a_state_of_version_2_opens(self):
        self.assert_sample_opens("version-2-clean.snapshot")

    def test_a_state_of_version_3_opens(self):
        self.assert_sample_opens("version-3-clean.snapshot")

    def test_a_machines_state_of_version_2_opens_with_its_suspect(self):
        self.write("s", (ROOT / "tests/snapshots/version-2-run.snapshot").read_bytes())
        heater = [ROOT / "examples/machines" / name for name in ["heater.machine", "heater.rules"]]
        result = self.infuse("run", *heater, "--state", "s", input="at,celsius\n2026-04-03 06:00:40,22\n")
        self.assertRegex(result.stdout, r'started in Heating, power = "on"\n.*Rest: Heating -> Idle')
        self.assert_error(result, "first.csv:5: refused: too far ahead")

    def assert_sample_opens(self, name):
        self.write("s", (ROOT / "tests/snapshots" / name).read_bytes())
        result = self.infuse("clean", "r.rules", "--state", "s", "--finish", "--rejects", "bad.csv", input="at,k,v\n9,a,3\n")
        self.assertEqual(result.stdout, "4,a,1\n6,a,2\n9,a,3\n")
        self.assertRegex((self.directory / "bad.csv").read_text(), r"reject_reason,at,k,v\n.*first.csv:3: dropped.*,5,a,99\n.*first.csv:5: refused.*,7,a,oops\n")

    def test_other_rules_and_loads_are_taken_in(self):
        self.infuse("check", "small.rules", "--state", "s", input="at,k,v\n0,a,7\n1,b,12\n")
        self.assertIn("no new violations (1 still standing)", self.infuse("check", "small.rules", "--state", "s", "--report", "r.html").stdout)
        result = self.infuse("check", self.write("less.rules", SMALL.replace("10", "5")), "--state", "s", "--format", "links")
        self.assertEqual((result.stdout, result.returncode), ("small(VIOLATED,{(r,1)})\n", 1))
        self.assert_error(self.infuse("check", self.write("real.rules", SMALL.replace("v: int", "v: real")), "--state", "s"), "R.v would change")

        load = ["check", "r.rules", "--state", "t", "--load", "Limits=limits.csv", "--violations", "--format", "json"]
        self.infuse(*load, input="at,k,v\n0,b,20\n")
        self.write("limits.csv", "k,most\na,10\n")
        self.assertEqual(json.loads(self.infuse(*load).stdout)["event"], "cleared")

    def test_a_load_changes_only_what_differs_and_returns_with_its_context(self):
        load = ["check", "r.rules", "--state", "s", "--load", "Limits=limits.csv", "--format", "links"]
        self.assertEqual(self.infuse(*load, input="at,k,v\n0,b,20\n").stdout.count("high"), 1)
        self.write("limits.csv", LIMITS + "z,5\n")
        self.assertEqual(self.infuse(*load).stdout, "")
        self.infuse("check", self.write("less.rules", RULES.replace("context Limits of Limit managed", "").replace(", l in Limits where l.k == r.k: r.v <= l.most", ": r.v < 99")), "--state", "s")
        self.assertEqual(self.infuse(*load).stdout.count("high"), 1)

    def test_what_would_be_lost_or_ignored_is_refused(self):
        self.assert_error(self.infuse("clean", "small.rules", "--state", "z", "--rejects", "./z"), "overwrite")
        self.assert_error(self.infuse("check", "small.rules", self.write("y.new", "at,k,v\n"), "--state", "y"), "overwrite")
        self.infuse("check", "small.rules", "--state", "s", "--reorder", "1h", input="at,k,v\n0,a,1\n")
        self.assert_error(self.infuse("check", "small.rules", "--state", "s", "--reorder", "0s"), "cannot be turned off")
        self.infuse("check", "small.rules", "--state", "j", "--max-jump", "1h", input="at,k,v\n0,a,1\n")
        self.assert_error(self.infuse("check", "small.rules", "--state", "j", "--max-jump", "300d"), "cannot be set back")
        self.assert_error(self.infuse("check", "small.rules", self.write("bad.csv", "x\n"), "--state", "s"), "this covers 1 record")

    def test_the_time_that_a_live_run_was_down_is_no_jump(self):
        for ago, status in [(3600, 0), (0, 1), (-3600, 2)]:
            result = self.infuse("check", "small.rules", "--live", "--max-jump", "10s", "--state", "s", input=f"at,k,v\n{time.time() - ago:.3f},a,{0 if ago else 99}\n")
            self.assertEqual(result.returncode, status, result.stderr)

    def test_a_damaged_or_foreign_file_is_left_alone(self):
        self.infuse("check", "small.rules", "--state", "s")
        for content, words in [((self.directory / "s").read_bytes()[:-1], "cut short"), (b"", "cut short"), (b"at,k,v\n", "not an infuse snapshot")]:
            self.assert_error(self.infuse("check", "small.rules", "--state", self.write("s", content)), "s: ", words)
            self.assertEqual((self.directory / "s").read_bytes(), content)

    def test_a_signal_saves_and_a_second_process_is_refused(self):
        process = self.start("check", "small.rules", "--state", "s")
        process.stdin.write("at,k,v\n0,a,12\n")
        self.await_line(process.stdout, "small")
        self.assert_error(self.infuse("check", "small.rules", "--state", "s"), "in use")
        process.terminate()
        process.terminate()  # as `timeout` does
        self.assertEqual(process.wait(), 1)
        self.assertEqual(json.loads(self.infuse("check", "small.rules", "--state", "s", "--format", "json", input="at,k,v\n1,a,0\n").stdout)["event"], "cleared")

    def test_the_state_restores_after_sigkill_at_any_moment(self):
        self.write("d.csv", "at,k,v\n" + "".join(f"0,k{i % 3000},{i % 11}\n" for i in range(400_000)))
        command, chance, records = [INFUSE, "check", "small.rules", "--state", "s", "--format", "links"], random.Random(1), set()
        for _ in range(int(os.environ.get("INFUSE_CASES", "800")) // 4):
            with subprocess.Popen([*command, "d.csv", "--save-every", "0s"], cwd=self.directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
                while not (self.directory / "s").exists():
                    time.sleep(0.01)
                time.sleep(chance.uniform(0, 0.06))
                process.kill()
            result = self.infuse(*command[1:])
            self.assertEqual(result.returncode, 0, result.stderr)
            records.add(result.stderr)
        self.assertTrue(all("going on after" in each for each in records))

    def test_a_save_that_cannot_be_written_leaves_the_last_one(self):
        self.infuse("check", "small.rules", "--state", "s", input="at,k,v\n0,a,1\n")
        before = (self.directory / "s").read_bytes()

        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        many = "at,k,v\n" + "".join(f"1,k{i},1\n" for i in range(1000))
        result = self.infuse("check", "small.rules", "--state", "s", "--save-every", "0s", input=many, preexec_fn=limit)
        self.assert_error(result, "cannot save the state", "the run goes on")
        self.assertEqual(((self.directory / "s").read_bytes(), (self.directory / "s.new").exists()), (before, False))

    def test_sighup_takes_good_rules_and_survives_bad_ones(self):
        process = self.start("check", "small.rules", "--live", "--format", "links")
        process.stdin.write("at,k,v,w\n0,a,7,0\n0,b,12,0\n")
        self.await_line(process.stdout, "(r,2)")
        wider = SMALL.replace("v: int", "v: int, w: int?").replace("r.v < 10", "r.v < 5 and r.w < 1")
        for rules, words in [(SMALL + "oops", "small.rules:4"), (SMALL.replace("v: int", "v: int, z: int"), "does not fit"), (SMALL.replace("v: int", "v: real"), "would change"), (wider, "have been reloaded")]:
            self.write("small.rules", rules)
            process.send_signal(signal.SIGHUP)
            self.await_line(process.stderr, words)
        self.assertEqual(process.communicate("1,c,0,1\n")[0], "small(VIOLATED,{(r,1)})\nsmall(VIOLATED,{(r,3)})\n")


class Clock(LiveTest):
    def test_a_device_that_is_ahead_silences_no_other(self):
        self.write("r.rules", SILENT)
        data = "at,dev,got\n" + "".join(f"{got + 120 * (dev == 'bad')},{dev},{got}\n" for got in range(0, 100, 10) for dev in ["bad", "a", "b"])
        refusing = self.infuse("check", "r.rules", "--clock", "got", input=data)
        self.assertEqual(refusing.stdout, "30 records, 10 refused, no violations\n")
        self.assert_error(refusing, "<stdin>:2: refused: too far ahead")
        self.assertEqual(self.infuse("check", "r.rules", "--clock", "got", "--max-jump", "5min", input=data).stdout, "30 records, no violations\n")
        self.assert_error(self.infuse("check", "r.rules", "--clock", "gott"), "did you mean 'got'?")
        self.write("optional.rules", SILENT.replace("got: time", "got: time?"))
        self.assert_error(self.infuse("check", "optional.rules", "--clock", "got", input="at,dev,got\n0,a,\n"), "no time passed")

    def test_the_wall_clock(self):
        process = self.start("check", self.write("r.rules", SILENT.replace("60s", "300ms")), "--clock", "wall")
        process.stdin.write(f"at,dev,got\n{time.time() + 120:.3f},bad,0\n{time.time() + 0.2:.3f},a,0\n")
        self.await_line(process.stderr, "too far ahead")
        self.await_line(process.stdout, "silent")

    def test_live_finds_violations_again_after_a_pause(self):
        rules = "record R { at: time, v: int } context A of R keep 200ms constraint spike: forall a in A, b in A where a.at < b.at: b.v - a.v < 100"
        process = self.start("check", self.write("r.rules", rules), "--live", "--format", "links")
        process.stdin.write("at,v\n0,1\n")
        time.sleep(1)
        for i in range(1, 41):
            process.stdin.write(f"{i / 50},{999 if i == 40 else 1}\n")
            time.sleep(0.02)
        found, notes = process.communicate()
        self.assertIn("(b,41)", found)
        self.assertIn("behind the clock", notes)

    def test_a_quiet_source_holds_up_no_other(self):
        rules = self.write("r.rules", SMALL + "record S { at: time, w: int } constraint none: forall s in S: s.w < 0")
        for name in "rs":
            os.mkfifo(self.directory / name)
        process = self.start("check", rules, "R=r", "S=s", "--live", "--format", "links")
        with open(self.directory / "r", "w", 1) as r, open(self.directory / "s", "w", 1) as s:
            s.write("at,w\n")
            r.write("at,k,v\n0,a,12\n")
            self.await_line(process.stdout, "small")
            self.write("r.rules", SMALL + "record S { at: time, w: int } constraint other: forall s in S: s.w < 0")
            process.send_signal(signal.SIGHUP)
            self.await_line(process.stderr, "reloaded")
            s.write("1,1\n")
            self.await_line(process.stdout, "other")
        self.assertEqual(process.wait(), 1)
