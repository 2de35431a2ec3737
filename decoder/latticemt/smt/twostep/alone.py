"""Each step alone, writing or reading the middle language."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from latticemt.lattice.arrays import EMPTY, Acceptor
from latticemt.lattice.phrases import phrases
from latticemt.lattice.words import in_whole_words
from latticemt.smt import decoder
from latticemt.smt.corpus import WordIds
from latticemt.smt.graphs import Decoded, worded
from latticemt.smt.twostep import features
from latticemt.smt.twostep.analyses import Labeller
from latticemt.smt.twostep.decoder import POPS
from latticemt.smt.twostep.middle import JOINER, Middle, is_inflected, middle_of
from latticemt.smt.twostep.model import TwoStepModel, TwoStepSentence
from latticemt.smt.twostep.second import PRUNE, Inflection, middle_word
from latticemt.text.labelled import Labelled
from latticemt.text.spacing import START, Spacer
from latticemt.text.tagsets import modified
from latticemt.text.tokenizer import LEFT, RIGHT, bare, tokenize


def written(system: TwoStepModel, words: Sequence[Middle]) -> str:
    return " ".join(word.written("|" if system.design.middle == "factors" else "+") for word in words)


def usual_middle(system: TwoStepModel, token: str) -> Middle:
    """The middle word that a form most often had in training. An unknown form stands for itself."""
    forms = system.inflector.forms.ids
    form = forms.get(token) or (forms.get(token.lower()) if is_inflected(token) else 0)
    if not form:
        return Middle(token)
    return middle_word(system.target_words.words[system.inflector.model.form_middles[form]])


class Reducer:
    """A converter of sentences of the target language into the middle language."""

    def __init__(self, system: TwoStepModel) -> None:
        self._system, self._labeller = system, Labeller(system.languages[1])

    def __call__(self, sentence: Labelled) -> list[Middle]:
        system, tokens = self._system, tokenize(sentence.text)
        if not sentence.words and system.design.tag_set:
            words = [usual_middle(system, token) for token in tokens]
        else:
            tags, kept = system.design.tags, system.inflector.kept_forms.ids
            labels = zip(tokens, self._labeller(sentence, tokens), strict=True)
            words = [middle_of(token, word.lemma, modified(word.tag, tags), kept) for token, word in labels]
        pairs = zip(tokens, words, strict=True)
        return [word.with_capital() if bare(token)[0].isupper() else word for token, word in pairs]


def first_step(system: TwoStepModel, source: str) -> Acceptor:
    """What step two would be given for `source`, in written words. A lattice's are always joined."""
    if not tokenize(system.read(source).text):
        return EMPTY
    sentence = system.sentence(source)
    decoded = sentence.decoder(sentence.prepare())(system.weights, decoder.POPS)
    lattice = worded(
        sentence.middle(decoded),
        lambda option: sentence.phrase(decoded.tokens[option]),
        sentence.middle_opening,
        lambda phrase, _: " ".join(middle_word(word).written("+") for word in phrase),
    )
    return replace(lattice, escaped=True, plain=True)


def string_of(line: str) -> Acceptor:
    return Acceptor.from_arcs([(0, 1, line, 0.0)], [1])


def _spaced(
    lattice: Acceptor, arcs: list[list[Middle]], spacer: Spacer
) -> tuple[Acceptor, list[list[Middle]]]:
    """Give marks to words that have none, by the rules of the language. A state splits where those differ."""
    states, rows, words, finals = {(0, START): 0}, [], list[list[Middle]](), {}
    for state, spacing in (waiting := [(0, START)]):
        own = states[state, spacing]
        if lattice.finals[state] > -np.inf:
            finals[own] = float(lattice.finals[state])
        for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
            after, phrase = spacing, []
            for word in arcs[arc]:
                was_opener = after.after == "join"
                joined, text, after = spacer.step(after, word.word)
                marks = LEFT * (joined and not was_opener), RIGHT * (after.after == "join")
                phrase.append(word._replace(word=marks[0] + text + marks[1]))
            if (place := (int(lattice.targets[arc]), after)) not in states:
                states[place] = len(states)
                waiting.append(place)
            rows.append((own, states[place], str(len(words)), float(lattice.scores[arc])))
            words.append(phrase)
    split = Acceptor.from_arcs(rows, finals)
    return split, [words[int(number)] for number in phrases(split)]


def second_decoder(
    system: TwoStepModel, lattice: Acceptor, sentence: TwoStepSentence | None = None, source: str = ""
) -> tuple[Inflection, Callable[[NDArray[np.float32], int], Decoded]]:
    """Step two for a lattice of written words. If it has no joiner, the language's rules space them."""
    texts = phrases(lattice)
    known = {word: Middle.read(word) for text in set(texts) for word in text.split(" ") if word}
    arcs = [[known[word] for word in text.split(" ") if word] for text in texts]
    if JOINER.encode() not in lattice.text:
        lattice, arcs = _spaced(lattice, arcs, Spacer(system.languages[1], source))
    distinct, inflection = WordIds([""]), Inflection(system.inflector)
    numbers = np.array([distinct.add(word.joined) - 1 for arc in arcs for word in arc], np.int64)
    bounds = np.cumsum([0, *map(len, arcs)])
    words = [(Middle.of(word), 0) for word in distinct.words[1:]]
    evidence = sentence.evidence(inflection) if sentence else ()
    spans = np.stack([bounds[:-1], bounds[1:]], 1)
    return inflection, inflection.decoder(lattice, spans, numbers, words, *evidence)


def second_step(
    system: TwoStepModel, middle: Acceptor | str, source: str = "", arc_weight: float | None = None
) -> Acceptor:
    """The forms for a lattice or a string of written words. Their `source` helps to choose them."""
    lattice = string_of(middle) if isinstance(middle, str) else middle
    if lattice.is_empty:
        return EMPTY
    text = system.read(source).text
    sentence = system.sentence(source) if tokenize(text) else None
    is_bare_string = isinstance(middle, str) and not sentence
    weights = (system.string_weights if is_bare_string else system.second_weights).copy()
    if arc_weight is not None:
        weights[features.INPUT] = arc_weight
    inflection, decode = second_decoder(system, lattice, sentence, text)
    opening = sentence.opening if sentence else lambda phrase: [phrase[0].removeprefix(LEFT), *phrase[1:]]
    return in_whole_words(inflection.spelled(decode(weights, POPS), opening), PRUNE)
