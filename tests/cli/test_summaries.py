"""summarize, merge, and fit on their result: the model of all the rows in one file."""

import json
import struct
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from summary_files import rewrite

import ridgeback


def messy(seed, rows=120):
    """Sorted so that its first rows lack levels, values and variety that later ones have."""
    rng = np.random.default_rng(seed)
    late = np.arange(rows) >= rows // 3
    table = pd.DataFrame(
        {
            "id": np.arange(rows) + 1,
            "name": [f"person {k}" for k in rng.permutation(rows)],
            "area": np.where(rng.random(rows) < 0.1, np.nan, 1e6 + rng.normal(size=rows) + late),
            "late": np.where(late, rng.normal(size=rows), np.nan),
            "step": 1 + 2.5 * late,
            "fixed": 7,
            "blank": np.nan,
            "flag": np.where(rng.random(rows) < 0.3, 1, np.nan),
            "town": np.where(late, rng.choice(["Ash", "Oak", "Elm", ""], rows), "Yew"),
            "pool": np.where(late, rng.choice(["no", "yes"], rows), ""),
            "zip": rng.choice([9, 10, 200], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(400, size=rows), "D"),
            "w": rng.integers(4, size=rows) + (np.arange(rows) < 3),
        }
    )
    table["y"] = 3 * table.late.fillna(1) + (table.town == "Oak") + rng.normal(size=rows)
    table["z"] = table.zip / 50 + rng.normal(size=rows)
    table.loc[[5, 70], "y"] = np.nan
    return table


def summaries(shell, table, ends, *flags):
    """Later parts have their columns in another order."""
    names = []
    for k, (first, end) in enumerate(pairwise([0, *ends, len(table)])):
        part = shell.write(table.iloc[first:end, :: -1 if k else 1].to_csv(index=False), "part.csv")
        names.append(f"{k}.rbs")
        shell.output("summarize", part, *flags, "-o", names[-1])
    return names


def assert_same_model(ours, whole, tolerance=1e-8):
    assert (ours["rows"], ours["rank"]) == (whole["rows"], whole["rank"])
    for key in ("dropped", "left_out", "encoded"):
        assert ours["table"][key] == whole["table"][key]
    for mine, theirs in zip(ours["targets"], whole["targets"], strict=True):
        assert list(mine["coefficients"]) == list(theirs["coefficients"])
        values = [list(target["coefficients"].values()) for target in (mine, theirs)]
        assert_allclose(*values, rtol=tolerance, atol=tolerance)
        for key in ("lambda", "alpha", "degrees_of_freedom"):
            assert_allclose(mine[key], theirs[key], rtol=tolerance)


@pytest.mark.parametrize("seed", range(3))
def test_parts_that_differ_give_the_model_of_the_whole(shell, seed):
    table = messy(seed)
    read = ["--target", "y", "--target", "z", "--categorical", "zip"]
    read += ["--weights", "w"] if seed else []
    parts = summaries(shell, table, [[40], [3, 30, 31 + 9, 115], [20, 40]][seed], *read)
    assert "Rows" in shell.output("merge", *parts[:2], "-o", "first.rbs")
    whole = shell.write(table.to_csv(index=False))
    for flags in (
        ["--lambda", 0],
        ["--alpha", 3, "--no-intercept"],
        ["--lambda", 0.1, "--no-standardize"],
        ["--select", "evidence", "--per-target"],
        ["--select", "gcv"],
    ):
        ours = shell.fit("first.rbs", *parts[2:], *flags, "-o", "ours.rbm")
        expected = shell.fit(whole, *read, *flags, "-o", "whole.rbm")
        assert_same_model(ours, expected, 1e-6 if "--select" in flags else 1e-8)
    assert_allclose(ours["targets"][0]["cv_mse"], expected["targets"][0]["cv_mse"], rtol=1e-8)
    new = shell.write(messy(9).assign(town="unseen").to_csv(index=False), "new.csv")
    assert_allclose(shell.predict("ours.rbm", new), shell.predict("whole.rbm", new), atol=1e-6)
    assert "chosen by GCV" in shell.output("fit", "first.rbs")


