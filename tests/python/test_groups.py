"""A penalty for each group, against dense algebra and a general optimiser."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from refitting import assert_close, weights_for
from scipy import optimize, sparse
from sklearn.base import clone

import ridgeback
from ridgeback import Ridge, RidgeCV
from ridgeback.features import Splines

# On wide data a search may end before it settles. These tests measure how near it came.
may_not_settle = pytest.mark.filterwarnings("ignore:the evidence was still rising")


def grouped(rows, sizes, strengths, targets=None, seed=0):
    """Groups with the given numbers of columns, shuffled, and deviations of their coefficients."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = rng.normal(size=(rows, len(labels))) + 0.5 * rng.normal(size=(rows, 1)) + 3
    shape = () if targets is None else (targets,)
    theta = (rng.normal(size=(*shape, len(labels))) * np.asarray(strengths)[..., labels]).T
    return X, X @ theta + rng.normal(size=(rows, *shape)) + 10, labels


class Dense:
    """The weighted rows, with the intercept and the unpenalised columns projected out."""

    def __init__(self, X, y, w=None, factors=None, fit_intercept=True):
        self.factors = np.ones(X.shape[1]) if factors is None else np.asarray(factors, float)
        root = np.sqrt(np.ones(len(X)) if w is None else w)[:, None]
        X, y, root = (a[root[:, 0] > 0] for a in (X * root, y.reshape(len(X), -1) * root, root))
        self.free = np.column_stack([root[:, :fit_intercept], X[:, self.factors == 0]])
        others = np.linalg.qr(self.free, "complete")[0][:, self.free.shape[1] :]
        self.X, self.y, self.weight = others.T @ X, others.T @ y, np.sum(root**2)
        self.whole = X, y

    def at(self, alphas, targets=slice(None)):
        """For a penalty for each column: coefficients, each column's df, and evidence scores."""
        variances = 1 / np.where(
            self.factors > 0, alphas * np.maximum(self.factors, 1e-300), np.inf
        )
        y, rows = self.y[:, targets], len(self.X)
        covariance = np.eye(rows) + self.X * variances @ self.X.T
        dual, whitened = np.linalg.solve(covariance, y), np.linalg.solve(covariance, self.X)
        theta = variances[:, None] * (self.X.T @ dual)
        rest = np.linalg.lstsq(self.free, self.whole[1][:, targets] - self.whole[0] @ theta)[0]
        theta[self.factors == 0] = rest[len(rest) - np.sum(self.factors == 0) :]
        size = np.exp(np.linalg.slogdet(covariance)[1] / rows) / self.weight
        return theta, variances * np.sum(self.X * whitened, axis=0), np.sum(y * dual, 0) * size


def assert_is_the_fit_at_its_penalties(model, dense, tolerance=1e-8, targets=None):
    alphas, groups = np.atleast_2d(model.group_alphas_), model.feature_groups_
    for k in targets or range(len(alphas)):
        some = slice(None) if len(alphas) == 1 else slice(k, k + 1)
        theta, df, scores = dense.at(alphas[k, groups], some)
        assert_close(np.atleast_2d(model.coef_)[some], theta.T, tolerance)
        ours = np.atleast_2d(model.group_degrees_of_freedom_)[k]
        assert_allclose(ours, np.bincount(groups, df), atol=5e-3)
        total = np.ravel(model.degrees_of_freedom_)[k]
        assert_allclose(total, ours.sum() + dense.free.shape[1])
        assert_allclose(-np.ravel(model.best_score_)[k], np.exp(np.log(scores).mean()), 1e-4)


@pytest.mark.parametrize("seed", range(24))
@may_not_settle
def test_no_nearby_penalties_have_more_evidence(seed):
    rng = np.random.default_rng(seed)
    rows, sizes = [(80, [4, 9, 6]), (40, [15, 20, 12]), (35, [70, 3, 50])][seed % 3]
    X, y, labels = grouped(rows, sizes, [0.3, 1, 0], [None, 3, 90, None][seed % 4], seed)
    w = [None, weights_for(X), rng.integers(0, 9, rows)][rng.integers(3)]
    factors = rng.uniform(0.5, 2, len(labels)) * (np.arange(len(labels)) > 1)
    settings = {"penalty_factor": factors if rng.random() < 0.4 else None}
    settings["fit_intercept"] = rng.random() < 0.8
    dtype = np.float32 if rng.random() < 0.25 else np.float64
    X, y = X.astype(dtype), y.astype(dtype)
    model = RidgeCV(feature_groups=labels, **settings).fit(X, y, w)
    X, y = X.astype(float), y.astype(float)
    dense = Dense(X, y, w, settings["penalty_factor"], settings["fit_intercept"])
    assert_is_the_fit_at_its_penalties(model, dense, 1e-4 if dtype == np.float32 else 1e-8)
    if settings["fit_intercept"]:
        assert_allclose(np.average(y - model.predict(X), 0, w), 0, atol=1e-3)

    def score(logs):
        return np.log(dense.at(np.exp(logs)[model.feature_groups_])[2]).mean()

    start = np.log(np.clip(model.group_alphas_, 1e-6, 1e6))
    best = optimize.minimize(score, start, bounds=[(-14, 25)] * 3).fun
    assert np.log(-model.best_score_) <= best + 1e-3


