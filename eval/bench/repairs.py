"""Repair, beside FFmpeg's filters."""

from typing import Any

import numpy as np
import soundfile

import stemfill

from .inputs import RATE, Array, describe, speech
from .timing import Bench, Peer, Row, pace, snr, timed


def _beside_ffmpeg(
    bench: Bench, truth: Array, damaged: Array, damage: str, peer_filter: str, **options: Any
) -> Row:
    name = bench.save("damaged", damaged)
    program = bench.stemfill("repair", name, output="fixed.wav", **options)
    python = timed(lambda: stemfill.repair(damaged, RATE, **options))
    command = f"ffmpeg -v error -y -i {name} -af {peer_filter} -c:a pcm_f32le peer.wav"
    peer = Peer(f"FFmpeg {peer_filter}", bench.run(*command.split()), is_program=True)
    before, ours, theirs = (
        snr(truth, audio)
        for audio in (damaged, python.result.audio, soundfile.read(bench.folder / "peer.wav")[0])
    )
    notes = f"SNR {ours - before:+.1f} dB; the peer's {theirs - before:+.1f} dB"
    return Row(f"{describe(truth)}, {damage}", program, python, (peer,), notes)


def _declip(bench: Bench, truth: Array, share: float) -> Row:
    truth = truth / np.float32(np.quantile(abs(truth), 1 - share))  # the peer looks at full scale
    return _beside_ffmpeg(bench, truth, truth.clip(-1, 1), f"{100 * share:g}% clipped", "adeclip")


def declip(bench: Bench) -> Row:
    return _declip(bench, bench.sources(20).sum(axis=0), 0.03)


def declip_speech(bench: Bench) -> Row:
    return _declip(bench, speech(60 if bench.is_large else 8), 0.005)


def declip_piano(bench: Bench) -> Row:
    return _declip(bench, bench.sources(30)[2], 0.005)


def declick(bench: Bench) -> Row:
    truth = bench.sources(30).sum(axis=0)
    damaged, random = truth.copy(), np.random.default_rng(0)
    shape = np.exp((0.8j - 0.3) * np.arange(16)).real
    for start in random.integers(len(truth) - 16, size=20 * len(truth) // RATE):
        damaged.T[..., start : start + 16] += random.uniform(-6, 6) * truth.std() * shape
    return _beside_ffmpeg(bench, truth, damaged, "20 clicks a second", "adeclick", find="clicks")


def dropouts(bench: Bench) -> Row:
    damaged = bench.sources(30).sum(axis=0)
    for start in range(RATE // 2, len(damaged) - RATE, RATE):
        damaged[start : start + RATE // 50] = 0
    program = bench.stemfill("repair", bench.save("damaged", damaged), output="fixed.wav")
    python = timed(lambda: stemfill.repair(damaged, RATE))
    size = f"{describe(damaged)}, {len(python.result.faults)} gaps of 20 ms"
    return Row(size, program, python, notes=pace(damaged, program))
