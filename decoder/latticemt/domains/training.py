"""From a user's files to a domain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from latticemt.domains.domain import check_destination, save
from latticemt.domains.memory import remember
from latticemt.errors import DomainError, SettingsError
from latticemt.memories.entries import tag_of
from latticemt.memories.reading import gather
from latticemt.models.languages import plain
from latticemt.phrases.training import LONGEST_PAIR, Progress, train_system
from latticemt_client.files import StrPath, read_lines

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
    gathered = gather(corpora, parallel, source_lang, target_lang, mix_variants)
    tuning = [pair[:2] for pair in gather((), [tune], source_lang, target_lang).pairs] if tune else []
    tags, memory, count = (
        (tag_of(source_lang), tag_of(target_lang)),
        remember(gathered.pairs),
        len(gathered.pairs),
    )
    pairs, more = [pair[:2] for pair in gathered.pairs], chain.from_iterable(map(read_lines, monolingual))
    gathered.pairs.clear()
    trained = train_system(pairs, (plain(tags[0]), plain(tags[1])), more, tuning, seed, progress)
    if trained is None:
        raise DomainError(
            f"no pair has sides of like length and at most {LONGEST_PAIR} words; split them into sentences"
        )
    progress("writing", 0.98)
    manifest = save(
        out,
        memory,
        trained.system,
        source_lang=tags[0],
        target_lang=tags[1],
        pairs=count,
        **SEARCH,
    )
    return Training(
        manifest.version, count, dict(gathered.skipped.most_common()), trained.aligned, trained.tuned_on
    )
