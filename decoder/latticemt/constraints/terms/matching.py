"""Finding a glossary's source terms in a sentence."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from latticemt.constraints.terms import english
from latticemt.constraints.terms.forms import Alternatives, TermTarget, folded, target_of
from latticemt.formats.glossaries.terms import FORBIDDEN, KEEP, MAX_TERMS, Term, conflicts
from latticemt.text.elision import is_infinitive
from latticemt.text.lemmas import bases, lemma_of
from latticemt.text.tokenizer import LEFT, Kind, bare, kind_of, spell, tokenize
from latticemt_client.errors import GuaranteeError, TooLargeError

_PLAIN = re.compile(r"[a-zA-Z][a-zA-Z\d]*(?: [a-zA-Z][a-zA-Z\d]*)*")
_MARKS = (Kind.PLACEHOLDER, Kind.COUNT, Kind.TAG)
_GRAM = 3
_QUOTES = set("\"'`“”‘’«»")


class Occurrence(NamedTuple):
    """A term in a sentence, with its alternative translations."""

    start: int
    end: int
    """In tokens."""
    targets: Alternatives


def _words(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The words of `tokens` with their places. A hyphen within a word counts as a space."""
    for place, token in enumerate(tokens):
        text = bare(token)
        if text != "-" or token == "-":
            yield place, text.removeprefix("-") if kind_of(token) == Kind.WORD else text


def _key(source: str) -> str:
    return (
        source if _PLAIN.fullmatch(source) else " ".join(word for _, word in _words(tokenize(source)))
    ).lower()


class Glossary:
    """Terms, checked and indexed. The work for a sentence does not grow with their number."""

    def __init__(self, terms: Sequence[Term]) -> None:
        if len(terms) > MAX_TERMS:
            raise TooLargeError(
                f"the glossary has {len(terms):,} terms, and the limit is {MAX_TERMS:,}; split it"
            )
        for places, message in conflicts(terms):
            raise GuaranteeError(
                f"the glossary, term {' and '.join(str(at + 1) for at in places)}: {message}"
            )
        self._terms: dict[str, list[Term]] = {}
        for term in terms:
            self._terms.setdefault(_key(term.source), []).append(term)
        self._everywhere = [each for each in self._terms.pop("", ()) if each.kind == FORBIDDEN]
        self._prefixes: set[str] = set()
        for key in self._terms:
            while (key := key.rpartition(" ")[0]) and key not in self._prefixes:
                self._prefixes.add(key)
        self._grams: dict[str, dict[str, list[TermTarget]]] = {}

    @property
    def forbids(self) -> bool:
        """Whether some words are forbidden in every sentence."""
        return bool(self._everywhere)

    def suspects(self, words: Sequence[str], language: str) -> Iterator[TermTarget]:
        """The terms that are forbidden everywhere, and whose stem may be in `words`."""
        if language not in self._grams:
            found: dict[str, list[TermTarget]] = {}
            for target in (target_of(each, language) for each in self._everywhere):
                for gram in {stem[:_GRAM] for stem in target.stems}:
                    found.setdefault(gram, []).append(target)
            self._grams[language] = found  # whole, as another thread may read it
        if grams := self._grams[language]:
            for word in map(folded, words):
                for gram in {word[at : at + _GRAM] for at in range(len(word))} | {word[:1], word[:2]}:
                    yield from grams.get(gram, ())

    def entries(self, words: Sequence[str], start: int, language: str) -> Iterator[tuple[int, list[Term]]]:
        """For each end of a term that starts here, its entries. An uninflected reading goes first."""
        keys = [""]
        for end in range(start + 1, len(words) + 1):
            keys = [f"{key} {base}".lstrip() for key in keys for base in bases(words[end - 1], language)]
            text = " ".join(words[start:end])
            fitting = (_fitting(self._terms[key], text) for key in keys if key in self._terms)
            if found := next(filter(None, fitting), None):
                yield end, found
            if not (keys := [key for key in keys if key in self._prefixes]):
                return


