"""Runs the program on cases, side by side, and measures what it gained."""

import itertools
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from .audio import Audio, read
from .cases import Case
from .scores import CEILING, scores, snr

HARM = -0.05  # dB: a stem whose SNR or SDR changes by less was made worse


@dataclass
class Result:
    job: str
    kind: str
    case: str
    piece: str
    settings: dict[str, Any]
    folder: str
    # The gain of each output in dB. A user whose run fails keeps the input, and gains nothing.
    snr: list[float] = field(default_factory=lambda: [0.0])
    sdr: list[float] = field(default_factory=lambda: [0.0])
    changed: bool = False
    worse: bool = False
    failure: str = ""

    @property
    def worst(self) -> float:
        return min(self.snr + self.sdr)


def read_output(path: Path, reference: Audio, rate: int) -> Audio:
    """An output over its reference's length, which it may exceed to match a longer stem."""
    if not path.exists():
        raise ValueError(f"{path.name} was not written")
    audio, own_rate = read(path)
    audio = audio[:, : reference.shape[1]]
    if (own_rate, audio.shape) != (rate, reference.shape) or not np.isfinite(audio).all():
        raise ValueError(f"{path.name} has the wrong rate, channels or length, or is not finite")
    return audio


def measure(result: Result, plan: dict[str, Any], outputs: Path) -> None:
    folder, names = Path(result.folder), list(plan["targets"])
    references, rates = zip(*(read(folder / "reference" / name) for name in names), strict=True)
    estimates: Sequence[Audio] = [
        read_output(outputs / name, reference, rates[0])
        for name, reference in zip(names, references, strict=True)
    ]
    if plan["any_order"]:
        orders = itertools.permutations(estimates)
        estimates = max(orders, key=lambda order: sum(map(snr, references, order)))
    result.snr, result.sdr = [], []
    for target, reference, estimate in zip(
        plan["targets"].values(), references, estimates, strict=True
    ):
        changed = not np.array_equal(estimate, read(folder / target["given"])[0])
        before = target["scores"]
        after = scores(reference, estimate) if changed else before
        result.snr.append(after[0] - before[0])
        result.sdr.append(after[1] - before[1])
        result.changed |= changed
        was_perfect = before[0] == CEILING
        result.worse |= result.worst < HARM or (changed and was_perfect)


def run_case(case: Case, program: Path, constants: Mapping[str, float]) -> Result:
    folder = case.folder()
    plan = json.loads((folder / "case.json").read_text())
    result = Result(
        case.job, case.kind.name, case.name, case.piece.name, plan["settings"], str(folder)
    )
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / ("repaired.wav" if case.job == "repair" else "")
        command = [str(program.resolve()), case.job, *plan["arguments"], "-o", str(output)]
        done = subprocess.run(
            [*command, "--threads", "1", "--quiet"],
            cwd=folder,
            env=os.environ | {name: str(value) for name, value in constants.items()},
            capture_output=True,
            text=True,
        )
        try:
            if done.returncode:
                raise ValueError(f"exit status {done.returncode}: {' '.join(done.stderr.split())}")
            measure(result, plan, Path(scratch))
        except ValueError as error:
            result.failure = str(error)
    return result


def run(
    cases: list[Case], program: Path, constants: Mapping[str, float] | None = None
) -> list[Result]:
    """`constants` are for stemfill-tunable, which reads them from its environment."""
    with threadpool_limits(1), ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(lambda case: run_case(case, program, constants or {}), cases))
