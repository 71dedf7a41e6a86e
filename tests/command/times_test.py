"""A time is read right, or refused with every reading that fits."""

import json
import os
import random
import shutil
import subprocess
import zoneinfo
from datetime import datetime, timedelta, timezone

from harness import LiveTest, ReadingTest


def table(cells):
    return "at,v\n" + "".join(f'"{cell}",1\n' for cell in cells)


def lines(cells):
    return "".join(json.dumps({"at": cell}) + "\n" for cell in cells)


class Forms(ReadingTest):
    def test_forms_that_leave_no_doubt(self):
        for cell in ["2026-04-03T24:00:00", "2026-04-03 24:00", "20260404T0000Z", "20260404T00", "2026-094T00:00:00Z", "2026094T000000", "2026-094",
                     "2026-W14-6", "2026W146T00:00", "2026-04-04T00:00:00/2026-04-04T00:01:00", "2026-04-04T01:00+01:00/PT1H", "2026-04-04/2026-04-05",
                     "04-Apr-26", "2026-Apr-04 00:00", "20260404 00:00", "2026-04-04 00.00.00", "2026:04:04 00:00:00", "Sat 4 Apr 2026",
                     "202604040000", "20260404000000", "1775260800000000000"]:
            with self.subTest(cell):
                self.assertEqual(self.times(table([cell])), ["2026-04-04 00:00:00"])

    def test_times_that_do_not_exist(self):
        for cell in ["2026-04-03T24:00:01", "2026-04-03 24:01", "2026-366T00:00", "2026-000", "2025-W53-1", "2026-W14-8", "31/02/2026"]:
            with self.subTest(cell):
                self.assert_error(self.read(table([cell])), "no such date")
        self.assert_error(self.read("at\n2026-04-03T24:00:00\n2026-04-03T24:00:30\n"), "data:3: refused")

    def test_formats(self):
        for letters, cell in [("%Y %j %H%M", "2026 93 2400"), ("%Y %j %H%M", "2026 094 0"), ("%Y-%j %H", "2026-93 24"), ("%H:%M:%S,%d.%m.%y", "0:00:00,04.04.26")]:
            self.assertEqual(self.times(table([cell]), "--time-format", letters), ["2026-04-04 00:00:00"])
        self.assertEqual(self.times(table(["2024 366 11.5"]), "--time-format", "%Y %j %H"), ["2024-12-31 11:30:00"])
        self.assertEqual(self.times(lines([2018091500]), "--time-format", "%Y%m%d%H"), ["2018-09-15 00:00:00"])
        self.assert_error(self.read(table([]), "--time-format", "%Y %j %d"), "--time-format: it gives what %d does twice")

    def test_random_columns_are_read_right_or_refused_whole(self):
        draw, outcomes = random.Random(1), set()
        forms = ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%m-%y %H:%M", "%m/%d/%y %H:%M", "%y.%m.%d %H:%M", "%d.%m.%y %H:%M", "%Y%m%d%H", "%Y%m%d%H%M",
                 "%y%m%d%H%M%S", "%Y%m%d %H%M", "%Y %j %H:%M"]
        for form in forms * 6:
            start = datetime(2020, 1, 1) + timedelta(hours=draw.randrange(60_000))
            step = timedelta(hours=draw.choice([1, 7, 24]))
            times = [start + step * row for row in range(draw.choice([1, 5, 90]))]
            cells = [f"{time:{form}}" for time in times]
            content = draw.choice([table, lines])(cells)
            with self.subTest(form=form, start=start, step=step, rows=len(times)):
                result = self.read(content, piped=draw.random() < 0.3)
                found = {record["at"][:19] for record in self.records_in(result)}
                self.assertLessEqual(found, {f"{time:%FT%T}" for time in times})
                self.assertEqual(result.returncode, 1 if len(found) == len(times) else 2)
                if not found:
                    self.assertIn(f"({times[0]:%FT%T}.000Z)", next(line for line in result.stderr.splitlines() if "refused" in line))
                outcomes.add(result.returncode)
        self.assertEqual(outcomes, {1, 2})

    def test_a_row_past_any_buffer_settles_the_form(self):
        self.write("r.rules", "record R { at: time, v: real } constraint low: forall r in R: r.v < 5")
        self.write("data", "at,v,pad\n02/03/2026 00:00,9,\n" + f"02/03/2026 00:01,1,{'x' * 2000}\n" * 10_000 + "13/03/2026 00:00,1,\n")
        result = self.infuse("check", "r.rules", "data")
        self.assertEqual((result.returncode, result.stdout.splitlines()[0]), (1, "low at 2026-03-02T00:00:00.000Z"), result.stderr)

    def test_one_corrupt_row_settles_nothing(self):
        result = self.read(table(["13/01/2026", "01/02/2026"] + ["01/14/2026"] * 200))
        self.assertEqual(self.records_in(result)[0]["at"][:10], "2026-01-02")
        self.assert_error(result, "data:2: refused")
        self.assert_error(self.read(table(["01/02/2026", "13/01/2026", "01/14/2026"])), "data:2: refused", "day or its month first")
        self.assert_error(self.read(table([2025030400, 2025030425, 2025030402])), "data:2: refused", "may be a date")

    def test_numbers_that_could_be_dates(self):
        for form in [table, lines]:
            self.assert_error(self.read(form([2018091500, 2018091501])), "'%Y%m%d%H' (2018-09-15T00:00:00.000Z)", "--time-unit s (2033-12-13T12:58:20.000Z)")
            self.assertEqual(self.times(form(range(2018091500, 2018091600)))[0], "2033-12-13 12:58:20")
            self.assertEqual(len(self.times(form(range(0, 90_000, 1000)))), 90)
            self.assert_error(self.read(form([999999999999])), "ms (2001-09-09T01:46:39.999Z)")


