"""Training a statistical model from sentence pairs."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np

from latticemt.machine import usable_cores
from latticemt.smt import alignment, features, index, ngrams, reordering, tuning
from latticemt.smt.corpus import Corpus, Side, Tokens, WordIds, encode, role_of, side_of, stem_of
from latticemt.smt.hashing import Ids, Table
from latticemt.smt.model import SmtModel
from latticemt.smt.sentence import MAX_TOKENS, SmtSentence
from latticemt.text.sentences import split_sentences
from latticemt.text.tokenizer import FIRST_WORD, Kind, kind_of, tokenize

type Progress = Callable[[str, float], None]
"""Is told the stage, and the share of all work that is done."""

type Measure = Callable[[Iterable[tuple[SmtSentence, str, str]], Executor], None]
"""Is given the pairs that were tuned on, as the tuned model reads them before it has learnt them."""

LONGEST_PAIR = 100
"""In tokens. A longer pair, or one far longer on one side, serves only as an exact match."""
LONG_SOURCE = 300
"""In characters."""
_WIDEST_RATIO = 5
_HELD_OUT, _HELD_OUT_SHARE, _LEAST_TO_TUNE = 1000, 0.1, 100
_SENTENCE_WORDS = range(6, 36)
STEPS = len(alignment.ROUNDS) + tuning.ROUNDS + 6


class Trained(NamedTuple):
    """A trained model, with the numbers of pairs that it learnt and was tuned on."""

    system: SmtModel
    aligned: int
    tuned_on: int
    sentences: Sequence[tuple[str, str]] = ()
    """The text of each sentence of its index."""


class TokenizedPair(NamedTuple):
    """A pair that can be aligned."""

    texts: tuple[str, str]
    source: Tokens
    target: Tokens
    whole: tuple[str, str]
    """The pair that it is a part of, or is."""


class Bitext(NamedTuple):
    """A corpus with its links, as places in each side, and a code for the stem at each place."""

    corpus: Corpus
    links: tuple[Ids, Ids]
    stems: tuple[Ids, Ids]


def stepper(progress: Progress, steps: int) -> Callable[[str], None]:
    """The function to call with the stage after each of about `steps` steps."""
    done = count(1)
    return lambda stage: progress(stage, min(next(done) / steps, 0.97))


def sentence_pairs(pair: tuple[str, str], languages: tuple[str, str]) -> list[tuple[str, str]]:
    """`pair` sentence by sentence, if both sides have as many; otherwise whole."""
    sources, targets = (split_sentences(*each)[0] for each in zip(pair, languages, strict=True))
    return list(zip(sources, targets, strict=True)) if len(sources) == len(targets) else [pair]


def alignable(pairs: Iterable[tuple[str, str]], languages: tuple[str, str]) -> Iterator[TokenizedPair]:
    """The pairs that can be aligned. A long one is taken sentence by sentence, if both sides have as many."""
    for pair in dict.fromkeys(pairs):
        for part in sentence_pairs(pair, languages) if len(pair[0]) > LONG_SOURCE else [pair]:
            source, target = map(tokenize, part)
            shorter, longer = sorted((len(source), len(target)))
            if shorter and longer <= min(LONGEST_PAIR, _WIDEST_RATIO * shorter + 2):
                yield TokenizedPair(part, source, target, pair)


def with_unique_source(pairs: Sequence[tuple[str, str]]) -> list[int]:
    """The places of the pairs whose source stands only once, as a new one would."""
    counts = Counter(source.lower() for source, _ in pairs)
    return [at for at, (source, _) in enumerate(pairs) if counts[source.lower()] == 1]


def is_of_sentence_length(source: str) -> bool:
    return len(source.split()) in _SENTENCE_WORDS and "\n" not in source


def _to_hold_out(pairs: Sequence[tuple[str, str]], seed: int) -> list[int]:
    fit = [at for at in with_unique_source(pairs) if is_of_sentence_length(pairs[at][0])]
    wanted = min(len(fit), _HELD_OUT, int(_HELD_OUT_SHARE * len(pairs)))
    return sorted(random.Random(seed).sample(fit, wanted)) if wanted >= _LEAST_TO_TUNE else []


def choose_tuning(
    pairs: Sequence[tuple[str, str]], given: Sequence[tuple[str, str]], seed: int
) -> tuple[list[int], list[tuple[str, str]]]:
    """Which of `pairs` to hold out, and the pairs to tune on: those, unless others are `given`."""
    held_out = [] if given else _to_hold_out(pairs, seed)
    chosen = [
        pair
        for pair in given or map(pairs.__getitem__, held_out)
        if 0 < len(tokenize(pair[0])) <= MAX_TOKENS // 4
    ]
    return held_out, random.Random(seed).sample(chosen, min(len(chosen), 2 * _HELD_OUT))


def numbering(corpus: Corpus) -> Callable[[Tokens], list[int]]:
    """The function that gives the ids of a monolingual sentence. New words join the corpus's vocabulary."""
    words = corpus.target_words

    def number(token: str) -> int:
        kind = kind_of(token)
        if kind in (Kind.DECIMAL, Kind.GROUPED) and any(each in token for each in corpus.separators.values()):
            return Kind.CONVERTED
        return words.add(token) if kind >= FIRST_WORD else words.ids.get(token, int(kind))

    def numbers(tokens: Tokens) -> list[int]:
        first = (
            tokens[0].lower() if tokens[0] not in words.ids and tokens[0].lower() in words.ids else tokens[0]
        )
        return list(map(number, [first, *tokens[1:]]))

    return numbers


