"""Tables, influence and intervals on the command line, and the published answers."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import ridgeback

draw = np.random.default_rng(0)
X = draw.normal(size=(40, 2)) * [1, 100] + [0, 50]
Y = X @ [1, 0.02] + draw.normal(size=40) * (1 + X[:, 0] ** 2) + 5
COUNTS = draw.integers(1, 5, size=40)
COLUMNS = {"a": X[:, 0], "b": X[:, 1], "y": Y}
LEAST_SQUARES = ("--target", "y", "--lambda", 0)
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{k}" for k in range(1, 6)]


def inference_of(shell, *arguments):
    return shell.fit(*arguments, "--inference")["targets"][0]["inference"]


def column(inference, key):
    return [term[key] for term in inference["terms"]]


@pytest.mark.parametrize("name", NIST)
def test_nist_deviations_and_r_squared_have_12_digits(shell, shared, name):
    certified = json.loads((shared / "nist/certified.json").read_text())[name]
    flags = ["--poly", certified["degree"], *([] if certified["intercept"] else ["--no-intercept"])]
    result = inference_of(shell, shared / f"nist/{name}.csv", *LEAST_SQUARES, *flags)
    ours = [*column(result, "std_error"), result["residual_deviation"], result["r_squared"]]
    exact = [*certified["coefficient_sd"], certified["residual_sd"], certified["r_squared"]]
    for value, expected in zip(ours, map(Fraction, exact), strict=True):
        # NIST counts the absolute error where the certified value is 0.
        assert float(abs(Fraction(value) - expected) / (expected or 1)) <= 1e-12


def test_the_prostate_tables_to_their_printed_digits(shell, shared):
    data = pd.read_csv(shared / "real/prostate.data", sep="\t", index_col=0)
    train = data.pop("train") == "T"
    features = data.columns[:-1]
    data[features] = (data[features] - data[features].mean()) / data[features].std()
    shell.table(dict(data[train]))
    shell.table(dict(data[~train]), "test.csv")
    fit = ("table.csv", "--target", "lpsa", "--lambda", 0, "-o", "model.rbm")

    printed = pd.read_csv(shared / "real/prostate_esl_table_3_2.csv").iloc[:, 1:]
    result = inference_of(shell, *fit)
    ours = [column(result, key) for key in ("coefficient", "std_error", "t")]
    assert_allclose(np.round(ours, 2).T, printed)

    methods = pd.read_csv(shared / "real/prostate_esl_table_3_3.csv", index_col=0)
    for method in ("LS", "Best Subset"):
        printed = methods[method].dropna()
        result = inference_of(shell, *fit, "--features", ",".join(printed.index[1:-2]))
        squares = (shell.predict("model.rbm", "test.csv")[:, 0] - data.lpsa[~train]) ** 2
        ours = [*column(result, "coefficient"), squares.mean(), squares.sem()]
        assert_allclose(np.round(ours, 3), printed)


def test_counts_with_robust_errors_equal_the_repeated_rows(shell):
    table = shell.table({**COLUMNS, "n": COUNTS})
    flags = ("--weights", "n", "--weights-are", "counts", "--cov", "hc3", "--level", 0.8)
    result = inference_of(shell, table, *LEAST_SQUARES, *flags)
    rows = np.repeat(np.arange(40), COUNTS)
    expected = sm.OLS(Y[rows], sm.add_constant(X[rows])).fit(cov_type="HC3", use_t=True)
    assert column(result, "name") == ["(intercept)", "a", "b"]
    assert_allclose(column(result, "p"), expected.pvalues, 1e-8)
    assert_allclose(column(result, "interval"), expected.conf_int(0.2), 1e-8)
    ours = [result[key] for key in ("df_resid", "f", "f_p", "aic", "bic")]
    theirs = [expected.df_resid, expected.fvalue, expected.f_pvalue, expected.aic, expected.bic]
    assert_allclose(ours, theirs, 1e-8)


def test_clusters_may_be_text_and_are_no_feature(shell):
    frame = pd.DataFrame(COLUMNS).assign(state=["Ohio", "New York, NY", "7", "Iowa"] * 10)
    table = shell.write(frame.to_csv(index=False))
    result = inference_of(shell, table, *LEAST_SQUARES, "--cluster", "state")
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(40) % 4}, "use_t": True}
    assert_allclose(column(result, "p"), sm.OLS(Y, sm.add_constant(X)).fit(**clustered).pvalues)
    frame.loc[4, "state"] = ""
    shell.write(frame.to_csv(index=False))
    assert "line 6, column 4" in shell.error("fit", table, *LEAST_SQUARES, "--cluster", "state")


def test_the_table_labels_ridge_and_marks_what_is_not_identified(shell):
    table = shell.table({**COLUMNS, "c\x1b": 2 * X[:, 0]})
    result = shell.run("fit", table, "--target", "y", "--inference")
    assert "biased estimator" in result.stdout
    assert "Posterior" in result.stdout
    assert "\x1b" not in result.stdout
    assert result.stdout.count("not identified") == 2
    assert "warning: The data do not identify 2 of the 4" in result.stderr
    p_values = column(inference_of(shell, table, *LEAST_SQUARES), "p")
    assert [p is None for p in p_values] == [False, True, False, True]


def test_influence_has_a_line_for_each_row(shell):
    shell.output("fit", shell.table(COLUMNS), *LEAST_SQUARES, "--influence", "rows.csv")
    rows = pd.read_csv(shell.folder / "rows.csv")
    expected = sm.OLS(Y, sm.add_constant(X)).fit().get_influence()
    assert_allclose(rows.y_leverage, expected.hat_matrix_diag)
    assert_allclose(rows.y_cooks_distance, expected.cooks_distance[0])


@pytest.mark.parametrize("kind", ["classical", "bayesian", "jackknife"])
def test_a_saved_model_gives_the_intervals_of_python(shell, kind):
    targets = np.column_stack([Y, Y**2])
    table = shell.table({**COLUMNS, "z": Y**2, "w": COUNTS})
    flags = ("--target", "y,z", "--weights", "w", "--alpha", 3, "--poly", 2, "--intervals")
    shell.output("fit", table, *flags, "-o", "model.rbm")
    ours = shell.predict("model.rbm", table, "--interval", kind, "--level", 0.9, "--weights", "w")
    powers = np.column_stack([X, X**2])
    model = ridgeback.Ridge(3, standardize=True).fit(powers, targets, COUNTS)
    result = model.inference(powers, targets, COUNTS)
    expected = result.prediction_intervals(powers, kind, 0.9, sample_weight=COUNTS)
    assert_allclose(ours, np.stack(expected[:3], axis=2).reshape(40, 6), 1e-7)


def test_intervals_of_the_mean(shell):
    shell.output("fit", shell.table(COLUMNS), *LEAST_SQUARES, "--intervals", "-o", "model.rbm")
    ours = shell.predict("model.rbm", "table.csv", "--interval", "classical", "--mean")
    assert_allclose(ours[:, 1:], sm.OLS(Y, sm.add_constant(X)).fit().get_prediction().conf_int())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--cluster", "one"), "all rows lie in one cluster"),
        (("--cluster", "y"), "given to --target and again to --cluster"),
        (("--cov", "cluster"), "without --cluster"),
        (("--cov", "HC1", "--cluster", "one"), "--cluster does not go with"),
        (("--cov", "robust"), "give classical, HC0"),
        (("--weights-are", "counts"), "without --weights"),
        (("--level", 95), "for 95%, give 0.95"),
        (("--influence", "table.csv"), "would replace the input"),
        (("--influence", "model.rbm"), "a file of its own"),
        (("--inference", "--poly", 3), "no residual degrees of freedom"),
    ],
)
def test_fit_refuses(shell, flags, message):
    table = shell.table({**{name: values[:6] for name, values in COLUMNS.items()}, "one": [1] * 6})
    assert message in shell.error("fit", table, *LEAST_SQUARES, "-o", "model.rbm", *flags)


def test_predict_refuses(shell):
    shell.output("fit", shell.table(COLUMNS), *LEAST_SQUARES, "-o", "model.rbm")
    predict = ("predict", "model.rbm", "table.csv")
    assert "--intervals" in shell.error(*predict, "--interval", "classical")
    assert "without --interval" in shell.error(*predict, "--level", 0.9)
