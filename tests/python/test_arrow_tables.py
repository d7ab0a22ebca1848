"""Arrow's types and layouts, from each library, against the same values as plain doubles."""

from decimal import Decimal
from itertools import pairwise

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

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