def test_incomplete_rows_are_dropped_as_in_one_file(shell):
    table = messy(0).rename(columns={"id": "index"})[["index", "area", "town", "y"]]
    read = ["--target", "y", "--missing", "drop"]
    ours = shell.fit(*summaries(shell, table, [50], *read), "--lambda", 1)
    assert_same_model(ours, shell.fit(shell.write(table.to_csv(index=False)), *read, "--lambda", 1))
    parts = summaries(shell, messy(0)[["step", "late", "y"]], [40], *read)
    assert 'column "late" looked empty' in shell.error("fit", *parts)


@pytest.mark.parametrize(
    ("name", "target"), [("Hitters.csv", "Salary"), ("kc_house_data.csv", "price")]
)
def test_public_tables_in_parts(shell, shared, name, target):
    header, *lines = (shared / "real" / name).read_text().splitlines(keepends=True)
    read = ["--target", target, *(["--categorical", "zipcode"] if target == "price" else [])]
    for k, (first, end) in enumerate(pairwise([0, 20, 200, len(lines)])):
        text = "".join([header, *lines[first:end]])
        shell.output("summarize", "-", *read, "-o", f"{k}.rbs", input=text)
    ours = shell.fit("0.rbs", "1.rbs", "2.rbs", "--lambda", 0.01)
    assert_same_model(ours, shell.fit(shared / "real" / name, *read, "--lambda", 0.01), 1e-7)


def test_names_stay_out_of_a_summary_and_a_category_like_them_is_refused(shell):
    table = pd.DataFrame({"who": [f"person {k % 80}" for k in range(400)], "x": range(400), "y": 1})
    table["y"] = table.x % 7
    parts = summaries(shell, table, [80, 160, 240, 320], "--target", "y")
    assert b"person" not in (shell.folder / parts[0]).read_bytes()
    assert shell.fit(parts[0])["table"]["left_out"] == [
        {"column": "who", "reason": "nearly unique"}
    ]
    assert (
        'about 80 levels\nhint: summarise each file again with --categorical "who"'
        in shell.error("fit", *parts)
    )


def test_python_and_the_command_line_read_each_others_summaries(shell):
    table = messy(0)[["zip", "step", "w", "z"]]
    (first,) = summaries(shell, table[:50], [], "--target", "z")
    X, y = table[["w", "zip", "step"]], table.z
    ridgeback.Summary(X[50:], y[50:]).save(shell.folder / "rest.rbs")
    shell.output("merge", "rest.rbs", first, "-o", "all.rbs")
    expected = linear_model.Ridge(2).fit(X, y).coef_
    (target,) = shell.fit("all.rbs", "--alpha", 2, "--no-standardize", "-o", "m.rbm")["targets"]
    assert_allclose([target["coefficients"][name] for name in X], expected)
    both = ridgeback.Summary.load(shell.folder / "rest.rbs") + ridgeback.Summary.load(
        shell.folder / first
    )
    assert_allclose(ridgeback.Ridge(2).fit(both).coef_, expected)
    ridgeback.Summary(X.to_numpy(), y.to_numpy()).save(shell.folder / "bare.rbs")
    assert "x3" in shell.output("fit", "bare.rbs")
    (encoded,) = summaries(shell, messy(0), [], "--target", "z")
    with pytest.raises(ValueError, match="summarises a table"):
        ridgeback.Summary.load(shell.folder / encoded)


