"""The path that comes closest to a reference."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.graph import Indices, Scores
from latticemt.lattice.phrases import phrases
from latticemt.text.escapes import unescape
from latticemt.text.spacing import GLUE, Spacer

_TOKEN = re.compile(r"\w+|[^\w\s]")
_BITS, _ORDER, _KEPT = 15, 4, 8
_WORD_COSTS = (0.0, 0.4, 1.0, 2.5)


@exact
def _closest(
    offsets: Indices,
    targets: Indices,
    finals: Scores,
    starts: Indices,
    tokens: Indices,
    reference: Indices,
    cost: float,
) -> list[int]:
    """The arcs of the path with the most matching n-grams, less `cost` for each token.

    A hypothesis is the end of its text that matches, and each state keeps its best few.
    """
    grams = {0}
    for end in range(len(reference)):
        gram = 0
        for order in range(min(_ORDER, end + 1)):
            gram |= reference[end - order] << _BITS * order
            grams.add(gram)
    gains = np.full((len(finals), _KEPT), -np.inf)
    ends, back = np.full((len(finals), _KEPT), -1), np.zeros((len(finals), _KEPT, 3), np.int32)
    gains[0, 0], ends[0, 0] = 0, 0
    best, last, last_place = -np.inf, 0, 0
    for state in range(len(finals)):
        for place in range(_KEPT):
            if gains[state, place] == -np.inf:
                continue
            if finals[state] > -np.inf and gains[state, place] > best:
                best, last, last_place = gains[state, place], state, place
            for arc in range(offsets[state], offsets[state + 1]):
                gain, gram, target = gains[state, place], ends[state, place], targets[arc]
                for token in tokens[starts[arc] : starts[arc + 1]]:
                    gram, matched = gram << _BITS | token if token else 0, 0
                    while gram >> _BITS * matched and (gram & (1 << _BITS * (matched + 1)) - 1) in grams:
                        matched += 1
                    gain += matched * (matched + 1) / 2 - cost
                    gram &= (1 << _BITS * min(matched, _ORDER - 1)) - 1
                slot = 0
                for other in range(_KEPT):
                    if ends[target, other] == gram:
                        slot = other
                        break
                    slot = other if gains[target, other] < gains[target, slot] else slot
                if gain > gains[target, slot]:
                    gains[target, slot], ends[target, slot] = gain, gram
                    back[target, slot, 0], back[target, slot, 1], back[target, slot, 2] = arc, state, place
    arcs = [0][:0]
    while last:
        arcs.append(int(back[last, last_place, 0]))
        last, last_place = back[last, last_place, 1], back[last, last_place, 2]
    return arcs[::-1]


def finisher(
    lattice: Acceptor, language: str, source: str, tokenized: bool
) -> Callable[[Sequence[str]], str]:
    """The call that makes a text of a path's words."""
    if lattice.glued:
        return lambda words: " ".join(words).replace(" " + GLUE, "")
    if tokenized or lattice.verbatim:
        return " ".join
    join = Spacer(language, source).join
    return (lambda words: join(map(unescape, words))) if lattice.escaped else join


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(unescape(text).replace("@-@", "-").replace(GLUE, ""))


def oracle(lattice: Acceptor, references: Sequence[str], finish: Callable[[Sequence[str]], str]) -> str:
    """A path of high BLEU, as text that `finish` makes of its words. The true best may be a little higher."""
    from sacrebleu import BLEU

    # No token is empty, and so no n-gram spans two references.
    wanted = [token for each in references for token in (*_tokens(each), "")][: (1 << _BITS) - 1]
    ids = {token: number for number, token in enumerate(wanted, 1)}

    @cache
    def encode(phrase: str) -> list[int]:
        return [ids.get(token, 0) for token in _tokens(phrase)]

    encoded = list(map(encode, phrases(lattice)))
    starts, tokens = np.cumsum([0, *map(len, encoded)]), np.fromiter(chain.from_iterable(encoded), np.int64)
    reference = np.array([ids[each] for each in wanted], np.int64)
    arrays = lattice.offsets, lattice.targets, lattice.finals, starts, tokens, reference
    paths = (_closest(*arrays, cost) for cost in _WORD_COSTS)
    texts = [
        finish(lattice.best_words()),
        *(finish([word for arc in arcs for word in lattice.words(arc)]) for arcs in paths),
    ]
    bleu = BLEU(effective_order=True)
    return max(dict.fromkeys(texts), key=lambda text: bleu.sentence_score(text, references).score)
