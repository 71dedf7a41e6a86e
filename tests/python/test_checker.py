import io
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import infuse
import numpy as np
import pandas as pd
import pytest

TEXT = """record R { at: time, room: text, v: real?, age: duration = at - previous(at) } record Limit { most: real }
context Now of R keep last 1 per room keep 1min
context Limits of Limit managed
extern predicate fits(r: R, most: real)
constraint cool: forall r in Now, l in Limits: fits(r, l.most)
"""
RULES, START = infuse.Rules.parse(TEXT), datetime(2026, 4, 3, tzinfo=timezone.utc)
FITS = {"fits": lambda record, most: record.v <= most}


def started(**options):
    checker = infuse.Checker(RULES, **{"predicates": FITS} | options)
    checker.add("Limits", "usual", {"most": 30})
    return checker


def push(checker, v, at=START, **more):
    return checker.push("R", {"at": at, "room": "attic", "v": v}, **more)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_violation_is_raised_and_cleared(threads):
    checker = started(threads=threads)
    push(checker, 20, START - timedelta(seconds=1))
    [event] = push(checker, 31, id="x").events
    assert (event["event"], event["constraint"], event["time"]) == ("raised", "cool", START)
    assert event["bindings"][0] == {"variable": "r", "context": "Now", "id": "x", "fields": {"at": START, "room": "attic", "v": 31, "age": timedelta(seconds=1)}}
    assert (checker.clock, checker.next_due, len(checker.violations())) == (START, START + timedelta(minutes=1), 1)
    assert [event["event"] for event in checker.advance(checker.next_due).events] == ["cleared"]
    assert checker.remove("Limits", "other").refusals[0]["reason"] == "bad_id"


def test_values():
    for at in [START.replace(tzinfo=None), START.astimezone(timezone(timedelta(hours=5))), date(2026, 4, 3), pd.Timestamp(START), np.datetime64("2026-04-03", "ns")]:
        for v in [31, 31.0, np.float32(31), np.int8(31), Decimal(31)]:
            assert list(push(started(), v, at).events[0]["bindings"][0]["fields"].values())[:3] == [START, "attic", 31]
    for nothing in [None, float("nan"), pd.NA, pd.NaT]:
        assert "NoneType" in push(started(), nothing).errors[0]["message"]
    assert push(started(), "warm").refusals[0]["field"] == "v"
    for call, error, message in [(lambda: push(started(), [1]), TypeError, "'v' is of the type list"), (lambda: started().push("Q", {}), ValueError, "'Q'"),
                                 (lambda: started(reoder=1), TypeError, "reoder"), (lambda: started().advance(5), ValueError, "time"),
                                 (lambda: push(started(), np.array([1, 2])), ValueError, "size 1"), (lambda: infuse.Checker(TEXT), TypeError, "Rules.parse")]:
        with pytest.raises(error, match=message):
            call()


def test_it_goes_on_from_a_snapshot_and_under_new_rules(tmp_path):
    checker, stream = started(reorder=timedelta(seconds=5)), io.BytesIO()
    assert not push(checker, 31).events
    checker.save(tmp_path / "state", b"offset 7")
    checker.save(stream, b"offset 7")
    for file in [tmp_path / "state", io.BytesIO(stream.getvalue())]:
        restored = infuse.Checker.restore(file, predicates=FITS)
        assert (restored.bookmark, len(restored.settle().events)) == (b"offset 7", 1)
        outcome = restored.reload(infuse.Rules.parse(TEXT + 'alarm hot "{r.v}" on cool per r.room'))
        assert [(alarm["event"], alarm["key"], alarm["message"]) for alarm in outcome.alarms] == [("opened", ["attic"], "31")]
        assert (len(restored.alarms()), restored.drain().alarms[0]["event"]) == (1, "closed")
    with pytest.raises(infuse.SnapshotError, match="cut short"):
        infuse.Checker.restore(io.BytesIO(stream.getvalue()[:-5]), predicates=FITS)


def test_a_predicate_can_neither_reenter_nor_swallow_an_interrupt():
    checker = started(predicates={"fits": lambda record, most: checker.clock})
    assert "in use" in push(checker, 1).errors[0]["message"]

    def interrupted(record, most):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        push(started(predicates={"fits": interrupted}), 1)
