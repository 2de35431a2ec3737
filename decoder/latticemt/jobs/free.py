"""Translating a segment that has no lattice, by beam search over each of its sentences."""

import re
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from latticemt.engine import Job
from latticemt.errors import GuaranteeError, LimitError
from latticemt.glossaries.forms import Target, words_of
from latticemt.guarantees.constraint import Required
from latticemt.guarantees.layout import lay_out
from latticemt.guarantees.needs import Needs, Rules
from latticemt.guarantees.stand_ins import StandIns
from latticemt.jobs.scoring import scores_of
from latticemt.jobs.segments import translate_parts
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.models.vocabulary import UNKNOWN
from latticemt.results import Hypothesis, Result, Stack
from latticemt.search import defaults
from latticemt.search.constraint import AnyToken, Constraint
from latticemt.search.loops import Unlooped, has_loop
from latticemt.search.stacks import Found, Search
from latticemt.settings import Settings
from latticemt.text.casing import capitalized
from latticemt.text.unspellable import Unspellable, evident_capital, missing_capitals

type _Steps[T] = Generator[Sequence[Search], None, T]

_MEANT_CAPITAL = re.compile(rf"(?<!\w){UNKNOWN}(?=[^\W\d])")
_LAST_BEAM = 12
UNMET = "no translation was found that keeps the source's placeholders, tags and terms; translate it by hand"


def translate_freely(
    model: Model, direction: Direction, settings: Settings, segment: str, rules: Rules
) -> Job:
    layout = lay_out(segment, direction.source, direction.target)
    return (
        yield from translate_parts(
            layout, rules, settings.nbest, partial(_sentence, model, direction, settings)
        )
    )


def _sentence(model: Model, direction: Direction, settings: Settings, needs: Needs) -> Job:
    translator = _FreeTranslator(model, direction, settings, needs)
    found = yield from translator.translate()
    hypotheses = [
        Hypothesis(each.text)
        if settings.text_only
        else Hypothesis(each.text, each.score, each.model_score, None, len(each.tokens))
        for each in found
    ]
    return Result(hypotheses, "model", translator.stacks)


