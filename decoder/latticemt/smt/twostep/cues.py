"""Which of a lemma's forms the source asks for: a log-linear model over the source word's context."""

import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.jit import exact, leaf
from latticemt.smt.hashing import Ids, Keys, mix
from latticemt.smt.twostep.inflections import Inflections
from latticemt.text.tokenizer import bare

CUES = 10
_ROUNDS, _RATE = 3, 0.15
_LEAST_BITS, _MOST_BITS = 10, 22


class SourceContext(NamedTuple):
    """Source sentences as word ids and shapes, with a boundary before the first and after each."""

    ids: Ids
    shapes: Ids


def shape_of(token: str) -> int:
    """A code for its last two letters. It is odd for a word with a capital."""
    text = bare(token)
    return zlib.crc32(text[-2:].encode(errors="replace")) >> 2 << 1 | text[0].isupper()


def shapes_of(sentences: Iterable[Iterable[str]]) -> Ids:
    shapes = (each for tokens in ([], *sentences) for each in (*map(shape_of, tokens), 0))
    return np.fromiter(shapes, np.int32)


@leaf
def cues_at(source: SourceContext, place: int, out: Keys) -> None:
    ids, shapes = source
    word, before, after, shape = ids[place], ids[place - 1], ids[place + 1], shapes[place] >> 1
    earlier, end = ids[place - 2] if before else 0, place
    while ids[end + 1]:
        end += 1
    first = end
    while ids[first - 1]:
        first -= 1
    out[0], out[1], out[2] = mix(0, word), mix(mix(1, word), before), mix(mix(2, word), after)
    out[3], out[4], out[5] = mix(3, before), mix(4, after), mix(mix(5, before), earlier)
    out[6] = mix(mix(6, shape), before == 0)
    out[7] = mix(mix(7, shape), shapes[place - 1] >> 1)
    out[8] = mix(mix(8, shapes[place + 1] >> 1), shape)
    out[9] = mix(mix(mix(9, shapes[end] if shapes[end] == _STOP else 0), shapes[first] & 1), before == 0)


_STOP = shape_of(".")


@leaf
def _slot(model: Inflections, cue: int, form: int, kind: int) -> int:
    trait = form if kind == 0 else model.form_endings[form] if kind == 1 else model.form_tags[form]
    return mix(cue + kind, trait) >> 20 & len(model.cue_weights) - 1  # type: ignore[no-any-return]


@leaf
def forms_of(model: Inflections, lemma: int, cues: Keys, entries: Keys, chances: NDArray[np.float64]) -> int:
    """Fill in the first entry of each of the lemma's forms, and its probability. Returns their number."""
    count, total = 0, 0.0
    for entry in range(model.entry_starts[lemma], model.entry_starts[lemma + 1]):
        if not count or model.entry_forms[entry] != model.entry_forms[entries[count - 1]]:
            if count == len(entries):
                break
            entries[count], chances[count], count = entry, 0, count + 1
        chances[count - 1] += model.entry_counts[entry]
    for at in range(count):
        score = 0.0
        for cue in cues[: len(cues) if count > 1 else 0]:
            for kind in range(3):
                score += model.cue_weights[_slot(model, cue, model.entry_forms[entries[at]], kind)]
        chances[at] *= np.exp(score)
        total += chances[at]
    for at in range(count):
        chances[at] /= total
    return count


def no_weights(examples: int) -> NDArray[np.float32]:
    return np.zeros(1 << min(max((16 * examples).bit_length(), _LEAST_BITS), _MOST_BITS), np.float32)


@exact
def learn(model: Inflections, source: SourceContext, places: Ids, lemmas: Ids, forms: Ids, most: int) -> None:
    """Set `model.cue_weights`, by AdaGrad, from links of `places` to `forms`. A lemma has `most` at most."""
    squares, cues = np.ones_like(model.cue_weights), np.empty(CUES, np.int64)
    entries, chances = np.empty(most, np.int64), np.empty(most)
    for _ in range(_ROUNDS):
        for link in range(len(places)):
            cues_at(source, np.int64(places[link]), cues)  # type: ignore[arg-type]
            for at in range(forms_of(model, np.int64(lemmas[link]), cues, entries, chances)):  # type: ignore[arg-type]
                form = model.entry_forms[entries[at]]
                gradient = (form == forms[link]) - chances[at]
                for cue in cues[: CUES if abs(gradient) > 0.01 else 0]:
                    for kind in range(3):
                        slot = _slot(model, cue, form, kind)
                        squares[slot] += gradient**2
                        model.cue_weights[slot] += _RATE * gradient / np.sqrt(squares[slot])
