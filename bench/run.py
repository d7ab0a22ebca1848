"""Times Ridgeback beside its peers, and checks that the answers agree.

    ./dev bench                       every workload that has a target
    ./dev bench loo-tall ridge        those whose names start so
    ./dev bench real                  our defaults on data with real traits
    ./dev bench auto                  automatic terms beside boosting, on real tables
    ./dev bench untuned               shapes, orders and types that were not tuned on
    ./dev bench drawn --seed 7        40 random ones, over all estimators and interfaces

The exit status is 1 if, on some workload, no peer's answer agrees with ours.
"""

import argparse
import filecmp
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import additive
import drawn
from answers import OURS, difference
from measure import Measurement, measure
from workloads import (
    DASK_ML,
    FASTRIDGE,
    HIMALAYA,
    HIMALAYA_GRID,
    INTELEX,
    TARGETS,
    UNTUNED,
    Workload,
)

REQUIREMENTS = Path(__file__).resolve().parent / "requirements.txt"
PEERS = REQUIREMENTS.parent.parent / ".tools" / "peers"


def install_peers() -> Path:
    """Installs the extra peers, outside the environment, and returns where to import them from."""
    stamp = PEERS / REQUIREMENTS.name
    if not (stamp.exists() and filecmp.cmp(stamp, REQUIREMENTS, shallow=False)):
        print(f"Installing peers in {PEERS}", file=sys.stderr)
        shutil.rmtree(PEERS, ignore_errors=True)
        flags = ["--quiet", "--no-deps", "--ignore-installed", "--root-user-action=ignore"]
        command = [sys.executable, "-m", "pip", "install", *flags]
        subprocess.run([*command, f"--prefix={PEERS}", f"-r{REQUIREMENTS}"], check=True)
        shutil.copy(REQUIREMENTS, stamp)
    return Path(sysconfig.get_path("platlib", "posix_prefix", {"platbase": str(PEERS)}))


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def show(contender: str, result: Measurement, remark: str = "") -> None:
    figures = f"{duration(result.seconds):>10} {result.memory_mb:7.0f} MB {result.runs:7} runs"
    if result.answer.gap is not None:
        figures += f"  gap {result.answer.gap:.0e}"
    if result.answer.held_out is not None:
        figures += f"  held out {result.answer.held_out:.4f}"
    print(f"  {contender:21}{figures}  {remark}".rstrip(), flush=True)


def compare(workload: Workload, folder: Path, ours: Measurement) -> dict[str, float]:
    """Runs the peers, and returns the time over ours of each whose answer agrees."""
    ratios = {}
    for peer in workload.peers:
        extra = peer in (DASK_ML, FASTRIDGE, HIMALAYA, HIMALAYA_GRID, INTELEX)
        library = install_peers() if extra else None
        try:
            theirs = measure(workload, peer, folder, library, ours.seconds)
        except (RuntimeError, ValueError, MemoryError, subprocess.CalledProcessError) as error:
            print(f"  {peer:21} FAILED: {error}", flush=True)
            continue
        ratio = theirs.seconds / ours.seconds
        gap, what = difference(ours.answer, theirs.answer)
        if agrees := gap <= workload.tolerance:
            ratios[peer] = ratio
        show(
            peer, theirs, f"{ratio:6.2f}×  {what} {'within' if agrees else 'DIFFERS by'} {gap:.0e}"
        )
    return ratios


def run(workload: Workload, with_peers: bool) -> tuple[str, bool]:
    """The workload's line of the summary, and whether its answer stands."""
    print(f"{workload.name}: {workload.describe()}", flush=True)
    with tempfile.TemporaryDirectory(prefix="ridgeback-bench-") as name:
        folder = Path(name)
        workload.write(folder)
        os.sync()  # Or the kernel would write the files back during the first timing.
        ours = measure(workload, OURS, folder, None)
        show(OURS, ours)
        ratios = compare(workload, folder, ours) if with_peers else {}
    line = f"{workload.name:24}{duration(ours.seconds):>10} {ours.memory_mb:7.0f} MB"
    if ratios:
        ratio, peer = min((ratio, peer) for peer, ratio in ratios.items())
        line += f"  {ratio:6.2f}× {peer}"
        if workload.target:
            verdict = "reached" if ratio >= workload.target else "MISSED"
            line += f"; target {workload.target:g}× {verdict}"
    elif with_peers:
        line += "  NO PEER AGREES"
    if limit := workload.memory_limit_mb:
        line += f"; limit {limit:g} MB {'kept' if ours.memory_mb < limit else 'EXCEEDED'}"
    return line, bool(ratios) or not with_peers


def main() -> int:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="a name, or the start of names")
    parser.add_argument("--no-peers", action="store_true", help="time only Ridgeback")
    parser.add_argument("--shrink", type=float, default=1, metavar="N", help="N times fewer cells")
    parser.add_argument("--seed", type=int, default=0, help="of the drawn workloads")
    options = parser.parse_args()
    known = [*TARGETS, *UNTUNED, *drawn.draw(options.seed)]
    names = [*(workload.name for workload in known), *additive.TABLES]
    for name in options.names:
        if not any(other.startswith(name) for other in names):
            parser.error(f"no workload {name!r}; choose from {', '.join(names)}")
    if not options.shrink >= 1:
        parser.error(f"--shrink is {options.shrink:g}; give 1 or more")
    starts = tuple(options.names)
    chosen = [w for w in known if w.name.startswith(starts)] if starts else TARGETS
    tables = [name for name in additive.TABLES if name.startswith(starts or "")]

    print(f"{len(os.sched_getaffinity(0))} cores. Best time, and peak memory beyond the data.\n")
    results = [run(workload.shrunk(options.shrink), not options.no_peers) for workload in chosen]
    if tables:
        library = None if options.no_peers else install_peers()
        results += [(line, True) for line in additive.run(tables, library)]
    print("\nSummary, against the fastest peer that agrees")
    print(*(line for line, _ in results), sep="\n")
    return 0 if all(stands for _, stands in results) else 1


if __name__ == "__main__":
    sys.exit(main())
