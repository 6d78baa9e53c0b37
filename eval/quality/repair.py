"""The cases of `repair`: damaged recordings, and undamaged ones that must stay as they are."""

import subprocess
import tempfile
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.optimize import brentq
from scipy.signal import butter, lfilter

from .audio import Audio, quantised, read, resampled, through_ffmpeg
from .cases import SPEECH, Choices, Draw, Kind, Trial, scene, stored
from .corpus import Piece
from .scores import snr

WORDS = "stop take a packet of tickets back to the top deck but keep it quiet at eight o'clock"
UNDAMAGED = 300  # files of each kind
DEAL = 7  # seeds them: raise it after changing a rule with the reporting part in view
SHORT = 3  # seconds: the length of each
CURVES: dict[str, Callable[[Audio], Audio]] = {
    "tanh": np.tanh,
    "biased": lambda x: np.tanh(x + 0.4) - np.tanh(0.4),
    "arctan": np.arctan,
    "diode": lambda x: np.sign(x) * -np.expm1(-abs(x)),
    "cubic": lambda x: 3 * x.clip(-1, 1) - x.clip(-1, 1) ** 3,
}


def with_knee(knee: float, bend: Callable[[Audio], Audio]) -> Callable[[Audio], Audio]:
    """A curve that is straight up to `knee`, and goes on toward 1 as `bend` does from 0."""
    room = 1 - knee
    return lambda x: x.clip(-knee, knee) + room * bend((x - x.clip(-knee, knee)) / room)


def quarter_sine(x: Audio) -> Audio:
    return np.asarray(np.sin(x.clip(-np.pi / 2, np.pi / 2)))


SOFT_CLIPPERS: dict[str, Callable[[Audio], Audio]] = {
    "sine": quarter_sine,
    "algebraic": lambda x: x / (1 + x**6) ** (1 / 6),
    **{f"sine from {knee}": with_knee(knee, quarter_sine) for knee in (0.5, 0.8)},
    **{f"tanh from {knee}": with_knee(knee, np.tanh) for knee in (0.6, 0.8, 0.9)},
}
SHAPES = CURVES | SOFT_CLIPPERS


def take(piece: Piece, draw: Draw) -> tuple[Audio, int]:
    """A solo or a mix."""
    draw("stems", (1, 1, 2, 4))
    sources, rate = scene(piece, draw)
    return stored(sources.sum(0), draw), rate


def short_take(piece: Piece, draw: Draw) -> tuple[Audio, int]:
    audio, rate = take(piece, draw)
    start = int(draw.rng.integers(audio.shape[1] - SHORT * rate))
    return audio[:, start : start + SHORT * rate], rate


def trial(clean: Audio, damaged: Audio, rate: int, *options: str, labels: str = "") -> Trial:
    files: dict[str, Audio | str] = {"take.wav": damaged}
    if labels:
        files["labels.txt"] = labels
        options += ("--regions", "labels.txt")
    return Trial(rate, ["take.wav", *options], files, {"repaired.wav": (clean, "take.wav")})


def places(count: int, length: int, audio: Audio, draw: Draw) -> list[slice]:
    """Stretches of `length` samples, spread loosely over the recording."""
    shares = (np.arange(count) + 1 + draw.rng.uniform(-0.3, 0.3, count)) / (count + 1)
    return [slice(start, start + length) for start in (shares * audio.shape[1]).astype(int)]


def label(span: slice, rate: int) -> str:
    return f"{span.start / rate:.6f}\t{span.stop / rate:.6f}\tfault\n"


def handled(audio: Audio, rate: int, draw: Draw) -> tuple[Audio, int]:
    """Resampled or coded, if the kind asks for it."""
    if (then := draw("then", [""])) == "coded":
        kbit = draw("kbit", [96])  # a second and channel, at 44.1 kHz
        bit_rate = f"{len(audio) * 16 * round(kbit / 16 * rate / 44100)}k"
        audio = through_ffmpeg(audio, rate, draw("codec", (".mp3", ".m4a")), "-b:a", bit_rate)
    new_rate = rate if then != "resampled" else 44100 if rate == 48000 else 48000
    return resampled(audio, rate, new_rate), new_rate


