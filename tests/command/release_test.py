"""The `json` and `links` formats are byte for byte what release f264f75 wrote.

release.sha256 has the digests of that release's output. To see a difference, build it and run the failing command with both.
"""

import hashlib
import json
import os
import random
from pathlib import Path

from harness import ROOT, CommandTest

HERE = Path(__file__).parent
TAXI = Path(os.environ["INFUSE_SHARED_DIR"]) / "taxi"
DIGESTS = {name: digest for digest, name in (line.split(" ", 1) for line in (HERE / "release.sha256").read_text().splitlines())}


def stream():
    """Late records, equal times, missing values, groups and refusals."""
    draw = random.Random(1).randrange
    now = 1_700_000_000_000

    def fields():
        late = draw(12_000) if draw(15) == 0 else 0
        x = draw(1000) / 100 if draw(12) else None
        return {"at": (now - late) / 1000, "key": f"k{draw(9)}", "n": draw(10), "x": x, "y": draw(1000) / 100, "ok": draw(3) > 0}

    def change():
        target = {"@id": f"m{draw(6)}"}
        return target | ({"@add": "Listed"} | fields() if draw(4) else {"@remove": "Listed"})

    for _ in range(600):
        now += 250 * draw(4) + (8000 if draw(200) == 0 else 0)
        kind = draw(20)
        yield json.dumps(change() if kind < 2 else [change(), change()] if kind == 2 else {"@advance": now / 1000} if kind == 3 else fields())


class Release(CommandTest):
    def assert_as_released(self, name, rules, data, *flags):
        for output in ["json", "links"]:
            case = " ".join([name, output, *flags])
            with self.subTest(case):
                result = self.infuse("check", rules, data, "--format", output, "--schedule", "immediate", "--no-sort", *flags)
                # That release had no event for a refusal.
                events = "".join(line for line in result.stdout.splitlines(True) if not line.startswith('{"event":"refused"'))
                self.assertEqual(hashlib.sha256(events.encode()).hexdigest(), DIGESTS[case])

    def test_a_stream_with_everything(self):
        data = self.write("data.jsonl", "\n".join(stream()))
        for flags in ["--drain", "--steps change --drain", "--reorder 5s", "--engine pcc"]:
            self.assert_as_released("stream", HERE / "release.rules", data, *flags.split())

    def test_real_taxis(self):
        if not TAXI.is_dir():
            self.skipTest(f"there is no {TAXI}")
        self.assert_as_released("afternoon", ROOT / "benchmarks/taxi/taxi.rules", TAXI / "afternoon.csv")
        self.assert_as_released("night", ROOT / "benchmarks/taxi/taxi48.rules", TAXI / "night.csv", "--steps", "change", "--drain")
