"""Confidence as a reviewer meets it: a least value to ask for, and a run's counts by band."""

from dataclasses import dataclass, field

from latticemt_client.errors import SettingsError

BANDS = 5


def band_of(confidence: float) -> int:
    """From 0, for less than 0.2, to 4, for 0.8 or more."""
    return min(int(confidence * BANDS + 1e-9), BANDS - 1)


def check_min_confidence(least: float) -> None:
    if not 0 <= least <= 1:
        raise SettingsError(f"the least confidence is {least:g}, but must be from 0 to 1, such as 0.7")


def is_too_weak(confidence: float | None, least: float) -> bool:
    """Whether a translation is left out. One with no confidence meets no demand."""
    return (confidence or 0.0) < least


@dataclass
class Band:
    """The counts of a run's entries, or lines, in one band of confidence."""

    low: float
    high: float
    entries: int = 0
    words: int = 0
    """Of their sources."""
    left_empty: int = 0


@dataclass
class Bands:
    """A run's counts by confidence, in five bands from the lowest."""

    bands: list[Band] = field(
        default_factory=lambda: [Band(at / BANDS, (at + 1) / BANDS) for at in range(BANDS)]
    )

    def add(self, confidence: float | None, source: str, is_left_empty: bool) -> None:
        if confidence is not None:
            band = self.bands[band_of(confidence)]
            band.entries += 1
            band.words += len(source.split())
            band.left_empty += is_left_empty

    def table(self, unit: str = "entries") -> list[str]:
        """Its lines, with the surest band first; none if nothing was counted."""
        if not (total := sum(each.entries for each in self.bands)):
            return []
        rows = [("confidence", unit, "share", "words", "left empty")] + [
            (
                f"{each.low:.1f} to {each.high:.1f}",
                f"{each.entries:,}",
                f"{each.entries / total:.0%}",
                f"{each.words:,}",
                f"{each.left_empty:,}",
            )
            for each in reversed(self.bands)
        ]
        columns = list(zip(*rows, strict=True))[: None if any(each.left_empty for each in self.bands) else -1]
        widths = [max(map(len, column)) for column in columns]
        return ["  ".join(map(str.rjust, row, widths, strict=False)) for row in rows]
