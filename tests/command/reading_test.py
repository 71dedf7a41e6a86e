"""Files as people have them: each gives the clean file's events, or a message that names the cause."""

import gzip
import json

from harness import CommandTest

RULES = """record R { at: time, room_name: text, heat: real, count: int, open: bool, spare: real? }
context C of R keep 1d
constraint all: forall r in C: false
"""
HEADER = "at,room_name,heat,count,open,spare"
CLEAN = f"{HEADER}\n2026-04-03T16:00:00Z,café,20.5,96,true,\n2026-04-03T16:00:01.250Z,hall,-3,0,false,1.5\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".5", ",5").replace(".250", ",250")


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def with_times(first, second):
    return CLEAN.replace("2026-04-03T16:00:00Z", first).replace("2026-04-03T16:00:01.250Z", second)


def zstd(data):
    """One frame, with one block that is stored as it is."""
    return bytes([0x28, 0xB5, 0x2F, 0xFD, 0x20, len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


def json_lines(convert=lambda value: value, key=lambda name: name):
    rows = [["2026-04-03T16:00:00Z", "café", 20.5, 96, True, None], [1775232001.25, "hall", -3, 0, False, 1.5]]
    return "".join(json.dumps({key(k): convert(v) for k, v in zip(HEADER.split(","), row)}) + "\n" for row in rows)


SAME = {
    "bom": ("\ufeff" + CLEAN,),
    "utf-16": (CLEAN.encode("utf-16"),),
    "utf-16 big-endian tabs": (("\ufeff" + CLEAN.replace(",", "\t")).encode("utf-16-be"),),
    "utf-16 unmarked": (CLEAN.encode("utf-16-le"),),
    "windows-1252": (CLEAN.encode("cp1252"),),
    "crlf": (CLEAN.replace("\n", "\r\n"),),
    "cr": (CLEAN.replace("\n", "\r"),),
    "no last line end": (CLEAN.rstrip(),),
    "tabs": (CLEAN.replace(",", "\t"), "--input-format", "tsv"),
    "semicolons": (SEMICOLONS,),
    "sep line": ("sep=;\n" + SEMICOLONS,),
    "quoted": (each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split(","))),),
    "quoted extra cell": (each_line(lambda line: '"a, ""b""\r\nc",' + line),),
    "padded": (CLEAN.replace(",", ", "),),
    "aligned": (CLEAN.replace("room_name", "room_name ").replace("hall", "hall  "),),
    "padded with no header": (CLEAN.split("\n", 1)[1].replace(",", ", "), "--columns", HEADER),
    "basic iso": (with_times("20260403T160000Z", "20260403T170001.25+0100"),),
    "title": ('Readings, "April"\n,,,\nat the office\n\n' + CLEAN,),
    "blank rows": (each_line(lambda line: line + "\n\n,,,,,\n  "),),
    "repeated header": (CLEAN.replace("true,\n", f"true,\n{HEADER}\n"),),
    "other case": (CLEAN.replace(HEADER, " At,Room Name,HEAT ,Count,open,Spare"),),
    "index and extra columns": (each_line(lambda line: ("" if line == HEADER else "7") + f",{line},x,"),),
    "int as real": (CLEAN.replace(",96,", ",96.0,"),),
    "bools": (CLEAN.replace("true", "TRUE").replace("false", "no"),),
    "bools as numbers": (CLEAN.replace("true", "1").replace("false", "0"),),
    **{f"missing as {word}": (CLEAN.replace("true,", f"yes,{word}"),) for word in ["NA", "NaN", "null", "unavailable", "Unknown"]},
    "no header": (SEMICOLONS.split("\n", 1)[1], "--columns", HEADER, "--record", "R"),
    "mapped": (CLEAN.replace("heat", "Temp (C)"), "--map", "heat=Temp (C)"),
    "slashes": (with_times("2026/04/03 16:00", "2026/4/3 4:00:01.25 PM"),),
    "offsets": (with_times("2026-04-03 18:00:00+02:00", "2026-04-03T11:00:01:250-0500"),),
    "leap second": (with_times("2026-04-03t15:59:60z", "2026-04-03T16:00:01.25z"),),
    "dots": (with_times("03.04.2026 16:00:00", "2026-04-03 16:00:01.250000999 UTC"),),
    "seconds": (with_times("1775232000", "1.77523200125e9"),),
    "milliseconds": (with_times("1775232000000", "1775232001250.0"), "--time-unit", "ms"),
    "nanoseconds": (with_times("1775232000000000000", "1775232001250000001"), "--time-unit", "ns"),
    "format": (with_times("03/04/2026 16:00:00", "3/4/2026 16:00:01.25"), "--time-format", "%d/%m/%Y %H:%M:%S"),
    "month name": (with_times("Apr 3 26 4:00:00.0 pm", "April 3 26 4:00:01.25 PM"), "--time-format", "%b %d %y %I:%M:%S.%f %p"),
    "utf-32": (CLEAN.encode("utf-32"),),
    "given encoding": (CLEAN.encode("mac_roman"), "--encoding", "macintosh"),
    "given utf-16": (CLEAN.encode("utf-16-be"), "--encoding", "utf-16"),
    "windows-1252 after much ascii": (CLEAN.replace("\n", "\n" * 99_999, 1).encode("cp1252"),),
    "gzip": (gzip.compress(CLEAN.encode("utf-16")),),
    "gzip appended to": (gzip.compress(CLEAN[:50].encode()) + gzip.compress(CLEAN[50:].encode()),),
    "zstd": (zstd(CLEAN[:50].encode()) + zstd(CLEAN[50:].encode()),),
    "gzip padded": (gzip.compress(CLEAN.encode()) + bytes(500),),
    "joined with marks": (("\ufeff" + CLEAN).replace("true,\n", f"true,\n\ufeff{HEADER}\n"),),
    "a title like a header": (HEADER.replace("spare", "UTC") + "\n" + CLEAN,),
    "units": (CLEAN.replace("\n", "\nyyyy-mm-dd,-,°C,1/h,,m3\n,,Avg,Tot,Smp,\n", 1),),
    "units repeated": (CLEAN.replace("\n", "\nTS,,C,,,\n", 1).replace("true,\n", f"true,\n{HEADER}\nTS,,C,,,\n"),),
    "row names": (CLEAN.replace("\n2", "\nr1,2").replace("true,", "true,NA"),),
    "columns over a header": (CLEAN.replace(HEADER, "Zeit,Raum,Wärme,Zahl,Offen,Rest"), "--columns", HEADER),
    "spaces": (each_line(lambda line: " " + line.replace(",", " \t ") + "  ", CLEAN.replace("true,", "true,NA").replace("hall", '"hall"')), "--delimiter", "space"),
    "spaces with no header": (CLEAN.split("\n", 1)[1].replace("true,", "true,NA").replace(",", "   "), "--columns", HEADER),
    "another delimiter": (CLEAN.replace(",", "^"), "--delimiter", "^"),
    "date and time": (CLEAN.replace("at,", "Date,Time,", 1).replace("T16", ",16"), "--map", "at=Date+Time"),
    "day and month name": (with_times("3 Apr 2026 16:00", "03-APR-2026 16:00:01:25"),),
    "month name first": (with_times('"April 3, 2026, 4:00 PM"', '"Fri, 03 Apr 2026 17:00:01,25 GMT+1"'),),
    "zone": (with_times("2026-04-03 18:00", "2026-04-03 16:00:01.25Z"), "--timezone", "Europe/Berlin"),
    "fixed zone": (with_times("2026-04-03 10:30", "1775232001.25"), "--timezone", "-05:30"),
    "day numbers": (with_times("46115.66667", "46115.6666811343"), "--time-unit", "excel"),
    "local day numbers": (with_times("46115.75", "46115.7500144676"), "--time-unit", "excel", "--timezone", "Europe/Berlin"),
    "words for missing": (CLEAN.replace("true,", "true,--"), "--missing", "MM", "--missing", "--"),
    "a number for missing": (CLEAN.replace("true,", "true,-9999.0"), "--missing", "-9999"),
    "json with a number for missing": (json_lines().replace("null", "-9999"), "--missing", "-9999"),
    "json array": ("[" + json_lines().replace("\n", ",", 1) + "]",),
    "json array indented": (json.dumps([json.loads(line) for line in json_lines().splitlines()], indent=2).encode("utf-16"),),
    "json objects indented": (each_line(lambda line: json.dumps(json.loads(line), indent=1), json_lines()),),
    "json nested": (json_lines().replace('"heat": ', '"p": {"a.b": [0, ').replace(', "count"', ']}, "count"'), "--map", "heat=p.a.b[1]"),
    "json with all that is unread": (json_lines().replace("{", '{"a": [1e999, -Infinity, "\\ud83d\\"NaN", 123456789012345678901234567890], '),),
    "json with other fields": (json_lines().replace("{", '{"fields": {"heat": "C"}, '),),
    "telegraf": (json_lines().replace('"at"', '"timestamp"').replace('"room_name":', '"tags": {"room_name":').replace(', "heat"', '}, "fields": {"heat"').replace("}\n", "}}\n"),),
    "json": ("\ufeff\n" + json_lines().replace("\n", "\r\n\r\n"),),
    "json strings": (json_lines(lambda value: "" if value is None else str(value), str.upper),),
    "json from python": (json_lines(lambda value: float("nan") if value is None else 96.0 if value == 96 else value),),
}

