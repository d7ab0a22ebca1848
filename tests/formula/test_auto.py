import numpy as np
import pandas as pd
import pytest

import ridgeback

pytestmark = pytest.mark.filterwarnings("ignore::ridgeback.TableWarning")


def uniform(random, rows, columns):
    return pd.DataFrame(random.uniform(0, 1, (rows, columns))).add_prefix("x")


def friedman(random, rows):
    x = uniform(random, rows, 8)
    signal = 10 * np.sin(np.pi * x.x0 * x.x1) + 20 * (x.x2 - 0.5) ** 2 + 10 * x.x3 + 5 * x.x4
    return x.assign(y=signal + random.normal(size=rows))


def mse(model, table):
    return np.mean((model.predict(table) - table.y) ** 2)


def test_it_finds_the_true_terms_and_its_formula_can_be_run_again():
    random = np.random.default_rng(0)
    table, fresh = friedman(random, 800), friedman(random, 2000)
    model = ridgeback.fit(table, "y", auto=True)
    found = {frozenset(effect.columns) for effect in model.effects if effect.share > 0.002}
    assert found == {frozenset(["x0", "x1"]), *(frozenset([f"x{j}"]) for j in range(5))}
    assert mse(model, fresh) < 1.15
    assert model.formula in model.summary
    again = ridgeback.fit(table, formula=model.formula)
    assert np.std(again.predict(fresh) - model.predict(fresh)) < 0.05


def test_the_reported_error_is_that_on_fresh_rows():
    ratios = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        table, fresh = friedman(random, 300), friedman(random, 2000)
        for rows in (table, fresh):
            rows["y"] += 2 * random.normal(size=len(rows))
        model = ridgeback.fit(table, "y", auto=True)
        ratios.append(model.held_out_mse / mse(model, fresh))
    # The folds fit four fifths of the rows, so they err a little on the high side.
    assert 0.96 < np.mean(ratios) < 1.15


@pytest.mark.parametrize(("rows", "columns"), [(300, 8), (60, 200)])
@pytest.mark.parametrize("noise", ["standard_normal", "lognormal"])
def test_on_noise_it_finds_nothing(rows, columns, noise):
    formulas, errors = [], []
    for seed in range(8):
        random = np.random.default_rng(seed)
        table = uniform(random, rows, columns).assign(y=getattr(random, noise)(size=rows))
        model = ridgeback.fit(table, "y", auto=True)
        formulas.append(model.formula)
        errors.append(model.held_out_mse / table.y.var())
    assert np.mean(errors) > 0.97
    assert formulas.count("y ~ 1") >= 7, formulas


def test_it_finds_a_transform_a_code_a_cycle_and_a_pair_without_main_effects():
    random = np.random.default_rng(0)
    table = uniform(random, 1500, 3).assign(
        shop=random.integers(100, 140, 1500) ** 2,
        day=pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 700, 1500), "D"),
    )
    signal = random.normal(size=20_000)[table.shop] / 2 + (table.day.dt.weekday > 4) / 2
    signal += 6 * (table.x0 - 0.5) * (table.x1 - 0.5)
    model = ridgeback.fit(
        table.assign(y=np.exp(signal + 0.2 * random.normal(size=1500))), "y", auto=True
    )
    for part in ("log(y) ~", "C(shop)", "s(day, period=7", "s(x0, x1"):
        assert part in model.formula
    assert "x2" not in model.formula


@pytest.mark.parametrize("seed", range(4))
def test_wild_input_gives_no_wild_prediction(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.lognormal(0, 1.5, (400, 3)), columns=list("abc"))
    table["g"] = random.choice(list("uvw"), 400)
    table["y"] = table.a**0.5 * (1 + (table.g == "u")) * random.lognormal(0, 0.3, 400) + table.b / 9
    model = ridgeback.fit(table, "y", auto=True)
    values = random.choice([-1e300, -1e6, 0, 1e6, 1e300, np.nan], (200, 3))
    wild = pd.DataFrame(values, columns=list("abc")).assign(
        g=random.choice(["u", "new", None], 200)
    )
    predictions = model.predict(wild)
    assert ((predictions >= 0) & (predictions < 2 * table.y.max())).all()
    assert all(np.isfinite(shares).all() for shares in model.explain(wild).values())


@pytest.mark.parametrize(("rows", "columns"), [(80, 300), (50, 900), (150, 40)])
def test_with_many_small_effects_it_is_as_good_as_plain_ridge(rows, columns):
    random = np.random.default_rng(0)
    x = random.normal(size=(rows + 1000, 5)) @ random.normal(size=(5, columns))
    x += random.normal(size=x.shape)
    table = pd.DataFrame(x).add_prefix("x")
    table["y"] = x @ random.normal(size=columns) / columns**0.5 + random.normal(size=len(x))
    auto, plain = (ridgeback.fit(table[:rows], "y", auto=auto) for auto in (True, False))
    assert mse(auto, table[rows:]) < 1.02**2 * mse(plain, table[rows:])


