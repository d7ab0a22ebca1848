"""A fit among Python's threads, signals and processes."""

import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import wide_lapack
from refitting import problem
from threadpoolctl import ThreadpoolController, threadpool_info, threadpool_limits

from ridgeback import Ridge, RidgeCV

X, y = problem(40_000, 40)  # Large enough for the engine's threads.


def limits():
    return [library["num_threads"] for library in threadpool_info()]


def test_a_fit_releases_the_gil():
    started = threading.Event()
    estimator = RidgeCV(np.logspace(-2, 5, 300))
    small = problem(300, 8)  # A large fit would also give up the GIL inside threadpoolctl.

    def fit_repeatedly():
        started.set()
        for _ in range(2000):
            if noticed:
                return True
            estimator.fit(*small)
        return False

    noticed = False
    estimator.fit(*small)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Python itself never takes the GIL from the fitting thread.
    try:
        with ThreadPoolExecutor(1) as pool:
            fitting = pool.submit(fit_repeatedly)
            started.wait()
            noticed = True
            assert fitting.result()
    finally:
        sys.setswitchinterval(interval)


@pytest.fixture
def ctrl_c():
    """A shell starts a background job with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_stops_a_fit_before_it_ends(ctrl_c):
    endless = np.broadcast_to(X[0], (10**11, X.shape[1]))  # Hours of work, and no memory.
    before = limits()
    ridge = Ridge()
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        ridge.fit(endless, endless[:, 0])
    assert not hasattr(ridge, "coef_")
    assert limits() == before
    ridge.fit(X, y)


def test_a_fit_on_any_thread_holds_blas_to_one_thread_in_every_worker(monkeypatch):
    libraries, seen = ThreadpoolController().select(user_api="blas").lib_controllers, set()

    def note_limits(block):
        if len(block) > 100:  # Not the trial that finds the function's width.
            seen.add(max(library.num_threads for library in libraries))
        return block

    def fit():
        before = limits()
        Ridge(features=note_limits).fit(X, y)
        assert limits() == before

    Ridge().fit(X, y)
    # From version 3.8, threadpoolctl ignores every thread but the first that called it.
    for library in libraries:
        monkeypatch.setattr(library.__class__, "set_num_threads", lambda *_: None)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(fit).result()
    assert seen == {1}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_fits_after_its_parent_did():
    with threadpool_limits(2):
        parent = RidgeCV().fit(X, y)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            child = pool.apply_async(RidgeCV().fit, (X, y)).get(timeout=60)
        assert child.report_.threads == 2
        np.testing.assert_array_equal(child.coef_, parent.coef_)
        np.testing.assert_array_equal(RidgeCV().fit(X, y).coef_, parent.coef_)


@pytest.mark.parametrize("user_api", [None, "blas"])
def test_threadpoolctl_limits_a_fit(user_api):
    with threadpool_limits(2):
        assert Ridge().fit(X, y).report_.threads == 2
        with threadpool_limits(1, user_api):
            before = limits()
            assert Ridge().fit(X, y).report_.threads == 1
            assert limits() == before
        assert set(limits()) == {2}


def test_a_lapack_with_64_bit_integers_gives_the_same_fits():
    run = subprocess.run([sys.executable, wide_lapack.__file__], capture_output=True, check=True)
    results, called = pickle.loads(run.stdout)
    assert called >= {*wide_lapack.PIVOTS, *wide_lapack.WORKSPACES}
    for wide, usual in zip(results, wide_lapack.fits(), strict=True):
        np.testing.assert_allclose(wide, usual, atol=1e-9)


def test_running_out_of_memory_says_what_to_do():
    model = Ridge().fit(X[:50], np.ones((50, 1000)))
    with pytest.raises(MemoryError, match="hint: "):
        model.predict(np.broadcast_to(X[0], (10**12, X.shape[1])))
