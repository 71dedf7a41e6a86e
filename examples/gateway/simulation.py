"""Runs the gateway between a broker on the loopback and five devices, four of them faulty, and shows its alarms."""

import argparse
import getpass
import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

LOOPBACK = "127.0.0.1"
RULES = Path(__file__).with_name("gateway.rules")
MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")


class Program:
    def __init__(self, *command: object, stdout: int | None = None, stderr: int | None = None) -> None:
        self.command, self.stdout, self.stderr = list(map(str, command)), stdout, stderr
        self.start()

    def start(self) -> None:
        self.process = subprocess.Popen(self.command, stdout=self.stdout, stderr=self.stderr, text=True)

    def stop(self) -> int:
        self.process.terminate()
        self.process.communicate()
        return self.process.returncode


class Broker(Program):
    """It keeps its sessions on disk, so no message is lost when it restarts."""

    def __init__(self, folder: Path) -> None:
        with socket.create_server((LOOPBACK, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        settings = [f"listener {self.port} {LOOPBACK}", "allow_anonymous true", f"user {getpass.getuser()}", "persistence true", f"persistence_location {folder}/", "log_dest none"]
        (folder / "mosquitto.conf").write_text("".join(f"{line}\n" for line in settings))
        super().__init__(MOSQUITTO, "-c", folder / "mosquitto.conf")
        while not self.publish("hello", ""):
            if self.process.poll() is not None:
                raise SystemExit("mosquitto did not start")

    def client(self, program: str, topic: str) -> list[str]:
        return [program, "-h", LOOPBACK, "-p", str(self.port), "-q", "1", "-t", topic]

    def publish(self, topic: str, payload: str) -> bool:
        return subprocess.run([*self.client("mosquitto_pub", topic), "-m", payload], stderr=subprocess.DEVNULL).returncode == 0

    def listen(self, name: str, topic: str, stdout: int | None = None) -> Program:
        session = [*self.client("mosquitto_sub", topic), "-v", "-c", "-i", name]
        subprocess.run([*session, "-E"], check=True)  # subscribes, so that nothing is missed from here on
        return Program(*session, stdout=stdout)


def readings(turn: int) -> dict[str, dict[str, float]]:
    now, usual = time.time(), 20 + turn % 7 / 10
    devices = {
        "healthy": {"at": now, "celsius": usual},
        "stuck": {"at": now, "celsius": 21.5},
        "spiking": {"at": now, "celsius": 85 if turn % 10 == 9 else usual},
        "ahead": {"at": now + 120, "celsius": usual},
    }
    return devices | ({"dying": {"at": now, "celsius": usual}} if turn < 8 else {})


@contextmanager
def devices(broker: Broker) -> Iterator[None]:
    done = threading.Event()

    def report() -> None:
        for turn in itertools.takewhile(lambda _: not done.wait(0.25), itertools.count()):
            for device, reading in readings(turn).items():
                broker.publish(f"readings/{device}", json.dumps(reading))

    thread = threading.Thread(target=report)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def main() -> None:
    cli = argparse.ArgumentParser(prog="scripts/gateway", description=__doc__)
    cli.add_argument("--gateway", required=True, help=argparse.SUPPRESS)
    cli.add_argument("--seconds", type=float, default=3600, help="how long to run, unless it is interrupted")
    options = cli.parse_args()
    with suppress(KeyboardInterrupt), ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        rules = shutil.copy(RULES, folder)
        broker = Broker(folder)
        running.callback(broker.stop)
        running.callback(broker.listen("simulation", "alarms/#").stop)
        gateway = Program(options.gateway, rules, folder / "state", LOOPBACK, broker.port)
        running.callback(gateway.stop)
        print(f"For the clean readings: {' '.join(broker.client('mosquitto_sub', 'clean/+'))}")
        print(f"To change the rules: edit {rules}, and kill -HUP {gateway.process.pid}", flush=True)
        running.enter_context(devices(broker))
        time.sleep(options.seconds)


if __name__ == "__main__":
    main()
