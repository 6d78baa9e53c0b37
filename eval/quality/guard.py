"""The slice that CI runs: a few cases of each kind, held to the figures in slice.json."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from .cases import Case
from .corpus import Piece, pieces
from .running import Result
from .tables import Summary, by_kind

RECORD = Path(__file__).with_name("slice.json")
CASES_PER_KIND = 2
# The first cases of these kinds are only listed, and a gain of 0 guards nothing.
MORE_CASES = {"dropouts-held": 4, "dropouts-uneven": 3, "dropouts-lone": 12}
TOLERANCE = 0.2  # dB, for other processors and library versions

Figures = dict[str, dict[str, float]]


def slice_pieces() -> list[Piece]:
    """Those of the tuning part whose packages are small."""
    return [piece for piece in pieces("tune") if piece.family in ("phone", "samples")]


def is_in_slice(case: Case) -> bool:
    return case.number < MORE_CASES.get(case.kind.name, CASES_PER_KIND)


def figures(results: list[Result]) -> Figures:
    return {
        kind: {name: round(value, 2) for name, value in asdict(Summary.of(group)).items()}
        for kind, group in by_kind(results).items()
    }


def record(results: list[Result]) -> None:
    """Replaces the figures of the kinds that were run."""
    kinds = json.loads(RECORD.read_text()) | figures(results)
    lines = (f' "{kind}": {json.dumps(found)}' for kind, found in kinds.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def regressions(results: list[Result], recorded: Figures) -> Iterator[str]:
    for kind, found in figures(results).items():
        if kind not in recorded:
            yield f"{kind}: no figures are recorded"
            continue
        for name, was in recorded[kind].items():
            allowed_loss = 0 if name == "failed" else TOLERANCE
            loss = found[name] - was if name == "failed" else was - found[name]
            if loss > allowed_loss:
                yield f"{kind}: {name} was {was} and is {found[name]}"
