"""Drawn combinations of options: the three interfaces agree with each other and with refits."""

import json
import os
import re
import subprocess
import warnings

import numpy as np
import pytest
from sample_table import sample_table
from scipy.optimize import minimize
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut, TimeSeriesSplit

import ridgeback

SEEDS = range(int(os.environ.get("RIDGEBACK_TEST_SEEDS", 150)))
EXACT = {"tolerance": 1e-12, "max_iterations": 100_000}
AXES = {
    "terms": [
        {},
        {},
        {"poly": 2},
        {"splines": "a", "knots": 3},
        {"interactions": "a,b"},
        {"formula": "a * b + I(a^2) + c + kind"},
        {"formula": "s(a) + b + c + kind"},
        {"kernel": "rbf", "gamma": 0.1},
        {"auto": True},
    ],
    "penalty": [
        {},
        {},
        {"lambda_": 0.05},
        {"lambda_": [0.003, 0.03, 0.3, 3]},
        {"lasso": True, **EXACT},
        {"l1_ratio": 0.5, "lambda_": 0.1, **EXACT},
        {"positive": True, **EXACT},
        {"max_norm": 0.4},
        {"penalty_group": ["a,b", "kind"]},
        {"solver": "cg", **EXACT},
        {"solver": "sgd"},
    ],
    "factors": [{}, {}, {}, {"penalty_factor": ["a=0.25", "kind=3"]}, {"penalty_factor": "b=0"}],
    "target": [
        {"target": "y"},
        {"target": "y"},
        {"target": ["y", "z"], "per_target": True},
        {"target": "price"},
        {"target": "sold", "classify": True},
        {"target": "grade", "classify": True},
    ],
    "folds": [
        {},
        {"folds": 3, "fold_order": "blocked"},
        {"folds": 4, "fold_order": "time"},
        {"folds": 6, "group": "site"},
    ],
    "choice": [{}, {}, {}, {"score": "mae"}, {"score": "r2"}, {"one_se": True}],
    "weights": [{}, {"weights": "w"}],
}


def draw(seed):
    rng = np.random.default_rng(seed)
    options = {}
    for choices in AXES.values():
        options |= choices[rng.integers(len(choices))]
    if "formula" in options:
        target = np.ravel(options.pop("target"))[0].replace("price", "log(price)")
        options["formula"] = f"{target} ~ {options['formula']}"
    else:
        options["features"] = "a,b,c,d,kind"
    return options | ({} if "auto" in options else {"no_standardize": True})


def pairs(options):
    return [(word, str(one)) for word, value in options.items() for one in np.ravel(value)]


def flags(options):
    for word, value in options.items():
        flag = "--" + word.rstrip("_").replace("_", "-")
        if value is True:
            yield flag
        elif word == "lambda_":
            yield from (flag, ",".join(map(str, np.ravel(value))))
        else:
            yield from (part for one in np.ravel(value) for part in (flag, str(one)))


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def fit(table, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ridgeback.TableWarning)
        return ridgeback.fit(table, **options)


def numbers_in(document):
    if isinstance(document, dict):
        return numbers_in(list(document.values()))
    if isinstance(document, list):
        return [number for part in document for number in numbers_in(part)]
    return [document] if isinstance(document, float) else []


def factors_of(names, options):
    """A term takes the largest factor of its columns."""
    given = dict(text.split("=") for text in np.ravel(options.get("penalty_factor", [])))
    columns = [re.findall(r"\b(?:[abcd]|kind)\b", name) for name in names]
    return np.array([max(float(given.get(column, 1)) for column in own) for own in columns])


def solve(X, y, w, l1, l2, positive):
    """Minimises the weighted mean squared error + Σ l1|θ| + Σ l2 θ², with θ = plus − minus."""
    w = w / w.sum()
    centred = X - w @ X
    gram, right = centred.T @ (w[:, None] * centred) + np.diag(l2), centred.T @ (w * y)
    if not positive and not l1.any():
        theta = np.linalg.lstsq(gram, right, rcond=1e-13)[0]
        return lambda new: (new - w @ X) @ theta + w @ y
    size = len(right)

    def objective(parts):
        theta = parts[:size] - parts[size:]
        slope = 2 * (gram @ theta - right)
        value = theta @ (gram @ theta - 2 * right) + l1 @ (parts[:size] + parts[size:])
        return value, np.concatenate([l1 + slope, l1 - slope])

    bounds = [(0, None)] * size + [(0, 0 if positive else None)] * size
    limits = {"ftol": 0, "gtol": 1e-12, "maxcor": 40}
    parts = np.zeros(2 * size)
    for _ in range(6):  # It may stop early where terms are dependent.
        parts = minimize(objective, parts, jac=True, bounds=bounds, options=limits).x
    return lambda new: (new - w @ X) @ (parts[:size] - parts[size:]) + w @ y


def features_of(result, table, options):
    """The terms and their names. A kernel's are the square root of its matrix."""
    if "kernel" not in options:
        design = result.design_matrix()
        return design.to_numpy(), factors_of(design.columns, options)
    reading = {word: options.get(word) for word in ("features", "weights")}
    plain = fit(table, target="y", lambda_=1, **reading).design_matrix()
    values, vectors = np.linalg.eigh(rbf_kernel(plain, gamma=options["gamma"]))
    return vectors * np.sqrt(values.clip(0)), np.ones(len(values))


