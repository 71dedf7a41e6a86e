"""The Java tool's files."""

import json

from harness import CommandTest

RULES_XML = """<rules><rule><id>no twins</id><formula><forall var="a" in="p"><not><exists var="b" in="q">
<bfunction name="twin"><param pos="2" var="b"/><param pos="1" var="a"/></bfunction></exists></not></forall></formula></rule></rules>"""
PATTERNS_XML = """<patterns>
<pattern><id>p</id><freshness><type>number</type><value>2</value></freshness>
  <matcher><type>primaryKey</type><primaryKey>kind</primaryKey><optionalValueList><value>x"</value><value>y</value></optionalValueList></matcher></pattern>
<pattern><id>q</id><freshness><type>time</type><value>1500</value></freshness>
  <matcher><type>function</type><functionName>above</functionName><extraArgumentList><argument>3</argument></extraArgumentList></matcher></pattern>
</patterns>"""
DEFINITIONS = """record R { kind: text, n: int }
predicate twin(a: R, b: R) = a.n == b.n + 1
predicate above(a: R, least: int) = a.n > least"""


class Import(CommandTest):
    def imported(self, *options, rules=RULES_XML, patterns=PATTERNS_XML):
        return self.infuse("import", self.write("rules.xml", rules), self.write("patterns.xml", patterns), *options)

    def test_undefined_functions_are_extern(self):
        text = self.imported().stdout
        for part in ["extern predicate twin(v1: Context, v2: Context)", 'where kind in ["x\\"", "y"] keep last 2',
                     'where above(this, "3") keep 1500ms', "constraint `no twins`:", "not (exists b in q: twin(a, b))"]:
            self.assertIn(part, text)

    def test_java_data_lines(self):
        self.write("r.rules", self.imported("--definitions", self.write("d", DEFINITIONS.replace("{", "{ at: time,"))).stdout)
        lines = [{"timestamp": f"2011-04-08 04:00:0{i}:000", "fields": {"kind": kind, "n": n}} for i, (kind, n) in enumerate([("z", "4"), ("y", "5")])]
        self.assertEqual(self.links("r.rules", self.write("data", "\n".join(map(json.dumps, lines)))), {"no twins(VIOLATED,{(a,2),(b,1)})"})

    def test_java_change_lines(self):
        self.write("r.rules", self.imported("--definitions", self.write("d", DEFINITIONS), "--managed").stdout)
        changes = [("+", "q", "old", 1), ("-", "q", "old", 1), ("+", "q", "b", 1), ("+", "p", "a", 2)]
        lines = [{"changeType": t, "patternId": p, "context": {"contextId": c, "fields": {"kind": "", "n": n}}} for t, p, c, n in changes]
        self.assertEqual(self.links("r.rules", self.write("data", "\n".join(map(json.dumps, lines)))), {"no twins(VIOLATED,{(a,a),(b,b)})"})

    def test_faults_are_located(self):
        self.assert_error(self.imported(rules=RULES_XML.replace('in="q"', 'in="r"')), "rules.xml:1: patterns.xml has no pattern 'r'")
        self.assert_error(self.imported(rules=RULES_XML.replace("</not>", "")), "rules.xml:2: not well-formed")
        self.assert_error(self.imported(rules=RULES_XML.replace("<not>", "<not>" * 9000).replace("</not>", "</not>" * 9000)), "limit")

    def test_the_declared_encoding_and_the_whole_text_are_kept(self):
        values = "<value>粤B</value><value>a<!-- c -->b<![CDATA[<]]></value><value>&car;</value><value> x </value>"
        text = '<?xml version="1.0" encoding="GBK"?><!DOCTYPE patterns [<!ENTITY car "B01">]>' + PATTERNS_XML.replace('<value>x"</value><value>y</value>', values)
        self.assertIn('in ["粤B", "ab<", "B01", " x "]', self.imported(patterns=text.encode("gbk")).stdout)

    def test_an_entity_is_never_fetched_or_lost_or_blown_up(self):
        self.write("other.txt", "y")
        laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12)) + '<!ENTITY e "&e11;">'
        for doctype, cause in [('[<!ENTITY e SYSTEM "other.txt">]', "another file"), ('SYSTEM "other.txt"', "'e' not defined"), (f"[{laughs}]", "entity")]:
            self.assert_error(self.imported(patterns=f"<!DOCTYPE patterns {doctype}>" + PATTERNS_XML.replace(">y<", ">&e;<")), cause)

    def test_what_is_not_understood_is_named(self):
        result = self.imported(rules=RULES_XML.replace('pos="2"', 'pos="2" field="code" op="opposite"').replace("<not>", "<not>never"),
                               patterns=PATTERNS_XML.replace("<id>q</id>", "<id>q</id><timestamp>3</timestamp>"))
        self.assert_error(result, "rules.xml:2: field= in <param>", "op= in", "the text 'never' in <not>", "patterns.xml:4: <timestamp> in <pattern>")

    def test_a_java_time_counts_milliseconds(self):
        self.write("r.rules", "record R { at: time } constraint all: forall r in R: false")
        for stamp, time in [("00:50", "00.050"), ("00:5", "00.005"), ("00:500", "00.500"), ("00.5", "00.500"), ("50", "50.000")]:
            line = json.dumps({"timestamp": f"2011-04-08 04:00:{stamp}", "fields": {}})
            self.assertIn(f"04:00:{time}Z", self.infuse("check", "r.rules", input=line).stdout)
