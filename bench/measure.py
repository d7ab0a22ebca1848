"""Times one contender in a process of its own, so that none can patch or slow another."""

import math
import multiprocessing
import pickle
import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from answers import Answer, result_file
from contenders import JOBS
from workloads import Workload

RUNS = 3  # At least, unless they pass LONGEST_SECONDS.
SHORTEST_SECONDS = 0.5  # A quick call is repeated for this long.
LONGEST_SECONDS = 15.0
FAR_BEHIND = 2.5  # A peer that is this many times past the target runs only once.


class Measurement(NamedTuple):
    seconds: float  # Of the best run.
    runs: int
    memory_mb: float  # The first run's peak, beyond the loaded libraries and data.
    answer: Answer


def resident_kb(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def children_peak_kb() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss


def measure_here(
    workload: Workload, contender: str, folder: Path, library: Path | None, enough: float
) -> None:
    if library:
        sys.path.append(str(library))
    call, read_answer = JOBS[workload.job][contender](workload, folder)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak, VmHWM.
    before, children_before = resident_kb("VmRSS"), children_peak_kb()
    runs, best, spent = 0, float("inf"), 0.0
    while spent < SHORTEST_SECONDS or (runs < RUNS and spent < LONGEST_SECONDS):
        result = None  # Frees the last result outside the timing.
        start = time.perf_counter()
        result = call()
        seconds = time.perf_counter() - start
        runs, best, spent = runs + 1, min(best, seconds), spent + seconds
        if runs == 1:
            ran_a_command = children_peak_kb() > children_before
            peak = children_peak_kb() if ran_a_command else resident_kb("VmHWM") - before
        if best > max(enough, SHORTEST_SECONDS):
            break
    measurement = Measurement(best, runs, peak * 1024 / 1e6, read_answer(result))
    result_file(folder, contender).write_bytes(pickle.dumps(measurement))


def measure(
    workload: Workload, contender: str, folder: Path, library: Path | None, ours: float = math.inf
) -> Measurement:
    """`library` is a folder of further packages to import from, and `ours` our time."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["contenders", "sklearn.linear_model"])
    enough = ours * FAR_BEHIND * (workload.target or math.inf)
    with ProcessPoolExecutor(1, context) as process:
        process.submit(measure_here, workload, contender, folder, library, enough).result()
    return pickle.loads(result_file(folder, contender).read_bytes())
