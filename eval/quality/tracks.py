"""Tracks made from the files of Debian packages.

A track is stereo and holds two passages of SECONDS each: the excerpt that cases are made of, and
another to serve as an example of the same source.
"""

import itertools
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import mido
import numpy as np
import soundfile

from .audio import Audio, fitted, read, resampled
from .cache import package_files

SECONDS = 6
RATE = 44100
LENGTH = 2 * SECONDS * RATE
DRUM_CHANNEL = 9
# General MIDI: violin, clarinet, piano, bassoon, flute, guitar, saxophone, cello, trumpet, choir.
CHAMBER = (40, 71, 0, 70, 73, 24, 65, 42, 56, 52)


def stereo(audio: Audio, rate: int) -> Audio:
    return resampled(audio[[0, min(1, len(audio) - 1)]], rate, RATE)


def passages(path: Path, shares: Iterable[float] = (0.4, 0.65), seconds: float = 0) -> Audio:
    """The passages that start at these shares of a recording, or of a piece of that length."""
    with soundfile.SoundFile(path) as file:
        found = []
        for share in shares:
            start = share * (seconds * file.samplerate or file.frames)
            file.seek(min(int(start), file.frames))
            samples = file.read(SECONDS * file.samplerate, always_2d=True)
            found.append(fitted(stereo(samples.T, file.samplerate), LENGTH // 2))
    return np.hstack(found)


def joined(paths: list[Path]) -> Audio:
    """Short recordings one after another, less the silence at their ends, repeated as needed."""
    track = np.zeros((2, 0))
    for path in itertools.cycle(paths):
        audio = stereo(*read(path))
        loud = np.flatnonzero(abs(audio).max(0) > 0.02 * abs(audio).max())
        track = np.hstack([track, audio[:, max(0, loud[0] - 2000) : loud[-1] + 3000]])
        if track.shape[1] >= LENGTH:
            break
    return track[:, :LENGTH]


def played(paths: list[Path], pattern: str, notes: tuple[int, ...] = (0,)) -> Audio:
    """Samples struck on each x of a pattern of eighth notes, transposed by `notes` in turn."""
    rng, track = np.random.default_rng(list(pattern.encode())), np.zeros((2, LENGTH))
    samples = [stereo(*read(path))[:, : 2 * RATE] for path in paths[:4]]
    steps = zip(range(0, LENGTH - RATE // 8, 11500), itertools.cycle(pattern))
    starts = [step + rng.integers(300) for step, mark in steps if mark == "x"]
    for start, note in zip(starts, itertools.cycle(notes)):
        hit = resampled(samples[rng.integers(len(samples))], round(100 * 2 ** (note / 12)), 100)
        hit = hit[:, : LENGTH - start] * rng.uniform(0.6, 1)
        track[:, start : start + hit.shape[1]] += hit
    return track


def rendered(song: Path, font: str, instruments: Iterable[int] = ()) -> list[Audio]:
    """Up to four channels of a MIDI file that play together, on their own or other instruments."""
    messages = list(mido.MidiFile(song, clip=True))
    times = np.cumsum([message.time for message in messages])
    events = [event for event in zip(times, messages, strict=True) if not event[1].is_meta]
    events = [event for event in events if hasattr(event[1], "channel")]
    programs = list(instruments)
    # A channel plays in a passage if it starts a note in each third of it.
    onsets = np.zeros((16, int(times[-1] / SECONDS) + 1, 3), bool)
    for time, message in events:
        if message.type == "note_on" and message.velocity > 30:
            onsets[message.channel, int(time / SECONDS), int(3 * time / SECONDS) % 3] = True
    plays = np.asarray(onsets.all(2))
    plays[DRUM_CHANNEL] &= not programs
    for size in (4, 3, 2):
        bands = map(list, itertools.combinations(range(16), size))
        band = max(bands, key=lambda channels: plays[channels].all(0).sum())
        together = SECONDS * np.flatnonzero(plays[band].all(0))
        if len(together) > 1:
            break
    starts = together[[len(together) // 3, -1]]
    tracks = []
    for index, channel in enumerate(band):
        program = programs[index] if programs else None
        own = [event for event in events if event[1].channel == channel]
        tracks.append(np.hstack([synthesised(own, start, font, program) for start in starts]))
    return tracks


def synthesised(
    events: list[tuple[float, mido.Message]], start: float, font: str, program: int | None
) -> Audio:
    """One passage of one channel. Of what comes before it, only the settings are played."""
    file, clock = mido.MidiFile(type=0, ticks_per_beat=500), 0  # a tick is a millisecond
    track = file.add_track()
    for time, message in events:
        if time < start + SECONDS and (time >= start or not message.type.startswith("note")):
            tick = max(0, round(1000 * (time - start)))
            if program is not None and message.type == "note_on":
                track.append(
                    mido.Message("program_change", channel=message.channel, program=program)
                )
            track.append(message.copy(time=tick - clock))
            clock = tick
    # FluidSynth renders until every voice has ended.
    track.append(
        mido.Message(
            "control_change", channel=message.channel, control=120, time=1000 * SECONDS - clock
        )
    )
    with tempfile.TemporaryDirectory() as scratch:
        notes, sound = Path(scratch) / "notes.mid", Path(scratch) / "sound.wav"
        file.save(notes)
        options = f"-niq -O float -r {RATE} -o synth.dynamic-sample-loading=1".split()
        files = ["-F", str(sound), str(package_files(font, "*.sf2")[0]), str(notes)]
        subprocess.run(["fluidsynth", *options, *files], check=True, capture_output=True)
        return fitted(read(sound)[0], LENGTH // 2)
