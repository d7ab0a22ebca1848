"""What cannot be inferred is refused, or comes with its cause."""

import numpy as np
import pandas as pd
import pytest
from refitting import problem
from sklearn.exceptions import NotFittedError

from ridgeback import InferenceWarning, LinearRegression, Ridge

X, Y = problem(20, 3)
MODEL = LinearRegression().fit(X, Y)
PAIRS = np.arange(20) // 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"clusters": np.zeros(20)}, "all rows lie in one cluster"),
        ({"cov": "cluster"}, "one cluster label for each of the 20 rows, and 0"),
        ({"clusters": PAIRS[1:]}, "each of the 20 rows, and 19"),
        ({"clusters": np.ones((20, 2))}, "one label for each row"),
        ({"clusters": np.where(PAIRS == 2, np.nan, PAIRS)}, "cluster of row 4 .* is missing"),
        ({"clusters": [None, *"abcdefghijklmnopqrs"]}, "cluster of row 0 .* is missing"),
        ({"clusters": pd.array([*"abcdefghijklmnopqrs", None], "string")}, "row 19 .* is missing"),
        ({"clusters": PAIRS, "cov": "HC1"}, "clusters were given, but the covariance is HC1"),
        ({"cov": "HC4"}, '"HC4" is unknown; give classical, HC0'),
        ({"weights_are": "frequencies"}, "give one of 'precisions', 'counts'"),
        ({"sample_weight": 1.5, "weights_are": "counts"}, "row 0 .* is 1.5; give whole numbers"),
        ({"sample_weight": PAIRS + 1}, "do not give the model's coefficients"),
        ({"X": X[1:], "y": Y[1:]}, "do not give the model's coefficients"),
        ({"X": X[:, 1:]}, "do not give the model's coefficients"),
        ({"y": np.where(PAIRS == 2, np.nan, Y)}, r"y\[4\] is NaN"),
    ],
)
def test_refusals_name_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        MODEL.inference(**{"X": X, "y": Y, **arguments})


def test_a_constrained_fit_is_refused():
    with pytest.raises(ValueError, match="positive=False"):
        Ridge(positive=True).fit(X, Y).inference(X, Y)


def test_needs_a_fit():
    with pytest.raises(NotFittedError):
        Ridge().inference(X, Y)


@pytest.mark.parametrize("rows", [1, 3, 4])
def test_no_residual_degrees_of_freedom(rows):
    with pytest.raises(ValueError, match="no residual degrees of freedom"):
        LinearRegression().fit(X[:rows], Y[:rows]).inference(X[:rows], Y[:rows])


def test_clusters_of_weight_zero_do_not_count():
    weights = 1.0 * (np.arange(20) < 10)
    with pytest.raises(ValueError, match="one cluster"):
        LinearRegression().fit(X, Y, weights).inference(X, Y, weights, clusters=weights)


@pytest.mark.parametrize("cov", ["HC2", "HC3"])
def test_a_row_of_leverage_one_is_named(cov):
    singled = np.column_stack([X, np.arange(20) == 6])
    model = LinearRegression().fit(singled, Y)
    with pytest.raises(ValueError, match=f"row 6 .* has leverage 1.* {cov} divides"):
        model.inference(singled, Y, cov=cov)
    result = model.inference(singled, Y, cov="HC1")
    assert result.leverage[6] == pytest.approx(1)
    assert np.isfinite(result.cooks_distance).all()


def test_hc0_warns_when_the_residuals_are_mostly_fitted_away():
    with pytest.warns(InferenceWarning, match="far too small"):
        LinearRegression().fit(X[:7], Y[:7]).inference(X[:7], Y[:7], cov="HC0")


def test_too_few_clusters_for_the_f_test():
    with pytest.warns(InferenceWarning, match="too few clusters"):
        result = MODEL.inference(X, Y, clusters=PAIRS % 3)
    assert np.isnan(result.f_value)
    assert np.isfinite(result.p_values).all()


@pytest.mark.filterwarnings("ignore:The data do not identify")
@pytest.mark.parametrize("cov", ["classical", "HC3"])
@pytest.mark.parametrize(
    ("x", "y", "fit_intercept", "message"),
    [
        (X, np.full(20, 2.0), True, "target is constant"),
        (X, X @ [1, 2, 3], True, "exact within rounding"),
        (np.ones((20, 2)), Y, True, "No term varies"),
        (np.zeros((20, 2)), Y, False, "No term varies"),
    ],
)
def test_degenerate_data_is_explained(x, y, fit_intercept, message, cov):
    with pytest.warns(InferenceWarning, match=message):
        result = LinearRegression(fit_intercept=fit_intercept).fit(x, y).inference(x, y, cov=cov)
    assert message in " ".join(str(result).split())
    assert np.isfinite(result.cooks_distance).all()
    for kind in ("classical", "bayesian", "jackknife"):
        assert np.isfinite(result.prediction_intervals(x, kind, 0.8).upper).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"level": 95}, "level is 95; give a probability"),
        ({"kind": "bootstrap"}, "give one of 'classical', 'bayesian', 'jackknife'"),
        ({"kind": "jackknife", "level": 0.99}, "errors of 99 rows, and the model has 20"),
        ({"kind": "jackknife", "of_mean": True}, "not for their mean"),
        ({"sample_weight": PAIRS}, "weight of new row 0 .* is 0"),
        ({"sample_weight": [1, 2]}, "20 rows but there are 2 weights"),
        ({"X": X[:, 1:]}, "X has 2 features"),
        ({"X": X * np.nan}, r"X\[0, 0\] is NaN"),
    ],
)
def test_intervals_refuse_what_they_cannot_give(arguments, message):
    with pytest.raises(ValueError, match=message):
        MODEL.inference(X, Y).prediction_intervals(**{"X": X, **arguments})
