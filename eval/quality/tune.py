"""Tunes the constants whose names start with a PREFIX, on the tuning part of the corpus.

CMA-ES maximises the mean gain, by SNR and SDR alike, under a bound on the worst case. The constants
are those that the library declares with tunable(); see lib/core/tunable.h.
"""

import argparse
import os
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .corpus import pieces
from .running import run
from .selection import JOBS, add_options, select
from .tables import Summary, markdown

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # that it cannot plot without Matplotlib
    import cma

POSITIONS = np.linspace(0, 1, 101)  # the search moves each constant between 0 and 1

Values = dict[str, float]
Evaluate = Callable[[Values], Summary]


@dataclass(frozen=True)
class Constant:
    name: str
    value: float
    low: float
    high: float
    is_whole: bool

    def scale(self) -> np.ndarray:
        """Values over the range, evenly spaced for the search: by ratio if it spans a decade."""
        spacing = np.geomspace if 0 < 10 * self.low <= self.high else np.linspace
        return np.asarray(spacing(self.low, self.high, len(POSITIONS)))

    def position(self) -> float:
        return float(np.interp(self.value, self.scale(), POSITIONS))

    def at(self, position: float) -> float:
        value = float(np.interp(position, POSITIONS, self.scale()))
        return round(value) if self.is_whole else float(f"{value:.3g}")


def declared(program: Path, prefixes: list[str]) -> list[Constant]:
    listing = subprocess.check_output(
        [program.resolve(), "--version"],
        env=os.environ | {"STEMFILL_LIST_CONSTANTS": "1"},
        text=True,
    )
    rows = {line for line in listing.splitlines() if line.startswith(tuple(prefixes))}
    if not rows:
        raise RuntimeError(f"{program} has no constant that starts with {' or '.join(prefixes)}")
    return [
        Constant(name, float(value), float(low), float(high), whole == "1")
        for name, value, low, high, whole in map(str.split, sorted(rows))
    ]


def describe(summary: Summary) -> str:
    return f"mean {summary.mean:+.3f}, worst {summary.worst:+.3f}, {summary.failed} failed"


def search(
    constants: list[Constant], evaluate: Evaluate, bound: float, generations: int, seed: int
) -> Values:
    """The best values that were tried, the present ones included."""

    def cost(summary: Summary) -> tuple[int, float, float]:
        """Ordered so that no gain in the mean pays for a failure or for passing the bound."""
        return summary.failed, max(0, bound - summary.worst), -summary.mean

    best = {constant.name: constant.value for constant in constants}
    record = evaluate(best)
    print(f"now: {describe(record)}", flush=True)
    # pycma needs two dimensions; a second that changes nothing does no harm.
    start = [constant.position() for constant in constants] + [0.5] * (len(constants) == 1)
    strategy = cma.CMAEvolutionStrategy(start, 0.2, {"bounds": [0, 1], "seed": seed, "verbose": -9})
    for generation in range(1, generations + 1):
        points, costs = strategy.ask(), []
        for point in points:
            values = {c.name: c.at(x) for c, x in zip(constants, point, strict=False)}
            costs.append(cost(summary := evaluate(values)))
            if costs[-1] < cost(record):
                best, record = values, summary
        strategy.tell(points, [sorted(costs).index(own) for own in costs])  # it uses only ranks
        print(f"generation {generation}: {describe(record)} with {best}", flush=True)
    if record.worst < bound:
        print(f"Nothing tried kept the worst case above {bound} dB; these come nearest.")
    return best


def effects(constants: list[Constant], evaluate: Evaluate, given: Values) -> Iterator[list[object]]:
    """Moves one constant at a time: to its given value, or with none given to each end."""
    now = evaluate({})
    print(f"now: {describe(now)}\n", flush=True)
    moves = list(given.items()) or [(c.name, end) for c in constants for end in (c.low, c.high)]
    present = {constant.name: constant.value for constant in constants}
    for name, value in moves:
        then = evaluate({name: value})
        changes = (f"{change:+.3f}" for change in (then.mean - now.mean, then.worst - now.worst))
        yield [name, f"{present[name]:g}", f"{value:g}", *changes, then.failed - now.failed]


def assignment(text: str) -> tuple[str, float]:
    name, value = text.split("=")
    return name, float(value)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eval.quality.tune", description=__doc__)
    add = parser.add_argument
    add("prefixes", nargs="+", metavar="PREFIX", help="such as repair.declip")
    add_options(parser, "build/stemfill-tunable")
    add("--bound", type=float, default=-0.15, metavar="DB", help="the least gain (default: -0.15)")
    add("--generations", type=int, default=20, metavar="N", help="default: 20")
    add("--seed", type=int, default=1, metavar="N", help="default: 1")
    add("--effects", nargs="*", type=assignment, metavar="NAME=VALUE",
        help="only measure: each constant at the ends of its range, or these")  # fmt: skip
    options = parser.parse_args()
    constants = declared(options.program, options.prefixes)
    given = dict(options.effects or ())
    if unknown := set(given) - {constant.name for constant in constants}:
        parser.error(f"{unknown.pop()} is not among the constants of these prefixes")
    jobs = [job for job in JOBS if any(c.name.startswith(f"{job}.") for c in constants)]
    cases = select(jobs or JOBS, pieces("tune"), options.only, options.limit)

    def evaluate(values: Values) -> Summary:
        return Summary.of(run(cases, options.program, values))

    if options.effects is not None:
        header = ("Constant", "From", "To", "Mean", "Worst", "Failed")
        print(markdown(header, effects(constants, evaluate, given)))
    else:
        best = search(constants, evaluate, options.bound, options.generations, options.seed)
        rows = ((c.name, f"{c.value:g}", f"{best[c.name]:g}") for c in constants)
        print(f"\n{markdown(('Constant', 'Now', 'Tuned'), rows)}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"tune: {error}")
