"""Large problems with directions near or under the input's rounding, against NumPy's SVD."""

import os
import warnings
from contextlib import nullcontext

import numpy as np
import pytest
from accuracy.test_folds import refit_in_double, splits_of
from accuracy.test_large_problems import Reference
from exact import ON_DEVICE, PROMISE, ridge, ridge_cv, svd

from ridgeback import LinearRegression

SEEDS = int(os.environ.get("RIDGEBACK_TEST_SEEDS", "0"))
KINDS = ["few_strong", "falling", "smooth", "repeats", "normalised"]
SHAPES = [(700, 160), (230, 220), (170, 500), (60, 900)]
ALPHAS = np.logspace(-1, 4, 6)
pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")


def design(kind, n, d, dtype, rng):
    size, noise = min(n, d), rng.normal(size=(n, d))
    weakest = np.finfo(dtype).eps ** rng.uniform(0.5, 1.2)
    if kind == "few_strong":
        strong = noise[:, : size // 4] @ rng.normal(size=(size // 4, d)) / np.sqrt(size // 4)
        return strong + 30 * weakest * noise
    if kind == "falling":
        u, _, vt = svd(noise)
        return u * np.geomspace(1, weakest, size) @ vt * np.sqrt(max(n, d)) * 3
    if kind == "smooth":  # Like spectra, measured at close wavelengths.
        gaps = np.linspace(0, 1, d)[:, None] - np.linspace(0, 1, d)
        return noise @ np.exp(-((gaps * size / rng.uniform(3, 9)) ** 2)) / np.sqrt(d / size * 5)
    if kind == "repeats":
        noise[1:9], noise[:, 1:9] = noise[11:19], noise[:, 11:19] * 3 + 1
        return noise
    return (noise - noise.mean(axis=1, keepdims=True)) / noise.std(axis=1, keepdims=True)


class Case:
    def __init__(self, seed):
        rng = np.random.default_rng(seed)
        (n, d), dtype = SHAPES[seed % 4], [np.float32, np.float64][seed // 20 % 2]
        X = design(KINDS[seed % 5], n, d, dtype, rng)
        if rng.random() < 0.5:
            X = (X + rng.normal(size=d)) * rng.uniform(0.3, 3, d)
        y = X @ rng.normal(size=(d, 2)) / np.sqrt(d) * 3 + rng.normal(size=(n, 2))
        self.X, self.y = X.astype(dtype, order=rng.choice(["C", "F"])), y.astype(dtype)
        self.w = rng.uniform(0.2, 3, n) if rng.random() < 0.3 else None
        self.data = self.X, self.y, self.w
        self.whole, self.cut = Reference(*self.data), Reference(*self.data)
        # No direction that the rank may drop is stronger than this.
        rounding = 2 * np.finfo(dtype).eps + 14 * np.finfo(float).eps
        largest = np.abs(self.X).max(axis=0).mean() * np.sqrt(max(n, d) * self.whole.w.max())
        self.clear = self.whole.s > 3 * rounding * largest
        self.cut.s = np.where(self.clear, self.cut.s, 0)

    def assert_coefficients(self, model, alpha):
        """To the promise, but for what hangs on the directions that may be dropped."""
        cut = self.cut
        model_without = ridge(alpha)
        model_without.coef_ = (
            cut.vt.T @ (cut.s[:, None] / (cut.s[:, None] ** 2 + alpha) * cut.c)
        ).T
        doubt = self.whole.coefficient_error(model_without, alpha)
        error = self.whole.coefficient_error(model, alpha)
        assert error <= PROMISE[self.X.dtype][0] + 2 * doubt, model.report_


@pytest.fixture(scope="module", params=range(max(SEEDS, 40)))
def case(request):
    return Case(request.param)


def test_ridge_at_one_penalty(case):
    for alpha in (0.1, 30):
        case.assert_coefficients(ridge(alpha).fit(*case.data), alpha)


@pytest.mark.parametrize("criterion", ["loo", "gcv", "evidence"])
def test_a_grid_of_penalties(case, criterion):
    model = ridge_cv(alphas=ALPHAS, criterion=criterion).fit(*case.data)
    expected = [case.whole.scores(alpha, criterion) for alpha in ALPHAS]
    np.testing.assert_allclose(model.validation_curve_.scores, expected, PROMISE[case.X.dtype][1])
    case.assert_coefficients(model, model.alpha_)
    kept = case.whole.s**2 / (case.whole.s**2 + model.alpha_)
    np.testing.assert_allclose(model.degrees_of_freedom_, 1 + kept.sum(), PROMISE[case.X.dtype][1])


@pytest.mark.parametrize("with_zero", [False, True])
def test_folds(case, with_zero):
    """A penalty of 0 hides nothing, and sends all the others through the whole spectrum."""
    X, y, w = case.X.astype(float), case.y.astype(float), case.whole.w
    splits, scores = splits_of("shuffled", len(X)), []
    for train, test in splits:
        predict = refit_in_double(X[train], y[train], w[train], False)
        scores.append(
            [np.average((y[test] - predict(X[test], a)) ** 2, 0, w[test]) for a in ALPHAS]
        )
    alphas = [0] * with_zero + list(ALPHAS)
    with warnings.catch_warnings(action="ignore") if with_zero else nullcontext():
        model = ridge_cv(alphas=alphas, cv=splits, scoring="neg_mean_squared_error").fit(*case.data)
    ours = model.validation_curve_.scores[with_zero:]
    np.testing.assert_allclose(ours, np.mean(scores, axis=0), PROMISE[case.X.dtype][1])
    if model.alpha_ > 0:
        case.assert_coefficients(model, model.alpha_)


def test_least_squares_fits_every_clear_direction(case):
    """Weaker directions may be kept or dropped, but must not spoil the others."""
    for estimator in (LinearRegression(**ON_DEVICE), ridge(0)):
        with warnings.catch_warnings(action="ignore"):
            model = estimator.fit(*case.data)
        assert case.clear.sum() <= model.rank_ <= len(case.clear)
        reference = case.whole
        errors = np.linalg.norm(reference.y - reference.X @ model.coef_.T.astype(float), axis=0)
        of_clear = reference.u[:, case.clear] @ reference.c[case.clear]
        least = np.linalg.norm(reference.y - of_clear, axis=0)
        # Rounding the coefficients to their type moves the fit by this much.
        sizes = np.linalg.norm(model.coef_ * np.linalg.norm(reference.X, axis=0), axis=1)
        assert np.all(errors <= 1.02 * least + 4 * np.finfo(case.X.dtype).eps * sizes + 1e-4)


@pytest.mark.filterwarnings("ignore::ridgeback.AccuracyWarning")
def test_unpenalised_terms(case):
    """Against QR on the rows with the penalty's roots appended."""
    reference, (n, d) = case.whole, case.X.shape
    factors = np.where(np.isin(np.arange(d), [0, d // 2, d - 1]), 0, 1.0)
    q = np.linalg.qr(np.vstack([reference.X, np.diag(np.sqrt(3 * factors))]))[0][:n]
    rooms = 1 - reference.w / reference.w.sum() - (q**2).sum(axis=1)
    errors = (reference.y - q @ (q.T @ reference.y)) / rooms[:, None]
    model = ridge_cv(alphas=[3], penalty_factor=factors).fit(*case.data)
    expected = (errors**2).sum(axis=0) / reference.w.sum()
    np.testing.assert_allclose(
        model.validation_curve_.scores[0], expected, PROMISE[case.X.dtype][1]
    )