@pytest.mark.parametrize("seed", range(12))
def test_awkward_tables_fit(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([5, 9, 30, 200]))
    x = random.normal(size=rows)
    table = pd.DataFrame(
        {
            "a `b`": x * 10.0 ** random.integers(-30, 30),
            "copy": x + 1e9,
            "1 rare": np.arange(rows) == 0,
            "gaps": np.where(np.arange(rows) % 3 == 0, random.integers(0, 3, rows), np.nan),
            "s": random.choice(["a", "b", None], rows),
        }
    )
    table["y"] = [x, x**2, np.ones(rows), (x > 1) * 1e12][seed % 4]
    model = ridgeback.fit(table, "y", auto=True)
    assert mse(model, table) <= table.y.var() + 1e-20
    assert ridgeback.fit(table, formula=model.formula).formula == model.formula


def test_what_does_not_go_with_it_is_refused():
    table = friedman(np.random.default_rng(0), 30)
    for options in ({"alpha": 1}, {"formula": "y ~ x0"}, {"fit_intercept": False}):
        with pytest.raises(ValueError, match="auto"):
            ridgeback.fit(table, "y", auto=True, **options)
    with pytest.raises(ValueError, match="5 rows or more"):
        ridgeback.fit(table[:3], "y", auto=True)


def test_copies_of_rows_do_not_pass_for_a_signal():
    random = np.random.default_rng(0)
    table = uniform(random, 200, 4).assign(y=random.normal(size=200))
    model = ridgeback.fit(table.loc[table.index.repeat(3)].reset_index(drop=True), "y", auto=True)
    assert model.formula == "y ~ 1"
    assert model.held_out_mse > 0.95 * table.y.var()


def test_one_extreme_target_does_not_lift_every_prediction():
    random = np.random.default_rng(0)
    table = uniform(random, 300, 1).set_axis(["a"], axis=1)
    truth = np.exp(1 + table.a)
    table["y"] = (truth * random.lognormal(0, 0.2, 300)).mask(table.index == 0, 1e5)
    ratios = ridgeback.fit(table, formula="log(y) ~ a").predict(table) / truth
    assert 0.95 < np.median(ratios) < 1.15


@pytest.mark.parametrize("slope", [0, 3])
def test_prediction_needs_only_the_columns_of_the_formula(slope):
    random = np.random.default_rng(0)
    table = uniform(random, 300, 3).set_axis(["a", "b", "c"], axis=1)
    table["y"] = slope * table.a + random.normal(0, 0.1, 300)
    model = ridgeback.fit(table, "y", auto=True)
    np.testing.assert_array_equal(model.predict(table[["a"]]), model.predict(table))


def test_heavy_tails_do_not_hide_a_plain_line():
    random = np.random.default_rng(0)
    for _ in range(5):
        table = uniform(random, 40, 1).set_axis(["a"], axis=1)
        table["a"] = np.r_[random.lognormal(0, 1, 38), 900, 1500]
        table["y"] = table.a * random.lognormal(0, 0.1, 40)
        assert ridgeback.fit(table, "y", auto=True).formula != "y ~ 1"


@pytest.mark.parametrize("seed", range(6))
def test_the_printed_formula_gives_the_same_model_also_far_from_the_data(seed):
    random = np.random.default_rng(seed)
    table = uniform(random, 70, 3)
    table[:8] += 10
    signal = [table.x0, table.x0 * table.x1, table.sum(axis=1)][seed % 3]
    table["y"] = signal + random.standard_t(3, 70) / 10
    model = ridgeback.fit(table, "y", auto=True)
    assert model.formula != "y ~ 1"
    again = ridgeback.fit(table, formula=model.formula)
    fresh = uniform(random, 50, 3) ** 4 * 200 - 20
    fresh = fresh.abs() if "log(x" in model.formula else fresh
    assert again.predict(fresh) == pytest.approx(model.predict(fresh), rel=1e-6)


def test_a_power_law_is_followed_beyond_the_data():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.lognormal(0, 1.5, (200, 2)), columns=["a", "b"])
    table["y"] = table.a**0.75 * random.lognormal(0, 0.2, 200)
    model = ridgeback.fit(table, "y", auto=True)
    far = 6 * table.a.max()
    beyond, outside = model.predict(pd.DataFrame({"a": [far, 0], "b": 1}))
    assert beyond == pytest.approx(far**0.75, rel=0.15)
    assert 0 < outside < table.y.min()


def test_a_code_that_the_search_did_not_see_is_pointed_out():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"zip": random.integers(50, 80, 600) * 2})
    table["y"] = random.normal(size=200)[table.zip] + random.normal(0, 0.2, 600)
    model = ridgeback.fit(table, "y", auto=True)
    with pytest.warns(ridgeback.TableWarning, match="1 row has a level not seen"):
        model.predict(pd.DataFrame({"zip": [130, 131]}))
