"""A case is a kind's recipe applied to a piece, with settings drawn from a seed."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .audio import Audio, quantised, resampled, write
from .cache import cached, code_digest, digest
from .corpus import Piece
from .scores import scores
from .tracks import RATE

Choice = TypeVar("Choice")
Choices = dict[str, Sequence[Any]]
SPEECH = ("talkers", "voice-over", "phone")  # the families whose first source is a talker


class Draw:
    """Draws a case's settings and keeps them. A kind's own choices replace the recipe's."""

    def __init__(self, seed: str, choices: Choices) -> None:
        self.rng = np.random.default_rng(int(digest(seed), 16))
        self.choices = choices
        self.settings: dict[str, Any] = {}

    def __call__(self, name: str, choices: Sequence[Choice]) -> Choice:
        choices = self.choices.get(name, choices)
        self.settings.setdefault(name, choices[int(self.rng.integers(len(choices)))])
        drawn: Choice = self.settings[name]
        return drawn


@dataclass
class Trial:
    """What the program is given, and what its outputs are measured against."""

    rate: int
    arguments: list[str]
    files: dict[str, Audio | str]
    # By an output's name: what it should be, and the file that the user has without the program.
    targets: dict[str, tuple[Audio, str]]
    any_order: bool = False  # the outputs are paired with the references that they fit best


@dataclass(frozen=True)
class Kind:
    """A row of the table."""

    name: str
    count: int
    recipe: Callable[[Piece, Draw], Trial]
    choices: Choices = field(default_factory=dict)
    families: Collection[str] = ()  # those that suit it, if not all do


@dataclass(frozen=True)
class Case:
    job: str
    kind: Kind
    number: int
    piece: Piece

    @property
    def name(self) -> str:
        return f"{self.kind.name}-{self.number}"

    def folder(self) -> Path:
        """Holds the program's inputs, reference/NAME.wav for each output, and case.json."""
        code = code_digest("scores", "cases", "rooms", self.kind.recipe.__module__.split(".")[-1])
        return cached(f"{self.job}/{self.name}-{digest(self.piece.key, code)}", self._prepare)

    def _prepare(self, folder: Path) -> None:
        draw = Draw(f"{self.name} {self.piece.name}", self.kind.choices)
        trial = self.kind.recipe(self.piece, draw)
        for name, content in trial.files.items():
            if isinstance(content, str):
                (folder / name).write_text(content)
            else:
                write(folder / name, content, trial.rate)
        targets = {}
        for name, (reference, given) in trial.targets.items():
            write(folder / "reference" / name, reference, trial.rate)
            stored = (np.float32(audio).astype(float) for audio in (reference, trial.files[given]))
            targets[name] = {"given": given, "scores": scores(*stored)}
        plan = {"arguments": trial.arguments, "any_order": trial.any_order, "targets": targets}
        (folder / "case.json").write_text(json.dumps({"settings": draw.settings, **plan}, indent=1))


def deal(job: str, kind: Kind, pieces: list[Piece]) -> Iterator[Case]:
    """A kind's cases, which take the pieces that suit it in a shuffled order."""
    suited = [piece for piece in pieces if piece.family in (kind.families or [piece.family])]
    suited.sort(key=lambda piece: digest(kind.name, piece.name))
    for number in range(kind.count if suited else 0):
        yield Case(job, kind, number, suited[number % len(suited)])


def scene(piece: Piece, draw: Draw) -> tuple[Audio, int]:
    """Sources x channels x samples, whose mixture peaks at 0.7, and their rate."""
    rates = (8000, 16000, 16000, 22050, 22050, 32000, 44100, 44100, 44100, 48000)
    rate = draw.settings["rate"] = min(draw("rate", rates), piece.top_rate)
    sources = piece.sources()[: draw("stems", [2])]
    count = draw.settings["stems"] = len(sources)
    if draw("channels", (1, 1, 1, 2)) == 1:
        sources = sources.mean(1, keepdims=True)
    else:
        angles = draw.rng.permutation(np.linspace(-1, 1, count)) * draw("pan", (0, 0.2, 0.5))
        sources = sources * np.cos(np.pi / 4 + np.outer(angles, (1, -1)))[..., None]
    sources = resampled(sources, RATE, rate)
    levels = draw.rng.permutation(np.linspace(0, draw("apart_db", (0, 0, 6, 12)), count))
    sources *= (10 ** (-levels / 20) / sources.std((1, 2)))[:, None, None]
    return sources * 0.7 / abs(sources.sum(0)).max(), rate


def stored(audio: Audio, draw: Draw) -> Audio:
    """As a file of 16 bits or of floats holds it. Overloads are only ever stored as floats."""
    return quantised(audio) if draw("bits", (16, 32)) == 16 and abs(audio).max() < 1 else audio


def noise(shape: tuple[int, ...], rate: int, draw: Draw) -> Audio:
    """Steady noise with an RMS of 1: white, pink, or mains hum over a little hiss."""
    colour = draw("noise", ("white", "pink", "hum"))
    sound = draw.rng.standard_normal(shape)
    if colour == "pink":
        slope = np.fft.rfftfreq(shape[-1], 1 / rate).clip(40) ** -0.5
        sound = np.fft.irfft(np.fft.rfft(sound) * slope, shape[-1])
    if colour == "hum":
        phase = 2 * np.pi * draw("mains", (50, 60)) * np.arange(shape[-1]) / rate
        sound = 0.05 * sound + sum(np.sin(k * phase + k * k) / k for k in range(1, 20))
    return np.asarray(sound / sound.std())
