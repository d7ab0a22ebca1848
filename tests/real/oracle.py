"""Ridge regression on real data, in as many bits as its conditioning asks for."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from exact import dead_columns
from flint import arb, arb_mat, ctx, nmod_mat

PRIME = 2_147_483_629
VANISHING = 1e-45  # Of the least eigenvalue. Least squares of least norm is ridge in the limit.


def rank_threshold(dtype):
    return 2 * float(np.finfo(dtype).eps) + 14 * np.finfo(float).eps


def typical_size(X):
    sizes = np.abs(X).max(axis=0)
    return np.median(sizes[sizes > 0]) if sizes.any() else 0.0


def exact_rank(X):
    """Modulo a large prime, which is too low with a chance of about 1e-9."""
    fractions, exponents = np.frexp(X)
    powers, places = np.unique(exponents, return_inverse=True)
    powers = np.array([pow(2, int(power), PRIME) for power in powers])
    residues = np.ldexp(fractions, 53).astype(np.int64) % PRIME * powers[places] % PRIME
    return nmod_mat(residues.tolist(), PRIME).rank()


def nudged(X, dtype):
    """Moves each entry that may have been rounded by about its rounding. Equal ones stay equal."""
    X = X.astype(float)
    bits = np.abs(X).astype(dtype).view(f"u{np.dtype(dtype).itemsize}")
    steps = (bits % 64 > 0) * np.where(bits % 7 % 2, 1, -1)
    return X * (1 + steps * max(float(np.finfo(dtype).eps) / 4, 2.0**-52))


def matrix(values):
    return arb_mat(np.asarray(values).tolist())


def entries(a):
    return np.fromiter(a.entries(), object).reshape(a.nrows(), a.ncols())


def floats(a):
    return np.array(a.entries(), float).reshape(a.nrows(), a.ncols())


def solve(a, b):
    return a.solve(b, algorithm="approx")


def projected(Z, combinations):
    """On the span of these combinations of its columns."""
    basis = Z * matrix(combinations.T)
    return basis * solve(basis.transpose() * basis, basis.transpose() * Z)


class Fit(NamedTuple):
    coefficients: np.ndarray  # Features × targets.
    intercepts: np.ndarray
    fitted: np.ndarray


class Oracle:
    """Solves the normal equations, or their dual, on Z = √w (X − means) / √penalties.

    Dead columns count as 0. Directions that are not exactly null, but whose singular value is
    under `threshold`, are projected out. That leaves every exact dependence as it is.
    """

    def __init__(
        self, X, Y, weights, threshold, fit_intercept=True, standardize=False, penalty_factor=1.0
    ):
        self.weights = np.ones(len(X)) if weights is None else np.asarray(weights, float)
        self.used, self.threshold = self.weights > 0, threshold
        self.fit_intercept, self.known = bool(fit_intercept), {}
        self.dead = dead_columns(X, self.weights, fit_intercept, standardize) & (penalty_factor > 0)
        self.X, self.Y = np.asarray(X, float), np.asarray(Y, float).reshape(len(X), -1)
        self.w = self.weights[self.used]
        self.shares = self.w / self.w.sum()
        X = self.X[self.used]
        self.dead |= ~X.any(axis=0)
        X = X * ~(self.dead | np.isinf(penalty_factor))
        shifted = (X - X[0]).astype(np.longdouble)
        centred = shifted - self.shares @ shifted
        deviations, lengths = (np.sqrt(self.shares @ a**2).astype(float) for a in (centred, X))
        varies = deviations > threshold * lengths
        self.lengths = np.where(lengths > 0, lengths, 1)
        self.spreads = deviations if fit_intercept else lengths
        self.scales = np.where(varies, deviations, self.lengths) if standardize else varies**0.0
        # Unpenalised terms that depend on each other take the least norm in their own scales.
        free = np.where(self.spreads > 0, self.spreads, 1) ** 2 * 1e-42
        factors = np.where(np.isinf(penalty_factor), 1, penalty_factor)
        self.penalties = np.where(factors > 0, factors * self.scales**2, free)

        scaled = (centred.astype(float) if fit_intercept else X) / self.lengths
        _, values, directions = np.linalg.svd(np.sqrt(self.shares)[:, None] * scaled, False)
        full = exact_rank(np.c_[X, np.full(len(X), self.fit_intercept)]) - self.fit_intercept
        self.rank = min(full, int((values > threshold).sum())) if threshold else full
        self.is_truncated = self.rank < full or bool((~varies & (deviations > 0)).any())
        self.kept = directions[: self.rank] / self.lengths if self.rank < full else None
        self.free = np.flatnonzero(np.broadcast_to(factors == 0, len(lengths)))
        _, own, turns = np.linalg.svd(np.sqrt(self.shares)[:, None] * scaled[:, self.free], False)
        self.kept_free = turns[own > threshold] / self.lengths[self.free]
        self.terms = np.where(varies, X, X[0]) if fit_intercept else X
        self.least = max(values[self.rank - 1], 1e-20) if self.rank else 1.0
        sizes = (self.w.sum() * self.lengths**2 / self.penalties)[lengths > 0]
        self.trace, self.vanishing = sizes.sum(), VANISHING * self.least**2 * min(sizes, default=1)
        self.is_wide = X.shape[1] > len(X)

    def bits(self, alpha):
        """Enough to lose the condition number twice, as 1 − leverage can."""
        return ctx.workprec(int(128 + 2 * np.log2(1 + self.trace / max(alpha, self.vanishing))))

    @cached_property
    def problem(self):
        """Z, the centred and weighted targets, the Gram matrix, and the way back to X's units."""
        with self.bits(0):
            w = entries(matrix(self.w[:, None]))
            shares = matrix((w / w.sum() * int(self.fit_intercept)).T)
            roots, ones = w**0.5, matrix(np.ones(w.shape))
            units = entries(matrix([self.penalties])) ** -0.5
            X, Y = matrix(self.terms), matrix(self.Y[self.used])
            means = shares * X, shares * Y
            Z = matrix(entries(X - ones * means[0]) * roots * units)
            Y = matrix(entries(Y - ones * means[1]) * roots)
            if self.kept is not None:
                # First among the unpenalised terms, or their rounding would fit others for free.
                roots, columns = np.sqrt(self.penalties), entries(Z)
                if 0 < len(self.kept_free) < len(self.free):
                    own = projected(
                        matrix(columns[:, self.free]), self.kept_free * roots[self.free]
                    )
                    columns[:, self.free] = entries(own)
                Z = projected(matrix(columns), self.kept * roots)
            gram = Z * Z.transpose() if self.is_wide else Z.transpose() * Z
            return Z.mid(), Y.mid(), gram.mid(), units.T, means

    def system(self, alpha):
        system = arb_mat(self.problem[2])
        for k in range(system.nrows()):
            system[k, k] += max(float(alpha), self.vanishing)
        return system

    def solution(self, alpha):
        if ("solution", alpha) not in self.known:
            Z, Y = self.problem[:2]
            with self.bits(alpha):
                if self.is_wide:
                    found = Z.transpose() * solve(self.system(alpha), Y)
                else:
                    found = solve(self.system(alpha), Z.transpose() * Y)
            self.known["solution", alpha] = found.mid()
        return self.known["solution", alpha]

    def model(self, alpha):
        units, (x_means, y_means) = self.problem[3:]
        theta = matrix(entries(self.solution(alpha)) * units)
        return theta, y_means - x_means * theta

    def fit(self, alpha):
        """The model, and its fitted values on the rows of positive weight."""
        if ("fit", alpha) not in self.known:
            with self.bits(alpha):
                theta, intercepts = self.model(alpha)
                fitted = floats(self.problem[0] * self.solution(alpha)) / np.sqrt(self.w)[:, None]
            fitted += floats(self.problem[4][1])
            self.known["fit", alpha] = Fit(floats(theta), floats(intercepts)[0], fitted)
        return self.known["fit", alpha]

    def errors(self, alpha, rows):
        """What the fit leaves of these rows' targets, whether or not they have weight."""
        with self.bits(alpha):
            theta, intercepts = self.model(alpha)
            X, Y = matrix(self.X[rows]), matrix(self.Y[rows])
            return floats(Y - X * theta - matrix(np.ones((X.nrows(), 1))) * intercepts)

    def criteria(self, alpha):
        """Leave-one-out, GCV and the evidence of each target."""
        if ("criteria", alpha) not in self.known:
            with self.bits(alpha):
                self.known["criteria", alpha] = self._criteria(alpha)
        return self.known["criteria", alpha]

    def _criteria(self, alpha):
        (Z, Y), system, total = self.problem[:2], self.system(alpha), self.w.sum()
        penalty, size = arb(max(float(alpha), self.vanishing)), system.nrows()
        inverse = solve(system, matrix(np.eye(size)))
        if self.is_wide:
            free = np.fromiter((penalty * inverse[k, k] for k in range(size)), object)
        else:
            free = 1 - (entries(Z * inverse) * entries(Z)).sum(axis=1)
        w = entries(matrix([self.w]))[0]
        free = (free - w / w.sum() * int(self.fit_intercept)).astype(float)  # 1 − leverage.
        residuals = Y - Z * self.solution(alpha)
        products = floats(Y.transpose() * residuals).diagonal()
        residuals = floats(residuals)
        held_out = residuals / free[:, None]
        # Real refits serve where a row's absence may leave a direction within rounding, and where
        # the projection blurs a leverage of 1.
        doubtful = (free > 100 * VANISHING) & (free < (4 * self.threshold / self.least) ** 2)
        for k in np.flatnonzero((free < 1e-6) & (doubtful & (alpha == 0) | self.is_truncated)):
            held_out[k] = np.sqrt(self.w[k]) * self.refit_error(alpha, np.flatnonzero(self.used)[k])
        scores = {
            "loo": (held_out**2).sum(axis=0) / total,
            "gcv": ((residuals / free.mean()) ** 2).sum(axis=0) / total,
        }
        if alpha:
            determinant = (system / penalty).mid().det().mid()
            inflation = np.exp(float(determinant.log()) / (len(w) - self.fit_intercept))
            scores["evidence"] = products / total * inflation
        return scores

    def refit_error(self, alpha, row):
        weights = self.weights * (np.arange(len(self.X)) != row)
        objective = self.fit_intercept, False, self.penalties
        refit = Oracle(self.X * ~self.dead, self.Y, weights, self.threshold, *objective)
        return refit.errors(alpha, [row])[0]
