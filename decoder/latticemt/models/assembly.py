"""Joining one or more networks, with their vocabularies and languages, into a `Model`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from latticemt.models.byte_vocabulary import SavedByteTokenizer
from latticemt.models.chat import ChatFormat
from latticemt.models.description import Description
from latticemt.models.ensembles import members_of, shared_languages
from latticemt.models.known import any_languages, known_model
from latticemt.models.languages import Languages
from latticemt.models.model import Model
from latticemt.models.network import Network
from latticemt.models.prompter import Prompter
from latticemt.models.revisions import revision_of
from latticemt.models.rows import Scorer
from latticemt.models.runner import Runner
from latticemt.models.scorer import EnsembleMember, NetworkScorer
from latticemt.models.tokenizing import SavedTokenizer
from latticemt.models.vocabulary import Vocabulary
from latticemt.models.wording import Wording
from latticemt_client.errors import ModelError


class Checkpoint(NamedTuple):
    """All that is needed of one pretrained model, with no reference to transformers' objects."""

    family: str
    max_tokens: int
    languages: Languages
    tokenizers: tuple[SavedTokenizer, ...]
    """The source's, and the target's if it is another. A decoder-only model has `prompting` instead."""
    outputs: int
    network: Network
    prompting: tuple[ChatFormat, SavedByteTokenizer] | None = None


def wording_for(name: str, family: str, chat: ChatFormat, given: Wording | None) -> tuple[Wording, Languages]:
    """A decoder-only model's wording and languages. A wording that is `given` may ask for any language."""
    if given:
        return given, any_languages()
    wording, languages = known_model(name, family, chat.template)
    if wording.chat and not chat.alone:
        raise ModelError(
            f"the model {name!r} has no chat template; use its instruction-tuned version, "
            "or give the whole prompt with --prompt FILE"
        )
    return wording, languages


def _check_prompt(name: str, prompter: Prompter, description: Description) -> None:
    count = len(prompter.prompt("a", description.languages.any_direction())[0])
    if count >= description.max_tokens:
        raise ModelError(
            f"the prompt has {count:,} tokens with no sentence in it, and the model {name!r} takes "
            f"{description.max_tokens:,} in all; give a shorter one with --prompt FILE"
        )


def _network_scorer(members: Sequence[EnsembleMember], max_tokens: int) -> Scorer:
    return NetworkScorer(members, Runner([each.network for each in members]))


def assemble(
    name: str,
    read: Callable[[str], Checkpoint],
    dtype: str,
    device: str,
    scorer: Callable[[Sequence[EnsembleMember], int], Scorer] = _network_scorer,
    wording: Wording | None = None,
) -> Model:
    """The model or ensemble `name`. `scorer` is given the members and their most tokens."""
    members, checkpoints = list[EnsembleMember](), list[Checkpoint]()
    for member in members_of(name):
        checkpoint, own_prompter = read(member.name), None
        vocabularies = [each.vocabulary() for each in checkpoint.tokenizers]
        if checkpoint.prompting:
            own_wording, languages = wording_for(
                member.name, checkpoint.family, checkpoint.prompting[0], wording
            )
            own_prompter = Prompter(own_wording, *checkpoint.prompting)
            checkpoint, vocabularies = checkpoint._replace(languages=languages), [own_prompter.vocabulary]
        elif wording:
            raise ModelError(
                f"the model {member.name!r} takes no prompt; leave out --prompt, or name a decoder-only model"
            )
        checkpoints.append(checkpoint)
        own = vocabularies[0], vocabularies[-1]
        if not members:
            sides, prompter = own, own_prompter
        elif not all(map(Vocabulary.equals, sides, own, strict=True)):
            raise ModelError(f"the models of {name!r} have other vocabularies; join those that share one")
        members.append(EnsembleMember(checkpoint.network, own[1].writable(checkpoint.outputs), member.weight))
    shortest = min(checkpoints, key=lambda each: each.max_tokens)
    languages = shared_languages(name, [each.languages for each in checkpoints])
    description = Description(name, shortest.family, dtype, device, shortest.max_tokens, languages)
    if not prompter:
        return Model(description, scorer(members, shortest.max_tokens), *sides)
    _check_prompt(name, prompter, description)
    identity = name, [revision_of(each.name) for each in members_of(name)], dtype, prompter.wording
    return Model(description, scorer(members, shortest.max_tokens), *sides, prompter, repr(identity))
