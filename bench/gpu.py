"""Times Ridgeback on a CUDA card beside scikit-learn and himalaya on PyTorch.

    python bench/gpu.py [NAME...]     loo, per-target, folds, host, sizes, threads; default: all

It needs a build with CUDA, and PyTorch. The exit status is 1 if a peer's answer disagrees.
"""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # Read when SciPy is imported.

import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import sklearn
import torch
from sklearn.linear_model import RidgeCV
from threadpoolctl import threadpool_limits

import ridgeback

Fit = Callable[[], Any]


def make_data(rows: int, columns: int, targets: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The recipe of the processor's workloads, in float, on the card."""
    torch.manual_seed(0)
    X = (
        torch.randn(rows, columns, device="cuda")
        / torch.arange(1, columns + 1, device="cuda").sqrt()
    )
    X[:, 1:] += 0.5 * X[:, :-1]
    X += 1
    y = X @ torch.randn(columns, targets, device="cuda") + 2 * torch.randn(
        rows, targets, device="cuda"
    )
    return X, y.squeeze(1)


def best_time(fit: Fit, runs: int = 3) -> tuple[float, Any]:
    """The best of some runs after one to warm up, and the last result."""
    times = []
    for _ in range(runs + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        result = fit()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times[1:]), result


def numbers(values: Any) -> np.ndarray:
    return torch.as_tensor(values).cpu().double().numpy().ravel()


def compare(
    title: str, target: float, ours: Fit, peer: str, theirs: Callable[[], tuple[Any, Any]]
) -> bool:
    """`theirs` gives the best scores and the coefficients (targets × columns)."""
    seconds, model = best_time(ours)
    peer_seconds, (scores, coefficients) = best_time(theirs, 2)
    torch.cuda.empty_cache()
    score_gap = np.abs(numbers(model.best_score_) / numbers(scores) - 1).max()
    # A few targets tie between two penalties, so the typical target is compared.
    gaps = torch.atleast_2d(model.coef_ - coefficients).norm(dim=1) / torch.atleast_2d(
        coefficients
    ).norm(dim=1)
    ratio = peer_seconds / seconds
    print(
        f"{title}\n  ridgeback {seconds:.3f} s, {peer} {peer_seconds:.3f} s: {ratio:.1f}×, target "
        f"{target:g}× {'reached' if ratio >= target else 'MISSED'}; scores within {score_gap:.0e}, "
        f"coefficients {gaps.median():.0e}",
        flush=True,
    )
    return bool(score_gap < 2e-3)


def against_sklearn(title: str, target: float, shape: tuple[int, int, int], penalties: int) -> bool:
    X, y = make_data(*shape)
    settings: dict[str, Any] = {
        "alphas": np.logspace(-2, 5, penalties),
        "alpha_per_target": shape[2] > 1,
    }

    def theirs() -> tuple[Any, Any]:
        with sklearn.config_context(array_api_dispatch=True):
            model = RidgeCV(**settings).fit(X, y)
        return model.best_score_, model.coef_

    return compare(
        title, target, lambda: ridgeback.RidgeCV(**settings).fit(X, y), "scikit-learn", theirs
    )


def loo() -> bool:
    return against_sklearn("Leave-one-out, 1M×1024, 50 penalties", 20, (1_000_000, 1024, 1), 50)


def per_target() -> bool:
    title = "Per-target leave-one-out, 3600×2000, 80,000 targets, 20 penalties"
    return against_sklearn(title, 3, (3600, 2000, 80_000), 20)


def folds() -> bool:
    from himalaya.backend import set_backend
    from himalaya.ridge import RidgeCV as HimalayaRidgeCV

    set_backend("torch_cuda")
    X, y = make_data(3600, 2000, 80_000)
    alphas = np.logspace(-2, 5, 20)
    ours = ridgeback.RidgeCV(alphas, cv=5, scoring="neg_mean_squared_error", alpha_per_target=True)

    def theirs() -> tuple[Any, Any]:
        model = HimalayaRidgeCV(alphas, fit_intercept=True, cv=5, Y_in_cpu=False).fit(X, y)
        return model.cv_scores_, torch.as_tensor(model.coef_).T.cuda()

    return compare("The same, 5-fold", 5, lambda: ours.fit(X, y), "himalaya", theirs)


def tuning_time(X: Any, y: Any, device: str | None, runs: int = 3) -> float:
    model = ridgeback.RidgeCV(np.logspace(-2, 5, 50), device=device)
    return best_time(lambda: model.fit(X, y), runs)[0]


def host() -> bool:
    X, y = (a.cpu().numpy() for a in make_data(1_000_000, 1024, 1))
    print("Leave-one-out, 1M×1024, from the host's memory")
    print(f"  sent once {tuning_time(X, y, 'cuda'):.3f} s")
    os.environ["RIDGEBACK_CUDA_RESIDENT_MB"] = "0"
    print(f"  streamed on each pass {tuning_time(X, y, 'cuda'):.3f} s")
    del os.environ["RIDGEBACK_CUDA_RESIDENT_MB"]
    print(f"  on the processor {tuning_time(X, y, 'cpu', 1):.3f} s", flush=True)
    return True


def sizes() -> bool:
    print("Leave-one-out in ms: processor, card from the host's memory, card from its own")
    for shape in (
        (100, 10),
        (1000, 100),
        (10_000, 100),
        (100_000, 100),
        (1_000_000, 100),
        (2000, 500),
        (20_000, 500),
    ):
        X, y = make_data(*shape, 1)
        here = X.cpu().numpy(), y.cpu().numpy()
        times = tuning_time(*here, "cpu"), tuning_time(*here, "cuda"), tuning_time(X, y, None)
        print(f"  {shape[0]:>8}×{shape[1]:<4}", *(f"{1e3 * t:9.2f}" for t in times), flush=True)
    return True


def threads() -> bool:
    counts = [count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))]
    print("Leave-one-out on the processor, in double, in seconds at", *counts, "threads")
    for shape in ((2_000_000, 20), (1_000_000, 100), (20_000, 1000), (1000, 20_000)):
        X, y = (a.cpu().double().numpy() for a in make_data(*shape, 1))
        times = []
        for count in counts:
            with threadpool_limits(count):
                times.append(tuning_time(X, y, "cpu", 1))
        print(f"  {shape[0]:>8}×{shape[1]:<6}", *(f"{t:7.3f}" for t in times), flush=True)
    return True


BENCHMARKS = {
    f.__name__.replace("_", "-"): f for f in (loo, per_target, folds, host, sizes, threads)
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
        sys.exit(f"no benchmark {min(unknown)!r}; choose from {', '.join(BENCHMARKS)}")
    warnings.simplefilter("ignore", ridgeback.GridEdgeWarning)
    print(
        torch.cuda.get_device_name(),
        "with PyTorch",
        torch.__version__,
        "and scikit-learn",
        sklearn.__version__,
    )
    agreed = [BENCHMARKS[name]() for name in sys.argv[1:] or BENCHMARKS]
    sys.exit(0 if all(agreed) else 1)
