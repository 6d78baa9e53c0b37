"""Cutting stems with masks, and filling the holes that this leaves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import (
    Floats,
    Progress,
    Stems,
    as_floats,
    as_rate,
    as_recording,
    as_recordings,
    is_flat,
    named,
    shaped_like,
    warn_of,
)
from ._matrices import NmfMethod
from ._options import with_options
from ._spectral import StftSettings, Window


@dataclass(frozen=True, eq=False)
class Masking:
    """What `mask` returns. Stems and masks are dicts if the sources were one, else arrays."""

    mixture: Floats
    stems: Any
    masks: Any
    """For each stem (bins, frames) or (channels, bins, frames); bool unless they are soft."""
    stft: StftSettings


@with_options
def mask(
    sources: Stems,
    rate: float,
    *,
    soft: bool = False,
    window: Window | None = None,
    window_size: int | None = None,
    hop: int | None = None,
    fft_size: int | None = None,
    offset: int | None = None,
    symmetric: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Masking:
    """Mixes two or more sources and cuts the mixture into stems with ideal binary masks.

    Args:
        sources: A list, array or dict of recordings, each (samples,) or (samples, channels).
        rate: In Hz.
    """
    keywords = dict(locals())
    result = _core.mask(as_recordings(sources, "sources"), as_rate(rate), keywords)
    mixture, stems = result["mixture"][0], result["stems"]
    masks = result["masks"].swapaxes(2, 3).astype(np.float32 if soft else bool, copy=False)
    if is_flat(sources):
        mixture, stems, masks = mixture[:, 0], stems[..., 0], masks[:, 0]
    return Masking(
        mixture, shaped_like(stems, sources), shaped_like(masks, sources), result["stft"]
    )


@dataclass(frozen=True, eq=False)
class Completion:
    """What `complete` returns."""

    stems: Any
    """A dict if the stems were one, otherwise an array with the stems first."""
    stft: StftSettings | None
    """The STFT that cut the stems. None if they had no holes."""
    holes: list[float]
    """For each stem, the share of its bins that were holes."""
    doubt: float | None
    """The mean doubt in the masks, if the method used any."""
    unchanged: float
    """The share of the recording that is unchanged, as completing it would do harm."""
    notes: list[str]
    """What kind of stems these are, and what was done with them."""
    gains: list[float]
    """For each stem, the factor by which it was found scaled since it was cut."""
    delays: list[int]
    """For each stem, the samples by which it was found late; negative if it lost its start."""
    cut_rate: int
    """The rate at which `stft` applies, which differs if the stems were resampled."""


def _as_masks(masks: Stems, stems: Stems) -> list[tuple[str, list[Floats]]]:
    if isinstance(masks, Mapping) and isinstance(stems, Mapping):
        keys = list(stems)[: len(masks)]
        if set(keys) != set(masks):
            raise _core.Error(f"masks has the keys {list(masks)}, but stems has {list(stems)}")
        masks = {key: masks[key] for key in keys}
    checked = []
    for name, given in named(masks, "masks"):
        values = np.asarray(given)
        planes = values[np.newaxis] if values.ndim == 2 else values
        if planes.ndim != 3 or not 0 < len(planes) <= _core.MAX_CHANNELS:
            raise _core.Error(
                f"{name} has the shape {values.shape}, but a mask is (bins, frames) or"
                " (channels, bins, frames), and masks is a list of them"
            )
        checked.append((name, list(as_floats(planes, name))))
    return checked


@with_options
def complete(
    stems: Stems,
    rate: float,
    *,
    mixture: ArrayLike | None = None,
    masks: Stems | None = None,
    add_up: bool = False,
    keep_soft: bool = False,
    window: Window | None = None,
    window_size: int | None = None,
    hop: int | None = None,
    fft_size: int | None = None,
    offset: int | None = None,
    symmetric: bool = False,
    doubt: float | None = None,
    method: NmfMethod | None = None,
    rank: int | None = None,
    iterations: int | None = None,
    seed: int | None = None,
    penalty: float | None = None,
    tolerance: float | None = None,
    restarts: int | None = None,
    nu: float | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Completion:
    """Fills the holes that binary time-frequency masks left in stems.

    Stems from any other separator are refined. Clean stems come back unchanged, with a warning.
    The options of the STFT describe the one that cut the stems.

    Args:
        stems: A list, array or dict of recordings, each (samples,) or (samples, channels).
        rate: In Hz.
        mixture: What the stems were cut from; by default their sum.
        masks: One for each stem, (bins, frames) or (channels, bins, frames); by default they are
            recovered from the stems.
    """
    keywords = dict(locals())
    result = _core.complete(
        as_recordings(stems, "stems"),
        as_recording(mixture, "mixture"),
        [] if masks is None else _as_masks(masks, stems),
        as_rate(rate),
        keywords,
    )
    warn_of(result.pop("warnings"))
    filled = result.pop("stems")
    return Completion(shaped_like(filled[..., 0] if is_flat(stems) else filled, stems), **result)
