"""RidgeCV against scikit-learn and refits."""

import warnings

import numpy as np
import pytest
from refitting import assert_close, assert_same_attributes, held_out, problem, solve, weights_for
from sklearn import linear_model
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import make_scorer, r2_score
from sklearn.model_selection import KFold, LeaveOneOut, cross_val_score

from ridgeback import GridEdgeWarning, RidgeCV, _scoring

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
ALPHAS = np.array([30, 0.01, 1000, 0.3, 3, 100, 10])  # In no order, on purpose.


def noisy(rows=40, columns=8, targets=None):
    return problem(rows, columns, targets, noise=6 if targets is None else np.arange(targets) * 5)


@pytest.mark.parametrize("shape", [(40, 8), (12, 30)])
@pytest.mark.parametrize(("targets", "apart"), [(None, False), (1, True), (3, False), (3, True)])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_matches_scikit_learn(shape, targets, apart, weighted, scoring):
    X, y = noisy(*shape, targets)
    weights = weights_for(X) if weighted else None
    settings = {"scoring": scoring, "alpha_per_target": apart, "store_cv_results": True}
    ours = RidgeCV(ALPHAS, **settings).fit(X, y, weights)
    theirs = linear_model.RidgeCV(ALPHAS, **settings).fit(X, y, weights)
    assert_same_attributes(ours, theirs, "alpha_", "cv_results_")
    assert_close(np.squeeze(ours.best_score_), np.squeeze(theirs.best_score_), 1e-7)
    without_rows = RidgeCV(ALPHAS, scoring=scoring, alpha_per_target=apart).fit(X, y, weights)
    assert_same_attributes(without_rows, ours, "alpha_", "best_score_")


@pytest.mark.parametrize("cv", [4, KFold(3, shuffle=True, random_state=0)])
@pytest.mark.parametrize("scoring", [None, "neg_mean_squared_error"])
@pytest.mark.parametrize("weighted", [False, True])
def test_folds_match_scikit_learn(cv, scoring, weighted):
    X, y = noisy()
    weights = weights_for(X) if weighted else None
    ours = RidgeCV(ALPHAS, cv=cv, scoring=scoring).fit(X, y, weights)
    theirs = linear_model.RidgeCV(ALPHAS, cv=cv, scoring=scoring).fit(X, y, weights)
    assert_same_attributes(ours, theirs, "alpha_", "best_score_")


def test_the_curve_and_the_held_out_predictions_are_those_of_refits():
    X, y = noisy(targets=3)
    weights = weights_for(X)
    fitted = RidgeCV(ALPHAS, alpha_per_target=True, store_held_out=True).fit(X, y, weights)
    errors = [np.average((held_out(X, y, a, weights) - y) ** 2, 0, weights) for a in ALPHAS]
    curve = fitted.validation_curve_
    assert_close(curve.scores, errors)
    assert_close(curve.alphas, ALPHAS)
    assert_close(curve.lambdas, ALPHAS / weights.sum())
    assert_close(fitted.lambda_, fitted.alpha_ / weights.sum())
    assert len(set(fitted.alpha_)) > 1
    expected = [held_out(X, y[:, k], alpha, weights) for k, alpha in enumerate(fitted.alpha_)]
    assert_close(fitted.held_out_predictions_.T, expected)


def test_held_out_predictions_are_kept_only_on_request():
    X, y = noisy()
    assert not hasattr(RidgeCV().fit(X, y), "held_out_predictions_")
    fitted = RidgeCV(store_held_out=True).fit(X, y)
    assert_close(fitted.held_out_predictions_, held_out(X, y, fitted.alpha_))


@pytest.mark.parametrize(
    ("settings", "slack"),
    [({}, 1e-6), ({"scoring": "r2"}, 1e-2), ({"cv": 3}, 1e-2)],
)
def test_without_alphas_it_finds_the_optimum_at_any_scale(settings, slack):
    X, y = noisy(30, 15)
    scan = linear_model.RidgeCV(np.logspace(0, 3, 40), **settings).fit(X, y)
    found = RidgeCV(**settings).fit(X, y)
    assert found.best_score_ >= scan.best_score_ - slack * abs(scan.best_score_)
    assert RidgeCV(**settings).fit(X * 1000, y).alpha_ == pytest.approx(found.alpha_ * 1e6, 1e-3)


def test_gcv_replaces_each_leverage_by_their_mean():
    X, y = noisy()
    squares = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2
    freedom = np.array([1 + np.sum(squares / (squares + alpha)) for alpha in ALPHAS])
    training = [np.mean((X @ c + b - y) ** 2) for c, b in (solve(X, y, a) for a in ALPHAS)]
    expected = training / (1 - freedom / len(X)) ** 2
    fitted = RidgeCV(ALPHAS, criterion="gcv").fit(X, y)
    assert_close(fitted.validation_curve_.scores, expected)
    assert fitted.alpha_ == ALPHAS[expected.argmin()]
    assert_close(fitted.degrees_of_freedom_, freedom[expected.argmin()])


