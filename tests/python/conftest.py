import subprocess
import sysconfig
from pathlib import Path

import pytest
import soundfile

ROOT = Path(__file__).resolve().parents[2]
RATE = 44100


@pytest.fixture(scope="session")
def sources():
    """Two seconds of each demo stem, by name."""
    paths = sorted((ROOT / "assets/demo").glob("*.flac"))
    return {path.stem: soundfile.read(path, 2 * RATE, start=RATE // 2)[0] for path in paths}


@pytest.fixture
def program(tmp_path):
    """Runs the program that the wheel installed, in tmp_path, and returns what it prints."""

    def run(*words):
        command = [Path(sysconfig.get_path("scripts"), "stemfill"), *map(str, words)]
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    return run


@pytest.fixture
def save(tmp_path):
    """Writes recordings, by name, into a folder of tmp_path."""

    def write(folder, recordings):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, audio in recordings.items():
            soundfile.write(tmp_path / folder / f"{name}.wav", audio, RATE, "DOUBLE")

    return write
