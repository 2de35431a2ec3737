"""Which files are filled, and where each is written. This is light to import."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from latticemt.formats import registry
from latticemt.formats.names import suffix_of
from latticemt.formats.registry import CATALOGUES, QT, Format
from latticemt_client.files import FileError, StrPath


def is_catalogue(path: StrPath) -> bool:
    """Whether it is a folder, or a file in one of the registry's formats."""
    return Path(path).is_dir() or registry.format_of(Path(path)) is not None


def _as_po(path: Path) -> Path:
    return path.with_name(re.sub(r"(?i)\.pot(?=(\.gz)?$)", ".po", path.name))


def required_format(path: Path) -> Format:
    if format := registry.format_of(path):
        return format
    registry.refuse_unreadable(path)
    cause = "is no catalogue or string file" if path.exists() else "does not exist"
    raise FileError(f"{path} {cause}; check its name and ending")


def require_lines(path: StrPath) -> None:
    """Raise `FileError` unless the file is plain text."""
    if format := registry.format_of(Path(path)):
        raise FileError(f"{path} is {format.name}, where plain text is expected; give a sentence a line")
    registry.refuse_unreadable(Path(path))


def in_language(names: Iterable[Path], tag: str, or_unnamed: bool = True) -> list[Path]:
    """Of each file's versions among these relative paths, the one in `tag`, or else with no language."""
    from latticemt.formats.locales import locale_of, without_language
    from latticemt.text.languages import base_language

    def distance(name: Path) -> int:
        if not (found := locale_of(name)):
            return 1 if or_unnamed else 3
        return 0 if found.tag == tag else 2 if base_language(found.tag) == base_language(tag) else 3

    versions = defaultdict(list)
    for name in names:
        versions[without_language(name)].append(name)
    best = ((min(group, key=distance), len(group)) for group in versions.values())
    # Alone, `user_id.json` is no Indonesian file.
    return [name for name, count in best if distance(name) < 3 or (count == 1 and or_unnamed)]


def _file_route(source: Path, out: Path) -> Path:
    format = required_format(source)
    out = _as_po(out / source.name) if out.is_dir() else out
    out = _as_po(out) if source.resolve() == out.resolve() else out
    if not registry.may_be(out, format):
        raise FileError(f"{out} names another format than {source}; give --out the same ending")
    if source.resolve() == out.resolve() and not format.is_bilingual:
        raise FileError(f"{source} holds one language, and would be replaced; give --out another file")
    return out


def _string_routes(files: dict[Path, Format], in_place: bool, languages: tuple[str, str]) -> dict[Path, Path]:
    """The relative outputs of a folder's string files. Those that are translations already are left out."""
    from latticemt.formats.locales import locale_of, with_language
    from latticemt.text.languages import base_language, tag_of

    source, target = tag_of(languages[0]) or "en", tag_of(languages[1])
    found = {}
    for name in in_language((each for each, format in files.items() if not format.is_bilingual), source):
        own = locale_of(name)
        is_source = not own or base_language(own.tag) == base_language(source)
        renamed = with_language(name, target, in_place) if target and is_source else None
        if renamed or not in_place:
            found[renamed or name] = name
    for name, format in files.items():
        # In place, a Qt file with no language in its name is the template of the others.
        if format.is_bilingual and not (in_place and format == QT and not locale_of(name)):
            found[name] = name
    return found


def routes(source: Path, out: Path, source_lang: str = "", target_lang: str = "") -> dict[Path, Path]:
    """Each output with its source. The languages choose and name the string files of a folder."""
    if not source.is_dir():
        return {_file_route(source, out): source}
    if out.exists() and not out.is_dir():
        raise FileError(f"{source} is a folder, and {out} is not; give --out a folder")
    in_place, files = source.resolve() == out.resolve(), registry.files_of(source)
    if source.resolve() in out.resolve().parents:
        files = {each: own for each, own in files.items() if out.resolve() not in each.resolve().parents}
    catalogues = [each for each, format in files.items() if format in CATALOGUES]
    # Of app.po and app.pot, the later wins: in place the template, which is then merged with app.po.
    catalogues.sort(key=lambda each: (suffix_of(each) == ".pot") == in_place)
    found = {_as_po(out / each.relative_to(source)): each for each in catalogues}
    others = {
        each.relative_to(source): format
        for each, format in files.items()
        if format not in CATALOGUES and not (catalogues and format.is_document)
    }
    named = _string_routes(others, in_place, (source_lang, target_lang))
    found |= {out / written: source / read for written, read in named.items()}
    if not found and files:
        raise FileError(
            f"{source} has no file whose translation has a place there; "
            "give --target-lang, or give --out another folder"
        )
    if not found:
        raise FileError(f"{source} has no PO, POT or XLIFF files, and no string files")
    distinct = {each.resolve(): each for each in sorted(found, reverse=True)}  # links may lead to one file
    return {each: found[each] for each in sorted(distinct.values())}
