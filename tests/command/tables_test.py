"""What stands around a table's header, and values and keys that are not quite right."""

import json

from harness import ReadingTest

DROP = "record R { at: time, v: real? } constraint cool: forall r in R: r.v < 30 resolve cool drop r"


class Headers(ReadingTest):
    def test_a_long_preamble(self):
        for piped in [False, True]:
            self.assertEqual(self.column("v", "# remark, with a comma\n" * 3000 + "at;v\n1;7\n", piped=piped), [7])
        self.assert_error(self.read("# remark\n" * 10_001 + "at;v\n1;7\n"), "the limit is 10000 rows above a header")

    def test_an_unnamed_first_column(self):
        for name in ["", '""', "Unnamed: 0"]:
            self.assertEqual(self.times(f"{name},v\n2026-03-04 10:00,1\n"), ["2026-03-04 10:00:00"])
        self.assert_error(self.read(",v\n0,1\n1,1\n"), "field 'at' is missing", "--map at=#1")
        self.assertEqual(self.times(",v\n60,1\n", "--map", "at=#1"), ["1970-01-01 00:01:00"])

    def test_two_columns_of_one_name(self):
        content = "Title 1,text,\n" * 8 + "at,v,v\n1,7,8\n"
        self.assert_error(self.read(content), "--map v=v#1 or v=v#2")
        self.assertEqual([self.column("v", content, "--map", f"v={name}") for name in ["v#1", "v#2", "#3"]], [[7], [8], [8]])
        self.assertEqual(self.column("v", content, "--columns", "at,,v"), [8])

    def test_given_columns_pass_over_comments_and_no_bad_record(self):
        self.assertEqual(self.column("v", "# made by, a logger\n# 2026\n1;7\n", "--columns", "at,v"), [7])
        self.assert_error(self.read("soon,5\nx,y\n1,7\n", "--columns", "at,v"), "data:1: refused")

    def test_rows_above_the_header_that_are_records(self):
        self.assertEqual(self.column("v", "A title\n1,99\n2,98\nat,v\nTS,C\n3,20\n"), [99, 98, 20])
        self.assertEqual(self.column("v", "2026-03-04,\nLatitude,52\nat,v\n3,20\n"), [20])
        self.assert_error(self.read("ERR,9\n1,99\n2\nat,v\n"), "data:1: refused", "data:3: refused")

    def test_clean_writes_the_header_first(self):
        self.write("r.rules", DROP)
        files = [self.write("a", "A title\n1,99\n2,10\nat,v\nTS,C\n3,20\n"), self.write("b", "4,11\nat,v\nTS,C\n5,12\n")]
        result = self.infuse("clean", "r.rules", *files, "--rejects", "rejects")
        self.assertEqual(result.stdout, "A title\nat,v\nTS,C\n2,10\n3,20\n4,11\n5,12\n")
        self.assertRegex((self.directory / "rejects").read_text(), "^reject_reason,at,v\n.*,1,99\n$")

    def test_a_first_row_of_errors_is_no_row_of_units(self):
        for row in ["ERR,ERR", "x,x", "TS,Error", "#VALUE!,"]:
            self.assert_error(self.read(f"at,v\n{row}\n1,20\n"), "data:2: refused")

    def test_a_name_in_another_unicode_form(self):
        self.assertEqual(self.column("höhe", "at,HO\u0308HE\n1,7\n", fields="at: time, höhe: real"), [7])


class Values(ReadingTest):
    fields = "at: time, wet: bool, battery: int?, seen: time?"

    def test_an_optional_value_is_refused_by_itself(self):
        as_json = '{"at": 2, "wet": true, "battery": 87.5, "seen": "never"}\n{"at": 1, "wet": true, "battery": 5}\n'
        for content in ["at,wet,battery,seen\n2,true,87.5,never\n1,true,5,\n", as_json]:
            for result in [self.read(content), self.read(content, "--sort", piped=True)]:
                refusals = [event for event in map(json.loads, result.stdout.splitlines()) if event["event"] == "refused"]
                self.assertEqual(sorted((own["id"], own["reason"], own["field"]) for own in refusals), [("1", "bad_value", "battery"), ("1", "bad_value", "seen")])
                self.assertEqual({record["battery"] for record in self.records_in(result)}, {None, 5})
                self.assert_error(result, "the rest of the record is checked")
            self.assertIn("2 records, 2 values refused, 2 violations", self.infuse("check", "r.rules", "data").stdout)

    def test_clean_rejects_the_row_of_a_refused_value(self):
        for more in ["", "hold R 10s"]:
            self.write("r.rules", DROP + " " + more)
            result = self.infuse("clean", "r.rules", self.write("a", "at,v\n1,5\n2,99 C\n3,6\n4,50\n5,warm\n"), "--rejects", "rejects")
            self.assertEqual((result.returncode, result.stdout), (2, "at,v\n1,5\n3,6\n"))
            self.assertEqual([line[-4:] for line in (self.directory / "rejects").read_text().splitlines()[1:]], ["99 C", "4,50", "warm"])

    def test_a_list_is_loaded_whole(self):
        self.write("r.rules", "record R { at: time } record L { most: real? } context M of L managed constraint c: forall r in R, l in M: l.most > 1")
        self.assert_error(self.infuse("check", "r.rules", "--load", "M=" + self.write("m", "most\n5\nhigh\n"), input="at\n1\n"), "m:3: cannot load M")


class Keys(ReadingTest):
    def notes(self, rules, rooms, *options):
        self.write("r.rules", "record R { at: time, room: text, remark: text } " + rules)
        result = self.infuse("check", "r.rules", self.write("data", "at,room,remark\n" + "".join(f"1,{room},{room}\n" for room in rooms)), *options)
        return [line for line in result.stderr.splitlines() if "differ only" in line]

    def test_two_spellings_get_one_note(self):
        per_room = "context Now of R keep last 1 per room constraint c: forall r in Now: r.at == r.at"
        for other in ["küche", "Küche ", "Ku\u0308che", "Küche\u00a0"]:
            [note] = self.notes(per_room, ["Küche", "hall", other, other, "Küche"])
            self.assertIn(f"data:4: note: field 'room': '{other}' and the earlier 'Küche'", note)
        self.assertEqual(self.notes(per_room, ["Küche", "Kuche", "room 1", "room1"]), [])
        self.assertEqual(len(self.notes(per_room, [f"{letter}{number}" for number in range(5000) for letter in "aA"])), 10)

    def test_the_rules_and_a_list_have_spellings_too(self):
        self.assertIn("'Hall' and the rules' 'hall'", self.notes('constraint c: forall r in R where r.room == "hall": false', ["Hall"])[0])
        listed = "record D { name: text } context Known of D managed constraint c: forall r in R: exists d in Known: d.name == r.room"
        self.assertIn("'Hall' and the earlier 'hall'", self.notes(listed, ["Hall"], "--load", "Known=" + self.write("known", "name\nhall\n"))[0])
