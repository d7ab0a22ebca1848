"""RidgeCV's groups, scorers and held-out predictions on folds, against refits."""

import numpy as np
import pytest
from exact import ridge_cv
from refitting import assert_close, held_out, problem, solve, weights_for
from sklearn.metrics import make_scorer, median_absolute_error
from sklearn.model_selection import GroupKFold, KFold, RepeatedKFold, TimeSeriesSplit

from ridgeback import _scoring

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
ALPHAS = np.array([30, 0.01, 1000, 0.3, 3, 100])
X, Y = problem(48, 8, 3, noise=np.array([0.1, 5, 40]))
WEIGHTS = weights_for(X)
GROUPS = np.array(list("abcdefg"))[np.random.default_rng(0).integers(7, size=48)]


def refit(train, test, alpha, y=Y):
    coefficients, intercept = solve(X[train], y[train], alpha, WEIGHTS[train])
    return X[test] @ coefficients + intercept


@pytest.mark.parametrize("cv", [3, GroupKFold(3), RepeatedKFold(n_repeats=2, random_state=0)])
@pytest.mark.parametrize("scoring", [None, "neg_median_absolute_error"])
@pytest.mark.parametrize("apart", [False, True])
def test_held_out_predictions_are_those_of_the_folds_refits(cv, scoring, apart):
    groups = {} if isinstance(cv, RepeatedKFold) else {"groups": GROUPS}
    settings = {"cv": cv, "scoring": scoring, "alpha_per_target": apart}
    fitted = ridge_cv(alphas=ALPHAS, store_held_out=True, **settings).fit(X, Y, WEIGHTS, **groups)
    assert (len(np.unique(fitted.alpha_)) > 1) == apart
    expected = np.zeros(Y.shape)
    for train, test in (GroupKFold(3) if groups else cv).split(X, **groups):
        for k, alpha in enumerate(np.broadcast_to(fitted.alpha_, 3)):
            expected[test, k] += refit(train, test, alpha, Y[:, k]) / (1 if groups else 2)
    assert_close(fitted.held_out_predictions_, expected)


@pytest.mark.parametrize("cautious", [False, True])
def test_any_scorer_chooses_for_each_target(cautious, monkeypatch):
    monkeypatch.setattr(_scoring, "_BATCH_CELLS", 4 * Y.size)
    scorer = make_scorer(median_absolute_error, greater_is_better=False)
    settings = {"scoring": scorer, "alpha_per_target": True, "one_standard_error": cautious}
    fitted = ridge_cv(alphas=ALPHAS, cv=4, **settings).fit(X, Y, WEIGHTS)

    def errors(train, test):
        options = {"multioutput": "raw_values", "sample_weight": WEIGHTS[test]}
        return [median_absolute_error(Y[test], refit(train, test, a), **options) for a in ALPHAS]

    by_fold = np.array([errors(*split) for split in KFold(4).split(X)])
    means, spreads = by_fold.mean(axis=0), by_fold.std(axis=0, ddof=1) / 2
    assert_close(fitted.validation_curve_.scores, means)
    assert_close(fitted.validation_curve_.standard_errors, spreads)
    for k, best in enumerate(means.argmin(axis=0)):
        limit = means[best, k] + cautious * spreads[best, k]
        assert fitted.alpha_[k] == ALPHAS[means[:, k] <= limit].max()


def test_a_plain_function_scores_without_weights_and_says_so():
    def worst(estimator, rows, y):
        return -np.abs(estimator.predict(rows) - y).max()

    with pytest.warns(UserWarning, match="takes no sample_weight"):
        fitted = ridge_cv(alphas=[3.0], cv=2, scoring=worst).fit(X, Y, WEIGHTS)
    errors = [np.abs(refit(*split, 3.0) - Y[split[1]]).max() for split in KFold(2).split(X)]
    assert fitted.best_score_ == pytest.approx(-np.mean(errors))


def test_rows_that_no_fold_tests_are_announced():
    with pytest.warns(UserWarning, match="No fold tests 12 row"):
        fitted = ridge_cv(cv=TimeSeriesSplit(3), store_held_out=True).fit(X, Y[:, 0])
    np.testing.assert_array_equal(np.isnan(fitted.held_out_predictions_), np.arange(48) < 12)


def test_leave_one_out_scores_by_correlation_for_each_target():
    fitted = ridge_cv(alphas=ALPHAS, scoring="correlation", alpha_per_target=True).fit(X, Y)
    expected = [np.diag(np.corrcoef(held_out(X, Y, alpha).T, Y.T), 3) for alpha in ALPHAS]
    assert_close(-fitted.validation_curve_.scores, expected)
    assert_close(fitted.best_score_, np.max(expected, axis=0))


@pytest.mark.parametrize("scoring", [None, "neg_median_absolute_error"])
@pytest.mark.parametrize(
    ("cv", "metadata", "message"),
    [
        (49, {}, r"more folds \(49\) than rows \(48\)"),
        (8, {"groups": GROUPS}, "greater than the number of groups: 7"),
        (None, {"groups": GROUPS}, "set cv"),
        ([(np.arange(48), [])], {}, "fold 1 of 1 has no test rows"),
        ([([0, 1], [2, 48])], {}, "names row 48"),
        ([], {}, "no folds"),
    ],
)
def test_bad_folds_are_named(cv, metadata, message, scoring):
    with pytest.raises(ValueError, match=message):
        ridge_cv(cv=cv, scoring=scoring).fit(X, Y, **metadata)
