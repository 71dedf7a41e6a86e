"""Each case in tests/cases/checking, under every engine, schedule and number of threads."""

import itertools

from harness import ROOT, CommandTest


class Cases(CommandTest):
    def test_every_case_is_exact(self):
        cases = sorted((ROOT / "tests/cases/checking").glob("*.rules"))
        self.assertGreater(len(cases), 10)
        engines, schedules = ["auto", "ecc", "con-c", "pcc", "infuse"], ["immediate", "geas", "arranged"]
        for rules, engine, schedule, threads in itertools.product(cases, engines, schedules, [1, 2]):
            with self.subTest(case=rules.stem, engine=engine, schedule=schedule, threads=threads):
                found = self.links(rules, rules.with_suffix(".jsonl"), "--engine", engine, "--schedule", schedule, "--threads", threads)
                self.assertEqual(found, set(rules.with_suffix(".expected").read_text().splitlines()))
