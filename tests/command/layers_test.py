"""Dependencies between the folders of src/ point one way, and the command sees only installed headers."""

import re
import unittest

from harness import ROOT

CORE = """syntax base language expr aggregate reason plan partition diagnose store index window ops join
    paper state resolve timeline alarm runtime snapshot api job""".split()
ALLOWED = {folder: CORE[: place + 1] for place, folder in enumerate(CORE)}
ALLOWED |= {"adapt": ["syntax", "adapt"], "read": ["read"], "write": ["read", "write"], "java_import": ["read", "java_import"]}
ALLOWED["cli"] = ["read", "write", "java_import", "cli"]


class Layers(unittest.TestCase):
    def test_every_include(self):
        sources = list((ROOT / "src").rglob("*.[ch]pp"))
        self.assertGreater(len(sources), 100)
        for path in sources:
            folder = path.relative_to(ROOT / "src").parts[0]
            for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE):
                self.assertIn(used, ALLOWED[folder], path)
