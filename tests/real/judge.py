"""Measures the product's answers on one case against the oracle's."""

import warnings
from typing import NamedTuple

import numpy as np
from exact import CAP, PROMISE
from real.oracle import Oracle, nudged, rank_threshold, typical_size
from sklearn.exceptions import ConvergenceWarning

import ridgeback


class Finding(NamedTuple):
    what: str
    quantity: str
    detail: str
    error: float
    promised: float
    warning: str
    leeway: float = 0.0  # What the input's rounding leaves open, where a direction was dropped.

    @property
    def verdict(self):
        if self.quantity == "exception":
            return "exception"
        if self.error <= self.promised:
            return "right"
        is_capped = self.error <= max(CAP, self.promised)
        # Coefficients along a dropped direction are open by any amount, and fit alike.
        may_be_open = is_capped or self.quantity == "coefficients"
        if self.error <= self.promised + self.leeway and may_be_open:
            return "undetermined"
        if not self.warning:
            return "silent miss"
        return "warned" if is_capped else "over the cap"

    @property
    def fails(self):
        return self.verdict in ("exception", "silent miss", "over the cap")


class Answer(NamedTuple):
    """What the product returned, and the accuracy warning that came with it."""

    value: object
    warning: str
    skips_rows: bool  # Outlying ones were never held out.
    merges_copies: bool


def call(function, *arguments, **keywords):
    with warnings.catch_warnings(record=True, action="always") as caught:
        value = function(*arguments, **keywords)
    kinds = ridgeback.AccuracyWarning, ConvergenceWarning
    # A table's notes are all of one category.
    found = [
        str(w.message) for w in caught if w.category in kinds or "relative error" in str(w.message)
    ]
    skips_rows = any("never held out" in str(w.message) for w in caught)
    merges_copies = any("repeat an earlier one" in str(w.message) for w in caught)
    return Answer(value, found[0] if found else "", skips_rows, merges_copies)


class Judge:
    def __init__(self, case, **objective):
        self.case, self.objective, self.oracles = case, case.objective | objective, {}
        self.for_coefficients, self.for_scores = PROMISE[case.X.dtype]
        self.eps = float(np.finfo(case.X.dtype).eps)
        self.oracle = self.reading()
        self.shares, Y = self.oracle.shares, self.oracle.Y[self.oracle.used]
        self.y_size = self.norm(Y)
        spread = self.norm(Y - self.shares @ Y)
        self.y_spread = np.where(spread > self.eps * self.y_size, spread, self.y_size + 1e-300)

    def norm(self, values):
        return np.sqrt(self.shares @ np.square(values, dtype=float))

    def reading(self, margin=1, nudge=False, rows=None):
        """The oracle at a multiple of the rank's threshold, fitted on the mask `rows`."""
        key, case = (margin, nudge, None if rows is None else rows.tobytes()), self.case
        if key not in self.oracles:
            X = nudged(case.X * ~self.oracle.dead, case.X.dtype) if nudge else case.X
            weights = case.weights if rows is None else self.oracle.weights * rows
            threshold = margin * rank_threshold(case.X.dtype)
            self.oracles[key] = Oracle(X, case.y, weights, threshold, **self.objective)
        return self.oracles[key]

    def compare(self, ours, expected, distance, alpha, subsets=(None,)):
        """The error and its leeway. `expected` takes an oracle for each subset of the rows.

        A direction near the threshold may be kept or dropped, and a penalty may keep them all.
        Where one is dropped, the answer is open by as much as the input's rounding moves it.
        """

        def read(*how):
            return [self.reading(*how, rows=rows) for rows in subsets]

        def ranks(oracles):
            return [(oracle.rank, oracle.is_truncated) for oracle in oracles]

        first = expected(*read())
        error = distance(ours, first)
        if error <= self.for_coefficients:
            return error, 0.0
        for margin in (0.25, 4, 0)[: 3 if alpha else 2]:
            if ranks(other := read(margin)) != ranks(read()):
                error = min(error, distance(ours, expected(*other)))
        if any(oracle.is_truncated for oracle in read()):
            return error, 10 * distance(expected(*read(1, True)), first)
        return error, 0.0

    def finding(self, what, quantity, alpha, answer, promised, error, leeway=0.0):
        detail = f"alpha {alpha:.3g}"
        return Finding(what, quantity, detail, float(error), promised, answer.warning, leeway)

    def model(self, what, answer, alpha):
        """Findings on a fitted estimator that should be ridge at this alpha."""
        model, used = answer.value, self.oracle.used
        predict = getattr(model, "decision_function", model.predict)
        ours = np.atleast_2d(model.coef_).T.astype(float)
        found = self.compare(ours, lambda o: o.fit(alpha).coefficients, self.in_coefficients, alpha)
        yield self.finding(what, "coefficients", alpha, answer, self.for_coefficients, *found)
        fitted = predict(self.case.given[0]).reshape(len(used), -1)
        yield self.fitted(what, answer, alpha, fitted[used])
        if self.oracle.dead.any():
            X = self.case.X
            noisy = (X + self.oracle.dead * 1e-6 * typical_size(X)).astype(X.dtype)
            moved = self.norm((predict(noisy) - predict(X)).reshape(fitted.shape)[used])
            error = (moved / self.y_spread).max()
            yield self.finding(what, "dead columns", alpha, answer, self.for_scores, error)

    def in_coefficients(self, ours, exact):
        """In norm, on scaled columns. A change within y's rounding is none."""
        spreads = self.oracle.spreads[:, None]
        errors, sizes = (np.linalg.norm(a * spreads, axis=0) for a in (ours - exact, exact))
        rounding = self.eps * self.y_spread
        return (np.maximum(errors - rounding, 0) / np.maximum(sizes, rounding)).max()

    def fitted(self, what, answer, alpha, ours):
        """Beside y's deviation, less the rounding of the sum that gives an exact prediction."""
        exact, X = self.oracle.fit(alpha), self.oracle.X[self.oracle.used]
        terms = self.norm(np.abs(X) @ np.abs(exact.coefficients) + np.abs(exact.intercepts))

        def distance(a, b):
            return (np.maximum(self.norm(a - b) - 4 * self.eps * terms, 0) / self.y_spread).max()

        found = self.compare(ours, lambda o: o.fit(alpha).fitted, distance, alpha)
        return self.finding(what, "fitted values", alpha, answer, self.for_coefficients, *found)

    def in_scores(self, ours, exact):
        """No digit means anything in errors within y's rounding."""
        rounding = np.mean((4 * self.eps * self.y_size) ** 2) + 1e-300
        return max(abs(ours - exact) - rounding, 0) / max(exact, rounding)

    def score(self, what, answer, alpha, ours, criterion):
        def expected(oracle):
            return oracle.criteria(alpha)[criterion].mean()

        found = self.compare(float(ours), expected, self.in_scores, alpha)
        return self.finding(what, criterion, alpha, answer, self.for_scores, *found)

    def fold_error(self, alpha, tests, *oracles):
        """The plain mean of the folds' weighted squared errors."""
        oracles = oracles or [self.reading(rows=~test) for test in tests]
        losses = [
            np.average(oracle.errors(alpha, test) ** 2, 0, self.oracle.weights[test])
            for oracle, test in zip(oracles, tests, strict=True)
        ]
        return np.mean(losses)

    def fold_score(self, what, answer, alpha, ours, tests):
        def expected(*oracles):
            return self.fold_error(alpha, tests, *oracles)

        found = self.compare(float(ours), expected, self.in_scores, alpha, [~t for t in tests])
        return self.finding(what, "folds", alpha, answer, self.for_scores, *found)
