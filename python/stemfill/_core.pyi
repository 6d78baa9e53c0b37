from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Table = NDArray[np.floating[Any]]
_Recordings = list[tuple[str, _Table]]
_Fields = dict[str, Any]

VERSION: str
MAX_CHANNELS: int
OPTIONS: dict[str, list[_Fields]]

class Error(ValueError): ...

def read(path: str | PathLike[str], keywords: _Fields, /) -> _Fields: ...
def list_stems(folder: str | PathLike[str], /) -> list[Path]: ...
def mask(sources: _Recordings, rate: int, keywords: _Fields, /) -> _Fields: ...
def complete(
    stems: _Recordings,
    mixture: _Recordings,
    masks: list[tuple[str, list[_Table]]],
    rate: int,
    keywords: _Fields,
    /,
) -> _Fields: ...
def remove_bleed(tracks: _Recordings, rate: int, keywords: _Fields, /) -> _Fields: ...
def separate(
    mixture: tuple[str, _Table],
    rate: int,
    times: list[tuple[str, tuple[float, float] | None]],
    solos: _Recordings,
    example_rate: int,
    keywords: _Fields,
    /,
) -> _Fields: ...
def diagnose(audio: tuple[str, _Table], rate: int, keywords: _Fields, /) -> _Fields: ...
def repair(audio: tuple[str, _Table], rate: int, keywords: _Fields, /) -> _Fields: ...
def score(
    references: _Recordings,
    estimates: _Recordings,
    baseline: _Recordings,
    mixture: _Recordings,
    rate: int,
    keywords: _Fields,
    /,
) -> _Fields: ...
def score_data_set(
    references: str | PathLike[str],
    systems: list[str | PathLike[str]],
    names: list[str],
    keywords: _Fields,
    /,
) -> _Fields: ...
def stft(audio: _Table, keywords: _Fields, /) -> NDArray[np.complex64]: ...
def istft(frames: NDArray[np.complex64], keywords: _Fields, /) -> NDArray[np.float32]: ...
def factorize(
    data: _Table, weights: _Table, bases: _Table, activations: _Table, keywords: _Fields, /
) -> _Fields: ...
def complete_matrix(values: _Table, weights: _Table, keywords: _Fields, /) -> _Fields: ...
