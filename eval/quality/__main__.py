"""Measures what each job gains, and what harm it does, on a corpus built from Debian packages."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from . import corpus
from .running import run
from .selection import JOBS, add_options, select
from .tables import case_table, kind_table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eval.quality", description=__doc__)
    add = parser.add_argument
    add("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)} (default: all)")
    add_options(parser, "build/stemfill")
    add("--part", choices=corpus.PARTS, default="report", help="default: report")
    add("--cases", action="store_true", help="also a line for each case, the worst first")
    add("--json", type=Path, metavar="FILE", help="write every case's result")
    options = parser.parse_args()
    everything = []
    for job in options.jobs or JOBS:
        cases = select(job, corpus.pieces(options.part), options.only, options.limit)
        results = run(cases, options.program)
        print(f"## {job}\n\n{kind_table(results)}\n", flush=True)
        if options.cases:
            print(f"{case_table(results)}\n")
        everything += results
    if options.json:
        options.json.write_text(json.dumps([asdict(result) for result in everything], indent=1))


if __name__ == "__main__":
    main()
