"""Timed runs, and the rows of the table."""

import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from .inputs import RATE, Array, music

MOST_RUNS = 7
ENOUGH_SECONDS = 1.5
HEADER = (
    "| Feature | Input | Program | Python | Peer | Its time | Speed-up | Notes |\n"
    "|---|---|--:|--:|---|--:|--:|---|"
)


@dataclass(frozen=True)
class Timed:
    seconds: float
    result: Any = None


def timed(job: Callable[[], Any]) -> Timed:
    """The fastest of a few runs; a slow job runs once."""
    times: list[float] = []
    while len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return Timed(min(times), result)


def pace(audio: Array, run: Timed) -> str:
    return f"{audio.size / RATE / run.seconds:.0f}x real time per channel"


def snr(truth: Array, estimate: Array) -> float:
    return float(10 * np.log10(np.sum(truth**2) / np.sum((truth - estimate) ** 2)))


def _duration(run: Timed | None) -> str:
    if run is None:
        return ""
    return f"{run.seconds:.3g} s" if run.seconds >= 1 else f"{1000 * run.seconds:.3g} ms"


@dataclass(frozen=True)
class Peer:
    name: str
    run: Timed
    is_program: bool = False


@dataclass(frozen=True)
class Row:
    input: str
    program: Timed | None
    python: Timed
    peers: tuple[Peer, ...] = ()
    notes: str = ""

    def lines(self, feature: str) -> Iterator[str]:
        """A line for each peer. A program is compared with ours, a library with our Python."""
        ours = [feature, self.input, _duration(self.program), _duration(self.python)]
        if not self.peers:
            yield _line([*ours, "", "", "", self.notes])
        for index, peer in enumerate(self.peers):
            rival = self.program if peer.is_program and self.program else self.python
            theirs = [peer.name, _duration(peer.run), f"{peer.run.seconds / rival.seconds:.1f}x"]
            yield _line([*ours, *theirs, self.notes] if index == 0 else [""] * 4 + theirs + [""])


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


@dataclass(frozen=True)
class Bench:
    """Where one row is measured: on the small or the large input, in a scratch folder."""

    program: Path
    folder: Path
    is_large: bool

    def sources(self, large_seconds: float) -> Array:
        return music(large_seconds, 2) if self.is_large else music(8)

    def save(self, name: str, audio: Array) -> str:
        soundfile.write(self.folder / f"{name}.wav", audio, RATE, "FLOAT")
        return f"{name}.wav"

    def save_stems(self, name: str, stems: Array) -> str:
        (self.folder / name).mkdir()
        for index, stem in enumerate(stems):
            self.save(f"{name}/{index}", stem)
        return name

    def save_matrix(self, matrix: Array) -> str:
        np.save(self.folder / "matrix.npy", matrix)
        return "matrix.npy"

    def run(self, *words: str | Path) -> Timed:
        return timed(lambda: subprocess.check_output(words, cwd=self.folder))

    def stemfill(self, *words: str, **options: object) -> Timed:
        """Times the program, with options spelt as in Python."""
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return self.run(self.program, *words, *flags, "--force")
