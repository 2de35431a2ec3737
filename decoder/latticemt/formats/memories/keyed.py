"""The reader of string files as translation memories: sources and translations are paired by key."""

import re
from collections.abc import Iterator
from pathlib import Path

from latticemt.formats import registry
from latticemt.formats.drafts import Record, State, Translated
from latticemt.formats.locales import locale_of, named_in_path, without_language
from latticemt.formats.memories.entries import Entries, Entry, LanguagePair, Skipped, WrongLanguages
from latticemt.formats.memories.tables import check_order
from latticemt.formats.opening import content_of, named_target
from latticemt.formats.paths import in_language, required_format
from latticemt.formats.plurals import forms_of, source_for
from latticemt.formats.registry import CATALOGUES, XCSTRINGS
from latticemt.formats.strings.messages import Document, Message, StringFile, digest
from latticemt.text.icu import paired_branches
from latticemt_client.files import FileError

_UNSURE = "untranslated, or with no certain partner in the translated document"
_UNEVEN = "in a list whose length is not its source's"
_WORD, _COPIED_WORDS = re.compile(r"(?<!\S)[^\W\d_]{2,}\b"), 4
"""Many tools export the source in place of a missing translation. A shorter copy may be right, as `OK` is."""


def takes(source: Path, target: Path) -> bool:
    """Whether two paths are paired by key. If not, they are plain text, or else `FileError` is raised."""
    if source.is_dir() or target.is_dir() or registry.format_of(source) or registry.format_of(target):
        return True
    for path in (source, target):
        registry.refuse_unreadable(path)
    return False


def is_corpus(path: Path) -> bool:
    """Whether it is a string file, which `read` takes if it holds sources and translations."""
    return registry.format_of(path) not in (None, *CATALOGUES)


def corpus_files(folder: Path) -> list[Path]:
    files = registry.files_of(folder).items()
    return [each for each, format in files if format.is_bilingual and format not in CATALOGUES]


def _fault(message: Message, form: str, translated: Translated, has_state: bool) -> str:
    """Why a text is not learnt; empty if it is."""
    own, line = translated.messages[message.key], translated.line(message, form)
    text = own.texts[form]
    if not own.is_reviewed:
        return Skipped.UNREVIEWED
    if line and line.state == State.DRAFT and not has_state:
        return "machine drafts that no one has edited or approved"
    if line and line.source != digest(message.texts):
        return "translated from an earlier source"
    is_copy = text in message.texts.values() and len(_WORD.findall(text)) >= _COPIED_WORDS
    return Skipped.UNTRANSLATED if is_copy or (line and line.state == State.FAILED) else ""


def _pairs(source: Path, target: Path, languages: LanguagePair) -> Entries:
    format = required_format(source)
    if required_format(target) != format and not registry.may_be(target, format):
        raise FileError(f"{source} and {target} have different formats; give one file in both languages")
    if format in CATALOGUES:
        raise FileError(f"{target} holds both languages; give it with --corpus")
    if source.resolve() == target.resolve() and not format.is_bilingual:
        raise FileError(f"{source} is given twice; give it and then its translation")
    files: list[StringFile] = [format.load()(content_of(each), each) for each in (source, target)]
    variant = named_target(files[1], format) or named_in_path(target, source)
    own = files[0].language or ("" if format.is_bilingual else named_in_path(source, target))
    for side, code in enumerate((own, variant)):
        if code and languages.side_of(code) != side:
            raise WrongLanguages(
                f"{('sources in', 'translations into')[side]} {code[:20]}", len(files[0].messages)
            )
    record = Record.read(target).of(languages.target if format == XCSTRINGS else "")
    translated = Translated(files[0], files[1], languages.target, record)
    absent = _UNSURE if isinstance(files[1], Document) and files[1].doubts else Skipped.UNTRANSLATED
    unpaired = {key for each in translated.uneven for key in each.keys}
    for message in files[0].messages:
        if message.key in unpaired or message.key not in translated.messages:
            yield _UNEVEN if message.key in unpaired else absent
            continue
        forms = forms_of(files[0], languages.target, message.is_ordinal)
        for form, text in translated.messages[message.key].texts.items():
            own = source_for(form, message.texts, languages.target, message.is_ordinal)
            entry = Entry(own, text, variant, form=forms.index(form) if form in forms else None)
            yield _fault(message, form, translated, format.is_bilingual) or entry


def _with_branches(entries: Entries) -> Entries:
    """An ICU message is learnt whole, and branch by branch."""
    for entry in entries:
        yield entry
        if not isinstance(entry, str):
            yield from (Entry(*pair, entry.variant) for pair in paired_branches(entry.source, entry.target))


def read(path: Path, languages: LanguagePair) -> Entries:
    """The entries of a Qt file or a string catalog."""
    if not required_format(path).is_bilingual:
        raise FileError(f"{path} holds one language; give it and its translation with --parallel")
    return _with_branches(_pairs(path, path, languages))


def _paired_files(source: Path, target: Path, languages: LanguagePair) -> Iterator[tuple[Path, Path]]:
    """Two folders' files, matched by their paths without the language. The folders may be one."""
    names = [
        [each.relative_to(folder) for each, own in registry.files_of(folder).items() if own not in CATALOGUES]
        for folder in (source, target)
    ]
    is_same = source.resolve() == target.resolve()
    targets = {without_language(each): each for each in in_language(names[1], languages.target, not is_same)}
    for name in in_language(names[0], languages.source):
        if is_same and registry.format_of(source / name) == XCSTRINGS:
            yield source / name, target / name
        elif other := targets.get(without_language(name)):
            found = locale_of(other) if other != name else None
            if (other != name or not is_same) and not (found and languages.side_of(found.tag) != 1):
                yield source / name, target / other


def pairs_by_key(source: Path, target: Path, languages: LanguagePair) -> Entries:
    """The entries of a string file and its translation, or of two folders of them."""
    if source.is_dir() != target.is_dir():
        raise FileError(f"only one of {source} and {target} is a folder; give two files, or two folders")
    files = list(_paired_files(source, target, languages)) if source.is_dir() else [(source, target)]
    if not files:
        raise FileError(f"{source} and {target} have no string files of matching names; check the folders")
    for pair in files:
        try:
            entries = list(_pairs(*pair, languages))
        except WrongLanguages as error:
            raise FileError(
                f"{pair[0]} and {pair[1]} have {error}, where {languages.source} to {languages.target} is "
                "wanted; check their order, --source-lang and --target-lang"
            ) from None
        texts = [each[:2] for each in entries if not isinstance(each, str)]
        check_order(texts, languages, f"{pair[0]} and {pair[1]}")
        yield from entries


def read_parallel(source: Path, target: Path, languages: LanguagePair) -> Entries:
    return _with_branches(pairs_by_key(source, target, languages))
