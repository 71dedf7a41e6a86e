"""The report, in a real browser."""

import json
import os
import shutil

from harness import CommandTest

try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.keys import Keys
except ImportError:
    webdriver = None
if not webdriver or not shutil.which("chromedriver"):
    print("SKIPPED: it needs Debian's chromium, chromium-driver and python3-selenium")
    raise SystemExit(77)

RULES = """record Reading { at: time, room: text, celsius: real }
constraint cool: forall r in Reading: r.celsius < 30
alarm hot "{r.room} is at {r.celsius}" on cool per r.room clear after 2s
"""
MARKUP = "</script><img src=x onerror=alert(1)>"


class Report(CommandTest):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        for argument in ["--headless", "--disable-dev-shm-usage", "--disable-background-networking", *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        os.environ["no_proxy"] = "localhost,127.0.0.1"
        cls.browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])

    def show(self, name, data, rules=RULES):
        self.infuse("check", self.write("r.rules", rules), self.write(name, data), "--report", "r.html")
        self.browser.get((self.directory / "r.html").as_uri())

    def find(self, selector):
        return self.browser.find_elements("css selector", selector)

    def keys(self):
        return [button.text for button in self.find("#keys button")]

    def test_sort_filter_and_open_an_episode_from_the_keyboard(self):
        hot = {"attic": [*range(10, 15), *range(40, 45)], "hall": range(20, 50), MARKUP: [30]}
        lines = [json.dumps({"at": at, "room": room, "celsius": 35 if at in when else 20}) for at in range(60) for room, when in hot.items()]
        self.show("d.jsonl", "\n".join([*lines, '{"at": 60}']))
        self.assertEqual(self.find("h1")[0].text, "4 episodes in 180 records, but not all was checked")
        self.assertIn("1 record refused", self.find("#troubles")[0].text)
        self.assertEqual(self.keys(), ["hall", "attic", MARKUP])
        self.find("th button")[2].send_keys(Keys.ENTER)
        self.assertEqual(self.keys()[0], "attic")
        self.find("#filter")[0].send_keys("ATT")
        self.assertEqual(self.keys(), ["attic"])
        self.find("#keys button")[0].send_keys(Keys.ENTER)
        self.browser.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
        for words in ["Episode 2 of 2", "attic is at 35", "d.jsonl:121", "r.celsius is 35, above 30"]:
            self.assertIn(words, self.find("dialog")[0].text)
        self.assertEqual(len(self.find("circle.blamed")), 1)
        self.assertGreater(len(self.find("circle")), 30)
        self.browser.switch_to.active_element.send_keys(Keys.ESCAPE)
        self.assertFalse(self.find("dialog")[0].is_displayed() or self.find("img"))

    def test_a_flood_stays_small_and_says_what_it_left_out(self):
        self.show("d.csv", "at,room,celsius\n" + "".join(f"{i},<<<<<<<<<<room{i % 2500},35\n" for i in range(15_000)))
        self.assertLess((self.directory / "r.html").stat().st_size, 5 << 20)
        self.assertIn("15,000 episodes", self.find("h1")[0].text)
        self.assertIn("500 lesser keys", self.find("#left-out")[0].text)

    def test_drops(self):
        self.show("d.csv", "at,room,celsius\n0,attic,20\n1,attic,35\n", RULES + "resolve cool drop r")
        self.assertIn("1 record dropped or withdrawn (cool: 1)", self.find("#troubles")[0].text)

    def test_nothing_found(self):
        self.show("d.csv", "at,room,celsius\n0,attic,20\n")
        self.assertEqual(self.find("h1")[0].text, "No alarms in 1 record")
