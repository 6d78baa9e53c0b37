"""Sound as arrays whose last two axes are channels and samples."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile
from numpy.typing import NDArray

Audio = NDArray[np.float64]


def read(path: Path) -> tuple[Audio, int]:
    samples, rate = soundfile.read(path, always_2d=True)
    return samples.T, rate


def write(path: Path, audio: Audio, rate: int) -> None:
    """Writes 16 bits if they hold every sample exactly, and otherwise floats."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if np.array_equal(audio, quantised(audio)):
        soundfile.write(path, (audio.T * 32768).astype(np.int16), rate)
    else:
        soundfile.write(path, audio.T, rate, "FLOAT")


def quantised(audio: Audio) -> Audio:
    return np.asarray(np.clip(np.round(audio * 32768), -32768, 32767) / 32768)


def resampled(audio: Audio, rate: int, new_rate: int) -> Audio:
    return np.asarray(scipy.signal.resample_poly(audio, new_rate, rate, -1, ("kaiser", 10)))


def fitted(audio: Audio, length: int) -> Audio:
    """Cut or padded with silence to `length` samples."""
    return np.pad(audio[:, :length], ((0, 0), (0, max(0, length - audio.shape[1]))))


def through_ffmpeg(audio: Audio, rate: int, suffix: str, *options: str) -> Audio:
    """Written by FFmpeg with these options to a file of this suffix, and decoded again."""
    with tempfile.TemporaryDirectory() as scratch:
        plain, coded, decoded = (Path(scratch) / name for name in ("a.wav", f"b{suffix}", "c.wav"))
        write(plain, audio, rate)
        subprocess.run(["ffmpeg", "-v", "error", "-i", plain, *options, coded], check=True)
        decode = ["-i", str(coded), "-c:a", "pcm_f32le", str(decoded)]
        subprocess.run(["ffmpeg", "-v", "error", *decode], check=True)
        return fitted(read(decoded)[0], audio.shape[1])
