"""Parquet, Feather and npy: each gives the result of the same table as CSV, or a clear error."""

import datetime as dt
import gzip
import os
import subprocess
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


def houses(rows=300, seed=0):
    rng = np.random.default_rng(seed)
    area = rng.normal(100, 20, rows).round(3)
    town = rng.integers(4, size=rows)
    table = pd.DataFrame(
        {
            "area": np.where(rng.random(rows) < 0.1, np.nan, area),
            "rooms": rng.integers(1, 9, rows),
            "town": np.array(["Århus", "a <long> & odd name", "Köln", None])[town],
            "garden": rng.random(rows) < 0.4,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
        }
    )
    return table.assign(price=(area + 9 * town + rng.normal(size=rows)).round(4))


def arrow_writer(new, **options):
    def write(frame, file):
        table = pa.table(frame)
        with new(file, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
            writer.write_table(table, max_chunksize=len(frame) // 7)

    return write


def write_records(frame, file):
    records = frame.fillna({"town": ""}).to_records(index=False, column_dtypes={"town": "U20"})
    with open(file, "wb") as stream:
        np.save(stream, records)


WRITERS = {
    "parquet": lambda frame, file: frame.to_parquet(file, row_group_size=len(frame) // 3 + 1),
    "parquet with an index": lambda frame, file: (
        frame.set_axis(frame.index[::-1].values ** 2)
        .astype({"town": "category"})
        .to_parquet(file, compression="zstd")
    ),
    "parquet of polars": lambda frame, file: pl.from_pandas(frame).write_parquet(file),
    "parquet with a named index": lambda frame, file: frame.set_axis(
        pd.Index(frame.index.values**2, name="row")
    ).to_parquet(file),
    "parquet of duckdb": lambda frame, file: duckdb.from_df(frame).query(
        "t", f"copy t to '{file}' (format parquet, parquet_version v2)"
    ),
    "feather": arrow_writer(pa.ipc.new_file),
    "feather in lz4": arrow_writer(pa.ipc.new_file, compression="lz4"),
    "feather of polars": lambda frame, file: pl.from_pandas(frame).write_ipc(file),
    "feather stream": arrow_writer(pa.ipc.new_stream, compression="zstd"),
    "npy": write_records,
    "xlsx": lambda frame, file: frame.to_excel(file, engine="openpyxl"),
}


@pytest.mark.parametrize("form", WRITERS)
def test_a_format_gives_the_result_of_csv_whatever_the_file_is_called(shell, form):
    houses().to_csv(shell.folder / "table.csv", index=False)
    WRITERS[form](houses(), shell.folder / "table.xlsx")
    (shell.folder / "table.xlsx").rename(shell.folder / "data")
    expected = shell.coefficients("table.csv", "--target", "price", "-o", "model")
    assert shell.coefficients("data", "--target", "price") == pytest.approx(expected, rel=1e-9)
    assert shell.predict("model", "data") == pytest.approx(shell.predict("model", "table.csv"))


def test_formats_may_be_mixed_compressed_and_piped(shell):
    table = houses()
    table.to_csv(shell.folder / "table.csv", index=False)
    shell.write(gzip.compress(table[:100].to_parquet(index=False)), "first.parquet.gz")
    write_records(table[200:].iloc[:, ::-1], shell.folder / "last.npy")
    table[100:200].reset_index(drop=True).to_feather(shell.folder / "middle")
    with subprocess.Popen(["cat", shell.folder / "middle"], stdout=subprocess.PIPE) as cat:
        files = ["first.parquet.gz", "-", "last.npy"]
        found = shell.coefficients(*files, "--target", "price", input=None, stdin=cat.stdout)
    assert found == pytest.approx(shell.coefficients("table.csv", "--target", "price"), rel=1e-9)


@pytest.mark.parametrize("form", ["parquet", "feather in lz4", "feather stream", "npy", "xlsx"])
def test_a_damaged_file_is_an_error_or_a_table_and_never_a_crash(shell, form):
    WRITERS[form](houses(40), shell.folder / "table.xlsx")
    whole = (shell.folder / "table.xlsx").read_bytes()
    for size in (9, len(whole) // 2, len(whole) - 9):
        message = shell.error("fit", shell.write(whole[:size], "cut"), "--target", "price")
        assert "cut short" in message
    rng = np.random.default_rng(1)
    for _ in range(int(os.environ.get("RIDGEBACK_TEST_SEEDS", 6))):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(8, len(whole), 3)] = rng.choice([0, 127, 255, rng.integers(256)], 3)
        result = shell.run("fit", shell.write(damaged.tobytes(), "damaged"), "--target", "price")
        assert result.returncode == 0 or (result.returncode == 1 and "error: " in result.stderr)


@pytest.mark.parametrize("form", ["parquet", "feather", "feather stream", "rows", "columns"])
def test_a_file_beyond_the_memory_is_read_again_to_the_same_result(shell, form):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(150_000, 40)).astype(np.float32)
    values[:, -1] += values[:, :5].sum(axis=1)
    if form in WRITERS:
        frame = (
            pd.DataFrame(values).add_prefix("x").assign(kind=rng.choice(["a", "b"], len(values)))
        )
        WRITERS[form](frame, shell.folder / "data.npy")
    else:
        np.save(shell.folder / "data.npy", values if form == "rows" else np.asfortranarray(values))
    job = ["data.npy", "--target", 40, "--threads", 2]
    found = shell.coefficients(*job, "--memory", "130MB" if form in WRITERS else "80MB")
    assert found == pytest.approx(shell.coefficients(*job), abs=1e-6)


@pytest.mark.parametrize("write", [pq.write_table, lambda t, f: pl.from_arrow(t).write_ipc(f)])
def test_values_of_arrow_types_arrive_exactly(shell, write):
    columns = {
        "id": (pa.array([2**64 - 1, None], pa.uint64()), ("18446744073709551615", "")),
        "money": (pa.array([Decimal("0.05"), Decimal(10**30)]), ("0.05", f"{10**30}.00")),
        "day": (pa.array([dt.date(1, 1, 1), dt.date(1969, 12, 31)]), ("0001-01-01", "1969-12-31")),
        "moment": (
            pa.array([-1, 0], pa.timestamp("us", "Asia/Tokyo")),
            ("1969-12-31 23:59:59.999999+00:00", "1970-01-01 00:00:00+00:00"),
        ),
        "time": (pa.array([dt.time(1, 0, 1, 500_000), None]), ("01:00:01.500", "")),
        "span": (pa.array([dt.timedelta(days=-1), dt.timedelta()]), ("-86400", "0")),
        "nothing": (pa.nulls(2), ("", "")),
    }
    table = pa.table({"x": [1.0, 2.0]} | {name: array for name, (array, _) in columns.items()})
    write(table, shell.folder / "data")
    assert shell.cells("data", columns) == {name: texts for name, (_, texts) in columns.items()}


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_short_text_may_be_delta_encoded(shell, encoding):
    kinds = tuple("aab" * 200)
    table = pa.table({"x": np.arange(600.0), "kind": kinds})
    options = {"use_dictionary": False, "column_encoding": {"kind": encoding}}
    pq.write_table(table, shell.folder / "data", **options)
    assert shell.cells("data", ["kind"]) == {"kind": kinds}


def test_a_stream_needs_no_end_marker(shell):
    WRITERS["feather stream"](houses(), shell.folder / "whole")
    bare = shell.write((shell.folder / "whole").read_bytes()[:-8], "bare")
    assert shell.coefficients(bare, "--target", "price") == shell.coefficients(
        "whole", "--target", "price"
    )
    for file in ("whole", bare):
        notes = shell.run("fit", file, "--target", "price").stderr
        assert ("no end marker" in notes) == (file == bare)


def test_runs_views_and_wide_booleans_are_read_from_files(shell):
    columns = {
        "x": [1.0, 2, 3],
        "kind": pa.RunEndEncodedArray.from_arrays([2, 3], ["a", None]),
        "flag": pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, -3, None], pa.int8())),
        "e": pa.array([[1.0], [2], [3]], pa.list_view(pa.float64())),
    }
    table = pa.table(columns)
    with pa.ipc.new_file(shell.folder / "data", table.schema) as writer:
        writer.write_table(table)
    assert shell.cells("data", ["kind", "flag", "e"]) == {
        "kind": ("a", "a", ""),
        "flag": ("false", "true", ""),
        "e": ("1", "2", "3"),
    }


