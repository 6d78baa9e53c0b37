"""Blind and example-guided separation, and the removal of bleed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import (
    Floats,
    Progress,
    Stems,
    as_audio,
    as_rate,
    as_recordings,
    named,
    shaped_like,
    warn_of,
)
from ._matrices import NmfMethod
from ._options import with_options
from ._spectral import StftSettings, Window

Method: TypeAlias = NmfMethod | Literal["psdtf", "t-psdtf", "fastmnmf", "ilrma"]


@dataclass(frozen=True, eq=False)
class Separation:
    """What `separate` returns."""

    stems: dict[str, Floats]
    """By name: source1 and so on, or the examples and the rest. They add up to the mixture."""
    stft: StftSettings
    method: Method
    rank: int
    hum_lines: int | None
    """Set if the examples were of steady noise; `stft`, `method` and `rank` then say nothing."""


def _times(example: ArrayLike | slice) -> tuple[float, float] | None:
    if not isinstance(example, slice):
        return None
    return float(example.start or 0), math.inf if example.stop is None else float(example.stop)


@with_options
def separate(
    mixture: ArrayLike,
    rate: float,
    *,
    sources: int | None = None,
    examples: Mapping[str, ArrayLike | slice] | None = None,
    example_rate: float | None = None,
    max_reduction: float | None = None,
    rest: bool = False,
    binary: bool = False,
    method: Method | None = None,
    rank: int | None = None,
    iterations: int | None = None,
    tolerance: float | None = None,
    restarts: int | None = None,
    seed: int | None = None,
    penalty: float | None = None,
    nu: float | None = None,
    anneal_from: float | None = None,
    band: int | Literal["full"] | None = None,
    free_activations: bool = False,
    window: Window | None = None,
    window_size: int | None = None,
    hop: int | None = None,
    offset: int | None = None,
    symmetric: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Separation:
    """Removes noise, or splits a mixture into stems, from examples or blind.

    Args:
        mixture: (samples,) or (samples, channels).
        rate: In Hz.
        examples: By name, a recording of each source alone, or the seconds of the mixture in
            which it is alone, such as slice(0, 1.5).
        example_rate: Their rate, if it is not the mixture's.
    """
    keywords = dict(locals())
    given = (examples or {}).items()
    result = _core.separate(
        ("mixture", as_audio(mixture, "mixture")),
        as_rate(rate),
        [(name, _times(example)) for name, example in given],
        [(name, as_audio(solo, name)) for name, solo in given if not isinstance(solo, slice)],
        as_rate(rate if example_rate is None else example_rate),
        keywords,
    )
    warn_of(result.pop("warnings"))
    names, stems = result.pop("names"), result.pop("stems")
    if np.ndim(mixture) == 1:
        stems = stems[..., 0]
    return Separation(dict(zip(names, stems, strict=True)), **result)


@dataclass(frozen=True, eq=False)
class BleedRemoval:
    """What `remove_bleed` returns."""

    tracks: list[Floats] | dict[str, Floats]
    """Each in its own shape; a dict if one was given."""
    removed: list[float | None]
    """For each track, the energy taken out over its own, in dB; None if it is unchanged."""


def remove_bleed(
    tracks: Stems, rate: float, *, threads: int | None = None, progress: Progress | None = None
) -> BleedRemoval:
    """Takes the other players' sound out of each track of one take.

    Args:
        tracks: A list, array or dict of recordings that start together, each (samples,) or
            (samples, channels). A stereo one among others is one player.
        rate: In Hz.
    """
    keywords = dict(locals())
    result = _core.remove_bleed(as_recordings(tracks, "tracks"), as_rate(rate), keywords)
    warn_of(result["warnings"])
    cleaned = [
        output.reshape(np.shape(track))
        for (_, track), output in zip(named(tracks, ""), result["tracks"], strict=True)
    ]
    return BleedRemoval(shaped_like(cleaned, tracks), result["removed"])
