"""The cases of `separate` with several microphones, in simulated rooms."""

import mido
import numpy as np
import scipy.signal
from scipy.ndimage import uniform_filter1d

from .audio import Audio, resampled
from .cases import Choices, Draw, Kind, Trial, scene, stored
from .corpus import FONTS, Piece
from .rendering import CHAMBER, synthesised
from .rooms import at_a_kit, at_an_array, at_close_microphones, at_two_distances, in_line
from .tracks import RATE, SECONDS

Note = tuple[float, float, int]  # its start and end in seconds, and its MIDI pitch


def blind(images: Audio, rate: int, draw: Draw) -> Trial:
    """Each stem is measured against an equal share of the mixture, in every channel."""
    images *= 0.7 / abs(images.sum(0)).max()
    files: dict[str, Audio | str] = {"mixture.wav": stored(images.sum(0), draw)}
    files["share.wav"] = images.mean(0)
    targets = {f"source{k}.wav": (image, "share.wav") for k, image in enumerate(images, 1)}
    arguments = ["mixture.wav", "--sources", str(len(images))]
    return Trial(rate, arguments, files, targets, any_order=True)


def array(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    placed = in_line if "bearing" in draw.choices else at_an_array
    return blind(placed(sources[:, 0], rate, draw), rate, draw)


def reverberant_mix(piece: Piece, draw: Draw) -> Trial:
    """Panned sources, each sent to one stereo reverberator. It could pass for a room."""
    sources, rate = scene(piece, draw)
    length = int(draw("reverberation", (0.4, 0.8, 1.5)) * rate)
    tail = draw.rng.standard_normal((1, 2, length)) * np.logspace(0, -3, length)
    tail *= 10 ** (draw("wet_db", (-12, -6, -3, 0)) / 20) / np.linalg.norm(tail[0, 0])
    wet = scipy.signal.fftconvolve(sources.mean(1, keepdims=True), tail, axes=2)
    return blind(sources + wet[..., : sources.shape[-1]], rate, draw)


def take(tracks: Audio, own: Audio | None, rate: int, draw: Draw) -> Trial:
    """Mono tracks at random gains. Without each one's `own` sound, they must not change."""
    gains = draw.rng.uniform(0.1, 0.7, (len(tracks), 1)) / abs(tracks).max(1, keepdims=True)
    files: dict[str, Audio | str] = {}
    targets = {}
    for k, (track, gain) in enumerate(zip(tracks, gains, strict=True)):
        files[f"tracks/{k}.wav"] = given = stored(gain * track[None], draw)
        targets[f"{k}.wav"] = (given if own is None else gain * own[k][None], f"tracks/{k}.wav")
    return Trial(rate, ["--bleed", "tracks"], files, targets)


def treated(images: Audio, rate: int, draw: Draw) -> Audio:
    """The sources at one microphone, after an equaliser, a fader or a 4:1 compressor."""
    treatment = draw("treatment", ["none"])
    if treatment in ("lowpass", "highpass"):
        corner = draw("corner", (200, 600, 2000))
        return np.asarray(
            scipy.signal.lfilter(*scipy.signal.butter(2, corner, treatment, fs=rate), images)
        )
    if treatment == "fader":
        time = np.linspace(0, 1, images.shape[-1])
        decibels = np.interp(time, (0.45, 0.6), (0, draw("ride_db", (-20, -10, 6, 15))))
        return np.asarray(images * 10 ** (decibels / 20))
    if treatment == "compressor":
        power = uniform_filter1d(images.sum(0) ** 2, rate // 10)
        return np.asarray(images * (power / power.mean()).clip(0.1) ** (-3 / 8))
    return images


def bleed(piece: Piece, draw: Draw) -> Trial:
    """Each track is measured against its own player's sound at its microphone."""
    sources, rate = scene(piece, draw)
    if draw("first_plays", [1.0]) < 1:
        sources[0] *= np.linspace(0, 1, sources.shape[-1]) < draw.settings["first_plays"]
    images = at_close_microphones(sources[:, 0], rate, draw)
    images[:, -1] = treated(images[:, -1], rate, draw)
    count = images.shape[1]
    own = images[np.arange(count) % len(images), np.arange(count)]
    if draw("isolated", [False]):
        return take(own, None, rate, draw)
    return take(images.sum(0), own, rate, draw)


def melody(draw: Draw) -> list[Note]:
    """Notes of a pentatonic scale, one or two beats long."""
    beat, key = draw("beat", (0.2, 0.35, 0.6, 1.0)), draw.rng.integers(48, 68)
    ends = np.cumsum(beat * draw.rng.integers(1, 3, round(SECONDS / beat)))
    pitches = key + draw.rng.choice((0, 2, 4, 7, 9, 12), len(ends))
    notes = zip((0, *ends[:-1]), ends.clip(max=SECONDS), pitches, strict=True)
    return [
        (start + 0.05, end, int(pitch)) for start, end, pitch in notes if start < SECONDS - 0.15
    ]


def performed(notes: list[Note], draw: Draw) -> list[Note]:
    """Each note is a little early or late."""
    errors = draw("timing", (0.0, 0.01, 0.03)) * draw.rng.uniform(-1, 1, len(notes))
    return [(start + e, end, pitch) for (start, end, pitch), e in zip(notes, errors, strict=True)]


def tones(notes: list[Note], draw: Draw) -> Audio:
    """Twelve harmonics in a timbre of their own. Each note has its own tuning and phases."""
    rng, track = draw.rng, np.zeros(SECONDS * RATE)
    harmonics = np.arange(1, 13)[:, None]
    levels = rng.uniform(0.3, 1, harmonics.shape) / harmonics ** rng.uniform(0.7, 2)
    decay, vibrato = rng.choice((0, 1, 4)), draw("vibrato_cents", (0, 0, 10))
    for start, end, pitch in notes:
        time = np.arange(int((end - start) * RATE)) / RATE
        cents = draw("tuning_cents", (0, 1, 3, 8)) * rng.normal()
        cents += vibrato * np.sin(2 * np.pi * (rng.uniform(4, 6) * time + rng.uniform()))
        turns = np.cumsum(440 * 2 ** ((pitch - 69 + cents / 100) / 12)) / RATE
        partials = levels * np.sin(2 * np.pi * (harmonics * turns + rng.random(harmonics.shape)))
        envelope = np.minimum(time / 0.02, time[::-1] / 0.04).clip(max=1) * np.exp(-decay * time)
        track[int(start * RATE) :][: len(time)] += rng.uniform(0.6, 1) * envelope * partials.sum(0)
    return track


def sampled(notes: list[Note], program: int, draw: Draw) -> Audio:
    """On an instrument of General MIDI."""
    events = []
    for start, end, pitch in notes:
        velocity = int(draw.rng.integers(70, 110))
        events.append((start, mido.Message("note_on", note=pitch, velocity=velocity)))
        events.append((end, mido.Message("note_off", note=pitch)))
    return np.asarray(synthesised(events, 0, draw("font", FONTS), program).mean(0))


def doubled_part(draw: Draw) -> Audio:
    """The two players, each with an RMS of 1."""
    notes = melody(draw)
    if draw("sampled", [False]):
        programs = draw.rng.choice(CHAMBER, 2, replace=False).tolist()
        players = np.array([sampled(performed(notes, draw), own, draw) for own in programs])
    else:
        players = np.array([tones(performed(notes, draw), draw) for _ in range(2)])
    return np.asarray(players / players.std(1, keepdims=True))


def doubled(piece: Piece, draw: Draw) -> Trial:
    """Two players double one part. The piece's first source may play beside them."""
    others, rate = scene(piece, draw)
    players = resampled(doubled_part(draw), RATE, rate) * others.std()
    players[1] *= 10 ** (-draw.settings["apart_db"] / 20)
    sources = np.vstack([players, others[: draw("others", (0, 0, 1)), 0]])
    images = at_close_microphones(sources, rate, draw)
    return take(images.sum(0), np.diagonal(images).T, rate, draw)


def kit(piece: Piece, draw: Draw) -> Trial:
    """Overheads are there for the whole kit, and must not change."""
    sources, rate = scene(piece, draw)
    images = at_a_kit(sources[:, 0], rate, draw)
    tracks, close = images.sum(0), np.arange(len(images) - 1)
    trial = take(tracks, np.vstack([images[close, close], tracks[len(close) :]]), rate, draw)
    for name, (_, given) in list(trial.targets.items())[len(close) :]:
        trial.targets[name] = (np.asarray(trial.files[given]), given)
    return trial


def one_source(piece: Piece, draw: Draw) -> Trial:
    sources, rate = scene(piece, draw)
    source = sources[draw.rng.integers(len(sources))]
    tracks = draw.rng.permutation(at_two_distances(source, rate, draw))
    tracks[1:] = treated(tracks[1:], rate, draw)
    return take(tracks, None, rate, draw)


def panned(piece: Piece, draw: Draw) -> Trial:
    """A stereo mix holds no bleed."""
    sources, rate = scene(piece, draw)
    mix = stored(sources.sum(0), draw)
    return Trial(rate, ["--bleed", "mix.wav"], {"mix.wav": mix}, {"mix.wav": (mix, "mix.wav")})


MONO: Choices = {"channels": [1], "apart_db": (0, 6), "rate": (16000, 16000, 16000, 48000)}
PLAYERS: Choices = MONO | {"stems": (2, 3, 4, 4)}
TREATED: Choices = PLAYERS | {"treatment": ("none", "lowpass", "highpass", "fader", "compressor")}
MIX: Choices = MONO | {"channels": [2], "stems": (2, 2, 3), "pan": (0.1, 0.2, 0.3, 0.5)}
ENSEMBLES = ("talkers", "voice-over", "song", "drums", "samples", "band", "chamber", "own")

KINDS = (
    Kind("room-speech", 24, array, MONO | {"stems": (2, 2, 3)}, ("talkers", "voice-over")),
    Kind("room-music", 24, array, MONO | {"stems": (2, 2, 3)}, ENSEMBLES[2:]),
    Kind("room-in-line", 16, array, MONO | {"bearing": (0, 60, 90, 90)}, ENSEMBLES[:2]),
    Kind("room-like-mix", 24, reverberant_mix, MIX, ENSEMBLES),
    Kind("bleed", 16, bleed, PLAYERS, ENSEMBLES),
    Kind("bleed-moving", 8, bleed, PLAYERS | {"shift": [0.02]}, ENSEMBLES),
    Kind("bleed-resting", 8, bleed, PLAYERS | {"first_plays": [0.15]}, ENSEMBLES),
    Kind(
        "bleed-fader",
        12,
        bleed,
        PLAYERS | {"treatment": ("fader", "fader", "compressor")},
        ENSEMBLES,
    ),
    Kind("bleed-two-on-one", 16, bleed, TREATED | {"second_microphone": [1]}, ENSEMBLES),
    Kind("bleed-doubled-tones", 48, doubled, MONO | {"stems": [1]}, ENSEMBLES),
    Kind("bleed-doubled", 24, doubled, MONO | {"stems": [1], "sampled": [True]}, ENSEMBLES[:3]),
    Kind("bleed-overheads", 16, kit, MONO | {"stems": (3, 4)}, ["drums"]),
    Kind("bleed-none", 12, bleed, PLAYERS | {"isolated": [True]}, ENSEMBLES),
    Kind("bleed-one-source", 40, one_source, TREATED | {"reverberation": (0.3, 0.6)}, ENSEMBLES),
    Kind("bleed-panned", 8, panned, PLAYERS | {"channels": [2], "pan": (0.5, 0.9)}, ENSEMBLES),
)
