"""Arrow's types and layouts, from each library, against the same values as plain doubles."""

import sqlite3
import threading
from contextlib import closing
from decimal import Decimal
from itertools import pairwise

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from threadpoolctl import threadpool_limits

import ridgeback

ROWS = 400
INTEGERS = [pa.type_for_alias(f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)]
UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def numbers_of_each_type(rng):
    """Pairs of an array and the doubles that it stands for: seconds, or for dates days."""
    small = rng.integers(0, 100, ROWS)
    for kind in INTEGERS:
        bounds = np.iinfo(dtype := kind.to_pandas_dtype())
        values = rng.integers(bounds.min, bounds.max, ROWS, dtype)
        yield pa.array(values), values.astype(float)
    for dtype in (np.float16, np.float32):
        values = (rng.normal(size=ROWS) * 10.0 ** rng.integers(-6, 3, ROWS)).astype(dtype)
        yield pa.array(values), values.astype(float)
    for kind in (
        pa.decimal32(9, 2),
        pa.decimal64(18, 9),
        pa.decimal128(30, -3),
        pa.decimal256(70, 30),
    ):
        digits = ("".join(map(str, rng.integers(10, size=kind.precision))) for _ in small)
        texts = [f"{rng.choice(['', '-'])}{text}e{-kind.scale}" for text in digits]
        yield pa.array(map(Decimal, texts), kind), np.array(texts, float)
    days = small - 50
    yield pa.array(days.astype(np.int32), pa.date32()), days
    yield pa.array(days * 86_400_000, pa.date64()), days
    for unit, parts in UNITS.items():
        yield pa.array(days * 21_600 * parts, pa.timestamp(unit, "Europe/Oslo")), days / 4
        yield pa.array(days * parts, pa.duration(unit)), days
        time = pa.time32(unit) if parts <= 1000 else pa.time64(unit)
        yield pa.array((small * parts).tolist(), time), small
    yield (
        pa.array([(1, day, 5 * 10**8) for day in days], pa.month_day_nano_interval()),
        (30 + days) * 86400 + 0.5,
    )


def in_ragged_batches(table, rng):
    """The same rows as slices that start inside a byte of the bitmaps, some of them empty."""
    cuts = [0, *sorted(rng.integers(len(table), size=6)), len(table), len(table)]
    (batch,) = table.combine_chunks().to_batches()
    return pa.Table.from_batches(batch[a:b] for a, b in pairwise(cuts))


def assert_same_model(found, expected, table, plain):
    assert found.coefficients == pytest.approx(expected.coefficients, rel=1e-5)
    assert expected.predict(table) == pytest.approx(expected.predict(plain), rel=1e-12)


@pytest.mark.parametrize("seed", range(2))
def test_each_type_of_number_date_and_time_is_its_value(seed):
    rng = np.random.default_rng(seed)
    for array, values in numbers_of_each_type(rng):
        is_null = rng.random(ROWS) < 0.2
        array = array.take(pa.array(np.arange(ROWS), mask=is_null))
        y = values / values.std() + rng.normal(size=ROWS)
        table = in_ragged_batches(pa.table({"x": array, "y": y}), rng)
        plain = pa.table({"x": np.where(is_null, np.nan, values), "y": y})
        found, expected = (ridgeback.fit(t, "y", alpha=1) for t in (table, plain))
        slopes = (list(fit.coefficients.values()) for fit in (found, expected))
        assert next(slopes) == pytest.approx(next(slopes), rel=1e-5, abs=0), array.type
        assert found.predict(table) == pytest.approx(expected.predict(plain), abs=1e-4), array.type


