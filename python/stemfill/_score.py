"""BSS-Eval and SI-SDR."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Progress, Stems, as_rate, as_recording, as_recordings
from ._options import with_options

Variant: TypeAlias = Literal["sources", "images", "museval"]
Pairing: TypeAlias = Literal["name", "order", "best", "best-per-window"]
Lag: TypeAlias = Literal["ignore", "report", "align"]


@dataclass(frozen=True, eq=False)
class Metrics:
    """Ratios in dB, with the stems first. NaN is undefined or not computed."""

    sdr: NDArray[np.float64]
    isr: NDArray[np.float64]
    sir: NDArray[np.float64]
    sar: NDArray[np.float64]
    si_sdr: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Scores(Metrics):
    """What `score` returns: one value of each metric for each reference that has an estimate."""

    variant: str
    names: list[str]
    """The references: sorted if they were paired by name, otherwise in their order."""
    estimates: NDArray[np.intp]
    """For each of them, the position of its estimate."""
    improvement: Metrics
    """Over the baseline or the mixture; NaN without either."""
    windows: Metrics
    """(stems, windows); there are none unless the variant or the options ask for them."""
    window_estimates: NDArray[np.intp]
    """`estimates` in each window."""
    window_starts: NDArray[np.intp]
    """In samples."""
    notes: list[str]
    """Lengths that were fitted, lags, stems left over, and why a score is undefined."""


@with_options
def score(
    references: Stems,
    estimates: Stems,
    rate: float,
    *,
    baseline: Stems | None = None,
    mixture: ArrayLike | None = None,
    variant: Variant | None = None,
    pairing: Pairing | None = None,
    lag: Lag | None = None,
    filter_length: int | None = None,
    window_size: int | str | None = None,
    hop: int | str | None = None,
    refit: bool = False,
    keep_windows: bool = False,
    curves: bool = False,
    sdr_only: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Scores estimated stems against their references.

    Only dicts have names to pair by. Other stems are paired as with pairing="best".

    Args:
        references, estimates: Lists, arrays or dicts of recordings, each (samples,) or
            (samples, channels).
        rate: In Hz.
        baseline, mixture: Earlier estimates, or the mixture, to measure the improvement over.
        curves: Scores windows as well where the score is that of the whole track.
    """
    if pairing is None and not (isinstance(references, Mapping) and isinstance(estimates, Mapping)):
        pairing = "best"
    keywords = dict(locals())
    result = _core.score(
        as_recordings(references, "references"),
        as_recordings(estimates, "estimates"),
        [] if baseline is None else as_recordings(baseline, "baseline"),
        as_recording(mixture, "mixture"),
        as_rate(rate),
        keywords,
    )
    for field in ("estimates", "window_estimates", "window_starts"):
        result[field] = np.array(result[field], np.intp)
    for field in ("improvement", "windows"):
        result[field] = Metrics(*np.moveaxis(np.array(result[field]), -1, 0))
    return Scores(*result.pop("scores").T, **result)
