#!/usr/bin/env python3
"""Runs `infuse verify`, `run` and `export-pddl` as a user would: command_test.py INFUSE"""

import json
import os
import pty
import select
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

INFUSE = sys.argv[1]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples/machines"
PHONE = EXAMPLES / "phone_adapter.machine"
TIMERIFFIC = EXAMPLES / "timeriffic.machine"
DRONE = EXAMPLES / "drone.machine"
HEATER = [EXAMPLES / f"heater.{ending}" for ending in ("machine", "rules", "csv")]
FAULTS = Path(__file__).parent / "cases"


def infuse(*arguments: str | Path, stdout: int = subprocess.PIPE) -> subprocess.CompletedProcess[str]:
    return subprocess.run([INFUSE, *arguments], stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)


class Command(unittest.TestCase):
    def setUp(self) -> None:
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def model(self, text: str) -> Path:
        path = self.directory / "m.machine"
        path.write_text(text)
        return path

    def assert_refused(self, run: subprocess.CompletedProcess[str], message: str) -> None:
        self.assertEqual((run.returncode, run.stdout or ""), (2, ""))
        self.assertIn(message, run.stderr)

    def test_running_is_the_default(self) -> None:
        run = infuse("verify", TIMERIFFIC)
        self.assertEqual(run.returncode, 1)
        self.assertIn("(method running)", run.stdout)

    def test_local_says_what_it_leaves_out(self) -> None:
        run = infuse("verify", TIMERIFFIC, "--method", "local")
        self.assertEqual(run.returncode, 0)
        self.assertIn("no findings (method local)", run.stdout)
        self.assertIn("need --method reachable", run.stdout)
        run = infuse("verify", TIMERIFFIC, "--method", "reachable")
        self.assertEqual(run.returncode, 1)
        self.assertNotIn("need --method reachable", run.stdout)

    def test_ignored_findings_are_left_out_of_json(self) -> None:
        run = infuse("verify", "--ignore", "race", "--ignore", "cycle", PHONE, "--format", "json")
        kinds = {json.loads(line)["kind"] for line in run.stdout.splitlines()}
        self.assertEqual(kinds, {"nondeterminism", "dead_rule", "unreachable_state", "invariant_violation"})
        known = ["--ignore", "invariant_violation", "--ignore", "dead_rule:ApplyDayMode"]
        self.assertEqual(infuse("verify", TIMERIFFIC, "--method", "reachable", *known).returncode, 0)

    def test_dot(self) -> None:
        self.assertTrue(infuse("verify", PHONE, "--format", "dot").stdout.startswith('digraph "PhoneAdapter"'))

    def test_a_warning_is_not_a_finding(self) -> None:
        model = self.model("machine M\nsensor X: a\nassume not a\nstate S initial")
        run = infuse("verify", model, "--method", "local", "--format", "json")
        self.assertEqual((run.returncode, run.stdout), (0, ""))
        self.assertIn("m.machine:2:11: warning:", run.stderr)

    def test_bad_input(self) -> None:
        self.assert_refused(infuse("verify", self.model("machine M\nstate")), "m.machine:2:6: expected")
        self.assert_refused(infuse("verify", self.directory / "absent"), "cannot read it")
        self.assert_refused(infuse("verify", PHONE, "--method", "fast"), "--method")
        self.assert_refused(infuse("verify", PHONE, "--ignore", "races"), "did you mean 'race'")
        self.assert_refused(infuse("verify", PHONE, "--max-nodes", "-1"), "--max-nodes")
        self.assert_refused(infuse("verify", PHONE, "--method", "global", "--max-nodes", "9"), "use method 'local'")

    def test_a_closed_pipe_ends_it_quietly(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for arguments, status in [(("verify", TIMERIFFIC, "--method", "running"), 1), (("verify", DRONE), 0),
                                  (("verify", PHONE, "--format", "dot", "--method", "reachable"), 1), (("run", *HEATER), 2)]:
            run = infuse(*arguments, stdout=writer)
            self.assertEqual((run.returncode, run.stderr), (status, ""))

    def test_skipped_invariants_are_told_in_every_format(self) -> None:
        for method in ("enumerative", "global", "local"):
            for form in ("text", "json", "dot"):
                self.assertIn("2 invariants unchecked", infuse("verify", TIMERIFFIC, "--method", method, "--format", form).stderr)
        run = infuse("verify", TIMERIFFIC, "--method", "reachable")
        self.assertEqual(run.stderr, "")
        self.assertIn("one variable at a time", run.stdout)

    def test_running_is_the_default_where_the_others_refuse(self) -> None:
        self.assertEqual(infuse("verify", DRONE).stdout, "Drone: no findings (method running).\n")
        self.assert_refused(infuse("verify", DRONE, "--method", "local"), "method 'running'")

    def test_faults_that_need_reports(self) -> None:
        def found(name, *options):
            run = infuse("verify", FAULTS / f"{name}.machine", "--method", "running", "--format", "json", *options)
            return [json.loads(line) for line in run.stdout.splitlines()]

        def brief(name):
            return [" ".join([finding["kind"], *(finding["rules"] or finding["states"])]) for finding in found(name)]

        self.assertEqual(brief("together"), ["nondeterminism Fence Gps"])
        self.assertEqual(brief("onehot"), ["invariant_violation Auto"])
        self.assertEqual([brief("over"), brief("under")], [["nondeterminism GoHome LandNow"]] * 2)
        hazard = found("await", "--hazards")[0]
        self.assertEqual((hazard["rules"], hazard["awaits"], hazard["delay_ms"]), (["GoHome"], ["Rc"], 100))
        self.assertEqual(brief("drone_repaired"), [])
        self.assertEqual(brief("drone_faulty"), [
            "nondeterminism BatReturn BatLand", "cycle StartMission GcsLoss Regain", "cycle RcLoss PosLoss",
            "invariant_violation Altitude", "invariant_violation Rtl", "invariant_violation Terminated",
            "always_violation Rtl", "always_violation Descend"])

    def test_a_long_search_shows_its_progress_on_a_terminal_and_stops_in_time(self) -> None:
        bits = [f"b{i}" for i in range(30)]
        rules = [f"rule R{i}: S -> S when {' and '.join([*bits[:i], 'not ' + bit])} do {', '.join([*('not ' + b for b in bits[:i]), bit])}"
                 for i, bit in enumerate(bits)]
        model = self.model("\n".join(["machine Counter state S initial setting " + ", ".join(bits), *rules]))
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        run = subprocess.run([INFUSE, "verify", model, "--method", "reachable", "--max-time", "1500ms"], stderr=terminal,
                             env=os.environ | {"TERM": "xterm"}, check=False, timeout=60)
        shown = b""
        while select.select([screen], [], [], 0.2)[0]:
            shown += os.read(screen, 4096)
        self.assertEqual(run.returncode, 2)
        self.assertRegex(shown.decode(), r"1 s  finding what can be reached.*\r\x1b\[Kmethod 'reachable' .* time limit of 1500ms")

    def test_run_writes_json_and_tells_a_fault_by_its_status(self) -> None:
        run = infuse("run", *HEATER, "--format", "json")
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        started, fired, *_ = map(json.loads, run.stdout.splitlines())
        self.assertEqual(started, {"event": "started", "state": "Idle", "time": None, "settings": {"power": "off"}})
        self.assertEqual(fired, {
            "event": "fired", "rule": "Heat", "from": "Idle", "to": "Heating", "time": "2026-04-03T06:00:10.000Z",
            "settings": {"power": "on"}})
        run = infuse("run", self.model(HEATER[0].read_text() + "always celsius < 21"), *HEATER[1:], "--format", "json")
        self.assertEqual(run.returncode, 1)
        self.assertEqual(run.stdout.count('"event":"always_violation"'), 1)
        self.assert_refused(infuse("run", PHONE, *HEATER[1:]), "is neither an alarm nor a field")
        (self.directory / "bad.csv").write_text("at,celsius\n1,20\n2,warm\n")
        self.assertEqual(infuse("run", *HEATER[:2], self.directory / "bad.csv").returncode, 2)

    def test_run_holds_a_rule_back_for_its_hazard(self) -> None:
        rules = self.directory / "a.rules"
        rules.write_text("".join(f"record {name} {{ at: time, {field}: bool }} context All{name} of {name} keep 1s\n"
                                 for name, field in [("Battery", "low"), ("Rc", "kill"), ("Ekf", "at_alt"), ("Land", "airborne")]))
        (self.directory / "b.csv").write_text("at,low\n10,true\n")
        (self.directory / "r.csv").write_text("at,kill\n10.05,true\n")
        low, kill = f"Battery={self.directory}/b.csv", f"Rc={self.directory}/r.csv"

        def run(*arguments):
            return infuse("run", FAULTS / "await.machine", rules, *arguments)

        self.assertIn("it ends in Return", run(low, kill).stdout)
        self.assertIn("it ends in Off", run(low, kill, "--hazards").stdout)
        self.assertIn("still held back at the end", run(low, "--hazards").stderr)
        self.assertIn("10.100Z GoHome", run(low, "--hazards", "--drain").stdout)

    def test_run_answers_a_stream_at_once(self) -> None:
        with subprocess.Popen([INFUSE, "run", *HEATER[:2]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
            run.stdin.write(b"at,celsius\n0,18\n")
            for expected in (b"started in Idle", b"Heat: Idle -> Heating"):
                self.assertTrue(select.select([run.stdout], [], [], 30)[0])
                self.assertIn(expected, run.stdout.readline())
            run.communicate()

    def test_a_held_rule_fires_while_a_live_input_is_quiet(self) -> None:
        rules = self.directory / "a.rules"
        rules.write_text("record X { at: time, a: bool } context All of X keep 1h\n"
                         "constraint any: forall x in All: x.a alarm b on any")
        model = self.model("machine M sensor X every 1s: a sensor Y every 200ms: b state S initial state T rule R: S -> T when a and not b")
        with subprocess.Popen([INFUSE, "run", model, rules, "--hazards", "--live"], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as run:
            run.stdin.write(b"at,a\n0,true\n")
            for expected in (b"started in S", b"held: R in S", b"00.200Z R: S -> T"):
                self.assertTrue(select.select([run.stdout], [], [], 30)[0])
                self.assertIn(expected, run.stdout.readline())
            run.communicate()

    @unittest.skipUnless(Path("/dev/full").exists(), "needs /dev/full")
    def test_a_full_disk_is_an_error(self) -> None:
        with open("/dev/full", "wb") as full:
            self.assert_refused(infuse("verify", PHONE, stdout=full.fileno()), "No space left")
        (self.directory / "domain.pddl").symlink_to("/dev/full")
        self.assert_refused(infuse("export-pddl", TIMERIFFIC, self.directory), "No space left")

    def test_export(self) -> None:
        self.assertEqual(infuse("export-pddl", TIMERIFFIC, self.directory / "a/b").returncode, 0)
        self.assertIn("(define (domain", (self.directory / "a/b/domain.pddl").read_text())
        self.assertTrue((self.directory / "a/b/invariant_violation-nightmode.pddl").exists())
        self.assert_refused(infuse("export-pddl", TIMERIFFIC, self.model("") / "c"), "cannot make the directory")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
