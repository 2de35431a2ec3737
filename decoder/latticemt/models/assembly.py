"""Joining one or more networks, with their vocabularies and languages, into a `Model`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from latticemt.models.description import Description
from latticemt.models.ensembles import members_of, shared_languages
from latticemt.models.languages import Languages
from latticemt.models.model import Model
from latticemt.models.network import Network
from latticemt.models.rows import Scorer
from latticemt.models.runner import Runner
from latticemt.models.scorer import EnsembleMember, NetworkScorer
from latticemt.models.tokenizing import SavedTokenizer
from latticemt.models.vocabulary import Vocabulary
from latticemt_client.errors import ModelError


class Checkpoint(NamedTuple):
    """All that is needed of one pretrained model, with no reference to transformers' objects."""

    family: str
    max_tokens: int
    languages: Languages
    tokenizers: tuple[SavedTokenizer, ...]
    """The source's, and the target's if it is another."""
    outputs: int
    network: Network


def _network_scorer(members: Sequence[EnsembleMember], max_tokens: int) -> Scorer:
    return NetworkScorer(members, Runner([each.network for each in members]))


def assemble(
    name: str,
    read: Callable[[str], Checkpoint],
    dtype: str,
    device: str,
    scorer: Callable[[Sequence[EnsembleMember], int], Scorer] = _network_scorer,
) -> Model:
    """The model or ensemble `name`. `scorer` is given the members and their most tokens."""
    members, checkpoints = list[EnsembleMember](), list[Checkpoint]()
    for member in members_of(name):
        checkpoints.append(checkpoint := read(member.name))
        vocabularies = [each.vocabulary() for each in checkpoint.tokenizers]
        own = vocabularies[0], vocabularies[-1]
        if not members:
            sides = own
        elif not all(map(Vocabulary.equals, sides, own, strict=True)):
            raise ModelError(f"the models of {name!r} have other vocabularies; join those that share one")
        members.append(EnsembleMember(checkpoint.network, own[1].writable(checkpoint.outputs), member.weight))
    shortest = min(checkpoints, key=lambda each: each.max_tokens)
    languages = shared_languages(name, [each.languages for each in checkpoints])
    description = Description(name, shortest.family, dtype, device, shortest.max_tokens, languages)
    return Model(description, scorer(members, shortest.max_tokens), *sides)
