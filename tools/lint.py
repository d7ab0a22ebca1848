"""Runs clang-format, ruff, mypy, layers.py and clang-tidy; with --fix, formats the project."""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("include", "src", "cli", "python", "tests", "examples", "bench")
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ridgeback-tidy"


def sources(*suffixes: str) -> list[Path]:
    return sorted(p for f in FOLDERS for p in (ROOT / f).rglob("*") if p.suffix in suffixes)


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def parts_of(unit: Path) -> set[Path]:
    """The sources that are compiled as this unit, which may be all of a folder's."""
    if unit.suffix != ".cxx":
        return {unit}
    return set(map(Path, re.findall(r'#include "(.*)"', unit.read_text())))


def tidy(source: Path, command: list[str]) -> bool:
    """Runs clang-tidy, unless the same text, headers, flags and checks have passed before."""
    compiler, *flags = command[: command.index("-o")]
    headers = subprocess.check_output([compiler, *flags, "-MM", source], text=True)
    inputs = [*shlex.split(headers.replace("\\\n", ""))[1:], ".clang-tidy", "environment.yml"]
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for name in inputs:
        digest.update((ROOT / name).read_bytes().replace(bytes(ROOT), b""))
    stamp = PASSED / digest.hexdigest()
    if stamp.exists():
        return True
    report = subprocess.run(
        ["clang-tidy", "--quiet", source, "--", *flags, "-w", *toolchain(compiler)],
        capture_output=True,
        text=True,
        check=False,
    )
    if report.returncode != 0:
        print(report.stdout, report.stderr)
        return False
    PASSED.mkdir(parents=True, exist_ok=True)
    stamp.touch()
    return True


def toolchain(compiler: str) -> list[str]:
    """Flags that make clang read the standard library of the build's GCC."""
    libgcc, sysroot = (
        subprocess.check_output([compiler, question], text=True).strip()
        for question in ("-print-libgcc-file-name", "-print-sysroot")
    )
    gcc = Path(libgcc).parent
    return [f"--gcc-install-dir={gcc}", f"--sysroot={sysroot}"]


def main(arguments: list[str]) -> bool:
    cpp = sources(".cpp", ".hpp", ".cu", ".cuh")
    if arguments == ["--fix"]:
        succeeds("ruff", "check", "--quiet", "--fix-only")
        return succeeds("clang-format", "-i", *cpp) and succeeds("ruff", "format", "--quiet")
    results = [
        succeeds("clang-format", "--dry-run", "-Werror", *cpp),
        succeeds("ruff", "format", "--check"),
        succeeds("ruff", "check"),
        succeeds("mypy"),
        succeeds(sys.executable, "tools/layers.py"),
        succeeds("actionlint", *(ROOT / ".github/workflows").iterdir()),
    ]
    entries = json.loads((ROOT / "build/compile_commands.json").read_text())
    commands = {Path(entry["file"]): shlex.split(entry["command"]) for entry in entries}
    chosen = {ROOT / name for name in arguments} or set(sources(".cpp"))
    built = [unit for unit in commands if chosen & parts_of(unit)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results += pool.map(lambda source: tidy(source, commands[source]), built)
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1:]) else 1)