PARTITIONED = {
    "pandas": lambda frame, folder, by: frame.to_parquet(folder, partition_cols=by),
    "polars": lambda frame, folder, by: pl.from_pandas(frame).write_parquet(
        folder, partition_by=by
    ),
    "duckdb": lambda frame, folder, by: duckdb.from_df(frame).write_parquet(
        str(folder), partition_by=by
    ),
}


@pytest.mark.parametrize("writer", PARTITIONED)
def test_partitions_keep_the_columns_in_their_folders_names(shell, writer):
    table = houses().replace({"Köln": "a/b=c%"}).assign(rooms=lambda frame: frame.rooms % 3)
    table.to_csv(shell.folder / "table.csv", index=False)
    PARTITIONED[writer](table, shell.folder / "data", ["town", "garden", "rooms"])
    expected = shell.coefficients("table.csv", "--target", "price", "-o", "model")
    files = sorted(shell.folder.glob("data/**/*.parquet"))
    for given in (["data"], files):
        assert shell.coefficients(*given, "--target", "price") == pytest.approx(expected, rel=1e-9)
    predictions = shell.predict("model", "data")
    assert np.sort(predictions, 0) == pytest.approx(np.sort(shell.predict("model", "table.csv"), 0))
    first = shell.predict("model", files[0])
    assert first == pytest.approx(predictions[: len(first)])

    (shell.folder / "data" / "_delta_log").mkdir()
    assert "Delta Lake" in shell.error("fit", "data", "--target", "price")


