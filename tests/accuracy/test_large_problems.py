"""The shortcuts that only large problems take, against NumPy's SVD in double."""

import numpy as np
import pytest
from exact import PROMISE, path, ridge, ridge_cv, svd

ALPHAS = np.logspace(-2, 5, 15)


class Reference:
    def __init__(self, X, y, weights=None):
        self.w = np.ones(len(X)) if weights is None else weights
        X, y, root = X.astype(float), y.astype(float), np.sqrt(self.w)[:, None]
        self.X, self.y = ((a - np.average(a, 0, self.w)) * root for a in (X, y))
        # The centring's null direction is reflected away, lest it mix with weak ones.
        mirror = root + np.linalg.norm(root) * np.eye(len(X), 1)
        mirror *= np.sqrt(2) / np.linalg.norm(mirror)
        u, self.s, self.vt = svd((self.X - mirror @ (mirror.T @ self.X))[1:])
        self.u = np.pad(u, [(1, 0), (0, 0)]) - mirror @ (mirror[1:].T @ u)
        self.c = self.u.T @ self.y

    def coefficient_error(self, model, alpha):
        theta = (self.vt.T @ (self.s[:, None] / (self.s[:, None] ** 2 + alpha) * self.c)).T
        spreads = np.linalg.norm(self.X, axis=0)
        errors = np.linalg.norm((model.coef_ - theta) * spreads, axis=1)
        return (errors / np.linalg.norm(theta * spreads, axis=1)).max()

    def scores(self, alpha, criterion="loo"):
        n, lost = len(self.X), alpha / (self.s**2 + alpha)
        tall = len(self.s) < n - 1
        residuals = tall * (self.y - self.u @ self.c) + self.u @ (lost[:, None] * self.c)
        room = tall * (1 - self.w / self.w.sum() - (self.u**2).sum(axis=1)) + self.u**2 @ lost
        if criterion == "evidence":
            squares = (residuals * self.y).sum(axis=0)
            return squares / self.w.sum() * np.exp(-np.log(lost).sum() / (n - 1))
        room = room.mean() if criterion == "gcv" else room[:, None]
        return ((residuals / room) ** 2).sum(axis=0) / self.w.sum()


def problem(n, d, targets, dtype, order="C", noise=2.0):
    rng = np.random.default_rng([n, d, targets])
    X = rng.normal(size=(n, d)) / np.sqrt(np.arange(1, d + 1))
    X[:, 1:] += X[:, :-1] / 2
    y = X @ rng.normal(size=(d, targets)) + noise * rng.normal(size=(n, targets))
    return np.array(X + 1, dtype, order=order), np.array(y, dtype, order=order), rng


SHAPES = [(30_011, 21, 1), (5003, 130, 3), (2501, 410, 1), (1201, 300, 40), (700, 150, 333)]
SHAPES += [(4001, 9, 200), (421, 1300, 1), (151, 400, 333), (303, 300, 2)]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("variant", ["rows", "columns_and_weights", "outliers", "little_noise"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_the_promise_holds(shape, variant, dtype):
    by_columns = variant == "columns_and_weights"
    noise = 1e-3 if variant == "little_noise" else 2
    X, y, rng = problem(*shape, dtype, "F" if by_columns else "C", noise)
    weights = rng.uniform(0.1, 3, len(X)) if by_columns else None
    if variant == "outliers":
        X[[5, 77]] *= 30
    reference, factored = Reference(X, y, weights), path(X, y, weights)
    for_coefficients, for_validation = PROMISE[X.dtype]
    for model in (ridge(0.5).fit(X, y, weights), factored.fit(0.5)):
        assert reference.coefficient_error(model, 0.5) <= for_coefficients, model.report_
    for criterion in ("loo", "gcv", "evidence"):
        scores = np.array([reference.scores(alpha, criterion) for alpha in ALPHAS])
        np.testing.assert_allclose(
            factored.validate(ALPHAS, criterion).scores, scores, for_validation
        )


@pytest.mark.parametrize("criterion", ["loo", "gcv", "evidence"])
@pytest.mark.parametrize("shape", [(20_000, 30, 2), (600, 200, 70), (150, 400, 3)], ids=str)
def test_the_search_finds_each_targets_optimum(shape, criterion):
    X, y, rng = problem(*shape, np.float64)
    y += rng.normal(size=y.shape) * np.linspace(0, 20, shape[2])
    reference = Reference(X, y)
    model = ridge_cv(criterion=criterion, alpha_per_target=True).fit(X, y)
    scan = np.array([reference.scores(alpha, criterion) for alpha in np.logspace(-3, 7, 101)])
    reached = [reference.scores(alpha, criterion)[k] for k, alpha in enumerate(model.alpha_)]
    assert np.all(reached <= scan.min(axis=0) * (1 + 1e-8))
    np.testing.assert_allclose(-model.best_score_, reached, rtol=1e-8)
    assert reference.coefficient_error(model, model.alpha_) < 1e-10


@pytest.mark.parametrize("shape", [(500, 6, 3), (400, 120, 300), (60, 90, 300)], ids=str)
def test_held_out_predictions_at_a_penalty_for_each_target(shape):
    X, y, _ = problem(*shape, np.float64)
    model = ridge_cv(alpha_per_target=True, store_held_out=True).fit(X, y)
    for row in (0, len(X) - 1):
        refit = ridge(model.alpha_).fit(np.delete(X, row, 0), np.delete(y, row, 0))
        np.testing.assert_allclose(
            model.held_out_predictions_[row], refit.predict(X[[row]])[0], 1e-7
        )


def test_the_standard_error_is_that_of_the_rows_losses():
    X, y, rng = problem(3000, 12, 1, np.float64)
    weights = rng.uniform(0, 2, len(X))
    factored = path(X, y[:, 0], weights)
    losses = (factored.held_out([3]).predictions[:, 0] - y[:, 0]) ** 2
    deviations = weights * (losses - np.average(losses, weights=weights)) / weights.sum()
    expected = np.sqrt((deviations**2).sum() * 3000 / 2999)
    assert factored.validate([3]).standard_errors[0] == pytest.approx(expected, rel=1e-9)
