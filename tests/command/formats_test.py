"""JSON that holds its records inside, the line protocol, encodings, and the formats that are only named."""

import gzip
import json
import subprocess

from harness import INFUSE, ReadingTest

POINTS = [{"at": "2026-03-04T10:00:00Z", "v": 2}, {"at": "2026-03-04T11:00:00Z", "v": 7}]
DOCUMENT = {"units": [{"v": "Wh"}], "skip": ['"]}\\', 1e3, None, {"points": 5}], "series": {"ü.b": [{}, {"points": POINTS}], "count": 2}}


class Records(ReadingTest):
    def test_the_refusal_suggests_a_path_that_works(self):
        document = {"units": [{"v": "Wh"}], "series": {"unit": "Wh", "points": POINTS}}
        by_hand = json.dumps(document).replace("[{\"at", "[\n{\"at").replace("}, {", "},\n{")
        for content in [json.dumps(document), json.dumps(document, indent=2), by_hand, json.dumps(document).replace(', "series', ',\n"series')]:
            self.assert_error(self.read(content), "say --records series.points")
            self.assertEqual(self.column("v", content, "--records", "series.points"), [2, 7])

    def test_paths(self):
        for path in ["series.ü.b[1].points", "series.ü.b.1.points", "/series/ü.b/1/points", "series.*.*.points"]:
            for indent in [None, 1]:
                self.assertEqual(self.column("v", json.dumps(DOCUMENT, indent=indent), "--records", path), [2, 7])

    def test_each_document_must_have_records(self):
        content = "".join(json.dumps(line) + "\n" for line in [{"data": POINTS}, {"error": "busy"}, {"data": []}, {"data": POINTS[1]}])
        result = self.read(content, "--records", "data")
        self.assert_error(result, "data:2: refused: --records: there is no array or object at 'data'")
        self.assertEqual([record["v"] for record in self.records_in(result)], [2, 7, 7])
        self.assert_error(self.read(content[:60], "--records", "data"), "cut short")

    def test_a_document_may_be_of_any_size(self):
        content = json.dumps({"other": ["x" * 1000] * 18_000, "points": POINTS})
        self.assert_error(self.read(content), "limit of 16 MiB", "--records")
        self.assertEqual(self.column("v", content, "--records", "points"), [2, 7])


class LineProtocol(ReadingTest):
    fields = "at: time, room: text, v: real, n: int?, ok: bool?, s: text?"

    def test_values_and_escapes(self):
        content = '# DML\nthe\\ air,room=a\\ b\\,c\\=d v=-1.5e1,n=3i,ok=T,s="say \\"x\\", \\\\ =" 1772618400000001000\r\nair,room=7 v=7u,ok=false 1772618401000000000\n'
        self.assertEqual([list(record.values()) for record in self.records_in(self.read(content))],
                         [["2026-03-04T10:00:00.000001Z", "a b,c=d", -15, 3, True, 'say "x", \\ ='], ["2026-03-04T10:00:01.000Z", "7", 7, None, False, None]])

    def test_each_precision(self):
        for zeros in [0, 3, 6, 9]:
            self.assertEqual(self.times(f"air,room=a v=1 1772618400{'0' * zeros}\n"), ["2026-03-04 10:00:00"])
        self.assertEqual(self.times("air,room=a v=1 60000\n", "--time-unit", "ms"), ["1970-01-01 00:01:00"])

    def test_a_bad_line_is_refused_by_itself(self):
        for line, cause in [("air,room=a v=1", "'at' is missing"), ("air,room v=1 5", "NAME=VALUE"), ('air,room=a s="x 5', "closing quote"), ("air", "fields must follow")]:
            result = self.read(f"air,room=a v=1 4\n{line}\nair,room=a v=2 6\n")
            self.assert_error(result, "data:2: refused", cause)
            self.assertEqual(len(self.records_in(result)), 2)

    def test_the_measurement_names_the_record_type(self):
        self.write("r.rules", "record Air { at: time, v: real } record DoorState { at: time, open: bool } constraint a: forall r in Air: r.v < 5 constraint d: forall r in DoorState: r.open")
        self.assertEqual(self.links("r.rules", self.write("data", "air v=7 1\ndoor_state open=f 2\n")), {"a(VIOLATED,{(r,1)})", "d(VIOLATED,{(r,2)})"})

    def test_a_title_is_no_point(self):
        self.assertEqual(self.column("v", "Logger interval=10\nat,room,v\n1,a,7\n"), [7])


class Bytes(ReadingTest):
    def test_structure_is_sought_in_the_decoded_text(self):
        self.assertEqual(self.column("s", '[{"at":1,"s":"表"}]'.encode("cp932"), "--encoding", "CP932"), ["表"])
        self.assertEqual(self.column("s", "at,s\n1,é\n".encode("cp037"), "--encoding", "IBM037"), ["é"])

    def test_clean_writes_any_encoding_back(self):
        self.write("r.rules", "record R { at: time, s: text } constraint c: forall r in R: r.s != \"x\" resolve c drop r")
        for codec, name in [("cp037", "IBM037"), ("cp932", "CP932"), ("utf-16", "UTF-16")]:
            self.write("data", "at,s\n1,§\n2,x\n3,y\n".encode(codec))
            result = subprocess.run([INFUSE, "clean", "r.rules", "data", "--encoding", name], cwd=self.directory, capture_output=True)
            self.assertEqual(result.stdout, "at,s\n1,§\n3,y\n".encode(codec))

    def test_json_is_utf8(self):
        result = self.read('{"at":0,"s":"Küche"}\n'.encode("cp1252") + '{"at":1,"s":"Büro"}\n'.encode())
        self.assert_error(result, "data:1: refused", "UTF-8")
        self.assertEqual([record["s"] for record in self.records_in(result)], ["Büro"])
        for codec, options in [("utf-16", []), ("cp1252", ["--encoding", "cp1252"])]:
            self.assertEqual(self.column("s", '{"at":0,"s":"Küche"}'.encode(codec), *options), ["Küche"])

    def test_zstd_may_start_with_any_skippable_frame(self):
        data = b"at,v\n1,7\n"
        frame = bytes([0x28, 0xB5, 0x2F, 0xFD, 0x20, len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data
        for number in range(0x50, 0x60):
            self.assertEqual(self.column("v", bytes([number, 0x2A, 0x4D, 0x18, 1, 0, 0, 0, 0]) + frame), [7])

    def test_other_formats_are_named(self):
        for name, content in {"Parquet": b"PAR1\x15\x04\x15\xe0\x01PAR1", "Feather": b"ARROW1\0\0\xff\xff", "NetCDF": b"\x89HDF\r\n\x1a\n", "SQLite": b"SQLite format 3\0",
                              "GPX": gzip.compress(b'<?xml version="1.0"?>\n<gpx version="1.1"></gpx>'), "XML": b"<?xml version='1.0'?><a/>",
                              "web page": b"<!DOCTYPE html>\n<html>", "NMEA": b"00,M,,\r\n$GPGGA,100000.00,5000.000,N\r\n", "binary": b"\x07\0\x93\xfe" * 30}.items():
            with self.subTest(name):
                result = self.read(content)
                self.assert_error(result, name)
                self.assertNotIn("--map", result.stderr)
        self.assertEqual(self.column("v", "PAR1,at,v\n5,1,7\n"), [7])
        self.assertEqual(self.column("v", "$GPXXX,1,7\n", "--columns", ",at,v"), [7])
