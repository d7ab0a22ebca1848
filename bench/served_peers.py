"""glmnet, fixest and adelie, which need interpreters of their own: R, and a Python with NumPy 1.

Each runs as a server that loads the data once. For every line that it reads, it fits and answers
"done"; given "save", it writes the last fit's answer instead. Our C++ library is timed so too.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / ".tools"


def installed(name: str, *commands: list[str]) -> Path:
    """The peer's prefix, which the commands make if it is not there."""
    prefix, recipe = TOOLS / name, " ".join(word for word in commands[-1] if "=" in word)
    stamp = prefix / ".installed"
    if not (stamp.exists() and stamp.read_text() == recipe):
        print(f"Installing {name} in {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        for command in commands:
            subprocess.run([word.replace("PREFIX", str(prefix)) for word in command], check=True)
        stamp.write_text(recipe)
    return prefix


def r_server(package: str) -> list[str]:
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), str(TOOLS / "micromamba"))
    create = [conda, "create", "--yes", "--quiet", "--prefix", "PREFIX", "-c", "conda-forge"]
    prefix = installed("r", [*create, "r-glmnet=5.0", "r-fixest=0.14.2"])
    return [str(prefix / "bin/Rscript"), str(HERE / "serve.R"), str(HERE / f"serve_{package}.R")]


def glmnet_server() -> list[str]:
    return r_server("glmnet")


def adelie_server() -> list[str]:
    prefix = installed(
        "adelie",
        [sys.executable, "-m", "venv", "PREFIX"],
        ["PREFIX/bin/pip", "install", "--quiet", "adelie==1.1.52"],
    )
    return [str(prefix / "bin/python"), "-I", str(HERE / "serve_adelie.py")]


def start(command: list[str], folder: Path) -> tuple[Callable[[], None], Callable[[], np.ndarray]]:
    """The call that fits, and one that fetches the answer and ends the server."""
    pipe = subprocess.PIPE
    server = subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True, bufsize=1)

    def ask(request: str | None) -> None:
        assert server.stdin and server.stdout
        if request:
            print(request, file=server.stdin)
        if server.stdout.readline() != "done\n":
            raise RuntimeError(f"{' '.join(command)} failed")

    def fetch() -> np.ndarray:
        ask("save")
        server.communicate()
        return np.fromfile(folder / "path.bin")

    ask(None)  # It has loaded the data.
    return lambda: ask("fit"), fetch


def serve(
    command: list[str], folder: Path, X: np.ndarray, y: np.ndarray, alphas: np.ndarray
) -> tuple[Callable[[], None], Callable[[], np.ndarray]]:
    """The call that fits the path, and one that fetches its coefficients, features × alphas."""
    for name, array in {"X": X, "y": y, "alphas": alphas}.items():
        (folder / f"{name}.bin").write_bytes(array.tobytes(order="F"))
    fit, fetch = start([*command, *map(str, (*X.shape, len(alphas)))], folder)
    return fit, lambda: fetch().reshape(-1, X.shape[1]).T
