"""Reading files, against soundfile."""

import subprocess

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

import stemfill

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (40000, 2))


@pytest.mark.parametrize(
    ("name", "subtype", "dtype", "audio"),
    [("a.flac", "PCM_24", "float32", NOISE), ("a.wav", "PCM_32", "float64", NOISE[:, 0])],
)
def test_read_gives_the_samples_and_the_rate(tmp_path, name, subtype, dtype, audio):
    soundfile.write(tmp_path / name, audio, 8000, subtype)
    found, rate = stemfill.read(str(tmp_path / name))
    assert rate == 8000
    assert_array_equal(found, soundfile.read(tmp_path / name, dtype=dtype)[0], strict=True)


def test_read_warns_and_refuses_as_the_program_does(tmp_path):
    soundfile.write(tmp_path / "a.wav", NOISE, 8000, "PCM_16")
    path = tmp_path / "caf\udce9.wav"  # a name that is not UTF-8
    path.write_bytes((tmp_path / "a.wav").read_bytes()[:4044])
    with pytest.warns(stemfill.StemfillWarning, match="only 1000 samples"):
        stemfill.read(path)
    with pytest.raises(stemfill.Error, match="No such file"):
        stemfill.read(tmp_path / "absent\udce9.m4a")


def test_read_stems_takes_a_stem_file_or_a_folder(tmp_path):
    names = ["mixture", "drums", "bass", "other", "vocals"]
    command = ["ffmpeg", "-v", "error"]
    for n, name in enumerate(names):
        soundfile.write(tmp_path / f"{name}.wav", NOISE / (n + 1), 8000, "PCM_16")
        command += ["-i", f"{name}.wav"]
    command += [word for n in range(5) for word in ("-map", str(n))]
    subprocess.run([*command, "-c:a", "alac", "a.stem.mp4"], cwd=tmp_path, check=True)
    for song in (tmp_path, tmp_path / "a.stem.mp4"):
        stems, rate = stemfill.read_stems(song)
        assert (list(stems), rate) == (sorted(names[1:]), 8000)
        assert_array_equal(stems["bass"], soundfile.read(tmp_path / "bass.wav")[0])

    soundfile.write(tmp_path / "lead.wav", NOISE, 16000)
    with pytest.raises(stemfill.Error, match="rates"):
        stemfill.read_stems(tmp_path)
