"""The exact matches of a domain with corrections, where the newer wins."""

from collections.abc import Iterable
from typing import NamedTuple

from latticemt.domains.calibration.stored import APPROVED
from latticemt.domains.corrections.records import Record, normal
from latticemt.domains.memory import Memory


class CorrectedMemory(NamedTuple):
    """A memory, and before it the corrections up to the number `last`."""

    base: Memory
    corrections: dict[str, tuple[Record, ...]]
    """By source: the latest for each context and form, in order. Later versions of a domain share it."""
    last: int = 0

    def with_records(self, records: Iterable[Record]) -> CorrectedMemory:
        """A memory that has `records` too. This one loses only what they replace, and gives them instead."""
        last = self.last
        for record in records:
            last = max(last, record.number)
            if record.source:
                older = self.corrections.get(key := normal(record.source), ())
                kept = (each for each in older if not replaces(record, each.context, each.form))
                self.corrections[key] = (*kept, record)
        return self._replace(last=last)

    def _corrected(self, source: str, context: str, form: int | None) -> Record | None:
        """The correction for this context, or else for any, unless the base memory has a better claim."""
        if not self.corrections or not (records := self.corrections.get(normal(source))):
            return None
        best = max(
            records,
            key=lambda each: (
                each.form in (form, None),
                each.context == context,
                not each.context,
                each.number,
            ),
        )
        fits = best.context in (context, "") and (best.form in (form, None) or not (form or best.form))
        if fits or not (self.base.translation(source) and self.base.suits(source, context)):
            return best
        return None

    def translation(self, source: str, context: str = "", form: int | None = None) -> str | None:
        record = self._corrected(source, context, form)
        return record.target if record else self.base.translation(source, context, form)

    def confidence(self, source: str, context: str = "", form: int | None = None) -> float:
        return (
            APPROVED
            if self._corrected(source, context, form)
            else self.base.confidence(source, context, form)
        )

    def corrected(self, source: str) -> str | None:
        record = self._corrected(source, "", None)
        return record.target if record else None

    def suits(self, source: str, context: str) -> bool:
        record = self._corrected(source, context, None)
        return record.context in (context, "") if record else self.base.suits(source, context)


def replaces(record: Record, context: str, form: int | None) -> bool:
    """Whether `record` takes the place of an older translation of its source, of this context and form."""
    return record.context in (context, "") and record.form in (form, None)
