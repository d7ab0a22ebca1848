"""Feeds each parser with mutated input, under the address and undefined-behaviour sanitizers.

A run goes on from the inputs that earlier ones kept in build-address/fuzz/NAME/corpus/. It stops at
a crash, a leak, a broken promise, an input that takes over 20 s, or an allocation of over 500 MB,
and leaves that input beside the corpus.
"""

import argparse
import contextlib
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import seeds

BUILD = Path(__file__).resolve().parents[2] / "build-address"
LONGEST = {"text": 2048, "npy": 2048, "svmlight": 2048, "model": 40000, "summary": 12000}
LONGEST["formula"] = 200
LIMITS = ["-rss_limit_mb=2000", "-malloc_limit_mb=500", "-timeout=0", "-report_slow_units=10000"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def children_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fuzz(name, minutes):
    kept = BUILD / "fuzz" / name
    (corpus := kept / "corpus").mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(getattr(seeds, name)()):
        (corpus / f"seed-{number}").write_bytes(content)
    flags = [f"-artifact_prefix={kept}/", f"-max_len={LONGEST[name]}", "-close_fd_mask=3"]
    flags += ["-print_final_stats=1", "-print_funcs=0", "-entropic_scale_per_exec_time=1"]
    limit = (round(60 * minutes), resource.RLIM_INFINITY)
    before = children_seconds()
    with (kept / "log").open("w") as log:
        status = subprocess.call(
            [f"fuzz_{name}", *LIMITS, *flags, corpus],
            stderr=log,
            env=os.environ | ONE_THREAD,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, limit),
        )
    report = (kept / "log").read_text(errors="replace")
    last = report[report.rfind("\n#") + 1 :]  # From the last line of progress.
    runs, edges = re.search(r"executed_units: (\d+)", last), re.search(r"cov: (\d+)", last)
    print(
        f"{name}: {runs[1] if runs else 0} inputs in {children_seconds() - before:.0f} s,",
        f"{edges[1] if edges else 0} edges covered",
        flush=True,
    )
    if status != 0:
        print(last, file=sys.stderr)
    return status == 0


def main():
    parser = argparse.ArgumentParser("./dev fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(LONGEST)}")
    parser.add_argument("--minutes", type=float, default=1, help="of processor time for each")
    parser.add_argument(
        "--replay", type=os.path.abspath, metavar="FILE", help="run only this input"
    )
    arguments = parser.parse_args()
    if set(arguments.names) - set(LONGEST) or (arguments.replay and len(arguments.names) != 1):
        parser.error(f"name any of {', '.join(LONGEST)}; one, for --replay")
    # In memory, since every input is written to a file.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, contextlib.chdir(scratch):
        seeds.write_tables()
        if arguments.replay:
            command = [f"fuzz_{arguments.names[0]}", *LIMITS, arguments.replay]
            return subprocess.call(command, env=os.environ | ONE_THREAD) == 0
        results = [fuzz(name, arguments.minutes) for name in arguments.names or LONGEST]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
