"""How much of each draft a correction changes."""

from collections import OrderedDict

from latticemt_client.corrections import Correction
from latticemt_client.items import Item

_KEPT, _LONGEST = 10_000, 2_000
"""How many drafts are kept, and the most characters of one that is kept or compared."""


class Drafts:
    """A domain's latest translations, in memory, for the corrections that come without their draft."""

    def __init__(self) -> None:
        from sacrebleu import CHRF  # slow to import, and only a server that learns needs it

        self._texts: OrderedDict[int, str] = OrderedDict()
        self._chrf = CHRF()

    def add(self, item: Item, text: str) -> None:
        if len(text) <= _LONGEST:
            self._texts[key := _key(item)] = text
            self._texts.move_to_end(key)
            if len(self._texts) > _KEPT:
                self._texts.popitem(last=False)

    def take(self, pair: Correction) -> str:
        """The draft that `pair` corrects; empty if none is known. Ours is given only once."""
        ours = self._texts.pop(_key(pair), "")
        return pair.draft or ours

    def change(self, draft: str, target: str) -> float:
        """1 less the chrF as a share: 0 if nothing changed, and up to 0.2 if little did."""
        return 1 - float(self._chrf.sentence_score(draft[:_LONGEST], [target[:_LONGEST]]).score) / 100


def _key(of: Item | Correction) -> int:
    return hash((of.source, of.context, of.form))
