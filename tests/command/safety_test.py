"""No run destroys a file, tears a row, or leaves a state that it cannot open."""

import gzip
import json
import os
import resource
import signal
import stat
import unittest

from harness import IS_SANITIZED, CommandTest

COOL = """record Reading { at: time, celsius: real? }
constraint cool: forall r in Reading: r.celsius < 30
resolve cool drop r
"""
DATA = "at,celsius\n1,20\n2,99\n"
STORM = """record R { at: time, k: int, x: real } context W of R keep 1h
constraint moves: forall a in W, b in W where a.k == b.k and a != b: a.x != b.x
alarm stuck on moves per a.k for 10min
"""


class FilesTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("r.rules", COOL)
        self.write("a.csv", DATA)
        self.write("b.csv", DATA)

    def read(self, name):
        return (self.directory / name).read_bytes()


class Outputs(FilesTest):
    def test_a_forgotten_name_before_a_glob_overwrites_nothing(self):
        self.write("a.csv.gz", gzip.compress(DATA.encode()))
        for command, option, name in [("clean", "--rejects", "a.csv"), ("check", "--report", "a.csv"), ("check", "--report", "a.csv.gz")]:
            before = self.read(name)
            self.assert_error(self.infuse(command, "r.rules", option, name, "b.csv"), name)
            self.assertEqual(self.read(name), before)

    def test_an_earlier_output_is_replaced(self):
        for arguments in [["clean", "--rejects", "bad.csv"], ["check", "--report", "r.html"]] * 2:
            self.assertEqual(self.infuse(arguments[0], "r.rules", "a.csv", *arguments[1:]).returncode, 1)

    def test_standard_output_is_neither_an_input_nor_the_rejects(self):
        for name, mode, options in [("a.csv", "a", []), ("a.csv", "w", []), ("out.csv", "w", ["--rejects", "out.csv"])]:
            self.write("a.csv", DATA)
            with (self.directory / name).open(mode) as output:
                before = self.read(name)
                self.assert_error(self.infuse("clean", "r.rules", "a.csv", *options, stdout=output), name, "standard output")
            self.assertEqual(self.read(name), before)

    def test_a_run_that_fails_leaves_the_earlier_report(self):
        self.infuse("check", "r.rules", "a.csv", "--report", "r.html")
        before = self.read("r.html")
        self.assert_error(self.infuse("check", "r.rules", self.write("cut.csv", DATA + '3,"4'), "--report", "r.html"), "unclosed quote")
        self.assertEqual(self.read("r.html"), before)

    def test_a_resumed_clean_writes_each_row_once_and_whole(self):
        def fill_the_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (10_245, 10_245))

        rows = "".join(f"{second},20.5\n" for second in range(1001, 4001))
        self.write("first.csv", "at,celsius\n0,20\n")
        self.write("next.csv", "at,celsius\n" + rows)
        for name, limit, status in [("first.csv", None, 0), ("next.csv", fill_the_disk, 2), ("next.csv", None, 0)]:
            with (self.directory / "out.csv").open("a") as output:
                result = self.infuse("clean", "r.rules", name, "--state", "s", stdout=output, preexec_fn=limit)
            self.assertEqual(result.returncode, status, result.stderr)
        self.assertTrue(self.read("out.csv").decode() == "at,celsius\n0,20\n" + rows)


class States(FilesTest):
    @unittest.skipUnless(os.geteuid() == 0, "only root can save another user's state")
    def test_a_save_keeps_the_owner(self):
        self.infuse("check", "r.rules", "a.csv", "--state", "s")
        os.chown(self.directory / "s", 65534, 65534)
        (self.directory / "s").chmod(0o600)
        self.infuse("check", "r.rules", "b.csv", "--state", "s")
        saved = (self.directory / "s").stat()
        self.assertEqual((saved.st_uid, saved.st_gid, stat.S_IMODE(saved.st_mode)), (65534, 65534, 0o600))

    def test_a_chain_of_links_is_followed_to_its_end(self):
        (self.directory / "one").symlink_to("two")
        (self.directory / "two").symlink_to("real")
        self.infuse("check", "r.rules", "a.csv", "--state", "one")
        self.assertTrue((self.directory / "two").is_symlink() and (self.directory / "real").is_file())

    @unittest.skipIf(IS_SANITIZED, "a sanitizer needs more address space")
    def test_a_state_opens_under_the_cap_that_it_was_saved_under(self):
        self.write("storm.rules", STORM)
        self.write("storm.csv", "at,k,x\n" + "".join(f"{number / 100},1,20\n" for number in range(500)))
        saved = 0
        for megabytes in range(140, 340, 20):
            def cap(size=megabytes << 20):
                resource.setrlimit(resource.RLIMIT_AS, (size, size))

            command = ["check", "storm.rules", "--threads", "1", "--state", f"{megabytes}.state"]
            if self.infuse(*command, "storm.csv", preexec_fn=cap).returncode == 0:
                saved += 1
                self.assertIn("going on after 500 records", self.infuse(*command, preexec_fn=cap).stderr, f"{megabytes} MiB")
        self.assertIn(saved, range(1, 10), "the caps should lie on both sides of what the run needs")

    @unittest.skipIf(IS_SANITIZED, "a sanitizer would take minutes and gigabytes")
    def test_a_storm_stops_at_the_default_limit(self):
        rows = "at,k,x\n" + "".join(f"{number / 100},1,20\n" for number in range(1500))
        self.assert_error(self.infuse("check", self.write("storm.rules", STORM), input=rows), "moves", "2000000")

    def test_status_lists_the_open_and_the_waiting_alarms(self):
        self.write("door.rules", """record Door { at: time, device: text, closed: bool } context Now of Door keep last 1 per device
            constraint shut: forall d in Now: d.closed alarm door_open on shut per d.device for 1min""")
        self.infuse("check", "door.rules", "--state", "s", input="at,device,closed\n0,cellar,false\n70,attic,false\n")
        listed = self.infuse("status", "s", "--format", "json")
        self.assertEqual([(alarm["state"], alarm["key"]) for alarm in map(json.loads, listed.stdout.splitlines())], [("waiting", ["attic"]), ("open", ["cellar"])])
        self.assertEqual(listed.returncode, 1)
        self.assertIn('door_open ["cellar"]', self.infuse("status", "s").stdout)
        self.assert_error(self.infuse("status", "absent"), "absent")
