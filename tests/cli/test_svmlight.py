"""svmlight files, which are a table when they have few features and a sparse matrix otherwise."""

import gzip
import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import Ridge, RidgeClassifier


def problem(rows, columns, density, seed=0):
    rng = np.random.default_rng(seed)
    X = sparse.random(rows, columns, density, format="csr", rng=rng)
    return X, X @ rng.normal(size=columns) + 0.1 * rng.normal(size=rows)


def dump(shell, X, y, name="data", **options):
    dump_svmlight_file(X, y, str(shell.folder / name), **options)
    return name


@pytest.mark.parametrize("zero_based", [True, False])
def test_it_gives_the_result_of_csv(shell, zero_based):
    X, y = problem(20_000, 6, 0.5)
    dump(shell, X, y, zero_based=zero_based, comment="made up", query_id=np.arange(len(y)) // 9)
    names = [f"f{j + (not zero_based)}" for j in range(6)]
    table = shell.table({"label": y, **dict(zip(names, X.toarray().T, strict=True))})
    expected = shell.coefficients(table, "--target", "label")
    assert shell.coefficients("data") == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("columns", [20, 900, 3_000_000])
def test_features_are_known_by_their_indices_and_unseen_ones_count_for_nothing(shell, columns):
    X, y = problem(400, columns, 5 / columns)
    fit = [dump(shell, X[:300], y[:300]), "--alpha", 2, "--no-standardize"]
    shell.output("fit", *fit, "-o", "model")
    dense = X[:, np.unique(X.indices)].toarray()
    expected = Ridge(2).fit(dense[:300], y[:300]).predict(dense[300:])
    test = dump(shell, X[300:], y[300:], "test")
    assert shell.predict("model", test)[:, 0] == pytest.approx(expected, abs=1e-6)
    (score,) = json.loads(shell.output("score", "model", test, "--json"))["scores"]
    assert score["mse"] == pytest.approx(np.mean((expected - y[300:]) ** 2), rel=1e-6)
    lone = shell.predict("model", shell.write("0 999999999999:1\n0\n", "lone"))
    assert lone[:, 0] == pytest.approx([shell.coefficients(*fit)["intercept"]] * 2)


def test_the_sparse_and_the_dense_route_agree(shell):
    X, y = problem(700, 400, 0.02)
    y[[3, 500]] = 12345
    common = ["data", "--weights", "f400", "--folds", 3, "--lambda", "0.01,0.1"]
    dump(shell, sparse.hstack([X, 1 + np.arange(700)[:, None] % 3], "csr"), y)
    shell.write((shell.folder / "data").read_text().replace("\n12345 ", "\nnan "), "data")
    chosen = ",".join(f"f{j}" for j in range(1, 400))
    expected = shell.coefficients(*common, "--features", chosen)
    assert shell.coefficients(*common, "--ignore", "f0") == pytest.approx(expected, abs=1e-8)


def test_sparse_rows_are_classified(shell):
    X, y = problem(300, 600, 0.02)
    labels = np.where(y > 0, 1, -1)
    dump(shell, X, labels)
    shell.output("fit", "data", "--classify", "--alpha", 5, "--no-standardize", "-o", "model")
    expected = RidgeClassifier(5).fit(X.toarray(), labels).predict(X.toarray())
    text = shell.output("predict", "model", "data")
    assert [int(line.strip("'")) for line in text.split()[1:]] == expected.tolist()


def test_many_features_are_tuned_without_being_made_dense(shell):
    X, y = problem(4000, 100_000, 5e-5)
    result = shell.fit(dump(shell, X, y), "--memory", "150MB")
    assert len(result["targets"][0]["coefficients"]) == len(np.unique(X.indices))
    assert "--memory" in shell.error("fit", "data", "--memory", "45MB")


def test_rare_features_are_not_scaled_up(shell):
    X, y = problem(100, 2000, 0.003)
    job = [dump(shell, X, y), "--alpha", 1]
    assert shell.coefficients(*job) == shell.coefficients(*job, "--no-standardize")
    assert "none is standardised" in shell.run("fit", *job).stderr


def test_files_may_be_several_compressed_piped_and_untidy(shell):
    tidy = shell.write("1 1:2 3:1\n2 2:1\n-3\n4 1:1 2:5\n2.5 3:-1\n", "tidy")
    first = shell.write(gzip.compress(b"\xef\xbb\xbf+1\t3:1  1:2e0 # a:b\r\n\r\n"), "first.gz")
    last = shell.write("# c\n4 qid:1 1:1. 2:+5\n3:7\n2.5 3:-1", "last")
    found = shell.coefficients(first, "-", last, "--lambda", 1, input="2 2:1\n-3\n")
    assert found == shell.coefficients(tidy, "--lambda", 1)


def test_a_line_may_be_longer_than_a_block(shell):
    X, y = problem(5, 40_000, 0.9)
    shell.output("fit", dump(shell, X, y), "--alpha", 1, "--no-standardize", "-o", "model")
    expected = Ridge(1).fit(X.toarray(), y).predict(X.toarray())
    assert shell.predict("model", "data")[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("1 2:x", 'expected index:value, found "2:x"'),
        ("1 -2:1", 'expected index:value, found "-2:1"'),
        ("1 2:inf", 'expected index:value, found "2:inf"'),
        ("1 2:", 'expected index:value, found "2:"'),
        (f"1 {10**20}:1", "expected index:value"),
        ("1 5:1 2:1 5:2", "the index 5 comes twice"),
        ("1,2 3:1", 'expected a number as the label, found "1,2"'),
    ],
)
def test_the_first_fault_is_named_by_its_line(shell, line, reason):
    text = "1 1:0.25 2:1\n\n" * 30_000 + line + "\n" + "1 1:2\n" * 90_000 + "oops\n"
    assert f"data, line 60001: {reason}" in shell.error("fit", shell.write(text, "data"))
