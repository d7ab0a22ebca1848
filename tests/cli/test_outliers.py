"""An outlying cell is named, and its row does not dictate the penalty."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from refitting import held_out, problem
from scipy import sparse
from sklearn import linear_model
from sklearn.metrics import r2_score

import ridgeback

FIT = ("houses.csv", "--target", "price")


def made_up(seed):
    script = Path(__file__).parents[2] / "examples" / "make_table.py"
    return pd.read_csv(io.BytesIO(subprocess.check_output([sys.executable, script, str(seed)])))


@pytest.fixture(scope="module")
def tables():
    return made_up(1), made_up(2)


def with_cells(shell, tables, column, values):
    houses = tables[0].copy()
    houses.loc[10 : 9 + len(values), column] = values
    shell.write(houses.to_csv(index=False), "houses.csv")
    return houses


@pytest.mark.parametrize("flags", [[], ["--lasso"], ["--folds", 5], ["--solver", "cg"]])
@pytest.mark.parametrize("area", [4000, 99999, -1_000_000_000])
def test_the_model_is_as_good_as_one_without_the_column(shell, tables, flags, area):
    houses, new = with_cells(shell, tables, "area", [area]), tables[1]
    result = shell.run("fit", *FIT, *flags, "-o", "m")
    for text in (result.stdout, result.stderr):
        assert 'houses.csv, line 12, column 5 ("area")' in text
    assert "better features" not in result.stdout
    shell.write(new.to_csv(index=False), "new.csv")
    others = ["kind", "district", "rooms", "age"]
    peer = linear_model.LinearRegression().fit(pd.get_dummies(houses[others]), houses.price)
    least = peer.score(pd.get_dummies(new[others]), new.price) - 0.02
    assert r2_score(new.price, shell.predict("m", "new.csv")) > least > 0.75


def test_following_the_hint_gives_back_the_clean_model(shell, tables):
    with_cells(shell, tables, "area", [99999])
    assert "--na 99999" in shell.run("fit", *FIT).stderr
    mended = shell.fit(*FIT, "--na", 99999)
    assert mended["table"]["outliers"] == []
    assert mended["targets"][0]["cv_r2"] > 0.9


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("price", [99999999]),
        ("age", [9999] * 40),
        ("sold", ["1900-01-01"]),
        ("area", [99999, 8000]),
    ],
)
def test_targets_codes_and_dates_are_named_in_both_interfaces(shell, tables, column, values):
    houses = with_cells(shell, tables, column, values)
    (found,) = shell.fit(*FIT)["table"]["outliers"]
    assert (found["column"], found["value"], found["cells"]) == (
        column,
        str(values[0]),
        len(values),
    )
    with pytest.warns(ridgeback.TableWarning, match=rf'row 11, column \d \("{column}"\)'):
        ridgeback.fit(houses, "price")


def test_clean_tables_and_rows_without_weight_draw_no_note(shell, tables):
    houses = with_cells(shell, tables, "area", [99999])
    shell.write(houses.assign(w=1 * (houses.index != 10)).to_csv(index=False), "weighted.csv")
    shell.write(tables[1].to_csv(index=False), "clean.csv")
    for flags in (["weighted.csv", "--weights", "w"], ["clean.csv"], ["clean.csv", "--lasso"]):
        table = shell.fit(*flags, "--target", "price")["table"]
        assert table["outliers"] == table["never_held_out"] == []


def slipped(rows=120, columns=6):
    X, y = problem(rows, columns)
    X[7, 2] = 1e5
    return X, y


def test_the_score_is_that_of_refits_on_the_other_rows():
    X, y = slipped()
    with pytest.warns(ridgeback.OutlierWarning, match=r"X\[7, 2\] is 100000"):
        fitted = ridgeback.RidgeCV().fit(X, y)

    def error(alpha):
        return np.delete((held_out(X, y, alpha) - y) ** 2, 7).mean()

    assert -fitted.best_score_ == pytest.approx(error(fitted.alpha_))
    assert error(fitted.alpha_) < min(error(fitted.alpha_ * 2), error(fitted.alpha_ / 2))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "estimator", [ridgeback.RidgeCV(), ridgeback.RidgeCV(cv=5), ridgeback.LassoCV(standardize=True)]
)
def test_estimators_without_a_grid_fit_the_other_columns(estimator, form):
    X, y = slipped()
    with pytest.warns(ridgeback.OutlierWarning):
        estimator.fit(form(X), y)
    least = linear_model.LinearRegression().fit(X, y).score(X, y) - 0.02
    assert estimator.score(X, y) > least > 0.4


@pytest.mark.filterwarnings("ignore::ridgeback.GridEdgeWarning")
@pytest.mark.parametrize(("name", "cv"), [("RidgeCV", None), ("RidgeCV", 5), ("LassoCV", 5)])
def test_a_grid_keeps_scikit_learns_choice(name, cv):
    X, y = slipped()
    ours, theirs = (
        getattr(library, name)(alphas=np.logspace(-2, 7, 10), cv=cv).fit(X, y)
        for library in (ridgeback, linear_model)
    )
    assert ours.alpha_ == theirs.alpha_
