"""Times each feature beside its peers and prints a Markdown table.

Run `python -m eval.bench` in the checkout of an otherwise idle machine, with the stemfill package
and eval/bench/requirements.txt installed. Times are wall-clock, on every core. The program's
include starting it, reading and writing; Python's and the libraries' are on arrays in memory.
"""

import argparse
import sysconfig
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from . import machine, matrices, microphones, repairs, scoring, separation, spectral, stems
from .timing import HEADER, Bench, Row

FEATURES: dict[str, Callable[[Bench], Row]] = {
    "complete": stems.complete,
    "complete-kl": partial(stems.complete, method="kl"),
    "mask": stems.mask,
    "separate-blind": separation.blind,
    "separate-guided": separation.guided,
    "separate-noise": separation.noise,
    "separate-room": microphones.room,
    "separate-bleed": microphones.bleed,
    "psdtf": separation.psdtf,
    "score-sources": scoring.sources,
    "score-images": scoring.images,
    "score-museval": scoring.windows,
    "repair-clipping": repairs.declip,
    "repair-speech": repairs.declip_speech,
    "repair-piano": repairs.declip_piano,
    "repair-clicks": repairs.declick,
    "repair-dropouts": repairs.dropouts,
    "matrix": matrices.completion,
    "nmf-kl": partial(matrices.nmf, method="kl"),
    "nmf-is": partial(matrices.nmf, method="is"),
    "stft": spectral.stft,
    "istft": spectral.istft,
}
PACKAGES = (
    "stemfill",
    "scikit-learn",
    "scipy",
    "librosa",
    "mir_eval",
    "fast_bss_eval",
    "museval",
    "pyroomacoustics",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m eval.bench", description=__doc__)
    parser.add_argument(
        "features", nargs="*", help=f"any of {', '.join(FEATURES)}, or how their names start"
    )
    parser.add_argument("--size", choices=["small", "large"], help="by default both")
    parser.add_argument(
        "--program",
        type=Path,
        default=Path(sysconfig.get_path("scripts"), "stemfill"),
        help="by default the package's",
    )
    arguments = parser.parse_args()
    for word in arguments.features:
        if not any(name.startswith(word) for name in FEATURES):
            parser.error(f"no feature's name starts with '{word}'")
    warnings.filterwarnings("ignore", module="sklearn")  # of iterations that run out
    warnings.filterwarnings("ignore", message="mir_eval.separation")  # of its deprecation

    versions = ", ".join(f"{package} {version(package)}" for package in PACKAGES)
    print(f"{machine.describe()}.\n{versions}.\n\n{HEADER}")
    for name, measure in FEATURES.items():
        if not name.startswith(tuple(arguments.features or [""])):
            continue
        for size in [arguments.size] if arguments.size else ["small", "large"]:
            with tempfile.TemporaryDirectory() as folder:
                row = measure(Bench(arguments.program.resolve(), Path(folder), size == "large"))
            print(*row.lines(name), sep="\n", flush=True)


if __name__ == "__main__":
    main()
