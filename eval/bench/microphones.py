"""Separation with several microphones, in a simulated room."""

from typing import Any

import numpy as np
import pyroomacoustics
import scipy.signal

import stemfill

from .inputs import RATE, Array, describe, music
from .timing import Bench, Peer, Row, pace, timed

PLAYERS = np.array([(2, 3.2, 1.5), (3.1, 3.9, 1.4), (4.1, 3.1, 1.5)])


def _images(sources: Array, microphones: Any) -> Array:
    """Sources x microphones x samples, with a reverberation time of about 0.25 s."""
    walls = pyroomacoustics.Material(0.45)
    room = pyroomacoustics.ShoeBox((6, 5, 3), RATE, materials=walls, max_order=15)
    for source, place in zip(sources, PLAYERS, strict=True):
        room.add_source(place, source)
    room.add_microphone_array(np.transpose(microphones))
    return np.asarray(room.simulate(return_premix=True)[..., : sources.shape[1]], np.float32)


def _snr(truths: Array, estimates: Any) -> float:
    """The mean over the truths, each with the estimate that is nearest."""
    errors = ((truths[:, None] - np.array(estimates)) ** 2).sum(-1).min(1)
    return float(np.mean(10 * np.log10((truths**2).sum(-1) / errors)))


def room(bench: Bench) -> Row:
    """The peer runs 50 iterations at the same window."""
    microphones = [(2.9, 2.3, 1.5), (3, 2.35, 1.5), (3.1, 2.3, 1.5)]
    images = _images(music(24 if bench.is_large else 8), microphones)
    mixture = images.sum(0).T
    framing = {"nperseg": 8192, "noverlap": 6144}

    def fastmnmf2() -> Any:
        np.random.seed(0)  # noqa: NPY002 - the peer draws from the global generator
        spectra = 1e3 * scipy.signal.stft(mixture.T, **framing)[2].T
        spectra = pyroomacoustics.bss.fastmnmf2(spectra, n_src=3, n_iter=50)
        return scipy.signal.istft(spectra.T / 1e3, **framing)[1][:, : len(mixture)]

    program = bench.stemfill("separate", bench.save("room", mixture), sources=3, output="stems")
    python = timed(lambda: stemfill.separate(mixture, RATE, sources=3))
    peer = timed(fastmnmf2)
    ours = _snr(images[:, 0], [stem[:, 0] for stem in python.result.stems.values()])
    notes = f"SNR {ours:.1f} dB against {_snr(images[:, 0], peer.result):.1f}"
    size = f"{len(mixture) / RATE:.0f} s, 3 microphones"
    return Row(size, program, python, (Peer("pyroomacoustics FastMNMF2", peer),), notes)


def bleed(bench: Bench) -> Row:
    images = _images(music(90 if bench.is_large else 8), PLAYERS - (0, 0.2, 0))
    tracks, own = images.sum(0), images[range(3), range(3)]
    program = bench.stemfill("separate", "--bleed", bench.save_stems("take", tracks), output="out")
    python = timed(lambda: stemfill.remove_bleed(tracks, RATE))
    gain = _snr(own, python.result.tracks) - _snr(own, tracks)
    notes = f"{pace(tracks, program)}; SNR {gain:+.1f} dB"
    return Row(describe(tracks[0], 3), program, python, notes=notes)
