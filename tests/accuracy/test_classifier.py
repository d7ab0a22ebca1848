"""The classifiers against refits, scikit-learn and known probabilities."""

import numpy as np
import pytest
from exact import ON_DEVICE
from refitting import assert_close, assert_same_attributes, held_out, solve, weights_for
from scipy import sparse
from scipy.special import softmax
from sklearn import linear_model
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold

from ridgeback import RidgeClassifier, RidgeClassifierCV

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
ALPHAS = np.array([30, 0.01, 1000, 0.3, 3, 100])


def blobs(rows, columns, shares, spread=1.0, seed=0):
    """Gaussian classes with one covariance, and each row's true probabilities."""
    rng = np.random.default_rng(seed)
    centres = spread * rng.normal(size=(len(shares), columns)) / np.sqrt(columns)
    y = rng.choice(len(shares), rows, p=np.divide(shares, np.sum(shares)))
    X = centres[y] + rng.normal(size=(rows, columns))
    return X, y, softmax(X @ centres.T - (centres**2).sum(axis=1) / 2 + np.log(shares), axis=1)


def coded(y):
    targets = 2.0 * np.eye(y.max() + 1)[y] - 1
    return targets[:, 1] if y.max() == 1 else targets


def decided(scores):
    return (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)


@pytest.mark.parametrize("shape", [(90, 6), (30, 50)])
@pytest.mark.parametrize("shares", [(1, 2), (1, 2, 3)])
@pytest.mark.parametrize("class_weight", [None, "balanced", {0: 3.0}])
@pytest.mark.parametrize("cv", ["fixed", None, 3])
def test_matches_scikit_learn(shape, shares, class_weight, cv):
    X, y, _ = blobs(*shape, shares, spread=2)
    weights = weights_for(X) if class_weight else None
    name, settings = "RidgeClassifier", {"alpha": 3.0}
    if cv != "fixed":
        name, settings = "RidgeClassifierCV", {"alphas": ALPHAS, "cv": cv}
    theirs = getattr(linear_model, name)(class_weight=class_weight, **settings).fit(X, y, weights)
    kind = RidgeClassifier if cv == "fixed" else RidgeClassifierCV
    ours = kind(class_weight=class_weight, **settings, **ON_DEVICE).fit(X, y, weights)
    if cv != "fixed":
        assert_close(ours.best_score_, theirs.best_score_)
    if cv == 3 and ours.alpha_ != theirs.alpha_:  # Accuracies tie, up to rounding.
        tied = ours.validation_curve_.scores[theirs.alpha_ == ALPHAS]
        assert -tied.mean() == pytest.approx(ours.best_score_, abs=1e-12)
        return
    assert_same_attributes(ours, theirs, "classes_")
    assert_close(ours.decision_function(X), theirs.decision_function(X))
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy"])
def test_leave_one_out_accuracy_on_coin_flips_is_that_of_refits(classes, scoring):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(80, 5)), rng.integers(classes, size=80)
    fitted = RidgeClassifierCV(ALPHAS, scoring=scoring, store_held_out=True, **ON_DEVICE).fit(X, y)
    refits = {alpha: held_out(X, coded(y), alpha) for alpha in ALPHAS}
    judge = balanced_accuracy_score if scoring != "accuracy" else lambda y, p: np.mean(y == p)
    expected = [judge(y, decided(scores)) for scores in refits.values()]
    assert_close(-fitted.validation_curve_.scores.reshape(len(ALPHAS), -1)[:, 0], expected)
    assert fitted.best_score_ == pytest.approx(max(expected))
    assert fitted.best_score_ < 1 / classes + 0.15
    assert_close(fitted.held_out_scores_, refits[fitted.alpha_])


def test_a_scorer_of_scores_sees_those_of_the_folds_refits():
    X, y, _ = blobs(90, 6, (1, 2))
    labels = np.array(["no", "yes"])[y]
    settings = {"scoring": "roc_auc", "cv": KFold(3), "store_held_out": True}
    fitted = RidgeClassifierCV(ALPHAS, **settings, **ON_DEVICE).fit(X, labels)
    areas = []
    for train, test in KFold(3).split(X):
        coefficients, intercept = solve(X[train], coded(y)[train], fitted.alpha_)
        assert_close(fitted.held_out_scores_[test], X[test] @ coefficients + intercept)
        areas.append(roc_auc_score(y[test], X[test] @ coefficients))
    assert fitted.best_score_ == pytest.approx(np.mean(areas))


@pytest.mark.parametrize("shares", [(1, 1), (9, 1), (1, 1, 1, 1), (6, 3, 1), (30, 20, 1)])
@pytest.mark.parametrize("cv", [None, 5])
def test_probabilities_are_near_the_true_ones(shares, cv):
    X, y, truth = blobs(8000, 8, shares, spread=0.8)
    fitted = RidgeClassifierCV(ALPHAS, cv=cv, **ON_DEVICE).fit(X[:4000], y[:4000])
    probabilities = fitted.predict_proba(X[4000:])
    assert_close(probabilities.sum(axis=1), np.ones(4000), 1e-14)
    # Logistic regression is the true model here, so its error is that of sampling alone.
    logistic = linear_model.LogisticRegression().fit(X[:4000], y[:4000]).predict_proba(X[4000:])
    ours, least = (np.abs(each - truth[4000:]).mean() for each in (probabilities, logistic))
    assert ours < least + 0.02
    assert np.abs(probabilities.mean(axis=0) - logistic.mean(axis=0)).max() < 0.015


