"""Output, live streams, and how a run ends."""

import json
import os
import pty
import select
import signal
import subprocess
import time

from harness import INFUSE, CommandTest

RULES = """record Order { at: time, name: text, paid: bool }
context Now of Order keep 1h
context Due of Order where not paid after 200ms keep 1h
constraint named "It needs a name": forall o in Now: not starts_with(o.name, "?")
constraint paid: forall o in Due: false
"""


class Running(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", RULES)
        self.write("one.csv", "at,name,paid\n0,fine,1\n\n1.5,?,1\n")

    def start(self, *arguments):
        process = subprocess.Popen([INFUSE, "check", "r.rules", *arguments], cwd=self.directory, bufsize=0,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def next_line(self, process):
        self.assertTrue(select.select([process.stdout], [], [], 60)[0], "nothing was written")
        return process.stdout.readline().decode()

    def test_text(self):
        result = self.infuse("check", "r.rules", "one.csv")
        self.assertEqual((result.returncode, result.stderr), (1, ""))
        self.assertEqual(result.stdout, "named at 1970-01-01T00:00:01.500Z: It needs a name\n"
                         '  one.csv:4: o = Order 2 {at: 1970-01-01T00:00:01.500Z, name: "?", paid: true}\n'
                         '  because o.name is "?", so starts_with(o.name, "?") is true\n'
                         "\n2 records, 1 violation (1 still standing)\n  named: 1\n")
        self.assert_error(self.infuse("check", "r.rules"), "no records")

    def test_json_and_stats(self):
        result = self.infuse("check", "r.rules", "one.csv", "--format", "json", "--drain", "--stats")
        raised, cleared = map(json.loads, result.stdout.splitlines())
        fields = {"at": "1970-01-01T00:00:01.500Z", "name": "?", "paid": True}
        bindings = [{"variable": "o", "context": "Now", "id": "2", "fields": fields}]
        self.assertEqual(raised, {"event": "raised", "constraint": "named", "time": fields["at"], "bindings": bindings})
        self.assertEqual(cleared, raised | {"event": "cleared", "time": "1970-01-01T01:00:01.500Z"})
        for part in ["records: 2", "steps: 4", "tasks:", "named: 1 raised", "late: 0", "refused: 0", "time:", "memory:"]:
            self.assertIn(part, result.stderr)

    def test_record_text_stays_text(self):
        nasty = '?"\\\x1b[2J\x9b\u202e)})\nnamed(VIOLATED,{(o,forged'
        self.write("data", json.dumps({"@id": nasty, "at": 0, "name": nasty, "paid": True}) + "\n" + json.dumps({"at": nasty, "name": "", "paid": True}))
        results = {name: self.infuse("check", "r.rules", "data", "--format", name) for name in ["text", "json", "links"]}
        for result in results.values():
            self.assertTrue((result.stdout + result.stderr).replace("\n", "").isprintable())
        raised, refused = map(json.loads, results["json"].stdout.splitlines())
        self.assertEqual((raised["bindings"][0]["id"], refused["event"]), (nasty, "refused"))
        self.assertRegex(results["links"].stdout, r"\Anamed\(VIOLATED,\{\(o,[^(){},\n]+\)\}\)\n\Z")

    def test_a_records_events_are_written_as_soon_as_it_is_read(self):
        for options in [[], ["--threads", "1"]]:
            process = self.start("--format", "links", *options)
            process.stdin.write(b"at,name,paid\r")
            for number in [1, 2]:
                process.stdin.write(b"\n0,?,1\r")
                self.assertEqual(self.next_line(process), f"named(VIOLATED,{{(o,{number})}})\n")

    def test_live_lets_a_deadline_fire_and_an_interrupt_sums_up(self):
        process = self.start("--live")
        process.stdin.write(b'{"at": 100, "name": "slow", "paid": false}\n')
        self.assertEqual(self.next_line(process), "paid at 1970-01-01T00:01:40.200Z\n")
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 1)
        self.assertIn(b"Interrupted after 1 record, 1 violation", process.stdout.read())

    def test_a_quiet_spell_is_no_jump_when_live(self):
        process = self.start("--live", "--max-jump", "150ms", "--format", "links")
        process.stdin.write(b"at,name,paid\n100,slow,0\n")
        self.assertIn("paid", self.next_line(process))
        time.sleep(0.3)
        process.stdin.write(b"100.5,?,1\n")
        self.assertIn("named", self.next_line(process))

    def test_an_interrupt_names_an_unclosed_quote(self):
        process = self.start("--format", "links")
        process.stdin.write(b'at,name,paid\n0,?,1\n1,"open,1\n')
        self.next_line(process)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(60), 2)
        self.assertIn(b"<stdin>:3: unclosed quote", process.stderr.read())

    def test_an_interrupt_ends_a_slow_run(self):
        self.write("r.rules", """record R { at: time, n: int } context A of R keep 1h
            constraint first: forall a in A: a.n != 0
            constraint slow: forall a in A, b in A, c in A: (a.n + b.n + c.n) % 100000 != 99999""")
        for engine in ["auto", "infuse"]:
            process = self.start("--engine", engine)
            process.stdin.write(b"at,n\n0,0\n")
            self.assertIn("first", self.next_line(process))
            process.stdin.write(b"".join(b"1,%d\n" % n for n in range(1, 5000)))
            time.sleep(0.2)
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait(60), 2)
            self.assertIn(b"Interrupted after", process.stdout.read())
            self.assertIn(b"checked only in part", process.stderr.read())

    def test_the_limit_on_violations_ends_the_run_after_what_was_found(self):
        self.write("many.csv", "at,name,paid\n" + "0,?,1\n" * 9)
        result = self.infuse("check", "r.rules", "many.csv", "--max-violations", "4", "--format", "links")
        self.assert_error(result, "constraint 'named' would pass the limit of 4")
        self.assertEqual(len(result.stdout.splitlines()), 4)

    def test_a_closed_pipe_ends_the_run_quietly(self):
        process = self.start()
        process.stdout.close()
        process.stdin.write(b"at,name,paid\n0,?,1\n")
        self.assertEqual((process.wait(60), process.stderr.read()), (1, b""))

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assert_error(self.infuse("check", "r.rules", "one.csv", stdout=full), "No space left")

    def test_so_is_one_for_the_version_or_the_help(self):
        with open("/dev/full", "w") as full:
            for option in ["--version", "--help"]:
                self.assert_error(self.infuse(option, stdout=full), "No space left")

    def test_closed_descriptors_are_not_given_to_other_files(self):
        self.assert_error(self.infuse("check", "r.rules", "one.csv", preexec_fn=lambda: os.closerange(0, 2)), "cannot write the results")
        self.assert_error(self.infuse("check", "r.rules", preexec_fn=lambda: os.close(0)), "<stdin>: cannot read it")
        self.write("long.csv", "at,name,paid\n0,x,maybe\n" + "0,x,1\n" * 60_000)
        result = self.infuse("check", "r.rules", "long.csv", preexec_fn=lambda: (os.close(0), os.close(2)))
        self.assertEqual(result.stdout, "60001 records, 1 refused, no violations\n")

    def test_a_file_may_have_any_name(self):
        for arguments in [["[2026]"], ["[a,b]"], ["--", "-x.csv"], ["one.csv", "--map", "at=at", "--", "--stats"], ["--drain", "--", "-", "++"]]:
            self.write(arguments[-1], "at,name,paid\n9,?,1\n")
            self.assertIn(f"  {arguments[-1]}:2:", self.infuse("check", "r.rules", *arguments).stdout)

    def test_an_interrupt_that_was_ignored_stays_so(self):
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        process = self.start("--format", "links")
        process.stdin.write(b"at,name,paid\n")
        for number in [1, 2]:
            process.stdin.write(b"0,?,1\n")
            self.assertIn(f"(o,{number})", self.next_line(process))
            process.send_signal(signal.SIGINT)
            time.sleep(0.1)

    def test_colour_follows_the_terminal_and_no_color(self):
        for no_color, coloured in [("", True), ("1", False)]:
            ours, theirs = pty.openpty()
            self.infuse("check", "r.rules", "one.csv", stdout=theirs, env=os.environ | {"TERM": "xterm", "NO_COLOR": no_color})
            self.assertEqual(b"\x1b[" in os.read(ours, 4096), coloured)
            os.close(ours)
            os.close(theirs)

    def test_bad_rules(self):
        result = self.infuse("explain", self.write("bad.rules", RULES.replace("o.name", "o.nam")))
        self.assert_error(result, "bad.rules:4:72: unknown Order field 'nam'; did you mean 'name'?")
        self.assert_error(self.infuse("check", self.write("x.rules", RULES + "extern predicate p(o: Order)")), "'p' needs C++")

    def test_constants_are_set_and_computed_fields_are_written(self):
        self.write("gap.rules", """const most = 1min const only = "x"
            record Order { at: time, name: text, gap: duration = at - previous(at) }
            constraint often: forall o in Order where o.name == only: o.gap <= most""")
        self.write("gaps.csv", "at,name,gap\n0,a=b,7\n1.5,a=b,7\n")
        for only in ["only=a=b", 'only="a=b"']:
            result = self.infuse("check", "gap.rules", "--set", "most=1s", "--set", only, "gaps.csv", "--format", "json")
            raised, cleared = map(json.loads, result.stdout.splitlines())
            self.assertEqual((raised["bindings"][0]["fields"]["gap"], cleared["event"]), (1.5, "cleared"))
        self.assert_error(self.infuse("explain", "gap.rules", "--set", "mots=1s"), "--set", "did you mean 'most'?")
        self.assert_error(self.infuse("check", "gap.rules", "--set", "most=5"), "a duration such as")
        self.assert_error(self.infuse("check", "gap.rules", "--set", "most"), "NAME=VALUE")
        self.assert_error(self.infuse("check", "gap.rules", "--steps", "change"), "record type Order")
