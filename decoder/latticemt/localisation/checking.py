"""Finding the entries of an output that are missing, or that would break the program."""

from dataclasses import dataclass, field

from latticemt.formats.opening import CatalogueFile
from latticemt.localisation.filling import Filling
from latticemt.text.codes import InlineCode, find_codes, keeps_codes, without_amounts
from latticemt.text.icu import keeps_arguments
from latticemt_client.errors import quote

_STYLES = {"b", "i", "u", "em", "strong", "small", "tt", "code"}


@dataclass
class Findings:
    """The outcome of checking outputs. Each finding names its file and line."""

    missing: list[str] = field(default_factory=list)
    """Entries with no translation, or with the machine's translation of an earlier source."""
    broken: list[str] = field(default_factory=list)
    """Entries whose placeholders or tags are not their source's, and files that cannot be read."""
    notices: list[str] = field(default_factory=list)
    """What a person should look at, though it is no fault."""
    translated: int = 0

    @property
    def passed(self) -> bool:
        return not (self.missing or self.broken)


def _codes(text: str) -> list[InlineCode]:
    """A person may add or drop emphasis and line breaks, but must close what they open."""
    return [
        each
        for each in find_codes(text)
        if not (each.name.lower() in _STYLES and each.partner >= 0)
        and not each.text.lower().startswith("<br")
    ]


def _is_safe(source: str, text: str, is_plural: bool) -> bool:
    if (kept := keeps_arguments(source, text)) is not None:
        return kept
    codes = without_amounts(_codes(source), text), without_amounts(_codes(text), source)
    return keeps_codes(*codes, by_person=True, is_plural=is_plural)


def check_file(file: CatalogueFile, filling: Filling, findings: Findings) -> None:
    """Add one file's findings. A document's text is prose, which no program fills."""
    for unit in filling.untranslated:
        name = quote(unit.items[0].source if unit.items else unit.key)
        findings.missing.append(f"{file.source}, line {unit.line}: {file.out} lacks a translation of {name}")
    for kept in () if file.format.is_document else filling.kept:
        for item, text in zip(kept.items, kept.texts, strict=True):
            if not _is_safe(item.source, text, item.form is not None):
                findings.broken.append(
                    f"{file.out}, line {kept.line}: {quote(text)} does not have the placeholders and tags of "
                    f"{quote(item.source)}; correct it, or delete it to have it filled"
                )
                break
    findings.notices += filling.notices
    findings.translated += len(filling.kept)
