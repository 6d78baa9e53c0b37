"""The pieces, split once into a part to tune on and a part only to report on.

No talker, song, kit, sample or MIDI file is in both parts. Nothing is fetched before it is used.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from . import rendering, tracks
from .audio import Audio
from .cache import cached, code_digest, digest, package_files

PARTS = ("tune", "report")
FONTS = ("fluid-soundfont-gm", "timgm6mb-soundfont")

# Each table has an entry for each part.
SONGS = (
    ("muldjord/armygeddon", "sectoid/Feelings", "muldjord/mutilated_mime", "sectoid/Metal madness"),
    ("muldjord/chaos_god", "sectoid/War of freedom", "muldjord/internal_degeneration",
     "sectoid/Escape from chaosland"),
)  # fmt: skip
WORDS = (("ca", "de", "el", "fr", "lt", "sl"), ("da", "en", "gl", "ru", "uk", "wa"))
PROMPTS = (("en", "it"), ("fr", "ru"))
READINGS = ("cards", "librivox")
HOLD_MUSIC = (("robot_dity", "cold_day", "the_simplicity"), ("system", "morning_coffee", "system"))
# The names of a kit's kick, snare and hi-hat.
KITS = (
    {"BJA_Pacific": ("BD_*", "SN_*", "HH_*"),
     "VariBreaks": ("*Kick*", "*Snare*", "*Hat*Cl*"),
     "ForzeeStereo": ("Kick*", "Snare-*", "HiHatClosed*")},
    {"ColomboAcousticDrumkit": ("bassdrum*", "snare*", "hihat-closed*"),
     "ElectricEmpireKit": ("*Kick_Low*", "*Snare*", "*Hat_Cl*"),
     "The Black Pearl 1.0": ("*Kick*", "*Snare-*", "*HatClosed*")},
)  # fmt: skip
BASSES = (("bass_hit_c", "bass_woodsy_c"), ("bass_dnb_f", "bass_thick_c"))
SAMPLES = (
    (("loop_amen_full", "guit_em9"), ("loop_compus", "ambi_glass_hum"), ("loop_mika", "ambi_choir"),
     ("loop_perc1", "guit_harmonics"), ("loop_electric", "bass_voxy_c")),
    (("loop_tabla", "guit_e_fifths"), ("loop_safari", "ambi_haunted_hum"),
     ("loop_garzul", "ambi_piano"), ("loop_breakbeat", "guit_e_slide"),
     ("loop_mehackit1", "loop_drone_g_97")),
)  # fmt: skip


@dataclass(frozen=True)
class Piece:
    """Two to four sources that sound together. The first two are the piece's pair."""

    name: str
    family: str
    record: Callable[[], list[Audio]]
    top_rate: int = 48000  # the highest rate that its bandwidth justifies
    stamp: str = ""  # changes when the files that it is read from do

    @property
    def key(self) -> str:
        return digest(self.name, self.stamp, code_digest("audio", "tracks", "rendering", "corpus"))

    def sources(self) -> Audio:
        """Sources x 2 channels x samples, at tracks.RATE, each with an RMS of 1."""
        return self._passage(0)

    def examples(self) -> Audio:
        """Another passage of each source, in the same form."""
        return self._passage(1)

    def _passage(self, index: int) -> Audio:
        def build(folder: Path) -> None:
            np.save(folder / "tracks.npy", np.array(self.record(), np.float32))

        both = np.load(cached(f"pieces/{self.key}", build) / "tracks.npy", "r")
        audio = np.split(both, 2, axis=2)[index].astype(float)
        level = audio.std((1, 2), keepdims=True)
        if level.min() < 1e-5:
            raise RuntimeError(f"{self.name}: source {level.argmin() + 1} is silent in the excerpt")
        return np.asarray(audio / level)


def song(name: str, track: str, shares: tuple[float, float] = (0.4, 0.65)) -> Audio:
    artist, title = name.split("/")
    (path,) = package_files(f"fretsonfire-songs-{artist}", f"{title}/{track}.ogg")
    return tracks.passages(path, shares)


def words(language: str) -> Audio:
    return tracks.joined(package_files("ktuberling-data", f"sounds/{language}/*")[::3])


