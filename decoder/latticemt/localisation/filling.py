"""One file on its way into one language, with its record of drafts; and that file for PO and XLIFF."""

from functools import partial
from typing import Protocol

from latticemt.formats.catalogue import Catalogue, Target, TranslatedUnit, UntranslatedUnit
from latticemt.formats.drafts import Line, Record, State
from latticemt.formats.strings.messages import digest


class Filling(Protocol):
    """A file of any format that is being filled."""

    untranslated: list[UntranslatedUnit]
    kept: list[TranslatedUnit]
    notices: list[str]
    """What a person should look at, though nothing has failed."""

    def finished(self) -> tuple[bytes, Record]:
        """The output and its record."""


def _digest(texts: list[str]) -> str:
    return digest({str(at): text for at, text in enumerate(texts)})


class CatalogueFilling:
    """A PO or XLIFF file as a `Filling`. Its record tells the machine's drafts from a person's."""

    def __init__(self, catalogue: Catalogue, record: Record, language: str, renew: bool) -> None:
        known = {(each.key, each.text): each for each in record.lines}
        self._lines: dict[str, Line] = {}

        def renews(unit: TranslatedUnit) -> bool:
            if line := known.get((unit.key, _digest(unit.texts))):
                self._lines[unit.key] = line
            return renew and line is not None

        self._pending = catalogue.pending(language, renews)
        self.kept, self.notices = self._pending.kept, list[str]()
        self.untranslated = [
            each._replace(fill=partial(self._fill, each)) for each in self._pending.untranslated
        ]

    def _fill(self, unit: UntranslatedUnit, target: Target) -> list[str]:
        texts = unit.fill(target)
        self._lines.pop(unit.key, None)
        if target.needs_review and len(texts) == len(unit.items):  # else some are a person's
            source = _digest([each.source for each in unit.items])
            self._lines[unit.key] = Line(unit.key, State.DRAFT, source, _digest(texts))
        return texts

    def finished(self) -> tuple[bytes, Record]:
        return self._pending.content(), Record(sorted(self._lines.values()), [])