@pytest.mark.parametrize(
    ("second", "flags", "cause"),
    [
        ("a,c,y\n1,2,3\n2,2,5\n", [], 'the column "b" is only in the first'),
        ("a,b,y\n1,x,3\n2,y,5\n", [], '"b" holds numbers in the first and text in the second'),
        ("a,b,y\n1,2024-01-01,3\n", [], "numbers in the first and dates in the second"),
        ("a,b,y,z\n1,2,3,4\n", ["--target", "z"], 'the target "z" is only in the second'),
        ("a,b,y,w\n1,2,3,4\n", ["--weights", "w"], "different values of --weights"),
        ("a,b,y\n1,2,3\n", ["--na", "-9"], "different values of --na"),
    ],
)
def test_summaries_of_other_tables_are_refused(shell, second, flags, cause):
    shell.output("summarize", "-", "--target", "y", "-o", "1.rbs", input="a,b,y\n1,2,3\n4,6,5\n")
    shell.output("summarize", "-", "--target", "y", *flags, "-o", "2.rbs", input=second)
    message = shell.error("merge", "1.rbs", "2.rbs", "-o", "both.rbs")
    assert cause in message
    assert "1.rbs and 2.rbs" in message


def test_what_needs_the_rows_or_would_count_them_twice_is_refused(shell):
    (part,) = summaries(shell, messy(0), [], "--target", "y")
    for arguments, cause in [
        (["fit", part, "--folds", 5], "--folds does not go with a summary"),
        (["fit", part, "--lasso", "--select", "evidence"], "has no spectrum"),
        (["fit", part, "--select", "loo"], "leave-one-out needs the rows"),
        (["fit", part, "--target", "z"], "the summary predicts y"),
        (["fit", part, "part.csv"], "part.csv is not a summary"),
        (["merge", part, f"./{part}", "-o", "twice.rbs"], "given twice"),
        (["merge", part, "-o", part], part),
        (["summarize", part, "--target", "y", "-o", "again.rbs"], "is for merge"),
    ]:
        assert cause in shell.error(*arguments)


def test_a_damaged_description_is_refused_or_fitted(shell):
    first, part = summaries(shell, messy(0), [80], "--target", "y")
    whole, rng = (shell.folder / first).read_bytes(), np.random.default_rng(0)
    end = 8 + struct.unpack("<Q", whole[:8])[0]
    statuses = set()
    for _ in range(40):
        header = json.loads(whole[8:end])
        key = rng.choice(["table", "table_part"])
        described = json.loads(header["__metadata__"][key])
        entry = described["columns"][rng.integers(len(described["columns"]))]
        entry = described if rng.random() < 0.2 else entry
        odd = [0, -1, 1e308, 2**62, "", "empty", "category", "counted", [], [""], None]
        entry[rng.choice(list(entry))] = odd[rng.integers(len(odd))]
        header["__metadata__"][key] = json.dumps(described)
        bad = shell.write(rewrite(header, whole[end:]), "bad.rbs")
        statuses.add(shell.run("fit", bad, part).returncode)
    assert statuses == {0, 1}


def test_a_table_beside_a_summary_is_not_called_damaged(shell):
    table = shell.write("x,y\n1,2\n2,5\n4,6\n")
    shell.output("summarize", table, "--target", "y", "-o", "a.rbs")
    for command in (["fit", "a.rbs", table], ["merge", table, "a.rbs", "-o", "b.rbs"]):
        assert "table.csv is not a summary" in shell.error(*command)


@pytest.mark.parametrize(
    ("rows", "flags"),
    [("", []), ("1,a,1,\n2,b,1,\n", []), (",a,1,3\n4,,1,5\n5,b,1,\n", ["--missing", "drop"])],
)
def test_a_part_without_a_usable_row_merges_as_nothing(shell, rows, flags):
    header, good = "x,town,w,y\n", "1,a,1,2\n2,b,2,5\n4,a,1,6\n3,b,1,9\n7,a,3,8\n"
    flags = ["--target", "y", "--weights", "w", *flags]
    for name, content in {"none": rows, "good": good, "whole": rows + good}.items():
        shell.output("summarize", shell.write(header + content), *flags, "-o", f"{name}.rbs")
    assert "has no rows" in shell.error("fit", "none.rbs", "--target", "y")
    for order in (["none.rbs", "good.rbs"], ["good.rbs", "none.rbs"]):
        shell.output("merge", *order, "-o", "both.rbs")
        assert_same_model(shell.fit("both.rbs"), shell.fit("whole.rbs"))