def filtered(audio: Audio, rate: int, effect: str) -> Audio:
    raw = ["-f", "f32le", "-ar", str(rate), "-ac", str(len(audio))]
    command = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-af", effect, *raw, "-"]
    frames = audio.T.astype("<f4").tobytes()
    done = subprocess.run(command, input=frames, capture_output=True, check=True)
    return np.frombuffer(done.stdout, "<f4").reshape(-1, len(audio)).T.astype(float)


def rail_for(clean: Audio, snr_db: float) -> float:
    return float(brentq(lambda rail: snr(clean, clean.clip(-rail, rail)) - snr_db, 1e-6, 1))


def clipped(piece: Piece, draw: Draw) -> Trial:
    """Both rails, at the height that leaves the drawn SNR; then perhaps resampled or coded."""
    clean, rate = take(piece, draw)
    depth, height = draw("snr_db", (12, 18)), draw("rail", [0.8])
    clean *= height / rail_for(clean, depth)
    damaged, new_rate = handled(clean.clip(-height, height), rate, draw)
    # At full scale, a decoder that writes 16 bits clips the overshoots again.
    damaged = quantised(damaged) if height == 1 else stored(damaged, draw)
    return trial(resampled(clean, rate, new_rate), damaged, new_rate)


def with_marked_clipping(piece: Piece, draw: Draw) -> Trial:
    """Light to heavy clipping that was coded, with a label over all of it or around its peak."""
    clean, rate = short_take(piece, draw)
    clean *= 0.8 / rail_for(clean, draw("snr_db", (8, 12, 18, 24, 30, 40)))
    damaged, _ = handled(clean.clip(-0.8, 0.8), rate, draw)
    seconds, peak = draw("label_seconds", (SHORT, SHORT, 1, 0.2)), abs(clean).max(0).argmax() / rate
    start = np.clip(peak - seconds / 2, 0, SHORT - seconds)
    return trial(clean, damaged, rate, labels=f"{start:.6f}\t{start + seconds:.6f}\tclipping\n")