REFUSED = {
    "data:2: refused: field 'at': '03/04/2026' may have its day or its month first; say which with --time-format": with_times("03/04/2026", "2026-04-03"),
    "data:2: refused: field 'at': as a time, 1775232000000 is outside the years 0 to 9999; give its unit with --time-unit": with_times("1775232000000", "0"),
    "'20260403' may be a date or a count of seconds": with_times("20260403", "20260404"),
    "'.' in '1.234' may mark decimals or thousands": SEMICOLONS.replace("20,5", "1.234"),
    "the compressed file is cut short": gzip.compress(CLEAN.encode())[:-3],
    "data: the compressed file is cut short": zstd(CLEAN.encode())[:-3],
    "cannot unpack it as gzip": gzip.compress(CLEAN.encode())[:-8] + bytes(8),
    "data:3: refused: the row has bytes that mean nothing": CLEAN.encode().replace(b"hall", b"hal\xc3"),
    "data:2: refused: the row has bytes": CLEAN.encode("utf-16").replace(b"\xe9\0", b"\0\xd8"),
    "data:3: refused: the row is UTF-8": CLEAN.encode("cp1252").replace(b"hall", "hé".encode()),
    "say --input-format json": 'lab/1 {"at": 1}\n',
    "say --delimiter space": CLEAN.replace(",", " "),
    "--map at=Date+Time": with_times("16:00", "16:01"),
    "data:3: the file ends inside its array": "[" + json_lines().replace("\n", ",\n"),
    "data:2: a ',' or a ']' must follow": "[" + json_lines() + "]",
    "refused: record 2: field 'heat'": "[" + json_lines().replace("\n", ",", 1).replace("-3", "{}") + "]",
    "try --map heat=p.heat": json_lines().replace('"heat": 20.5', '"p": {"heat": 20.5}'),
    "no such date": with_times("2026-02-30", "2026-04-03"),
    "data:3: refused: field 'at': there is no such": with_times("2026-04-03T16:00:00Z", "2026-04-03T16:00:61Z"),
    "'96.5' is not a 64-bit int": CLEAN.replace(",96,", ",96.5,"),
    "'inf' is not a finite number": CLEAN.replace("20.5", "inf"),
    "field 'heat': the value is missing": CLEAN.replace("20.5", "NaN"),
    "',' in '1,234' may mark decimals or thousands": CLEAN.replace("20.5", '"1,234"'),
    "'.' in '1.000' may mark decimals or thousands": SEMICOLONS.replace(";96;", ";1.000;"),
    "data:2: refused: the row has 7 cells": CLEAN.replace("20.5", "20,5,1").replace("true,", "true"),
    "data:2: refused: the row has 5 cells": CLEAN.replace("20.5,", ""),
    "text follows a closing quote": CLEAN.replace("hall", '"ha"ll'),
    "data:2: unclosed quote": CLEAN.replace("café", '"café'),
    "data:1: no usable header: field 'heat' is missing": CLEAN.replace("heat", "haet"),
    "--columns": CLEAN.split("\n", 1)[1],
    "could be 'heat'": CLEAN.replace("spare", "heat"),
    "spreadsheet": b"PK\x03\x04\x14\x00",
    "data:1: refused: not one JSON value": '{"at": 1,\n',
    "data:1: refused: field 'count'": json_lines().replace("96", "[96]"),
    "unknown context 'D'": '{"@remove": "D", "@id": "x"}',
    "a line of its own": json_lines() + "[" + json_lines().splitlines()[0] + "]",
    "limit of 1024 levels": '{"a":' + "[" * 5000 + "]" * 5000 + "}",
    "longer than the limit of 16 MiB": CLEAN + "x" * (17 << 20),
}


