"""The library's entry point: a resident model, and the calls that use it."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from latticemt.constraints.terms.matching import Glossary
from latticemt.lattice.reading import LatticeLike
from latticemt.machine import usable_cores
from latticemt.models.opening import open_model
from latticemt.pipeline.engine import Engine, Plan
from latticemt.pipeline.request import prepare, prepare_scoring
from latticemt.pipeline.setup import Setup
from latticemt.settings import UNSET, Settings, SettingsFiles
from latticemt.settings_file import domain_settings, read_settings
from latticemt_client.errors import LatticeMTError
from latticemt_client.files import UNSETTLED, Dialect, StrPath, read_pairs
from latticemt_client.items import Item, Term
from latticemt_client.results import Hypothesis, Result

if TYPE_CHECKING:
    from latticemt.localisation.pretranslating import Report

_MOST_THREADS = 8
_AHEAD = 1024
"""How many results may wait for an earlier one."""


class Translator:
    """A translation model in this process, for a language pair or with a domain.

    `domain` is a folder that `train` wrote, and `settings` a file that `tune` wrote. The `settings` of a call
    are the fields of `Settings`.
    """

    def __init__(
        self,
        model: StrPath,
        source_lang: str = "",
        target_lang: str = "",
        *,
        domain: StrPath | None = None,
        settings: StrPath | None = None,
        dtype: str = "auto",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.domain = None
        self._files = SettingsFiles(
            read_settings(settings), UNSET if domain is None else domain_settings(domain)
        )
        if domain is not None:
            from latticemt.domains.domain import Domain

            self.domain = Domain.load(domain)
            source_lang, target_lang = self.domain.manifest.languages(source_lang, target_lang)
        self.model = open_model(
            os.fspath(model), dtype, device, max(1, threads or min(usable_cores(), _MOST_THREADS))
        )
        self.direction = self.model.description.languages.direction(source_lang, target_lang)
        self._languages = source_lang or self.direction.source, target_lang or self.direction.target
        self._lock = threading.RLock()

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
        setup = Setup(self.model, self.direction, Settings(**settings), self._files, self.domain, glossary)
        return self._run(partial(prepare, setup, item) for item in map(Item.of, items))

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
        **settings: Any,
    ) -> Report:
        """Fill a catalogue or string file, or a folder of them. `complain` is told of each failure.

        `{lang}` in `out` is the target language. With `renew`, unedited drafts are translated again.
        """
        from latticemt.formats.locales import expanded
        from latticemt.localisation.pretranslating import open_catalogues

        translate = partial(self.translate_many, text_only=True, **settings)
        catalogues = open_catalogues(source, expanded(os.fspath(out), self._languages[1]), *self._languages)
        return catalogues.fill(translate, *self._languages, complain, renew)

    def score(self, source: str, texts: Sequence[str], *, tokenized: bool = False) -> list[Hypothesis]:
        """The model's score for each of `texts` as a translation of `source`."""
        setup = Setup(self.model, self.direction, Settings(tokenized=tokenized))
        (result,) = self._run([partial(prepare_scoring, setup, source, texts)])
        return result.checked().hypotheses

    def _run(self, starters: Iterable[Callable[[], Plan]]) -> Iterator[Result]:
        engine: Engine[int] = Engine(self.model.scorer)
        outcomes: dict[int, Result | Exception] = {}
        waiting: Iterator[Callable[[], Plan]] | None = iter(starters)
        taken = given = 0
        try:
            while waiting is not None or given < taken:
                while waiting is not None and engine.has_room and taken - given < _AHEAD:
                    try:
                        plan = next(waiting)()
                        with self._lock:
                            engine.add(taken, plan)
                    except StopIteration:
                        waiting = None
                        break
                    except Exception as error:  # raised in its turn, after the results before it
                        outcomes[taken] = error
                    taken += 1
                with self._lock:
                    outcomes.update(engine.step())
                while (outcome := outcomes.pop(given, None)) is not None:
                    if not isinstance(outcome, Result | LatticeMTError):
                        raise outcome
                    given += 1
                    yield outcome if isinstance(outcome, Result) else Result(error=outcome)
        finally:
            with self._lock:
                for key in range(given, taken):
                    engine.cancel(key)
