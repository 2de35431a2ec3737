"""Training and tuning a two-step model on labelled pairs."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from latticemt.machine import usable_cores
from latticemt.smt import decoder, tuning
from latticemt.smt.features import PHRASAL
from latticemt.smt.graphs import Decoded
from latticemt.smt.training import STEPS, Measure, Progress, Trained, choose_tuning, stepper
from latticemt.smt.twostep import alone, features
from latticemt.smt.twostep.analyses import AnalysedCorpus, Pair, analysed_corpus
from latticemt.smt.twostep.building import Builder
from latticemt.smt.twostep.design import TwoStep
from latticemt.smt.twostep.model import TwoStepModel, TwoStepSentence
from latticemt.smt.twostep.second import middle_word
from latticemt.text.labelled import Labelled
from latticemt.text.tokenizer import tokenize

_POPS = 100
_ROUNDS = 2
"""Of tuning step two."""


def tuning_set(data: AnalysedCorpus, given: Sequence[Pair], seed: int) -> tuple[list[int], list[Pair]]:
    """Which pairs to hold out, and the pairs to tune on."""
    own = {(source.text, target.text): (source, target) for source, target in given}
    held_out, chosen = choose_tuning(data.pairs, list(own), seed)
    labelled = own or data.labelled
    return held_out, [labelled[pair] for pair in chosen if pair in labelled]


class Tuner:
    """The tuner of the steps of `system`, which has not learnt `pairs`."""

    def __init__(
        self, system: TwoStepModel, pairs: Sequence[Pair], threads: Executor, advance: Callable[[], None]
    ) -> None:
        self._system, self._pairs = system, pairs
        self._tune = partial(tuning.tune, threads=threads, advance=advance)
        self._threads = threads
        self._sentences = [TwoStepSentence(system, source) for source, _ in pairs]
        self._decoders = [sentence.decoder(sentence.prepare()) for sentence in self._sentences]
        self._references = [tokenize(target.text) for _, target in pairs]

    def first_step(self) -> NDArray[np.float32]:
        """Step one's weights, for the BLEU of lemmas: tags are too often wrong to be scored."""

        def example(
            sentence: TwoStepSentence, decode: Callable[..., Decoded], reference: list[str]
        ) -> tuning.Example:
            return tuning.Example(
                lambda weights: decode(weights, tuning.POPS),
                lambda token: middle_word(sentence.word(token)).word.lower(),
                list,
                [alone.usual_middle(self._system, token).word.lower() for token in reference],
            )

        examples = map(example, self._sentences, self._decoders, self._references, strict=True)
        return self._tune(list(examples), PHRASAL)

    def on_strings(self) -> NDArray[np.float32]:
        """Step two's weights for inflecting the references' own lemmas and tags."""
        system, reduce = self._system, alone.Reducer(self._system)

        def example(target: Labelled, reference: list[str]) -> tuning.Example:
            lattice = alone.string_of(alone.written(system, reduce(target)))
            inflection, decode = alone.second_decoder(system, lattice)
            return tuning.Example(
                lambda weights: decode(weights, _POPS // 2), inflection.word, list, reference
            )

        pairs = zip(self._pairs, self._references, strict=True)
        examples = [example(target, tokens) for (_, target), tokens in pairs if tokens]
        return self._tune(examples, features.ON_STRINGS, rounds=_ROUNDS)

    def second_step(self, weights: NDArray[np.float32]) -> NDArray[np.float32]:
        """Step two's weights for what step one gives with `weights`."""

        def example(
            sentence: TwoStepSentence, first: Callable[..., Decoded], reference: list[str]
        ) -> tuning.Example:
            inflection, decode = sentence.second_step(first(weights, decoder.POPS))
            return tuning.Example(
                lambda own: decode(own, _POPS), inflection.word, sentence.opening, reference
            )

        examples = list(self._threads.map(example, self._sentences, self._decoders, self._references))
        return self._tune(examples, features.AFTER_STEP_ONE, rounds=_ROUNDS)


def with_arc_weight(weights: NDArray[np.float32], arc_weight: float) -> NDArray[np.float32]:
    return np.where(np.arange(len(weights)) == features.INPUT, np.float32(arc_weight), weights)


def tuned(
    data: AnalysedCorpus,
    design: TwoStep,
    languages: tuple[str, str],
    tuning_pairs: Sequence[Pair],
    seed: int,
    hierarchical: bool,
    threads: Executor,
    advance: Callable[[str], None],
    measure: Measure | None = None,
) -> Trained:
    """A tuned model. Pairs that are held out for tuning are in it all the same."""
    (held_out, pairs) = tuning_set(data, tuning_pairs, seed)
    builder = Builder(data, design, languages)
    system = builder.system(held_out, hierarchical)
    (step := partial(advance, "tuning weights"))()
    tuner = Tuner(system, pairs, threads, step)
    weights, strings = tuner.first_step(), tuner.on_strings()
    if design.arc_weight is None:
        second = tuner.second_step(weights)
    else:
        second = with_arc_weight(strings, design.arc_weight)
    del tuner
    if measure and pairs:
        system = replace(system, weights=weights, second_weights=second, string_weights=strings)
        measure(((TwoStepSentence(system, each), each.text, target.text) for each, target in pairs), threads)
    if held_out:
        del system
        system = builder.system([], hierarchical)
    system = replace(system, weights=weights, second_weights=second, string_weights=strings)
    return Trained(system, len(data.pairs), len(pairs), data.pairs)


def train_two_step(
    pairs: Iterable[Pair],
    languages: tuple[str, str],
    monolingual: Iterable[Labelled],
    tuning_pairs: Sequence[Pair],
    design: TwoStep,
    seed: int,
    progress: Progress,
    hierarchical: bool,
    measure: Measure | None = None,
) -> Trained | None:
    """Train both steps. None if no pair can be aligned."""
    advance = stepper(progress, STEPS + 2 * _ROUNDS + 2)
    with ThreadPoolExecutor(usable_cores()) as threads:
        data = analysed_corpus(pairs, languages, monolingual, threads, advance)
        if data is None:
            return None
        return tuned(data, design, languages, tuning_pairs, seed, hierarchical, threads, advance, measure)
