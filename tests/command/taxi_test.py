"""Real taxi data and the paper's XML. They are other people's, so the test is skipped where they are absent."""

import csv
import json
import os
import random
from pathlib import Path

from harness import ROOT, CommandTest

TAXI = Path(os.environ["INFUSE_SHARED_DIR"]) / "taxi"
if not TAXI.is_dir():
    print(f"SKIPPED: there is no {TAXI}")
    raise SystemExit(77)

PAPER = ["--steps", "change", "--drain"]


def expected(name):
    return set((TAXI / name).read_text().splitlines())


class Taxi(CommandTest):
    def test_real_data(self):
        for sample in ["night", "afternoon"]:
            # The runtime tree is slow in an unoptimised build, so there it gets one sample.
            for engine in ["auto", "infuse"] if sample == "night" else ["auto"]:
                with self.subTest(sample=sample, engine=engine):
                    run = [TAXI / f"{sample}.csv", "--engine", engine]
                    self.assertEqual(self.links(ROOT / "benchmarks/taxi/taxi.rules", *run), expected(f"{sample}.expected"))
                    self.assertEqual(self.links(ROOT / "benchmarks/taxi/taxi48.rules", *run, *PAPER), expected(f"{sample}.paper.expected"))

    def test_drop_worst_finds_planted_spikes(self):
        header, *rows = (TAXI / "night.csv").read_text().splitlines()
        chance, planted = random.Random(1), set()
        for number in chance.sample(range(len(rows)), len(rows) // 200):
            time, taxi, lon, *rest = rows[number].split(",")
            rows[number] = ",".join([time, taxi, f"{float(lon) + chance.choice([-1, 1]) * chance.uniform(0.3, 0.6):.6f}", *rest])
            planted.add(rows[number])
        self.infuse("clean", ROOT / "examples/taxi_tracks.rules", "--rejects", "bad.csv", input="\n".join([header, *rows]))
        dropped = {",".join(row[1:]) for row in list(csv.reader((self.directory / "bad.csv").read_text().splitlines()))[1:]}
        print(f"{len(dropped & planted)} of {len(planted)} planted faults were dropped, and {len(dropped - planted)} others")
        self.assertGreaterEqual(len(dropped & planted), 0.9 * len(planted))
        self.assertLess(len(dropped - planted), 0.001 * len(rows))

    def test_import_gives_the_java_tools_results(self):
        original = TAXI / "original"
        imported = self.infuse("import", original / "rules.xml", original / "patterns.xml", "--definitions", original / "definitions.rules")
        self.assertEqual(imported.returncode, 0, imported.stderr)
        names = {"taxiId": "taxi", "longitude": "lon", "latitude": "lat", "speed": "speed", "status": "status"}
        with open(TAXI / "night.csv") as file:
            lines = [json.dumps({"timestamp": row["time"], "fields": {java: row[ours] for java, ours in names.items()}}) for row in csv.DictReader(file)]
        found = self.links(self.write("imported.rules", imported.stdout), self.write("data.txt", "\n".join(lines)), *PAPER)
        self.assertEqual(found, expected("night.paper.expected"))
