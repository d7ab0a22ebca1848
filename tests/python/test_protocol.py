"""The estimators stand wherever scikit-learn's do."""

import inspect
import pickle

import numpy as np
import pytest
import sklearn
from refitting import assert_close, assert_same_attributes, problem, weights_for
from sklearn import linear_model
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import LinearRegression, Ridge, RidgeCV

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
NAMES = ["LinearRegression", "Ridge", "RidgeCV"]
ALPHAS = np.logspace(-2, 3, 8)


@parametrize_with_checks(
    [LinearRegression(), Ridge(), RidgeCV(), RidgeCV([0.1, 1, 10], standardize=True)]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", NAMES)
def test_takes_scikit_learns_parameters_with_its_defaults(name):
    ours = inspect.signature(getattr(ridgeback, name)).parameters
    for theirs in inspect.signature(getattr(linear_model, name)).parameters.values():
        assert ours[theirs.name].kind == theirs.kind
        assert ours[theirs.name].default == (None if theirs.name == "alphas" else theirs.default)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("targets", [None, 1, 3])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_has_scikit_learns_attributes_in_its_shapes_and_types(name, targets, fit_intercept, dtype):
    X, y = (array.astype(dtype) for array in problem(targets=targets))
    ours = getattr(ridgeback, name)(fit_intercept=fit_intercept).fit(X, y)
    theirs = getattr(linear_model, name)(fit_intercept=fit_intercept).fit(X, y)
    for attribute in (key for key in vars(theirs) if key.endswith("_") and key != "n_iter_"):
        assert np.shape(getattr(ours, attribute)) == np.shape(getattr(theirs, attribute)), attribute
    assert ours.coef_.dtype == theirs.coef_.dtype
    assert np.asarray(ours.intercept_).dtype == np.asarray(theirs.intercept_).dtype
    assert ours.predict(X).shape == theirs.predict(X).shape
    assert ours.predict(X).dtype == theirs.predict(X).dtype


def test_works_in_a_searched_pipeline():
    X, y = problem(noise=5)
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), ridge), {"ridge__alpha": ALPHAS}).fit(X, y)
        for ridge in (Ridge(), linear_model.Ridge())
    )
    assert_close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert_close(ours.predict(X), theirs.predict(X))


def test_a_pickle_keeps_everything():
    X, y = problem(targets=2)
    fitted = RidgeCV(store_held_out=True).fit(X, y)
    copy = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_equal(vars(copy), vars(fitted))
    np.testing.assert_array_equal(copy.predict(X), fitted.predict(X))


def test_a_refit_drops_what_only_the_last_fit_had():
    X, y = problem()
    estimator = RidgeCV(ALPHAS, store_cv_results=True).fit(X, y)
    assert not hasattr(estimator.set_params(store_cv_results=False).fit(X, y), "cv_results_")


def test_a_failed_fit_leaves_the_last_one():
    X, y = problem()
    estimator = Ridge().fit(X, y)
    before = estimator.predict(X)
    with pytest.raises(ValueError, match="NaN"):
        estimator.fit(X[:, :2] * np.nan, y)
    np.testing.assert_array_equal(estimator.predict(X), before)


def test_predicts_from_coefficients_that_the_user_sets():
    X, y = problem(columns=3)
    estimator = Ridge()
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    estimator.coef_, estimator.intercept_ = [1, 0, 2], 5
    assert_close(estimator.predict(X), X[:, 0] + 2 * X[:, 2] + 5)
    estimator.fit(X, y).coef_[:] = 0
    assert_close(estimator.predict(X), np.full(len(X), estimator.intercept_))
    estimator.coef_, estimator.intercept_ = np.eye(3)[::-1][:2], 1.0
    assert_close(estimator.predict(X), X[:, [2, 1]] + 1)
    estimator.intercept_ = np.zeros(3)
    with pytest.raises(ValueError, match="intercept_ has 3 values"):
        estimator.predict(X)


@pytest.mark.parametrize("cv", [None, GroupKFold(4)])
def test_routes_metadata_to_the_scorer_and_the_splitter(cv):
    X, y = problem(noise=5)
    metadata = {"sample_weight": weights_for(X), "importance": np.linspace(1, 9, len(X))}
    if cv:
        metadata["groups"] = np.arange(len(X)) % 7
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = get_scorer("neg_mean_absolute_error").set_score_request(sample_weight="importance")
        ours = RidgeCV(ALPHAS, scoring=scorer, cv=cv).fit(X, y, **metadata)
        theirs = linear_model.RidgeCV(ALPHAS, scoring=scorer, cv=cv).fit(X, y, **metadata)
    assert_same_attributes(ours, theirs, "alpha_", "best_score_")


@pytest.mark.parametrize("cv", [None, 4])
def test_a_named_scorer_gets_no_weights_that_it_did_not_ask_for(cv, monkeypatch):
    def asking_for_nothing(estimator, scoring):
        """What a name gives up to scikit-learn 1.8. Later it raises an error instead."""
        return get_scorer(scoring).set_score_request(sample_weight=False)

    monkeypatch.setattr("ridgeback._tuned.check_scoring", asking_for_nothing)
    X, y = problem(noise=5)
    with sklearn.config_context(enable_metadata_routing=True):
        ours = RidgeCV(ALPHAS, scoring="r2", cv=cv).fit(X, y, weights_for(X))
        theirs = linear_model.RidgeCV(ALPHAS, scoring=asking_for_nothing(None, "r2"), cv=cv)
        theirs.fit(X, y, weights_for(X))
    assert_same_attributes(ours, theirs, "alpha_", "best_score_")


def test_refuses_metadata_that_nothing_asked_for():
    X, y = problem()
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        RidgeCV().fit(X, y, importance=y)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(TypeError, match="importance"):
            RidgeCV().fit(X, y, importance=y)
        with pytest.raises(UnsetMetadataPassedError):
            RidgeCV(scoring="r2").fit(X, y, sample_weight=weights_for(X))
