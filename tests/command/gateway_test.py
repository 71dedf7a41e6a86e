"""examples/gateway, through the real broker."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness import INFUSE, ROOT, CommandTest

sys.path.append(str(ROOT / "examples/gateway"))
import simulation  # noqa: E402

GATEWAY = Path(INFUSE).with_name("gateway")
if not (GATEWAY.exists() and simulation.MOSQUITTO and shutil.which("mosquitto_pub")):
    print("SKIPPED: it needs Debian's mosquitto, mosquitto-clients, libmosquitto-dev and nlohmann-json3-dev")
    raise SystemExit(77)


class Gateway(CommandTest):
    def listen_until(self, wanted):
        for line in self.listener.process.stdout:
            topic, payload = line.split(" ", 1)
            message = json.loads(payload)
            self.alarms += [(topic, *message["key"], message["open"])] if topic.startswith("alarms/") else []
            self.clean += [message] if topic.startswith("clean/") else []
            if wanted():
                return

    def listen_for_more_readings(self):
        enough = len(self.clean) + 24
        self.listen_until(lambda: len(self.clean) >= enough)

    def await_log(self, words):
        self.assertTrue(any(words in line for line in self.gateway.process.stderr), words)

    def test_each_faulty_device_gives_one_alarm_through_restarts_and_edits(self):
        self.give_up_after(120)
        rules = simulation.RULES.read_text()
        broker = simulation.Broker(self.directory)
        self.addCleanup(broker.stop)
        self.listener, self.alarms, self.clean = broker.listen("test", "#", subprocess.PIPE), [], []
        self.addCleanup(self.listener.stop)
        self.gateway = simulation.Program(GATEWAY, self.directory / self.write("r.rules", rules), self.directory / "state", simulation.LOOPBACK, broker.port, stderr=subprocess.PIPE)
        self.addCleanup(self.gateway.stop)
        self.await_log("Accepted")

        with simulation.devices(broker):
            self.listen_until(lambda: len(self.alarms) == 3)
            self.assertEqual(self.gateway.stop(), 0)  # while one device is falling silent
            self.gateway.start()
            self.listen_until(lambda: len(self.alarms) == 4)
            self.listen_for_more_readings()  # MQTT would repeat a message that is still in flight

            broker.stop()
            self.await_log("lost the broker")
            broker.start()
            self.listen_for_more_readings()

            self.write("r.rules", rules + "constraint oops")
            self.gateway.process.send_signal(signal.SIGHUP)
            self.await_log("going on as before")
            self.listen_for_more_readings()

            self.write("r.rules", rules + "constraint cool: forall g in Good: g.celsius < 21 alarm warm on cool per g.device")
            self.gateway.process.send_signal(signal.SIGHUP)
            self.listen_until(lambda: len(self.alarms) == 5)
            self.assertEqual(self.gateway.stop(), 0)
            self.gateway.start()
            self.listen_for_more_readings()

        expected = {"refused": "ahead", "silent": "dying", "spiking": "spiking", "stuck": "stuck", "warm": "stuck"}
        self.assertEqual(sorted(self.alarms), [(f"alarms/{alarm}", device, True) for alarm, device in expected.items()])
        self.assertEqual({reading["device"] for reading in self.clean}, {"healthy", "stuck", "spiking", "dying"})
        self.assertLess(max(reading["celsius"] for reading in self.clean), 22)