def prompt(language: str, name: str = "demo-instruct") -> Audio:
    return tracks.passages(package_files(f"asterisk-core-sounds-{language}-wav", f"{name}.wav")[0])


def reading(folder: str) -> Audio:
    return tracks.joined(package_files("pocketsphinx-testdata", f"{folder}/*.wav"))


def hold_music(title: str, start: float) -> Audio:
    (path,) = package_files("asterisk-moh-opsound-wav", f"*-{title}.wav")
    return tracks.passages(path, (start, start + 0.25))


def drum(kit: str, name: str, pattern: str) -> Audio:
    return tracks.played(package_files("hydrogen-drumkits", f"{kit}/{name}"), pattern)


def sample(name: str) -> Audio:
    return tracks.joined(package_files("sonic-pi-samples", f"{name}.flac"))


def bass_line(name: str) -> Audio:
    paths = package_files("sonic-pi-samples", f"{name}.flac")
    return tracks.played(paths, "x..x..x.", (0, 0, -5, -2, 3, 0, -4))


def midi(package: str, number: int, font: str, instruments: tuple[int, ...]) -> list[Audio]:
    return rendering.rendered(package_files(package, "*.mid")[number], font, instruments)


def _piece(family: str, name: str, *sources: Callable[[], Audio], top_rate: int = 48000) -> Piece:
    return Piece(f"{family}/{name}", family, lambda: [source() for source in sources], top_rate)


def _recorded(side: int) -> Iterator[Piece]:
    talkers = WORDS[side]
    for name, talker in zip(SONGS[side], talkers, strict=False):
        title = name.split("/")[1]
        yield _piece("song", title, partial(song, name, "guitar"), partial(song, name, "song"))
        band = (partial(song, name, track, (0.55, 0.3)) for track in ("song", "guitar"))
        yield _piece("voice-over", f"{talker}+{title}", partial(words, talker), *band)
    for index in range(len(talkers)):
        group = (talkers * 2)[index : index + 3]
        yield _piece("talkers", "+".join(group), *(partial(words, talker) for talker in group))

    voices = {
        language: partial(prompt, language, "priv-callee-options") for language in PROMPTS[side]
    }
    yield _piece("phone", "+".join(voices), *voices.values(), top_rate=8000)
    voices = {language: partial(prompt, language) for language in PROMPTS[side]}
    voices[READINGS[side]] = partial(reading, READINGS[side])
    for index, ((name, voice), title) in enumerate(
        zip(voices.items(), HOLD_MUSIC[side], strict=True)
    ):
        music = partial(hold_music, title, 0.2 + 0.15 * index)
        yield _piece("phone", f"{name}+{title}", voice, music, top_rate=(8000, 8000, 16000)[index])

    for (kit, names), bass in zip(KITS[side].items(), (*BASSES[side], None), strict=True):
        patterns = ("x..xx...x.x.", "..x...x...x..x", "xxxxxxx.")
        drums = [partial(drum, kit, *voice) for voice in zip(names, patterns, strict=True)]
        yield _piece("drums", kit, *drums)
        if bass:
            yield _piece("drums", f"{bass}+{kit}", partial(bass_line, bass), *drums)
    for pair in SAMPLES[side]:
        yield _piece("samples", "+".join(pair), *(partial(sample, name) for name in pair))


def _rendered(side: int) -> Iterator[Piece]:
    # Files are taken by their place in the package: even ones to tune on, odd ones to report on.
    files = [("openttd-openmsx", number) for number in range(side, 28, 2)]
    files += [("planetblupi-music-midi", number) for number in range(side, 8, 2)]
    for index, (package, number) in enumerate(files):
        family = ("band", "chamber")[index % 2]
        instruments = (rendering.CHAMBER * 2)[(index // 2 + side) % 10 :][:4] if index % 2 else ()
        record = partial(midi, package, number, FONTS[index % 3 == 2], instruments)
        yield Piece(f"{family}/{package.split('-')[0]}-{number}", family, record)


def pieces(part: str) -> list[Piece]:
    side = PARTS.index(part)
    return [*_recorded(side), *_rendered(side)]
