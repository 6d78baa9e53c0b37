"""The cases of `complete`: stems cut from a mixture through SciPy's STFT, then perhaps handled."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, median_filter
from scipy.signal import ShortTimeFFT, get_window

from .audio import Audio, resampled, through_ffmpeg
from .cases import SPEECH, Choices, Draw, Kind, Trial, noise, scene, stored
from .corpus import Piece

Spectra = NDArray[Any]  # sources x channels x bins x frames
SIZES = (256, 400, 512, 512, 1024, 1024, 1200, 1764, 2048, 2048, 3000, 4096, 4096, 8192)


def transform(rate: int, draw: Draw) -> ShortTimeFFT:
    name = draw("window", ("blackman", "hann", "hann", "hamming", "sqrt-hann", "rectangular"))
    size = draw("size", [size for size in SIZES if 0.02 < size / rate < 0.19])
    hop = size // draw("frames_per_window", (2, 2, 2, 3, 4, 4, 4, 8))
    window = get_window(name.removeprefix("sqrt-"), size) ** (0.5 if "sqrt" in name else 1)
    return ShortTimeFFT(window, hop, rate, mfft=size * draw("padding", [1]), phase_shift=None)


def low_rank(power: Spectra, rank: int, rng: np.random.Generator) -> Spectra:
    """The power of one channel, from a KL-NMF of its magnitudes (Lee and Seung 2001)."""
    v = np.sqrt(power, dtype=np.float32)
    w, h = rng.random((len(v), rank), np.float32), rng.random((rank, v.shape[1]), np.float32)
    for _ in range(25):
        h *= w.T @ (v / (w @ h + 1e-9)) / (w.sum(0)[:, None] + 1e-9)
        w *= (v / (w @ h + 1e-9)) @ h.T / (h.sum(1) + 1e-9)
    return np.asarray((w @ h) ** 2, float)


def believed_power(spectra: Spectra, draw: Draw) -> Spectra:
    """What a separator takes each source's power to be."""
    power = abs(spectra) ** 2
    if span := draw("median", [0]):
        # Harmonic and percussive parts of the mixture (FitzGerald 2010); the drums come first.
        whole = abs(spectra.sum(0))
        power = np.array([median_filter(whole, span, axes=axis) for axis in (1, 2)]) ** 2
    if power.shape[1] > 1 and draw("one_mask", (False, True)):
        power = power.mean(1, keepdims=True)
    if width := draw("smoothing", [0]):
        power = gaussian_filter(power, (0, 0, width, width))
    if rank := draw("rank", [0]):
        power = np.array([[low_rank(one, rank, draw.rng) for one in source] for source in power])
    if error_db := draw("error_db", [0]):
        # The ratio of two sources' powers errs by error_db, over a few bins and frames together.
        width = draw("error_width", (1, 1, 2))
        error = gaussian_filter(draw.rng.standard_normal(power.shape), (0, 0, width, width))
        power = power * 10 ** (error / error.std() * error_db / np.sqrt(2) / 10)
    return power + 1e-20


def cut(sources: Audio, rate: int, draw: Draw) -> Audio:
    stft = transform(rate, draw)
    spectra = stft.stft(sources)
    power = believed_power(spectra, draw)
    if (mask := draw("mask", ["binary"])) == "binary":
        masks = np.equal.outer(range(len(sources)), power.argmax(0)).clip(draw("floor", [0.0]))
    else:
        masks = power ** {"wiener": 1, "ratio": 0.5}[mask]
    masks = masks / masks.sum(0)
    if leak := draw("own_error", [0.0]):
        # As from a network for each stem, whose masks need not add up to 1.
        error = gaussian_filter(draw.rng.standard_normal(masks.shape), (0, 0, 3, 3))
        masks = (masks * np.exp(leak * (error / error.std() - 0.5))).clip(max=1)
    masks = masks * (stft.f <= draw("top_hz", [rate]))[:, None]
    return np.asarray(stft.istft(masks * spectra.sum(0), k1=sources.shape[-1]))


