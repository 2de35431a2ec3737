"""The entry to the pipeline: checking one item, and choosing the job that answers it."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from latticemt.constraints.sentence import SegmentConstraints
from latticemt.formats.plurals import is_singular
from latticemt.lattice.reading import compiled
from latticemt.limits import MAX_CHARACTERS
from latticemt.models.description import check_scores
from latticemt.pipeline.baselines import find_oracle, rescore
from latticemt.pipeline.competence import weighed, with_weighing
from latticemt.pipeline.confidence import with_confidence
from latticemt.pipeline.engine import Job, Plan
from latticemt.pipeline.fallback import search_with_fallback
from latticemt.pipeline.lattice import LatticeJob, search_lattice, with_pruning
from latticemt.pipeline.scoring import score_texts
from latticemt.pipeline.setup import Setup
from latticemt.pipeline.unconstrained import translate_alone
from latticemt.text.spacing import detokenize
from latticemt_client.errors import GuaranteeError, LatticeError, TooLargeError
from latticemt_client.items import Item
from latticemt_client.results import Hypothesis, Result


def _check_length(text: str, what: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise TooLargeError(
            f"the {what} has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}; split it"
        )


def prepare(setup: Setup, item: Item) -> Plan:
    """Read and prune the lattice, which any thread may do, and return the plan that translates `item`."""
    if setup.domain and setup.model.description.languages.is_open and item.lattice is None:
        return partial(_weighing_first, setup, item)
    return _prepare(setup.settled(has_lattice=item.lattice is not None), item)


def _weighing_first(setup: Setup, item: Item) -> Job:
    setup = yield from weighed(setup)
    return (yield from _prepare(setup, item)())


def _prepare(setup: Setup, item: Item) -> Plan:
    model, direction, source = setup.model, setup.direction, item.source
    _check_length(source, "source")
    _check_length("".join(item.references), "reference")
    if not source.strip():
        return _empty
    if setup.settings.tokenized:
        source = detokenize(source, direction.source)
    baseline: LatticeJob | None = None
    if item.references or (setup.settings.rescore and model.is_neural):
        baseline = partial(find_oracle, item.references) if item.references else rescore
        setup = setup.with_settings(fallback=False)
    if item.lattice is not None:
        search: LatticeJob = (
            search_with_fallback if setup.settings.fallback and model.is_neural else search_lattice
        )
        search = partial(with_weighing, search) if model.prompter else search
        return _prepare_lattice(baseline or search, setup, source.strip(), item)
    glossaries = (setup.glossary, setup.domain.glossary if setup.domain else None)
    rules = SegmentConstraints(direction.source, direction.target, list(filter(None, glossaries)))
    if setup.domain:
        from latticemt.pipeline.domain import translate_in_domain

        return partial(translate_in_domain, setup, item._replace(source=source), rules, baseline)
    if baseline or not model.is_neural:
        raise LatticeError(
            "the model 'none', rescoring and the oracle only pick among a lattice's paths; "
            "give one, a domain, or another model"
        )
    rules = replace(rules, is_singular=is_singular(item.form, direction.target))
    return partial(translate_alone, setup, source, rules)


def _prepare_lattice(job: LatticeJob, setup: Setup, source: str, item: Item) -> Plan:
    if setup.glossary:
        raise GuaranteeError("a supplied lattice cannot follow a glossary; use a domain, or the model alone")
    started = time.perf_counter()
    lattice = compiled(item.lattice)
    if lattice.is_empty:
        raise LatticeError("the lattice is empty, but its source line is not; check that the two are in step")
    if lattice.numbered and setup.model.is_neural:
        raise LatticeError(
            "the lattice's labels are numbers; give their words with --symbols, "
            "or use --labels words if they are words"
        )
    return with_pruning(partial(with_confidence, job), setup, source, lattice, started)


def prepare_scoring(setup: Setup, source: str, texts: Sequence[str]) -> Plan:
    """The plan that scores each of `texts` as a translation of `source`."""
    check_scores(setup.model.description)
    _check_length(source, "source")
    for text in texts:
        _check_length(text, "text")
    if setup.settings.tokenized:
        source = detokenize(source, setup.direction.source)
        texts = [detokenize(text, setup.direction.target, source) for text in texts]
    return partial(score_texts, setup, source, texts)


def _empty() -> Job:
    yield ()
    return Result([Hypothesis("")])
