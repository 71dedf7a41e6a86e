"""`infuse serve` gives one alarm for each fault, and no other, whatever happens around it."""

import http.server
import json
import resource
import signal
import socket
import threading
import time

from harness import ROOT
from serve_harness import RULES, ServerTest, servers, wait_until

PATIENCE = 4


class Webhook(http.server.ThreadingHTTPServer):
    """It keeps the notifications that Alertmanager sends."""

    def __init__(self):
        notifications = self.notifications = []

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                for alert in json.loads(self.rfile.read(int(self.headers["Content-Length"])))["alerts"]:
                    notifications.append((alert["status"], alert["labels"]["alertname"], alert["labels"]["device"]))
                self.send_response(200)
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__((servers.LOOPBACK, 0), Handler)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Outages(ServerTest):
    def test_a_site_through_every_trouble(self):
        self.start_broker()
        webhook = Webhook()
        self.addCleanup(webhook.server_close)
        self.addCleanup(webhook.shutdown)
        alertmanager = servers.alertmanager(self.directory, f"http://{servers.LOOPBACK}:{webhook.server_port}/")
        alertmanager.start()
        self.addCleanup(lambda: alertmanager.stop(signal.SIGKILL))
        rules = (ROOT / "examples/site/site.rules").read_text()
        server = self.serve("--alertmanager", f"http://{servers.LOOPBACK}:{alertmanager.port}", "--set", f"patience={PATIENCE}s", "--set", "longest_open=1s", rules=rules)

        payloads = {
            "zigbee2mqtt/kitchen": {"temperature": 21.3, "humidity": 40, "battery": 90, "linkquality": 87, "update": {"state": "idle"}},
            "zigbee2mqtt/cellar": {"temperature": 11, "battery": 50},
            "zigbee2mqtt/door": {"contact": True, "battery": 100},
            "tele/garage/SENSOR": {"Time": "2026-04-03T12:00:00", "SI7021": {"Temperature": 9.5, "Humidity": 70}, "TempUnit": "C"},
            "tele/shed/SENSOR": {"Time": "2026-04-03T12:00:00", "DS18B20": {"Id": "01", "Temperature": 7.1}, "TempUnit": "C"},
            "oven/status/switch:0": {"id": 0, "output": True, "apower": 2000.5, "aenergy": {"total": 6.5}},
            "porch/status/temperature:0": {"id": 0, "tC": 4.5, "tF": 40.1},
            "shellies/hall/sensor/temperature": "19.62",
        }
        devices = self.connect("devices")
        self.in_background(lambda: ([devices.send(*item) for item in list(payloads.items())], time.sleep(0.25)))
        planted = []

        def alerts():
            return {(alert["labels"]["alertname"], alert["labels"]["device"]) for alert in json.loads(servers.get(alertmanager.port, "/api/v2/alerts"))}

        def expect(alarm=None, device=None):
            planted.extend([(alarm, device)] if alarm else [])
            self.await_openings(*planted)
            self.await_retained(f"infuse/alarms/{alarm}/{device}" for alarm, device in planted)
            wait_until(lambda: alerts() == set(planted), alerts)
            self.assertEqual((self.openings(), server.alarms()), (sorted(planted), set(planted)), server.log())

        def outlast_patience():
            time.sleep(PATIENCE + 1)

        self.await_objects("infuse/clean/", 2 * len(payloads))
        payloads["zigbee2mqtt/door"] = {"contact": False}
        time.sleep(0.5)
        server.stop(signal.SIGKILL)
        server.start()
        expect("left_open", "door")

        # The fault lies in the middle of a backlog.
        server.stop()
        payloads["tele/garage/SENSOR"] = {"SI7021": {"Temperature": 85}}
        outlast_patience()
        server.start()
        expect("celsius_range", "garage")

        self.broker.stop()
        server.await_log("lost the broker")
        outlast_patience()
        self.broker.start()
        payloads["oven/status/switch:0"] = {"apower": 4100}
        expect("watts_load", "oven")

        # The connections stay open, and carry nothing.
        self.broker.process.send_signal(signal.SIGSTOP)
        outlast_patience()
        self.assertIn("not being checked", server.health())
        self.broker.process.send_signal(signal.SIGCONT)

        alertmanager.stop()
        devices.send("tele/shed/LWT", "Offline", retain=True)
        self.await_openings(("offline", "shed"))
        alertmanager.start()
        expect("offline", "shed")

        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        server.await_log("the messages wait at the broker")
        payloads["zigbee2mqtt/kitchen"] = {"temperature": 21, "battery": 5}
        outlast_patience()
        self.assertIn("cannot be stored", server.health())
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        expect("low_battery", "kitchen")

        self.write("r.rules", rules + "constraint broken: forall")
        server.reload("the old ones go on")
        server.await_metric("last_reload_successful", 0)
        self.write("r.rules", rules + 'record Leak per device from "leaks/{device}" { device: text, wet: bool from payload } check Leak.wet { dry: not value }')
        server.reload("have been reloaded")
        payloads["leaks/bath"] = "ON"
        expect("wet_dry", "bath")

        del payloads["zigbee2mqtt/cellar"]
        expect("silent", "cellar")
        payloads["zigbee2mqtt/door"] = {"contact": True}
        wait_until(lambda: ("resolved", "left_open", "door") in webhook.notifications, webhook.notifications)
        wait_until(lambda: ("firing", "silent", "cellar") in webhook.notifications, webhook.notifications)
        self.assertEqual(set(webhook.notifications), {("resolved", "left_open", "door"), *(("firing", *alarm) for alarm in planted)})
        self.assertEqual(self.openings(), sorted(planted))
        self.assertEqual(self.client.objects("infuse/refused"), [])

    def test_a_backlog_is_judged_by_its_own_times(self):
        rules = """record Reading per room from "rooms/{room}" { at: time, room: text, celsius: real }
            context Good of Reading passed keep last 1 per room keep 1s
            constraint smooth: forall r in Reading, g in Good where g.room == r.room: abs(r.celsius - g.celsius) < 5
            resolve smooth drop r
            context Newest of Reading keep last 1 per room
            constraint heard: forall r in Newest: now - r.at < 3s"""
        server = self.serve(rules=rules)

        def report(*temperatures):
            for celsius in temperatures:
                self.client.send("rooms/attic", {"at": time.time(), "celsius": celsius})
                time.sleep(0.2)

        report(20)
        self.await_objects("infuse/clean/", 1)
        server.stop()
        report(20, 85, *[21] * 18)
        finish = self.in_background(lambda: report(22))
        server.start()
        clean = self.await_objects("infuse/clean/", 24)
        finish()
        self.assertEqual({record["celsius"] for record in clean}, {20, 21, 22})
        self.assertEqual((len(self.client.objects("infuse/dropped/")), self.openings()), (1, []))

    def test_a_long_backlog_of_both_kinds_of_time(self):
        rules = """record Reading per room from "rooms/{room}" { at: time, room: text, celsius: real }
            record Link per room from "links/{room}" { at: time from received, room: text, word: text from payload }
            context Newest of Reading keep last 1 per room
            constraint cool: forall r in Newest: r.celsius < 30
            alarm hot on cool per r.room for 200ms"""
        self.start_broker()
        for version in ["5", "3.1.1"]:
            with self.subTest(version):
                server = self.serve("--mqtt-version", version, rules=rules, state=version)
                server.stop()
                self.client.heard.clear()
                start = time.time()
                for number in range(6000):
                    if number % 500 == 0:
                        self.client.send("links/attic", "Online")
                    self.client.send("rooms/attic", {"at": start + number / 5000, "celsius": 40 if 3000 < number < 5000 else 20})
                self.client.catch_up()
                time.sleep(1.2)
                server.start()
                self.await_objects("infuse/clean/", 6012)
                self.assertEqual(self.openings(), [("hot", "attic")], server.log())
                self.assertEqual(len({link["at"] for link in self.client.objects("infuse/clean/Link/")}), 1)
                self.assertNotIn("too late", server.log())
                server.stop()

    def test_an_absence_is_no_evidence_that_a_fault_lasted(self):
        rules = RULES + "constraint mild: forall r in Newest: r.celsius < 25 alarm warm on mild per r.room for 2s"
        server = self.serve("--reorder", "100ms", rules=rules)
        for room in ["attic", "hall"]:
            self.client.send(f"rooms/{room}", {"celsius": 27})
        self.await_objects("infuse/clean/", 2)
        server.stop()
        self.client.send("rooms/attic", {"celsius": 20})
        time.sleep(3)
        server.start()
        wait_until(lambda: len(self.client.objects("infuse/clean/")) == 3 and self.openings(), server.log, seconds=20)
        self.assertEqual(self.openings(), [("warm", "hall")])
        self.assertIn("1 message waited at the broker", server.log())

    def test_the_retained_alarms_are_put_right(self):
        server = self.serve()
        self.client.send("rooms/attic", {"celsius": 40})
        self.await_retained(["infuse/alarms/celsius_cool/attic"])
        server.stop()
        self.client.send("infuse/alarms/old/hall", {"event": "closed"}, retain=True)
        self.client.catch_up()
        server.start()
        self.await_retained(["infuse/alarms/celsius_cool/attic"])
        self.assertEqual(len(self.client.objects("infuse/alarms/celsius_cool/")), 1)

        self.broker.stop(signal.SIGKILL)
        self.broker.start()
        server.await_log("the broker has kept no session")
        self.await_retained(["infuse/alarms/celsius_cool/attic"])

    def test_it_says_that_the_broker_is_absent_or_has_dropped_messages(self):
        self.start_broker("max_queued_messages 200")
        absent = self.make_server(url=f"mqtt://{servers.LOOPBACK}:{servers.free_port()}", state="other")
        absent.launch()
        absent.await_log("Connection refused")

        server = self.serve("--mqtt-version", "3.1.1")
        server.stop()
        for _ in range(500):
            self.client.send("rooms/attic", {"celsius": 20})
        self.client.catch_up()
        server.start()
        self.in_background(lambda: (self.client.send("rooms/attic", {"celsius": 20}), time.sleep(0.1)))
        server.await_log("raise 'max_queued_messages'")

    def test_silent_peers_delay_nothing(self):
        with socket.create_server((servers.LOOPBACK, 0)) as mute:
            server = self.serve("--alertmanager", f"http://{servers.LOOPBACK}:{mute.getsockname()[1]}", rules=RULES)
            with socket.create_connection((servers.LOOPBACK, server.port)) as slow:
                slow.sendall(b"GET /met")
                for room in range(50):
                    self.client.send(f"rooms/{room}", {"celsius": 40})
                self.await_objects("infuse/alarms/", 50)
            self.assertEqual(server.metric('queue_length{queue="alertmanager"}'), 50)
            server.stop()
