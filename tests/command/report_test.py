"""The report, in a real browser."""

import base64
import itertools
import json
import random
import re
import subprocess

from browser import MARKUP, BrowserTest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

RULES = """record Reading { at: time, room: text, celsius: real }
constraint cool: forall r in Reading: r.celsius < 30
alarm hot "{r.room} is at {r.celsius}" on cool per r.room clear after 2s
"""
NEWEST = """record Reading { at: time, room: text, celsius: real }
context Now of Reading keep last 1 per room keep 10min
constraint cool: forall r in Now: r.celsius < 30
alarm hot on cool per r.room """


def table(rows, header="at,room,celsius"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


class Report(BrowserTest):
    def show(self, data, rules=RULES, *options, name="d.csv", width=1100):
        self.infuse("check", self.write("r.rules", rules), self.write(name, data), "--report", "r.html", *options)
        self.resize(width)
        self.browser.get((self.directory / "r.html").as_uri())

    def devices(self):
        return [button.text for button in self.find("#devices button")]

    def press(self, label, within="body"):
        next(button for button in self.find(f"{within} button") if button.text == label).send_keys(Keys.ENTER)

    def open_episode(self):
        self.find("#episodes button")[0].send_keys(Keys.ENTER)

    def is_episode_shown(self):
        return self.find("dialog")[0].is_displayed()

    def wait_until(self, condition):
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def axis(self, which, within="dialog"):
        """The range of the first plot."""
        return self.browser.execute_script(f"return document.querySelector('{within} .plot').graph.{which}AxisRange()")

    def show_rooms(self):
        hot = {"attic": [*range(10, 15), *range(40, 45)], "hall": range(20, 50), MARKUP: [30], "cellar": []}
        lines = [json.dumps({"at": at, "room": room, "celsius": 35 if at in when else 20}) for at in range(60) for room, when in hot.items()]
        self.show("\n".join([*lines, '{"at": 60}']), name="d.jsonl")

    def test_sort_filter_and_open_an_episode_from_the_keyboard(self):
        self.show_rooms()
        self.assertEqual(self.text("h1"), "4 alarms in 240 records, but not all was checked")
        self.assertIn("1 record refused, and so not checked\nd.jsonl:241", self.text("#troubles"))
        self.assertEqual(self.devices(), ["hall", "attic", MARKUP, "cellar"])
        self.press("Alarms")
        self.assertEqual((self.devices()[0], self.text("#order")), ("attic", "Most alarms first"))
        self.find("#filter")[0].send_keys("ATT")
        self.assertEqual(self.devices(), ["attic"])
        self.open_episode()
        self.browser.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
        for words in ["Number 2 of 2", "attic is at 35", "d.jsonl:161", "r.celsius is 35, above 30", "celsius of attic limit 30"]:
            self.assertIn(words, self.text("dialog"))
        self.browser.switch_to.active_element.send_keys(Keys.ESCAPE)
        self.wait_until(lambda: not self.is_episode_shown())
        self.assertFalse(self.find("img"))

    def test_reload_and_back(self):
        self.show_rooms()
        self.press("room")
        self.press(MARKUP)
        self.open_episode()
        address = self.browser.current_url
        self.browser.refresh()
        self.assertIn(MARKUP, self.text("dialog"))
        self.browser.back()
        self.wait_until(lambda: not self.is_episode_shown())
        self.assertEqual(self.devices(), [MARKUP])
        self.browser.back()
        self.wait_until(lambda: self.devices() == [MARKUP, "attic", "cellar", "hall"])

        # Whoever is sent the address has no history to go back in.
        self.browser.get("about:blank")
        self.browser.get(address)
        self.press("Close")
        self.assertEqual((self.is_episode_shown(), self.devices()), (False, [MARKUP]))

    def test_it_works_in_a_notebooks_frame(self):
        self.show_rooms()
        page = (self.directory / "r.html").read_text()
        self.browser.get((self.directory / self.write("notebook.html", "<iframe sandbox=allow-scripts width=900 height=900></iframe>")).as_uri())
        self.browser.execute_script("document.querySelector('iframe').srcdoc = arguments[0]", page)
        self.browser.switch_to.frame(0)
        self.addCleanup(self.browser.switch_to.default_content)
        self.wait_until(lambda: self.find("#episodes button"))
        self.open_episode()
        self.press("Close")
        self.assertFalse(self.is_episode_shown())

    def test_a_device_that_fails_at_the_end(self):
        self.show(table([(0, "attic", 21), (60, "attic", 95), (240, "attic", 99)]), NEWEST + "for 5min")
        self.assertEqual(self.text("h1"), "attic is failing at the end, with no alarm yet in 3 records")
        self.open_episode()
        self.assertIn("r.celsius is 99, above 30", self.text("dialog"))

    def test_data_with_no_time(self):
        rules = "record R { room: text, celsius: real } constraint cool: forall r in R: r.celsius < 30"
        self.show(table([("attic", 20), ("hall", 21), ("cellar", 40), ("attic", 35)], "room,celsius"), rules, "--by", "room")
        self.assertEqual(self.devices(), ["attic", "cellar", "hall"])
        self.open_episode()
        self.assertIn("From record 4", self.text("dialog"))
        self.assertGreater(self.axis("y")[1], 35)

    def test_a_plot_has_the_whole_episode_with_its_peak_and_its_limit(self):
        self.show(table((at, "attic", 74 if at == 20 else 40) for at in range(900)), NEWEST + "for 5min")
        self.open_episode()
        low, high = self.axis("y")
        self.assertTrue(low < 30 and high > 74 and self.axis("x")[0] <= 0)

    def test_each_device_is_plotted_with_its_own_limit(self):
        rules = RULES.replace("< 30", '< if(r.room == "sauna", 90, 30)')
        self.show(table([(0, "attic", 20), (0, "sauna", 80), (1, "attic", 20), (1, "sauna", 95)]), rules)
        self.open_episode()
        self.assertEqual(self.text("dialog figcaption"), "celsius of sauna limit 90")
        self.press("Close")
        self.wait_until(lambda: not self.is_episode_shown())
        self.press("attic")
        self.assertEqual(self.text("#device figcaption"), "celsius limit 30")

    def test_thinning_keeps_the_peaks_and_zooming_finds_them(self):
        rows = ((at, "attic", {123_457: 29.5, 333_331: -7}.get(at, 20 + at % 7 / 10)) for at in range(400_000))
        self.show(table(rows))
        self.assertIn("Not every value is drawn", self.text("#device"))
        low, high = self.axis("y", "#device")
        self.assertTrue(low < -7 and high > 29.5)
        self.press("+")
        self.assertGreater(self.axis("y", "#device")[0], 0)
        self.press("Whole period")
        self.assertLess(self.axis("y", "#device")[0], -7)

    def test_a_thinned_curve_has_only_real_points_and_every_lone_peak_and_flag(self):
        rules = "record R { at: time, x: real, ok: bool } check R.x { sound: ok and value < 1000 }"
        for seed in range(3):
            with self.subTest(seed):
                draw = random.Random(seed)
                times = list(itertools.accumulate(draw.randint(1, 9) for _ in range(450_000)))
                values = {at: draw.randint(0, 99) for at in times}
                peaks = {times[start + draw.randrange(500)]: draw.choice([-1, 1]) * draw.randint(200, 900) for start in range(0, len(times), 1000)}
                values |= peaks
                flagged = {times[start + draw.randrange(500)] for start in range(0, len(times), 1000)}
                self.show(table(((at, x, at not in flagged) for at, x in values.items()), "at,x,ok"), rules)

                [series] = json.loads(self.find("#data")[0].get_attribute("textContent"))["series"].values()
                curve = series["curves"][0]
                drawn = [milliseconds // 1000 for milliseconds in itertools.accumulate(curve["x"])]
                self.assertTrue(curve["thinned"])
                self.assertEqual(curve["y"], [values[at] for at in drawn])
                self.assertLessEqual(set(peaks), set(drawn))
                self.assertEqual({drawn[place] for place in curve["fail"]}, flagged)

    def test_flags_are_drawn_and_a_wild_value_can_be_left_off_the_axis(self):
        rules = "record R { at: time, x: real } check R.x { range: value < 100, warm suspect: value < 25 }"
        self.show(table(enumerate([20, 21, 7999, 26, 22]), "at,x"), rules)
        self.assertIn("x (range, warm)", self.text("#devices"))
        marks = self.browser.execute_script("const {graph} = document.querySelector('.plot'); return [graph.getValue(2, 3), graph.getValue(3, 2)]")
        self.assertEqual(marks, [7999, 26])
        self.press("Fit good values")
        self.assertLess(self.axis("y", "#device")[1], 25)

    def test_the_field_that_failed_comes_first(self):
        rules = "record R { at: time, a: real, b: real, c: real, d: real, volts: real } constraint ok: forall r in R: r.a + r.b < 9 and r.c + r.d < 9 and r.volts > 3"
        self.show(table([(0, 1, 1, 1, 1, 3.3), (1, 1, 1, 1, 1, 2)], "at,a,b,c,d,volts"), rules)
        self.open_episode()
        self.assertEqual(self.text("dialog figcaption"), "volts limit 3")

    def test_both_records_of_a_pair_are_plotted(self):
        rules = NEWEST.replace("forall r in Now: r.celsius < 30", "forall r in Now, other in Now: r.celsius - other.celsius < 15")
        self.show(table([(0, "attic", 31), (1, "hall", 10)]), rules)
        self.open_episode()
        self.assertEqual([caption.text for caption in self.find("dialog figcaption")], ["celsius of attic", "celsius of hall"])

    def test_the_worst_device_is_first_with_all_its_alarms(self):
        rules = RULES + "constraint safe: forall r in Reading: r.celsius < 90 alarm fire on safe per r.room severity critical"
        self.show(table((at, room, 99 if (at, room) == (5, "kitchen") else 35 if room == "attic" else 20) for at in range(60) for room in ["attic", "kitchen"]), rules)
        self.assertEqual(self.devices(), ["kitchen", "attic"])
        self.assertIn("fire critical hot", self.text("#devices tr"))

    def test_the_latest_episode_is_kept_and_the_gap_is_marked(self):
        self.show(table((at, "attic", 35 if at % 2 else 20) for at in range(1400)), NEWEST)
        self.assertEqual([mark.get_attribute("title") for mark in self.find(".left-out")], ["200 more alarms, not listed"])
        self.open_episode()
        self.assertIn("Number 700 of 700", self.text("dialog"))

    def test_long_and_similar_names(self):
        names = ["x" * 200 + " east", "x" * 200 + " west", "s1", *(f"s1{n}" for n in range(20))]
        self.show(table((0, name, 35) for name in names))
        self.press("Show more")
        self.assertIn(self.browser.switch_to.active_element.text, names)
        self.find("#filter")[0].send_keys("east")
        self.assertEqual(self.devices(), names[:1])
        self.find("#filter")[0].send_keys(Keys.BACKSPACE * 4 + "s1")
        self.press("s1")
        self.assertEqual(self.devices(), ["s1"])

    def test_a_late_row_is_named(self):
        self.show(table([(0, "hall", 21), (50, "hall", 22), (20, "hall", 80)]), NEWEST, "--no-sort")
        self.assertIn('d.csv:4: Reading 3 {at: 1970-01-01T00:00:20.000Z, room: "hall"', self.text("#troubles"))

    def test_narrow_screens(self):
        week = table((1_775_000_000 + 3600 * at, room, 35 if at % 50 == 9 else 1234567.5) for at in range(170) for room in ["V0536D0", "V152550"])
        for width in [320, 390, 768, 844]:
            with self.subTest(width):
                self.show(week, width=width)
                self.assertLessEqual(self.browser.execute_script("return document.documentElement.scrollWidth"), width)
                self.assertLess(self.find("#devices button")[0].size["height"], 30)

        self.open_episode()
        self.resize(390)
        self.wait_until(lambda: self.find("dialog canvas")[0].size["width"] < 390)
        self.browser.execute_script("document.querySelector('dialog').scrollTop = 999")
        self.assertGreater(self.browser.execute_script("return document.getElementById('close').getBoundingClientRect().top"), 0)

    def test_printing(self):
        self.show(table((at, f"V0536D{room:02}", 35 if at > 2 else 20) for at in range(9) for room in range(60)), RULES + "resolve cool drop r")
        self.press("Show more")
        printed = self.directory / self.write("r.pdf", base64.b64decode(self.browser.execute_cdp_cmd("Page.printToPDF", {})["data"]))
        pages = subprocess.check_output(["pdftotext", "-layout", printed, "-"], text=True).split("\f")
        self.assertEqual("".join(pages).count("dropped by cool"), 10)
        with_rows = [number for number, page in enumerate(pages, 1) if re.search(r"V0536D\d\d +hot", page)]
        self.assertGreater(len(with_rows), 1)
        self.assertTrue(all("What is wrong" in pages[number - 1] for number in with_rows))

        def pixels_of(colour, page):
            image = subprocess.check_output(["pdftoppm", "-f", str(page), "-l", str(page), "-r", "96", printed])
            shades = itertools.product(*([part - 1, part, part + 1] if 0 < part < 255 else [part] for part in bytes.fromhex(colour)))
            return sum(image.count(bytes(shade)) for shade in shades)

        self.assertGreater(pixels_of("d99a00", with_rows[0]), 1000, "the timelines are blank")
        self.assertGreater(pixels_of("fae6df", next(number for number, page in enumerate(pages, 1) if "celsius limit 30" in page)), 1000, "the plot is blank")

    def test_a_flood_stays_small_and_says_what_it_left_out(self):
        self.show(table((i, f"<<<<<<<<<<room{i % 2500}", 35) for i in range(15_000)))
        self.assertLess((self.directory / "r.html").stat().st_size, 5 << 20)
        self.assertIn("15,000 alarms", self.text("h1"))
        self.assertIn("500 lesser devices", self.text("#left-out"))

    def test_the_worst_device_may_come_after_very_many_others(self):
        blips = [row for i in range(110_000) for row in [(i, f"d{i}", 99), (i + 0.5, f"d{i}", 20)]]
        self.show(table([*blips, (110_000, "boiler", 99), (110_500, "boiler", 99)]), NEWEST)
        self.assertEqual(self.devices()[0], "boiler")

    def test_drops_and_draining(self):
        self.show(table([(0, "attic", 20), (1, "attic", 35)]), RULES.split("alarm")[0] + "resolve cool drop r", "--drain")
        self.assertIn("1 record dropped or withdrawn (cool: 1)", self.text("#troubles"))
        self.assertEqual(self.text("h1"), "1 alarm in 2 records")
        self.assertIn("00:00:00 to 1970-01-01 00:00:01", self.text("#source"))

    def test_nothing_found(self):
        self.show(table([(0, "attic", 20)]))
        self.assertEqual(self.text("h1"), "No alarms in 1 record")
        self.show(table([]))
        self.assertIn("nothing was checked", self.text("#troubles"))
