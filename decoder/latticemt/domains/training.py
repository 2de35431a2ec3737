"""From a user's files to a domain."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from latticemt.domains.domain import check_destination, save
from latticemt.domains.memory import remember
from latticemt.errors import DomainError, SettingsError
from latticemt.glossaries.reading import read_glossary
from latticemt.guarantees.accelerators import without_accelerators
from latticemt.memories.entries import tag_of
from latticemt.memories.reading import gather
from latticemt.models.languages import plain
from latticemt.phrases.training import LONGEST_PAIR, Progress, train_system
from latticemt.saving import write_file
from latticemt.settings_file import IN_DOMAIN, read_settings, settings_text
from latticemt.text.labelled import Text
from latticemt.twostep.design import TwoStep
from latticemt_client.files import FileError, StrPath, read_lines

SEARCH = {"lattice_weight": 7.0, "length_bonus": 2.0, "margin": 3.0}


@dataclass(frozen=True)
class Training:
    """What `train` did."""

    version: str
    pairs: int
    skipped: Mapping[str, int]
    """How many entries were left out, for each reason."""
    aligned: int
    """The distinct pairs that phrases come from. The others serve as exact matches."""
    tuned_on: int
    """0 if there were too few sentences, and the weights are the defaults."""


def _refuse_labelled(paths: Iterable[StrPath]) -> None:
    """A pipe is let through, as it can be read only once."""
    for path in filter(os.path.isfile, paths):
        if (text := Text(path)).is_labelled:
            raise FileError(
                f"{text.start}: this is labelled text, where raw text is expected; "
                "give raw text, or add --two-step"
            )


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
    seed: int = 0,
    progress: Progress = lambda stage, share: None,
) -> Training:
    """Write a domain to the folder `out`, which is new, empty or a domain. The rest is as in the command."""
    if any(isinstance(each, str) for each in (corpora, monolingual, *parallel)):
        raise TypeError(
            "corpora and monolingual are lists of paths, and parallel is a list of pairs of paths"
        )
    if not corpora and not parallel:
        raise SettingsError("give past translations with --corpus, or with --parallel")
    check_destination(out)
    progress("reading", 0)
    tags = tag_of(source_lang), tag_of(target_lang)
    languages = plain(tags[0]), plain(tags[1])
    terms, defaults = read_glossary(glossary, *tags) if glossary else [], read_settings(settings)
    if two_step:
        from latticemt.twostep.reading import Corpora
        from latticemt.twostep.training import train_two_step

        files = Corpora(source_lang, target_lang, TwoStep() if two_step is True else two_step)
        gathered, labelled = files.gather(corpora, parallel, mix_variants)
        chosen = [pair for pair in files.pairs(*tune, to_tune=True) if pair[1].text] if tune else []
        learn = partial(
            train_two_step, labelled, languages, files.monolingual(monolingual), chosen, files.design
        )
    else:
        _refuse_labelled(chain(*parallel, monolingual, tune or ()))
        gathered = gather(corpora, parallel, source_lang, target_lang, mix_variants)
        tuning = [pair[:2] for pair in gather((), [tune], source_lang, target_lang).pairs] if tune else []
        more = chain.from_iterable(map(read_lines, monolingual))
        learn = partial(
            train_system,
            [without_accelerators(*pair[:2], languages[0]) for pair in gathered.pairs],
            languages,
            more,
            tuning,
        )
    memory, count = remember(gathered.pairs), len(gathered.pairs)
    gathered.pairs.clear()
    trained = learn(seed, progress, hierarchical)
    if trained is None:
        raise DomainError(
            f"no pair has sides of like length and at most {LONGEST_PAIR} words; split them into sentences"
        )
    progress("writing", 0.98)
    manifest = save(
        out,
        memory,
        trained.system,
        terms,
        source_lang=tags[0],
        target_lang=tags[1],
        pairs=count,
        **SEARCH,
    )
    if settings:
        write_file([settings_text(defaults).encode()], os.path.join(out, IN_DOMAIN))
    return Training(
        manifest.version, count, dict(gathered.skipped.most_common()), trained.aligned, trained.tuned_on
    )
