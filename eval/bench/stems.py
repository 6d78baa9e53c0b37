"""Cutting stems with masks, and filling their holes."""

from typing import Any

import librosa
import numpy as np

import stemfill

from .inputs import RATE, Array, describe
from .spectral import FRAMING
from .timing import Bench, Peer, Row, pace, timed


def mask(bench: Bench) -> Row:
    sources = bench.sources(60)

    def with_librosa(audio: Array) -> Any:
        spectra = librosa.stft(np.moveaxis(audio, 1, -1))
        sizes = abs(spectra)
        return librosa.istft(spectra.sum(axis=0) * (sizes == sizes.max(axis=0)))

    program = bench.stemfill("mask", bench.save_stems("sources", sources), output="cut", **FRAMING)
    python = timed(lambda: stemfill.mask(sources, RATE, **FRAMING))
    with_librosa(sources[:, :RATE])  # compiles its loops
    peer = Peer("a librosa script", timed(lambda: with_librosa(sources)))
    return Row(describe(sources[0], 3), program, python, (peer,))


def complete(bench: Bench, **options: Any) -> Row:
    sources = bench.sources(30)
    stems = stemfill.mask(sources, RATE).stems
    program = bench.stemfill("complete", bench.save_stems("cut", stems), output="fixed", **options)
    python = timed(lambda: stemfill.complete(stems, RATE, **options))
    scores = stemfill.score(sources, python.result.stems, RATE, baseline=stems)
    notes = f"{pace(stems[0], program)}; SDR {scores.improvement.sdr.mean():+.1f} dB"
    return Row(describe(stems[0], 3), program, python, notes=notes)
