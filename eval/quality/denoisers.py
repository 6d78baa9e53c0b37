"""The cases of steady noise, with FFmpeg's afftdn and SoX's noisered beside `separate`."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy.signal

from . import corpus
from .audio import Audio, fitted, read, through_ffmpeg, write
from .running import Result, measure, run
from .selection import add_options, select
from .tables import Summary, by_kind, markdown

Denoiser = Callable[[Audio, Audio, int, float], Audio]


def afftdn(mixture: Audio, example: Audio, rate: int, reduction: float) -> Audio:
    """It learns from a stretch of its input, so the example goes first."""
    learn = f"asendcmd=c='0 afftdn sn start;{example.shape[1] / rate - 0.1} afftdn sn stop'"
    floor = np.clip(20 * np.log10(example.std()), -80, -20)
    joined = fitted(np.hstack([example, mixture]), example.shape[1] + mixture.shape[1] + rate)
    chain = f"{learn},afftdn=nr={reduction}:nf={floor}"
    audio = through_ffmpeg(joined, rate, ".wav", "-af", chain, "-c:a", "pcm_f32le")
    return audio[:, example.shape[1] :]


def noisered(mixture: Audio, example: Audio, rate: int, amount: float) -> Audio:
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch) / "noise.wav", example, rate)
        write(Path(scratch) / "in.wav", fitted(mixture, mixture.shape[1] + rate), rate)
        for words in (
            "noise.wav -n noiseprof profile",
            f"in.wav -e float -b 32 out.wav noisered profile {amount}",
        ):
            subprocess.run(["sox", "-V1", *words.split()], cwd=scratch, check=True)
        return read(Path(scratch) / "out.wav")[0]


PEERS: dict[str, tuple[Denoiser, tuple[float, ...]]] = {
    "afftdn": (afftdn, (6, 12, 30)),
    "noisered": (noisered, (0.001, 0.05, 0.2)),
}


def at_its_best(ours: Result, denoiser: Denoiser, settings: tuple[float, ...]) -> Result:
    """A peer's result on our case, without its delay and at the setting with the highest SNR."""
    folder = Path(ours.folder)
    plan = json.loads((folder / "case.json").read_text())
    (mixture, rate), (example, _) = read(folder / "mixture.wav"), read(folder / "noise.wav")
    length = mixture.shape[1]
    results = []
    for setting in settings:
        audio = denoiser(mixture, example, rate, setting)
        delay = scipy.signal.correlate(audio[0], mixture[0], "valid").argmax()
        with tempfile.TemporaryDirectory() as scratch:
            write(Path(scratch) / "rest.wav", audio[:, delay : delay + length], rate)
            results.append(replace(ours))
            measure(results[-1], plan, Path(scratch))
    return max(results, key=lambda result: result.snr)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eval.quality.denoisers", description=__doc__)
    add_options(parser, "build/stemfill")
    parser.add_argument("--part", choices=corpus.PARTS, default="report", help="default: report")
    options = parser.parse_args()
    cases = select(["separate"], corpus.pieces(options.part), options.only, options.limit)
    results = run([case for case in cases if case.name.startswith("noisy")], options.program)
    rows = []
    for kind, ours in by_kind(results).items():
        peers = ([at_its_best(result, *peer) for result in ours] for peer in PEERS.values())
        totals = map(Summary.of, (ours, *peers))
        rows.append((kind, *(f"{total.snr:+.2f} ({total.worst:+.2f})" for total in totals)))
    print(markdown(("Mean SNR gain (worst)", "stemfill", *PEERS), rows))


if __name__ == "__main__":
    main()
