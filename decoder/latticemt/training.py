"""From a user's files to a domain."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from latticemt.adaptation.choice import AdapterChoice
from latticemt.adaptation.report import AdapterReport
from latticemt.constraints.accelerators import without_accelerators
from latticemt.domains.calibration.held_out import HeldOut, Quality
from latticemt.domains.corrections.learner import Learner, has_corrections
from latticemt.domains.corrections.log import CorrectionLog
from latticemt.domains.domain import Domain
from latticemt.domains.folding import fold
from latticemt.domains.manifest import read_manifest
from latticemt.domains.memory import remember
from latticemt.domains.model_choice import model_to_record
from latticemt.domains.storing import CHECKPOINT, check_destination, save
from latticemt.domains.texts import SentenceTexts, corpus_arrays
from latticemt.formats.glossaries.reading import read_glossary
from latticemt.formats.memories.entries import LanguagePair, Pair
from latticemt.formats.memories.reading import GatheredPairs, gather
from latticemt.formats.paths import is_catalogue, require_lines
from latticemt.saving import scratch_folder, write_file
from latticemt.settings_file import IN_DOMAIN, read_settings, settings_text
from latticemt.smt.rebuilding import empty_model
from latticemt.smt.training import LONGEST_PAIR, Progress, Trained, train_system
from latticemt.smt.twostep.design import TwoStep
from latticemt.text.labelled import Labels, TextFile
from latticemt.text.languages import base_language
from latticemt_client.errors import DomainError, LanguageError, SettingsError
from latticemt_client.files import FileError, StrPath, read_lines
from latticemt_client.items import Term

SEARCH: dict[str, Any] = {"lattice_weight": 7.0, "length_bonus": 2.0, "margin": 3.0}
_LEAST_LOSS = 20


@dataclass(frozen=True)
class Training:
    """A report of what `train` did."""

    version: str
    pairs: int
    skipped: Mapping[str, int]
    """How many entries were left out, for each reason."""
    aligned: int
    """The distinct pairs that phrases come from. The others serve as exact matches."""
    tuned_on: int
    """0 if there were too few sentences, and the weights are the defaults."""
    quality: Quality | None = None
    """What was measured on those sentences."""
    is_calibrated: bool = False
    """Whether they were enough to calibrate confidence, which otherwise has the defaults."""
    model: str = ""
    """The one that is recorded, for use where none is named."""
    adapter: AdapterReport | None = None
    kept_adapter: bool = False
    """Whether it has the adapter of the domain that it replaces."""


def _refuse_labelled(paths: Iterable[StrPath]) -> None:
    """A pipe is let through, as it can be read only once."""
    for path in filter(os.path.isfile, paths):
        if is_catalogue(path):
            continue
        require_lines(path)
        if (text := TextFile(path)).is_labelled:
            raise FileError(
                f"{text.start}: this is labelled text, where raw text is expected; "
                "give raw text, or add --two-step"
            )


def _stored_terms(out: StrPath, languages: tuple[str, str]) -> Sequence[Term]:
    """The glossary of the domain that is replaced, if that can be read and has these languages."""
    with suppress(DomainError, LanguageError):
        manifest = read_manifest(out)
        manifest.languages(*languages)
        return Domain.stored(out).terms if manifest.design.get("terms") else ()
    return ()


def _refuse_shrinking(out: StrPath, pairs: int) -> None:
    """Training replaces a domain, and someone who means to add to it would lose it."""
    stored = 0
    with suppress(DomainError):
        stored = read_manifest(out).pairs
    if stored - pairs > max(pairs, _LEAST_LOSS):
        raise DomainError(
            f"the domain {os.fspath(out)} has {stored:,} pairs, and would be replaced by one of {pairs:,}; "
            "give all its files again with the new ones, or add --force"
        )


def _refuse_other_languages(out: StrPath, languages: tuple[str, str]) -> None:
    """A domain's corrections stay through training, so they must fit."""
    try:
        with suppress(DomainError):
            read_manifest(out).languages(*languages)
    except LanguageError:
        if has_corrections(out):
            raise DomainError(
                f"the domain {os.fspath(out)} has corrections in other languages; name a new folder"
            ) from None


def _further(monolingual: Iterable[str], pairs: Sequence[Pair]) -> list[str]:
    """The monolingual lines that are no translations of `pairs`."""
    targets = {pair.target for pair in pairs}
    return [line for line in monolingual if line.strip() not in targets]


