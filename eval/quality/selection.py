"""The cases to run, as chosen on the command line."""

import argparse
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from . import complete, microphones, repair, separate
from .cases import Case, deal
from .corpus import Piece

JOBS = {
    "complete": complete.KINDS,
    "separate": separate.KINDS + microphones.KINDS,
    "repair": repair.KINDS,
}


def select(
    jobs: Iterable[str],
    pieces: list[Piece],
    only: Iterable[str] = ("*",),
    limit: int | None = None,
) -> list[Case]:
    """The first `limit` cases of each kind that matches a pattern in `only`."""
    cases = [
        case
        for job in jobs
        for kind in JOBS[job]
        if any(fnmatch(kind.name, pattern) for pattern in only)
        for case in list(deal(job, kind, pieces))[:limit]
    ]
    if not cases:
        raise RuntimeError(f"no kind that matches {' or '.join(only)} has a case on these pieces")
    return cases


def add_options(parser: argparse.ArgumentParser, program: str) -> None:
    """The options that the benchmark and the tuner share."""
    add = parser.add_argument
    add("--program", type=Path, default=Path(program), help=f"default: {program}")
    add("--only", nargs="+", default=["*"], metavar="KIND", help="these rows; * is a wildcard")
    add("--limit", type=int, metavar="N", help="the first N cases of each kind")
