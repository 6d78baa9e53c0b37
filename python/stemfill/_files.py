"""Audio files, read as the program reads them."""

from os import PathLike

from . import _core
from ._arrays import Floats, warn_of


def _read(path: str | PathLike[str]) -> tuple[Floats, int, list[str]]:
    fields = _core.read(path, {"threads": None})
    audio = fields["audio"][0]
    return audio[:, 0] if audio.shape[1] == 1 else audio, fields["rate"], fields["warnings"]


def read(path: str | PathLike[str]) -> tuple[Floats, int]:
    """The audio in a file, as (samples,) or (samples, channels), and its rate in Hz.

    It is float32, or float64 where the file's samples need it. Anything but PCM and FLAC needs
    FFmpeg. A damaged file raises `Error`, and one that is cut short gives a warning.

    Args:
        path: An audio file, a video, or a track such as "Song.stem.mp4/mixture".
    """
    audio, rate, notes = _read(path)
    warn_of(notes)
    return audio, rate


def read_stems(folder: str | PathLike[str]) -> tuple[dict[str, Floats], int]:
    """A song's stems by name, without the mixture, and their rate in Hz.

    Args:
        folder: A folder of stems, or a `.stem.mp4` file.
    """
    stems: dict[str, Floats] = {}
    rates: set[int] = set()
    for path in _core.list_stems(folder):
        if path.stem in stems:
            raise _core.Error(f"{folder} holds two stems named {path.stem}; keep one")
        stems[path.stem], rate, notes = _read(path)
        warn_of(notes)
        rates.add(rate)
    if len(rates) > 1:
        raise _core.Error(f"the stems in {folder} have the rates {sorted(rates)}; resample them")
    return stems, rates.pop()