def test_evidence_matches_bayesian_ridge():
    X, y = noisy()
    flat = dict.fromkeys(["alpha_1", "alpha_2", "lambda_1", "lambda_2"], 0)
    bayes = linear_model.BayesianRidge(fit_intercept=False, tol=1e-12, **flat).fit(X, y)
    fitted = RidgeCV(criterion="evidence", fit_intercept=False).fit(X, y)
    assert fitted.alpha_ == pytest.approx(bayes.lambda_ / bayes.alpha_, 1e-3)


@pytest.mark.parametrize("cv", [None, 5])
def test_one_standard_error_takes_the_largest_alpha_within_it(cv):
    X, y = noisy()
    alphas = np.logspace(0, 4, 13)
    if cv:
        errors = [-cross_val_score(linear_model.Ridge(alpha), X, y, cv=cv) for alpha in alphas]
    else:
        errors = [(held_out(X, y, alpha) - y) ** 2 for alpha in alphas]
    means = np.mean(errors, axis=1)
    spread = np.std(errors[means.argmin()], ddof=1) / np.sqrt(len(errors[0]))
    chosen = np.flatnonzero(means <= means.min() + spread)[-1]
    fitted = RidgeCV(alphas, cv=cv, one_standard_error=True).fit(X, y)
    assert fitted.alpha_ == alphas[chosen] > alphas[means.argmin()]
    assert_close(fitted.best_score_, -means[chosen])
    assert_close(fitted.validation_curve_.standard_errors[means.argmin()], spread, 0.02)


@pytest.mark.parametrize("settings", [{}, {"scoring": "r2"}, {"cv": 3}])
def test_warns_only_when_the_best_alpha_is_at_an_edge_of_the_grid(settings):
    X, y = noisy()
    with pytest.warns(GridEdgeWarning, match="is 0.01, the largest"):
        RidgeCV([1e-2, 1e-4], **settings).fit(X, y)
    with pytest.warns(GridEdgeWarning, match="is 10000, the smallest"):
        RidgeCV([1e4, 1e6], **settings).fit(X, y)
    with warnings.catch_warnings(action="error"):
        for alphas in (None, [1e-4, 10, 1e6], [0, 1e6], [5.0]):
            RidgeCV(alphas, **settings).fit(X, y)


@pytest.mark.parametrize("classes", [2, 3])
def test_accuracy_on_coin_flips_is_that_of_refits(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 5))
    y = 2.0 * np.eye(classes)[rng.integers(classes, size=80)] - 1

    def accuracy(truth, predictions):
        return np.mean(truth.argmax(axis=1) == predictions.argmax(axis=1))

    fitted = RidgeCV(ALPHAS, scoring=make_scorer(accuracy)).fit(X, y)
    expected = [accuracy(y, held_out(X, y, alpha)) for alpha in ALPHAS]
    assert_close(-fitted.validation_curve_.scores, expected)
    assert fitted.best_score_ == max(expected) < 1 / classes + 0.2


def test_a_zero_weight_gets_the_refits_score():
    X, y = noisy()
    weights = weights_for(X)
    weights[3] = 0
    fitted = RidgeCV(ALPHAS, scoring="r2", store_cv_results=True).fit(X, y, weights)
    refits = np.transpose([held_out(X, y, alpha, weights) for alpha in ALPHAS])
    assert_close(fitted.cv_results_, refits)
    assert_close(fitted.best_score_, max(r2_score(y, p, sample_weight=weights) for p in refits.T))


@pytest.mark.parametrize("alphas", [7.0, [7], (7.0,), np.array([7.0])])
@pytest.mark.parametrize("settings", [{}, {"scoring": "r2"}, {"cv": 3}])
def test_a_grid_of_one_alpha_gives_that_alpha(alphas, settings):
    X, y = noisy()
    fitted = RidgeCV(alphas, **settings).fit(X, y)
    assert fitted.alpha_ == 7
    assert_close(fitted.coef_, solve(X, y, 7)[0])


def test_scoring_in_batches_changes_nothing(monkeypatch):
    X, y = noisy(targets=2)
    whole = RidgeCV(ALPHAS, scoring="r2").fit(X, y).validation_curve_.scores.mean(axis=1)
    monkeypatch.setattr(_scoring, "_BATCH_CELLS", 3 * y.size)
    batched = RidgeCV(ALPHAS, scoring=make_scorer(r2_score)).fit(X, y)
    assert_close(batched.validation_curve_.scores, whole)


def test_folds_of_one_row_have_no_r2_and_are_judged_by_the_squared_error():
    X, y = noisy()
    with pytest.warns(UndefinedMetricWarning, match="squared error"):
        ours = RidgeCV(ALPHAS, cv=LeaveOneOut()).fit(X, y)
    assert_same_attributes(ours, linear_model.RidgeCV(ALPHAS).fit(X, y), "alpha_", "best_score_")
    with pytest.raises(ValueError, match="2 held-out rows"):
        RidgeCV(ALPHAS, cv=LeaveOneOut(), scoring="r2").fit(X, y)
