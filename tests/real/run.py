"""Measures every estimator against an oracle on real data, and prints a table of the results."""

import argparse
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import realistic
from real.cases import VARIANTS, load, names, seeded, vary
from real.checks import CHECKS
from real.judge import Finding, Judge
from threadpoolctl import threadpool_limits

VERDICTS = ("silent miss", "over the cap", "warned", "undetermined", "exception")


def dealt(name, variant, seed):
    """The checks of a case. Each has least squares, and a source's cases share out the others."""
    if name.startswith("embeddings/whole"):  # Each solve takes the oracle seconds.
        return {"plain": ["ridge"], "weighted": [], "resampled": ["classifier"]}[variant]
    others = seeded(name, seed, "checks").permutation(list(CHECKS)[1:])
    return ["least_squares", *others[VARIANTS.index(variant) :: 3]]


def findings(name, seed=0, checks=None):
    """Each finding on a source, as SOURCE or SOURCE:VARIANT, after the words that rerun it."""
    name, _, only = name.partition(":")
    if (source := load(name, seed)) is None:
        return []
    found = []
    for variant in [only] if only else VARIANTS:
        judge = Judge(case := vary(source, name, variant, seed))
        for check in checks or dealt(name, variant, seed):
            label = f"{name}:{variant} --check {check} ({case})"
            try:
                for finding in CHECKS[check](judge, seeded(name, variant, check, seed)):
                    found.append((label, finding))
            except Exception as error:
                found.append((label, Finding(check, "exception", repr(error), 0, 0, "")))
    return found


def timed(name, **settings):
    start = time.process_time()
    return findings(name, **settings), time.process_time() - start


def describe(label, found):
    size = "" if found.verdict == "exception" else f", error {found.error:.1e}"
    size += f", leeway {found.leeway:.1e}" * bool(found.leeway)
    warning = f" [{found.warning}]" * bool(found.warning)
    return (
        f"{found.verdict}: {label}: {found.what}, {found.quantity}, {found.detail}{size}{warning}"
    )


def notable(results):
    """The worst finding of each verdict in each check. If all are right, one with a warning."""
    worst = {}
    for label, found in sorted(results, key=lambda result: result[1].error):
        if found.verdict != "right" or found.warning:
            worst.setdefault(label, {})[found.verdict] = found
    return [
        (label, found)
        for label, verdicts in worst.items()
        for verdict, found in verdicts.items()
        if verdict != "right" or len(verdicts) == 1
    ]


def print_table(rows):
    print(
        "\n| Estimator | Checks | Silent misses | Warned, over the cap | Warned, within it ", end=""
    )
    print("| Undetermined | Exceptions | With a warning |\n" + "|---" * 8 + "|")
    for what, counts in [*sorted(rows.items()), ("All", sum(rows.values(), Counter()))]:
        cells = " | ".join(f"{counts[key]:,}" for key in ("checks", *VERDICTS))
        print(f"| {what} | {cells} | {counts['warnings'] / max(counts['checks'], 1):.1%} |")


def parse():
    parser = argparse.ArgumentParser("./dev sweep real", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help="such as AER/Guns, AER/Guns:weighted or business; by default all")
    add("--sample", type=int, metavar="N", help="take N of the sources at random")
    add("--check", action="append", choices=[*CHECKS, "all"], help="run this on every case")
    add("--seed", type=int, default=0, help="draw other targets, rows, variants and checks")
    add("--jobs", type=int, default=1, metavar="N", help="run N processes")
    add("--verbose", action="store_true", help="list every finding")
    options, known = parser.parse_args(), names()
    chosen = [] if options.names else known
    for name in options.names:
        source, _, variant = name.partition(":")
        matches = [k for k in known if source in (k, k.split("/")[0])]
        if not matches or variant not in ("", *VARIANTS):
            parser.error(f"there is no case {name}")
        chosen += [f"{match}:{variant}".rstrip(":") for match in matches]
    if options.sample:
        chosen = seeded(options.seed).permutation(chosen)[: options.sample].tolist()
    return options, chosen


def main():
    options, chosen = parse()
    if not realistic.EMBEDDINGS.exists():
        print("notice: ../shared/data is absent, so the embeddings are left out", file=sys.stderr)
    checks = list(CHECKS) if "all" in (options.check or ()) else options.check
    rows, totals = defaultdict(Counter), Counter()
    with ProcessPoolExecutor(options.jobs, initializer=threadpool_limits, initargs=(1,)) as pool:
        for results, seconds in pool.map(partial(timed, seed=options.seed, checks=checks), chosen):
            for _, found in results:
                rows[found.what].update(["checks", found.verdict], warnings=bool(found.warning))
            for label, found in results if options.verbose else notable(results):
                print(describe(label, found), flush=True)
            warned = any(found.warning for _, found in results)
            failed = any(found.fails for _, found in results)
            totals.update(usable=bool(results), warned=warned, failed=failed, seconds=seconds)
    print_table(rows)
    usable, failed, warned, seconds = (totals[k] for k in ("usable", "failed", "warned", "seconds"))
    print(
        f"\n{usable:,} of {len(chosen):,} sources were usable. {failed:,} failed a check, and "
        f"{warned / max(usable, 1):.1%} drew an accuracy warning. "
        f"It took {seconds:.0f} processor seconds."
    )
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
