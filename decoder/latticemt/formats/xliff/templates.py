"""XLIFF templates that name their source language as the target too, as Xcode exports them."""

from pathlib import Path

from latticemt.formats.xliff import units
from latticemt.formats.xliff.inline import text_of
from latticemt.formats.xml import Element, name_of
from latticemt.formats.xml_editing import Document
from latticemt.text.languages import base_language, script_and_region, tag_of


def language_holders(document: Document) -> list[Element]:
    return [document.root] if document.root.get("srcLang") else document.root.findall("{*}file")


def target_attribute(holder: Element) -> str:
    return "target-language" if name_of(holder) == "file" else "trgLang"


def _are_alike(*codes: str) -> bool:
    tags = list(map(tag_of, codes))
    return all(tags) and len({(base_language(each), script_and_region(each)) for each in tags}) == 1


def _is_copy(target: Element) -> bool:
    source = target.getparent().find("{*}source")
    return source is not None and text_of(target) in ("", text_of(source))


def _clear(document: Document, out: Path, in_place: bool) -> bool:
    """Remove the target language and the targets where both languages are one, and say whether any are.

    They stay if `out` is named for that language, and in place if a target has a wording of its own.
    """
    is_cleared = False
    for holder in language_holders(document):
        name = target_attribute(holder)
        if not _are_alike(units.inherited(holder, "source-language", "srcLang"), holder.get(name, "")):
            continue
        parents = holder.iter("{*}trans-unit", "{*}segment", "{*}ignorable")
        targets = [target for each in parents for target in each.findall("{*}target")]
        is_named = _are_alike(out.name.partition(".")[0], holder.get(name))
        if is_named or (in_place and not all(map(_is_copy, targets))):
            continue
        document.set(holder, {name: ""})
        for target in targets:
            document.remove(target)
            document.set(target.getparent(), dict.fromkeys(("approved", "state", "subState"), ""))
        is_cleared = True
    return is_cleared


def as_template(document: Document, out: Path, in_place: bool) -> Document:
    """`document`, with no target language if that is its source language."""
    return Document(document.content(), out) if _clear(document, out, in_place) else document
