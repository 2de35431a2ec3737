"""Building a two-step model from other pairs, with the design and the weights that one already has."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from latticemt.smt.rebuilding import Texts, newest_last
from latticemt.smt.twostep.analyses import analysed_corpus
from latticemt.smt.twostep.building import Builder
from latticemt.smt.twostep.model import TwoStepModel
from latticemt.text.labelled import Labelled, Labels, Word
from latticemt.text.tokenizer import bare, tokenize
from latticemt_client.errors import DomainError


def _labeller(labels: Mapping[str, Sequence[Word]]) -> Callable[[str], Labelled]:
    """The function that gives a translation its labels, if a domain's have any.

    A correction is raw, so each of its forms takes its most frequent analysis. A new one has no tag, and so
    is not inflected.
    """
    counts = Counter(word for words in labels.values() for word in words)
    usual = {word.form: word for word, _ in reversed(counts.most_common())}

    def word(form: str) -> Word:
        return (usual.get(form) or usual.get(form.lower()) or Word(form, form, ""))._replace(form=form)

    def labelled(text: str) -> Labelled:
        if not labels or text in labels:
            return Labelled(text, labels.get(text, ()))
        return Labelled(text, [word(bare(token)) for token in tokenize(text)])

    return labelled


def rebuilt_in_two_steps(
    like: TwoStepModel,
    pairs: Iterable[Texts],
    corrections: Sequence[Texts],
    monolingual: Iterable[str],
    labels: Labels,
) -> tuple[TwoStepModel, list[Texts]]:
    """As `smt.rebuilding.rebuilt`. `labels` are those that `train` was given."""
    every, corrected = newest_last(pairs, corrections, like.languages)
    labelled = _labeller(labels.targets)
    own = ((Labelled(source, labels.sources.get(source, ())), labelled(target)) for source, target in every)
    with ThreadPoolExecutor(1) as thread:
        data = analysed_corpus(own, like.languages, map(labelled, monolingual), thread, lambda _: None)
    if data is None:
        raise DomainError("a two-step domain needs some pairs, and would have none left; delete it instead")
    system = Builder(data, like.design, like.languages).system([], like.hierarchical)
    return replace(
        system,
        weights=like.weights,
        second_weights=like.second_weights,
        string_weights=like.string_weights,
        corrected=corrected,
    ), data.pairs
