"""Feature maps in the estimators' protocol. Their numerics are in tests/accuracy."""

import json
import pickle
import zlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from refitting import problem
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import ridgeback
from ridgeback import KernelRidge, Ridge, RidgeCV
from ridgeback.features import Columns, Fourier, Function, Polynomial, Splines

BUILT_IN = [Splines(columns="a"), Polynomial(columns=["c", "b"]), Fourier(6), Columns(columns=[0])]


def table():
    X, y = problem()
    return pd.DataFrame(X[:, :3], columns=list("abc")), y


def test_a_saved_map_predicts_the_same_bits_and_matches_columns_by_name(tmp_path):
    X, y = table()
    model = RidgeCV(features=BUILT_IN).fit(X, y)
    model.save(tmp_path / "model.rbm")
    for copy in (ridgeback.load(tmp_path / "model.rbm"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X[["b", "c", "a"]]), model.predict(X))
        assert copy.term_names()[6:12] == ["spline(a)[6]", "c", "b", "c^2", "c*b", "b^2"]


def test_a_refit_without_features_forgets_the_map():
    X, y = table()
    model = Ridge(features=BUILT_IN).fit(X, y).set_params(features=None).fit(X, y)
    assert_array_equal(model.predict(X), Ridge().fit(X, y).predict(X))


def test_a_grid_search_chooses_among_maps():
    X, _ = table()
    search = GridSearchCV(Ridge(1e-3), {"features": [Splines(), Polynomial()]}, cv=2)
    assert search.fit(X, X.a * X.b).best_params_ == {"features": Polynomial()}


@pytest.mark.parametrize("settings", [{"solver": "cg", "tol": 1e-12}, {"positive": True}, {}])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_every_solver_takes_a_map_of_dense_or_sparse_columns(settings, layout):
    X, y = problem()
    model = Ridge(features=Splines(3, columns=[2, 0]), **settings).fit(layout(X), y)
    plain = Ridge(positive=model.positive).fit(model.terms(X), y)
    assert_allclose(model.predict(layout(X)), plain.predict(model.terms(X)), atol=1e-7)


def test_a_function_sees_only_blocks_and_is_pickled_but_not_saved(tmp_path):
    X = np.random.default_rng(0).standard_normal((50_000, 2))
    heights = []

    def waves(rows):
        heights.append(len(rows))
        return np.sin(rows)

    assert_allclose(RidgeCV(features=waves).fit(X, np.sin(X) @ [2, 3]).coef_, [2, 3])
    assert max(heights) <= 4096
    model = Ridge(features=Function(np.sin, columns=1)).fit(X, X[:, 1])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    with pytest.raises(ValueError, match="holds no code"):
        model.save(tmp_path / "model.rbm")
    assert not list(tmp_path.iterdir())


def test_a_functions_own_error_comes_through():
    X = np.arange(100_000.0)[:, None]
    with pytest.raises(KeyError, match="77777"):
        Ridge(features=lambda rows: {}[77777] if (rows == 77777).any() else rows).fit(X, X)


def test_the_seed_fixes_the_fourier_draws():
    X, y = problem()
    terms = [Ridge(features=Fourier(5, random_state=s)).fit(X, y).terms(X) for s in (None, 0, 1)]
    assert_array_equal(terms[0], terms[1])
    assert not np.isclose(terms[0], terms[2]).any()


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "no terms"),
        (Splines, "instances"),
        (Splines(columns="d"), r"column 'd'\n.*\['a', 'b', 'c'\]"),
        (Splines(columns=[3]), "position from 0 to 2"),
        (Splines(columns=[]), "has no columns"),
        (Splines(1), "'n_knots' parameter"),
        (Splines(degree=11), "degree is 11; give a whole number from 0 to 10"),
        (Polynomial(0), "degree is 0"),
        (
            Polynomial(30, columns=[0, 1, 2] * 9),
            "terms of a polynomial of degree 30 in 27.*PB.*kernel",
        ),
        (Fourier(2**31 - 1), "TB of memory.*fewer components"),
        (Fourier(gamma=-1), "'gamma' parameter"),
        (lambda rows: rows[:1], r"shape \(1, 3\) for 2 rows"),
        (lambda rows: rows @ rows.T, "the same terms for every row"),
        (lambda rows: rows + np.inf, r"custom\[0\] of row 0"),
    ],
)
def test_says_what_is_wrong(features, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Ridge(features=features).fit(*table())


def test_a_spline_does_not_hide_an_infinite_value():
    X, y = problem()
    model = Ridge(features=Splines()).fit(X, y)
    X[3, 1] = np.inf
    for use in (model.predict, lambda X: clone(model).fit(X, y)):
        with pytest.raises(ValueError, match=r"X\[3, 1\]"):
            use(X)


def edit(name, change):
    return lambda tensors, _: tensors.update({name: np.ascontiguousarray(change(tensors[name]))})


@pytest.mark.parametrize(
    ("model", "damage", "message"),
    [
        (Ridge(features=BUILT_IN), damage, message)
        for damage, message in [
            (edit("map.0.knots", lambda knots: knots[:, ::-1]), "do not rise"),
            (edit("map.0.knots", lambda knots: knots[:, 1:]), "do not fit the 18 terms"),
            (edit("map.1.degree", lambda degree: degree + 0.5), "degree is 2.5"),
            (edit("map.2.phases", lambda phases: phases[:, 1:]), "phases of shape 5 × 1"),
            (edit("map.2.origin", lambda origin: origin * np.nan), "origin must be finite"),
            (lambda tensors, _: tensors.pop("map.2.frequencies"), "have no frequencies"),
            (lambda _, map: map["groups"][0].update(columns=[3]), "uses column 3"),
            (lambda _, map: map["groups"][0].update(columns=[-1]), "not a whole number"),
            (lambda _, map: map["groups"][0].update(kind="wavelets"), "unknown kind"),
            (lambda _, map: map["groups"][0].update(kind="custom"), "no function"),
            (lambda _, map: map.pop("groups"), "not the JSON expected"),
        ]
    ]
    + [
        (KernelRidge(kernel="rbf"), edit("map.0.gamma", np.negative), "gamma is -0.33"),
        (KernelRidge(kernel="rbf"), edit("map.0.centres", lambda c: c[1:]), "centres of shape"),
    ],
)
def test_a_damaged_map_is_refused_though_its_checksum_holds(model, damage, message, tmp_path):
    file = tmp_path / "model.rbm"
    model.fit(*table()).save(file)
    with safe_open(file, "numpy") as saved:
        metadata, tensors = saved.metadata(), {k: saved.get_tensor(k) for k in saved.offset_keys()}
    described = json.loads(metadata["map"])
    damage(tensors, described)
    metadata["map"] = json.dumps(described)
    content = [metadata[key].encode() for key in sorted(metadata) if key != "crc32"]
    content += [tensors[key].tobytes() for key in sorted(tensors)]
    save_file(tensors, file, metadata | {"crc32": str(zlib.crc32(b"".join(content)))})
    with pytest.raises(ValueError, match=f"model.rbm is damaged.*{message}"):
        ridgeback.load(file)
