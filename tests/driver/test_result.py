"""What the result of `ridgeback.fit` does, beside the command and beside peers."""

import io
import json
import pickle
import subprocess

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sample_table import sample_table
from sklearn import linear_model
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ridgeback

TABLE, NEW = sample_table(1, 200), sample_table(2, 200).query("a.abs() < 2 and b.abs() < 2")
NUMBERS = ["a", "b", "c"]


def command(*arguments):
    return subprocess.check_output(["ridgeback", *map(str, arguments)], text=True)


@pytest.fixture
def file(tmp_path):
    TABLE.to_csv(path := tmp_path / "table.csv", index=False)
    return path


def test_the_regression_table_and_the_intervals_are_statsmodels():
    formula = "y ~ a * b + kind"
    ours, theirs = ridgeback.fit(TABLE, formula=formula, lambda_=0), smf.ols(formula, TABLE)
    table, robust = ours.regression_table(cov="HC3", level=0.9), theirs.fit(cov_type="HC3")
    names = robust.params.index.drop("Intercept")
    np.testing.assert_allclose(table.loc[names, "coefficient"], robust.params[names])
    np.testing.assert_allclose(table.loc[names, "std_error"], robust.bse[names])
    found = ours.predict(NEW, interval="classical", level=0.9)
    expected = theirs.fit().get_prediction(NEW).summary_frame(alpha=0.1)
    assert found.index.equals(NEW.index)
    np.testing.assert_allclose(found, expected[["mean", "obs_ci_lower", "obs_ci_upper"]])
    influence = theirs.fit().get_influence()
    np.testing.assert_allclose(ours.influence().iloc[:, 0], influence.hat_matrix_diag)
    np.testing.assert_allclose(ours.influence().iloc[:, 1], influence.cooks_distance[0])


def test_a_loaded_model_does_what_the_command_does(file, tmp_path):
    model = tmp_path / "model.rbm"
    command("fit", file, "--formula", "log(price) ~ s(a) + kind", "--intervals", "-o", model)
    loaded = pickle.loads(pickle.dumps(ridgeback.load(model)))
    printed = pd.read_csv(io.StringIO(command("predict", model, file, "--interval", "jackknife")))
    pd.testing.assert_frame_equal(loaded.predict(file, interval="jackknife"), printed)
    assert loaded.score(file) == pytest.approx(r2_score(TABLE["price"], printed["price"]))
    assert loaded.to_dict() == json.loads(command("show", model, "--json"))


def test_a_model_without_intervals_says_how_to_get_them(tmp_path):
    ridgeback.fit(TABLE, target="y", features=NUMBERS, output=tmp_path / "model.rbm")
    with pytest.raises(ValueError, match="intervals=True"):
        ridgeback.load(tmp_path / "model.rbm").predict(NEW, interval="classical")


def test_rows_keep_their_labels_where_some_are_dropped():
    table = TABLE.set_index(TABLE.index * 3 + 1)
    result = ridgeback.fit(table, target="y", features=["a", "d"], missing="drop")
    kept = table.dropna()
    assert result.held_out().index.equals(kept.index)
    pd.testing.assert_frame_equal(result.design_matrix(), kept[["a", "d"]])


def test_several_files_are_one_table(tmp_path):
    TABLE[:120].to_csv(first := tmp_path / "first.csv", index=False)
    TABLE[120:].to_csv(second := tmp_path / "second.csv.gz", index=False)
    TABLE.to_parquet(whole := tmp_path / "whole.parquet")
    parts, one = (ridgeback.fit(t, "y", features="a,d,kind") for t in ([first, second], whole))
    assert parts.coefficients == pytest.approx(one.coefficients)


def test_a_notebook_shows_names_as_text():
    result = ridgeback.fit(TABLE.rename(columns={"a": "<b>a"}), "y", features="<b>a")
    assert "&lt;b&gt;a" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"fold_ordr": "time"}, TypeError, "did you mean fold_order"),
        ({"fold_order": "date"}, ValueError, '"blocked"'),
        ({"folds": 2.5}, ValueError, "whole number"),
        ({"lasso": True, "solver": "cg"}, ValueError, "solver does not go with lasso=True"),
        ({"knots": 4}, ValueError, "no effect without splines="),
        ({"skip": 1}, ValueError, "for reading a file"),
    ],
)
def test_mistakes_are_named_in_keywords(keywords, error, words):
    with pytest.raises(error, match=words):
        ridgeback.fit(TABLE, "y", **keywords)


