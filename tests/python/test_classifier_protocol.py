"""The classifiers stand wherever scikit-learn's do, with labels of any type."""

import inspect
import pickle
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from refitting import assert_close, problem
from sklearn import linear_model
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import ridgeback
from ridgeback import RidgeClassifier, RidgeClassifierCV

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
X, Y = problem(60, 4, 3)
NUMBERS = (Y - Y.mean(axis=0)).argmax(axis=1)
LABELS = {
    "text": np.array(["pear", "=apple", "fig"])[NUMBERS],
    "integer": np.array([7, -2, 40])[NUMBERS],
    "real": np.array([7.0, -2.0, 40.0])[NUMBERS],
    "boolean": NUMBERS == 1,
    "category": pd.Series(np.array(["b", "a", "c"])[NUMBERS], dtype="category"),
    "several": (Y.mean(axis=0) < Y).astype(int),
}


@parametrize_with_checks([RidgeClassifier(), RidgeClassifierCV()])
def test_estimator_checks(estimator, check):
    if check.func.__name__ == "check_classifiers_train":
        # It takes the most probable class to be the predicted one, which a rare class need not be.
        estimator = clone(estimator).set_params(probability=False)
    check(estimator)


@pytest.mark.parametrize("name", ["RidgeClassifier", "RidgeClassifierCV"])
@pytest.mark.parametrize("kind", ["text", "boolean", "several"])
def test_has_scikit_learns_parameters_and_attributes(name, kind):
    ours, theirs = getattr(ridgeback, name), getattr(linear_model, name)
    for parameter in inspect.signature(theirs).parameters.values():
        own = inspect.signature(ours).parameters[parameter.name]
        assert own == parameter.replace(annotation=own.annotation) or own.name == "alphas"
    settings = {"alphas": [1, 10], "store_cv_results": True} if name.endswith("CV") else {}
    ours, theirs = (each(**settings).fit(X, LABELS[kind]) for each in (ours, theirs))
    for key in vars(theirs).keys() - {"n_iter_", "solver_", "classes_"}:
        if key.endswith("_"):
            assert_close(getattr(ours, key), getattr(theirs, key))


@pytest.mark.parametrize("kind", LABELS)
def test_labels_keep_their_type_through_a_file_and_a_pickle(kind, tmp_path):
    fitted = RidgeClassifierCV([1.0]).fit(X, LABELS[kind])
    expected = linear_model.RidgeClassifier().fit(X, LABELS[kind]).predict(X).tolist()
    fitted.save(tmp_path / "model.rbm")
    for model in (
        fitted,
        ridgeback.load(tmp_path / "model.rbm"),
        pickle.loads(pickle.dumps(fitted)),
    ):
        assert repr(model.predict(X).tolist()) == repr(expected)
        np.testing.assert_array_equal(model.predict_proba(X), fitted.predict_proba(X))


def test_probabilities_are_there_only_if_calibrated(tmp_path):
    plain = RidgeClassifier().fit(X, NUMBERS)
    plain.save(tmp_path / "model.rbm")
    assert not hasattr(plain, "predict_proba")
    assert not hasattr(RidgeClassifier.load(tmp_path / "model.rbm"), "predict_proba")
    tuned = RidgeClassifierCV([1.0]).fit(X, NUMBERS)
    plain.set_params(probability=True).fit(X, NUMBERS)
    assert_close(plain.predict_proba(X), tuned.predict_proba(X))


def test_an_iterating_fit_is_calibrated_on_folds():
    direct = RidgeClassifier(probability=True).fit(X, NUMBERS).predict_proba(X)
    iterated = RidgeClassifier(probability=True, solver="cg", tol=1e-10).fit(X, NUMBERS)
    assert 1e-6 < np.abs(iterated.predict_proba(X) - direct).mean() < 0.05


def test_a_scorer_of_probabilities_rejects_a_penalty_that_leaves_no_signal():
    fitted = RidgeClassifierCV([1e9, 1.0], scoring="neg_log_loss").fit(X, LABELS["text"])
    assert fitted.alpha_ == 1
    assert fitted.validation_curve_.scores[0] == pytest.approx(np.log(3), abs=0.15)


@pytest.mark.parametrize("kind", [RidgeClassifier, RidgeClassifierCV])
@pytest.mark.parametrize(
    ("settings", "y", "weights", "message"),
    [
        ({}, ["cat"] * 60, None, 'only one class: every row has the label "cat"'),
        ({}, NUMBERS, NUMBERS == 2, 'one class: every row with weight has the label "2"'),
        ({}, Y[:, 0], None, "Unknown label type"),
        ({}, ["a", "b", None] * 20, None, r"y\[2\] is None"),
        ({}, [0, 1, np.nan] * 20, None, r"y\[2\] is nan"),
        ({}, pa.array(["a", "b", None] * 20), None, r"y\[2\] is None"),
        ({}, pa.array([True, False, None] * 20), None, r"y\[2\] is None"),
        ({}, pa.array([0, 1, None] * 20), None, r"y\[2\] is nan"),
        ({}, [], None, "0 sample"),
        ({"class_weight": {"a": 2}}, NUMBERS, None, r"names \['a'\], which y does not have"),
        ({"class_weight": {1: -2}}, NUMBERS, None, 'weight of class "1" is -2'),
        ({"class_weight": "even"}, NUMBERS, None, "'class_weight' parameter"),
        ({"class_weight": {1: 2}}, LABELS["several"], None, "weigh the rows instead"),
    ],
)
def test_bad_input_is_named(kind, settings, y, weights, message):
    with pytest.raises(ValueError, match=message):
        kind(**settings).fit(X, y, weights)


@pytest.mark.parametrize("kind", ["text", "boolean", "category"])
def test_arrow_labels_and_groups_that_dlpack_cannot_describe(kind):
    labels, groups = np.asarray(LABELS[kind]), np.array(list("uvwxyz") * 10)
    expected = RidgeClassifierCV(cv=3).fit(X, labels, groups=groups)
    fitted = RidgeClassifierCV(cv=3).fit(X, pa.array(LABELS[kind]), groups=pa.array(groups))
    np.testing.assert_array_equal(fitted.predict_proba(X), expected.predict_proba(X))
    assert fitted.score(X, pa.array(LABELS[kind])) == expected.score(X, labels)


@pytest.mark.parametrize("y", [np.arange(60), np.arange(60.0), np.arange(60).astype(str)])
def test_one_row_a_class_draws_no_warning(y):
    with warnings.catch_warnings(action="ignore"):  # Some versions of scikit-learn do warn.
        expected = linear_model.RidgeClassifier().fit(X, y).coef_
    assert_close(RidgeClassifier().fit(X, y).coef_, expected)


def test_classes_too_many_for_the_memory_are_named():
    rows = 2_000_000
    with pytest.raises(ValueError, match=r"1000000 classes in 2000000 rows would need 16 TB"):
        RidgeClassifier().fit(np.broadcast_to(1.0, (rows, 1)), np.arange(rows) // 2)


def test_a_regression_does_not_load_as_a_classifier(tmp_path):
    ridgeback.Ridge().fit(X, Y).save(tmp_path / "model.rbm")
    with pytest.raises(ValueError, match="holds a regression"):
        RidgeClassifier.load(tmp_path / "model.rbm")