def with_marked_knock(piece: Piece, draw: Draw) -> Trial:
    """Clipping that was coded, and under the same label a louder knock that is not clipped."""
    clean, rate = short_take(piece, draw)
    clean *= 0.3 / rail_for(clean, draw("snr_db", (8, 12, 18, 24)))
    time = np.tile(np.arange(rate // 2) / rate, (len(clean), 1))
    ring = np.exp((2j * np.pi * draw("hertz", (60, 120, 400)) - draw("decay", (15, 40))) * time)
    knock = 0.3 * draw("knock", (1.5, 2, 3)) * ring.imag
    damaged, _ = handled(np.hstack([clean.clip(-0.3, 0.3), knock]), rate, draw)
    return trial(np.hstack([clean, knock]), damaged, rate, labels=f"0\t{SHORT + 0.5}\tclipping\n")


def clipped_after_saturation(piece: Piece, draw: Draw) -> Trial:
    """The saturation is intended, and the light clipping after it is not."""
    audio, rate = short_take(piece, draw)
    clean = SHAPES[draw("curve", ["tanh"])](draw("drive", (2, 4, 8)) * audio)
    rail = np.quantile(abs(clean), 1 - draw("share", (0.003, 0.01, 0.03)))
    return trial(clean, stored(clean.clip(-rail, rail), draw), rate)


def with_dropouts(piece: Piece, draw: Draw) -> Trial:
    clean, rate = take(piece, draw)
    damaged, is_held = clean.copy(), draw("held", [False])
    length = rate * draw("gap_ms", (2, 5, 10, 20, 40, 80)) // 1000
    for span in places(draw("gaps", [5]), length, clean, draw):
        end = span.stop + (int(draw.rng.integers(length)) if draw("uneven", [False]) else 0)
        damaged[:, span.start : end] = is_held * clean[:, span.start - 1, None]
    return trial(clean, damaged, rate)


def with_underruns(piece: Piece, draw: Draw) -> Trial:
    """One buffer is lost at a fixed period."""
    clean, rate = short_take(piece, draw)
    size = draw("buffer", (64, 128, 256, 512))
    buffers = (np.arange(clean.shape[1]) + draw.rng.integers(rate)) // size
    return trial(clean, clean * (buffers % draw("period", (20, 47, 86)) != 0), rate)


def with_clicks(piece: Piece, draw: Draw) -> Trial:
    """Damped oscillations of 16 samples, which start at up to `height` times the RMS level."""
    clean, rate = take(piece, draw)
    damaged, top = clean.copy(), draw("height", [6]) * clean.std()
    for start in draw.rng.integers(clean.shape[1] - 16, size=6 * draw("per_second", (2, 20))):
        height, decay, pitch = draw.rng.uniform((-top, 0.2, 0), (top, 1, 1.5))
        damaged[:, start : start + 16] += height * np.exp((1j * pitch - decay) * np.arange(16)).real
    return trial(clean, stored(damaged, draw), rate, "--find", "clicks")


def wrapped(piece: Piece, draw: Draw) -> Trial:
    """Integer overflow: what passes full scale comes back from the other side."""
    clean, rate = take(piece, draw)
    clean *= draw("peak", (1.1, 1.5)) / abs(clean).max()
    return trial(clean, stored((clean + 1) % 2 - 1, draw), rate, "--find", "clicks")


def with_marked_bursts(piece: Piece, draw: Draw) -> Trial:
    """Noise as loud as the recording, marked by its time."""
    clean, rate = take(piece, draw)
    damaged = clean.copy()
    spans = places(4, rate * draw("length_ms", (5, 20, 50, 100)) // 1000, clean, draw)
    for span in spans:
        damaged[:, span] += draw.rng.normal(0, clean.std(), span.stop - span.start)
    labels = "".join(label(span, rate) for span in spans)
    return trial(clean, stored(damaged, draw), rate, labels=labels)


def with_marked_whistles(piece: Piece, draw: Draw) -> Trial:
    """Rising tones, marked by their time and band."""
    clean, rate = take(piece, draw)
    damaged, labels = clean.copy(), ""
    length = rate * draw("length_ms", (80, 150, 300)) // 1000
    for span in places(3, length, clean, draw):
        pitch = draw.rng.uniform(400, 2400) * np.linspace(1, 1.3, length)
        tone = np.hanning(length) * np.sin(2 * np.pi * pitch.cumsum() / rate)
        damaged[:, span] += 3 * clean.std() * tone
        labels += f"{label(span, rate)}\\\t{pitch[0] - 80:.1f}\t{pitch[-1] + 80:.1f}\n"
    return trial(clean, stored(damaged, draw), rate, labels=labels)


def intact(audio: Audio, rate: int, draw: Draw) -> Trial:
    audio, rate = handled(audio, rate, draw)
    audio = stored(audio, draw)
    return trial(audio, audio, rate)


def undamaged(piece: Piece, draw: Draw) -> Trial:
    audio, rate = short_take(piece, draw)
    if effect := draw("effect", [""]):
        audio = filtered(audio, rate, effect)
    return intact(audio, rate, draw)


def mastered(piece: Piece, draw: Draw) -> Trial:
    """Driven up to 24 dB into a limiter, with times down to the shortest that FFmpeg's allows."""
    audio, rate = short_take(piece, draw)
    attack = max(draw("attack_ms", (0.1, 0.5, 2, 5)), 4000 / rate)  # at least four samples
    times = f"attack={attack}:release={draw('release_ms', (1, 8, 60))}"
    limiter = f"alimiter=level_in={draw('drive', (2, 4, 8, 16))}:limit=0.9:level=false:{times}"
    return intact(filtered(audio, rate, limiter), rate, draw)


def distorted(piece: Piece, draw: Draw) -> Trial:
    """Through a waveshaper, perhaps oversampled, and perhaps through a cabinet's low-pass."""
    audio, rate = short_take(piece, draw)
    inner_rate = rate * draw("oversampling", (1, 4))
    driven = resampled(audio, rate, inner_rate) * draw("drive", (3, 6, 12, 30, 80))
    audio = resampled(SHAPES[draw("shape", list(CURVES))](driven), inner_rate, rate)
    if cabinet := draw("cabinet_hz", (0, 0, 3000, 5000)):
        audio = lfilter(*butter(2, min(cabinet, 0.4 * rate), fs=rate), audio)
    return intact(0.8 * audio / abs(audio).max(), rate, draw)


def driven(piece: Piece, draw: Draw) -> Trial:
    """Driven into a soft clipper until up to 12% would pass its ceiling; perhaps kept in 8 bits."""
    audio, rate = short_take(piece, draw)
    audio = audio / np.quantile(abs(audio), 1 - draw("share", (0.03, 0.06, 0.12)))
    audio = 0.7 * with_knee(draw("knee", (0.6, 0.7, 0.8, 0.9)), np.tanh)(audio)
    steps = 2 ** (draw("word", [16]) - 1)
    return intact(np.round(audio * steps) / steps, rate, draw)


def repitched(piece: Piece, draw: Draw) -> Trial:
    """Played at another speed by a sampler, which interpolates linearly or not at all."""
    audio, rate = take(piece, draw)
    times = np.arange(SHORT * rate) * draw.rng.uniform(0.2, 1.8)
    times = times if draw("interpolates", (True, False)) else np.floor(times)
    played = [np.interp(times, np.arange(len(channel)), channel) for channel in audio]
    return intact(np.array(played), rate, draw)


def muted(piece: Piece, draw: Draw) -> Trial:
    """Silenced without a fade: some pauses by an editor, all by a voice detector, or on a beat.

    A pause is 10 dB below the take's level. A mute in louder sound is a dropout, sample for sample.
    """
    audio, rate = take(piece, draw)
    audio = audio + draw.rng.normal(0, draw("hiss", (0, 0.001, 0.005)), audio.shape)
    size = rate * draw("frame_ms", (10, 20)) // 1000
    frames = audio[:, : audio.shape[1] // size * size].reshape(len(audio), -1, size)
    levels = frames.std((0, 2))
    is_quiet = levels < min(np.quantile(levels, draw.rng.uniform(0.1, 0.3)), 0.316 * audio.std())
    pauses = np.flatnonzero(np.diff(np.r_[0, is_quiet, 0])).reshape(-1, 2)
    if (who := draw("by", ("editor", "editor", "detector", "sequencer"))) == "editor":
        breaths = pauses[np.diff(pauses)[:, 0] * size >= 0.04 * rate]
        pauses = draw.rng.permutation(breaths)[: draw("edits", (1, 2, 3, 9))]
    elif who == "detector":
        pauses[:, 0] += draw("hangover", (0, 1, 4))
    else:
        beats = np.arange(0, len(levels), step := draw("step", (8, 12, 20)))
        pauses = np.c_[beats, beats + round(step * draw("rest", (0.1, 0.25, 0.5)))]
    for start, end in pauses:
        frames[:, start:end] = 0
    return intact(frames.reshape(len(audio), -1), rate, draw)


def censored(piece: Piece, draw: Draw) -> Trial:
    """Silenced by hand for 30 to 150 ms, without a fade and wherever the sound is."""
    audio, rate = short_take(piece, draw)
    for span in places(draw("mutes", (1, 2, 5)), 0, audio, draw):
        audio[:, span.start : span.start + int(rate * draw.rng.uniform(0.03, 0.15))] = 0
    return intact(audio, rate, draw)


def chattering(piece: Piece, draw: Draw) -> Trial:
    """Through a gate that has no fades, and shuts on the quietest share of the take."""
    audio, rate = short_take(piece, draw)
    size = rate * draw("window_ms", (1, 2, 5, 10, 20)) // 1000
    follower = draw("follower", ("peak", "power"))
    window = maximum_filter1d if follower == "peak" else uniform_filter1d
    level = window((audio**2).sum(0), size, origin=(size - 1) // 2)
    is_open = level > np.quantile(level, draw("shut", (0.003, 0.01, 0.03, 0.1, 0.3)))
    return intact(audio * is_open, rate, draw)


def chopped(piece: Piece, draw: Draw) -> Trial:
    """A take or a steady tone through a tremolo gate without fades, which keeps a tempo."""
    audio, rate = short_take(piece, draw)
    time = np.arange(audio.shape[1]) / rate
    if hertz := draw("tone_hz", (0, 0, 0, 440, 1000)):
        audio = np.sin(2 * np.pi * hertz * time)[None] / 2
    steps = time * draw.rng.integers(60, 181) / 60 * draw("steps_a_beat", (1, 2, 4, 8))
    return intact(audio * (steps % 1 < draw("open", (0.5, 0.75, 0.9, 0.95, 0.98))), rate, draw)


def edited(piece: Piece, draw: Draw) -> Trial:
    """Clips from all over a take, laid end to end without fades and with short gaps between."""
    audio, rate = take(piece, draw)
    count, gap = draw("gaps", (1, 2, 5)), rate * draw("gap_ms", (1, 2, 5, 10, 20)) // 1000
    clips = []
    for share in draw.rng.dirichlet([4] * (count + 1)):
        length = int(share * SHORT * rate)
        start = draw.rng.integers(audio.shape[1] - length)
        clips.append(np.pad(audio[:, start : start + length], ((0, 0), (0, gap))))
    return intact(np.hstack(clips), rate, draw)


def synthetic_speech(_: Piece, draw: Draw) -> Trial:
    voice = draw("voice", ("en-us", "en-gb", "de", "fr", "it", "en-us+f3"))
    sentence = " ".join(draw.rng.permutation(WORDS.split())[:9])
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "speech.wav"
        options = ["-v", voice, "-s", str(draw("words_per_minute", (140, 175, 220)))]
        subprocess.run(["espeak-ng", *options, "-w", path, sentence], check=True)
        audio, rate = read(path)
    return trial(audio, audio, rate)


def synthesiser(_: Piece, draw: Draw) -> Trial:
    """A tune of plain waveforms, switched on and off without a fade."""
    rate, step = draw("rate", (22050, 44100)), draw("note_seconds", (0.125, 0.25))
    time = np.arange(SHORT * rate) / rate
    note, within = np.divmod(time / step, 1)
    phase = time * 110 * 2 ** (draw.rng.integers(30, size=32)[note.astype(int)] / 12) % 1
    waves = {"square": phase < 0.5, "pulse": phase < 0.125, "saw": phase}
    waves |= {"triangle": abs(2 * phase - 1), "sine": np.sin(np.pi * phase) ** 2}
    wave = waves[draw("wave", list(waves))] - 0.5
    envelope = np.exp(-draw("decay", (0, 2)) * within) * (within < draw("gate", (0.5, 0.9, 1)))
    return intact((wave * envelope)[None], rate, draw)


def melody(_: Piece, draw: Draw) -> Trial:
    """Smooth tones of uneven lengths, perhaps with vibrato, and equal rests without a fade."""
    rate = draw("rate", (16000, 22050, 44100, 48000))
    rest = np.zeros(rate * draw("rest_ms", (2, 5, 10, 20, 50)) // 1000)
    waves: dict[str, Callable[[Audio], Audio]] = {
        "sine": np.sin,
        "fm": lambda x: np.sin(x + 2 * np.sin(2 * x)),
        "organ": lambda x: np.sin(np.outer(x, (1, 2, 3))).mean(1),
        "saw": lambda x: np.sin(np.outer(x, np.arange(1, 9))) @ (0.5 / np.arange(1, 9)),
    }
    wave, lowest = waves[draw("wave", list(waves))], draw("lowest_hz", (55, 110, 220, 440, 880))
    vibrato, decay = draw("vibrato", (0, 0.005, 0.02)), draw("decay", (0, 2))
    scale = (0, 2, 4, 5, 7, 9, 11, 12)[: draw("pitches", (1, 3, 8, 8))]
    notes = []
    for step in draw.rng.choice(scale, draw("notes", (3, 10, 10))):
        time = np.arange(int(draw.rng.uniform(0.12, 0.5) * rate)) / rate
        pitch = lowest * 2 ** (step / 12) * (1 + vibrato * np.cos(2 * np.pi * 5 * time))
        notes += [0.6 * wave(2 * np.pi * pitch.cumsum() / rate) * np.exp(-decay * time), rest]
    return intact(np.concatenate(notes)[None], rate, draw)


def undamaged_kind(
    name: str,
    recipe: Callable[[Piece, Draw], Trial],
    choices: Choices | None = None,
    families: Collection[str] = (),
) -> Kind:
    def reseeded(piece: Piece, draw: Draw) -> Trial:
        draw.rng = np.random.default_rng([DEAL, int(draw.rng.integers(2**32))])
        return recipe(piece, draw)

    return Kind(name, UNDAMAGED, reseeded, choices or {}, families)


GATES = [
    f"agate=threshold={threshold}:ratio=9000:range=0:attack={attack}:release={release}"
    for threshold in (0.01, 0.02, 0.05)
    for attack, release in ((0.1, 5), (1, 20), (5, 100))
]
LIMITERS = [f"alimiter=level_in={drive}:limit=0.95:level=false" for drive in (3, 6)]
LIMITERS += [f"volume={drive},asoftclip=type=tanh" for drive in (2, 4)]
MASTERS: Choices = {"effect": LIMITERS, "stems": [4], "then": ("", "", "", "resampled", "coded")}
TUNES: Choices = {"then": ("", "", "", "", "resampled", "coded")}
SAMPLES: Choices = {"rate": [44100], "stems": [1]}
OTHER_CURVES: Choices = {"curve": list(CURVES)[1:], "drive": (1.4, 2, 4)}
KNEES: Choices = {"curve": list(SOFT_CLIPPERS), "drive": (1.4, 2, 4)}
ROUNDED: Choices = {"shape": list(SOFT_CLIPPERS), "drive": (2, 3, 4, 6), "cabinet_hz": [0]}
BLURS: Choices = {"then": ("resampled", "coded"), "kbit": (96, 192), "rail": (0.8, 0.8, 1)}
DRIVEN: Choices = {"then": ("", "resampled", "coded"), "kbit": (96, 128, 192), "channels": [1]}
CODED: Choices = {"then": ["coded"], "kbit": (48, 64, 96, 192)}

KINDS = (
    Kind("clipped-20db", 12, clipped, {"snr_db": [20]}),
    Kind("clipped-10db", 12, clipped, {"snr_db": [10]}),
    Kind("clipped-3db", 6, clipped, {"snr_db": [3], "channels": [1]}),
    Kind("clipped-saturated", 60, clipped_after_saturation),
    Kind("clipped-bent", 100, clipped_after_saturation, OTHER_CURVES),
    Kind("clipped-rounded", 100, clipped_after_saturation, KNEES),
    Kind("clipped-resampled", 20, clipped, {**BLURS, "then": ["resampled"]}),
    Kind("clipped-coded", 60, clipped, {**BLURS, "then": ["coded"]}),
    Kind("clipped-speech", 40, clipped, {**BLURS, "stems": [1]}, SPEECH),
    Kind("clipped-marked", 100, with_marked_clipping, CODED),
    Kind("clipped-knocked", 30, with_marked_knock, CODED),
    Kind("dropouts", 40, with_dropouts),
    Kind("dropouts-held", 20, with_dropouts, {"held": [True]}),
    Kind("dropouts-uneven", 40, with_dropouts, {"uneven": [True], "gap_ms": (2, 5, 10, 20, 40)}),
    Kind("dropouts-lone", 40, with_dropouts, {"gaps": [1]}),
    Kind("dropouts-periodic", 40, with_underruns, {"rate": (22050, 44100, 48000)}),
    Kind("clicks", 24, with_clicks),
    Kind("clicks-crackle", 12, with_clicks, {"per_second": [200], "height": [1]}),
    Kind("clicks-wrapped", 12, wrapped),
    Kind("clicks-absent", 24, with_clicks, {"per_second": [0]}),
    Kind("marked-bursts", 12, with_marked_bursts),
    Kind("marked-whistles", 12, with_marked_whistles),
    undamaged_kind("undamaged", undamaged),
    undamaged_kind("undamaged-samples", undamaged, SAMPLES, ("drums", "samples")),
    undamaged_kind("undamaged-coded", undamaged, {"then": ["coded"]}),
    undamaged_kind("undamaged-limited", undamaged, MASTERS),
    undamaged_kind("undamaged-gated", undamaged, {"effect": GATES, "stems": [1]}, SPEECH),
    undamaged_kind("undamaged-chattering", chattering, {"stems": [1]}),
    undamaged_kind("undamaged-mastered", mastered, {"then": MASTERS["then"]}),
    undamaged_kind("undamaged-distorted", distorted),
    undamaged_kind("undamaged-rounded", distorted, ROUNDED),
    undamaged_kind("undamaged-driven", driven, DRIVEN),
    undamaged_kind("undamaged-coarse", driven, {"word": [8]}),
    undamaged_kind("undamaged-repitched", repitched, {"stems": [1]}, ("drums", "samples")),
    undamaged_kind("undamaged-muted", muted, {"stems": [1]}),
    undamaged_kind("undamaged-censored", censored),
    undamaged_kind("undamaged-chopped", chopped),
    undamaged_kind("undamaged-edited", edited),
    undamaged_kind("undamaged-spaced", edited, {"gaps": [5], "gap_ms": (30, 50, 80)}),
    # These three take only a seed from their piece.
    undamaged_kind("undamaged-espeak", synthetic_speech, families=["talkers"]),
    undamaged_kind("undamaged-synthesiser", synthesiser, TUNES, ["samples"]),
    undamaged_kind("undamaged-melody", melody, families=["samples"]),
)