@pytest.mark.parametrize("cv", [None, 5])
@pytest.mark.parametrize("kind", ["two classes", "four classes", "several labels"])
def test_a_rare_class_is_probable_where_it_is_common(kind, cv):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 4))
    truth = 1 / (1 + np.exp(9 - 5 * X[:, 0]))  # About 4% of all rows.
    is_rare = rng.uniform(size=len(X)) < truth
    others = (X[:, 1:] + rng.gumbel(size=(len(X), 3))).argmax(axis=1)
    y = {
        "two classes": 1 * is_rare,
        "four classes": np.where(is_rare, 3, others),
        "several labels": 1 * np.column_stack([others == 0, is_rare]),
    }[kind]
    fitted = RidgeClassifierCV([1.0], cv=cv, **ON_DEVICE).fit(X[:6000], y[:6000])
    found, truth = fitted.predict_proba(X[6000:])[:, -1], truth[6000:]
    for low, high in [(0, 0.05), (0.05, 0.6), (0.6, 1)]:
        region = (low <= truth) & (truth < high)
        assert found[region].mean() == pytest.approx(truth[region].mean(), abs=0.06 * high + 0.002)
    peer = linear_model.RidgeClassifier(1.0).fit(X[:6000], y[:6000])
    np.testing.assert_array_equal(fitted.predict(X), peer.predict(X))


def test_a_rare_class_with_a_sharp_border():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 3))
    inside = X[:, 0] > 1.7
    y = rng.uniform(size=5000) < np.where(inside, 0.86, 0.002)
    found = RidgeClassifierCV(**ON_DEVICE).fit(X, y).predict_proba(X)[:, 1]
    assert found[inside].mean() == pytest.approx(0.86, abs=0.12)
    assert found[~inside].mean() < 0.01


def test_one_wild_row_does_not_spoil_the_probabilities():
    X, y, truth = blobs(2000, 3, (4, 1), spread=2)
    wild = np.column_stack([X, np.random.default_rng(1).normal(size=2000)])
    wild[0, 3] = 1e7
    fitted = RidgeClassifierCV([1.0], **ON_DEVICE).fit(wild, y)
    assert np.abs(fitted.predict_proba(wild) - truth).mean() < 0.03


def test_an_interpolating_fit_of_noise_is_not_confident():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 400)), rng.integers(2, size=120)
    fitted = RidgeClassifier(1e-3, probability=True, **ON_DEVICE).fit(X, y)
    assert fitted.score(X, y) == 1
    assert np.abs(fitted.predict_proba(rng.normal(size=(200, 400))) - 0.5).mean() < 0.1


def test_separable_classes_get_probabilities_short_of_certainty():
    X, y, _ = blobs(200, 3, (1, 1, 1), spread=60)
    own = RidgeClassifierCV(**ON_DEVICE).fit(X, y).predict_proba(X)[np.arange(200), y]
    assert np.mean(own) == pytest.approx(201 / 203, abs=2e-3)  # Laplace's rule.


def test_thinning_many_rows_keeps_the_share_of_a_rare_class():
    X, y, _ = blobs(120_000, 2, (199, 1), spread=0.5)
    fitted = RidgeClassifierCV([1.0], **ON_DEVICE).fit(X.astype(np.float32), y)
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.03)


@pytest.mark.parametrize("cv", [None, 3])
def test_several_labels_a_row(cv):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 4))
    truth = 1 / (1 + np.exp(-X @ rng.normal(size=(4, 3)) - [0, 1, -1]))
    Y = (rng.uniform(size=truth.shape) < truth).astype(int)
    settings = {"alphas": [1.0, 1e4], "cv": cv, "class_weight": None if cv else "balanced"}
    ours = RidgeClassifierCV(**settings, **ON_DEVICE).fit(X, sparse.csr_array(Y))
    theirs = linear_model.RidgeClassifierCV(**settings).fit(X, Y)
    assert_same_attributes(ours, theirs, "alpha_", "best_score_", "classes_")
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    if cv:
        assert np.abs(ours.predict_proba(X) - truth).mean() < 0.03


@pytest.mark.parametrize("cv", [None, 3])
def test_sparse_and_float_input_give_the_dense_answer(cv):
    X, y, _ = blobs(150, 10, (1, 2, 3), spread=2)
    X[np.abs(X) < 1] = 0
    model = RidgeClassifierCV([3.0], cv=cv, **ON_DEVICE)
    expected = model.fit(X, y).predict_proba(X)
    for other, tolerance in ((sparse.csr_array(X), 1e-7), (X.astype(np.float32), 1e-4)):
        assert_close(model.fit(other, y).predict_proba(other), expected, tolerance)


@pytest.mark.skipif(not ON_DEVICE, reason="RIDGEBACK_TEST_DEVICE=cuda is not set")
@pytest.mark.parametrize("library", ["torch", "cupy"])
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("settings", [{}, {"cv": 3}, {"cv": 3, "scoring": "f1_macro"}])
def test_arrays_on_a_card_give_results_there(library, classes, settings):
    module = pytest.importorskip(library)
    move = module.asarray if library == "cupy" else lambda a: module.as_tensor(a, device="cuda")
    X, y, _ = blobs(300, 10, [1] * classes, spread=2)
    weights = weights_for(X)
    expected = RidgeClassifierCV([3.0], **settings).fit(X, y, weights)
    fitted = RidgeClassifierCV([3.0], **settings).fit(move(X), move(y), move(weights))
    assert fitted.report_.device == "cuda"
    assert fitted.score(move(X), move(y)) == expected.score(X, y)
    assert fitted.predict(move(X)).dtype == move(y).dtype
    for method in ("decision_function", "predict", "predict_proba"):
        result = getattr(fitted, method)(move(X))
        assert result.device == move(X).device
        assert_close(result.tolist(), getattr(expected, method)(X), 1e-7)
