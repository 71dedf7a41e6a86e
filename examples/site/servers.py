"""Starts Debian's mosquitto and Alertmanager on the loopback, for the simulation, the tests and the benchmarks."""

from __future__ import annotations

import os
import pwd
import shutil
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path

LOOPBACK = "127.0.0.1"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
ALERTMANAGER = shutil.which("prometheus-alertmanager")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return int(probe.getsockname()[1])


def get(port: int, path: str) -> str:
    """It asks the loopback itself, whatever proxy is set."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{LOOPBACK}:{port}{path}", timeout=30) as answer:
        return str(answer.read().decode())


class Server:
    """A program that listens on a port, and can be started again. Its output is appended to a log."""

    def __init__(self, command: Sequence[object], port: int, log: Path) -> None:
        self.command = [str(part) for part in command]
        self.port = port
        self.log = log
        self.process: subprocess.Popen[bytes]

    def launch(self) -> None:
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self) -> None:
        """It returns once the port is open."""
        self.launch()
        while True:
            with socket.socket() as probe:
                if probe.connect_ex((LOOPBACK, self.port)) == 0:
                    return
            if self.process.poll() is not None:
                raise RuntimeError(f"{self.command[0]} ended:\n{self.log.read_text()}")
            time.sleep(0.02)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.process.wait()


def mosquitto(folder: Path, *settings: str) -> Server:
    """It has the settings that the manual recommends, and then the given ones."""
    port = free_port()
    own = [
        f"user {pwd.getpwuid(os.geteuid()).pw_name}",
        "persistence true",
        f"persistence_location {folder}/",
        "max_queued_messages 1000000",
        "queue_qos0_messages true",
        "set_tcp_nodelay true",
        f"listener {port} {LOOPBACK}",
        "allow_anonymous true",
    ]
    (folder / "mosquitto.conf").write_text("\n".join([*own, *settings, ""]))
    return Server([MOSQUITTO, "-c", folder / "mosquitto.conf"], port, folder / "mosquitto.log")


def alertmanager(folder: Path, webhook: str | None = None) -> Server:
    """It tells the webhook of each alert by itself, and at once."""
    port = free_port()
    route = "{receiver: only, group_by: ['...'], group_wait: 0s, group_interval: 1s}"
    receiver = f"{{name: only, webhook_configs: [{{url: '{webhook}'}}]}}" if webhook else "{name: only}"
    (folder / "alertmanager.yml").write_text(f"route: {route}\nreceivers: [{receiver}]\n")
    options = [
        f"--config.file={folder}/alertmanager.yml",
        f"--storage.path={folder}/alertmanager",
        f"--web.listen-address={LOOPBACK}:{port}",
        "--cluster.listen-address=",
    ]
    return Server([ALERTMANAGER, *options], port, folder / "alertmanager.log")
