"""Where a path names its language: `values-de`, `de.lproj`, `de/`, `app.de.yml`, `Bundle_de.properties`."""

import re
from pathlib import Path
from typing import NamedTuple

from latticemt.formats.names import suffix_of
from latticemt.text.languages import is_language_code, tag_of
from latticemt_client.errors import SettingsError

_TAG = r"(?P<tag>(?:[a-z]{2}|fil)(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?)"
_ANDROID = re.compile(r"values-(?P<tag>[a-z]{2}(?:-r[A-Z]{2})?|b(?:\+\w+)+)(?=-|$)")
_FOLDER = re.compile(rf"{_TAG}(?:\.lproj)?$")
_DOTTED = re.compile(rf"(?:.*?\.)??{_TAG}\.\w+(?:\.gz)?$")
_JOINED = re.compile(rf".*?_{_TAG}\.\w+(?:\.gz)?$")
_JOINED_SUFFIXES = (".properties", ".arb", ".ts", ".json", ".yml", ".yaml")
_ADDED = {".properties": "_", ".resx": "."}
"""What joins a language to the name of the default file."""


class Locale(NamedTuple):
    """A language in a path."""

    tag: str
    part: int
    """The index of the path's part that has it."""
    start: int
    end: int
    is_certain: bool
    """A folder such as `it` or `io` may be no language."""


def _locale(parts: tuple[str, ...], at: int) -> Locale | None:
    part, is_name = parts[at], at == len(parts) - 1
    joined = [_JOINED] if suffix_of(Path(part)) in _JOINED_SUFFIXES else []
    for pattern in [_DOTTED, *joined] if is_name else [_ANDROID, _FOLDER]:
        if found := pattern.match(part):
            tag = tag_of(re.sub(r"-r(?=[A-Z])|\+", "-", found["tag"].removeprefix("b+")))
            if tag.startswith("fil") or is_language_code(tag.partition("-")[0]):
                return Locale(tag, at, *found.span("tag"), part != found["tag"])
    return None


def locale_of(path: Path, unlike: Path | None = None) -> Locale | None:
    """The language in the folders of `path`, the nearest first, or else in its name.

    With `unlike`, the file's counterpart in another language, only its own folder and name count, and only
    where they differ from the counterpart's.
    """
    parts, shared = path.parts, unlike.parts[-2:] if unlike else ()
    folders = range(len(parts) - 2, max(-1, len(parts) - 3) if unlike else -1, -1)
    found = [_locale(parts, at) for at in (*folders, len(parts) - 1) if parts[at] not in shared]
    if unlike:
        found.sort(key=lambda each: not (each and each.is_certain))
    return next(filter(None, found), None)


def named_in_path(path: Path, counterpart: Path) -> str:
    """The language that tells `path` from `counterpart`, or that the name of one bilingual file has."""
    found = locale_of(Path(path.name)) if path == counterpart else locale_of(path, counterpart)
    is_clear = found and (found.is_certain or locale_of(counterpart, path))
    return found.tag if found and is_clear else ""


def _with_part(path: Path, at: int, part: str) -> Path:
    return Path(*path.parts[:at], part, *path.parts[at + 1 :])


def without_language(path: Path) -> Path:
    """What the paths of one file in all languages have in common."""
    if not (found := locale_of(path)):
        return Path(*(part for part in path.parts if part != "Base.lproj"))
    part = path.parts[found.part]
    rest = part[: max(0, found.start - 1)] + part[found.end :]
    return _with_part(path, found.part, "" if rest == ".lproj" else rest)


def android_qualifier(tag: str) -> str:
    """`pt-rBR` for `pt-BR`, and `b+sr+Latn` for `sr-Latn`."""
    if re.fullmatch(r"[a-z]{2}(-[A-Z]{2})?", tag):
        return tag.replace("-", "-r")
    return "b+" + tag.replace("-", "+")


def with_language(path: Path, tag: str, may_add: bool) -> Path | None:
    """`path` in the language `tag`; None if it names none, and its platform has no place for one."""
    found, parts, suffix = locale_of(path), path.parts, suffix_of(path)
    if found:
        part = parts[found.part]
        before, after = part[: found.start], part[found.end :]
        is_joined = before.endswith("_") or "_" in part[found.start : found.end]
        spelt = android_qualifier(tag) if before == "values-" else tag.replace("-", "_") if is_joined else tag
        return _with_part(path, found.part, before + spelt + after)
    if path.parent.name == "Base.lproj":
        return _with_part(path, len(parts) - 2, f"{tag}.lproj")
    if may_add and path.parent.name == "values":
        return _with_part(path, len(parts) - 2, f"values-{android_qualifier(tag)}")
    if may_add and (joint := _ADDED.get(suffix)):
        return path.with_stem(path.stem + joint + (tag.replace("-", "_") if joint == "_" else tag))
    return None


def expanded(template: str, language: str) -> str:
    """`template` with `language` for `{lang}`: as given, but as Android and Java need it in their names."""
    if "{lang}" in template and not language:
        raise SettingsError(f"{template} has {{lang}}, but no language is given; give it with --target-lang")
    tag = tag_of(language)
    template = template.replace("values-{lang}", f"values-{android_qualifier(tag)}")
    template = re.sub(r"(?<=_)\{lang\}(?=\.(properties|arb)$)", tag.replace("-", "_"), template)
    return template.replace("{lang}", language)