def targets_of(document, table, options):
    name = options.get("target") or options["formula"].partition(" ~")[0]
    if options.get("classify"):
        signs = 2.0 * (table[name].to_numpy()[:, None] == np.array(document["classes"])) - 1
        return signs[:, 1:] if signs.shape[1] == 2 else signs
    return (
        np.log(table[["price"]]).to_numpy()
        if name == "log(price)"
        else table[np.ravel(name)].to_numpy()
    )


def splits_of(table, options, document):
    if "group" in options:
        return list(LeaveOneGroupOut().split(table, groups=table["site"]))
    if "folds" in options:
        splitter = TimeSeriesSplit if options["fold_order"] == "time" else KFold
        return list(splitter(options["folds"]).split(table))
    return list(LeaveOneOut().split(table)) if document["cv_method"] == "loo" else []


def check_against_refits(result, table, options):
    document = result.to_dict()
    X, factors = features_of(result, table, options)
    Y = targets_of(document, table, options)
    w = table["w"].to_numpy() if "weights" in options else np.ones(len(table))
    ratio, splits = document["l1_ratio"], splits_of(table, options, document)
    fitted, held_out = np.zeros(Y.shape), np.full(Y.shape, np.nan)
    for k, target in enumerate(document["targets"]):

        def refit(rows, k=k, target=target):
            if ratio is None:  # Ridge holds alpha fixed, and the net holds λ.
                l1, l2 = 0 * factors, factors * target["alpha"] / w[rows].sum()
            else:
                l1, l2 = (factors * target["lambda"] * share for share in (ratio, (1 - ratio) / 2))
            return solve(X[rows], Y[rows, k], w[rows], l1, l2, "positive" in options)

        predict = refit(np.arange(len(table)))
        fitted[:, k] = predict(X)
        for train, test in splits:
            held_out[test, k] = refit(train)(X[test])
    for place in document["table"]["never_held_out"]:
        held_out[int(place.rpartition(" ")[2]) - 1] = np.nan
    close = {"rtol": 0, "atol": 1e-4}
    if options.get("classify"):
        np.testing.assert_allclose(result.decision_function(table), fitted.squeeze(), **close)
        scores = np.hstack([-held_out, held_out]) if Y.shape[1] == 1 else held_out
        clear = np.diff(np.sort(scores)[:, -2:]).ravel() > 1e-3
        expected = np.array(document["classes"])[scores[clear].argmax(axis=1)]
        assert list(result.held_out()["class"].loc[table.index[clear]]) == list(expected)
        return
    if options.get("formula", "").startswith("log"):
        factor = document["response"]["factor"]
        fitted, held_out = factor * np.exp(fitted), factor * np.exp(held_out)
    np.testing.assert_allclose(result.predict(table), fitted.squeeze(), **close)
    if splits:
        np.testing.assert_allclose(result.held_out().reindex(table.index), held_out, **close)


def check_the_stated_error(result, table, options):
    held_out = result.held_out()
    rows = table.loc[held_out.index]
    w = rows["w"] if "weights" in options else None
    document = result.to_dict()
    if options.get("classify"):
        truth = rows[options.get("target") or options["formula"].partition(" ~")[0]]
        share = np.average(held_out["class"] == truth, weights=w)
        assert document["cv_accuracy"] == pytest.approx(share)
        return
    for target in document["targets"]:
        errors = held_out[target["name"]] - rows[target["name"]]
        assert target["cv_mse"] == pytest.approx(np.average(errors**2, weights=w), rel=1e-5)


@pytest.mark.filterwarnings("ignore::ridgeback.TableWarning")
@pytest.mark.parametrize("seed", SEEDS)
def test_the_interfaces_agree_with_each_other_and_with_refits(seed, tmp_path):
    options, table, file = draw(seed), sample_table(seed), tmp_path / "table.csv"
    table.to_csv(file, index=False)
    command = run("ridgeback", "fit", file, *flags(options), "--json")
    library = run("ridgeback_fit_spec", file, *(part for pair in pairs(options) for part in pair))
    assert command.returncode == library.returncode, options
    if command.returncode != 0:
        with pytest.raises(ValueError, match=re.escape(library.stderr)):
            fit(file, **options)
        assert "--" not in library.stderr
        assert re.search(
            "does not go with|needs --components|searches for one score|takes one target",
            command.stderr,
        )
        named = set(re.findall(r"--[\w-]+", command.stderr.partition("hint:")[0]))
        assert named <= set(flags(options))
        return
    document = json.loads(command.stdout)
    assert numbers_in(json.loads(library.stdout)) == numbers_in(document)
    assert numbers_in(fit(file, **options).to_dict()) == numbers_in(document)
    result = fit(table, **options)
    assert result.routes == document["routes"]
    assert numbers_in(result.to_dict()) == pytest.approx(numbers_in(document), rel=1e-5, abs=1e-8)

    result.save(saved := tmp_path / "model.rbm")
    np.testing.assert_array_equal(ridgeback.load(saved).predict(table), result.predict(table))
    assert run("ridgeback", "show", saved).returncode == 0

    check_the_stated_error(result, table, options)
    if (
        result.routes["tuning"] != "evidence"
        and result.routes["solver"] != "sgd"
        and "auto" not in options
    ):
        check_against_refits(result, table, options)


def test_most_draws_are_fitted():
    def is_fitted(seed):
        try:
            fit(sample_table(seed, 40), **draw(seed))
        except ValueError:
            return False
        return True

    assert np.mean([is_fitted(seed) for seed in range(60)]) > 0.5
