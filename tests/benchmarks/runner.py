"""Prints measurements as a table."""

import os
import sys

from tools.kokoro_voices import provide_voices


def main(known, names, *, judge_timings=True):
    """Runs those named, or all. Exits with 1 if a target is missed."""
    if unknown := set(names) - known.keys():
        sys.exit(f"there is no {', '.join(unknown)}; there are {', '.join(known)}")
    os.environ["VOXROUTE_PHRASE_CACHE_MB"] = "0"  # A repeated text must be spoken anew.
    provide_voices()
    print("| | Measured | Target |\n|---|---|---|", flush=True)
    missed = False
    for name in names or known:
        for result in known[name]():
            misses = not result.met and (judge_timings or not result.timed)
            verdict = " **missed**" if misses else ""
            print(f"| {result.what} | {result.measured} | {result.target}{verdict} |", flush=True)
            missed |= misses
    sys.exit(missed)
