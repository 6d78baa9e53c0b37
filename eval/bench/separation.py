"""Separation of one recording."""

from typing import Any

import numpy as np
import scipy.linalg.lapack
from threadpoolctl import threadpool_limits

import stemfill

from .inputs import RATE, describe, music
from .machine import CORES
from .timing import Bench, Peer, Row, Timed, pace, snr, timed


def blind(bench: Bench) -> Row:
    mixture = bench.sources(30).sum(axis=0)
    program = bench.stemfill("separate", bench.save("mixture", mixture), sources=3, output="stems")
    python = timed(lambda: stemfill.separate(mixture, RATE, sources=3))
    return Row(describe(mixture), program, python, notes=pace(mixture, program))


def guided(bench: Bench) -> Row:
    sources = bench.sources(30)
    mixture, solo = sources.sum(axis=0), sources[0, : 8 * RATE]
    files = bench.save("mixture", mixture), bench.save("solo", solo)
    program = bench.stemfill("separate", files[0], example=files[1], output="stems")
    python = timed(lambda: stemfill.separate(mixture, RATE, examples={"solo": solo}))
    return Row(describe(mixture), program, python, notes=pace(mixture, program))


def noise(bench: Bench) -> Row:
    """Hiss 20 dB down. The peers also start from the two seconds of it before the music."""
    truth = bench.sources(60).sum(axis=0)
    truth = np.concatenate([np.zeros_like(truth[: 2 * RATE]), 0.1 * truth / truth.std()])
    noisy = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape).astype(truth.dtype)
    name = bench.save("noisy", noisy)
    program = bench.stemfill("separate", name, example="noise=0-2", output="stems")
    python = timed(lambda: stemfill.separate(noisy, RATE, examples={"noise": slice(0, 2)}))
    chain = "asendcmd=c='0 afftdn sn start;1.9 afftdn sn stop',afftdn=nf=-40"
    ffmpeg = bench.run(*f"ffmpeg -v error -y -i {name} -c:a pcm_f32le -af".split(), chain, "a.wav")
    bench.run(*f"sox -V1 {name} -n trim 0 2 noiseprof profile".split())
    sox = bench.run(*f"sox -V1 {name} b.wav noisered profile 0.05".split())
    peers = (
        Peer("FFmpeg afftdn", ffmpeg, is_program=True),
        Peer("SoX noisered", sox, is_program=True),
    )
    gain = snr(truth, python.result.stems["rest"]) - snr(truth, noisy)
    notes = f"{pace(noisy, program)}; SNR {gain:+.1f} dB"
    return Row(describe(noisy), program, python, peers, notes)


def psdtf(bench: Bench) -> Row:
    """The exact model, whose every pass factorises and inverts one matrix for each frame."""
    side, seconds, iterations = (512, 2, 4) if bench.is_large else (128, 2, 10)
    mixture = music(seconds).sum(axis=0)
    framing: dict[str, Any] = {"window_size": side, "hop": side // 4}
    options = {"sources": 3, "rank": 3, "band": "full", **framing}
    program = bench.stemfill(
        "separate", bench.save("mixture", mixture), output="stems", iterations=iterations, **options
    )
    python = timed(lambda: stemfill.separate(mixture, RATE, iterations=iterations, **options))

    covariance = np.asfortranarray(np.eye(side) + 0.1, np.float32)
    lapack = scipy.linalg.lapack
    with threadpool_limits(1):
        inverse = timed(lambda: lapack.spotri(lapack.spotrf(covariance)[0], overwrite_c=True))
    frames = stemfill.stft(mixture, **framing).shape[1]
    floor = Peer("LAPACK", Timed(inverse.seconds * frames * iterations / CORES))
    size = f"{frames} frames of {side}, {iterations} iterations"
    notes = "ours is the whole job; the peer only inverts so many matrices, on ideal threads"
    return Row(size, program, python, (floor,), notes)
