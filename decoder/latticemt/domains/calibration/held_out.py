"""Measuring and calibrating a domain on the pairs that training holds out. No neural model takes part."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice

from sacrebleu import CHRF, corpus_bleu

from latticemt.domains.calibration.estimator import Calibration, Example, defaults
from latticemt.domains.calibration.features import Observation, features_of
from latticemt.domains.calibration.stored import GOOD_CHRF
from latticemt.smt.sentence import SmtSentence
from latticemt.text.scripts import bleu_tokenizer
from latticemt.text.spacing import GLUE

_MOST, _FEWEST = 600, 50


@dataclass(frozen=True)
class Quality:
    """How well a domain, with no neural model, translated sentences that it had not learnt."""

    sentences: int
    bleu: float
    chrf: float
    little_changed: float
    """The share with a chrF of 80 or more."""


class HeldOut:
    """The translations of held-out sentences. Training calls `translate`, unless it holds none out."""

    def __init__(self, language: str) -> None:
        self._language, self._chrf = language, CHRF()
        self._texts: list[str] = []
        self.examples: list[Example] = []

    def translate(self, pairs: Iterable[tuple[SmtSentence, str, str]], threads: Executor) -> None:
        """Each of `pairs` is a sentence, its text and its reference."""
        for text, example in threads.map(self._translated, islice(pairs, _MOST), buffersize=16):
            self._texts.append(text)
            self.examples.append(example)

    def _translated(self, pair: tuple[SmtSentence, str, str]) -> tuple[str, Example]:
        sentence, source, reference = pair
        lattice = sentence.lattice()[0]
        text = " ".join(lattice.best_words()).replace(f" {GLUE}", "").replace(GLUE, "")
        features = features_of(Observation(source, text, False, lattice=lattice, sentence=sentence))
        return text, Example(features, reference, self._chrf.sentence_score(text, [reference]).score)

    def quality(self) -> Quality | None:
        if not (count := len(self.examples)):
            return None
        references = [[each.reference for each in self.examples]]
        return Quality(
            count,
            corpus_bleu(self._texts, references, force=True, tokenize=bleu_tokenizer(self._language)).score,
            self._chrf.corpus_score(self._texts, references).score,
            sum(each.chrf >= GOOD_CHRF for each in self.examples) / count,
        )

    def calibration(self) -> Calibration | None:
        return Calibration.fitted(defaults().domain, self.examples) if len(self.examples) >= _FEWEST else None
