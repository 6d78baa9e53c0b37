"""The STFT and its inverse."""

from typing import Any

import librosa
import scipy.signal

import stemfill

from .inputs import RATE, describe, music
from .timing import Bench, Peer, Row, timed

SIZE, HOP = 2048, 512  # librosa's defaults
FRAMING: dict[str, Any] = {"window": "hann", "window_size": SIZE, "hop": HOP}


def stft(bench: Bench) -> Row:
    audio = music(240 if bench.is_large else 8).sum(axis=0)
    librosa.stft(audio[:RATE])  # compiles its loops
    peers = (
        Peer("librosa", timed(lambda: librosa.stft(audio))),
        Peer("SciPy", timed(lambda: scipy.signal.stft(audio, nperseg=SIZE, noverlap=SIZE - HOP))),
    )
    return Row(describe(audio), None, timed(lambda: stemfill.stft(audio, **FRAMING)), peers)


def istft(bench: Bench) -> Row:
    audio = music(240 if bench.is_large else 8).sum(axis=0)
    frames = stemfill.stft(audio, **FRAMING)
    librosa.istft(frames[:, :8])  # compiles its loops
    peers = (
        Peer("librosa", timed(lambda: librosa.istft(frames))),
        Peer("SciPy", timed(lambda: scipy.signal.istft(frames, noverlap=SIZE - HOP))),
    )
    return Row(describe(audio), None, timed(lambda: stemfill.istft(frames, **FRAMING)), peers)
