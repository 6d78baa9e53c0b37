"""Measures what each job gains, and what harm it does, on a corpus built from Debian packages."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import corpus, guard, multitracks
from .running import run
from .selection import JOBS, add_options, select
from .tables import case_table, kind_table


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m eval.quality", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} (default: all)")
    add_options(parser, "build/stemfill")
    add("--cases", action="store_true", help="also a line for each case, the worst first")
    add("--json", type=Path, metavar="FILE", help="write every case's result")
    add("--record", action="store_true", help="with --slice: make its figures the new bounds")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--part", choices=corpus.PARTS, default="report", help="default: report")
    add("--multitracks", type=Path, metavar="DIR", help="your own: a folder of tracks a piece")
    add("--slice", action="store_true", help="a few cases; exit with 1 if their quality has fallen")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"no job is called {unknown.pop()}")
    if options.record and not options.slice:
        parser.error("--record needs --slice")
    if options.slice and options.limit:
        parser.error("--slice has its own number of cases")
    return options


def main() -> None:
    options = parse()
    if options.slice:
        pieces = guard.slice_pieces()
    elif options.multitracks:
        pieces = multitracks.pieces(options.multitracks)
    else:
        pieces = corpus.pieces(options.part)
    cases = select(options.jobs or JOBS, pieces, options.only, options.limit)
    if options.slice:
        cases = list(filter(guard.is_in_slice, cases))
    results = []
    for job in dict.fromkeys(case.job for case in cases):
        own = run([case for case in cases if case.job == job], options.program)
        print(f"## {job}\n\n{kind_table(own)}\n", flush=True)
        if options.cases:
            print(f"{case_table(own)}\n")
        results += own
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in results], indent=1))
    if options.record:
        guard.record(results)
    elif options.slice:
        sys.exit("\n".join(guard.regressions(results, json.loads(guard.RECORD.read_text()))) or 0)


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"quality: {error}")
