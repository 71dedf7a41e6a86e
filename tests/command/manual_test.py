"""The README and the manual cannot rot.

A block after a line that ends in "`name`:" is saved as that file. Every `rules` block must load. A `console` block is
run, and must print what it shows. A `cpp`, `c` or `python` block must be an excerpt of an example, which other tests run.
"""

import os
import re
import subprocess
from pathlib import Path

from harness import INFUSE, ROOT, CommandTest

BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def squeezed(code):
    return " ".join(code.split())


class Manual(CommandTest):
    def test_every_page(self):
        examples = squeezed("".join(path.read_text() for path in sorted((ROOT / "examples").rglob("*")) if path.suffix in [".cpp", ".c", ".py"]))
        (self.directory / "examples").symlink_to(ROOT / "examples")
        seen = set()
        for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
            for name, language, text in BLOCK.findall(page.read_text()):
                seen.add(language)
                with self.subTest(page=page.name, block=text[:60]):
                    self.write(name or "block", text)
                    if language == "rules":
                        result = self.infuse("explain", name or "block")
                        self.assertEqual(result.returncode, 0, result.stderr)
                    elif language == "console":
                        self.replay(text)
                    elif language in ["cpp", "c", "python"]:
                        self.assertTrue(squeezed(text) in examples, "this is in no example")
        self.assertLessEqual({"rules", "console", "cpp"}, seen)

    def test_the_source_files_that_are_named_exist(self):
        for page in [ROOT / "CONTRIBUTING.md", ROOT / "docs/architecture.md"]:
            for path in re.findall(r"`([\w/]+/\w+\.(?:[ch]pp|py))`", page.read_text()):
                self.assertTrue(any((ROOT / top / path).exists() for top in [".", "src", "include/infuse"]), f"{page.name}: {path}")

    def test_links_lead_somewhere(self):
        for page in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md")]:
            for target in re.findall(r"\]\((?!https?:)([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")

    def replay(self, session):
        environment = os.environ | {"PATH": f"{Path(INFUSE).parent}:{os.environ['PATH']}"}
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
            result = subprocess.run(command, shell=True, cwd=self.directory, env=environment, encoding="utf-8",
                                    stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(result.stdout, shown)
