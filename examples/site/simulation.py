"""Runs `infuse serve` between mosquitto and Alertmanager, with simulated devices of which some go wrong."""

from __future__ import annotations

import argparse
import contextlib
import itertools
import json
import math
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import servers


def warmth(second: int) -> float:
    return round(21 + math.sin(second / 20), 1)


# For each topic, this is the payload at each second. None is silence.
DEVICES: dict[str, Callable[[int], object]] = {
    "zigbee2mqtt/kitchen": lambda second: {"temperature": warmth(second), "battery": 87, "linkquality": 120},
    "zigbee2mqtt/attic": lambda second: {"temperature": warmth(second), "battery": max(12 - second, 5)},
    "zigbee2mqtt/cellar": lambda second: {"temperature": 11.5, "battery": 60} if second < 4 else None,
    "zigbee2mqtt/front door": lambda second: {"contact": second % 60 < 2 or second % 60 > 40, "battery": 100},
    "tele/garage/SENSOR": lambda second: {"DS18B20": {"Temperature": 85.0 if second % 40 in range(6, 20) else 9.4}},
    "tele/garage/LWT": lambda second: "Online" if second == 0 else None,
    "shellyplug-oven/status/switch:0": lambda second: {"id": 0, "output": True, "apower": 2000 + second % 7},
    "shellies/shellyht-hall/sensor/temperature": warmth,
}


def simulate(broker: servers.Server, seconds: int | None, stack: contextlib.ExitStack) -> None:
    publishers = {}
    for topic in DEVICES:
        command = ["mosquitto_pub", "-h", servers.LOOPBACK, "-p", str(broker.port), "-q", "1", "-t", topic, "-l"]
        publishers[topic] = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, text=True))
    for second in itertools.count() if seconds is None else range(seconds):
        for topic, payload_at in DEVICES.items():
            payload = payload_at(second)
            if payload is not None:
                print(payload if isinstance(payload, str) else json.dumps(payload), file=publishers[topic].stdin, flush=True)
        time.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--infuse", default="infuse", help="the command")
    parser.add_argument("--seconds", type=int, help="end after so long; by default it runs until Ctrl-C")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        broker, alerts = servers.mosquitto(folder), servers.alertmanager(folder)
        for server in [broker, alerts]:
            server.start()
            stack.callback(server.stop)

        print(f"To see what is published: mosquitto_sub -h {servers.LOOPBACK} -p {broker.port} -v -t 'infuse/#'")
        print(f"To see the alerts: amtool --alertmanager.url http://{servers.LOOPBACK}:{alerts.port} alert", flush=True)
        options = {
            "--mqtt": f"mqtt://{servers.LOOPBACK}:{broker.port}",
            "--state": str(folder / "state"),
            "--alertmanager": f"http://{servers.LOOPBACK}:{alerts.port}",
            "--listen": "0",
        }
        command = [arguments.infuse, "serve", str(Path(__file__).with_name("site.rules")), *itertools.chain(*options.items())]
        infuse = stack.enter_context(subprocess.Popen([*command, "--set", "patience=5s", "--set", "longest_open=5s"]))
        stack.callback(infuse.terminate)
        time.sleep(1)
        simulate(broker, arguments.seconds, stack)


if __name__ == "__main__":
    main()
