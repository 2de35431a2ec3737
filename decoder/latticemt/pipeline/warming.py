"""Running a model's code once, so that no request waits for it to be compiled."""

from typing import TYPE_CHECKING

from latticemt.models.model import Model
from latticemt.pipeline.engine import run_alone
from latticemt.pipeline.request import prepare
from latticemt.pipeline.setup import Setup
from latticemt.settings import Settings
from latticemt.text.lemmas import bases, lemma_of
from latticemt.text.numbers import locale_of
from latticemt.text.sentences import split_sentences
from latticemt_client.items import Item

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain

_GRAPH = b"".join(
    b"0 hyp=%d back=0 transition=0 forward=-1 out=%s\n" % arc
    for arc in ((1, b"a b"), (2, b"c d"), (3, b"c E"))
)


def warm_dictionaries(model: Model) -> None:
    """Load the word lists and locale data that only some sentences need."""
    if model.is_neural:
        direction = model.description.languages.any_direction()
        split_sentences("Dr. A came. B left. then more.", direction.source)
        lemma_of("A", direction.source)
        locale_of(direction.target)


def warm(model: Model, domain: Domain | None = None) -> None:
    direction = model.description.languages.any_direction()
    plans = [prepare(Setup(model, direction, Settings(prune=1)), Item("A", _GRAPH))]
    if domain:
        from latticemt.smt.doubts import warm_doubts

        source = "a|a|X b|b|X" if domain.manifest.takes_tags else "a b"
        plans.append(prepare(Setup(model, direction, Settings(fallback=False), domain=domain), Item(source)))
        domain.sentence(source).lattice("c d")
        warm_doubts(domain.sentence(source).system)
        if domain.glossary:
            bases("terms", domain.manifest.source_lang.partition("-")[0])
    run_alone(model.scorer, plans)
