"""`infuse serve`: what goes in and what comes out."""

import json
import shutil
import signal
import subprocess
import sys

from harness import INFUSE, ROOT
from serve_harness import RULES, ServerTest, servers, wait_until

HEATER = """machine Heater
sensor Reading: celsius
sensor Health: celsius_cool
setting power
initially celsius == 20 and power == "off"
state Idle initial
state Heating
rule Heat: Idle -> Heating when celsius < 19 and not celsius_cool do power = "on"
rule Rest: Heating -> Idle when celsius > 21 or celsius_cool do power = "off"
"""


class Serve(ServerTest):
    def test_alarms_clean_records_and_the_status(self):
        server = self.serve()
        for celsius in [20.5, 31, 32]:
            self.client.send("rooms/attic", {"celsius": celsius, "other": 1})
        clean = self.await_objects("infuse/clean/Reading/attic", 3)
        self.assertEqual([list(record) for record in clean], [["at", "room", "celsius", "n"]] * 3)
        self.assertEqual([record["celsius"] for record in clean], [20.5, None, None])
        self.await_retained(["infuse/alarms/celsius_cool/attic"])
        [event] = map(json.loads, self.retained().values())
        self.assertEqual((event["event"], event["message"], event["reason"]), ("opened", "Too hot", "r.celsius is 31, above 30"))
        self.assertEqual(json.loads(servers.get(server.port, "/alarms")), [event])
        self.assertEqual(self.infuse("status", "state").returncode, 1)
        self.assertEqual(server.metric('flags_total{field="celsius",flag="fail",record="Reading"}'), 2)
        self.assertEqual(self.retained("infuse/status"), {"infuse/status": "online"})

        self.client.send("rooms/attic", {"celsius": 20})
        self.await_retained([])
        self.assertEqual(self.await_objects("infuse/alarms/", 2)[1]["cause"], "recovered")
        for how in [signal.SIGTERM, signal.SIGKILL]:
            server.stop(how)
            wait_until(lambda: self.retained("infuse/status") == {"infuse/status": "offline"})
            server.start()
            wait_until(lambda: self.retained("infuse/status") == {"infuse/status": "online"})

    def test_a_bad_payload_is_refused_by_itself(self):
        server = self.serve()
        bad = {
            "past the limit": " " * 3_000_000 + '{"celsius": 1}',
            "nested more deeply": '{"celsius": 1, "a": ' + "[" * 50_000 + "]" * 50_000 + "}",
            "not one JSON value": b"\xff\x00{",
            "no JSON object": "21.5",
            "has no 'celsius'": {"celsius": None},
            "field 'celsius'": {"celsius": "warm"},
            "'n'": {"celsius": 21, "n": 18446744073709551615},
        }
        for payload in [*bad.values(), {"celsius": 22}]:
            self.client.send("rooms/attic", payload)
        for words, refusal in zip(bad, self.await_objects("infuse/refused", len(bad)), strict=True):
            self.assertIn(words, refusal["message"])
            self.assertEqual(refusal["topic"], "rooms/attic")
        self.assertEqual([(record["celsius"], record["n"]) for record in self.await_objects("infuse/clean/", 2)], [(21, None), (22, None)])
        self.assertEqual(server.metric('unfit_messages_total{topic="rooms/attic"}'), 5)
        self.assertEqual(server.log().count("the message on 'rooms/attic'"), 1)

    def test_keys_stay_one_level_and_stay_apart(self):
        self.serve(rules=RULES.replace("rooms/{room}", "rooms"))
        rooms = ["a/b", "a%2Fb", "+", "#", "\x00\n", "\uffff", "Küche", "", "x" * 70_000, "x" * 70_001]
        for room in rooms:
            self.client.send("rooms", {"room": room, "celsius": 40})
        self.await_objects("infuse/clean/", len(rooms))
        retained = self.retained()
        self.assertEqual(sorted(json.loads(event)["key"][0] for event in retained.values()), sorted(rooms))
        self.assertEqual({topic.count("/") for topic in retained}, {3})
        self.assertLessEqual({"infuse/alarms/celsius_cool/a%2Fb", "infuse/alarms/celsius_cool/Küche"}, set(retained))

    def test_it_takes_each_message_once_and_never_its_own(self):
        rules = 'record All from "#" { at: time from received } record A from "a/+/x" or "a/b/{c}" { at: time from received, c: text? from payload }'
        server = self.serve(rules=rules)
        self.client.send("a/b/x", "")
        self.client.send("last", "")
        self.await_objects("infuse/clean/All", 2)
        self.client.send("last", "")
        self.await_objects("infuse/clean/All", 3)
        self.assertEqual((server.metric("messages_total"), server.metric('records_total{record="A"}')), (3, 1))

    def test_a_retained_message_is_taken_once(self):
        for version in ["5", "3.1.1"]:
            with self.subTest(version):
                if not hasattr(self, "broker"):
                    self.start_broker()
                self.client.send("rooms/attic", {"celsius": 20}, retain=True)
                self.client.catch_up()
                self.client.heard.clear()
                server = self.serve("--mqtt-version", version, state=version)
                for count, how in enumerate([signal.SIGTERM, signal.SIGKILL, signal.SIGTERM], 2):
                    self.client.send("rooms/hall", {"celsius": 20, "n": count})
                    wait_until(lambda count=count: count in [record["n"] for record in self.client.objects("infuse/clean/")])
                    server.stop(how)
                    server.start()
                server.stop()
                self.assertEqual(len({record["at"] for record in self.client.objects("infuse/clean/Reading/attic")}), 1)

    def test_a_retained_message_is_taken_only_if_it_is_news(self):
        self.start_broker("queue_qos0_messages false")
        server = self.serve()
        taken = []

        def send(celsius, retain):
            self.client.send("rooms/attic", {"celsius": celsius}, retain)
            taken.append(celsius)

        def restart_and_compare():
            server.stop()
            server.start()
            self.client.send("rooms/hall", {"celsius": len(taken)})
            wait_until(lambda: len(taken) in [record["celsius"] for record in self.client.objects("infuse/clean/Reading/hall")])
            self.assertEqual([record["celsius"] for record in self.client.objects("infuse/clean/Reading/attic")], taken)

        for celsius, retain in [(1, True), (1, True), (2, False)]:
            send(celsius, retain)
        restart_and_compare()

        server.stop()
        for celsius in [1, 1, 3]:
            send(celsius, True)
        self.client.catch_up()
        restart_and_compare()

        # The broker does not queue this one, so only its retained copy tells of it.
        server.stop()
        self.client.client.publish("rooms/attic", '{"celsius": 1}', 0, True)
        taken.append(1)
        self.client.catch_up()
        restart_and_compare()

    def test_two_servers_do_not_disturb_each_other(self):
        first, second = self.serve(), self.serve("--prefix", "infuse/second", state="other")
        self.client.send("rooms/attic", {"celsius": 40})
        self.await_retained(["infuse/alarms/celsius_cool/attic", "infuse/second/alarms/celsius_cool/attic", "infuse/status", "infuse/second/status"], "infuse/#")
        self.assertNotIn("lost", first.log() + second.log())
        self.assert_error(self.infuse("serve", *first.arguments), "in use by another process")

        second.stop()
        self.serve("--prefix", "infuse/third", state="other")
        self.await_retained(["infuse/third/alarms/celsius_cool/attic"], "infuse/+/alarms/#")

    def test_a_message_that_the_broker_dislikes_blocks_no_other(self):
        for version in ["5", "3.1.1"]:
            with self.subTest(version):
                if not hasattr(self, "broker"):
                    self.start_broker("max_packet_size 250")
                self.client.heard.clear()
                server = self.serve("--mqtt-version", version, state=version)
                for number, celsius in enumerate([20, 40, 40, 40, 40]):
                    self.client.send("rooms/attic", {"celsius": celsius, "n": number})
                wait_until(lambda: {record["n"] for record in self.client.objects("infuse/clean/")} == set(range(5)), server.log)
                server.await_log("gave up a message")
                self.assertEqual((server.metric('given_up_total{queue="output"}'), server.alarms()), (1, {("celsius_cool", "attic")}))
                server.stop()

    def test_no_finding_vanishes_for_lack_of_an_alarm(self):
        rules = RULES + "constraint warm: forall r in Reading: r.celsius > 0 constraint real: forall r in Reading: r.celsius < 25 resolve real drop r"
        server = self.serve(rules=rules)
        for celsius in [27, -5]:
            self.client.send("rooms/attic", {"celsius": celsius})
        self.await_retained(["infuse/alarms/warm/attic"])
        self.assertEqual([event["constraint"] for event in self.await_objects("infuse/dropped/Reading/attic", 1)], ["real"])
        self.assertEqual(server.metric('dropped_records_total{constraint="real"}'), 1)

    def test_a_machine_for_each_room_and_a_room_that_is_retired(self):
        server = self.serve("--machine", self.write("heater.machine", HEATER), "--per", "room")

        def await_power(**wanted):
            def power():
                return {topic.split("/")[3]: json.loads(state)["settings"]["power"] for topic, state in self.retained("infuse/machines/#").items()}

            wait_until(lambda: power() == wanted, power)

        for room, celsius in [("attic", 15), ("hall", 25), ("attic", 20), ("cellar", 15), ("cellar", 40)]:
            self.client.send(f"rooms/{room}", {"celsius": celsius})
        await_power(attic="on", hall="off", cellar="off")
        server.stop(signal.SIGKILL)
        server.start()
        self.write("heater.machine", HEATER.replace("> 21", "> 19.5"))
        await_power(attic="on", hall="off", cellar="off")
        server.reload("this machine has been reloaded")
        await_power(attic="off", hall="off", cellar="off")

        self.assertEqual(self.infuse("retire", "state", "room=cellar").stdout, 'room "cellar" is retired: 1 record forgotten, 1 alarm closed, 1 machine ended\n')
        self.assertEqual(self.await_objects("infuse/alarms/", 2)[-1]["cause"], "retired")
        self.assert_error(self.infuse("retire", "state", "rom=hall"), "did you mean 'room'")
        self.assert_error(self.infuse("retire", "state", "n=hall"), "field 'n'")
        self.assert_error(self.infuse("retire", "state", "room=hal"), 'nothing is known of room "hal"')
        server.stop(signal.SIGKILL)
        self.client.send("rooms/hall", {"celsius": 40})
        self.assertIn("No server has answered", self.infuse("retire", "state", "room=hall").stdout)
        server.start()
        await_power(attic="off")
        self.await_retained([])
        server.stop()
        self.assert_error(self.infuse("serve", *server.arguments[:-2]), "without --per room")
        self.assert_error(self.infuse("serve", *server.arguments[:-4]), "without --machine")

    def test_a_listed_device_that_is_never_heard(self):
        rules = RULES + """record Room { room: text } context Rooms of Room managed context Fresh of Reading keep 1s
            constraint there: forall d in Rooms: exists r in Fresh: r.room == d.room alarm absent on there per d.room"""
        server = self.serve("--load", "Rooms=" + self.write("rooms.csv", "room\nattic\n"), rules=rules)
        self.await_retained(["infuse/alarms/absent/attic"])
        self.write("rooms.csv", "room\nhall\n")
        server.reload("have been read again")
        self.await_retained(["infuse/alarms/absent/hall"])

    def test_the_metrics_pass_promtool(self):
        server = self.serve("--alertmanager", f"http://{servers.LOOPBACK}:{servers.free_port()}")
        self.client.send('rooms/"\\', "x")
        self.client.send("rooms/attic", {"celsius": 40})
        self.await_objects("infuse/clean/", 1)
        server.await_log("cannot reach Alertmanager")
        result = subprocess.run(["promtool", "check", "metrics"], input=servers.get(server.port, "/metrics"), capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stdout + result.stderr), (0, ""))

    def test_mistakes(self):
        self.write("r.rules", RULES)
        usual = ["--mqtt", f"mqtt://{servers.LOOPBACK}:{servers.free_port()}", "--state", "state"]
        for arguments, words in [
            (["r.rules", "--mqtt", "localhost:1883", "--state", "state"], "such as mqtt://127.0.0.1:1883"),
            (["r.rules", *usual, "--prefix", "a/#"], "--prefix"),
            (["r.rules", *usual, "--alertmanager", "9093"], "--alertmanager"),
            (["r.rules", *usual, "--mqtt-ca", "r.rules"], "mqtts://"),
            (["r.rules", *usual[:3], "r.rules"], "this is a file"),
            ([self.write("plain.rules", "record R { x: int } constraint c: forall r in R: true"), *usual], "no record type comes from a topic"),
            ([self.write("own.rules", 'record R from "infuse/clean/+/+" { x: int }'), *usual], "another --prefix"),
        ]:
            with self.subTest(words):
                self.assert_error(self.infuse("serve", *arguments), words)
                self.assertFalse((self.directory / "state").exists())
        self.assert_error(self.infuse("retire", ".", "room=attic"), "not the state folder")

        server = self.serve()
        self.assert_error(self.infuse("serve", "r.rules", *usual[:3], "other", "--listen", server.port), "Address already in use")
        server.stop()
        self.assert_error(self.infuse("check", "r.rules", "--state", "state/state"), "the state of 'infuse serve'")

    def test_a_state_of_version_1_opens(self):
        """It has one open alarm and two machines, and its journal has a reading that opens another."""
        self.start_broker()
        shutil.copytree(ROOT / "tests/snapshots/server-1", self.directory / "state")
        server = self.serve("--machine", self.write("heater.machine", HEATER), "--per", "room", rules=RULES.replace("1h", "36500d").replace("< 30", "< 25"))
        self.await_retained(["infuse/alarms/celsius_cool/attic", "infuse/alarms/celsius_cool/hall"])
        self.assertEqual(len(self.retained("infuse/machines/#")), 2)
        self.assertIn("r.celsius is 40, above 30", servers.get(server.port, "/alarms"))

    def test_the_simulation(self):
        command = [sys.executable, "-B", ROOT / "examples/site/simulation.py", "--infuse", INFUSE]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as simulation:
            self.give_up_after(60)
            self.addCleanup(simulation.terminate)
            self.assertRegex(simulation.stderr.readline(), r"the page is at http://127.0.0.1:\d+/")
            awaited = {'low_battery ["attic"]', 'celsius_range ["garage"]', 'left_open ["front door"]', 'silent ["cellar"]'}
            while awaited:
                line = simulation.stderr.readline()
                self.assertRegex(line, "^note: connected| opened | closed ")
                if " opened " in line:
                    awaited.remove(line.split(" opened ")[0])
            simulation.terminate()