def trial(sources: Any, stems: Any, rate: int, mixture: Audio, draw: Draw) -> Trial:
    files: dict[str, Audio | str] = {f"stems/{k}.wav": stored(x, draw) for k, x in enumerate(stems)}
    targets = {f"{k}.wav": (source, f"stems/{k}.wav") for k, source in enumerate(sources)}
    if not draw("mixture", (False, False, True)):
        return Trial(rate, ["stems"], files, targets)
    files["mixture.wav"] = stored(mixture, draw)
    return Trial(rate, ["stems", "--mixture", "mixture.wav"], files, targets)


def masked(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    return trial(sources, cut(sources, rate, draw), rate, sources.sum(0), draw)


def with_silence(piece: Piece, draw: Draw) -> Trial:
    """The first source enters late, and later all rest."""
    sources, rate = scene(piece, draw)
    time = np.arange(sources.shape[-1]) / rate
    sources[0] *= np.interp(time, (1.5, 1.51), (0, 1))
    sources *= np.interp(time, (3.4, 3.5, 4.5, 4.51), (1, 0, 0, 1))
    return trial(sources, cut(sources, rate, draw), rate, sources.sum(0), draw)


def normalised(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    stems = cut(sources, rate, draw)
    gains = 0.9 / abs(stems).max((1, 2), keepdims=True)
    return trial(gains * sources, gains * stems, rate, sources.sum(0), draw)


def shifted(piece: Piece, draw: Draw) -> Trial:
    """The last stem is late, or has lost its start."""
    sources, rate = scene(piece, draw)
    delay = draw("delay", (-3000, -300, -37, 64, 1105))

    def moved(group: Audio) -> list[Audio]:
        return [*group[:-1], np.pad(group[-1], ((0, 0), (max(delay, 0), 0)))[:, max(-delay, 0) :]]

    return trial(moved(sources), moved(cut(sources, rate, draw)), rate, sources.sum(0), draw)


def at_another_rate(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    new_rate = draw("new_rate", [new for new in (44100, 48000) if new != rate])
    sources, stems = (resampled(x, rate, new_rate) for x in (sources, cut(sources, rate, draw)))
    return trial(sources, stems, new_rate, sources.sum(0), draw)


def coded(piece: Piece, draw: Draw) -> Trial:
    """At 64 kbit/s a channel for 44.1 kHz, and in proportion for other rates."""
    sources, rate = scene(piece, draw)
    codec = draw("codec", [".mp3"]), "-b:a", f"{sources.shape[1] * 8 * round(8 * rate / 44100)}k"
    stems = [through_ffmpeg(stem, rate, *codec) for stem in cut(sources, rate, draw)]
    return trial(sources, stems, rate, sources.sum(0), draw)


def through_gate(sound: Audio, rest: Audio, rate: int, draw: Draw) -> Trial:
    """Only the bins well above the rest's mean magnitude are kept."""
    stft = transform(rate, draw)
    noisy = stft.stft(sound + rest)
    floor = abs(stft.stft(rest)).mean(-1, keepdims=True)
    keep = abs(noisy) > draw("threshold", (2, 2.5, 3)) * floor
    stem = stft.istft(np.maximum(keep, draw("floor", [0.0])) * noisy, k1=sound.shape[1])
    return trial([sound], [stem], rate, sound + rest, draw)


def gated(piece: Piece, draw: Draw) -> Trial:
    (speech, *_), rate = scene(piece, draw)
    hiss = noise(speech.shape, rate, draw) * speech.std()
    return through_gate(speech, hiss / 10 ** (draw("snr_db", (0, 10, 20, 30)) / 20), rate, draw)


def gated_against_a_source(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    sound, rest = sorted(sources, key=lambda source: -source.std())
    return through_gate(sound, rest, rate, draw)


def clean(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    kept = [stored(source, draw) for source in sources[: len(sources) - draw("missing", [0])]]
    return trial(kept, kept, rate, sources.sum(0), draw)


MIXTURE: Choices = {"mixture": [True]}
ALONE: Choices = {"mixture": [False]}
SOMETIMES_POOR: Choices = {"error_db": (0, 0, 6)}
# Handling is tried on the commonest cuts, so that its rows measure the handling alone.
USUAL: Choices = {"window": ("hann", "blackman"), "frames_per_window": (2, 4)}
FLOORED: Choices = {**USUAL, "floor": (0.06, 0.125, 0.25, 0.33), "rate": [16000]}
SOFT: Choices = {**MIXTURE, "mask": ("wiener", "ratio"), "window": ["hann"], "stems": (2, 3, 4),
                 "frames_per_window": (2, 4)}  # fmt: skip
ERRING: Choices = {**SOFT, "error_db": (3, 6, 9), "smoothing": (0, 1)}
WIDEBAND = ("song", "voice-over", "drums", "samples", "band", "chamber", "own")
ENSEMBLES = ("voice-over", "talkers", "drums", "band", "chamber", "own")

KINDS = (
    Kind("ideal", 30, masked),
    Kind("poor", 24, masked, {"error_db": (3, 6, 9, 12)}),
    Kind("smoothed", 8, masked, {"smoothing": (1, 2, 3)}),
    Kind("low-rank", 8, masked, {"rank": (4, 8, 16), "frames_per_window": (2, 4)}),
    Kind("median", 5, masked, USUAL | {"median": (17, 31), "channels": [1]}, ("samples",)),
    Kind("short-window", 8, masked, {"size": (256, 512), "rate": [44100], "channels": [1]},
         ("drums", "samples", "song", "own")),
    Kind("many-stems", 10, masked, {**SOMETIMES_POOR, "stems": (3, 4)}, ENSEMBLES),
    Kind("unequal", 10, masked, {**SOMETIMES_POOR, "apart_db": (20, 30)}),
    Kind("silence", 6, with_silence, SOMETIMES_POOR),
    Kind("normalised", 5, normalised, USUAL | MIXTURE),
    Kind("normalised-alone", 5, normalised, USUAL | ALONE),
    Kind("shifted", 6, shifted, USUAL | MIXTURE),
    Kind("resampled", 5, at_another_rate, USUAL),
    Kind("mp3", 4, coded, USUAL | ALONE),
    Kind("aac", 4, coded, USUAL | ALONE | {"codec": [".m4a"]}),
    Kind("zero-padded", 5, masked, USUAL | {"padding": [2]}),
    Kind("mask-floor", 5, masked, USUAL | {"floor": (0.03, 0.05, 0.1)}),
    Kind("floor-erring", 16, masked, FLOORED | {"error_db": (0, 3, 6, 12), "smoothing": (0, 0, 2)}),
    Kind("floor-low-rank", 8, masked, FLOORED | {"rank": (2, 4, 8)}),
    Kind("floor-median", 8, masked, FLOORED | {"median": (17, 31), "channels": [1]}, ("samples",)),
    Kind("gated-floor", 16, gated, FLOORED | MIXTURE | {"size": (256, 512, 1024)}),
    Kind("gated-speech", 8, gated, USUAL | MIXTURE | {"noise": ("white", "pink"),
         "rate": [16000], "size": (256, 512, 1024)}, SPEECH),
    Kind("gated-hum", 12, gated, USUAL | MIXTURE | {"noise": ["hum"], "rate": [16000],
         "size": (512, 1024, 2048)}),
    Kind("gated-music", 16, gated_against_a_source, USUAL | MIXTURE | {"rate": [16000],
         "size": (512, 1024)}),
    Kind("soft-oracle", 6, masked, SOFT),
    Kind("soft-erring", 8, masked, ERRING),
    Kind("soft-low-rank", 16, masked, SOFT | {"rank": (2, 4, 8), "rate": [16000]}),
    Kind("soft-median", 8, masked, SOFT | {"median": (17, 31), "channels": [1], "stems": [2],
         "rate": [16000]}, ("samples",)),
    Kind("soft-11khz", 6, masked, ERRING | {"rate": [44100], "top_hz": [11025]}, WIDEBAND),
    Kind("soft-no-sum", 6, masked, ERRING | {"own_error": (0.1, 0.25)}),
    Kind("clean", 4, clean, {"stems": (2, 3, 4)}),
    Kind("clean-one-missing", 6, clean,
         MIXTURE | {"stems": (3, 4), "missing": [1], "apart_db": (0, 20)}, ENSEMBLES),
)  # fmt: skip
