"""The translation that one correction gives one word of its source, where that is clear."""

from latticemt.constraints.terms.english import FUNCTION_WORDS
from latticemt.domains.usage import SAMPLE, SHORTEST, Usage, has_core
from latticemt.formats.glossaries.terms import Term
from latticemt.smt.counterparts import stems_within, word_stem
from latticemt.smt.model import SmtModel
from latticemt.text.lemmas import lemma_of
from latticemt.text.tokenizer import LEFT, bare

_COMMON, FREQUENT = 0.008, 5
"""A target word in small letters that is in this share of the sentences, and so often, is one of grammar."""
_MOST_SPARE = 2
"""A correction with more words that nothing accounts for is a free translation. Unless a capital marks the
term among them, as it does a German noun, there may be none."""


class TermExtractor:
    """A reader of single words' translations from the corrections in an index."""

    def __init__(self, system: SmtModel, usage: Usage, languages: tuple[str, str]) -> None:
        self._system, self._index, self._usage, self._languages = system, system.index, usage, languages

    def may_be_term(self, word: str) -> bool:
        is_function_word = self._languages[0] == "en" and word in FUNCTION_WORDS
        return len(word) >= SHORTEST and word.isalpha() and not is_function_word

    def term_at(self, place: int, is_capital: bool | None) -> Term | None:
        """The source word at `place` with its translation there, if that is clear.

        `is_capital` is true of its older translations, and None if it is a new word.
        """
        index, usage, (every, unknown) = self._index, self._usage, self._spare(place)
        spare = [at for at in every if is_capital in (None, self._has_own_capital(at))]
        linked = [at for at in spare if index.source_first[place] <= at <= index.source_last[place]]
        is_alone = len(set(map(usage.target_word, spare))) == 1 and not unknown
        chosen = linked or (spare[:1] if is_alone and is_capital else [])
        others = len(set(map(usage.target_word, spare))) - len(chosen)
        if not chosen or others + unknown * (is_capital is None) > _MOST_SPARE * bool(is_capital):
            return None
        if is_capital is not None and self._is_joint(place, chosen[-1]):
            return None
        if not is_capital and self._is_reworded(place):
            return None
        if is_capital and chosen[0] - 1 in every and index.source_first[place] < chosen[0] and linked:
            chosen.insert(0, chosen[0] - 1)  # an adjective
        tokens = list(map(usage.target_token, range(chosen[0], chosen[-1] + 1)))
        if len(chosen) < len(tokens):
            return None
        source = usage.source_word(place)
        target = "".join(bare(each) if each[0] == LEFT else f" {bare(each)}" for each in tokens).strip(" -")
        return Term(
            lemma_of(source, self._languages[0]) or source, lemma_of(target, self._languages[1]) or target
        )

    def _spare(self, place: int) -> tuple[list[int], int]:
        """The places of the target's words that no source word but the one at `place` accounts for; and how
        many of those other source words are new.
        """
        system, usage, sentence = self._system, self._usage, self._index.sentences.item(place)
        olds, known, new = system.source_places(sentence), set[str](), 0
        for word in set(map(usage.source_word, olds)) - {usage.source_word(place), ""}:
            places = usage.places(word)
            words = usage.translations(places[places < olds.start])
            known |= {core for core, count in usage.counted(words).items() if count > len(words) / SAMPLE}
            known, new = known | {word}, new + (not words)
        common, parts, spare = max(FREQUENT, _COMMON * len(self._index.starts)), sorted(known, key=len), []
        for at in system.target_places(sentence):
            word = usage.target_word(at)
            if len(word) >= SHORTEST and system.frequency(word.lower()) < common:
                rest = core = usage.core(word)
                for part in reversed(parts):
                    rest = rest.replace(part, "") if len(part) > SHORTEST or part == core else rest
                spare += [at] if rest == core or len(rest) > SHORTEST else []
        return spare, new

    def _has_own_capital(self, at: int) -> bool:
        """Whether the target's word at `at` has a capital, and not only as it opens a sentence."""
        word, frequency = self._usage.target_word(at), self._system.frequency
        may_open = not self._usage.target_word(at - 1)
        return word[0].isupper() and not (may_open and frequency(word.lower()) > frequency(word))

    def _is_joint(self, place: int, at: int) -> bool:
        """Whether the target's word at `at` stands for another of the source's too, besides that at `place`.

        `iteration calculation → Iterationsverfahren` says nothing of `calculation` alone.
        """
        index, usage, words = self._index, self._usage, self._system.source_words.words
        if any(words[each].startswith(f"{LEFT}-") for each in index.source[place : place + 2].tolist()):
            return True
        core, sentence = usage.core(usage.target_word(at)), index.sentences.item(place)
        linked = (
            {index.target_first.item(at), index.target_last.item(at)} if index.target_last[at] >= 0 else set()
        )
        for other in {place - 1, place + 1} | linked:
            word = usage.source_word(other)
            if word == usage.source_word(place) or not self.may_be_term(word):
                continue
            places = usage.places(word)
            counts = usage.counted(usage.translations(places[places < index.starts[sentence]]))
            own = [each for each in counts if len(each) >= SHORTEST]
            if other in linked and not any(usage.uses(sentence, each) for each in own):
                return True
            if any(SHORTEST < len(each) < len(core) - SHORTEST and has_core(core, each) for each in own):
                return True
        return False

    def _is_reworded(self, place: int) -> bool:
        """Whether the rest of the correction has lost or gained a word, which the term may make up for.

        `not writable → schreibgeschützt` and `unrecognized → nicht erkannt` would teach their opposites.
        """
        system, sentence = self._system, self._index.sentences.item(place)
        counterparts, own = system.counterparts, self._usage.source_word(place)
        sources = map(self._usage.source_word, system.source_places(sentence))
        others = [word_stem(each) for each in sources if each and each != own]
        targets = list(filter(None, map(self._usage.target_word, system.target_places(sentence))))
        lost = {others[at] for at in counterparts.unexpressed(others, stems_within(targets))}
        gained = counterparts.sure_targets.intersection(map(word_stem, targets)) - counterparts.effects_of(
            others
        )
        return bool(lost or gained)
