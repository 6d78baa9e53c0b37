"""The cases of `separate` with several microphones, in simulated rooms."""

import numpy as np
import scipy.signal
from scipy.ndimage import uniform_filter1d

from .audio import Audio
from .cases import Choices, Draw, Kind, Trial, scene, stored
from .corpus import Piece
from .rooms import at_a_kit, at_an_array, at_close_microphones, at_two_distances, in_line


def array(piece: Piece, draw: Draw) -> Trial:
    """Each stem is measured against an equal share of the mixture, at every microphone."""
    sources, rate = scene(piece, draw)
    placed = in_line if "bearing" in draw.choices else at_an_array
    images = placed(sources[:, 0], rate, draw)
    images *= 0.7 / abs(images.sum(0)).max()
    files: dict[str, Audio | str] = {"mixture.wav": stored(images.sum(0), draw)}
    files["share.wav"] = images.mean(0)
    targets = {f"source{k}.wav": (image, "share.wav") for k, image in enumerate(images, 1)}
    arguments = ["mixture.wav", "--sources", str(len(images))]
    return Trial(rate, arguments, files, targets, any_order=True)


def take(tracks: Audio, own: Audio | None, rate: int, draw: Draw) -> Trial:
    """Mono tracks at random gains. Without each one's `own` sound, they must not change."""
    gains = draw.rng.uniform(0.1, 0.7, (len(tracks), 1)) / abs(tracks).max(1, keepdims=True)
    files: dict[str, Audio | str] = {}
    targets = {}
    for k, (track, gain) in enumerate(zip(tracks, gains, strict=True)):
        files[f"tracks/{k}.wav"] = given = stored(gain * track[None], draw)
        targets[f"{k}.wav"] = (given if own is None else gain * own[k][None], f"tracks/{k}.wav")
    return Trial(rate, ["--bleed", "tracks"], files, targets)


def treated(images: Audio, rate: int, draw: Draw) -> Audio:
    """The sources at one microphone, after an equaliser, a fader or a 4:1 compressor."""
    treatment = draw("treatment", ["none"])
    if treatment in ("lowpass", "highpass"):
        corner = draw("corner", (200, 600, 2000))
        return np.asarray(
            scipy.signal.lfilter(*scipy.signal.butter(2, corner, treatment, fs=rate), images)
        )
    if treatment == "fader":
        time = np.linspace(0, 1, images.shape[-1])
        decibels = np.interp(time, (0.45, 0.6), (0, draw("ride_db", (-20, -10, 6, 15))))
        return np.asarray(images * 10 ** (decibels / 20))
    if treatment == "compressor":
        power = uniform_filter1d(images.sum(0) ** 2, rate // 10)
        return np.asarray(images * (power / power.mean()).clip(0.1) ** (-3 / 8))
    return images


def bleed(piece: Piece, draw: Draw) -> Trial:
    """Each track is measured against its own player's sound at its microphone."""
    sources, rate = scene(piece, draw)
    if draw("first_plays", [1.0]) < 1:
        sources[0] *= np.linspace(0, 1, sources.shape[-1]) < draw.settings["first_plays"]
    images = at_close_microphones(sources[:, 0], rate, draw)
    images[:, -1] = treated(images[:, -1], rate, draw)
    count = images.shape[1]
    own = images[np.arange(count) % len(images), np.arange(count)]
    if draw("isolated", [False]):
        return take(own, None, rate, draw)
    return take(images.sum(0), own, rate, draw)


def kit(piece: Piece, draw: Draw) -> Trial:
    """Overheads are there for the whole kit, and must not change."""
    sources, rate = scene(piece, draw)
    images = at_a_kit(sources[:, 0], rate, draw)
    tracks, close = images.sum(0), np.arange(len(images) - 1)
    trial = take(tracks, np.vstack([images[close, close], tracks[len(close) :]]), rate, draw)
    for name, (_, given) in list(trial.targets.items())[len(close) :]:
        trial.targets[name] = (np.asarray(trial.files[given]), given)
    return trial


def one_source(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    source = sources[draw.rng.integers(len(sources))]
    tracks = draw.rng.permutation(at_two_distances(source, rate, draw))
    tracks[1:] = treated(tracks[1:], rate, draw)
    return take(tracks, None, rate, draw)


def panned(piece: Piece, draw: Draw) -> Trial:
    """A stereo mix holds no bleed."""
    sources, rate = scene(piece, draw)
    mix = stored(sources.sum(0), draw)
    return Trial(rate, ["--bleed", "mix.wav"], {"mix.wav": mix}, {"mix.wav": (mix, "mix.wav")})


MONO: Choices = {"channels": [1], "apart_db": (0, 6), "rate": (16000, 16000, 16000, 48000)}
PLAYERS: Choices = MONO | {"stems": (2, 3, 4, 4)}
TREATED: Choices = PLAYERS | {"treatment": ("none", "lowpass", "highpass", "fader", "compressor")}
ENSEMBLES = ("talkers", "voice-over", "song", "drums", "samples", "band", "chamber", "own")

KINDS = (
    Kind("room-speech", 24, array, MONO | {"stems": (2, 2, 3)}, ("talkers", "voice-over")),
    Kind("room-music", 24, array, MONO | {"stems": (2, 2, 3)}, ENSEMBLES[2:]),
    Kind("room-in-line", 16, array, MONO | {"bearing": (0, 60, 90, 90)}, ENSEMBLES[:2]),
    Kind("bleed", 16, bleed, PLAYERS, ENSEMBLES),
    Kind("bleed-moving", 8, bleed, PLAYERS | {"shift": [0.02]}, ENSEMBLES),
    Kind("bleed-resting", 8, bleed, PLAYERS | {"first_plays": [0.15]}, ENSEMBLES),
    Kind(
        "bleed-fader",
        12,
        bleed,
        PLAYERS | {"treatment": ("fader", "fader", "compressor")},
        ENSEMBLES,
    ),
    Kind("bleed-two-on-one", 16, bleed, TREATED | {"second_microphone": [1]}, ENSEMBLES),
    Kind("bleed-overheads", 16, kit, MONO | {"stems": (3, 4)}, ["drums"]),
    Kind("bleed-none", 12, bleed, PLAYERS | {"isolated": [True]}, ENSEMBLES),
    Kind("bleed-one-source", 40, one_source, TREATED | {"reverberation": (0.3, 0.6)}, ENSEMBLES),
    Kind("bleed-panned", 8, panned, PLAYERS | {"channels": [2], "pan": (0.5, 0.9)}, ENSEMBLES),
)
