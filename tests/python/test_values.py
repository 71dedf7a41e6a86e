"""No value that a caller pushes is changed on its way to the engine."""

import copy
import json
import pickle
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import infuse
import numpy as np
import pytest

UTC = timezone.utc
SHOWN = infuse.Rules.parse("""const most = 1.5
    record R { at: time, x: real? missing [-9999, 99.9], n: int?, local: time? zone "Europe/Berlin" }
    constraint c: forall r in R: most < 0""")
START = datetime(2026, 4, 3, tzinfo=UTC)


def pushed(name, value):
    outcome = infuse.Checker(SHOWN).push("R", {"at": START, name: value})
    return outcome.events[0]["bindings"][0]["fields"][name], [(refusal["reason"], refusal["field"]) for refusal in outcome.refusals]


@pytest.mark.parametrize("name, given, expected", [
    ("x", np.longdouble(20.5), 20.5),
    ("x", np.array(np.longdouble(20)), 20),
    ("x", np.ma.masked, None),
    ("x", np.ma.array([7.0], mask=[True]), None),
    ("x", np.ma.array([7.0], mask=[False]), 7),
    ("x", Decimal("0.1"), 0.1),
    ("x", Decimal("sNaN"), None),
    ("x", np.longdouble("nan"), None),
    ("x", 10**30, 1e30),
    ("x", -9999, None),
    ("x", np.float32(99.9), None),
    ("n", Decimal(2**53 + 1), 2**53 + 1),
    ("n", Decimal("9007199254740993.00"), 2**53 + 1),
    ("n", np.uint64(2**63 - 1), 2**63 - 1),
    ("n", -(2**63), -(2**63)),
    ("local", datetime(2026, 7, 1, 12), datetime(2026, 7, 1, 10, tzinfo=UTC)),
    ("local", datetime(2026, 7, 1, 12, tzinfo=UTC), datetime(2026, 7, 1, 12, tzinfo=UTC)),
    ("local", np.array(np.datetime64("2026-01-01T12:00", "ns")), datetime(2026, 1, 1, 11, tzinfo=UTC)),
    ("local", np.datetime64("NaT", "ns"), None),
], ids=repr)
def test_a_value_arrives_as_it_is(name, given, expected):
    assert pushed(name, given) == (expected, [])


@pytest.mark.parametrize("name, given", [
    ("n", -(2**63) - 1), ("n", 2**63), ("n", np.uint64(2**63)), ("n", Decimal("9007199254740993.5")), ("n", Decimal("1e999999")), ("n", 87.5),
    ("n", np.timedelta64(5, "ns")), ("x", 10**400), ("x", Decimal("Infinity")), ("local", datetime(2026, 3, 29, 2, 30)),
], ids=lambda value: repr(value)[:40])
def test_an_optional_value_that_does_not_fit_is_refused_alone(name, given):
    assert pushed(name, given) == (None, [("bad_value", name)])


def test_a_required_value_that_does_not_fit_refuses_its_record():
    checker = infuse.Checker(infuse.Rules.parse("record R { n: int } context C of R managed constraint c: forall r in R, c in C: false"))
    for outcome in [checker.push("R", {"n": -(2**63) - 1}, "a"), checker.add("C", "a", {"n": -(2**63) - 1})]:
        assert [(refusal["id"], refusal["reason"], refusal["field"]) for refusal in outcome.refusals] == [("a", "bad_field", "n")]


def test_what_is_no_value_raises():
    class Quantity:
        dtype = np.dtype(float)

        def item(self):
            return self

    for given, error in [(Quantity(), TypeError), (np.clongdouble(1), TypeError), ((1, 5), TypeError), (np.datetime64("600000-01-01"), ValueError), ("\ud800", UnicodeError)]:
        with pytest.raises(error):
            pushed("x", given)


def test_constants_take_the_same_values():
    assert infuse.Checker(SHOWN.with_constants(most=np.longdouble(-1))).push("R", {"at": START}).events == []


def test_a_record_is_dropped_by_its_binding():
    rules = infuse.Rules.parse("record R { at: time, v: real } hold R 1min context All of R keep 1h constraint low: forall r in All: r.v < 5 resolve low manually")
    checker = infuse.Checker(rules)
    [binding] = checker.push("R", {"at": START, "v": 9}, "a").events[0]["bindings"]
    assert infuse.Checker(rules).drop(binding).verdicts == []
    outcome = checker.drop(binding)
    assert ([event["event"] for event in outcome.events], [(verdict["event"], verdict["id"]) for verdict in outcome.verdicts]) == (["cleared"], [("dropped", "a")])
    assert not checker.drop(outcome.verdicts[0]).verdicts
    assert pickle.loads(pickle.dumps(binding)) == copy.deepcopy(binding) == binding
    assert json.loads(json.dumps(binding, default=str))["id"] == "a"
    with pytest.raises(TypeError, match="binding or a verdict"):
        checker.drop(dict(binding))


def test_the_options_of_the_cpp_class():
    rules = infuse.Rules.parse("""record R { at: time } context A of R keep 1h context B of R keep 1h
        constraint both: forall a in A: exists b in B: a.at == b.at""")
    for engine in ["auto", "ecc", "con-c", "pcc", "infuse"]:
        assert not infuse.Checker(rules, engine=engine, schedule="immediate").push("R", {"at": START}).events
    assert [event["event"] for event in infuse.Checker(rules, steps="change").push("R", {"at": START}).events] == ["raised", "cleared"]
    with pytest.raises(ValueError, match="engine must be one of 'auto', "):
        infuse.Checker(rules, engine="fast")
    checker = infuse.Checker(infuse.Rules.parse("record R { at: time } context A of R keep 1h constraint no: forall a in A: false"), max_violations=1)
    checker.push("R", {"at": START})
    with pytest.raises(RuntimeError, match="violations"):
        checker.push("R", {"at": START + timedelta(seconds=1)})
