"""The cases of `separate`. Each stem is measured against leaving the mixture alone."""

import numpy as np
from scipy.interpolate import CubicSpline

from .audio import Audio, resampled
from .cases import SPEECH, Choices, Draw, Kind, Trial, noise, scene, stored
from .corpus import Piece
from .tracks import RATE


def guided(piece: Piece, draw: Draw) -> Trial:
    """The first source, or each, has an example from another passage."""
    sources, rate = scene(piece, draw)
    examples = resampled(0.03 * piece.examples()[: len(sources)], RATE, rate)
    if sources.shape[1] == 1:
        examples = examples.mean(1, keepdims=True)
    names = ["a", "rest"] if draw("one_example", [False]) else list("abcd"[: len(sources)])
    files: dict[str, Audio | str] = {"mixture.wav": stored(sources.sum(0), draw)}
    arguments = ["mixture.wav"]
    for name, example in zip(names, examples, strict=True):
        if name != "rest":
            files[f"{name}.wav"] = stored(example, draw)
            arguments += ["--example", f"{name}={name}.wav"]
    scored = list(zip(names, sources, strict=True))
    if draw("louder_only", [False]):
        # Even silence would beat the mixture as an estimate of the fainter source.
        scored = [max(scored, key=lambda stem: stem[1].std())]
    targets = {f"{name}.wav": (source, "mixture.wav") for name, source in scored}
    return Trial(rate, arguments, files, targets)


def drifted(sound: Audio, rate: int, draw: Draw) -> Audio:
    """Played at a speed that wanders by 0.05%, as the mains' frequency does."""
    time = np.arange(sound.shape[1]) / rate
    turns = draw.rng.uniform(0.03, 0.1) * 2 * np.pi
    late = 5e-4 / turns * np.sin(turns * time + draw.rng.uniform(0, 2 * np.pi))
    late -= np.linspace(late[0], late[-1], len(late))
    return np.array([CubicSpline(time, channel)(time + late) for channel in sound])


def noisy(piece: Piece, draw: Draw) -> Trial:
    """Steady noise, with the two seconds of it before the recording as the example."""
    sources, rate = scene(piece, draw)
    wanted = sources.sum(0)
    level = wanted.std() / 10 ** (draw("snr_db", (0, 10, 20, 30)) / 20)
    hiss = level * noise((len(wanted), wanted.shape[1] + 2 * rate), rate, draw)
    if draw("drifts", [False]):
        hiss = drifted(hiss, rate, draw)
    if stray := int(draw("stray_seconds", [0]) * rate):
        middle = wanted.shape[1] // 2
        hiss[:, 2 * rate - stray : 2 * rate] += wanted[:, middle : middle + stray]
    if draw("fades", [False]):
        fade = 10 ** np.interp(np.linspace(0, 1, wanted.shape[1]), (0.5, 1), (0, -3))
        wanted *= fade
        hiss[:, 2 * rate :] *= fade
    mixture = stored(wanted + hiss[:, 2 * rate :], draw)
    example = stored(10 ** (draw("example_db", [0]) / 20) * hiss[:, : 2 * rate], draw)
    files: dict[str, Audio | str] = {"mixture.wav": mixture, "noise.wav": example}
    arguments = ["mixture.wav", "--example", "noise=noise.wav"]
    return Trial(rate, arguments, files, {"rest.wav": (wanted, "mixture.wav")})


def blind(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    targets = {f"source{k}.wav": (source, "mixture.wav") for k, source in enumerate(sources, 1)}
    arguments = ["mixture.wav", "--sources", str(len(sources))]
    mixture = stored(sources.sum(0), draw)
    return Trial(rate, arguments, {"mixture.wav": mixture}, targets, any_order=True)


ONE: Choices = {"one_example": [True]}
EQUAL: Choices = {"apart_db": [0]}
UNEQUAL: Choices = {"apart_db": (10, 20, 30), "louder_only": [True]}
MUSIC = ("song", "drums", "samples", "band", "chamber", "own")
# A loop has no other passage to be its example.
VARIED = (*SPEECH, "song", "drums", "band", "chamber", "own")

KINDS = (
    Kind("one-example", 16, guided, EQUAL | ONE, VARIED),
    Kind("all-examples", 16, guided, EQUAL | {"stems": (2, 2, 3)}, VARIED),
    Kind("unequal-one-example", 16, guided, UNEQUAL | ONE, VARIED),
    Kind("unequal-all-examples", 16, guided, UNEQUAL, VARIED),
    Kind("noisy-speech", 14, noisy, {"stems": [1]}, SPEECH),
    Kind("noisy-music", 14, noisy, {"stems": (1, 4)}, MUSIC),
    Kind("noisy-drifting-hum", 10, noisy, {"stems": (1, 2), "noise": ["hum"], "drifts": [True]}),
    Kind("noisy-other-level", 12, noisy, {"stems": (1, 2), "example_db": (-12, 12, 24)}),
    Kind("noise-stray-sound", 12, noisy, {"stems": (1, 2), "stray_seconds": (0.2, 0.5, 1)}),
    Kind("noise-fading", 10, noisy, {"stems": (1, 2), "fades": [True]}),
    Kind("blind-panned", 10, blind, {"channels": [2], "pan": (0.3, 0.6), "stems": (2, 2, 3)}),
)
