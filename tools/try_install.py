"""Installs the last commit in each way that the manual offers, away from the checkout, and runs it.

    ./dev try-install [prefix] [archive] [find-package] [fetch-content] [wheel] [pip]

The last three each compile the whole library.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
URL = ROOT.as_uri()
ENVIRONMENT = Path(sys.prefix)
# What a machine without the development environment has.
PLAIN = {
    **{name: value for name, value in os.environ.items() if name != "PYTHONPATH"},
    "PATH": os.defpath,
}
JOB = """
import pyarrow.csv, ridgeback
model = ridgeback.fit(table := pyarrow.csv.read_csv("houses.csv"), target="price")
assert len(model.predict(table)) == len(table)
print(model)
"""


def run(*command: str | Path, plain: bool = True) -> str:
    """Returns its output. A plain one sees nothing of the development environment."""
    done = subprocess.run(command, env=PLAIN if plain else None, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def expect(text: str, output: str) -> None:
    if text not in output:
        sys.exit(f"expected {text!r} in:\n{output}")


def try_command(prefix: Path) -> None:
    program = prefix / "bin/ridgeback"
    for binary in (program, *prefix.glob("lib*/ridgeback/libridgeback_arrow.so")):
        if str(ROOT) in (found := run("ldd", binary)) or str(ENVIRONMENT.resolve()) in found:
            sys.exit(f"{binary} needs the checkout:\n{found}")
    for table in ("houses.csv", "houses.parquet"):
        expect("Held-out error", run(program, "fit", table, "--target", "price", "-o", "model"))
        expect("price\n", run(program, "predict", "model", table))


def prefix() -> None:
    run("cmake", "--install", ROOT / "build", "--prefix", Path.cwd() / "prefix", plain=False)
    try_command(Path.cwd() / "prefix")


def archive() -> None:
    run("cpack", "--config", ROOT / "build/CPackConfig.cmake", "-B", "packed", plain=False)
    (packed,) = Path("packed").glob("*.tar.gz")
    shutil.unpack_archive(packed, "unpacked", filter="data")
    (folder,) = Path("unpacked").resolve().iterdir()
    try_command(folder)


def try_project(*settings: str) -> None:
    shutil.copytree(ROOT / "examples", "examples")
    compiler = f"-DCMAKE_CXX_COMPILER={ENVIRONMENT}/bin/x86_64-conda-linux-gnu-c++"
    run(
        "cmake",
        "-S",
        "examples/project",
        "-B",
        "build",
        "-GNinja",
        compiler,
        *settings,
        plain=False,
    )
    run("cmake", "--build", "build", "--parallel", str(os.cpu_count()), plain=False)
    expect("slopes", run("build/example"))


def find_package() -> None:
    run("cmake", "--install", ROOT / "build", "--prefix", Path.cwd() / "prefix", plain=False)
    try_project(f"-DCMAKE_PREFIX_PATH={Path.cwd() / 'prefix'};{ENVIRONMENT}")


def fetch_content() -> None:
    try_project(f"-DCMAKE_PREFIX_PATH={ENVIRONMENT}", f"-DRIDGEBACK_URL={URL}")


def try_package(requirement: Callable[[], str | Path]) -> None:
    run(sys.executable, "-m", "venv", "venv")
    run("venv/bin/pip", "install", requirement(), "pyarrow")
    expect("Held-out error", run("venv/bin/python", "-c", JOB))
    if not list(Path("venv").glob("lib/*/site-packages/ridgeback/py.typed")):
        sys.exit("the package has no type information")


def wheel() -> None:
    def build() -> Path:
        run("venv/bin/pip", "wheel", "--no-deps", "--wheel-dir", "wheels", f"git+{URL}")
        return next(Path("wheels").iterdir())

    try_package(build)


def pip() -> None:
    try_package(lambda: f"git+{URL}")


def main(names: list[str]) -> None:
    import polars

    ways = [prefix, archive, find_package, fetch_content, wheel, pip]
    trials = {way.__name__.replace("_", "-"): way for way in ways}
    if unknown := set(names) - set(trials):
        sys.exit(f"there is no trial {unknown.pop()!r}; choose from {', '.join(trials)}")
    table = run(sys.executable, ROOT / "examples/make_table.py")
    for name in names or trials:
        with tempfile.TemporaryDirectory(prefix="ridgeback-install-") as folder:
            os.chdir(folder)
            Path("houses.csv").write_text(table)
            polars.read_csv("houses.csv").write_parquet("houses.parquet")
            trials[name]()
            os.chdir(ROOT)
        print(f"{name}: works", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