@pytest.mark.parametrize("shape", [(200, 12), (30, 80)], ids=str)
def test_one_group_is_plain_ridge_by_the_evidence(shape):
    X, y, labels = grouped(shape[0], [shape[1]], [0.1])
    ours = RidgeCV(feature_groups=labels, standardize=True).fit(X, y)
    plain = RidgeCV(criterion="evidence", standardize=True).fit(X, y)
    assert_allclose([ours.alpha_, ours.lambda_], [plain.alpha_, plain.lambda_], 5e-3)
    assert_allclose(ours.best_score_, plain.best_score_, 1e-7)


def test_a_useless_group_shrinks_to_nothing_whatever_the_units():
    X, y, labels = grouped(300, [5, 8, 20], [1, 0.2, 0])
    useful = np.column_stack([np.ones(300), X[:, labels < 2], y])
    X[:, labels == 2] -= useful @ np.linalg.lstsq(useful, X[:, labels == 2])[0]
    model = RidgeCV(feature_groups=labels).fit(X, y)
    useless = model.group_names_.index(2)
    assert (model.group_alphas_[useless], model.group_degrees_of_freedom_[useless]) == (np.inf, 0)
    assert not model.coef_[labels == 2].any()
    units = np.array([1e6, 1e-5, 1])
    rescaled = clone(model).fit(X * units[labels], y)
    assert_allclose(rescaled.coef_ * units[labels], model.coef_, 1e-6)


@pytest.mark.parametrize("rows", [40, 200])
def test_each_of_a_few_targets_gets_the_fit_that_it_would_alone(rows):
    X, y, labels = grouped(rows, [20, 30, 10], np.eye(3)[[0, 1, 2, 0]] / 2, 4)
    y[:, 3] = 7
    model = RidgeCV(feature_groups=labels, alpha_per_target=True).fit(X, y)
    for k in range(3):
        alone = RidgeCV(feature_groups=labels).fit(X, y[:, k])
        assert_allclose(model.group_alphas_[k], alone.group_alphas_, 1e-5)
        assert_close(model.predict(X)[:, k], alone.predict(X), 1e-6)
    assert np.isinf(model.group_alphas_[3]).all()
    assert_allclose(model.predict(X)[:, 3], 7)


@pytest.mark.parametrize(("rows", "sizes"), [(260, [50, 70, 30]), (130, [150, 40, 90])], ids=str)
@may_not_settle
def test_many_targets_come_near_their_own_optima(rows, sizes):
    rng = np.random.default_rng(1)
    strengths = rng.uniform(0.05, 0.4, (600, 3)) * (rng.random((600, 3)) < 0.5)
    X, y, labels = grouped(rows, sizes, strengths, 600)
    w, factors = weights_for(X), 1.0 * (np.arange(len(labels)) > 0)
    settings = {"feature_groups": labels, "alpha_per_target": True, "penalty_factor": factors}
    model = RidgeCV(**settings).fit(X, y, w)
    assert_is_the_fit_at_its_penalties(model, Dense(X, y, w, factors), targets=range(0, 600, 40))
    alone = RidgeCV(**settings).fit(X, y[:, :20], w)
    lost_log_evidence = rows / 2 * np.log(model.best_score_[:20] / alone.best_score_)
    plain = RidgeCV(criterion="evidence", alpha_per_target=True, penalty_factor=factors)
    at_stake = rows / 2 * np.log(plain.fit(X, y[:, :20], w).best_score_ / alone.best_score_)
    assert 0 < lost_log_evidence.mean() < 0.1 * at_stake.mean()


@pytest.mark.parametrize("noise", [0, 1e-6])
@pytest.mark.parametrize("rows", [15, 100])
def test_exact_fits_and_dependent_or_constant_columns(noise, rows):
    X, y, labels = grouped(rows, [4, 4, 2, 12], [1, 1, 0, 0])
    X[:, labels == 2] = 5
    first, second = np.flatnonzero(labels == 0)[:2]
    X[:, second] = X[:, first]
    y = X[:, labels < 2].sum(axis=1) + noise * y
    model = RidgeCV(feature_groups=labels).fit(X, y)
    assert_close(model.predict(X), y, 1e-5)
    assert_allclose(model.coef_[first], model.coef_[second], 1e-4)
    assert model.group_alphas_[model.group_names_.index(2)] == np.inf


