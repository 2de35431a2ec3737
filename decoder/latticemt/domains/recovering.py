"""The pairs of a domain that keeps no text, as those of version 0.1.0 do not.

Its index has the words of each source in small letters, and placeholders and numbers only by their kind.
Its exact matches have each translation whole, and a hash of each source, which confirms a guess.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from latticemt.domains.memory import Memory
from latticemt.domains.texts import GUESSED
from latticemt.formats.memories.entries import Pair
from latticemt.smt import ngrams
from latticemt.smt.model import SmtModel
from latticemt.text.casing import capitalized
from latticemt.text.tokenizer import FIRST_WORD, LEFT, MARKS, RIGHT, Kind, bare, kind_of, spell, tokenize

_EXAMPLES = ("", "%s", "%d", "<br/>", "x_y", "XY", "1", "2", "2.5", "2,000", "2,5", "0")
"""A token of each kind that is copied."""
_MOST_GUESSES = 8


def _tokens(system: SmtModel, sentence: int, copies: Sequence[str] = ()) -> tuple[list[str], list[str]]:
    """Both sides of a sentence. `copies` are the target's tokens, if they are known."""
    index, (forms, translations) = system.index, system.translations()
    olds, news = system.source_places(sentence), system.target_places(sentence)
    ids = translations[news.start : news.stop].tolist()
    target = list(copies) or [forms[each] if each >= FIRST_WORD else _EXAMPLES[each] for each in ids]
    source = []
    for place, word in zip(olds, index.source[olds.start : olds.stop].tolist(), strict=True):
        link = index.source_last.item(place) - news.start
        if word >= FIRST_WORD:
            source.append(system.plain_source(system.source_words.words[word]))
        elif link >= 0 and ids[link] == word:
            source.append(target[link])
        else:
            source.append(_EXAMPLES[word])
    return source, target


def _text(tokens: Sequence[str]) -> str:
    return spell(tokens).replace(LEFT, "").replace(RIGHT, "").strip()


def _casings(source: Sequence[str], target: Sequence[str]) -> Iterator[str]:
    """The likely spellings of a source, the likeliest first."""
    names = {bare(each).lower(): bare(each) for each in target[1:]}
    named = [each.replace(bare(each), names.get(bare(each), bare(each))) for each in source]
    opened = [
        capitalized(each) if before.strip(MARKS) in ".!?" or each == "i" else each
        for before, each in pairwise([".", *source])
    ]
    titled = [capitalized(each) if len(each) > 3 or not at else each for at, each in enumerate(source)]
    for tokens in (source, opened, titled, map(capitalized, source), named, [opened[0], *named[1:]]):
        yield _text(list(tokens))
    yield _text(source).upper()


def spelled_pair(system: SmtModel, memory: Memory, sentence: int) -> tuple[str, str]:
    """A sentence of the index: as it was stored, or else with examples for its placeholders and numbers."""
    source, target = _tokens(system, sentence)
    for text in _casings(source, target):
        if stored := memory.translation(text):
            return text, stored
    return _text(source), _text(target)


def outline(tokens: Sequence[str]) -> tuple[str, ...]:
    """What an index has of a text: its words, in small letters."""
    return tuple(each.lower() for each in tokens if kind_of(each) >= Kind.WORD)


def recovered_pairs(system: SmtModel, memory: Memory) -> list[Pair]:
    """A pair for each sentence of the index. Those that no hash confirms have the rank `GUESSED`."""
    stored: defaultdict[tuple[int, tuple[str, ...]], list[tuple[str, list[str]]]] = defaultdict(list)
    for text in dict.fromkeys(memory.texts()):
        tokens = tokenize(text)
        stored[len(tokens), outline(tokens)].append((text, tokens))
    pairs: list[Pair] = []
    for sentence in range(system.size):
        source, target = _tokens(system, sentence)
        guesses, confirmed = list[Pair](), list[Pair]()
        for text, tokens in stored.get((len(target), outline(target)), [])[:_MOST_GUESSES]:
            sources = list(_casings(*_tokens(system, sentence, tokens)))
            guesses.append(Pair(sources[0], text, GUESSED, ""))
            confirmed += (Pair(each, text, 0, "") for each in sources if memory.translation(each) == text)
        pairs += confirmed or guesses[:1] or [Pair(_text(source), _text(target), GUESSED, "")]
    return list(dict.fromkeys(pairs))


def had_monolingual(system: SmtModel) -> bool:
    """Whether the language model has learnt from more than the translations."""
    return bool(
        np.count_nonzero(ngrams.estimate(system.index.target)["key"])
        != np.count_nonzero(system.index.ngrams["key"])
    )
