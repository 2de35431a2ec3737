"""Catalogues and string files as a test set: the sources that every reference has a reviewed text for."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from latticemt.formats import registry
from latticemt.formats.memories import keyed
from latticemt.formats.memories.entries import Entry, LanguagePair, Pair
from latticemt.formats.memories.reading import gather
from latticemt.formats.paths import required_format
from latticemt_client.errors import DomainError, SettingsError
from latticemt_client.files import FileError


def _pairs(source: Path, reference: Path, languages: LanguagePair) -> list[tuple[str, str]]:
    formats = registry.files_of(reference).values() if reference.is_dir() else [required_format(reference)]
    found: Sequence[Pair | Entry | str]
    if formats and all(each.is_bilingual for each in formats):
        try:
            found = gather([reference], (), *languages).pairs
        except DomainError:
            found = []
    else:
        found = list(keyed.pairs_by_key(source, reference, languages))
    texts = ((each.source.strip(), each.target.strip()) for each in found if not isinstance(each, str))
    return list(filter(all, texts))


def keyed_sides(
    source: Path, references: Sequence[Path], languages: tuple[str, str]
) -> tuple[list[str], list[list[str]]]:
    """The sources, and each reference's texts for them. A bilingual reference brings its own sources."""
    if not languages[1]:
        raise SettingsError(f"give the language of {references[0]} with --target-lang")
    if not source.is_dir():
        required_format(source)
    pair, sides = LanguagePair.checked(languages[0] or "en", languages[1]), []
    for reference in references:
        seen, side = Counter[str](), {}
        for own, text in _pairs(source, reference, pair):
            seen[own] += 1
            side[own, seen[own]] = text
        sides.append(side)
    common = [key for key in sides[0] if all(key in side for side in sides)]
    if not common:
        names = ", ".join(map(str, references))
        raise FileError(f"{names}: there is no reviewed translation of {source}; check --reference")
    return [own for own, _ in common], [[side[key] for key in common] for side in sides]
