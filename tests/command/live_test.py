"""Live runs on the real clock. `tests/library/live_test.cpp` has their logic, on a clock that the test moves."""

import json
import os
import random
import signal
import subprocess
import time

from harness import INFUSE, LiveTest

DOORS = """record Door { at: time, device: text, closed: bool }
context Now of Door keep last 1 per device
constraint shut: forall d in Now: d.closed
alarm door_open on shut per d.device
"""
BEATS = """record Beat { at: time, device: text }
context Known of Beat keep last 1 per device
context Fresh of Beat keep 3s
constraint alive: forall d in Known: exists b in Fresh: b.device == d.device
alarm silent on alive per d.device for 1s
"""


def door(device, closed):
    return json.dumps({"at": time.time(), "device": device, "closed": closed}) + "\n"


class Restarts(LiveTest):
    def test_a_backlog_raises_no_alarm(self):
        self.write("r.rules", BEATS)
        for state, clock in [("wall", ["--clock", "wall"]), ("live", ["--live"])]:
            command = ["check", "r.rules", *clock, "--state", state]
            start = time.time() - 30
            beats = [f"{start + second:.3f},{device}\n" for second in range(31) for device in "ab"]
            # The first run ends at once, so its clock stays at its records' time, and the test need not wait out the pause.
            self.infuse(*command, self.write("first.csv", "at,device\n" + "".join(beats[:2])))
            result = self.infuse(*command, self.write("backlog.csv", "at,device\n" + "".join(beats[2:])))
            self.assertEqual((result.returncode, result.stdout), (0, "60 records, no alarms\n"), result.stderr)

    def test_written_and_restored_alarms_agree_after_every_kill(self):
        self.write("r.rules", DOORS)
        draw, told, changes = random.Random(1), set(), 0
        command = [INFUSE, "check", "r.rules", "--clock", "wall", "--state", "s", "--format", "json"]
        self.infuse(*command[1:])
        for _ in range(int(os.environ.get("INFUSE_CASES", "200"))):
            with subprocess.Popen(command, cwd=self.directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as process:
                self.assertIn(b"going on after", process.stderr.readline())
                deadline = time.monotonic() + draw.uniform(0.001, 0.05)
                while time.monotonic() < deadline:
                    process.stdin.write(door(draw.choice("abcdefgh"), draw.random() < 0.5).encode())
                    time.sleep(draw.uniform(0, 0.002))
                process.kill()
                written = process.stdout.read().decode()

            # A restart first writes what had been saved and not yet written.
            written += self.infuse(*command[1:]).stdout
            for event in map(json.loads, written.splitlines()):
                changes += 1
                told = told | {event["key"][0]} if event["event"] == "opened" else told - {event["key"][0]}
            listed = self.infuse("status", "s", "--format", "json").stdout.splitlines()
            self.assertEqual({json.loads(alarm)["key"][0] for alarm in listed}, told)
        self.assertGreater(changes, 0)

    def test_status_reads_a_state_that_a_run_holds(self):
        process = self.start("check", self.write("r.rules", DOORS), "--live", "--state", "s")
        process.stdin.write(door("cellar", False))
        self.await_line(process.stdout, "opened")
        self.assertIn("cellar", self.infuse("status", "s").stdout)


class Feeds(LiveTest):
    def test_a_stray_time_holds_back_no_source(self):
        self.write("r.rules", "record R { at: time, x: real } constraint cool: forall r in R: r.x < 30")
        for number, options in enumerate([["--live"], ["--clock", "wall", "--reorder", "200ms"]]):
            names = [f"a{number}", f"b{number}"]
            for name in names:
                os.mkfifo(self.directory / name)
            a, b = (self.enterContext(open(os.open(self.directory / name, os.O_RDWR), "w", buffering=1)) for name in names)
            process = self.start("check", "r.rules", *names, *options, "--format", "links")
            os.set_blocking(process.stdout.fileno(), False)
            a.write("at,x\n")
            b.write(f"at,x\n{time.time():.3f},20\n{time.time() + 3e7:.3f},20\n")
            # The first source is never quiet, so the second is read only if its stray does not wait at its head.
            while not process.stdout.readline():
                a.write(f"{time.time():.3f},20\n")
                b.write(f"{time.time():.3f},99\n")
                time.sleep(0.02)
            self.await_line(process.stderr, "too far ahead")

    def test_every_refusal_is_an_event(self):
        result = self.infuse("check", self.write("r.rules", DOORS), "--live", "--format", "json", input=door("a", "?") * 10 + door("other", "ajar"))
        events = list(map(json.loads, result.stdout.splitlines()))
        self.assertEqual([event["event"] for event in events], ["refused"] * 11)
        self.assertIn("ajar", events[-1]["message"])

    def test_a_record_that_the_running_clock_made_late_is_not_passed(self):
        rules = """record R { at: time, v: real } context Recent of R keep 200ms constraint some: forall r in R: r.v != 20
            constraint smooth: forall a in Recent, b in Recent where a.at < b.at: abs(a.v - b.v) < 5
            constraint heard: exists r in Recent: true"""
        process = self.start("check", self.write("r.rules", rules), "--live")
        process.stdin.write("at,v\n100,20\n")
        self.await_line(process.stdout, "heard at")
        self.assertIn("too late", process.communicate("100.1,90\n")[1])
        self.assertEqual(process.returncode, 2)


class Reloads(LiveTest):
    def test_sighup_reads_the_loaded_files_again(self):
        self.write("r.rules", """record R { at: time, device: text } record D { device: text } context Inventory of D managed
            constraint known: forall r in R: exists d in Inventory: d.device == r.device""")
        process = self.start("check", "r.rules", "--live", "--load", "Inventory=" + self.write("devices.csv", "device\nold\n"), "--format", "links")
        process.stdin.write('{"at":1,"device":"new"}\n')
        self.await_line(process.stdout, "(r,1)")
        self.write("devices.csv", "device\nold\nnew\n")
        process.send_signal(signal.SIGHUP)
        self.await_line(process.stderr, "read again")
        self.assertEqual(process.communicate('{"at":99,"device":"new"}\n')[0], "")

    def test_a_reload_remembers_the_keys_that_were_seen(self):
        rules = "record R { at: time, x: real? } constraint c: forall r in R: r.x < 5"
        process = self.start("check", self.write("r.rules", rules), "--live", "--format", "links")
        process.stdin.write('{"at":0,"x":9}\n')
        self.await_line(process.stdout, "(r,1)")
        self.write("r.rules", rules.replace("5", "6"))
        process.send_signal(signal.SIGHUP)
        self.await_line(process.stderr, "have been reloaded")
        self.assertNotIn("always missing", process.communicate('{"at":99}\n')[1])


class Machines(LiveTest):
    MACHINE = """machine Heater sensor R: celsius setting power initially celsius == 20 and power == "off"
        state Idle initial state Heating state Safe
        rule Heat: Idle -> Heating when celsius < 19 do power = "on"
        rule Trip: * except Safe -> Safe when celsius > 60 priority 0 do power = "off"
        """

    def setUp(self):
        super().setUp()
        self.write("h.machine", self.MACHINE)
        self.write("h.rules", "record R { at: time, celsius: real } constraint sane: forall r in R: r.celsius < 200")

    def settings(self, row, *options):
        lines = self.infuse("run", "h.machine", "h.rules", "--format", "json", *options, input=f"at,celsius\n{row}\n").stdout.splitlines()
        return [(event.get("from", "start"), event["settings"]["power"]) for event in map(json.loads, lines)]

    def test_a_restart_does_not_leave_the_heater_on(self):
        self.assertEqual(self.settings("0,18", "--state", "s"), [("start", "off"), ("Idle", "on")])
        self.assertEqual(self.settings("30,70", "--state", "s"), [("start", "on"), ("Heating", "off")])
        self.assertEqual(self.settings("30,70"), [("start", "off"), ("Idle", "off")])

    def test_sighup_reloads_the_rules_and_the_machine(self):
        process = self.start("run", "h.machine", "h.rules", "--live")
        process.stdin.write('{"at":0,"celsius":18}\n')
        self.await_line(process.stdout, "Heat:")
        self.write("h.rules", "record R { at: time, kelvin: real? } constraint sane: forall r in R: r.kelvin < 500")
        process.send_signal(signal.SIGHUP)
        self.await_line(process.stderr, "were not reloaded")
        self.write("h.rules", "record R { at: time, celsius: real } constraint sane: forall r in R: r.celsius < 100")
        self.write("h.machine", self.MACHINE.replace("> 60", "> 10"))
        process.send_signal(signal.SIGHUP)
        self.await_line(process.stdout, 'Trip: Heating -> Safe, power = "off"')
