"""The features that make audio."""

from typing import Any

import librosa
import numpy as np
import scipy.linalg.lapack
import scipy.signal
import soundfile
from threadpoolctl import threadpool_limits

import stemfill

from .inputs import RATE, Array, describe, music, speech
from .machine import CORES
from .timing import Bench, Peer, Row, Timed, timed

SIZE, HOP = 2048, 512  # librosa's defaults
FRAMING: dict[str, Any] = {"window": "hann", "window_size": SIZE, "hop": HOP}


def _sources(bench: Bench, large_seconds: float) -> Array:
    return music(large_seconds, 2) if bench.is_large else music(8)


def _pace(audio: Array, run: Timed) -> str:
    return f"{audio.size / RATE / run.seconds:.0f}x real time per channel"


def _snr(truth: Array, estimate: Array) -> float:
    return float(10 * np.log10(np.sum(truth**2) / np.sum((truth - estimate) ** 2)))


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


def mask(bench: Bench) -> Row:
    sources = _sources(bench, 60)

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
    sources = _sources(bench, 30)
    stems = stemfill.mask(sources, RATE).stems
    program = bench.stemfill("complete", bench.save_stems("cut", stems), output="fixed", **options)
    python = timed(lambda: stemfill.complete(stems, RATE, **options))
    scores = stemfill.score(sources, python.result.stems, RATE, baseline=stems)
    notes = f"{_pace(stems[0], program)}; SDR {scores.improvement.sdr.mean():+.1f} dB"
    return Row(describe(stems[0], 3), program, python, notes=notes)


def separate_blind(bench: Bench) -> Row:
    mixture = _sources(bench, 30).sum(axis=0)
    program = bench.stemfill("separate", bench.save("mixture", mixture), sources=3, output="stems")
    python = timed(lambda: stemfill.separate(mixture, RATE, sources=3))
    return Row(describe(mixture), program, python, notes=_pace(mixture, program))


def separate_guided(bench: Bench) -> Row:
    sources = _sources(bench, 30)
    mixture, solo = sources.sum(axis=0), sources[0, : 8 * RATE]
    files = bench.save("mixture", mixture), bench.save("solo", solo)
    program = bench.stemfill("separate", files[0], example=files[1], output="stems")
    python = timed(lambda: stemfill.separate(mixture, RATE, examples={"solo": solo}))
    return Row(describe(mixture), program, python, notes=_pace(mixture, program))


def separate_noise(bench: Bench) -> Row:
    """Hiss 20 dB down. The peers also start from the two seconds of it before the music."""
    truth = _sources(bench, 60).sum(axis=0)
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
    gain = _snr(truth, python.result.stems["rest"]) - _snr(truth, noisy)
    notes = f"{_pace(noisy, program)}; SNR {gain:+.1f} dB"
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


def _beside_ffmpeg(
    bench: Bench, truth: Array, damaged: Array, damage: str, peer_filter: str, **options: Any
) -> Row:
    name = bench.save("damaged", damaged)
    program = bench.stemfill("repair", name, output="fixed.wav", **options)
    python = timed(lambda: stemfill.repair(damaged, RATE, **options))
    command = f"ffmpeg -v error -y -i {name} -af {peer_filter} -c:a pcm_f32le peer.wav"
    peer = Peer(f"FFmpeg {peer_filter}", bench.run(*command.split()), is_program=True)
    before, ours, theirs = (
        _snr(truth, audio)
        for audio in (damaged, python.result.audio, soundfile.read(bench.folder / "peer.wav")[0])
    )
    notes = f"SNR {ours - before:+.1f} dB; the peer's {theirs - before:+.1f} dB"
    return Row(f"{describe(truth)}, {damage}", program, python, (peer,), notes)


def _declip(bench: Bench, truth: Array, share: float) -> Row:
    truth = truth / np.float32(np.quantile(abs(truth), 1 - share))  # the peer looks at full scale
    return _beside_ffmpeg(bench, truth, truth.clip(-1, 1), f"{100 * share:g}% clipped", "adeclip")


def declip(bench: Bench) -> Row:
    return _declip(bench, _sources(bench, 20).sum(axis=0), 0.03)


def declip_speech(bench: Bench) -> Row:
    return _declip(bench, speech(60 if bench.is_large else 8), 0.005)


def declip_piano(bench: Bench) -> Row:
    return _declip(bench, _sources(bench, 30)[2], 0.005)


def declick(bench: Bench) -> Row:
    truth = _sources(bench, 30).sum(axis=0)
    damaged, random = truth.copy(), np.random.default_rng(0)
    shape = np.exp((0.8j - 0.3) * np.arange(16)).real
    for start in random.integers(len(truth) - 16, size=20 * len(truth) // RATE):
        damaged.T[..., start : start + 16] += random.uniform(-6, 6) * truth.std() * shape
    return _beside_ffmpeg(bench, truth, damaged, "20 clicks a second", "adeclick", find="clicks")


def dropouts(bench: Bench) -> Row:
    damaged = _sources(bench, 30).sum(axis=0)
    for start in range(RATE // 2, len(damaged) - RATE, RATE):
        damaged[start : start + RATE // 50] = 0
    program = bench.stemfill("repair", bench.save("damaged", damaged), output="fixed.wav")
    python = timed(lambda: stemfill.repair(damaged, RATE))
    size = f"{describe(damaged)}, {len(python.result.faults)} gaps of 20 ms"
    return Row(size, program, python, notes=_pace(damaged, program))