class Columns(ReadingTest):
    def test_a_date_and_a_clock_are_joined_whatever_their_names(self):
        for content, options in [("at,Tijd (UTC),v\n2026-03-24,10:05,1\n", []), ("Datum;v;at\n24.03.2026;1;10:05:00\n", []), ("D,x,T\n24/03/2026,7,10.05.00\n", ["--map", "at=D"]),
                                 ("at,t\n20260324,10:05 AM\n", []), ('{"t": "10:05", "at": "2026-03-24"}', []), (",t,v\n2026-03-24,10:05,1\n", []),
                                 ("at,t\n24/03/26,10:05\n", ["--time-format", "%d/%m/%y %H:%M"]), ("at,t,until,u\n2026-03-24,10:05,2026-03-25,11:00\n", [])]:
            with self.subTest(content):
                self.assertEqual(self.times(content, *options), ["2026-03-24 10:05:00"])
                self.assertIn("joins the date", self.read(content, *options).stderr)

    def test_dates_as_spreadsheets_write_them_take_their_clocks(self):
        for date, options in [("2026-03-24 00:00:00", []), ("2026-03-24T00:00:00.000", []), ("3/24/2026 0:00", []), ("3/24/2026 12:00:00 AM", []), ("46105", ["--time-unit", "excel"])]:
            for header in ["at,t", "day,at"] if not options else ["at,t"]:
                with self.subTest(date=date, header=header):
                    self.assertEqual(self.times(header + f"\n{date},10:05:30" * 3, *options), ["2026-03-24 10:05:30"] * 3)
        self.assertEqual(self.times("at,t\n2026-03-24 00:00:00,01:00\n2026-03-24 01:00:00,02:00\n"), ["2026-03-24 00:00:00", "2026-03-24 01:00:00"])
        self.assertEqual(self.times("at,t\n46105,01:00\n46105.5,13:00\n", "--time-unit", "excel"), ["2026-03-24 00:00:00", "2026-03-24 12:00:00"])

    def test_a_first_row_with_no_clock_hides_nothing(self):
        result = self.read("at,t\n2026-03-24,\n2026-03-24,10:05\n")
        self.assert_error(result, "data:2: refused")
        self.assertEqual([record["at"][:16] for record in self.records_in(result)], ["2026-03-24T10:05"])

    def test_it_asks_which_of_two(self):
        content = "at,start,end\n2026-03-24,10:05,10:10\n"
        self.assert_error(self.read(content), "--map at=at+start or --map at=at+end")
        self.assertEqual(self.times(content, "--map", "at=at+end"), ["2026-03-24 10:10:00"])
        self.assertEqual(self.times(content, "--time-format", "%F"), ["2026-03-24 00:00:00"])

    def test_another_date_takes_only_the_clock_right_after_it(self):
        self.assertEqual(self.column("due", "at,took,due\n5000000,00:05,2026-03-24\n", fields="at: time, due: time"), ["2026-03-24T00:00:00.000Z"])

    def test_a_clock_that_is_read_as_seconds_gets_a_note(self):
        self.assertIn("--map at=year+day+hhmm", self.read("year,day,hhmm\n2026,63,1158\n", "--map", "at=hhmm").stderr)


