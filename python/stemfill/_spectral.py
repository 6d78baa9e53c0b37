"""The short-time Fourier transform."""

from typing import Literal, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import as_audio
from ._options import with_options

Window: TypeAlias = Literal["blackman", "hann", "hamming", "sqrt-hann", "gaussian", "rectangular"]


class _Padding(TypedDict, total=False):
    fft_size: int


class StftSettings(_Padding):
    """A frame grid, as keywords for `stft`, `istft`, `mask` and `complete`."""

    window: Window
    window_size: int
    hop: int
    offset: int
    symmetric: bool


@with_options
def stft(
    audio: ArrayLike,
    *,
    window: Window | None = None,
    window_size: int | None = None,
    hop: int | None = None,
    fft_size: int | None = None,
    offset: int | None = None,
    symmetric: bool = False,
    threads: int | None = None,
) -> NDArray[np.complex64]:
    """The spectrogram of `audio`: (bins, frames), or (channels, bins, frames).

    Frames are centred, zero-padded and unscaled as in librosa. There are ceil(samples / hop) + 1 of
    them, which can be one more than in librosa, so that the end inverts as well as the rest.

    Args:
        audio: (samples,) or (samples, channels).
    """
    keywords = dict(locals())
    frames = _core.stft(as_audio(audio, "audio"), keywords).transpose(0, 2, 1)
    return frames[0] if np.ndim(audio) == 1 else frames


@with_options
def istft(
    spectrogram: ArrayLike,
    length: int | None = None,
    *,
    window: Window | None = None,
    window_size: int | None = None,
    hop: int | None = None,
    fft_size: int | None = None,
    offset: int | None = None,
    symmetric: bool = False,
    threads: int | None = None,
) -> NDArray[np.float32]:
    """The audio whose `stft`, with the same settings, is closest to `spectrogram`.

    Args:
        spectrogram: (bins, frames) or (channels, bins, frames). The last frame may be missing, as
            it is in librosa's.
        length: The number of samples; by default the most that give so many frames.
    """
    keywords = dict(locals())
    values = np.asarray(spectrogram)
    if values.ndim not in (2, 3):
        raise _core.Error(
            f"spectrogram has the shape {values.shape}, but must be (bins, frames) or"
            " (channels, bins, frames)"
        )
    frames = (values if values.ndim == 3 else values[np.newaxis]).transpose(0, 2, 1)
    audio = _core.istft(np.ascontiguousarray(frames, np.complex64), keywords)
    return audio[:, 0] if values.ndim == 2 else audio
