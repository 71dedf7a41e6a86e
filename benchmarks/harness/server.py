"""`infuse serve` behind a real broker on the loopback: its rate, its delay and its memory."""

import contextlib
import json
import math
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .lab import BENCHMARKS, Lab
from .report import Cell, Table

sys.path.append(str(BENCHMARKS.parent / "examples/site"))
import servers  # noqa: E402

DEVICES = 500
RULES = """record Reading per device from "site" { at: time from received, device: text, celsius: real, humidity: real?, battery: real? }
check Reading.celsius { range: -40 <= value <= 70, steady suspect: abs(value - median(value over last 30)) < 100 }
check Reading.humidity { range: 0 <= value <= 100 }
context Newest of Reading keep last 1 per device
constraint heard: forall r in Newest: now - r.at < 1h
alarm silent on heard per r.device
"""


def is_possible(lab: Lab) -> bool:
    has_serve = "MQTT" in subprocess.check_output([lab.programs / "infuse", "--help"], text=True)
    return has_serve and servers.MOSQUITTO is not None and shutil.which("mosquitto_pub") is not None


def payload(number: int, is_faulty: bool = False) -> str:
    celsius = 85 if is_faulty else round(20 + math.sin(number), 2)
    return json.dumps({"device": f"sensor-{number % DEVICES}", "celsius": celsius, "humidity": 45.5, "battery": 90, "linkquality": 120}) + "\n"


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("the server has not taken all the messages")
        time.sleep(0.02)


class Site:
    def __init__(self, lab: Lab, folder: Path) -> None:
        self.broker = servers.mosquitto(folder)
        self.address = ["-h", servers.LOOPBACK, "-p", str(self.broker.port), "-q", "1", "--nodelay"]
        (folder / "site.rules").write_text(RULES)
        port = servers.free_port()
        options = ["--mqtt", f"mqtt://{servers.LOOPBACK}:{self.broker.port}", "--state", folder / "state", "--listen", port]
        self.server = servers.Server([lab.programs / "infuse", "serve", folder / "site.rules", *options], port, folder / "log")

    def metric(self, name: str) -> float:
        found = re.search(rf"^infuse_{re.escape(name)} (.*)", servers.get(self.server.port, "/metrics"), re.MULTILINE)
        return float(found[1]) if found else 0

    def publish(self, count: int) -> None:
        # One run of mosquitto_pub cannot count past the 65,535 ids of MQTT.
        for first in range(0, count, 50_000):
            lines = "".join(map(payload, range(first, min(first + 50_000, count))))
            subprocess.run(["mosquitto_pub", *self.address, "-t", "site", "-l"], input=lines, text=True, check=True)

    def await_clean(self, count: int) -> None:
        """It returns once so many readings are checked, and the broker has acknowledged their clean copies."""
        wait_until(lambda: self.metric('flags_total{field="celsius",flag="good",record="Reading"}') == count)
        wait_until(lambda: self.metric('queue_length{queue="output"}') == 0)

    def mebibytes(self) -> float:
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024


@contextlib.contextmanager
def running_site(lab: Lab) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(dir=lab.scratch) as folder, contextlib.ExitStack() as stack:
        site = Site(lab, Path(folder).resolve())
        for server in [site.broker, site.server]:
            server.start()
            stack.callback(server.stop)
        wait_until(lambda: site.metric('connected{connection="input"}') == 1)
        yield site


def one_backlog(lab: Lab, count: int) -> tuple[float, float]:
    """It gives the seconds that a bare subscriber and the server take for the same backlog."""
    with running_site(lab) as site:
        site.server.stop()
        bare = ["mosquitto_sub", *site.address, "-t", "site", "-c", "-i", "bare", "-V", "5", "-D", "connect", "receive-maximum", "20000"]
        subprocess.run([*bare, "-E"], check=True)
        site.publish(count)

        start = time.monotonic()
        subprocess.run([*bare, "-C", str(count)], stdout=subprocess.DEVNULL, check=True)
        middle = time.monotonic()
        site.server.start()
        site.await_clean(count)
        return middle - start, time.monotonic() - middle


def rate(lab: Lab) -> Table:
    count = lab.setting.records // 3
    rounds = [one_backlog(lab, count) for _ in range(lab.setting.rounds)]
    rows: list[list[Cell]] = [
        [name, count / statistics.median(own[place] for own in rounds), statistics.median(own[0] / own[place] for own in rounds)]
        for place, name in enumerate(["`mosquitto_sub`, which only receives", "`infuse serve`"])
    ]
    return Table("serve-rate", f"A backlog of {count:,} messages", ["Contender", "Messages a second", "Rate over the bare subscriber's"], rows)


def delays(site: Site, per_second: int, seconds: float) -> list[float]:
    """Ten times a second a reading is faulty, and this gives the milliseconds until its alarm is heard."""
    faults_at: list[float] = []
    alarms_at: list[float] = []
    listen = ["mosquitto_sub", *site.address, "-t", "infuse/alarms/celsius_range/#", "-t", "infuse/status"]
    publish = ["mosquitto_pub", *site.address, "-t", "site", "-l"]
    with subprocess.Popen(listen, stdout=subprocess.PIPE, text=True) as listener:
        lines = listener.stdout
        assert lines is not None
        lines.readline()
        noting = threading.Thread(target=lambda: alarms_at.extend(time.monotonic() for line in lines if '"opened"' in line))
        noting.start()
        with subprocess.Popen(publish, stdin=subprocess.PIPE, text=True) as publisher:
            time.sleep(0.5)
            start, in_a_tick = time.monotonic(), per_second // 100
            for tick in range(int(100 * seconds)):
                time.sleep(max(0, start + tick / 100 - time.monotonic()))
                is_faulty = tick % 10 == 0
                if is_faulty:
                    faults_at.append(time.monotonic())

                # Each fault is another device's, so that it opens an alarm of its own.
                readings = [payload(tick // 10, True)] * is_faulty + [payload(tick * in_a_tick + own) for own in range(in_a_tick)]
                print(*readings, sep="", end="", file=publisher.stdin, flush=True)
        wait_until(lambda: len(alarms_at) == len(faults_at))
        listener.terminate()
        noting.join()
    return [1000 * (alarm - fault) for fault, alarm in zip(faults_at, alarms_at)]


def delay(lab: Lab) -> Table:
    rows: list[list[Cell]] = []
    for per_second in [500, 5000]:
        with running_site(lab) as site:
            site.publish(30 * DEVICES)
            site.await_clean(30 * DEVICES)
            found = delays(site, per_second, min(2.0 * lab.setting.rounds, 12))
            rows.append([per_second, len(found), statistics.median(found), max(found)])
    return Table("serve-delay", "From a reading to its alarm, with the save between them", ["Messages a second", "Alarms", "Median ms", "Worst ms"], rows)


def memory(lab: Lab) -> Table:
    fifth = lab.setting.records // 3
    rows: list[list[Cell]] = []
    with running_site(lab) as site:
        for done in range(fifth, 6 * fifth, fifth):
            site.publish(fifth)
            site.await_clean(done)
            rows.append([done, site.mebibytes()])
    return Table("serve-memory", "The server's memory", ["Messages", "MiB"], rows)
