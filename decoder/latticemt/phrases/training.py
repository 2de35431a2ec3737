"""From sentence pairs to a phrase-based system."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from latticemt.machine import usable_cores
from latticemt.phrases import alignment, features, index, ngrams, tuning
from latticemt.phrases.corpus import Corpus, Side, Tokens, encode, role_of, side_of, stem_of
from latticemt.phrases.hashing import Ids
from latticemt.phrases.system import MAX_TOKENS, Problem, System
from latticemt.phrases.tokens import FIRST_WORD, Kind, kind_of, tokenize
from latticemt.text.sentences import split_sentences

Progress: TypeAlias = Callable[[str, float], None]
"""Is told the stage, and the share of all work that is done."""

LONGEST_PAIR = 100
"""In tokens. A longer pair, or one far longer on one side, serves only as an exact match."""
_WIDEST_RATIO = 5
_HELD_OUT, _HELD_OUT_SHARE, _LEAST_TO_TUNE = 1000, 0.1, 100
_SENTENCE_WORDS = range(6, 36)
_STEPS = len(alignment.ROUNDS) + tuning.ROUNDS + 6


class Trained(NamedTuple):
    system: System
    aligned: int
    tuned_on: int
    tuning_bleu: float | None


def _alignable(
    pairs: Iterable[tuple[str, str]], languages: tuple[str, str]
) -> Iterator[tuple[tuple[str, str], Tokens, Tokens]]:
    """A long pair is taken sentence by sentence, if both sides have as many."""
    for pair in pairs:
        parts = [pair]
        if len(pair[0]) > 300:
            sources, targets = (
                split_sentences(text, language)[0] for text, language in zip(pair, languages, strict=True)
            )
            parts = list(zip(sources, targets, strict=True)) if len(sources) == len(targets) else parts
        for part in parts:
            source, target = map(tokenize, part)
            shorter, longer = sorted((len(source), len(target)))
            if shorter and longer <= min(LONGEST_PAIR, _WIDEST_RATIO * shorter + 2):
                yield part, source, target


def _to_hold_out(pairs: Sequence[tuple[str, str]], seed: int) -> list[int]:
    """Pairs of sentence length whose source stands only once, as a new sentence would."""
    counts = Counter(source.lower() for source, _ in pairs)
    fit = [
        at
        for at, (source, _) in enumerate(pairs)
        if counts[source.lower()] == 1 and len(source.split()) in _SENTENCE_WORDS and "\n" not in source
    ]
    count = min(len(fit), _HELD_OUT, int(_HELD_OUT_SHARE * len(pairs)))
    return sorted(random.Random(seed).sample(fit, count)) if count >= _LEAST_TO_TUNE else []


def _monolingual(corpus: Corpus, lines: Iterable[str]) -> Ids:
    words = corpus.target_words

    def number(token: str) -> int:
        kind = kind_of(token)
        if kind in (Kind.DECIMAL, Kind.GROUPED) and any(each in token for each in corpus.separators.values()):
            return Kind.CONVERTED
        return words.add(token) if kind >= FIRST_WORD else words.ids.get(token, int(kind))

    def numbers(tokens: list[str]) -> list[int]:
        first = (
            tokens[0].lower() if tokens[0] not in words.ids and tokens[0].lower() in words.ids else tokens[0]
        )
        return list(map(number, [first, *tokens[1:]]))

    return side_of(map(numbers, filter(None, map(tokenize, lines)))).ids[1:]


def _system(
    corpus: Corpus, links: tuple[Ids, Ids], stems: tuple[Ids, Ids], more: Ids, without: Sequence[int]
) -> System:
    sides, moves, masks = [], [], []
    for side in (corpus.source, corpus.target):
        kept = np.ones(len(side.starts), np.bool_)
        kept[np.array(without, np.intp) + 1] = False
        masks.append(kept.repeat(np.diff(side.starts, prepend=0)))
        moves.append((np.cumsum(masks[-1]) - 1).astype(np.int32))
        ids = side.ids[masks[-1]]
        sides.append(Side(ids, (np.flatnonzero(ids == 0) + 1).astype(np.int32)))
    stays = masks[0][links[0]]
    moved = moves[0][links[0][stays]], moves[1][links[1][stays]]
    source_roles, target_roles = (
        np.array([0] * FIRST_WORD + [role_of(word) for word in each.words[FIRST_WORD:]], np.uint8)
        for each in corpus[:2]
    )
    model = ngrams.estimate(np.concatenate([sides[1].ids, more]))
    built = index.build(
        sides[0],
        sides[1],
        moved,
        moves[0][corpus.copies[masks[1]]],
        stems,
        (source_roles, target_roles),
        model,
    )
    return System(built, corpus.source_words, corpus.target_words, corpus.separators, features.DEFAULT)


def train_system(
    pairs: Iterable[tuple[str, str]],
    languages: tuple[str, str],
    monolingual: Iterable[str] = (),
    tuning_pairs: Sequence[tuple[str, str]] = (),
    seed: int = 0,
    progress: Progress = lambda stage, share: None,
) -> Trained | None:
    """None if no pair can be aligned. Pairs that are held out for tuning are in the system all the same."""
    steps = iter(range(1, _STEPS + 1))

    def advance(stage: str) -> None:
        progress(stage, next(steps) / _STEPS)

    rows = list(_alignable(dict.fromkeys(pairs), languages))
    if not rows:
        return None
    texts, corpus = [row[0] for row in rows], encode([row[1:] for row in rows])
    del rows
    more = _monolingual(corpus, monolingual)
    source_stems, target_stems = (
        np.array([*range(FIRST_WORD), *map(stem_of, each.words[FIRST_WORD:])], np.int32)
        for each in corpus[:2]
    )
    stems = source_stems, target_stems
    advance("aligning words")
    with ThreadPoolExecutor(usable_cores()) as threads:
        links = alignment.align(
            corpus.source, corpus.target, stems, corpus.copies, threads, lambda: advance("aligning words")
        )
        held_out = [] if tuning_pairs else _to_hold_out(texts, seed)
        system = _system(corpus, links, stems, more, held_out)
        advance("tuning weights")
        chosen = [
            pair
            for pair in tuning_pairs or map(texts.__getitem__, held_out)
            if 0 < len(tokenize(pair[0])) <= MAX_TOKENS // 4
        ]
        chosen = random.Random(seed).sample(chosen, min(len(chosen), 2 * _HELD_OUT))
        examples = [tuning.Example(Problem(system, source), reference) for source, reference in chosen]
        weights, bleu = (
            tuning.tune(examples, threads, lambda: advance("tuning weights"))
            if examples
            else (system.weights, None)
        )
    del examples
    if held_out:
        del system
        system = _system(corpus, links, stems, more, [])
    return Trained(replace(system, weights=weights), len(texts), len(chosen), bleu)