def stems_of(words: WordIds) -> Ids:
    return np.array([*range(FIRST_WORD), *map(stem_of, words.words[FIRST_WORD:])], np.int32)


def cut(bitext: Bitext, without: Sequence[int]) -> Bitext:
    """`bitext` without some of its sentences."""
    corpus, links, stems = bitext
    masks = corpus.source.without(without), corpus.target.without(without)
    moves = [(np.cumsum(mask) - 1).astype(np.int32) for mask in masks]
    stays = masks[0][links[0]]
    smaller = corpus._replace(
        source=Side.of(corpus.source.ids[masks[0]]),
        target=Side.of(corpus.target.ids[masks[1]]),
        copies=moves[0][corpus.copies[masks[1]]],
    )
    moved = moves[0][links[0][stays]], moves[1][links[1][stays]]
    return Bitext(smaller, moved, (stems[0][masks[0]], stems[1][masks[1]]))


def untuned(bitext: Bitext, model: Table, hierarchical: bool) -> SmtModel:
    corpus, links, stems = bitext
    sources, targets = (
        np.array([0] * FIRST_WORD + [role_of(word) for word in each.words[FIRST_WORD:]], np.uint8)
        for each in corpus[:2]
    )
    built = index.build(corpus.source, corpus.target, links, corpus.copies, stems, (sources, targets), model)
    system = SmtModel(built, *corpus[:2], corpus.separators, features.PHRASAL.default)
    return (
        replace(system, hierarchical=True) if hierarchical else replace(system, order=reordering.learn(built))
    )


def example(
    sentence: SmtSentence, reference: Tokens, word: Callable[[int], str] | None = None
) -> tuning.Example:
    """A sentence to tune on. `word` spells the tokens that are compared with `reference`."""
    decode = sentence.decoder(sentence.prepare())
    return tuning.Example(
        lambda weights: decode(weights, tuning.POPS), word or sentence.word, sentence.opening, reference
    )


class AlignedCorpus(NamedTuple):
    """The word-aligned training data: all that is learnt before a seed or a decoder is chosen."""

    pairs: list[tuple[str, str]]
    bitext: Bitext
    more: Ids
    """The monolingual text."""

    def system(self, without: Sequence[int], hierarchical: bool) -> SmtModel:
        bitext = cut(self.bitext, without)
        model = ngrams.estimate(np.concatenate([bitext.corpus.target.ids, self.more]))
        return untuned(bitext, model, hierarchical)


def aligned_corpus(
    pairs: Iterable[tuple[str, str]],
    languages: tuple[str, str],
    monolingual: Iterable[str],
    threads: Executor,
    advance: Callable[[str], None],
) -> AlignedCorpus | None:
    """The aligned data. Monolingual lines among the translations are left out, or none could be held out."""
    rows = list(alignable(pairs, languages))
    if not rows:
        return None
    texts, corpus = [row.texts for row in rows], encode([row[1:3] for row in rows])
    known = {text for row in rows for text in (row.texts[1], row.whole[1])}
    del rows
    lines = (line for line in monolingual if line.strip() not in known)
    more = side_of(map(numbering(corpus), filter(None, map(tokenize, lines)))).ids[1:]
    stems = stems_of(corpus.source_words), stems_of(corpus.target_words)
    (step := partial(advance, "aligning words"))()
    links = alignment.align(corpus.source, corpus.target, stems, corpus.copies, threads, step)
    at_places = stems[0][corpus.source.ids], stems[1][corpus.target.ids]
    return AlignedCorpus(texts, Bitext(corpus, links, at_places), more)


def tuned(
    data: AlignedCorpus,
    tuning_pairs: Sequence[tuple[str, str]],
    seed: int,
    hierarchical: bool,
    threads: Executor,
    advance: Callable[[str], None],
    measure: Measure | None = None,
) -> Trained:
    """A model with tuned weights. Pairs that are held out for tuning are in it all the same."""
    held_out, chosen = choose_tuning(data.pairs, tuning_pairs, seed)
    system = data.system(held_out, hierarchical)
    (step := partial(advance, "tuning weights"))()
    examples = [example(system.sentence(source), tokenize(reference)) for source, reference in chosen]
    weights = tuning.tune(examples, features.PHRASAL, threads, step)
    del examples
    if measure and chosen:
        system = replace(system, weights=weights)
        measure(((system.sentence(source), source, reference) for source, reference in chosen), threads)
    if held_out:
        del system
        system = data.system([], hierarchical)
    return Trained(replace(system, weights=weights), len(data.pairs), len(chosen), data.pairs)


def train_system(
    pairs: Iterable[tuple[str, str]],
    languages: tuple[str, str],
    monolingual: Iterable[str] = (),
    tuning_pairs: Sequence[tuple[str, str]] = (),
    seed: int = 0,
    progress: Progress = lambda stage, share: None,
    hierarchical: bool = False,
    measure: Measure | None = None,
) -> Trained | None:
    """A tuned model; None if no pair can be aligned."""
    advance = stepper(progress, STEPS)
    with ThreadPoolExecutor(usable_cores()) as threads:
        data = aligned_corpus(pairs, languages, monolingual, threads, advance)
        return tuned(data, tuning_pairs, seed, hierarchical, threads, advance, measure) if data else None
