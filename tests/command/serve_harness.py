"""Runs `infuse serve` between a real broker and a real Alertmanager, both on the loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
import urllib.error
from pathlib import Path

from harness import INFUSE, ROOT, CommandTest

sys.path.append(str(ROOT / "examples/site"))
import servers  # noqa: E402

try:
    import paho.mqtt.client as paho
except ImportError:
    paho = None
if not (paho and servers.MOSQUITTO and servers.ALERTMANAGER):
    print("SKIPPED: it needs Debian's mosquitto, prometheus-alertmanager and python3-paho-mqtt")
    raise SystemExit(77)

RULES = """const patience = 1h
record Reading per room from "rooms/{room}" { at: time from received, room: text, celsius: real, n: int? }
check Reading.celsius { cool "Too hot": value < 30 }
context Newest of Reading keep last 1 per room
constraint heard: forall r in Newest: now - r.at < patience
alarm silent on heard per r.room severity critical
"""


def wait_until(condition, what=None, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"it is still waiting: {what() if callable(what) else what}")
        time.sleep(0.01)


class Client:
    """It keeps all that it hears, and keeps its session across a restart of the broker."""

    def __init__(self, port, name, topic=None, lasts=True):
        self.heard = []
        self.client = paho.Client(client_id=name, clean_session=not lasts)
        self.client.reconnect_delay_set(0.1, 0.2)
        self.client.max_inflight_messages_set(0)
        self.client.on_message = lambda _, __, message: self.heard.append((message.topic, message.payload.decode(), message.retain))
        is_subscribed = threading.Event()
        self.client.on_subscribe = lambda *_: is_subscribed.set()
        self.client.connect(servers.LOOPBACK, port)
        self.client.loop_start()
        self.client.subscribe([(own, 1) for own in [f"tests/{name}", *([topic] if topic else [])]])
        is_subscribed.wait()
        self.name = name

    def send(self, topic, payload, retain=False):
        return self.client.publish(topic, payload if isinstance(payload, (str, bytes)) else json.dumps(payload), 1, retain)

    def catch_up(self):
        """It returns once the broker has had all that this has sent, and this all that the broker had for it."""
        mark = (f"tests/{self.name}", str(time.monotonic()), False)
        self.send(*mark)
        wait_until(lambda: mark in self.heard, "the client's own message")

    def objects(self, start):
        return [json.loads(payload) for topic, payload, _ in list(self.heard) if topic.startswith(start) and payload]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Server:
    """Its log goes through a pipe, so that a limit on the size of files does not touch it."""

    def __init__(self, folder, arguments, environment=None):
        self.folder, self.arguments, self.environment = folder, [str(own) for own in arguments], os.environ | (environment or {})
        self.port = servers.free_port()
        self.lines = []
        self.process = None

    def launch(self):
        command = [INFUSE, "serve", *self.arguments, "--listen", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, restore_signals=False)
        self.reader = threading.Thread(target=lambda: [self.lines.append(line) for line in self.process.stderr])
        self.reader.start()

    def start(self):
        self.launch()
        wait_until(lambda: self.process.poll() is not None or self.health() == "ok\n", self.log)
        assert self.process.poll() is None, self.log()

    def stop(self, how=signal.SIGTERM):
        """A sanitizer's finding makes the status of a clean stop another than 0."""
        if self.process is None:
            return
        self.process.send_signal(how)
        status = self.process.wait(60)
        self.reader.join()
        self.process.stderr.close()
        self.process = None
        assert status == (0 if how == signal.SIGTERM else -how) and "Sanitizer" not in self.log(), self.log()

    def log(self):
        return "".join(self.lines)

    def await_log(self, words):
        wait_until(lambda: words in self.log(), lambda: f"for {words!r} in\n{self.log()}")

    def reload(self, words):
        before = self.log().count(words)
        self.process.send_signal(signal.SIGHUP)
        wait_until(lambda: self.log().count(words) > before, self.log)

    def health(self):
        try:
            return servers.get(self.port, "/healthz")
        except urllib.error.HTTPError as answer:
            return answer.read().decode()
        except OSError:
            return None

    def metric(self, name):
        found = re.search(rf"^infuse_{re.escape(name)} (\S+)$", servers.get(self.port, "/metrics"), re.MULTILINE)
        return float(found[1]) if found else None

    def await_metric(self, name, value):
        wait_until(lambda: self.metric(name) == value, lambda: f"{name} is {self.metric(name)}\n{self.log()}")

    def alarms(self):
        return {(alarm["alarm"], *alarm["key"]) for alarm in json.loads(servers.get(self.port, "/alarms"))}


class ServerTest(CommandTest):
    def start_broker(self, *settings):
        self.broker = servers.mosquitto(self.directory, *settings)
        self.broker.start()
        self.addCleanup(lambda: self.broker.stop(signal.SIGKILL))
        self.client = self.connect("listener", "infuse/#")

    def connect(self, name, topic=None):
        client = Client(self.broker.port, name, topic)
        self.addCleanup(client.close)
        return client

    def make_server(self, *options, rules=RULES, state="state", url=None, environment=None):
        url = url or f"mqtt://{servers.LOOPBACK}:{self.broker.port}"
        server = Server(self.directory, [self.write("r.rules", rules), "--mqtt", url, "--state", state, *options], environment)
        self.addCleanup(server.stop)
        return server

    def serve(self, *options, **others):
        if not hasattr(self, "broker"):
            self.start_broker()
        server = self.make_server(*options, **others)
        server.start()
        return server

    def await_objects(self, start, count):
        wait_until(lambda: len(self.client.objects(start)) >= count, lambda: self.client.heard[-20:])
        return self.client.objects(start)

    def retained(self, topic="infuse/alarms/#"):
        client = Client(self.broker.port, "visitor", topic, lasts=False)
        client.catch_up()
        client.close()
        return {topic: payload for topic, payload, is_retained in client.heard if is_retained}

    def await_retained(self, topics, within="infuse/alarms/#"):
        wait_until(lambda: set(self.retained(within)) == set(topics), lambda: set(self.retained(within)))

    def openings(self):
        """MQTT may deliver a message twice, and the same event is then still one alarm."""
        events = {(event["alarm"], *event["key"], event["time"]) for event in self.client.objects("infuse/alarms/") if event["event"] == "opened"}
        return sorted(event[:-1] for event in events)

    def await_openings(self, *wanted):
        wait_until(lambda: set(self.openings()) >= set(wanted), self.openings)

    def in_background(self, work):
        """It calls `work` again and again, until the function that it returns is called."""
        is_over = threading.Event()

        def repeat():
            while not is_over.is_set():
                work()

        thread = threading.Thread(target=repeat)
        thread.start()

        def finish():
            is_over.set()
            thread.join()

        self.addCleanup(finish)
        return finish

    def journals(self):
        return sorted(Path(self.directory / "state").glob("journal-*"), key=lambda path: int(path.name.split("-")[1]))