def test_a_folder_that_all_files_share_is_no_column(shell):
    (shell.folder / "seed=1").mkdir()
    file = shell.write("x,y\n1,2\n2,4\n4,8\n", "seed=1/a.csv")
    found = shell.coefficients(file, "--target", "y", "--no-intercept", "--lambda", 0)
    assert found == pytest.approx({"intercept": 0, "x": 2})


def test_an_index_is_no_column_of_joined_files_or_of_a_file_of_targets(shell):
    table = houses().rename_axis("row")
    table.to_parquet(shell.folder / "all")
    expected = pytest.approx(shell.coefficients("all", "--target", "price"), rel=1e-9)
    table[:100].to_parquet(shell.folder / "range")
    table[100:].sample(frac=1, random_state=0).to_parquet(shell.folder / "shuffled")
    for files in (["range", "shuffled"], ["shuffled", "range"]):
        assert shell.coefficients(*files, "--target", "price") == expected
    table = table.sample(frac=1, random_state=0)
    table.drop(columns="price").to_parquet(shell.folder / "x")
    table[["price"]].to_parquet(shell.folder / "y.parquet")
    assert shell.coefficients("x", "--target", "y.parquet") == expected


def test_a_nested_column_is_an_error_only_if_it_is_wanted(shell):
    table = pa.table(houses()).add_column(1, "owner", pa.array([{"a": 1, "b": [2]}] * 300))
    pq.write_table(table, shell.folder / "data")
    pq.write_table(table.drop_columns("owner"), shell.folder / "flat")
    message = shell.error("fit", "data", "--target", "price")
    assert 'column 2 ("owner")' in message
    assert "--ignore owner" in message
    found = shell.coefficients("data", "--target", "price", "--ignore", "owner")
    assert found == shell.coefficients("flat", "--target", "price")


def test_an_infinity_is_refused_by_row_and_column(shell):
    table = houses()
    table.loc[211, "area"] = -np.inf
    table.to_parquet(shell.folder / "data", row_group_size=50)
    message = shell.error("fit", "data", "--target", "price")
    assert 'data, row 212, column 1 ("area")' in message


@pytest.mark.parametrize("dtype", ["<f8", ">f8", ">f4", "<f2", "i1", ">u2", "<i4", ">i8", "<u8"])
def test_an_array_of_any_numbers_in_either_order_gives_the_result_of_csv(shell, dtype):
    values = np.random.default_rng(3).uniform(0 if "u" in dtype else -99, 99, (70, 4)).astype(dtype)
    np.savetxt(shell.folder / "table.csv", values.astype(float), delimiter=",")
    expected = shell.coefficients("table.csv", "--target", 3, "--lambda", 0.1)
    for order in "CF":
        np.save(shell.folder / "data.npy", np.asarray(values, order=order))
        found = shell.coefficients("data.npy", "--target", 3, "--lambda", 0.1)
        assert found == pytest.approx(expected, rel=1e-5 if dtype[1:] in ("f2", "f4") else 1e-12)


def test_records_may_be_padded_and_hold_dates_and_text(shell):
    fields = [("b", "?"), ("x", ">f8"), ("é", ">U2"), ("s", "S3"), ("月", "M8[M]"), ("t", "m8[m]")]
    rows = [(True, 1, "é😀", b"ab", "1969-11", 2), (False, 2, "", b"", "NaT", "NaT")]
    with pytest.warns(UserWarning, match="format 3.0"):
        np.save(shell.folder / "data.npy", np.array(rows, np.dtype(fields, align=True)))
    assert shell.cells("data.npy", ["b", "é", "s", "月", "t"]) == {
        "b": ("true", "false"),
        "é": ("é😀", ""),
        "s": ("ab", ""),
        "月": ("1969-11-01", ""),
        "t": ("120", ""),
    }


def test_a_field_goes_by_its_name_whatever_its_title(shell):
    names = ["x", "b", "c\t\u200b'"]
    kind = np.dtype({"names": names, "formats": ["f8"] * 3, "titles": ["X, (m", (1, "a)"), None]})
    np.save(shell.folder / "data.npy", np.array([(1, 2, 3)], kind))
    assert shell.cells("data.npy", names) == dict(zip(names, zip("123"), strict=True))


@pytest.mark.parametrize(
    ("descr", "shape", "reason"),
    [
        ("'|O'", "(4, 2)", "pickled"),
        ("'<c16'", "(2, 2)", '"<c16"'),
        ("'<f8'", "(2, 2, 2)", "3 dimensions"),
        ("'<f8'", "(3, 2)", "should have 3 rows"),
        ("'<f8'", f"({2**61 + 4}, 2)", "but has 64 bytes"),
        ("'<f8'", f"(0, {2**61})", "limit"),
        ("'<f8'", f"({2**62}, 0)", "no columns"),
        ("'<f8'", "(-4, -2)", "expected a count"),
        ("[('a', '<f8', (2,))]", "(4,)", "several values a row"),
    ],
)
def test_no_size_or_type_in_an_arrays_header_is_trusted(shell, descr, shape, reason):
    header = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    content = b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header + bytes(64)
    assert reason in shell.error("fit", shell.write(content, "data.npy"), "--target", 1)
