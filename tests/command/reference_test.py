"""Other tools' results, and a second reference for the language. Both are kept outside, so this is skipped without them."""

import csv
import json
import math
import os
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

from harness import CommandTest

SHARED = Path(os.environ["INFUSE_SHARED_DIR"])
if not (SHARED / "outside").is_dir():
    print(f"SKIPPED: there is no {SHARED / 'outside'}")
    raise SystemExit(77)
sys.path.insert(0, str(SHARED / "tools"))


def seconds(time):
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp() if "T" in time else float(time)


def brief(links):
    return sorted(" ".join([link.partition("(")[0], *map("=".join, re.findall(r"\((v\d+),(\w+)\)", link))]) for link in links)


def reaction(event, name, subject, time):
    return f"{round(time) if math.isfinite(time) else '-'} {event} {name or '-'} {list(subject) if isinstance(subject, tuple) else subject}"


def written(event):
    subject = tuple(event["key"]) if "key" in event else event["id"]
    return reaction(event["event"], event.get("alarm", event.get("constraint")), subject, seconds(event["time"]) * 1e6 if event["time"] else -math.inf)


class References(CommandTest):
    def test_the_rows_that_other_tools_flag(self):
        cases = [rules for rules in sorted((SHARED / "outside").glob("*.rules")) if "\nalarm " not in rules.read_text()]
        self.assertGreaterEqual(len(cases), 5)
        for rules in cases:
            for engine in ["auto", "infuse"]:
                with self.subTest(case=rules.stem, engine=engine):
                    links = self.links(rules, rules.with_suffix(".csv"), "--engine", engine)
                    self.assertEqual({re.search(r"\(r,(\d+)\)", link)[1] for link in links}, set(rules.with_suffix(".rows").read_text().split()))

    def test_an_alarm_is_open_on_the_rows_where_prometheus_fires(self):
        case = SHARED / "outside/prom_sum_ratio_for.rules"
        lines = self.infuse("check", case, case.with_suffix(".csv"), "--drain", "--format", "json").stdout.splitlines()
        events = [(event["key"][0], seconds(event["time"]), event["event"]) for event in map(json.loads, lines)]

        def is_open(row):
            return [kind for key, time, kind in events if key == row["instance"] and time <= seconds(row["at"])][-1:] == ["opened"]

        rows = csv.DictReader(case.with_suffix(".csv").read_text().splitlines())
        self.assertEqual([str(number) for number, row in enumerate(rows, 1) if is_open(row)], case.with_suffix(".rows").read_text().split())

    def test_the_model_and_the_command_agree_with_the_second_reference(self):
        import naive

        count = int(os.environ.get("INFUSE_CASES", 200))
        subprocess.run([os.environ["INFUSE_EXPORT"], self.directory, os.environ.get("INFUSE_SEED", "1"), str(count)], check=True)
        violated = dropping = 0
        for rules in sorted(self.directory.glob("*.rules")):
            with self.subTest(seed=rules.stem):
                data = rules.with_suffix(".jsonl")
                reference = naive.run(rules.read_text(), data.read_text().splitlines(), drain=True, doubt=True)
                expected = brief(link for event, link in reference.events if event == "raised")
                self.assertEqual(sorted(rules.with_suffix(".raised").read_text().splitlines()), expected)
                result = self.infuse("check", rules, data, "--no-sort", "--drain", "--format", "links")
                self.assertEqual(brief(result.stdout.splitlines()), expected, result.stderr)
                violated += bool(expected)

                reactions = [reaction(event, name, subject, time) for event, name, subject, time in reference.reactions]
                verdicts = [line for line in reactions if line.split()[1] not in ["opened", "closed"]]
                self.assertEqual(rules.with_suffix(".verdicts").read_text().splitlines(), verdicts)
                lines = self.infuse("check", rules, data, "--no-sort", "--drain", "--passed", "--format", "json").stdout.splitlines()
                self.assertEqual([written(event) for event in map(json.loads, lines) if event["event"] not in ["raised", "cleared", "refused"]], reactions)
                alarms = [reaction(event, name, "-" if not key or key[0] is None else key[0], time) for event, name, key, time in reference.reactions if event in ["opened", "closed"]]
                self.assertEqual(rules.with_suffix(".alarms").read_text().splitlines(), alarms)
                dropping += any("dropped" in line for line in verdicts)
        self.assertGreater(violated, count / 2)
        self.assertGreater(dropping, count / 10)