class Reading(CommandTest):
    def check(self, content, *options):
        return self.infuse("check", self.write("r.rules", RULES), self.write("data", content), "--format", "json", *options)

    def test_clean_file(self):
        fields = [json.loads(line)["bindings"][0]["fields"] for line in self.check(CLEAN).stdout.splitlines()]
        self.assertEqual([list(row.values()) for row in fields],
                         [["2026-04-03T16:00:00.000Z", "café", 20.5, 96, True, None], ["2026-04-03T16:00:01.250Z", "hall", -3, 0, False, 1.5]])

    def test_each_form_gives_the_clean_result(self):
        clean = self.check(CLEAN).stdout
        for name, form in SAME.items():
            with self.subTest(name):
                result = self.check(*form)
                self.assertEqual((result.returncode, result.stdout), (1, clean), result.stderr)

    def test_each_fault_is_named(self):
        for message, content in REFUSED.items():
            with self.subTest(message):
                self.assert_error(self.check(content), message)

    def test_standard_input_is_told_by_its_content(self):
        clean = self.check(CLEAN).stdout
        for content in [CLEAN, SEMICOLONS, json_lines()]:
            self.assertEqual(self.infuse("check", "r.rules", "--format", "json", input=content).stdout, clean)

    def test_a_mapped_column_must_be_there_even_for_an_optional_field(self):
        self.assert_error(self.check(CLEAN, "--map", "spare=sprae"), "there is no 'sprae'")

    def test_records_out_of_order_are_mentioned(self):
        self.assertIn("data:3: note: this is the first record that is out of order", self.check(with_times("9", "8")).stderr)

    def test_a_leap_second_keeps_its_fraction(self):
        self.assertIn('"at":"2017-01-01T00:00:00.500Z"', self.check(with_times("2016-12-31 23:59:60.5", "2017-01-02")).stdout)

    def test_a_date_alone_is_midnight(self):
        self.assertIn('"at":"2026-04-03T00:00:00.000Z"', self.check(with_times("2026/04/03", "2026-04-03")).stdout)

    def test_decimal_settles_thousands(self):
        self.assertIn('"count":1000', self.check(SEMICOLONS.replace(";96;", ";1.000;"), "--decimal", ",").stdout)

    def test_a_refused_record_keeps_its_id_and_the_run_goes_on(self):
        result = self.check(CLEAN.replace("20.5", "warm"))
        refused, raised = map(json.loads, result.stdout.splitlines())
        self.assertEqual((result.returncode, refused["id"], raised["bindings"][0]["id"]), (2, "1", "2"))

    def test_a_refused_record_keeps_the_id_that_it_was_given(self):
        as_json = '{"@id": "x7", "at": 0, "room_name": "a", "heat": "warm", "count": 1, "open": true}\n{"@id": "cut'
        for content in [f"@id,{HEADER}\nx7,0,a,warm,1,true,\nshort,row\n", as_json]:
            self.assertEqual([json.loads(line)["id"] for line in self.check(content).stdout.splitlines()], ["x7", "2"])

    def test_line_ends_and_characters_across_read_boundaries(self):
        text = HEADER + "\r\n" + "".join(f"0,{'é' * (i % 7)}😀,1,{i},1,\r\n" for i in range(12_000))
        for encoding in ["utf-8", "utf-16"]:
            rows = [json.loads(line)["bindings"][0]["fields"] for line in self.check(text.encode(encoding)).stdout.splitlines()]
            self.assertTrue([(row["count"], row["room_name"]) for row in rows] == [(i, "é" * (i % 7) + "😀") for i in range(12_000)])

    def test_repeated_refusals_are_counted(self):
        result = self.check(HEADER + "\n" + "0,a,warm,1,1,\n" * 5000)
        self.assertLess(len(result.stderr.splitlines()), 15)
        self.assertIn("5000 records refused in all", result.stderr)
