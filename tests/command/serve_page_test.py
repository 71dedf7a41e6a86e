"""The page of `infuse serve`, in a real browser."""

from browser import MARKUP, BrowserTest
from serve_harness import RULES, ServerTest, servers, wait_until


class Page(BrowserTest, ServerTest):
    def test_it_shows_what_is_open_and_what_is_not_checked(self):
        server = self.serve(rules=RULES.replace("rooms/{room}", "rooms") + 'record Door from "doors" { shut: bool }')

        def show():
            self.browser.get(f"http://{servers.LOOPBACK}:{server.port}/")
            return self.text("body")

        self.assertIn("No alarm is open", show())
        for room in [MARKUP, "x" * 300]:
            self.client.send("rooms", {"room": room, "celsius": 40})
        self.client.send("rooms", MARKUP)
        wait_until(lambda: "1 refused" in show())
        for words in ["2 alarms are open", MARKUP, "Too hot", "r.celsius is 40, above 30", "No message has been a Door"]:
            self.assertIn(words, self.text("body"))
        self.assertFalse(self.find("img, script"))
        self.resize(360)
        self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), 360)

        self.broker.stop()
        wait_until(lambda: "not being checked" in show())
        self.assertEqual(self.text("h1"), "2 alarms are open, but infuse is not working in full")
