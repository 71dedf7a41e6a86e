"""`infuse serve` loses nothing and invents nothing when it is killed."""

import collections
import itertools
import os
import random
import signal
import time

from harness import IS_SANITIZED
from serve_harness import RULES, ServerTest, wait_until

# A reading that came twice or out of turn would break this.
COUNTING = RULES.replace("1h", "5s") + "check Reading.n { next: step(value) == 1 }"
ROOMS = 50


class Crashes(ServerTest):
    def test_a_hundred_kills_at_500_messages_a_second(self):
        server = self.serve("--save-every", "2s", rules=COUNTING)
        devices = self.connect("devices")
        rounds, start, sent = itertools.count(), time.monotonic(), set()

        def is_hot(room, number):
            return room < 5 and (number + 7 * room) % 40 >= 25

        def report():
            number = next(rounds)
            for room in range(ROOMS):
                devices.send(f"rooms/{room}", {"celsius": 40 if is_hot(room, number) else 20, "n": number})
                sent.add((str(room), number))
            time.sleep(max(0, start + (number + 1) * ROOMS / 500 - time.monotonic()))

        finish = self.in_background(report)
        draw = random.Random(int(os.environ.get("INFUSE_SEED", "1")))
        for _ in range(20 if IS_SANITIZED else 100):
            time.sleep(draw.choice([0.02, 0.05, 0.2, 0.6]) * draw.uniform(0.5, 1.5))
            server.stop(signal.SIGKILL)
            time.sleep(draw.choice([0, 0, 0.2]))
            server.launch()
        wait_until(lambda: server.health() == "ok\n", server.log)
        finish()

        def received():
            return collections.Counter((record["room"], record["n"]) for record in self.client.objects("infuse/clean/"))

        wait_until(lambda: len(received()) >= len(sent), lambda: sorted(sent - set(received()))[:20])
        last = next(rounds) - 1
        still_hot = {("celsius_cool", str(room)) for room in range(ROOMS) if is_hot(room, last)}
        self.await_retained(f"infuse/alarms/{alarm}/{room}" for alarm, room in still_hot)
        self.assertEqual(server.alarms(), still_hot)
        server.stop()

        self.assertEqual(set(received()), sent)
        self.assertLess(received().total(), 1.2 * len(sent))
        # Episodes in one backlog share a time, so an opening is known by its reading.
        planted = {("celsius_cool", room, number) for room, number in sent if is_hot(int(room), number) and (number == 0 or not is_hot(int(room), number - 1))}
        openings = [event for event in self.client.objects("infuse/alarms/") if event["event"] == "opened"]
        self.assertEqual({(event["alarm"], *event["key"], event["bindings"][0]["fields"]["n"]) for event in openings}, planted)

    def test_the_journal(self):
        server = self.serve(rules=COUNTING)
        for number in range(3):
            self.client.send("rooms/attic", {"celsius": 20, "n": number})
            self.await_objects("infuse/clean/", number + 1)
        server.stop(signal.SIGKILL)
        [journal] = self.journals()
        whole = journal.read_bytes()

        for content, words in [(whole.replace(b"attic", b"antic", 1), "the journal is damaged"), (whole.replace(b"journal 1", b"journal 2"), "a later version")]:
            journal.write_bytes(content)
            self.assert_error(self.infuse("serve", *server.arguments), journal.name, words)
            self.assertEqual(journal.read_bytes(), content)

        journal.write_bytes(whole + whole[17:40])
        server.start()
        server.await_log("were not written whole")
        self.client.send("rooms/attic", {"celsius": 20, "n": 3})
        wait_until(lambda: self.client.objects("infuse/clean/")[-1]["n"] == 3)
        self.assertEqual(self.openings(), [])

    def test_the_journal_does_not_grow(self):
        server = self.serve()
        for _ in range(300):
            self.client.send("rooms/attic", '{"celsius": 20}' + " " * 200_000)
        self.await_objects("infuse/clean/", 300)
        server.reload("have not changed")
        wait_until(lambda: len(self.journals()) == 2, self.journals)
