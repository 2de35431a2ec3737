"""Translating a segment that has no lattice, by plain beam search over each of its sentences."""

import heapq
import re
from collections.abc import Generator, Sequence
from operator import attrgetter
from typing import TypeAlias, TypeVar

from latticemt.engine import Job
from latticemt.jobs.scoring import scores_of
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.models.vocabulary import UNKNOWN
from latticemt.results import Hypothesis, Result
from latticemt.search import defaults
from latticemt.search.constraint import AnyToken, Constraint, Texts
from latticemt.search.stacks import Found, Search
from latticemt.settings import Settings
from latticemt.text.sentences import split_sentences
from latticemt.text.unspellable import Unspellable, evident_capital, missing_capitals

T = TypeVar("T")
_Steps: TypeAlias = Generator[Sequence[Search], None, T]

_SENTENCES_AT_ONCE = 16
_MEANT_CAPITAL = re.compile(rf"(?<!\w){UNKNOWN}(?=[^\W\d])")


def translate_freely(model: Model, direction: Direction, settings: Settings, segment: str) -> Job:
    sentences, gaps = split_sentences(segment, direction.source)
    translator = _FreeTranslator(model, direction, settings)
    result = Result(origin="model")
    combined = [Found(gaps[0], 0.0, 0.0, 0.0, ())]
    for start in range(0, len(sentences), _SENTENCES_AT_ONCE):
        batch = sentences[start : start + _SENTENCES_AT_ONCE]
        searches = [translator.search(sentence) for sentence in batch]
        yield searches
        for sentence, search, gap in zip(batch, searches, gaps[start + 1 :], strict=False):
            result.stacks += search.stacks
            finished = yield from translator.finish(sentence, search.found)
            if start + len(batch) < len(sentences) or search is not searches[-1]:
                gap = gap or ("" if direction.target in ("zh", "ja") else " ")
            combined = translator.combine(combined, finished, gap)
    result.hypotheses = [
        Hypothesis(each.text)
        if settings.text_only
        else Hypothesis(each.text, each.score, each.model_score, None, len(each.tokens))
        for each in combined
    ]
    return result


def _has_words(sentence: str) -> bool:
    """A sentence with none is copied: a model would make some up."""
    return any(map(str.isalpha, sentence))


class _FreeTranslator:
    def __init__(self, model: Model, direction: Direction, settings: Settings) -> None:
        self._model, self._direction = model, direction
        self._policy = defaults.for_free_text(settings)

    def search(self, sentence: str, unknowns: bool = True) -> Search:
        vocabulary = self._model.target_vocabulary
        constraint: Constraint = AnyToken(
            vocabulary.decode, vocabulary.end, None if unknowns else vocabulary.unknown
        )
        if not _has_words(sentence):
            constraint = Texts({sentence: vocabulary.encode(sentence)}, vocabulary.end)
        source = self._model.source(sentence, self._direction)
        return Search(self._model, source, self._direction.start, constraint, self._policy)

    def finish(self, sentence: str, found: Sequence[Found]) -> _Steps[list[Found]]:
        """The texts with no unknown token left in them, and with the scores of those texts."""
        if not _has_words(sentence):
            return list(found)
        reader = self._model.source_vocabulary
        unspellable = Unspellable(sentence, lambda text: reader.decode(reader.encode(text)), UNKNOWN)
        finished = []
        for each in found:
            text = yield from self._with_capitals(sentence, unspellable.restore(each.text))
            finished.append(each._replace(text=text))
        if not finished or any(
            UNKNOWN in each.text for each in finished
        ):  # the model wants a letter that it lacks
            search = self.search(sentence, unknowns=False)
            yield [search]
            finished = [each for each in finished if UNKNOWN not in each.text]
            finished += [each._replace(text=unspellable.restore(each.text)) for each in search.found]
        if self._policy.exact or len(finished) > 1:
            finished = yield from self._rescored(sentence, finished)
        return finished

    def combine(self, firsts: Sequence[Found], seconds: Sequence[Found], gap: str) -> list[Found]:
        """The best distinct texts of one of `firsts` followed by one of `seconds`."""
        joined: dict[str, Found] = {}
        for rank, first in enumerate(firsts, 1):
            for second in seconds[: self._policy.nbest // rank + 1]:
                text, tokens = first.text + second.text + gap, first.tokens + second.tokens
                model_score = first.model_score + second.model_score
                score = self._policy.score(model_score, 0.0, len(tokens))
                joined.setdefault(text, Found(text, score, model_score, 0.0, tokens))
        return heapq.nlargest(self._policy.nbest, joined.values(), key=attrgetter("score"))

    def _with_capitals(self, sentence: str, text: str) -> _Steps[str]:
        """T5 writes `<unk>ffnen` for `Öffnen`. Spelling, or its score for `öffnen`, tells the letter."""
        if not _MEANT_CAPITAL.search(text):
            return text
        writer = self._model.target_vocabulary
        capitals = missing_capitals(
            self._direction.target, lambda letter: writer.unknown not in writer.encode(letter)
        )
        while capitals and (hole := _MEANT_CAPITAL.search(text)):
            before, word = text[: hole.start()], text[hole.end() :].partition(" ")[0]
            if not (capital := evident_capital(capitals, word)):
                probes = {before + each.lower() + word: each for each in capitals}
                scores = yield from scores_of(self._model, self._direction, sentence, probes)
                capital = probes[max(probes, key=lambda probe: scores[probe].model_score)]
            text = before + capital + text[hole.end() :]
        return text

    def _rescored(self, sentence: str, finished: list[Found]) -> _Steps[list[Found]]:
        """The model may spell a text in other tokens than its tokenizer does, but a score is the text's."""
        encode = self._model.target_vocabulary.encode
        respelled = [each.text for each in finished if encode(each.text) != each.tokens[:-1]]
        scores = yield from scores_of(self._model, self._direction, sentence, respelled)
        rescored = [scores.get(each.text, each) for each in finished]
        return sorted(
            rescored,
            key=lambda each: self._policy.score(each.model_score, 0.0, len(each.tokens)),
            reverse=True,
        )
