"""The constraints on one sentence's translation: what it must have, and may not have."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from latticemt.constraints.terms.forms import Alternatives, TermTarget, words_of
from latticemt.constraints.terms.matching import Glossary, Occurrence, occurrences
from latticemt.formats.glossaries.terms import Term
from latticemt.text.codes import find_codes, keeps_codes
from latticemt.text.literals import find_literals
from latticemt.text.tokenizer import Kind, bare, kind_of, tokenize

_START = 4


@dataclass(frozen=True)
class SegmentConstraints:
    """The languages, glossaries and reserved characters that hold for all sentences of a segment."""

    source_lang: str
    target_lang: str
    glossaries: Sequence[Glossary] = ()
    """For a source term, the first that has it decides."""
    syntax: str = ""
    unused: Collection[Alternatives] | None = None
    """The terms that the model does not use by itself, if that is known."""
    is_singular: bool = False
    """Whether it is the plural form for 1, so that the words around its count take the singular."""

    @property
    def languages(self) -> tuple[str, str]:
        return self.source_lang, self.target_lang


class SentenceConstraints:
    """One sentence, with the inline codes and terms that its translation must have."""

    def __init__(self, text: str, rules: SegmentConstraints) -> None:
        self.text, self.rules, self.codes = text, rules, find_codes(text, rules.syntax)
        self.terms: list[Occurrence] = []
        self._forbidden: list[TermTarget] = []
        if rules.glossaries:
            self.terms, self._forbidden = occurrences(
                rules.glossaries, self.tokens, rules.source_lang, rules.target_lang
            )
            self.terms = [
                each for each in self.terms if not self._is_in_literal(*self.span_of(each.start, each.end))
            ]
        self.wanted = Counter(each.targets for each in self.terms)
        """How often one of each set of alternatives must stand."""
        self.forbids = bool(self._forbidden) or any(each.forbids for each in rules.glossaries)

    @cached_property
    def without_terms(self) -> SentenceConstraints:
        return (
            SentenceConstraints(self.text, replace(self.rules, glossaries=()))
            if self.terms or self.forbids
            else self
        )

    def showing(self, unused: Collection[Alternatives]) -> SentenceConstraints:
        """The same constraints, for a model that must be shown the terms `unused`."""
        return SentenceConstraints(self.text, replace(self.rules, unused=unused))

    @cached_property
    def _literals(self) -> list[tuple[int, int]]:
        return find_literals(self.text)

    @cached_property
    def literals(self) -> list[tuple[int, int]]:
        """The spans to copy byte for byte. A term that covers one says how to translate it."""
        terms = [self.span_of(each.start, each.end) for each in self.terms]
        return [
            span
            for span in self._literals
            if not any(start < span[1] and span[0] < end for start, end in terms)
        ]

    def _is_in_literal(self, start: int, end: int) -> bool:
        return any(
            first <= start and end <= last and last - first > end - start for first, last in self._literals
        )

    @cached_property
    def tokens(self) -> list[str]:
        return tokenize(self.text)

    @cached_property
    def starts(self) -> list[int]:
        """Where each token starts in the text."""
        starts, end = [], 0
        for token in map(bare, self.tokens):
            starts.append(max(end, self.text.find(token, end)))
            end = starts[-1] + len(token)
        return starts

    def span_of(self, start: int, end: int) -> tuple[int, int]:
        """The place in the text of these tokens, without a hyphen before them."""
        first = self.starts[start]
        return first + (self.text[first] == "-"), self.starts[end - 1] + len(bare(self.tokens[end - 1]))

    @property
    def has_words(self) -> bool:
        """Whether there is anything to translate. If not, a model would make something up."""
        return any(kind_of(token) in (Kind.WORD, Kind.NAME) for token in self.tokens) or bool(self.terms)

    @property
    def is_copied(self) -> bool:
        """Whether it is only signs, or one literal such as the pattern of a date."""
        return not any(each.isalnum() or each in "\"'" for each in self.text) or self.literals == [
            (0, len(self.text))
        ]

    def is_satisfied_by(self, translation: str) -> bool:
        return (
            keeps_codes(self.codes, find_codes(translation, self.rules.syntax))
            and not self.has_strays(translation)
            and not ((self.terms or self.forbids) and self.broken(translation))
        )

    def has_strays(self, translation: str) -> bool:
        return any(translation.count(each) > self.text.count(each) for each in self.rules.syntax)

    def missing(self, words: Sequence[str]) -> dict[Alternatives, int]:
        """How often each set of alternatives is still wanted."""
        counts = (
            (targets, count - len({at for each in targets for at in each.places(words)}))
            for targets, count in self.wanted.items()
        )
        return {targets: count for targets, count in counts if count > 0}

    def forbidden(self, words: Sequence[str]) -> list[Term]:
        """The forbidden terms among `words`, unless they stand within a longer one that is required."""
        if not self.forbids:
            return []
        required = [each for targets in self.wanted for each in targets]
        return [
            each.term
            for each in self._suspects(words)
            if set(each.places(words)).difference(
                *(
                    other.covered(words)
                    for other in required
                    if len(other.term.target) >= len(each.term.target)
                )
            )
        ]

    def avoided(self, draft: str) -> tuple[str, ...]:
        """How the forbidden words of a draft start. A model that may not finish one would misspell it."""
        words = words_of(draft)
        others = [each.lower() for each in words if not self.forbidden([each])]
        others += [each.term.target.lower() for targets in self.wanted for each in targets]
        starts = (each.target.lower()[:_START] for each in self.forbidden(words) if each.target.isalpha())
        return tuple(start for start in starts if not any(each.startswith(start) for each in others))

    def _suspects(self, words: Sequence[str]) -> Iterable[TermTarget]:
        everywhere = (each.suspects(words, self.rules.target_lang) for each in self.rules.glossaries)
        return dict.fromkeys(chain(self._forbidden, *everywhere))

    def broken(self, translation: str) -> list[Term]:
        words = words_of(translation)
        return [targets[0].term for targets in self.missing(words)] + self.forbidden(words)

    def applied(self, translation: str) -> list[Term]:
        words = words_of(translation) if self.wanted else []
        return [each.term for targets in self.wanted for each in targets if each.places(words)]
