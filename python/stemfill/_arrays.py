"""Checks of the callers' arrays, made before anything is copied."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import MAX_CHANNELS, Error

Floats: TypeAlias = NDArray[np.floating[Any]]
Stems: TypeAlias = Mapping[str, ArrayLike] | Sequence[ArrayLike] | NDArray[Any]
Recordings: TypeAlias = list[tuple[str, Floats]]
Progress: TypeAlias = Callable[[float], object]

MAX_STEMS = 128  # more than any function takes, so an array with more rows is transposed


class StemfillWarning(UserWarning):
    """Something to know about a result, which is still the best that could be made."""


def warn_of(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, StemfillWarning, stacklevel=3)


def as_floats(values: NDArray[Any], name: str) -> Floats:
    """The same numbers as native float32 or float64, copied only if they are not already."""
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} has the dtype {values.dtype}, but must hold real numbers")
    is_single = values.dtype.kind in "bf" and values.dtype.itemsize <= 4
    return np.require(values, np.float32 if is_single else np.float64, ["ALIGNED"])


def as_rate(rate: float) -> int:
    if not 0 < rate < 2**31 or rate != int(rate):
        raise Error(f"rate is {rate}, but must be a positive whole number of hertz")
    return int(rate)


def as_audio(audio: ArrayLike, name: str) -> Floats:
    """Samples x channels."""
    samples = np.asarray(audio)
    if samples.ndim == 1:
        samples = samples[:, np.newaxis]
    if samples.ndim != 2 or samples.shape[1] > MAX_CHANNELS:
        raise Error(
            f"{name} has the shape {samples.shape}, but audio is (samples,) or (samples, channels)"
            f" with at most {MAX_CHANNELS} channels; if its channels come first, transpose it"
        )
    return as_floats(samples, name)


def as_recording(audio: ArrayLike | None, name: str) -> Recordings:
    return [] if audio is None else [(name, as_audio(audio, name))]


def named(stems: Stems, name: str) -> list[tuple[str, ArrayLike]]:
    if isinstance(stems, Mapping):
        if any(str(key).lower() == "mixture" for key in stems):
            raise Error(f"{name} holds the mixture, which is not a stem; leave it out")
        return [(str(key), stem) for key, stem in stems.items()]
    if len(stems) > MAX_STEMS:
        raise Error(
            f"{name} has {len(stems)} entries, but must have one for each stem; transpose it if"
            " its samples come first, or put a single stem in a list"
        )
    return [(f"{name}[{index}]", stem) for index, stem in enumerate(stems)]


def as_recordings(stems: Stems, name: str) -> Recordings:
    if len(stems) == 0:
        raise Error(f"{name} is empty")
    return [(label, as_audio(stem, label)) for label, stem in named(stems, name)]


def is_flat(stems: Stems) -> bool:
    """Whether the stems have no axis for channels."""
    return all(np.ndim(stem) == 1 for _, stem in named(stems, ""))


def shaped_like(outputs: Iterable[Floats], stems: Stems) -> Any:
    """Outputs, one for each stem, under the stems' names if they had any."""
    return dict(zip(stems, outputs, strict=True)) if isinstance(stems, Mapping) else outputs


def as_matrix(matrix: ArrayLike | None, name: str) -> Floats:
    """An empty matrix stands for None."""
    if matrix is None:
        return np.empty((0, 0), np.float32)
    values = np.asanyarray(matrix)
    if values.ndim != 2 or values.size == 0:
        raise Error(f"{name} has the shape {values.shape}, but must be a matrix with cells")
    floats = as_floats(values, name)
    return np.asarray(floats.filled(np.nan) if isinstance(floats, np.ma.MaskedArray) else floats)
