"""The cases of `repair`: damaged recordings, and undamaged ones that must stay as they are."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from .audio import Audio, read, resampled, through_ffmpeg
from .cases import SPEECH, Draw, Kind, Trial, scene, stored
from .corpus import Piece
from .scores import snr

WORDS = "stop take a packet of tickets back to the top deck but keep it quiet at eight o'clock"


def take(piece: Piece, draw: Draw) -> tuple[Audio, int]:
    """A solo or a mix."""
    draw("stems", (1, 1, 2, 4))
    sources, rate = scene(piece, draw)
    return stored(sources.sum(0), draw), rate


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


def coded(audio: Audio, rate: int, draw: Draw) -> Audio:
    bit_rate = f"{len(audio) * 16 * round(6 * rate / 44100)}k"
    return through_ffmpeg(audio, rate, draw("codec", (".mp3", ".m4a")), "-b:a", bit_rate)


def clipped(piece: Piece, draw: Draw) -> Trial:
    """Both rails, at the height that leaves the drawn SNR; then perhaps resampled or coded."""
    clean, rate = take(piece, draw)
    depth = draw("snr_db", (12, 18))
    clean *= 0.8 / brentq(lambda rail: snr(clean, clean.clip(-rail, rail)) - depth, 1e-6, 1)
    damaged = clean.clip(-0.8, 0.8)
    if (then := draw("then", [""])) == "coded":
        damaged = coded(damaged, rate, draw)
    elif then == "resampled":
        new_rate = 44100 if rate == 48000 else 48000
        clean, damaged = resampled(np.array([clean, damaged]), rate, new_rate)
        rate = new_rate
    return trial(clean, stored(damaged, draw), rate)


def with_dropouts(piece: Piece, draw: Draw) -> Trial:
    clean, rate = take(piece, draw)
    damaged = clean.copy()
    for span in places(5, rate * draw("gap_ms", (2, 5, 10, 20, 40, 80)) // 1000, clean, draw):
        damaged[:, span] = 0
    return trial(clean, damaged, rate)


def with_clicks(piece: Piece, draw: Draw) -> Trial:
    clean, rate = take(piece, draw)
    damaged = clean.copy()
    for span in places(6 * draw("per_second", (2, 20)), 16, clean, draw):
        height, decay, pitch = draw.rng.uniform((-6, 0.2, 0), (6, 1, 1.5))
        damaged[:, span] += height * clean.std() * np.exp((1j * pitch - decay) * np.arange(16)).real
    return trial(clean, stored(damaged, draw), rate, "--find", "clicks")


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


def undamaged(piece: Piece, draw: Draw) -> Trial:
    audio, rate = take(piece, draw)
    effect = draw("effect", [""])
    if effect == "coded":
        audio = coded(audio, rate, draw)
    elif effect:
        audio = through_ffmpeg(audio, rate, ".wav", "-af", effect, "-c:a", "pcm_f32le")
    audio = stored(audio, draw)
    return trial(audio, audio, rate)


def synthetic_speech(_: Piece, draw: Draw) -> Trial:
    voice = draw("voice", ("en-us", "en-gb", "de", "fr", "it", "en-us+f3"))
    sentence = " ".join(draw.rng.permutation(WORDS.split()))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "speech.wav"
        options = ["-v", voice, "-s", str(draw("words_per_minute", (140, 175, 220)))]
        subprocess.run(["espeak-ng", *options, "-w", path, sentence], check=True)
        audio, rate = read(path)
    return trial(audio, audio, rate)


def synthesiser(_: Piece, draw: Draw) -> Trial:
    """A tune of plain waveforms, switched on and off without a fade."""
    rate, step = draw("rate", (22050, 44100)), draw("note_seconds", (0.125, 0.25))
    time = np.arange(4 * rate) / rate
    note, within = np.divmod(time / step, 1)
    phase = time * 110 * 2 ** (draw.rng.integers(30, size=32)[note.astype(int)] / 12) % 1
    waves = {"square": phase < 0.5, "pulse": phase < 0.125, "saw": phase}
    wave = waves[draw("wave", list(waves))] - 0.5
    envelope = np.exp(-draw("decay", (0, 2)) * within) * (within < draw("gate", (0.5, 0.9, 1)))
    audio = stored((wave * envelope)[None], draw)
    return trial(audio, audio, rate)


GATES = [
    f"agate=threshold={threshold}:ratio=9000:range=0:attack={attack}:release={release}"
    for threshold in (0.02, 0.05)
    for attack, release in ((1, 20), (5, 100))
]
LIMITERS = [f"alimiter=level_in={drive}:limit=0.95:level=false" for drive in (3, 6)]

KINDS = (
    Kind("clipped-20db", 12, clipped, {"snr_db": [20]}),
    Kind("clipped-10db", 12, clipped, {"snr_db": [10]}),
    Kind("clipped-3db", 6, clipped, {"snr_db": [3], "channels": [1]}),
    Kind("clipped-resampled", 6, clipped, {"then": ["resampled"]}),
    Kind("clipped-coded", 10, clipped, {"then": ["coded"]}),
    Kind("dropouts", 20, with_dropouts),
    Kind("clicks", 10, with_clicks),
    Kind("marked-bursts", 12, with_marked_bursts),
    Kind("marked-whistles", 12, with_marked_whistles),
    Kind("undamaged", 138, undamaged),
    Kind("undamaged-samples", 30, undamaged, {"rate": [44100], "stems": [1]}, ("drums", "samples")),
    Kind("undamaged-coded", 20, undamaged, {"effect": ["coded"]}),
    Kind("undamaged-limited", 24, undamaged, {"effect": LIMITERS, "stems": [4]}),
    Kind("undamaged-gated", 42, undamaged, {"effect": GATES, "stems": [1]}, SPEECH),
    # These two take only a seed from their piece.
    Kind("undamaged-espeak", 24, synthetic_speech, families=["talkers"]),
    Kind("undamaged-synthesiser", 24, synthesiser, families=["samples"]),
)
