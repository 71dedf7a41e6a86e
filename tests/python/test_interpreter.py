"""A checker neither crashes the interpreter, nor keeps it from ending or from freeing memory."""

import gc
import subprocess
import sys
import weakref

import infuse
import pytest

TEXT = "record R { x: real } extern predicate p(r: R) constraint c: forall r in R: p(r) constraint low: forall r in R: r.x < 30"
RULES = infuse.Rules.parse(TEXT)


@pytest.mark.parametrize("predicate, threads", [("bool", 1), ("lambda r: time.sleep(0.0001)", 1), ("lambda r: sum(range(3000))", 2)])
def test_a_program_ends_while_daemon_threads_push(predicate, threads):
    program = f"""
import infuse, threading, time
def push_for_ever():
    checker = infuse.Checker(infuse.Rules.parse({TEXT!r}), predicates={{"p": {predicate}}}, threads={threads})
    while True:
        checker.push("R", {{"x": 40.0}})
        has_pushed.set()
has_pushed = threading.Event()
for _ in range(3):
    threading.Thread(target=push_for_ever, daemon=True).start()
has_pushed.wait()
"""
    for _ in range(3):
        ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120, check=False)
        assert (ended.returncode, ended.stderr) == (0, "")


@pytest.mark.parametrize("ending", [SystemExit, KeyboardInterrupt])
def test_a_request_to_end_is_raised_and_loses_no_result(ending):
    def exits(record):
        raise ending

    checker = infuse.Checker(RULES, predicates={"p": exits})
    with pytest.raises(ending):
        checker.push("R", {"x": 40})
    assert [(event["event"], event["constraint"]) for event in checker.settle().events] == [("raised", "low"), ("cleared", "low")]
    assert not checker.settle().events


def test_an_owner_whose_method_is_the_predicate_is_freed():
    class Owner:
        def __init__(self):
            self.checker = infuse.Checker(RULES, predicates={"p": self.fails})
            assert self.checker.push("R", {"x": 1}).errors

        def fails(self, record):
            raise ValueError

    owner = weakref.ref(Owner())
    gc.collect()
    assert owner() is None


def test_a_checker_keeps_its_predicates_alive():
    predicates = {"p": lambda record: False}
    checker = infuse.Checker(RULES, predicates=predicates)
    predicates.clear()
    gc.collect()
    assert checker.push("R", {"x": 1}).events[0]["constraint"] == "c"
