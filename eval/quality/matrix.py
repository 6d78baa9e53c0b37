"""`matrix` beside the column's mean, on tables with holes of several shapes.

python -m eval.quality.matrix [--part tune|report] [--program FILE | --peer NAME] [--cases]
    [--draws N]
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn import datasets
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler

Table = NDArray[np.float64]
Holes = NDArray[np.bool_]
Classes = NDArray[np.int64]
Random = np.random.Generator

SEEDS = {"tune": (1, 2), "report": (11, 12, 13)}
PEERS = {
    "knn": KNNImputer(),
    "iterative": IterativeImputer(),
    "median": SimpleImputer(strategy="median"),
}
LASTING_LOSS = 1.05
FEWEST_DRAWS = 4
FEWEST_HOLES = 5  # with fewer, a column's ratio is mostly chance


def bundled(loader: Callable[..., Any], **options: bool) -> tuple[Table, Classes]:
    values, target = loader(return_X_y=True, **options)
    if len(set(target)) > 10:
        target = np.digitize(target, np.quantile(target, [1 / 3, 2 / 3]))
    order = np.argsort(target, kind="stable")
    return values[order], target[order]


def tables(part: str, random: Random) -> Iterator[tuple[str, Table, Classes]]:
    """Each is sorted by its classes. The parts share the generators, but no bundled table."""
    if part == "tune":
        yield "wine", *bundled(datasets.load_wine)
        yield "iris", *bundled(datasets.load_iris)
        yield "diabetes", *bundled(datasets.load_diabetes, scaled=False)
    else:
        yield "cancer", *bundled(datasets.load_breast_cancer)
        digits, labels = bundled(datasets.load_digits)
        yield "digits", digits[::3], labels[::3]
        exercise, body = datasets.load_linnerud(return_X_y=True)
        yield "linnerud", np.c_[exercise, body], np.arange(20) // 7
    classes = np.arange(240) // 60
    factors = random.random((240, 4))
    yield "low rank", factors @ random.random((4, 20)) + random.rayleigh(0.1, (240, 20)), classes
    centres = 2 * random.normal(size=(4, 10))
    scatter = random.normal(size=(240, 2)) @ random.normal(size=(2, 10))
    yield "clusters", 20 + centres[classes] + scatter + random.normal(size=(240, 10)), classes
    yield "noise", random.gamma(random.uniform(1, 50, 8), size=(240, 8)), classes
    drift = random.normal(size=(240, 3)).cumsum(0) @ random.normal(size=(3, 7))
    sensors = 1000 + drift + random.normal(size=(240, 7))
    yield "sensors", np.c_[1.7e9 + 60 * np.arange(240), sensors], classes


def shapes(table: Table, classes: Classes, random: Random) -> Iterator[tuple[str, Table, Holes]]:
    rows, columns = table.shape
    row = np.arange(rows)[:, None]
    yield "scattered", table, random.random(table.shape) < random.uniform(0.05, 0.4)
    starts = random.integers(0, rows, columns)
    yield "gaps", table, (row - starts) % rows < rows // 6

    def some_columns() -> Holes:
        return np.less(random.permutation(columns), int(random.integers(1, columns // 2 + 1)))

    order = random.permutation(rows)
    yield "block", table[order], (row >= 0.7 * rows) & some_columns()
    of_class = (classes == random.choice(classes))[:, None]
    yield "class, sorted", table, of_class & some_columns()
    yield "class, shuffled", table[order], (of_class & some_columns())[order]
    thin = (row >= random.integers(4, 13)) & (np.arange(columns) == table.std(0).argmax())
    yield "thin column", table[order], thin


def fill(program: str, holed: Table) -> Table:
    with tempfile.TemporaryDirectory() as folder:
        given, filled = Path(folder, "in.npy"), Path(folder, "out.npy")
        np.save(given, holed)
        command = [program, "matrix", str(given), "-o", str(filled), "--threads", "1"]
        subprocess.run(command, check=True, capture_output=True)
        result: Table = np.load(filled)
        return result


def fill_by_peer(peer: str, holed: Table) -> Table:
    scaler = StandardScaler()
    result: Table = scaler.inverse_transform(PEERS[peer].fit_transform(scaler.fit_transform(holed)))
    return result


def errors_in_holes(filler: Callable[[Table], Table], table: Table, holes: Holes) -> list[Table]:
    """The norm of each column's errors, for the fill and then for the column's mean."""
    holed = np.where(holes, np.nan, table)
    return [
        np.linalg.norm((filled - table) * holes, axis=0)
        for filled in (filler(holed), np.nanmean(holed, 0))
    ]


def ratios(filler: Callable[[Table], Table], table: Table, holes: Holes) -> Table:
    """For each column with holes, the RMSE of the fill over that of the column's mean."""
    ours, means = errors_in_holes(filler, table, holes)
    # Where the holes happen to be all but constant, any error is a large multiple of the mean's.
    varies = means > 0.3 * table.std(0) * np.sqrt(holes.sum(0))
    judged = (holes.sum(0) >= min(FEWEST_HOLES, holes.sum(0).max())) & varies
    result: Table = ours[judged] / means[judged]
    return result


