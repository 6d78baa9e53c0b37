"""Results as Markdown tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from .running import Result


@dataclass
class Summary:
    """Gains in dB. Each case counts once in a mean, however many stems it has."""

    snr: float
    sdr: float
    worst: float  # of any stem, by either measure
    failed: int

    @property
    def mean(self) -> float:
        return (self.snr + self.sdr) / 2

    @classmethod
    def of(cls, results: list[Result]) -> "Summary":
        return cls(
            fmean(fmean(result.snr) for result in results),
            fmean(fmean(result.sdr) for result in results),
            min(result.worst for result in results),
            sum(bool(result.failure) for result in results),
        )


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def by_kind(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.kind, []).append(result)
    return groups


def kind_table(results: list[Result]) -> str:
    """A row for each kind, then each failure in the program's own words."""
    rows = []
    for kind, group in (by_kind(results) | {"all": results}).items():
        total = Summary.of(group)
        gains = (f"{gain:+.2f}" for gain in (total.snr, total.sdr, total.worst))
        worse = fmean(result.worse for result in group)
        untouched = fmean(not (result.changed or result.failure) for result in group)
        rows.append((kind, len(group), *gains, f"{worse:.0%}", f"{untouched:.0%}", total.failed))
    header = ("Kind", "Cases", "SNR", "SDR", "Worst", "Made worse", "Untouched", "Failed")
    failures: dict[str, list[str]] = {}
    for result in results:
        if result.failure:
            failures.setdefault(result.failure, []).append(result.case)
    notes = (f"\n\n{', '.join(cases)} failed: {failure}" for failure, cases in failures.items())
    return markdown(header, rows) + "".join(notes)


def case_table(results: list[Result]) -> str:
    """A row for each case: failures, then the worst first. Settings that are off are left out."""
    rows = []
    for result in sorted(results, key=lambda result: (not result.failure, result.worst)):
        snr, sdr = (
            " ".join(f"{gain:+.2f}" for gain in gains) for gains in (result.snr, result.sdr)
        )
        settings = " ".join(f"{name}={value}" for name, value in result.settings.items() if value)
        rows.append((result.case, "failed" if result.failure else snr, sdr, result.piece, settings))
    return markdown(("Case", "SNR", "SDR", "Piece", "Settings"), rows)
