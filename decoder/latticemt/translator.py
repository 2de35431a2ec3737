"""The library's entry point: a resident model, and the calls that use it."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from latticemt.constraints.terms.matching import Glossary
from latticemt.domains.adapter_base import adapter_of, check_base
from latticemt.domains.model_choice import chosen_model
from latticemt.lattice.reading import LatticeLike
from latticemt.machine import usable_cores
from latticemt.models.opening import open_model
from latticemt.models.revisions import weights_digest
from latticemt.models.wording import read_wording
from latticemt.pipeline.engines import Engines, Outcomes, Starter
from latticemt.pipeline.request import prepare, prepare_scoring
from latticemt.pipeline.setup import Setup
from latticemt.settings import NO_ADAPTER, UNSET, Settings, SettingsFiles
from latticemt.settings_file import domain_settings, read_settings
from latticemt_client.corrections import Learnt
from latticemt_client.errors import DomainError, LatticeMTError
from latticemt_client.files import UNSETTLED, Dialect, StrPath, read_pairs
from latticemt_client.items import Item, Term
from latticemt_client.results import Hypothesis, Result

if TYPE_CHECKING:
    from latticemt.domains.domain import Domain
    from latticemt.domains.following import FollowedDomain
    from latticemt.localisation.pretranslating import Report

_MOST_THREADS = 8
_AHEAD = 1024
"""How many results may wait for an earlier one."""


def _adapted_domain(folder: StrPath) -> Domain:
    from latticemt.domains.domain import Domain

    domain = Domain.stored(folder)
    adapter_of(os.fspath(folder), domain.manifest)
    return domain


class Translator:
    """A translation model in this process, for a language pair or with a domain.

    `domain` is a folder that `train` wrote, `settings` a file that `tune` wrote, and `prompt` a file with a
    decoder-only model's wording. With no `model`, it takes the domain's or the default for the languages.
    `adapter` is another domain's folder, whose adapter is then used throughout, or `none`.
    The `settings` of a call are the fields of `Settings`.
    """

    def __init__(
        self,
        model: StrPath = "",
        source_lang: str = "",
        target_lang: str = "",
        *,
        domain: StrPath | None = None,
        adapter: StrPath = "",
        settings: StrPath | None = None,
        prompt: StrPath | None = None,
        dtype: str = "auto",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._domain: Domain | None = None
        self._followed: FollowedDomain | None = None
        self._files = SettingsFiles(
            read_settings(settings), UNSET if domain is None else domain_settings(domain)
        )
        if domain is not None:
            from latticemt.domains import following

            self._followed = following.FollowedDomain(domain)
            source_lang, target_lang = self._followed.current().manifest.languages(source_lang, target_lang)
        wording, self._adapts = read_wording(prompt) if prompt else None, not adapter
        lender = _adapted_domain(adapter) if adapter and adapter != NO_ADAPTER else None
        own = lender or self.domain
        if lender:
            source_lang, target_lang = lender.manifest.languages(source_lang, target_lang)
        if not (name := os.fspath(model)):
            name, notice = chosen_model(own.manifest if own else None, source_lang, target_lang)
            logging.getLogger(__name__).warning(notice)
        self.model = open_model(
            name, dtype, device, max(1, threads or min(usable_cores(), _MOST_THREADS)), wording
        )
        if own and (record := own.manifest.adapter) and adapter != NO_ADAPTER and self.model.is_neural:
            check_base(os.fspath(adapter or domain or ""), record, name, weights_digest(name))
            self.model = replace(self.model, adapter=lender.base.adapter if lender else None)
        self.direction = self.model.description.languages.direction(source_lang, target_lang)
        self._languages = source_lang or self.direction.source, target_lang or self.direction.target
        self._lock = threading.RLock()

    @property
    def domain(self) -> Domain | None:
        """The domain, with every correction so far. One that is assigned stays as it is, and cannot learn."""
        return self._followed.current() if self._followed else self._domain

    @domain.setter
    def domain(self, domain: Domain | None) -> None:
        self._domain, self._followed = domain, None

    def learn(self, pairs: Iterable[tuple[Any, ...]]) -> Learnt:
        """Add corrections to the domain: pairs of source and translation, or `Correction`s.

        When this returns they are on disk, and all who hold the domain use them. A bad pair is refused alone.
        """
        return self._learning().learn(pairs)

    def forget(self, pairs: Iterable[tuple[Any, ...]]) -> Learnt:
        """Take pairs out of the domain. An empty translation stands for all of its source."""
        return self._learning().forget(pairs)

    def _learning(self) -> FollowedDomain:
        if not self._followed:
            raise DomainError("there is no domain to learn in; give the Translator one that `train` wrote")
        return self._followed

    def translate(self, source: str, lattice: LatticeLike | None = None, **settings: Any) -> Result:
        """Translate one segment, along its lattice if it has one. A failure is raised."""
        (result,) = self.translate_many([(source, lattice)], **settings)
        return result.checked()

    def translate_many(
        self,
        items: Iterable[str | tuple[str, LatticeLike | None] | Item],
        *,
        glossary: Glossary | Sequence[Term] | None = None,
        **settings: Any,
    ) -> Iterator[Result]:
        """Translate sources, or pairs of source and lattice, in order and in bounded memory.

        An item that fails gives a result with `error`, and the rest go on.
        """
        if not isinstance(glossary, Glossary):
            glossary = Glossary([Term(*each) for each in glossary]) if glossary else None
        setup = Setup(self.model, self.direction, Settings(**settings), self._files, None, glossary)
        setup = replace(setup, adapts=self._adapts)
        return self._run(map(partial(self._starter, setup), items))

    def _starter(self, setup: Setup, given: str | tuple[Any, ...]) -> Starter:
        """Each item has the corrections made before it, so a long stream takes up new ones."""
        item, domain = Item.of(given), self.domain
        return lambda model: prepare(replace(setup, model=model, domain=domain), item)

    def translate_files(
        self, source: StrPath, lattices: StrPath | None = None, dialect: Dialect = UNSETTLED, **settings: Any
    ) -> Iterator[Result]:
        """`translate_many` for a file of one sentence a line, and a file or folder of lattices."""
        return self.translate_many(read_pairs(source, lattices, dialect), **settings)

    def translate_catalogues(
        self,
        source: StrPath,
        out: StrPath,
        complain: Callable[[str], None] = warnings.warn,
        *,
        renew: bool = False,
        min_confidence: float = 0.0,
        **settings: Any,
    ) -> Report:
        """Fill a catalogue or string file, or a folder of them. `complain` is told of each failure.

        `{lang}` in `out` is the target language. With `renew`, unedited drafts are translated again.
        Entries below `min_confidence` are left empty.
        """
        from latticemt.formats.locales import expanded
        from latticemt.localisation.pretranslating import open_catalogues

        translate = partial(self.translate_many, text_only=True, **settings)
        catalogues = open_catalogues(source, expanded(os.fspath(out), self._languages[1]), *self._languages)
        return catalogues.fill(translate, *self._languages, complain, renew, min_confidence)

    def score(self, source: str, texts: Sequence[str], *, tokenized: bool = False) -> list[Hypothesis]:
        """The model's score for each of `texts` as a translation of `source`."""
        setup = Setup(self.model, self.direction, Settings(tokenized=tokenized))
        (result,) = self._run([lambda _: prepare_scoring(setup, source, texts)])
        return result.checked().hypotheses

    def _run(self, starters: Iterable[Starter]) -> Iterator[Result]:
        outcomes: Outcomes = {}
        waiting: Iterator[Starter] | None = iter(starters)
        taken = given = 0
        with closing(Engines(self.model, self._lock)) as engines:
            while waiting is not None or given < taken:
                while waiting is not None and engines.has_room and taken - given < _AHEAD:
                    try:
                        engines.add(taken, next(waiting))
                    except StopIteration:
                        waiting = None
                        break
                    except Exception as error:  # raised in its turn, after the results before it
                        outcomes[taken] = error
                    taken += 1
                outcomes |= engines.step()
                while (outcome := outcomes.pop(given, None)) is not None:
                    if not isinstance(outcome, Result | LatticeMTError):
                        raise outcome
                    given += 1
                    yield outcome if isinstance(outcome, Result) else Result(error=outcome)