@pytest.mark.parametrize("levels", [3, 90])
@pytest.mark.parametrize("text", [pa.string(), pa.large_string(), pa.string_view()])
def test_text_and_dictionaries_that_change_between_batches_give_the_same_levels(text, levels):
    rng = np.random.default_rng(levels)
    names = np.array([None, *(f"é{'n' * (k % 17)}{k}" for k in range(levels))])
    codes = rng.integers(len(names), size=ROWS)
    y = codes + rng.normal(size=ROWS)
    plain = pa.table({"kind": names[codes], "y": y})
    expected = ridgeback.fit(plain, "y", alpha=1)
    parts = np.split(codes, [1, 30, 333])
    columns = [pa.chunked_array([pa.array([None, *names[part]], text)[1:] for part in parts])]
    for index in INTEGERS:
        chunks = []
        for part in parts:
            order = rng.permutation(len(names))
            values = pa.array(["cut off", *names[order], "unused"], text)[1:]
            indices = pa.array(np.argsort(order)[part], index, mask=(part == 0) & (len(part) > 50))
            chunks.append(pa.DictionaryArray.from_arrays(indices, values))
        columns.append(pa.chunked_array(chunks))
    for column in columns:
        table = pa.table({"kind": column, "y": y})
        assert_same_model(ridgeback.fit(table, "y", alpha=1), expected, table, plain)


def test_every_library_gives_the_same_model_of_a_table_of_many_pieces():
    rng = np.random.default_rng(0)
    rows = 40_000
    frame = pd.DataFrame(
        {
            "size": pd.array(
                np.where(rng.random(rows) < 0.1, None, rng.integers(9, size=rows)), "Int64"
            ),
            "kind": rng.choice(["a", "a name of many letters", None], rows),
            "grade": pd.Categorical(rng.choice(["low", "high"], rows)),
            "flag": rng.random(rows) < 0.3,
            "when": pd.to_datetime(rng.integers(10**9, size=rows), unit="s"),
            "wait": pd.to_timedelta(rng.integers(10**6, size=rows), unit="s"),
        }
    )
    frame["y"] = frame["flag"] + (frame["kind"] == "a") * 2 + rng.normal(size=rows)
    expected = ridgeback.fit(frame, "y", alpha=1)
    assert expected.rows == rows
    assert expected.held_out_mse == pytest.approx(1, abs=0.02)
    tables = [frame.set_axis(rng.permutation(rows)), pl.from_pandas(frame), pa.table(frame)]
    for table in [*tables, duckdb.from_df(frame)]:
        assert_same_model(ridgeback.fit(table, "y", alpha=1), expected, table, frame)


def test_categories_may_be_numbers_dates_and_ranges():
    codes = np.arange(60) % 3
    y = codes**2 + np.sin(np.arange(60))
    expected = ridgeback.fit(
        pa.table({"x": np.array(["a", "b", "c"])[codes], "y": y}), "y", alpha=1
    )
    for x in (codes, codes / 4, pd.to_datetime(codes, unit="D"), pd.cut(codes + 1, [0, 1, 2, 3])):
        found = ridgeback.fit(pd.DataFrame({"x": pd.Categorical(x), "y": y}), "y", alpha=1)
        assert list(found.coefficients.values()) == pytest.approx(
            list(expected.coefficients.values())
        )


@pytest.mark.parametrize("ends", [pa.int16(), pa.int32(), pa.int64()])
def test_runs_are_their_values(ends):
    rng = np.random.default_rng(0)
    codes = np.repeat(rng.integers(4, size=ROWS), rng.integers(1, 9, ROWS))[:ROWS]
    y = codes + rng.normal(size=ROWS)
    for values in ([1.5, None, 4, 2], ["a", "b", None, "c"], [True, None, False, True]):
        x = pa.array(values).take(codes)
        plain = pa.table({"x": x, "y": y})
        table = in_ragged_batches(pa.table({"x": pc.run_end_encode(x, ends), "y": y}), rng)
        found, expected = (ridgeback.fit(t, "y", alpha=1) for t in (table, plain))
        assert_same_model(found, expected, table, plain)


@pytest.mark.parametrize("kind", [pa.ListViewArray, pa.LargeListViewArray])
def test_list_views_are_vectors_in_whatever_order_they_lie(kind):
    rng = np.random.default_rng(0)
    values, starts = rng.normal(size=ROWS), rng.integers(ROWS - 3, size=ROWS)
    views = kind.from_arrays(starts, [3] * ROWS, values, mask=pa.array(starts % 9 == 0))
    y = values[starts + 1] + rng.normal(size=ROWS)
    table = in_ragged_batches(pa.table({"e": views, "y": y}), rng)
    plain = pa.table({"e": views.to_pylist(), "y": y})
    found, expected = (ridgeback.fit(t, "y", alpha=1) for t in (table, plain))
    assert_same_model(found, expected, table, plain)


