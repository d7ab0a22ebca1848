"""What importing the package loads, and the types that it declares."""

import subprocess
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

import ridgeback
from ridgeback import _core

ROOT = Path(__file__).resolve().parents[2]
STUB = "python/ridgeback/_core.pyi"


def run(program, folder):
    done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_tables_the_theory_and_the_lab_need_no_scikit_learn(tmp_path):
    program = """
import sys, pyarrow, ridgeback
table = pyarrow.table({"x": [1.0, 2, 4, 7, 9], "y": [1.0, 3, 2, 6, 8]})
ridgeback.fit(table, "y").save("model")
assert len(ridgeback.load("model").predict(table)) == 5
ridgeback.theory.bias(ridgeback.theory.from_spectrum([2, 1], [1, 1], 10, 1), 0.1)
ridgeback.lab.run("shrinkage")
assert not {"sklearn", "scipy.stats", "matplotlib", "dask"} & set(sys.modules)

from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(8) as pool:  # The rest loads whole, though many threads ask at once.
    assert all(pool.map(lambda name: getattr(ridgeback, name), ridgeback.__all__))
"""
    run(program, tmp_path)


def test_the_package_lists_what_it_has():
    assert dir(ridgeback) == sorted(ridgeback.__all__)
    assert not hasattr(ridgeback, "estimator_of")


def test_the_stub_describes_the_compiled_module():
    generator = StubGen(_core)
    generator.put(_core)
    assert (ROOT / STUB).read_text() == generator.get(), (
        f"run: ./dev exec python -m nanobind.stubgen -m ridgeback._core -o {STUB}"
    )
