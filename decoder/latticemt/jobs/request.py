"""One sentence's request, and the choice of job for it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from latticemt.engine import Job, Plan
from latticemt.errors import GuaranteeError, LatticeError, LimitError
from latticemt.glossaries.matching import Glossary
from latticemt.guarantees.needs import Rules
from latticemt.jobs.fallback import translate_with_fallback
from latticemt.jobs.free import translate_freely
from latticemt.jobs.judging import find_oracle, rescore
from latticemt.jobs.lattice import LatticeJob, sized, translate_lattice
from latticemt.jobs.scoring import score_texts
from latticemt.lattice.arrays import Lattice
from latticemt.lattice.reading import parse
from latticemt.lattice.words import plain
from latticemt.limits import MAX_CHARACTERS
from latticemt.models.description import check_scores
from latticemt.models.languages import Direction
from latticemt.models.model import Model
from latticemt.results import Hypothesis, Result
from latticemt.settings import UNSET, Settings
from latticemt.text.escapes import unescape
from latticemt.text.spacing import Spacer
from latticemt_client.files import Payload
from latticemt_client.items import Item

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain

type LatticeLike = Lattice | Payload | bytes | Callable[[], Lattice]


def _check_length(text: str, what: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise LimitError(
            f"the {what} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; split it"
        )


def detokenize(text: str, language: str, source: str = "") -> str:
    """Moses-tokenized, escaped text as a model was trained to see it."""
    return Spacer(language, source).join(map(unescape, text.split()))


class Setup(NamedTuple):
    """What holds for many items."""

    model: Model
    direction: Direction
    settings: Settings
    defaults: Settings = UNSET
    """For a search along a lattice, the domain's or a supplied one."""
    domain: Domain | None = None
    glossary: Glossary | None = None


def prepare(setup: Setup, item: Item) -> Plan:
    """Read and prune the lattice, which any thread may do, and return the plan that translates `item`."""
    model, direction, source, given = setup.model, setup.direction, item.source, item.lattice
    _check_length(source, "source")
    _check_length("".join(item.references), "reference")
    if not source.strip():
        return _empty
    if setup.settings.tokenized:
        source = detokenize(source, direction.source)
    glossaries = (setup.glossary, setup.domain.glossary if setup.domain else None)
    rules = Rules(direction.source, direction.target, list(filter(None, glossaries)))
    if given is None and setup.domain is None:
        if not model.is_neural or setup.settings.rescore or item.references:
            raise LatticeError(
                "the model 'none', rescoring and the oracle only pick among a lattice's paths; "
                "give one, a domain, or another model"
            )
        return partial(translate_freely, model, direction, setup.settings.over(UNSET), source, rules)
    settings = setup.settings.over(setup.defaults)
    job: LatticeJob | None = None
    if item.references or (settings.rescore and model.is_neural):
        job = partial(find_oracle, item.references) if item.references else rescore
        settings = replace(settings, fallback=False)
    if given is None and setup.domain is not None:
        from latticemt.jobs.domain import InDomain

        in_domain = InDomain(model, direction, settings, setup.domain, job)
        return partial(in_domain.translate, item._replace(source=source), rules)
    if setup.glossary:
        raise GuaranteeError("a supplied lattice cannot follow a glossary; use a domain, or the model alone")
    started = time.perf_counter()
    lattice = given if isinstance(given, Lattice) else given() if callable(given) else parse(given)
    lattice = plain(lattice)
    if lattice.is_empty:
        raise LatticeError("the lattice is empty, but its source line is not; check that the two are in step")
    if lattice.numbered and model.is_neural:
        raise LatticeError(
            "the lattice's labels are numbers; give their words with --symbols, "
            "or use --labels words if they are words"
        )
    lattice, result = sized(lattice, settings.prune)
    result.read_seconds = time.perf_counter() - started
    search = translate_with_fallback if settings.fallback and model.is_neural else translate_lattice
    return partial(job or search, model, direction, settings, source.strip(), lattice, result)


def prepare_scoring(
    model: Model, direction: Direction, source: str, texts: Sequence[str], tokenized: bool
) -> Plan:
    check_scores(model.description)
    _check_length(source, "source")
    for text in texts:
        _check_length(text, "text")
    if tokenized:
        source = detokenize(source, direction.source)
        texts = [detokenize(text, direction.target, source) for text in texts]
    return partial(score_texts, model, direction, source, texts)


def _empty() -> Job:
    yield ()
    return Result([Hypothesis("")])
