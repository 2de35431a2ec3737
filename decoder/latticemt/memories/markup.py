"""TMX and XLIFF (1 and 2)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from latticemt.memories.entries import (
    OTHER_LANGUAGE,
    UNREVIEWED,
    UNTRANSLATED,
    Entries,
    Entry,
    Languages,
    WrongLanguages,
    digits,
)
from latticemt_client.files import FileError, open_bytes

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_UNITS = ("{*}tu", "{*}trans-unit", "{*}segment")
_CODES = ("bpt", "ept", "ph", "it", "ut", "x", "bx", "ex", "sc", "ec")
"""Inline elements that stand for the original document's markup, which they may hold."""
_PAIRED = ("g", "pc")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _text(element: Any) -> str:
    """The original's markup where the file has it, and otherwise the file's own tag."""
    parts = [element.text or ""]
    for child in element:
        name = _name(child)
        tag = f'{name} id="{child.get("id")}"' if child.get("id") else name
        if name in _CODES:
            own = "".join(child.itertext()) or child.get("equiv-text") or child.get("equiv")
            parts.append(own or f"<{tag}/>")
        elif name == "cp":
            parts.append(" ")
        else:
            parts.append(f"<{tag}>{_text(child)}</{name}>" if name in _PAIRED else _text(child))
        parts.append(child.tail or "")
    return "".join(parts)


def _units(path: Path) -> Iterator[Any]:
    """Each is dropped once it is read. Nothing outside the file is ever loaded."""
    with open_bytes(path) as file:
        events = etree.iterparse(
            file,
            tag=_UNITS,
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for number, (_, unit) in enumerate(events):
                declared = None if number else unit.getroottree().docinfo.internalDTD
                if (declared is not None and declared.entities()) or next(
                    unit.iter(etree.Entity), None
                ) is not None:
                    raise FileError(
                        f"{path} uses XML entities, which are not expanded; export it without them"
                    )
                yield unit
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise FileError(
                f"{path}, line {error.lineno}: the XML cannot be read ({error.msg[:100]}); export it again"
            ) from None


def _tmx(unit: Any, languages: Languages, seen: set[str]) -> Entries:
    sides: tuple[list[Any], list[Any]] = [], []
    for variant in unit.iterchildren("{*}tuv"):
        code = variant.get(_LANG) or variant.get("lang") or ""
        seen.add(code)
        if (side := languages.side_of(code)) is not None and (segment := variant.find("{*}seg")) is not None:
            time = next(
                filter(
                    None,
                    (each.get(key) for key in ("changedate", "creationdate") for each in (variant, unit)),
                ),
                "",
            )
            sides[side].append((_text(segment), code, digits(time)))
    if not all(sides):
        yield UNTRANSLATED if sides[0] and len(unit.findall("{*}tuv")) == 1 else OTHER_LANGUAGE
    yield from (Entry(source[0], *target) for source in sides[0] for target in sides[1])


def _xliff(unit: Any, languages: Languages, seen: set[str]) -> Entry | str:
    source, target, inherited = unit.find("{*}source"), unit.find("{*}target"), dict[str, str]()
    for holder in (unit, *unit.iterancestors()):
        inherited = dict(holder.attrib) | inherited
    codes = [
        (None if element is None else element.get(_LANG)) or inherited.get(old) or inherited.get(new) or ""
        for element, old, new in (
            (source, "source-language", "srcLang"),
            (target, "target-language", "trgLang"),
        )
    ]
    if any(code and languages.side_of(code) != side for side, code in enumerate(codes)):
        seen.add(" to ".join(codes))
        return OTHER_LANGUAGE
    state = (unit if target is None or _name(unit) == "segment" else target).get("state", "")
    if inherited.get("translate") == "no":
        return "not to be translated"
    if source is None or target is None or state in ("new", "needs-translation"):
        return UNTRANSLATED
    if state.startswith("needs-") or state == "initial" or unit.get("approved") == "no":
        return UNREVIEWED
    return Entry(_text(source), _text(target), codes[1], digits(inherited.get("date")))


def read(path: Path, languages: Languages) -> Entries:
    seen: set[str] = set()
    count = foreign = 0
    for unit in _units(path):
        for entry in _tmx(unit, languages, seen) if _name(unit) == "tu" else [_xliff(unit, languages, seen)]:
            count, foreign = count + 1, foreign + (entry == OTHER_LANGUAGE)
            yield entry
    if foreign == count > 0:
        raise WrongLanguages(", ".join(sorted(each[:20] or "no language" for each in seen)[:8]), 0)
