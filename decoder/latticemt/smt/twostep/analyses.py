"""Labelled text as arrays, aligned by its lemmas. It serves every design of the middle language."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from latticemt.smt import alignment
from latticemt.smt.corpus import Side, WordIds, encode, stem_of
from latticemt.smt.hashing import Ids
from latticemt.smt.training import Bitext, alignable, numbering, stems_of
from latticemt.smt.twostep.cues import shapes_of
from latticemt.smt.twostep.middle import is_inflected, lemmatizer
from latticemt.text.labelled import Labelled, Word
from latticemt.text.tagsets import NO_TAG
from latticemt.text.tokenizer import FIRST_WORD, bare, tokenize
from latticemt_client.errors import LanguageError

Pair = tuple[Labelled, Labelled]


class Analysis(NamedTuple):
    """A form with its lemma and tag."""

    form: int
    lemma: str = ""
    tag: str = ""
    """Empty for a token that is not inflected."""


class AnalysedCorpus(NamedTuple):
    """An aligned corpus with its analyses: all that is learnt before a design or a seed is chosen."""

    pairs: list[tuple[str, str]]
    labelled: Mapping[tuple[str, str], Pair]
    """Of `pairs`, those that are no part of a longer one."""
    bitext: Bitext
    """Its target has forms."""
    analyses: list[Analysis]
    parallel: Ids
    more: Ids
    """The analysis at each place of the target side, and of the monolingual text."""
    source_tags: WordIds
    source_tag_ids: Ids
    source_shapes: Ids


class Labeller:
    """A giver of a lemma and a tag to each token. Raw text gets lemmas from simplemma, and no tags."""

    def __init__(self, language: str, needs_lemmas: bool = True) -> None:
        def lemmas() -> Callable[[str], str]:
            try:
                return lemmatizer(language)
            except LanguageError:
                if needs_lemmas:
                    raise
                return str

        self._lemmas = cache(lemmas)

    def __call__(self, sentence: Labelled, tokens: Sequence[str], part: str = "") -> Iterator[Word]:
        if sentence.words:
            return sentence.labels(map(bare, tokens), part)
        return (Word(form, self._lemmas()(form), NO_TAG) for form in map(bare, tokens))


def _by_lemmas(side: Side, stems: Ids, lemmas: Iterable[str]) -> tuple[Side, Ids]:
    """`side` with an id for each stem of a lemma, and their codes. `lemmas` has one for each token."""
    codes = stems[side.ids]
    found = np.fromiter(map(cache(stem_of), lemmas), np.int32)
    codes[side.ids >= FIRST_WORD] = found[side.ids[side.ids > 0] >= FIRST_WORD]
    distinct, ids = np.unique(codes, return_inverse=True)
    return side._replace(ids=ids.astype(np.int32)), distinct


def analysed_corpus(
    pairs: Iterable[Pair],
    languages: tuple[str, str],
    monolingual: Iterable[Labelled],
    threads: Executor,
    advance: Callable[[str], None],
) -> AnalysedCorpus | None:
    """Analyse and align `pairs`. Monolingual copies of targets are dropped, or none could be held out."""
    labelled = {(source.text, target.text): (source, target) for source, target in pairs}
    rows = list(alignable(labelled, languages))
    if not rows:
        return None
    corpus = encode([row[1:3] for row in rows])
    labellers = Labeller(languages[0], needs_lemmas=False), Labeller(languages[1])
    sources, targets = list[Word](), list[Word]()
    for side, words in enumerate((sources, targets)):
        for row in rows:
            words += labellers[side](labelled[row.whole][side], row[1 + side], row.texts[side])
    forms, numbers = corpus.target_words, {Analysis(kind): kind for kind in range(FIRST_WORD)}

    @cache
    def number(form: int, word: Word) -> int:
        is_word = form >= FIRST_WORD and is_inflected(forms.words[form])
        analysis = Analysis(form, word.lemma.lower(), word.tag) if is_word else Analysis(form)
        return numbers.setdefault(analysis, len(numbers))

    parallel, in_words = corpus.target.ids.copy(), corpus.target.ids > 0
    parallel[in_words] = list(map(number, parallel[in_words].tolist(), targets, strict=True))
    known = {text for row in rows for text in (row.texts[1], row.whole[1])}
    more = array("i")
    ids_of = numbering(corpus)
    for sentence in monolingual:
        if sentence.text.strip() not in known and (tokens := tokenize(sentence.text)):
            more.extend([*map(number, ids_of(tokens), labellers[1](sentence, tokens), strict=True), 0])

    stems = stems_of(corpus.source_words), stems_of(forms)
    (source, source_codes), (target, target_codes) = (
        _by_lemmas(side, codes, (word.lemma for word in words))
        for side, codes, words in zip(corpus[2:4], stems, (sources, targets), strict=True)
    )
    (step := partial(advance, "aligning words"))()
    links = alignment.align(source, target, (source_codes, target_codes), corpus.copies, threads, step)
    tags, tag_ids = WordIds([NO_TAG]), np.zeros_like(corpus.source.ids)
    tag_ids[corpus.source.ids > 0] = [tags.add(word.tag) for word in sources]
    return AnalysedCorpus(
        [row.texts for row in rows],
        {row.texts: labelled[row.texts] for row in rows if row.texts == row.whole},
        Bitext(corpus, links, (stems[0][corpus.source.ids], stems[1][corpus.target.ids])),
        list(numbers),
        parallel,
        np.array(more, np.int32),
        tags,
        tag_ids,
        shapes_of(row.source for row in rows),
    )
