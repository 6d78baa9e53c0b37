"""Tracks made from recordings and samples.

A track is stereo and holds two passages of SECONDS each: the excerpt that cases are made of, and
another to serve as an example of the same source.
"""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from .audio import Audio, fitted, read, resampled

SECONDS = 6
RATE = 44100
LENGTH = 2 * SECONDS * RATE


def stereo(audio: Audio, rate: int) -> Audio:
    return resampled(audio[[0, min(1, len(audio) - 1)]], rate, RATE)


def passages(path: Path, shares: Iterable[float] = (0.4, 0.65), seconds: float = 0) -> Audio:
    """The passages that start at these shares of a recording, or of a piece of that length."""
    with soundfile.SoundFile(path) as file:
        found = []
        for share in shares:
            start = share * (seconds * file.samplerate or file.frames)
            file.seek(min(int(start), file.frames))
            samples = file.read(SECONDS * file.samplerate, always_2d=True)
            found.append(fitted(stereo(samples.T, file.samplerate), LENGTH // 2))
    return np.hstack(found)


def joined(paths: list[Path]) -> Audio:
    """Short recordings one after another, less the silence at their ends, repeated as needed."""
    track = np.zeros((2, 0))
    for path in itertools.cycle(paths):
        audio = stereo(*read(path))
        loud = np.flatnonzero(abs(audio).max(0) > 0.02 * abs(audio).max())
        track = np.hstack([track, audio[:, max(0, loud[0] - 2000) : loud[-1] + 3000]])
        if track.shape[1] >= LENGTH:
            break
    return track[:, :LENGTH]


def played(paths: list[Path], pattern: str, notes: tuple[int, ...] = (0,)) -> Audio:
    """Samples struck on each x of a pattern of eighth notes, transposed by `notes` in turn."""
    rng, track = np.random.default_rng(list(pattern.encode())), np.zeros((2, LENGTH))
    samples = [stereo(*read(path))[:, : 2 * RATE] for path in paths[:4]]
    steps = zip(range(0, LENGTH - RATE // 8, 11500), itertools.cycle(pattern))
    starts = [step + rng.integers(300) for step, mark in steps if mark == "x"]
    for start, note in zip(starts, itertools.cycle(notes)):
        hit = resampled(samples[rng.integers(len(samples))], round(100 * 2 ** (note / 12)), 100)
        hit = hit[:, : LENGTH - start] * rng.uniform(0.6, 1)
        track[:, start : start + hit.shape[1]] += hit
    return track
