"""Targets in a file of their own, columns of vectors and npy output, against scikit-learn."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge, RidgeClassifier

import ridgeback

PLAIN = ["--alpha", 3, "--no-standardize"]


def problem(rows=60, width=5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return X, X @ rng.normal(size=width) + rng.normal(size=rows)


def save(shell, **arrays):
    for name, values in arrays.items():
        np.save(shell.folder / name, values)


def write_feather(table, file):
    with pa.ipc.new_file(str(file), table.schema) as writer:
        writer.write(table)


def lists(X, kind=None):
    return pa.array([None if row is None else list(row) for row in X], kind)


@pytest.mark.parametrize("targets", ["y.npy", "y.csv"])
def test_targets_come_from_their_own_file(shell, targets):
    X, y = problem()
    y[[3, 40]] = np.nan
    save(shell, X=X, y=y)
    shell.table({"rating": y}, "y.csv")
    shell.output("fit", "X.npy", "--target", targets, *PLAIN, "-o", "m.rbm")
    known = ~np.isnan(y)
    expected = Ridge(3).fit(X[known], y[known]).predict(X)
    assert_allclose(shell.predict("m.rbm", "X.npy")[:, 0], expected)
    rmse = np.sqrt(np.nanmean((y - expected) ** 2))
    assert f"{rmse:g}" in shell.output("score", "m.rbm", "X.npy", "--target", targets)


def test_rows_stay_matched_across_pieces_files_and_passes(shell):
    X, y = problem(30_000, 100)
    Y = np.column_stack([y, y[::-1]])
    save(shell, A=X[:7001], B=X[7001:], Y=Y)
    flags = ["--target", "Y.npy", *PLAIN, "--memory", "70MB", "-o", "m.rbm"]
    shell.output("fit", "A.npy", "B.npy", *flags)
    shell.output("predict", "m.rbm", "B.npy", "-o", "P.npy")
    assert_allclose(np.load(shell.folder / "P.npy"), Ridge(3).fit(X, Y).predict(X[7001:]))


def test_text_on_both_sides_keeps_its_rows(shell):
    X, y = problem(width=1)
    kinds = np.array(["p", "q", "r"])[np.arange(60) % 3]
    labels = np.where(y > 0, "up", "down")
    lines = [f"{x},{kind}" for x, kind in zip(X[:, 0], kinds, strict=True)]
    shell.write("x,kind\n" + "\n".join(lines), "X.csv")
    shell.write("x,kind,y\n" + "\n".join(map(",".join, zip(lines, labels, strict=True))))
    save(shell, y=labels)
    apart = shell.fit("X.csv", "--target", "y.npy", "--classify")
    assert apart["targets"] == shell.fit("table.csv", "--target", "y", "--classify")["targets"]


def test_labels_make_a_probe(shell):
    X, y = problem()
    labels = np.array(["low", "mid", "top"])[np.digitize(y, [-1, 1])]
    save(shell, X=X)
    shell.write("\n".join(labels) + "\n", "labels.txt")
    flags = ["--target", "labels.txt", "--classify", *PLAIN, "-o", "m.rbm"]
    shell.output("fit", "X.npy", *flags, "--no-header")
    classes = shell.output("predict", "m.rbm", "X.npy").split()[1:]
    assert classes == list(RidgeClassifier(3).fit(X, labels).predict(X))
    assert "only numbers" in shell.error("predict", "m.rbm", "X.npy", "-o", "P.npy")


def test_a_model_takes_only_vectors_of_its_own_length(shell):
    X, y = problem()
    X[:, [1, 4]] = 0  # The fit leaves these out.
    save(shell, X=X, y=y, longer=np.hstack([X, X]), shorter=X[:, :3])
    shell.output("fit", "X.npy", "--target", "y.npy", *PLAIN, "-o", "m.rbm")
    shell.output("predict", "m.rbm", "X.npy", "-o", "p.npy")
    assert_allclose(np.load(shell.folder / "p.npy"), Ridge(3).fit(X, y).predict(X), strict=True)
    for file in ("longer.npy", "shorter.npy"):
        assert "has 5 features" in shell.error("predict", "m.rbm", file)
    model = ridgeback.fit(pa.table({"e": lists(X), "y": y}), "y")
    with pytest.raises(ValueError, match="its vectors have 10 numbers; give those of 5"):
        model.predict(pa.table({"e": lists(np.hstack([X, X]))}))


def test_a_target_file_must_match_and_is_not_written_over(shell):
    X, y = problem()
    save(shell, X=X, y=y, few=y[:-1], many=np.tile(y, 2))
    assert "59 rows, and X.npy has more" in shell.error("fit", "X.npy", "--target", "few.npy")
    assert "120 rows, and X.npy has 60" in shell.error("fit", "X.npy", "--target", "many.npy")
    shell.error("fit", "X.npy", "--target", "y.npy", "-o", "y.npy")
    assert_allclose(np.load(shell.folder / "y.npy"), y)


KINDS = [pa.list_(pa.float64()), pa.large_list(pa.float32()), pa.list_(pa.float32(), 5)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("write", [pa.parquet.write_table, write_feather])
def test_a_column_of_vectors_is_a_column_for_each_entry(shell, kind, write):
    X, y = problem()
    X = X.astype(np.float32).astype(float)
    write(pa.table({"a": y[::-1], "e": lists(X, kind), "y": y}), shell.folder / "t")
    save(shell, X=X)
    flags = ["t", "--target", "y", *PLAIN]
    found = shell.coefficients(*flags, "--features", "e", "-o", "m.rbm")
    expected = Ridge(3).fit(X, y)
    assert_allclose([found[f"e[{j} of 5]"] for j in range(1, 6)], expected.coef_, rtol=1e-5)
    assert_allclose(shell.predict("m.rbm", "X.npy")[:, 0], expected.predict(X), atol=1e-5)
    assert list(shell.coefficients(*flags, "--ignore", "e")) == ["intercept", "a"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_vectors_survive_slices_batches_and_nulls(kind, seed):
    rng = np.random.default_rng(seed)
    X, y = problem(300, seed=seed)
    X = X.astype(np.float32).astype(float)
    gone = (rng.random(300) < 0.2) | (np.arange(300) < rng.integers(100))
    table = pa.table(
        {"y": y, "e": lists([None if g else x for g, x in zip(gone, X, strict=True)], kind)}
    )
    first = rng.integers(1, 20)
    table = pa.Table.from_batches(table.slice(first).to_batches(rng.integers(1, 200)))
    model = ridgeback.fit(table, "y", alpha=3, standardize=False, missing="drop")
    kept = ~gone & (np.arange(300) >= first)
    assert_allclose(model.coef_, Ridge(3).fit(X[kept], y[kept]).coef_, rtol=1e-4)


def test_vectors_of_unequal_length_are_refused_by_row():
    table = pa.table({"x": [1, 2, 4], "e": [[1.0, 2], [2.0, 1], [3.0]], "y": [1, 3, 2]})
    with pytest.raises(ValueError, match=r'\("e"\): expected lists of 2 .* found 1 in row 3'):
        ridgeback.fit(table, "y")
    assert ridgeback.fit(table, "y", ignore="e").columns == ["x"]