def test_duckdbs_lossless_booleans_and_sums_are_as_its_usual_ones():
    query = "select i % 3 = 0 flag, (i % 7 - 3)::hugeint n, sin(i) + i % 3 y from range(99) t(i)"
    with duckdb.connect(config={"arrow_lossless_conversion": True}) as connection:
        table, plain = pa.table(connection.sql(query)), pa.table(duckdb.sql(query))
    assert table.schema.field("flag").type == pa.bool8()
    found, expected = (ridgeback.fit(t, "y", alpha=1) for t in (table, plain))
    assert_same_model(found, expected, table, plain)


def test_an_index_is_no_feature_unless_it_is_named():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"row": range(50), "shop": [1, 2] * 25, "x": rng.normal(size=50)})
    frame["y"] = frame.x + rng.normal(size=50)
    for index in (["row"], ["shop", "row"]):
        whole = frame.set_index(index)
        for table in (whole, whole.sample(frac=0.7, random_state=0)):
            assert ridgeback.fit(table, "y").columns == list(whole.columns[:-1])
            assert ridgeback.fit(table, formula="y ~ .").columns == list(whole.columns[:-1])
    assert set(ridgeback.fit(table, "y", features=["x", "shop"]).columns) == {"x", "shop"}
    assert set(ridgeback.fit(table, formula="y ~ x + shop").columns) == {"x", "shop"}


def test_a_stream_is_read_on_its_callers_thread_alone():
    """A connection of sqlite3 refuses every other."""
    rows, threads = 1_000_000, set()
    schema = pa.schema({"x": pa.float64(), "y": pa.float64()})

    def batches(connection):
        for first in range(0, rows, 10_000):
            threads.add(threading.get_ident())
            ((start,),) = connection.execute("select ?", [first])
            x = start + np.arange(10_000.0)
            yield pa.record_batch([x, 2 * x + x % 2], schema)

    with closing(sqlite3.connect(":memory:")) as connection, threadpool_limits(4):
        tables = [pa.RecordBatchReader.from_batches(schema, batches(connection)) for _ in "ab"]
        model = ridgeback.fit(tables[0], "y", alpha=0)
        predictions = model.predict(tables[1])
    assert threads == {threading.get_ident()}
    assert model.rows == rows
    np.testing.assert_allclose(predictions, 2 * np.arange(rows) + 0.5, atol=1e-3)


def test_no_bit_pattern_of_nan_is_anything_but_missing():
    x = np.arange(20.0)
    odd = x.copy()
    odd.view(np.uint64)[:3] = [0x7FFC << 48 | 10**9, 0x7FFE << 48, 2**64 - 1]
    x[:3] = np.nan
    fits = [ridgeback.fit(pa.table({"x": v, "y": np.sin(np.arange(20))}), "y") for v in (x, odd)]
    assert fits[0].coefficients == fits[1].coefficients


def test_what_is_no_table_of_values_is_refused_by_name():
    table = pa.table({"x": [1, 2, 4], "tags": [[1], [], None], "y": [1, 3, 2]})
    with pytest.raises(ValueError, match=r'column 2 \("tags"\).*lists'):
        ridgeback.fit(table, "y")
    assert ridgeback.fit(table, "y", ignore="tags").columns == ["x"]
    with pytest.raises(ValueError, match="not a table"):
        ridgeback.fit(table["x"], "y")


def test_a_stream_that_fails_gives_its_reason():
    batch = pa.record_batch({"x": [1, 2, 4], "y": [1, 3, 2]})

    def batches():
        yield batch
        raise OSError("the disk went away")

    with pytest.raises(ValueError, match="the disk went away"):
        ridgeback.fit(pa.RecordBatchReader.from_batches(batch.schema, batches()), "y")
