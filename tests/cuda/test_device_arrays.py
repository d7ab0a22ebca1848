"""Arrays on a card. These run when RIDGEBACK_TEST_DEVICE=cuda, with PyTorch and CuPy."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from exact import ON_DEVICE

import ridgeback

if not ON_DEVICE:
    pytest.skip("RIDGEBACK_TEST_DEVICE=cuda is not set", allow_module_level=True)
torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

LIBRARIES = {"torch": lambda a: torch.as_tensor(a, device="cuda"), "cupy": cupy.asarray}


def to_host(array):
    return array.cpu().numpy() if isinstance(array, torch.Tensor) else array.get()


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 40))
    return X, X @ rng.normal(size=(40, 3)) + rng.normal(size=(3000, 3)), rng.uniform(1, 2, 3000)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize(
    "model",
    [
        ridgeback.LinearRegression(),
        ridgeback.Ridge(),
        ridgeback.RidgeCV(alpha_per_target=True, store_held_out=True),
        ridgeback.RidgeCV(cv=3),
    ],
    ids=repr,
)
def test_results_stay_on_the_card_and_equal_the_processors(
    problem, model, library, dtype, tmp_path
):
    X, y, weights = (a.astype(dtype) for a in problem)
    expected = model.fit(X[:, ::2], y, weights).predict(X[:, ::2])
    on_card, *rest = (LIBRARIES[library](a) for a in (X, y, weights))
    predictions = model.fit(on_card[:, ::2], *rest).predict(on_card[:, ::2])
    assert model.report_.device == "cuda"
    for result in (predictions, model.coef_, model.intercept_):
        assert (type(result), result.device, result.dtype) == (
            type(on_card),
            on_card.device,
            on_card.dtype,
        )
    np.testing.assert_array_equal(to_host(on_card), X)
    model.save(tmp_path / "model.rbm")
    loaded = ridgeback.load(tmp_path / "model.rbm")
    for found in (
        to_host(predictions),
        loaded.predict(X[:, ::2]),
        pickle.loads(pickle.dumps(model)).predict(X[:, ::2]),
    ):
        np.testing.assert_allclose(found, expected, atol=1e-2 if dtype == np.float32 else 1e-6)
    assert model.score(on_card[:, ::2], rest[0]) == pytest.approx(
        loaded.score(X[:, ::2], y), abs=1e-5
    )


def test_input_is_awaited_on_its_own_stream(problem):
    X, y, _ = problem
    ready, target = LIBRARIES["torch"](X), LIBRARIES["torch"](y[:, 0])
    late = torch.zeros_like(ready)
    ridgeback.Ridge().fit(ready, target)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        late.copy_(ready)
        coefficients = to_host(ridgeback.Ridge().fit(late, target).coef_)
    np.testing.assert_allclose(coefficients, ridgeback.Ridge().fit(X, y[:, 0]).coef_, rtol=1e-9)


@pytest.mark.parametrize("order", ["C", "F"])
def test_host_data_streams_through_when_the_card_has_no_room(monkeypatch, order):
    rng = np.random.default_rng(1)
    X = np.array(rng.normal(size=(700_000, 60)), order=order)
    y = X[:, :5].sum(axis=1) + rng.normal(size=len(X))
    expected = ridgeback.RidgeCV([1, 1e3, 1e5]).fit(X, y)
    monkeypatch.setenv("RIDGEBACK_CUDA_RESIDENT_MB", "0")
    model = ridgeback.RidgeCV([1, 1e3, 1e5], device="cuda").fit(X, y)
    np.testing.assert_allclose(model.coef_, expected.coef_, atol=1e-11)
    np.testing.assert_allclose(
        model.validation_curve_.scores, expected.validation_curve_.scores, 1e-8
    )
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-9)


def test_fits_from_several_threads_give_the_same_bits(problem):
    X, y, _ = problem
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda _: ridgeback.RidgeCV(device="cuda").fit(X, y).coef_, range(8)))
    assert all(np.array_equal(fit, fits[0]) for fit in fits)


def test_bad_input_on_the_card_is_named(problem):
    X, y, _ = (LIBRARIES["torch"](a) for a in problem)
    with pytest.raises(ValueError, match="is on a CUDA device but the device asked for is cpu"):
        ridgeback.Ridge(device="cpu").fit(X, y)
    X[17, 3] = torch.nan
    with pytest.raises(ValueError, match=r"X\[17, 3\] is NaN"):
        ridgeback.Ridge().fit(X, y)


def test_half_precision_and_gradients_are_accepted(problem):
    X, y, _ = (LIBRARIES["torch"](a) for a in problem)
    X = X.half().requires_grad_()
    expected = ridgeback.Ridge().fit(X.detach().float(), y).coef_
    assert torch.equal(ridgeback.Ridge().fit(X, y).coef_, expected)


def test_running_out_of_memory_says_how_much_is_missing(problem):
    X, y, _ = problem
    many_targets = LIBRARIES["torch"](y[:, :1]).expand(-1, 20_000)
    model = ridgeback.Ridge().fit(LIBRARIES["torch"](X), many_targets)
    many_rows = LIBRARIES["torch"](X[:1]).expand(100_000_000, -1)
    with pytest.raises(RuntimeError, match=r"out of memory: .* needs another \d+ MiB"):
        model.predict(many_rows)
    assert model.predict(many_rows[:2]).shape == (2, 20_000)