class _FreeTranslator:
    def __init__(self, model: Model, direction: Direction, settings: Settings, needs: Needs) -> None:
        self._model, self._direction, self._needs = model, direction, needs
        self._policy, self._stand_ins = defaults.for_free_text(settings), StandIns(needs)
        self._settings, self._length = (
            settings,
            2 * len(model.source_vocabulary.encode(self._stand_ins.source)),
        )
        """The most tokens to expect."""
        self._avoided: tuple[str, ...] = ()
        self.stacks: list[Stack] = []

    def translate(self) -> _Steps[list[Found]]:
        """Texts with no unknown token left in them, and with the scores of those texts."""
        needs = self._needs
        if not needs.has_words:
            return (yield from self._rescored([Found(needs.text, 0.0, 0.0, 0.0, ())]))
        unused, is_first = needs.rules.unused or (), needs.rules.unused is None or needs.forbids
        draft = ""
        if is_first and needs.without_terms is not needs:
            found = yield from self._unprompted()
            if needs.holds(draft := found[0].text if found else "") and draft:
                return [each for each in found if needs.holds(each.text)]
            unused, self._avoided, self.stacks = needs.missing(words_of(draft)), needs.avoided(draft), []
        if shown := [each for each in needs.terms if each.targets in unused]:
            self._stand_ins = StandIns(needs, shown)
        found = yield from self._persisting()
        for target in (each for targets in needs.wanted if is_first for each in targets):
            found[0] = found[0]._replace(text=(yield from self._inflected(found[0].text, target, draft)))
        return (yield from self._rescored(found))

    def _persisting(self) -> _Steps[list[Found]]:
        """Search, and while nothing meets the needs, search again more strictly."""
        needs, policy = self._needs, self._policy
        is_plain = not (needs.marks or needs.terms or needs.forbids)
        found, wants_unknown = yield from self._search(is_plain, True, policy.beam)
        if wants_unknown or not found:  # a letter that the model lacks, or a mark of its own making
            found += (yield from self._search(is_plain and wants_unknown, False, policy.beam))[0]
        if not found:
            found = (yield from self._search(False, False, max(2 * policy.beam, _LAST_BEAM)))[0]
        if not found:
            raise GuaranteeError(UNMET)
        return found

    def _unprompted(self) -> _Steps[list[Found]]:
        """The model's own texts. It inflects a term best where nothing asks for it."""
        own, found = (
            _FreeTranslator(self._model, self._direction, self._settings, self._needs.without_terms),
            [],
        )
        with suppress(LimitError, GuaranteeError):
            found = yield from own.translate()
            self.stacks, self._length = own.stacks, min(self._length, len(found[0].tokens) or self._length)
        return found

    def _search(self, is_plain: bool, unknowns: bool, beam: int) -> _Steps[tuple[list[Found], bool]]:
        """The texts that meet the needs, and whether one was dropped for an unknown token."""
        vocabulary, reader, sentence = (
            self._model.target_vocabulary,
            self._model.source_vocabulary,
            self._stand_ins.source,
        )
        banned, policy = None if unknowns else vocabulary.unknown, replace(self._policy, beam=beam)
        constraint: Constraint = AnyToken(vocabulary.decode, vocabulary.end, banned)
        if not is_plain:
            constraint = Required(
                self._needs, self._stand_ins, vocabulary, self._length, banned, self._avoided
            )
            policy = defaults.with_debts(policy, bool(self._needs.terms))
        source = self._model.source(sentence, self._direction)
        constraint = constraint if has_loop(source.tokens) else Unlooped(constraint)
        yield [search := Search(self._model, source, self._direction.start, constraint, policy)]
        self.stacks = self.stacks or search.stacks
        unspellable = Unspellable(sentence, lambda text: reader.decode(reader.encode(text)), UNKNOWN)
        found, wants_unknown = [], False
        for each in search.results():
            restored = self._stand_ins.render(
                (yield from self._with_capitals(unspellable.restore(each.text)))
            )
            wants_unknown |= UNKNOWN in restored
            # A character that is carried over may fall where it breaks a mark.
            texts = (restored,) if unknowns else (restored, self._stand_ins.render(each.text))
            if text := next((text for text in texts if UNKNOWN not in text and self._needs.holds(text)), ""):
                found.append(each._replace(text=text))
        return found, wants_unknown

    def _inflected(self, text: str, target: Target, draft: str) -> _Steps[str]:
        """A model copies the form that it was shown. With the true source, it finds the one that fits."""
        forms = [*target.inflections, *map(capitalized, target.inflections)]
        pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, forms))})(?![\w-])")
        start = 0
        while len(target.inflections) > 1 and (word := pattern.search(text, start)):
            start, own = word.start() + 1, (each for each in forms if each[0] == word[0][0])
            if word[0] in words_of(draft):
                continue
            texts = (text[: word.start()] + each + text[word.end() :] for each in own)
            scores = yield from scores_of(
                self._model, self._direction, self._needs.text, filter(self._needs.holds, texts)
            )
            text = max(scores, key=lambda each: scores[each].model_score)
        return text

    def _with_capitals(self, text: str) -> _Steps[str]:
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
                scores = yield from scores_of(self._model, self._direction, self._stand_ins.source, probes)
                capital = probes[max(probes, key=lambda probe: scores[probe].model_score)]
            text = before + capital + text[hole.end() :]
        return text

    def _rescored(self, found: list[Found]) -> _Steps[list[Found]]:
        """The model may spell a text in other tokens than its tokenizer does, but a score is the text's."""
        if not self._policy.exact and len(found) == 1:
            return found
        encode = self._model.target_vocabulary.encode
        respelled = [
            each.text
            for each in found
            if self._stand_ins.source != self._needs.text
            or not each.tokens
            or encode(each.text) != each.tokens[:-1]
        ]
        scores = yield from scores_of(self._model, self._direction, self._needs.text, respelled)
        distinct = {each.text: scores.get(each.text, each) for each in found}.values()
        ranked = (
            each._replace(score=self._policy.score(each.model_score, 0.0, len(each.tokens)))
            for each in distinct
        )
        return sorted(ranked, key=lambda each: each.score, reverse=True)[: self._policy.nbest]