class Zones(ReadingTest):
    def test_one_slow_device_moves_no_other(self):
        start, berlin = datetime(2026, 10, 24, 23, 30, tzinfo=timezone.utc), zoneinfo.ZoneInfo("Europe/Berlin")
        for skipped in [0, 80]:
            arrivals = [start + timedelta(seconds=30 * row) for row in range(skipped, 400)]
            stamps = [time - timedelta(minutes=3 * (row % 2)) for row, time in enumerate(arrivals)]
            rows = "".join(f"{time:%FT%TZ},{stamp.astimezone(berlin):%F %T}\n" for time, stamp in zip(arrivals, stamps))
            expected = [f"{time:%FT%T}.000Z" for time in stamps]
            self.assertEqual(self.column("t", "at,t\n" + rows, "--timezone", "Europe/Berlin", fields="at: time, t: time"), expected)
            self.assertEqual(self.column("t", "at,t\n" + rows, "--timezone", "Europe/Berlin", fields="t: time"), expected)

    def test_a_bad_value_does_not_move_its_row_to_the_second_pass(self):
        rows = "".join(f"2026-10-25 0{hour}:00:00,{'?' if row == 2 else row}\n" for row, hour in enumerate([0, 1, 2, 2, 3]))
        result = self.read("at,v\n" + rows, "--timezone", "Europe/Berlin", fields="at: time, v: real?")
        self.assertEqual([record["at"][11:13] for record in self.records_in(result)], ["22", "23", "00", "01", "02"])

    def test_slim_zone_files(self):
        zic = shutil.which("zic", path=os.environ["PATH"] + ":/usr/sbin")
        if not zic or not os.path.exists("/usr/share/zoneinfo/tzdata.zi"):
            self.skipTest("there is no zic, or no source of the tz database")
        subprocess.run([zic, "-b", "slim", "-d", self.directory / "slim", "/usr/share/zoneinfo/tzdata.zi"], check=True)
        self.write("r.rules", "record R { at: time } constraint all: forall r in R: false")
        for zone in ["Europe/Lisbon", "America/Nuuk", "America/Ojinaga", "Asia/Gaza", "Australia/Lord_Howe"]:
            noons = [datetime(2026, month, 15, 12, tzinfo=zoneinfo.ZoneInfo(zone)) for month in [1, 7]]
            result = self.infuse("check", "r.rules", "--timezone", zone, "--format", "json", input=table(f"{noon:%F %R}" for noon in noons),
                                 env=os.environ | {"TZDIR": str(self.directory / "slim")})
            self.assertEqual([record["at"][:16] for record in self.records_in(result)], [f"{noon.astimezone(timezone.utc):%FT%R}" for noon in noons])
            self.assertNotIn(zone, result.stderr)


class Live(LiveTest):
    def test_a_feed_waits_for_no_later_row(self):
        process = self.start("check", self.write("r.rules", "record R { at: time } constraint all: forall r in R: false"), "--live")
        process.stdin.write("at\n12/03/2026 23:59:59\n")
        self.await_line(process.stderr, "day or its month first")
        process.stdin.write("13/03/2026 00:00:00\n")
        self.await_line(process.stdout, "2026-03-13T00:00:00")