def print_lasting_losses(filler: Callable[[Table], Table], part: str, draws: int) -> None:
    """Pools each column's squared errors over draws of the holes, so that chance evens out."""
    random = np.random.default_rng(SEEDS[part][0])
    errors: dict[tuple[str, str, int], list[list[float]]] = {}
    for name, whole, classes in tables(part, random):
        for _ in range(draws):
            for shape, table, holes in shapes(whole, classes, random):
                ours, means = errors_in_holes(filler, table, holes)
                for column in np.flatnonzero(holes.any(0) & (means > 0)):
                    pair = [ours[column] ** 2, means[column] ** 2]
                    errors.setdefault((shape, name, int(column)), []).append(pair)
    print("| Holes | Table | Column | Draws | Pooled ratio | p, paired t-test |")
    print("|---|---|---|---|---|---|")
    judged = {key: np.array(pairs).T for key, pairs in errors.items() if len(pairs) >= FEWEST_DRAWS}
    for (shape, name, place), (ours, means) in judged.items():
        if (ratio := np.sqrt(ours.sum() / means.sum())) > LASTING_LOSS:
            p = stats.ttest_rel(ours, means, alternative="greater").pvalue
            print(f"| {shape} | {name} | {place} | {ours.size} | {ratio:.2f} | {p:.3f} |")
    print(f"These are above {LASTING_LOSS}, of {len(judged)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=SEEDS, default="report")
    parser.add_argument("--program", default="build/stemfill")
    parser.add_argument("--peer", choices=PEERS, help="judge this imputer instead")
    parser.add_argument("--cases", action="store_true", help="print each table too")
    parser.add_argument("--draws", type=int, help="list the columns that lose over so many draws")
    arguments = parser.parse_args()
    peer = arguments.peer
    filler = partial(fill_by_peer, peer) if peer else partial(fill, arguments.program)
    if arguments.draws:
        print_lasting_losses(filler, arguments.part, arguments.draws)
        return
    found: dict[str, list[Table]] = {}
    for seed in SEEDS[arguments.part]:
        random = np.random.default_rng(seed)
        for name, whole, classes in tables(arguments.part, random):
            for shape, table, holes in shapes(whole, classes, random):
                case = ratios(filler, table, holes)
                if case.size:
                    found.setdefault(shape, []).append(case)
                if case.size and arguments.cases:
                    print(f"{shape:16} {name:9} {seed:2} {case.mean():5.2f} {case.max():5.2f}")
    print("| Holes | Columns | Mean | Worst table | Worst column | Columns above 1.1 |")
    print("|---|---|---|---|---|---|")
    found["all"] = [case for cases in found.values() for case in cases]
    for shape, cases in found.items():
        means, columns = np.array([case.mean() for case in cases]), np.concatenate(cases)
        print(
            f"| {shape} | {columns.size} | {means.mean():.2f} | {means.max():.2f} "
            f"| {columns.max():.2f} | {np.mean(columns > 1.1):.1%} |"
        )


if __name__ == "__main__":
    main()
