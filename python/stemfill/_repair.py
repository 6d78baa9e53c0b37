"""Repair of clipping, dropouts, clicks and marked regions."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Floats, Progress, as_audio, as_rate, warn_of
from ._options import with_options


class Label(NamedTuple):
    """A stretch of a recording, as in Audacity."""

    start: float
    """In seconds, as is `end`."""
    end: float
    text: str = ""
    """Such as "dropout" or "clipping (channel 2)". Any other text marks a region to rebuild."""
    band: tuple[float, float] | None = None
    """The lowest and highest frequency in Hz; None for all."""


Regions: TypeAlias = Iterable[Label | tuple[float, float]]
Search: TypeAlias = Literal["all", "clipping", "dropouts", "clicks", "all+clicks", "none"]


@dataclass(frozen=True, eq=False)
class Repair:
    """What `repair` returns."""

    audio: Floats
    faults: list[Label]
    doubtful: list[Label]
    """Possible dropouts and possible clipping, which were left alone; see the option `doubtful`."""


def _as_labels(regions: Regions | None) -> list[Label] | None:
    return None if regions is None else [Label(*region) for region in regions]


@with_options
def diagnose(
    audio: ArrayLike,
    rate: float,
    *,
    regions: Regions | None = None,
    find: Search | None = None,
    clip_level: float | None = None,
    doubtful: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> list[Label]:
    """The faults that `repair` would repair. Pass it those that you keep as `regions`."""
    keywords = dict(locals(), regions=_as_labels(regions))
    result = _core.diagnose(("audio", as_audio(audio, "audio")), as_rate(rate), keywords)
    warn_of(result["warnings"])
    return [Label(*fault) for fault in result["faults"]]


@with_options
def repair(
    audio: ArrayLike,
    rate: float,
    *,
    regions: Regions | None = None,
    find: Search | None = None,
    clip_level: float | None = None,
    doubtful: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Repair:
    """Repairs clipping, dropouts, clicks and marked regions.

    Samples away from any fault come back bit for bit. Restored peaks may pass full scale.

    Args:
        audio: (samples,) or (samples, channels).
        rate: In Hz.
        regions: What to discard and rebuild: Labels, or (start, end) in seconds.
    """
    keywords = dict(locals(), regions=_as_labels(regions))
    result = _core.repair(("audio", as_audio(audio, "audio")), as_rate(rate), keywords)
    warn_of(result["warnings"])
    repaired = result["audio"][0].reshape(np.shape(audio))
    faults, listed = ([Label(*fault) for fault in result[key]] for key in ("faults", "doubtful"))
    return Repair(repaired, faults, listed)
