"""The reader of TBX termbases: version 2 (`martif`), version 3 and TBX-Min."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from latticemt.formats.charsets import check_charset, declared_charset
from latticemt.formats.glossaries.kinds import kind_of, kind_under, squeezed
from latticemt.formats.glossaries.terms import EXACT, FORBIDDEN, KEEP
from latticemt.formats.memories.entries import LanguagePair
from latticemt.formats.xml import LANG, Element, name_of, stream
from latticemt.text.languages import tag_of, wanted_variants
from latticemt_client.files import FileError, open_bytes

_STATUSES = ("status", "normativeauthorization", "usage")
_Listed = tuple[str, str, str, int]
"""A term's language tag, text, kind and line."""


def _kind(holder: Element) -> str:
    """The kind that an element's notes give. Version 3 may write them as elements named for their type."""
    kinds = []
    for child in holder:
        note = (
            child[0] if name_of(child) in ("termnotegrp", "descripgrp", "admingrp") and len(child) else child
        )
        if (name := name_of(note)) != "term" and (value := (note.text or "").strip()):
            about = squeezed(note.get("type", name).removeprefix("x-"))
            if about.endswith(_STATUSES) or kind_of(about) is not None:
                kinds.append(kind_under(about, value) or "")
    return next((kind for kind in (FORBIDDEN, KEEP) if kind in kinds), next(filter(None, kinds), ""))


def _concept(entry: Element) -> Iterator[_Listed]:
    whole = _kind(entry)
    for section in entry.iterchildren("{*}langSet", "{*}langSec", "{*}langGroup"):
        tag = tag_of(section.get(LANG) or section.get("lang") or "")
        for term in section.iter("{*}term"):
            if tag and (text := "".join(term.itertext()).strip()):
                holders = takewhile(lambda each: each is not entry, term.iterancestors())
                yield (
                    tag,
                    text,
                    next(filter(None, map(_kind, holders)), "") or KEEP * (whole == KEEP),
                    term.sourceline,
                )


def _languages(path: Path, given: LanguagePair, found: set[str], main: str) -> LanguagePair:
    """The languages to read. Of two, one not given is the other; with neither, `main` is the source."""
    source, target = given.source or ("" if given.target else main), given.target
    others = [tag for tag in found if LanguagePair(source, target).side_of(tag) is None]
    if len(others) == 1 and (source or target):
        source, target = source or others[0], target or others[0]
    languages = LanguagePair(source, target)
    if not set(map(languages.side_of, found)) >= {0, 1}:
        raise FileError(
            f"{path} has terms in {', '.join(sorted(found)[:12])}; "
            "name two of them with --source-lang and --target-lang"
        )
    return languages


def read(path: Path, languages: LanguagePair) -> Iterator[tuple[str, str, str, int]]:
    """Each source term of a concept with each of its target terms, the kind and the line."""
    with open_bytes(path) as file:
        check_charset(head := file.read(1 << 20), declared_charset(head), path)
    concepts, main = [], ""
    for entry in stream(path, ("termEntry", "conceptEntry", "entry", "languages")):
        main = main or tag_of(entry.get("source", ""))
        main = main or tag_of(entry.getroottree().getroot().get(LANG, ""))
        concepts.append(list(_concept(entry)))
    found = {term[0] for concept in concepts for term in concept}
    if not found:
        return
    languages = _languages(path, languages, found, main)
    sources, variants = ({tag for tag in found if languages.side_of(tag) == side} for side in (0, 1))
    if not (wanted := wanted_variants(languages.target, variants)):
        raise FileError(f"{path} has terms in {', '.join(sorted(variants))}; name one with --target-lang")
    for concept in concepts:
        targets = [term for term in concept if term[0] in wanted]
        for _, source, own, line in (term for term in concept if term[0] in sources):
            if own == KEEP:
                yield source, source, KEEP, line
            for _, target, kind, line in targets:
                if kind == FORBIDDEN or (own != KEEP and kind != KEEP):
                    yield source, target, kind, line
                elif own != KEEP:
                    yield source, target, KEEP if source == target else EXACT, line
