"""Building a model from other pairs, with the weights that one already has."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from latticemt.smt import ngrams
from latticemt.smt.corpus import encode
from latticemt.smt.model import SmtModel
from latticemt.smt.training import Bitext, alignable, aligned_corpus, untuned

type Texts = tuple[str, str]


def empty_model(hierarchical: bool = False) -> SmtModel:
    """A model of no pairs, with the default weights."""
    corpus, none = encode([]), np.zeros(0, np.int32)
    bitext = Bitext(corpus, (none, none), (corpus.source.ids, corpus.target.ids))
    return untuned(bitext, ngrams.estimate(np.zeros(2, np.int32)), hierarchical)


def newest_last(
    pairs: Iterable[Texts], corrections: Sequence[Texts], languages: tuple[str, str]
) -> tuple[list[Texts], int]:
    """`pairs` and then `corrections`, each once; and how many sentences of an index the corrections make."""
    newest = dict.fromkeys(reversed(corrections))
    every = [*(each for each in pairs if each not in newest), *reversed(newest)]
    return every, sum(1 for _ in alignable(newest, languages))


def rebuilt(
    like: SmtModel,
    pairs: Iterable[Texts],
    corrections: Sequence[Texts],
    languages: tuple[str, str],
    monolingual: Iterable[str] = (),
) -> tuple[SmtModel, list[Texts]]:
    """A model of `pairs` and then `corrections`, the newest last; and the text of each of its sentences."""
    every, corrected = newest_last(pairs, corrections, languages)
    with ThreadPoolExecutor(1) as thread:
        data = aligned_corpus(every, languages, monolingual, thread, lambda _: None)
    system = data.system([], like.hierarchical) if data else empty_model(like.hierarchical)
    return replace(system, weights=like.weights, corrected=corrected), data.pairs if data else []