@pytest.mark.parametrize("rows", [30, 300])
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_input_gives_the_dense_answer(rows, kind):
    X, y, labels = grouped(rows, [20, 25], [1, 0.2], 2)
    X[X < 3.5] = 0
    ours, dense = (RidgeCV(feature_groups=labels).fit(rows, y) for rows in (kind(X), X))
    assert_close(ours.coef_, dense.coef_, 1e-6)


def test_every_way_to_name_the_groups():
    X, y, _ = grouped(60, [5], [1])
    frame = pd.DataFrame(X, columns=list("abcde"))
    expected = RidgeCV(feature_groups=[7, 7, 3, 3, 3]).fit(X, y)
    assert expected.group_names_ == [7, 3]
    for groups in (
        np.array(["u", "u", "v", "v", "v"]),
        pd.Series([1.5, 1.5, 2, 2, 2]),
        [[0, 1], [2, 3, -1]],
        [slice(2), range(2, 5)],
        {"u": ["b", "a"], "v": frame.columns[2:]},
        {"u": np.arange(5) < 2, "v": {"c", "d", 4}},
    ):
        model = clone(RidgeCV(feature_groups=groups)).fit(frame, y)
        assert_allclose(model.group_alphas_, expected.group_alphas_)
        assert_array_equal(model.feature_groups_, [0, 0, 1, 1, 1])


def test_the_terms_of_a_feature_map_are_grouped():
    X, y, _ = grouped(200, [2], [1])
    model = RidgeCV(features=Splines(), feature_groups=np.repeat([0, 1], 7)).fit(X, y)
    assert_is_the_fit_at_its_penalties(model, Dense(model.terms(X), y), 1e-7)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"feature_groups": [0, 1]}, "2 labels for 3 columns"),
        ({"feature_groups": [0, np.nan, 1]}, "nan for column 1"),
        ({"feature_groups": [0, pd.NA, 1]}, "NA> for column 1"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "column 1 in both 0 and 1"),
        ({"feature_groups": {"u": [0, 2]}}, r"leaves out 1 column\(s\): \[1\]"),
        (
            {"feature_groups": {"u": [0, 1, "age"]}},
            "group 'u' .* column 'age'",
        ),
        ({"feature_groups": 3}, "feature_groups is 3"),
        ({"feature_groups": [0, 0, 1], "cv": 5, "alphas": [1]}, r"take \['alphas'\]"),
    ],
)
def test_bad_groups_are_refused(settings, message):
    X, y, _ = grouped(20, [3], [1])
    with pytest.raises((ValueError, TypeError), match=message):
        RidgeCV(**settings).fit(X, y)


@pytest.mark.parametrize("apart", [False, True])
def test_saving_keeps_the_groups(tmp_path, apart):
    X, y, labels = grouped(50, [3, 4, 9], [1, 0.3, 0], 2)
    names = np.array(["sight", "sound", "smell"])[labels]
    model = RidgeCV(feature_groups=names, alpha_per_target=apart).fit(X, y)
    model.save(file := tmp_path / "model.rbm")
    for loaded in (ridgeback.load(file), RidgeCV.load(file), pickle.loads(pickle.dumps(model))):
        assert loaded.group_names_ == model.group_names_
        for name in ("group_alphas_", "group_degrees_of_freedom_", "feature_groups_", "coef_"):
            assert_array_equal(getattr(loaded, name), getattr(model, name))
        assert_array_equal(clone(loaded).fit(X, y).coef_, model.coef_)
    assert_array_equal(Ridge.load(file).predict(X), model.predict(X))


def test_inference_describes_the_fit_with_the_groups_penalties():
    X, y, labels = grouped(80, [3, 4, 9], [1, 0.3, 0], seed=2)
    model = RidgeCV(feature_groups=labels).fit(X, y)
    alphas = model.group_alphas_[model.feature_groups_]
    kept = np.isfinite(alphas)
    plain = Ridge(1, penalty_factor=alphas[kept]).fit(X[:, kept], y).inference(X[:, kept], y)
    assert_allclose(model.inference(X, y).residual_deviation, plain.residual_deviation, 1e-6)


def test_the_examples_in_the_manual_run():
    page = (Path(__file__).resolve().parents[2] / "docs/groups.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
