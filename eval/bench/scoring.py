"""BSS-Eval, through the drop-in functions."""

from typing import Any

import fast_bss_eval
import mir_eval.separation
import museval
import numpy as np

import stemfill

from .inputs import RATE, Array, describe, music
from .timing import Bench, Peer, Row, timed


def _row(bench: Bench, sources: Array, functions: dict[str, Any], **options: str) -> Row:
    """`functions` are ours and then the peers', all of which return the same ratios."""
    references = sources.astype(np.float64)
    estimates = stemfill.mask(sources, RATE).stems.astype(np.float64)
    folders = bench.save_stems("references", references), bench.save_stems("estimates", estimates)
    program = bench.stemfill("score", *folders, **options)

    def measure(name: str) -> Peer:
        return Peer(name, timed(lambda: functions[name](references, estimates)))

    ours, *peers = map(measure, functions)
    gap = max(np.nanmax(abs(np.subtract(peer.run.result, ours.run.result))) for peer in peers)
    notes = f"all ratios within {gap:.0e} dB"
    return Row(describe(sources[0], len(sources)), program, ours.run, tuple(peers), notes)


def sources(bench: Bench) -> Row:
    functions = {
        "stemfill": stemfill.bss_eval_sources,
        "mir_eval": mir_eval.separation.bss_eval_sources,
        "fast_bss_eval": fast_bss_eval.bss_eval_sources,
    }
    audio = music(40 if bench.is_large else 8)
    return _row(bench, audio, functions, variant="sources", pairing="best")


def images(bench: Bench) -> Row:
    functions = {
        "stemfill": lambda *stems: stemfill.bss_eval_images(stems[0], stems[1], False),
        "mir_eval": lambda *stems: mir_eval.separation.bss_eval_images(*stems, False),
    }
    audio = music(30, 2) if bench.is_large else music(8, 2)[:2]
    return _row(bench, audio, functions, variant="images")


def windows(bench: Bench) -> Row:
    functions = {"stemfill": stemfill.evaluate, "museval": museval.evaluate}
    audio = music(40, 2) if bench.is_large else music(8, 2)[:2]
    return _row(bench, audio, functions, variant="museval")
