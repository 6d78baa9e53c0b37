"""The functions of mir_eval.separation and museval, with their signatures and conventions."""

import warnings
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import as_recordings
from ._core import Error
from ._score import Metrics, Scores, score

Ratios: TypeAlias = NDArray[np.float64]
SourceScores: TypeAlias = tuple[Ratios, Ratios, Ratios, NDArray[Any]]
ImageScores: TypeAlias = tuple[Ratios, Ratios, Ratios, Ratios, NDArray[Any]]
_Variant: TypeAlias = Literal["sources", "images"]

_RATE = 44100  # that of the peers' default windows; no score depends on it
_QUICK_STRIDE = 1009  # one sample in so many is enough to show that most stems are not silent


def _is_scorable(references: NDArray[Any], estimates: NDArray[Any]) -> bool:
    """Refuses what the peers refuse. Like them, it only warns of empty input."""
    if references.shape != estimates.shape:
        raise Error(
            f"the references have the shape {references.shape}, the estimates {estimates.shape}"
        )
    if references.size == 0:
        warnings.warn("the sources are empty, and so are their scores", stacklevel=4)
        return False
    for stems, role in ((references, "references"), (estimates, "estimates")):
        for name, stem in as_recordings(stems, role):
            if not (stem[::_QUICK_STRIDE].any() or stem.any()):
                raise Error(f"{name} is silent, so BSS-Eval is undefined")
    return True


def _ratios(metrics: Metrics) -> list[Ratios]:
    # With one reference nothing can interfere, which the peers call infinite and we undefined.
    sir = metrics.sir if len(metrics.sir) > 1 else np.where(np.isnan(metrics.sdr), np.nan, np.inf)
    return [metrics.sdr, metrics.isr, sir, metrics.sar]


def _score(references: NDArray[Any], estimates: NDArray[Any], **options: Any) -> Scores:
    return score(references, estimates, _RATE, lag="ignore", **options)


def _bss_eval(
    variant: _Variant,
    reference_sources: ArrayLike,
    estimated_sources: ArrayLike,
    permute: bool,
    frames: tuple[int, int] | None = None,
) -> ImageScores:
    widen = np.atleast_2d if variant == "sources" else np.atleast_3d
    references, estimates = widen(reference_sources), widen(estimated_sources)
    if variant == "sources" and references.ndim > 2:
        raise Error(f"the references have the shape {references.shape}, not (sources, samples)")

    if not _is_scorable(references, estimates):
        columns = [np.array([]) for _ in range(5)]
    elif frames is None or references.shape[1] < sum(frames):  # fewer than two windows
        whole = _score(
            references, estimates, variant=variant, pairing="best" if permute else "order"
        )
        columns = [*_ratios(whole), whole.estimates]
        if frames is not None:
            columns = [column[:, np.newaxis] for column in columns]
    else:
        parts = _score(
            references,
            estimates,
            variant=variant,
            pairing="best-per-window" if permute else "order",
            window_size=int(frames[0]),
            hop=int(frames[1]),
            refit=True,
        )
        permutations = np.where(np.isnan(parts.windows.sdr), np.nan, parts.window_estimates)
        columns = [*_ratios(parts.windows), permutations]
    sdr, isr, sir, sar, permutation = columns
    return sdr, isr, sir, sar, permutation


def _without_isr(scores: ImageScores) -> SourceScores:
    sdr, _, sir, sar, permutation = scores
    return sdr, sir, sar, permutation


def bss_eval_sources(
    reference_sources: ArrayLike, estimated_sources: ArrayLike, compute_permutation: bool = True
) -> SourceScores:
    """(sdr, sir, sar, perm) of two (sources, samples) arrays, as in mir_eval.separation.

    Estimate `perm[j]` belongs to reference `j`.
    """
    return _without_isr(
        _bss_eval("sources", reference_sources, estimated_sources, compute_permutation)
    )


def bss_eval_sources_framewise(
    reference_sources: ArrayLike,
    estimated_sources: ArrayLike,
    window: int = 30 * _RATE,
    hop: int = 15 * _RATE,
    compute_permutation: bool = False,
) -> SourceScores:
    """`bss_eval_sources` in each window: (sources, windows), with NaN where a stem is silent."""
    frames = window, hop
    return _without_isr(
        _bss_eval("sources", reference_sources, estimated_sources, compute_permutation, frames)
    )


def bss_eval_images(
    reference_sources: ArrayLike, estimated_sources: ArrayLike, compute_permutation: bool = True
) -> ImageScores:
    """(sdr, isr, sir, sar, perm) of two (sources, samples, channels) arrays, as in mir_eval."""
    return _bss_eval("images", reference_sources, estimated_sources, compute_permutation)


def bss_eval_images_framewise(
    reference_sources: ArrayLike,
    estimated_sources: ArrayLike,
    window: int = 30 * _RATE,
    hop: int = 15 * _RATE,
    compute_permutation: bool = False,
) -> ImageScores:
    """`bss_eval_images` in each window: (sources, windows), with NaN where a stem is silent."""
    frames = window, hop
    return _bss_eval("images", reference_sources, estimated_sources, compute_permutation, frames)


def _fitted(estimates: NDArray[Any], length: int) -> NDArray[Any]:
    if estimates.shape[1] >= length:
        return estimates[:, :length]
    return np.pad(estimates, [(0, 0), (0, length - estimates.shape[1]), (0, 0)])


def evaluate(
    references: ArrayLike,
    estimates: ArrayLike,
    win: float = _RATE,
    hop: float = _RATE,
    mode: Literal["v3", "v4"] = "v4",
    padding: bool = True,
) -> tuple[Ratios, Ratios, Ratios, Ratios]:
    """(SDR, ISR, SIR, SAR), each (sources, windows), as in museval.

    Args:
        references, estimates: (sources, samples, channels).
        win, hop: In samples; an infinite window is the whole track.
        mode: "v4" fits the filters once, "v3" in each window.
        padding: Cuts or pads the estimates to the length of the references.
    """
    if mode not in ("v3", "v4"):
        raise Error(f"mode is {mode!r}, but must be 'v3' or 'v4'")
    truth, guess = np.atleast_3d(references), np.atleast_3d(estimates)
    if padding and truth.shape[::2] == guess.shape[::2]:
        guess = _fitted(guess, truth.shape[1])
    if not _is_scorable(truth, guess):
        return np.array([]), np.array([]), np.array([]), np.array([])
    scores = _score(
        truth,
        guess,
        variant="museval",
        pairing="order",
        window_size=int(min(win, truth.shape[1])),
        hop=int(min(hop, truth.shape[1])),
        refit=mode == "v3",
    )
    sdr, isr, sir, sar = _ratios(scores.windows)
    return sdr, isr, sir, sar
