"""Scores of several systems on the tracks of a data set, and their comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, TypeAlias

from . import _core
from ._arrays import Progress, warn_of
from ._options import with_options
from ._score import Lag, Pairing, Variant

Folder: TypeAlias = str | PathLike[str]
Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True, eq=False)
class DataSetScores:
    """What `score_data_set` returns. `pandas.DataFrame` takes each list of rows as it is."""

    rows: list[Row]
    """`system`, `track`, `stem`, `estimate`, `variant`, and each score and improvement in dB."""
    statistics: list[Row]
    """For each `metric`, `stem` and `system`: the number of `tracks`, and the `median` and `mean`
    with their 95% bootstrap intervals, such as `median_low` and `median_high`."""
    differences: list[Row]
    """The same for `system` less `versus`, track by track, with the signed-rank test's `p`, and
    `p_holm`, which is corrected for all the stems and pairs of that metric."""
    failures: list[Row]
    """The `system`, `track` and `error` of what could not be scored. Each is also a warning."""
    notes: list[str]


@with_options
def score_data_set(
    references: Folder,
    systems: Folder | Sequence[Folder] | Mapping[str, Folder],
    *,
    baseline: Folder | None = None,
    mixture: Folder | None = None,
    variant: Variant | None = None,
    pairing: Pairing | None = None,
    lag: Lag | None = None,
    filter_length: int | None = None,
    window_size: int | str | None = None,
    hop: int | str | None = None,
    refit: bool = False,
    keep_windows: bool = False,
    sdr_only: bool = False,
    threads: int | None = None,
    progress: Progress | None = None,
) -> DataSetScores:
    """Scores one or more systems on files, as `stemfill score` does, and compares them.

    Args:
        references: A folder of tracks, each a folder of stems or a `.stem.mp4`; or one track, which
            gives no statistics.
        systems: One folder of estimates, a list of them, or a dict of them by name.
        baseline: Earlier estimates to measure the improvement over.
        mixture: Or the mixture's name in each track, such as "mixture.wav".
    """
    keywords = dict(locals())
    if isinstance(systems, Mapping):
        names, folders = [str(name) for name in systems], list(systems.values())
    else:
        names, folders = [], [systems] if isinstance(systems, str | PathLike) else list(systems)
    result = DataSetScores(**_core.score_data_set(references, folders, names, keywords))
    warn_of(
        f"{row['track'] or 'every track'} of {row['system']} is left out: {row['error']}"
        for row in result.failures
    )
    return result
