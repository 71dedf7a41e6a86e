"""Checks readings as they come, with a test that only Python can make, and goes on after a restart."""

import io
from datetime import datetime

import infuse

rules = infuse.Rules.parse("""
    record Swipe { at: time, card: text }
    extern predicate issued(card: text)
    constraint known "Unknown card": forall s in Swipe: issued(s.card)
    alarm intruder on known per s.card clear after 1min
""")
predicates = {"issued": lambda card: card in {"c17", "c18"}}

checker = infuse.Checker(rules, predicates=predicates)
for alarm in checker.push("Swipe", {"at": datetime(2026, 4, 3, 16, 0), "card": "c99"}).alarms:
    print(alarm["event"], alarm["key"], alarm["message"])

snapshot = io.BytesIO()
checker.save(snapshot)
checker = infuse.Checker.restore(io.BytesIO(snapshot.getvalue()), predicates=predicates)
for alarm in checker.advance(datetime(2026, 4, 3, 16, 5)).alarms:
    print(alarm["event"], alarm["key"], alarm["time"])
