"""The cases of `separate` with several microphones, in simulated rooms."""

import numpy as np

from .audio import Audio
from .cases import Choices, Draw, Kind, Trial, scene, stored
from .corpus import Piece
from .rooms import at_an_array, at_close_microphones


def array(piece: Piece, draw: Draw) -> Trial:
    """Each stem is measured against an equal share of the mixture, at every microphone."""
    sources, rate = scene(piece, draw)
    images = at_an_array(sources[:, 0], rate, draw)
    images *= 0.7 / abs(images.sum(0)).max()
    files: dict[str, Audio | str] = {"mixture.wav": stored(images.sum(0), draw)}
    files["share.wav"] = images.mean(0)
    targets = {f"source{k}.wav": (image, "share.wav") for k, image in enumerate(images, 1)}
    arguments = ["mixture.wav", "--sources", str(len(images))]
    return Trial(rate, arguments, files, targets, any_order=True)


def bleed(piece: Piece, draw: Draw) -> Trial:
    """Each track is measured against its own player's sound at its microphone."""
    sources, rate = scene(piece, draw)
    if draw("first_plays", [1.0]) < 1:
        sources[0] *= np.linspace(0, 1, sources.shape[-1]) < draw.settings["first_plays"]
    images = at_close_microphones(sources[:, 0], rate, draw)
    count = images.shape[1]
    own = images[np.arange(count) % len(images), np.arange(count)]
    tracks = own if draw("isolated", [False]) else images.sum(0)
    gains = draw.rng.uniform(0.1, 0.7, (count, 1)) / abs(tracks).max(1, keepdims=True)
    files: dict[str, Audio | str] = {}
    targets = {}
    for k, (track, wanted) in enumerate(zip(gains * tracks, gains * own, strict=True)):
        files[f"tracks/{k}.wav"] = given = stored(track[None], draw)
        targets[f"{k}.wav"] = (given if tracks is own else wanted[None], f"tracks/{k}.wav")
    return Trial(rate, ["--bleed", "tracks"], files, targets)


MONO: Choices = {"channels": [1], "apart_db": (0, 6), "rate": (16000, 16000, 16000, 48000)}
PLAYERS: Choices = MONO | {"stems": (2, 3, 4, 4)}
ENSEMBLES = ("talkers", "voice-over", "song", "drums", "samples", "band", "chamber", "own")

KINDS = (
    Kind("room-speech", 12, array, MONO | {"stems": (2, 2, 3)}, ("talkers", "voice-over")),
    Kind("room-music", 12, array, MONO | {"stems": (2, 2, 3)}, ENSEMBLES[2:]),
    Kind("bleed", 16, bleed, PLAYERS, ENSEMBLES),
    Kind("bleed-moving", 8, bleed, PLAYERS | {"shift": [0.02]}, ENSEMBLES),
    Kind("bleed-resting", 8, bleed, PLAYERS | {"first_plays": [0.15]}, ENSEMBLES),
    Kind("bleed-two-on-one", 10, bleed, PLAYERS | {"second_microphone": [1]}, ENSEMBLES),
    Kind("bleed-none", 12, bleed, PLAYERS | {"isolated": [True]}, ENSEMBLES),
)