def test_a_formula_in_cross_validation_is_the_formula_on_each_fold():
    formula, folds = "y ~ a * b + kind", KFold(3)
    estimator = ridgeback.TableRegressor(formula=formula, lambda_=0)
    found = cross_val_predict(estimator, TABLE.drop(columns="y"), TABLE["y"], cv=folds)
    for train, test in folds.split(TABLE):
        expected = smf.ols(formula, TABLE.iloc[train]).fit().predict(TABLE.iloc[test])
        np.testing.assert_allclose(found[test], expected)


def test_the_classifier_is_scikit_learns_in_a_pipeline_and_a_search():
    X, y = TABLE[NUMBERS].to_numpy(), TABLE["grade"]
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), last), {f"{name}__alpha": [1.0, 300.0]})
        for name, last in [
            ("tableclassifier", ridgeback.TableClassifier(standardize=False)),
            ("ridgeclassifier", linear_model.RidgeClassifier()),
        ]
    )
    assert ours.fit(X, y).best_score_ == pytest.approx(theirs.fit(X, y).best_score_)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-10)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(ours)).predict_proba(X).sum(axis=1), 1)
    assert clone(ours).get_params()["estimator__tableclassifier__standardize"] is False


def test_dask_takes_categories_and_gaps():
    table = TABLE.sort_values("kind")  # So that each partition lacks some levels.
    keywords = {"target": "y", "features": "a,b,d,kind", "weights": "w", "select": "gcv"}
    spread = ridgeback.fit(dd.from_pandas(table, npartitions=4, sort=False), **keywords)
    assert spread.routes["data"] == "summary"
    assert spread.coefficients == pytest.approx(ridgeback.fit(table, **keywords).coefficients)


def test_a_summarys_lasso_is_scikit_learns_at_the_best_gcv(file, tmp_path):
    summary, grid = tmp_path / "table.rbs", [0.002, 0.02, 0.06, 0.2, 0.6]
    command("summarize", file, "--target", "z", "--features", "a,b,c,kind", "-o", summary)
    result = ridgeback.fit(summary, lasso=True, alpha=grid, standardize=False, tolerance=1e-12)
    X, n = result.design_matrix(TABLE), len(TABLE)
    peers = [linear_model.Lasso(alpha, tol=1e-12).fit(X, TABLE["z"]) for alpha in grid]
    scores = [
        np.mean((peer.predict(X) - TABLE["z"]) ** 2) / (1 - (np.sum(peer.coef_ != 0) + 1) / n) ** 2
        for peer in peers
    ]
    assert result.held_out_mse == pytest.approx(min(scores))
    np.testing.assert_allclose(
        result.predict(TABLE), peers[np.argmin(scores)].predict(X), atol=1e-6
    )


def test_a_summarys_lasso_scales_the_columns_as_a_tables_does(file, tmp_path):
    summary, columns = tmp_path / "table.rbs", "a,d,kind"
    command("summarize", file, "--target", "y", "--features", columns, "-o", summary)
    keywords = {"l1_ratio": 0.7, "lambda_": 0.1, "tolerance": 1e-12}
    expected = ridgeback.fit(TABLE, "y", features=columns, **keywords).coefficients
    assert ridgeback.fit(summary, **keywords).coefficients == pytest.approx(expected, abs=1e-6)


def test_groups_are_those_of_arrays_and_each_fold_chooses_them_anew():
    keywords = {"standardize": False, "folds": 3, "fold_order": "blocked"}
    result = ridgeback.fit(
        TABLE, "y", features="a,b,c,kind", penalty_group=[["a", "b"], "kind"], **keywords
    )
    X, y = result.design_matrix().to_numpy(), TABLE["y"]
    peer = ridgeback.RidgeCV(feature_groups=[[0, 1], [3, 4, 5], [2]])
    np.testing.assert_allclose(
        result.held_out()["y"], cross_val_predict(peer, X, y, cv=3), atol=1e-4
    )
    groups = result.to_dict()["targets"][0]["groups"]
    assert [group["name"] for group in groups] == ["a,b", "kind", "(others)"]
    alphas = np.array([group["alpha"] or 1e30 for group in groups])[[0, 0, 2, 1, 1, 1]]
    centred = X - X.mean(axis=0)
    expected = np.linalg.solve(centred.T @ centred + np.diag(alphas), centred.T @ y)
    np.testing.assert_allclose(list(result.coefficients.values()), expected, atol=1e-9)
    table = result.regression_table()
    np.testing.assert_allclose(table.loc[["a", "b"], "coefficient"], expected[:2])
    assert result.report().charts


