"""Tracks rendered from MIDI files by FluidSynth, in the form that tracks.py describes."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import mido
import numpy as np

from .audio import Audio, fitted, read
from .cache import package_files
from .tracks import LENGTH, RATE, SECONDS

DRUM_CHANNEL = 9
# General MIDI: violin, clarinet, piano, bassoon, flute, guitar, saxophone, cello, trumpet, choir.
CHAMBER = (40, 71, 0, 70, 73, 24, 65, 42, 56, 52)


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
