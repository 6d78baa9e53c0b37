"""Render the demo: four bars for clarinet, guitar and piano, one FLAC file each.

Needs NumPy, soundfile, and Debian's fluidsynth and fluid-soundfont-gm.
"""

import struct
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from numpy.typing import NDArray

SOUNDFONT = "/usr/share/sounds/sf2/FluidR3_GM.sf2"
RATE = 44100
SECONDS = 8.0
FADE_SECONDS = 0.4
LEVEL = 0.06  # RMS of each stem: equal, so that each hides much of the others
TICKS_PER_EIGHTH = 240
MICROSECONDS_PER_QUARTER = 577_000
SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


class Part(NamedTuple):
    program: int  # General MIDI, from 0
    ring: float  # how long a note sounds, as a multiple of its written length
    score: str  # PITCH[+PITCH...]:EIGHTHS, with | between bars of 3/4


# All three play in the same two octaves, where a binary mask does the most damage.
PARTS = {
    "clarinet": Part(
        71, 0.98, "A4:3 B4:1 C5:1 E5:1 | D5:2 C5:1 A4:1 F4:2 | G#4:2 B4:1 D5:1 C5:1 B4:1 | A4:7"
    ),
    "guitar": Part(
        24,
        2.5,
        "A2:1 E3:1 A3:1 C4:1 E4:1 C4:1 | D3:1 A3:1 D4:1 F4:1 A4:1 F4:1 |"
        " E3:1 B3:1 D4:1 G#4:1 E4:1 B3:1 | A2:1 E3:1 C4:1 E4+A4:2",
    ),
    "piano": Part(
        0,
        1.0,
        "A2+A3:2 C4+E4+A4:3 C4+E4:1 | F2+F3:2 D4+F4+A4:3 D4+B4:1 |"
        " E2+E3:2 D4+E4+G#4:2 D4+G#4+E5:2 | A2+A3:2 C4+E4+C5:5",
    ),
}


def key_of(pitch: str) -> int:
    return 12 * (int(pitch[-1]) + 1) + SEMITONES[pitch[0]] + pitch.count("#")


def perform(part: Part, random: np.random.Generator) -> list[tuple[int, bytes]]:
    """Timed MIDI messages, a little uneven in time and loudness as a player's would be."""
    events = []
    tick = TICKS_PER_EIGHTH // 2
    for word in part.score.replace("|", " ").split():
        chord, eighths = word.split(":")
        length = int(eighths) * TICKS_PER_EIGHTH
        for key in map(key_of, chord.split("+")):
            start = tick + int(random.integers(0, 20))
            events.append((start, bytes([0x90, key, int(random.integers(72, 96))])))
            events.append((tick + int(part.ring * length) - 1, bytes([0x80, key, 0])))
        tick += length
    return sorted(events)


def variable_length(value: int) -> bytes:
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.append(0x80 | value & 0x7F)
    return bytes(reversed(groups))


def midi_file(program: int, events: list[tuple[int, bytes]]) -> bytes:
    track = b"\0\xff\x51\x03" + MICROSECONDS_PER_QUARTER.to_bytes(3, "big")
    track += bytes([0, 0xC0, program])
    now = 0
    for tick, message in events:
        track += variable_length(tick - now) + message
        now = tick
    track += variable_length(8 * TICKS_PER_EIGHTH) + b"\xff\x2f\0"
    header = struct.pack(">4sIHHH", b"MThd", 6, 0, 1, 2 * TICKS_PER_EIGHTH)
    return header + struct.pack(">4sI", b"MTrk", len(track)) + track


def render(midi: bytes) -> NDArray[np.float64]:
    with tempfile.TemporaryDirectory() as folder:
        score, sound = Path(folder, "part.mid"), Path(folder, "part.wav")
        score.write_bytes(midi)
        settings = ["-niq", "--chorus=0", "-r", str(RATE), "-O", "float", "-F", str(sound)]
        subprocess.run(["fluidsynth", *settings, SOUNDFONT, str(score)], check=True)
        stereo, _ = soundfile.read(sound, frames=int(SECONDS * RATE))
    mono: NDArray[np.float64] = stereo.mean(axis=1)
    fade = int(FADE_SECONDS * RATE)
    mono[-fade:] *= np.linspace(1, 0, fade)
    mono *= LEVEL / mono.std()
    return mono


def main() -> None:
    random = np.random.default_rng(0)
    for name, part in PARTS.items():
        stem = render(midi_file(part.program, perform(part, random)))
        soundfile.write(Path(__file__).parent / "demo" / f"{name}.flac", stem, RATE, "PCM_16")


if __name__ == "__main__":
    main()
