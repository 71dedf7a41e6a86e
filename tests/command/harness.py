"""Runs the infuse command on files made for one test."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

INFUSE = os.environ["INFUSE"]
ROOT = Path(__file__).resolve().parents[2]
IS_SANITIZED = b"__asan_init" in Path(INFUSE).read_bytes()

# A job in the background ignores interrupts, and so would the programs that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def give_up_after(self, seconds):
        """For a test that waits for a line which may never come."""
        signal.signal(signal.SIGALRM, lambda *_: self.fail("it is still waiting"))
        signal.alarm(seconds)
        self.addCleanup(signal.alarm, 0)

    def write(self, name, content):
        (self.directory / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def infuse(self, *arguments, **options):
        options = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run([INFUSE, *map(str, arguments)], cwd=self.directory, encoding="utf-8", timeout=300, **options)

    def links(self, *arguments):
        result = self.infuse("check", *arguments, "--format", "links")
        self.assertLess(result.returncode, 2, result.stderr)
        return set(result.stdout.splitlines())

    def assert_error(self, result, *parts):
        self.assertEqual(result.returncode, 2, result.stderr)
        for part in parts:
            self.assertIn(part, result.stderr)


class ReadingTest(CommandTest):
    """Every record breaks the rule, so the output shows how each was read."""

    fields = "at: time, v: real?, s: text?"

    def read(self, content, *options, fields=None, piped=False):
        rules = self.write("r.rules", f"record R {{ {fields or self.fields} }} constraint all: forall r in R: false")
        data = ["-"] if piped else [self.write("data", content), "--no-sort"]
        return self.infuse("check", rules, *data, "--format", "json", "--max-jump", "none", *options, input=content if piped else "")

    @staticmethod
    def records_in(result):
        return [event["bindings"][0]["fields"] for event in map(json.loads, result.stdout.splitlines()) if event["event"] == "raised"]

    def column(self, field, content, *options, **settings):
        result = self.read(content, *options, **settings)
        self.assertEqual(result.returncode, 1, result.stderr)
        return [record[field] for record in self.records_in(result)]

    def times(self, content, *options, **settings):
        return [time[:19].replace("T", " ") for time in self.column("at", content, *options, **settings)]


class LiveTest(CommandTest):
    def start(self, *arguments):
        self.give_up_after(60)
        process = subprocess.Popen([INFUSE, *arguments], cwd=self.directory, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, bufsize=1)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def await_line(self, stream, part):
        for line in stream:
            if part in line:
                return line
        self.fail(f"no line had {part!r}")