def test_a_bound_on_the_norm_goes_with_factors_and_with_kernels():
    keywords = {"target": "y", "features": NUMBERS, "standardize": False, "max_norm": 0.5}
    theta = ridgeback.fit(TABLE, penalty_factor={"a": 4, "b": 0}, **keywords).coefficients
    assert 4 * theta["a"] ** 2 + theta["c"] ** 2 == pytest.approx(0.25)
    dual = ridgeback.fit(TABLE, kernel="rbf", gamma=0.3, **keywords).dual_coef_
    assert dual @ rbf_kernel(TABLE[NUMBERS], gamma=0.3) @ dual == pytest.approx(0.25)


@pytest.mark.parametrize(
    "keywords", [{"lasso": True, "penalty_factor": "kind=0"}, {"alpha": 0, "positive": True}]
)
def test_a_level_without_weight_gets_no_coefficient(keywords):
    table = TABLE.assign(w=TABLE["w"] * (TABLE["kind"] != "loft"))
    X, y, w = pd.get_dummies(table[["a", "kind"]], dtype=float), table["y"], table["w"]
    assert ridgeback.Lasso(0.0, tol=1e-8).fit(X, y, w).coef_[2] == 0
    grouped = ridgeback.fit(TABLE, "y", features="a,kind", weights="w", group="kind", **keywords)
    assert grouped.held_out()["y"].abs().max() < 10


@pytest.mark.filterwarnings("ignore::ridgeback.TableWarning")
@pytest.mark.parametrize(("rows", "keywords"), [(150, {"l1_ratio": 0.01}), (60, {"lasso": True})])
def test_a_wide_summarys_net_states_an_error_near_that_on_new_rows(rows, keywords):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 2000, 100))
    y = X @ rng.normal(size=100) * 0.15 + 1.5 * rng.normal(size=len(X))
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    result = ridgeback.fit(dd.from_pandas(table[:rows], 2), "y", **keywords)
    error = np.mean((result.predict(table[rows:]) - y[rows:]) ** 2)
    assert 0.5 * error < result.held_out_mse < 1.5 * error


def test_conjugate_gradients_reach_the_direct_solution_by_default():
    table = TABLE.assign(a=TABLE["a"] + 30, b=TABLE["b"] + 30)
    keywords = {"features": "a,b,c", "interactions": "a,b", "alpha": 0.01, "fit_intercept": False}
    direct = ridgeback.fit(table, "y", **keywords).coefficients
    assert ridgeback.fit(table, "y", solver="cg", **keywords).coefficients == pytest.approx(
        direct, 1e-3
    )


@pytest.mark.filterwarnings("ignore:the best penalty")
def test_a_later_request_is_refused_in_its_own_words():
    lasso = ridgeback.fit(TABLE, "y", features=NUMBERS, lasso=True)
    with pytest.raises(ValueError, match=r"^a regression table does not go with lasso=True"):
        lasso.regression_table()
    copy = pickle.loads(pickle.dumps(lasso))
    assert (copy.held_out_mse, copy.summary) == (lasso.held_out_mse, lasso.summary)
    with pytest.raises(AttributeError, match="needs the training rows"):
        copy.held_out()


def test_a_feature_may_have_the_name_of_y():
    X, y = NEW[NUMBERS], (NEW["a"] + 0.1 * NEW["z"]).rename("a")
    estimator = ridgeback.TableRegressor(lambda_=0).fit(X, y)
    expected = linear_model.LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(estimator.predict(X.to_numpy()), expected)
    assert estimator.result_.held_out().index.equals(NEW.index)
    with pytest.raises(ValueError, match="in X it is not y"):
        ridgeback.TableRegressor(formula="a ~ b").fit(X, y)


@pytest.mark.parametrize("labels", [["10", "9", "x"], [" a", "a", ""], [True, False, False]])
def test_the_classifier_gives_back_the_labels_that_it_was_given(labels):
    X, y = TABLE[NUMBERS], TABLE["grade"].map(dict(zip(["low", "mid", "top"], labels, strict=True)))
    ours = ridgeback.TableClassifier(alpha=1, standardize=False).fit(X, y)
    theirs = linear_model.RidgeClassifier().fit(X, y)
    assert list(ours.classes_) == list(theirs.classes_)
    assert list(ours.predict(X)) == list(theirs.predict(X))


def test_an_estimator_counts_columns_from_0():
    estimator = ridgeback.TableRegressor(ignore=[1]).fit(TABLE[NUMBERS].to_numpy(), TABLE["y"])
    assert estimator.result_.columns == ["x0", "x2"]