def train(
    out: StrPath,
    source_lang: str,
    target_lang: str,
    *,
    corpora: Sequence[StrPath] = (),
    parallel: Sequence[tuple[StrPath, StrPath]] = (),
    monolingual: Sequence[StrPath] = (),
    tune: tuple[StrPath, StrPath] | None = None,
    mix_variants: bool = False,
    hierarchical: bool = False,
    two_step: TwoStep | bool = False,
    glossary: StrPath | None = None,
    settings: StrPath | None = None,
    model: StrPath = "",
    adapt: bool = False,
    adapt_minutes: float | None = None,
    device: str = "auto",
    prompt: StrPath | None = None,
    keep_adapter: bool = True,
    keep_glossary: bool = True,
    force: bool = False,
    seed: int = 0,
    progress: Progress = lambda stage, share: None,
) -> Training:
    """Write a domain to the folder `out`, which is new, empty or a domain. The rest is as in the command."""
    if any(isinstance(each, str) for each in (corpora, monolingual, *parallel)):
        raise TypeError(
            "corpora and monolingual are lists of paths, and parallel is a list of pairs of paths"
        )
    is_empty = not corpora and not parallel
    if is_empty and (two_step or monolingual or tune or adapt):
        raise SettingsError(
            "--adapt, --two-step, --monolingual and --tune need past translations; "
            "give --corpus or --parallel"
        )
    check_destination(out)
    for path in monolingual:
        require_lines(path)
    progress("reading", 0)
    tags = LanguagePair.checked(source_lang, target_lang)
    _refuse_other_languages(out, tags)
    languages = base_language(tags[0]), base_language(tags[1])
    terms = read_glossary(glossary, *tags) if glossary else _stored_terms(out, tags) if keep_glossary else ()
    model = model_to_record(out, tags, os.fspath(model))
    defaults, labels = read_settings(settings), None
    choice = AdapterChoice(out, tags, model, adapt, adapt_minutes, device, prompt)
    if adapt and isinstance(two_step, TwoStep) and two_step.source_tags:
        raise SettingsError("--adapt reads raw sources; leave out --source-tags")
    adapter, record = choice.kept() if keep_adapter and not adapt else (None, None)
    if two_step:
        from latticemt.smt.twostep.reading import Corpora
        from latticemt.smt.twostep.training import train_two_step

        files = Corpora(source_lang, target_lang, TwoStep() if two_step is True else two_step)
        gathered, labelled = files.gather(corpora, parallel, mix_variants)
        chosen = [pair for pair in files.pairs(*tune, to_tune=True) if pair[1].text] if tune else []
        design, sentences = files.design, list(files.monolingual(monolingual))
        more = _further((each.text for each in sentences), gathered.pairs)
        labels = Labels.of((each for each, _ in labelled), chain(sentences, (each for _, each in labelled)))
        learn = partial(train_two_step, labelled, languages, sentences, chosen, design)
    else:
        _refuse_labelled(chain(*parallel, monolingual, tune or ()))
        gathered = (
            GatheredPairs() if is_empty else gather(corpora, parallel, source_lang, target_lang, mix_variants)
        )
        tuning = [pair[:2] for pair in gather((), [tune], source_lang, target_lang).pairs] if tune else []
        more = _further((line for path in monolingual for line in read_lines(path)), gathered.pairs)
        learn = partial(
            train_system,
            [without_accelerators(*pair[:2], languages[0]) for pair in gathered.pairs],
            languages,
            more,
            tuning,
        )
    memory, count = remember(gathered.pairs), len(gathered.pairs)
    texts = corpus_arrays(gathered.pairs, more, labels)
    gathered.pairs.clear()
    if not force:
        _refuse_shrinking(out, count)
    adaptation = choice.adaptation(seed, progress) if adapt else None
    held_out = HeldOut(languages[1])
    trained = (
        Trained(empty_model(hierarchical), 0, 0)
        if is_empty
        else learn(seed, progress, hierarchical, held_out.translate)
    )
    if trained is None:
        raise DomainError(
            f"no pair has sides of like length and at most {LONGEST_PAIR} words; split them into sentences"
        )
    calibration, report = held_out.calibration(), None
    recorded: dict[str, Any] = (calibration.stored() if calibration else {}) | (
        {"model": model} if model else {}
    )
    store = partial(
        save,
        memory=memory,
        system=trained.system,
        texts=texts | SentenceTexts.of(trained.sentences)._asdict(),
        source_lang=tags[0],
        target_lang=tags[1],
        pairs=count,
        **SEARCH,
    )
    if adaptation:
        Path(out).mkdir(parents=True, exist_ok=True)
        with scratch_folder(Path(out)) as scratch:
            store(folder=(copy := scratch / "domain"), design=recorded)
            corrections = list(CorrectionLog(out, lambda _: None).position().records())
            adapter, record, report = adaptation.run(copy, corrections)
    progress("writing", 0.99)
    recorded |= {"adapter": record._asdict()} if record else {}
    manifest = store(folder=out, terms=terms, adapter=adapter, design=recorded)
    if adapt:
        Path(out, CHECKPOINT).unlink(missing_ok=True)
    if settings:
        write_file([settings_text(defaults).encode()], os.path.join(out, IN_DOMAIN))
    if Learner(out, lambda _: None).needs_folding():
        progress("folding in corrections", 0.99)
        fold(out)
        manifest = read_manifest(out)
    return Training(
        manifest.version,
        count,
        dict(gathered.skipped.most_common()),
        trained.aligned,
        trained.tuned_on,
        held_out.quality(),
        calibration is not None,
        model,
        report,
        bool(adapter) and not adapt,
    )
