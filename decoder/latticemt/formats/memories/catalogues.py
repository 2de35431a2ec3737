"""The reader of gettext's PO and MO files as translation memories."""

import struct
from collections.abc import Iterator
from pathlib import Path

import polib

from latticemt.formats.charsets import check_charset
from latticemt.formats.memories.entries import Entries, Entry, LanguagePair, Skipped, WrongLanguages, digits
from latticemt.formats.memories.kinds import MO_MAGICS
from latticemt.formats.plurals import Plurals, plurals_of
from latticemt.formats.po import parsing
from latticemt.formats.po.flags import unescaped
from latticemt_client.files import FileError, open_bytes

_LAST_SEGMENT = 0xFFFFFFFF


def _system_dependent(data: bytes, encoding: str) -> Iterator[polib.MOEntry]:
    """The messages with a directive such as `%<PRIu64>`, whose tables polib does not read."""

    def numbers(at: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"{'<' if data.startswith(MO_MAGICS[0]) else '>'}{count}I", data, at)

    def string(at: int) -> str:
        parts, (start,) = [], numbers(at, 1)
        for pair in range(at + 4, len(data), 8):
            size, segment = numbers(pair, 2)
            parts.append(data[start : (start := start + size)])
            if segment == _LAST_SEGMENT:
                break
            length, offset = numbers(segments + 8 * segment, 2)
            name = data[offset : offset + length - 1]
            parts.append(name if name == b"I" else b"<%s>" % name)
        return b"".join(parts).decode(encoding).removesuffix("\0")

    if numbers(4, 1)[0] & 0xFFFF:
        segments, count, sources, targets = numbers(32, 4)
        for source, target in zip(numbers(sources, count), numbers(targets, count), strict=True):
            context, _, ids = string(source).rpartition("\x04")
            singular, _, plural = ids.partition("\0")
            forms = dict(enumerate(string(target).split("\0")))
            yield polib.MOEntry(msgctxt=context, msgid=singular, msgid_plural=plural, msgstr_plural=forms)


def _compiled(data: bytes, path: Path) -> tuple[dict[str, str], list[parsing.PoEntry]]:
    try:
        catalogue = polib.mofile(data)
        found = [*catalogue, *_system_dependent(data, catalogue.encoding)]
    except UnicodeError:
        raise FileError(f"{path} is not in the encoding that its header names; save it as UTF-8") from None
    except OSError, struct.error, ValueError, LookupError:
        raise FileError(f"{path}: the catalogue is damaged; compile it again with msgfmt") from None
    texts = (text for each in found for text in (each.msgstr, *each.msgstr_plural.values()))
    check_charset("\n".join(texts).encode(catalogue.encoding), catalogue.encoding, path)
    entries = [
        parsing.PoEntry(
            values={"msgctxt": each.msgctxt or "", "msgid": each.msgid, "msgid_plural": each.msgid_plural}
            | {f"msgstr[{form}]": text for form, text in (each.msgstr_plural or {0: each.msgstr}).items()}
        )
        for each in found
    ]
    return {name.lower(): value for name, value in catalogue.metadata.items()}, entries


def sources_of(entry: parsing.PoEntry, plurals: Plurals) -> list[str]:
    """The source of each plural form of `entry`. Python's `%` takes no fewer values than it is given."""
    may_omit = "python-format" not in entry.flags
    return plurals.sources(entry.values["msgid"], entry.values["msgid_plural"], may_omit)


def folder_language(path: Path) -> str:
    """The language that a path names: `de` for `de/LC_MESSAGES/app.po`."""
    folders = path.resolve().parts
    return folders[-3] if folders[-2:-1] == ("LC_MESSAGES",) else ""


def read(path: Path, languages: LanguagePair) -> Entries:
    """The entries of a PO or MO file. A plural message gives one for each of its forms."""
    with open_bytes(path) as file:
        data = file.read()
    if data.startswith(MO_MAGICS):
        fields, entries = _compiled(data, path)
    else:
        parsed = parsing.parse(data, path)
        fields, entries = parsed.fields, [each for each in parsed.entries if each.key != (None, "")]
    variant = fields.get("language") or folder_language(path)
    if variant and languages.side_of(variant) != 1:
        raise WrongLanguages(f"translations into {variant[:20]}", len(entries))
    time, named = digits(fields.get("po-revision-date")), plurals_of(fields.get("plural-forms", ""))
    for entry in entries:
        (context, singular), texts, plural = entry.key, entry.texts, entry.values.get("msgid_plural")
        plurals = named if named and named.forms == len(texts) else Plurals(len(texts), 0, True)
        flags = entry.flags
        texts, singular = [unescaped(each, flags) for each in texts], unescaped(singular, flags)
        sources = [unescaped(each, flags) for each in sources_of(entry, plurals)] if plural else [singular]
        for form, source in enumerate(sources):
            if entry.obsolete:
                yield "obsolete"
            elif not texts[form]:
                yield Skipped.UNTRANSLATED
            elif "fuzzy" in flags:
                yield Skipped.UNREVIEWED
            else:
                yield Entry(source, texts[form], variant, time, context or "", form if plural else None)
                if plural and len(texts) == 1 and sources_of(entry, Plurals(2, 0, False))[0] != plural:
                    yield Entry(singular, texts[0], variant, time, context or "")
