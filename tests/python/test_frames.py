"""Frames as people have them: with an index, with odd columns, and changed after the check."""

import sqlite3
from datetime import date, datetime, timezone
from decimal import Decimal

import infuse
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from reading import column, read, refused

RULES = infuse.Rules.parse("record R { at: time, v: real? } constraint c: forall r in R: r.v > 5 resolve c drop r")
AT = [datetime(2026, 1, 1, hour) for hour in range(3)]
VALUES = [20.0, 1.0, 21.0]


def test_clean_rows_keep_their_labels():
    frame = pd.DataFrame({"at": AT, "v": VALUES})
    for labelled in [frame, frame.set_axis([7, 8, 9]), frame.set_index("at"), frame.set_index("at", drop=False), frame.set_index(["at", "v"]).assign(w=1), frame.set_axis(AT)[["v"]]]:
        pd.testing.assert_frame_equal(infuse.check(RULES, labelled).clean().to_pandas(), labelled.iloc[[0, 2]])


def test_a_named_index_is_a_column():
    for ids in [pd.Index([1, 2, 4], name="n"), pd.RangeIndex(1, 4, name="n")]:
        assert infuse.check(RULES, pd.DataFrame({"at": AT, "v": VALUES}, ids), id="n").verdicts["id"].to_pylist() == ["2"]


ODD_COLUMNS = {
    "mixed": ([1, "x", 2.5], ["1", "2.5"]),
    "sparse": (pd.arrays.SparseArray([0, 0, 1]), [0, 1]),
    "complex": ([1j, 2j, 3j], ["1j", "3j"]),
    "long double": (np.array([1, 2, 3], np.longdouble), ["1.0", "3.0"]),
    "dates and times": (pd.Series([date(2026, 1, 1), None, AT[2]], dtype=object), ["2026-01-01", "2026-01-01 02:00:00"]),
    "huge": ([10**30, 1, 2], [str(10**30), "2"]),
}


@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_a_column_that_no_rule_reads_stops_nothing(name):
    given, expected = ODD_COLUMNS[name]
    assert infuse.check(RULES, pd.DataFrame({"at": AT, "v": VALUES, "odd": given})).clean()["odd"].to_pylist() == expected


def test_a_column_that_no_rule_reads_is_not_converted():
    class Unwritable:
        def __str__(self):
            raise AssertionError

    assert len(infuse.check(RULES, pd.DataFrame({"at": AT, "v": VALUES, "odd": Unwritable()})).verdicts) == 1


def test_repeated_names():
    frame = pd.DataFrame([[at, v, 1, 2] for at, v in zip(AT, VALUES, strict=True)], columns=["at", "v", "x", "x"])
    assert infuse.check(RULES, frame).clean().column_names[:4] == ["at", "v", "x", "x.1"]
    assert column('at: time, y: int from "x#2"', frame, "y") == [2, 2, 2]


def test_odd_columns_of_polars():
    frame = pl.DataFrame({"at": AT, "v": VALUES, "thing": pl.Series([1j, 2j, 3j], dtype=pl.Object)})
    assert infuse.check(RULES, frame).clean()["thing"].to_pylist() == ["1j", "3j"]
    if hasattr(pl, "Int128"):
        seen, result = read("at: time, n: int", frame.with_columns(n=pl.Series([1, 2**100, 3], dtype=pl.Int128)))
        assert ([record["n"] for record in seen], refused(result)) == ([1, 3], [("2", "bad_field", "n")])


def test_a_column_of_mixed_objects_is_read_cell_by_cell():
    seen, result = read("at: time, v: real", pd.DataFrame({"at": pd.Series([date(2026, 1, 1), AT[1], AT[2]], dtype=object), "v": [np.longdouble(1.5), "ERR", 3]}))
    assert [(record["at"].hour, record["v"]) for record in seen] == [(0, 1.5), (2, 3)]
    assert refused(result) == [("2", "bad_field", "v")]


def test_decimals_keep_their_value():
    numbers = pa.array([Decimal(2**53 + 1), Decimal(10**19), Decimal("2.5"), Decimal(0), Decimal(1000)], pa.decimal128(38, 9))
    seen, result = read("n: int", pa.table({"n": numbers}))
    assert ([record["n"] for record in seen], [id for id, *_ in refused(result)]) == ([2**53 + 1, 0, 1000], ["2", "3"])


def test_clean_rows_of_columns_that_arrow_cannot_filter():
    runs = pc.run_end_encode(pa.array(VALUES))
    table = pa.table({"at": AT, "v": runs, "words": pa.array([["a"], ["b"], ["c"]], pa.list_(pa.string_view())), "inner": pa.StructArray.from_arrays([runs], ["v"])})
    assert infuse.check(RULES, table).clean().to_pylist() == table.to_pylist()[::2]


@pytest.mark.parametrize("make", [lambda columns: pd.DataFrame(columns, copy=False), pl.DataFrame, pa.table], ids=["pandas", "polars", "arrow"])
def test_a_result_does_not_change_with_its_frame(make):
    values = np.array(VALUES)
    result = infuse.check(RULES, make({"at": AT, "v": values}))
    values[:] = 0
    assert result.clean()["v"].to_pylist() == [20, 21]
    assert '"dropped":1,' in result.report()


@pytest.mark.parametrize("sort", [True, False])
@pytest.mark.parametrize("threads", [1, 2])
def test_an_iterator_is_drawn_on_the_callers_thread_and_may_reuse_its_memory(sort, threads):
    def batches():
        values = np.zeros(1)
        for (number,) in sqlite3.connect(":memory:").execute("values (0), (1), (2)"):
            values[0] = VALUES[number]
            yield pa.record_batch({"at": [AT[number]], "v": values})

    assert infuse.check(RULES, batches(), sort=sort, threads=threads).verdicts["time"].to_pylist() == [AT[1].replace(tzinfo=timezone.utc)]


def test_an_interrupt_in_an_iterator_ends_the_check():
    def batches():
        yield from pa.table({"at": AT, "v": VALUES}).to_batches(1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        infuse.check(RULES, batches(), sort=False)
