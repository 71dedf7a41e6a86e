"""Dependencies between folders point one way, and the front ends use the engine only as any program can."""

import re
import unittest

from harness import ROOT

CORE = ["syntax", "base", "language", "expr", "aggregate", "reason", "plan", "partition", "diagnose", "store", "index", "series", "window"]
CORE += ["ops", "join", "paper", "state", "resolve", "columns", "timeline", "alarm", "runtime", "snapshot", "api", "job"]
TEXT = ["syntax/text.hpp", "syntax/json.hpp", "syntax/numbers.hpp"]
FRONT_END = [*TEXT, "read/", "write/"]

# These are the starts of the private headers that each folder may include.
ALLOWED = {folder: [f"{earlier}/" for earlier in CORE[: place + 1]] for place, folder in enumerate(CORE)} | {
    "c": [*TEXT, "c/"],
    "adapt": ["syntax/", "adapt/"],
    "read": [*TEXT, "read/", "base/time_format.hpp", "base/zones.hpp", "api/subjects.hpp", "job/parts.hpp", "c/calls.hpp"],
    "write": [*TEXT, "write/", "read/place.hpp", "api/subjects.hpp", "api/wording.hpp", "report_page.hpp"],
    "java_import": [*TEXT, "java_import/", "read/"],
    "suggest": ["syntax/", "suggest/", "read/"],
    "rule_tests": ["syntax/", "rule_tests/", "read/"],
    "serve": [*FRONT_END, "serve/"],
    "cli": [*FRONT_END, "java_import/", "serve/", "suggest/suggest.hpp", "rule_tests/judge.hpp", "cli/"],
    "native": [*FRONT_END, "suggest/suggest.hpp", "native/"],
}
SOURCES = [(path, path.relative_to(top).parts[0]) for top in [ROOT / "src", ROOT / "python"] for path in top.rglob("*.[ch]pp")]


class Layers(unittest.TestCase):
    def test_every_include(self):
        self.assertEqual({folder for _, folder in SOURCES}, set(ALLOWED))
        for path, folder in SOURCES:
            for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                self.assertTrue(header.startswith(tuple(ALLOWED[folder])), f"{path} includes {header}")

    def test_only_the_core_reaches_into_public_types(self):
        for path, folder in SOURCES:
            if folder not in CORE:
                self.assertEqual(re.findall(r"(?<!CLI::)\bdetail::\w+", path.read_text()), [], path)

    def test_the_front_ends_name_no_part_of_the_engine(self):
        for path, folder in SOURCES:
            if folder in ["cli", "native"]:
                self.assertEqual(re.findall(rf"\b(?:{'|'.join(CORE[1:])})::\w+", path.read_text()), [], path)

    def test_no_second_api_is_installed(self):
        self.assertEqual([path.name for path in (ROOT / "include/infuse").iterdir() if path.is_dir()], ["adapt"])
