"""Pieces from a user's own folders of tracks."""

import os
import sys
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from . import tracks
from .audio import Audio
from .cache import code_digest, digest
from .corpus import Piece

SHORTEST = 20  # seconds
FORMATS = {"AIF", *soundfile.available_formats()} - {"RAW"}


def pieces(root: Path) -> list[Piece]:
    """A piece for each folder with two tracks or more. One that cannot serve is named and left."""
    found = []
    for folder, _, names in sorted(os.walk(root.resolve(), followlinks=True)):
        paths = [path for name in sorted(names) if _is_track(path := Path(folder, name))]
        if len(paths) < 2:
            continue
        try:
            files = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
            stamp = digest(files, code_digest("multitracks"))
            piece = Piece(f"own/{Path(folder).name}", "own", partial(_loudest, paths), stamp=stamp)
            piece.sources()
            found.append(piece)
        except (OSError, RuntimeError) as error:
            print(f"quality: {folder} is left out: {error}", file=sys.stderr)
    if not found:
        cause = "has no folder with two usable tracks" if root.is_dir() else "is not a folder"
        raise RuntimeError(f"{root} {cause}")
    return found


def _is_track(path: Path) -> bool:
    is_source = not path.name.startswith(".") and path.stem.lower() not in {"mixture", "mix"}
    return is_source and path.suffix[1:].upper() in FORMATS


def _loudest(paths: list[Path]) -> list[Audio]:
    """Up to four tracks, all taken at the same times."""
    seconds = max(soundfile.info(path).duration for path in paths)
    if seconds < SHORTEST:
        raise RuntimeError(f"it lasts {seconds:.1f} s, and a piece needs {SHORTEST}")
    found = [tracks.passages(path, seconds=seconds) for path in paths]
    levels = [min(passage.std() for passage in np.hsplit(track, 2)) for track in found]
    audible = [index for index in np.argsort(levels)[::-1] if levels[index] > 0.01 * max(levels)]
    if len(audible) < 2:
        raise RuntimeError("fewer than two tracks sound in the excerpt")
    return [found[index] for index in audible[:4]]