def _fitting(terms: Sequence[Term], text: str) -> list[Term]:
    """The entries whose letter case fits `text`: `IT` is not `it`.

    Termbases capitalize at will, so a first capital binds only a name that is kept.
    """

    def rank(term: Term) -> int:
        source = term.source
        if term.kind == KEEP and _key(text) not in (_key(source), _key(source) + "'s", _key(source) + "s"):
            return 0
        if any(map(str.isupper, source[1:])) and not source.istitle():
            return 3 * (re.sub(r"\W", "", text)[:2] == re.sub(r"\W", "", source)[:2] and not text.islower())
        return 2 if source[0].isupper() == text[0].isupper() else int(term.kind != KEEP or source.islower())

    ranks = list(map(rank, terms))
    best = max((rank for rank, term in zip(ranks, terms, strict=True) if term.kind != FORBIDDEN), default=0)
    return [
        term
        for rank, term in zip(ranks, terms, strict=True)
        if rank and (rank == best or term.kind == FORBIDDEN)
    ]


def _for_use(terms: Sequence[Term], words: Sequence[str], at: int, language: str) -> Iterator[Term]:
    """The entries that fit the use of an English word. A capitalized one is no verb, unless its target is."""
    for term in terms:
        small = term.target.lower()
        if term.kind in (FORBIDDEN, KEEP) or not term.source.istitle():
            yield term
        elif english.misses_name(words, at, term):
            continue
        elif language not in ("de", "fr") or not english.is_verb(words, at, term.source):
            yield term
        elif language == "fr":
            yield from [term if term.kind else term._replace(target=small)] * is_infinitive(
                small.partition(" ")[0]
            )
        elif term.target.rpartition(" ")[2].islower():
            yield term
        elif small.endswith(("en", "ern", "eln")) and lemma_of(small, "de") == small:
            yield term if term.kind else term._replace(target=small)


def _names(tokens: Sequence[str]) -> list[range]:
    """What a program reads, and a term is no part of: `"log-level"`, `show-line-number-bar`, `DROP TABLE`."""
    shapes = "".join(
        "-"
        if token.startswith(LEFT + "-")
        else "q"
        if bare(token) in _QUOTES
        else "A"
        if len(token) > 1 and token.isupper()
        else "a"
        if token.islower()
        else "."
        for token in tokens
    )
    found = re.finditer(r"(?<=q)a(?:-a?)+(?=q)|a(?:-a?){3,}" + r"|AA+" * ("a" in shapes), shapes)
    return [range(*each.span()) for each in found]


def occurrences(
    glossaries: Sequence[Glossary], tokens: Sequence[str], source_lang: str, target_lang: str
) -> tuple[list[Occurrence], list[TermTarget]]:
    """The terms that are required, where the longest wins; and those that are forbidden."""
    places, words = zip(*found, strict=True) if (found := list(_words(tokens))) else ((), ())
    matches = [
        (start - end, number, start, entries)
        for start in range(len(words))
        for number, glossary in enumerate(glossaries)
        for end, entries in glossary.entries(words, start, source_lang)
    ]
    taken = {place for place, token in enumerate(tokens) if kind_of(token) in _MARKS}
    names = _names(tokens) if matches else []
    required, forbidden = list[Occurrence](), list[TermTarget]()
    banned: dict[range, set[str]] = {}
    for shortness, _, start, entries in sorted(matches, key=lambda each: each[:3]):
        span = range(places[start], places[start - shortness - 1] + 1)
        if not taken.isdisjoint(span) or any(
            span.start in each and span[-1] in each and span != each for each in names
        ):
            continue
        if shortness == -1 and source_lang in ("en", ""):
            entries = list(_for_use(entries, words, start, target_lang))
        forbidden += (target_of(each, target_lang) for each in entries if each.kind == FORBIDDEN)
        banned.setdefault(span, set()).update(each.target for each in entries if each.kind == FORBIDDEN)
        written = re.sub(r"^-|['’]s$", "", bare(spell(tokens[span.start : span.stop])).strip())
        targets = tuple(
            target_of(each._replace(target=written) if each.kind == KEEP else each, target_lang)
            for each in dict.fromkeys(entries)
            if each.kind != FORBIDDEN and each.target not in banned[span]
        )
        if targets:
            required.append(Occurrence(span.start, span.stop, targets))
            taken.update(span)
    return sorted(required, key=lambda each: each.start), forbidden
