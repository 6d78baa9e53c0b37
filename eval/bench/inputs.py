"""Inputs of any size, made from the demo stems or at random."""

import functools
import io
import subprocess
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.signal
import soundfile
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

RATE = 44100
DEMO = Path(__file__).resolve().parents[2] / "assets/demo"
SEMITONES = (0, 2, -3, 5, -1, 3, -4, 1, -2, 4, -5)


@functools.cache
def music(seconds: float, channels: int = 1) -> Array:
    """Three sources, float32. The demo is played again and again, in another key each time."""
    length = round(seconds * RATE)
    sources = []
    for index, path in enumerate(sorted(DEMO.glob("*.flac"))):
        part = soundfile.read(path)[0]
        places = np.arange(len(part))
        turns: list[Array] = []
        while sum(map(len, turns)) < length:
            speed = 2 ** (SEMITONES[len(turns) % len(SEMITONES)] / 12)
            turns.append(np.interp(np.arange(0, len(part), speed), places, part))
        source = np.concatenate(turns)[:length]
        if channels == 2:  # panned, with an echo longer than BSS-Eval's filters
            pan = 0.3 + 0.2 * index
            source = np.stack([pan * source, (1 - pan) * source + np.roll(source, 1500) / 5], 1)
        sources.append(source)
    return np.array(sources, np.float32)


def speech(seconds: float) -> Array:
    """eSpeak NG counting, float32."""
    numbers = ", ".join(str(number) for number in range(101, 101 + 7 * int(seconds), 7))
    spoken = subprocess.run(["espeak-ng", "--stdout", numbers], capture_output=True, check=True)
    voice, rate = soundfile.read(io.BytesIO(spoken.stdout), dtype="float32")
    return np.resize(scipy.signal.resample_poly(voice, RATE, rate), round(seconds * RATE))


def describe(audio: Array, stems: int = 1) -> str:
    """Such as "3 x 8 s mono", given one of the recordings."""
    text = f"{len(audio) / RATE:g} s {'mono' if audio.ndim == 1 else 'stereo'}"
    return text if stems == 1 else f"{stems} x {text}"


def table(rows: int, columns: int) -> tuple[Array, Array]:
    """A noisy matrix of rank 8, and the same with a fifth of its cells missing."""
    random = np.random.default_rng(0)
    truth = random.gamma(1, size=(rows, 8)) @ random.gamma(1, size=(8, columns))
    truth *= random.lognormal(0, 0.1, truth.shape)
    return truth, np.where(random.random(truth.shape) < 0.2, np.nan, truth)
