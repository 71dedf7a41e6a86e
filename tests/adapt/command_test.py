#!/usr/bin/env python3
"""Runs `infuse verify` and `infuse export-pddl` as a user would: command_test.py INFUSE"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

INFUSE = sys.argv[1]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples/machines"
PHONE = EXAMPLES / "phone_adapter.machine"
TIMERIFFIC = EXAMPLES / "timeriffic.machine"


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

    def test_local_is_the_default_and_says_what_it_leaves_out(self) -> None:
        run = infuse("verify", TIMERIFFIC)
        self.assertEqual(run.returncode, 0)
        self.assertIn("no findings (method local)", run.stdout)
        self.assertIn("need --method reachable", run.stdout)
        run = infuse("verify", TIMERIFFIC, "--method", "reachable")
        self.assertEqual(run.returncode, 1)
        self.assertNotIn("need --method reachable", run.stdout)

    def test_ignored_findings_are_left_out_of_json(self) -> None:
        run = infuse("verify", "--ignore", "race", "--ignore", "cycle", PHONE, "--format", "json")
        kinds = {json.loads(line)["kind"] for line in run.stdout.splitlines()}
        self.assertEqual(kinds, {"nondeterminism", "dead_rule", "unreachable_state"})
        known = ["--ignore", "invariant_violation", "--ignore", "dead_rule:ApplyDayMode"]
        self.assertEqual(infuse("verify", TIMERIFFIC, "--method", "reachable", *known).returncode, 0)

    def test_dot(self) -> None:
        self.assertTrue(infuse("verify", PHONE, "--format", "dot").stdout.startswith('digraph "PhoneAdapter"'))

    def test_a_warning_is_not_a_finding(self) -> None:
        model = self.model("machine M\nsensor X: a\nassume not a\nstate S initial")
        run = infuse("verify", model, "--format", "json")
        self.assertEqual((run.returncode, run.stdout), (0, ""))
        self.assertIn("m.machine:2:11: warning:", run.stderr)

    def test_bad_input(self) -> None:
        self.assert_refused(infuse("verify", self.model("machine M\nstate")), "m.machine:2:6: expected")
        self.assert_refused(infuse("verify", self.directory / "absent"), "cannot read it")
        self.assert_refused(infuse("verify", PHONE, "--method", "fast"), "--method")
        self.assert_refused(infuse("verify", PHONE, "--ignore", "races"), "did you mean 'race'")
        self.assert_refused(infuse("verify", PHONE, "--max-nodes", "-1"), "--max-nodes")
        self.assert_refused(infuse("verify", PHONE, "--method", "global", "--max-nodes", "9"), "use method 'local'")

    def test_a_closed_pipe_is_an_error(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.assert_refused(infuse("verify", TIMERIFFIC, stdout=writer), "cannot write")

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
