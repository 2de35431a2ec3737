"""Changing a PO file's entries, laid out as gettext does."""

import re
from collections.abc import Iterable

from latticemt.formats.po.parsing import ESCAPES, FLAG_MARKS, PoEntry, PoFile

_WIDTH = 79
_NOTE = "# latticemt: "
_ESCAPED = str.maketrans({character: "\\" + letter for letter, character in ESCAPES.items()})
_FUZZY = re.compile(r"(?<=[\s,=])fuzzy(?:[ \t]*,[ \t]*|[ \t]+)|,?[ \t]*(?<![\w-])fuzzy(?=\s)")
_WRAPPED = re.compile(rf".{{1,{_WIDTH - 2}}}$|.{{0,{_WIDTH - 3}}} |[^ ]+ ?")


def _is_note(line: str) -> bool:
    """Whether it is our comment on the entry's translation."""
    return line.lstrip().startswith(_NOTE)


def _is_remark(line: str) -> bool:
    """Whether it is a translator's own comment."""
    return bool(re.match(r"\s*#(?![.:,=|~])", line)) and not _is_note(line)


def add_comments(
    entry: PoEntry, lines: list[str], before: tuple[str, ...] = ("#.", "#:", *FLAG_MARKS, "#|")
) -> None:
    places = (at for at, line in enumerate(entry.comments) if line.lstrip().startswith(before))
    at = next(places, len(entry.comments))
    entry.comments[at:at] = lines


def _replace_notes(entry: PoEntry, lines: list[str]) -> None:
    entry.comments = [line for line in entry.comments if not _is_note(line)]
    add_comments(entry, lines)


def set_notes(entry: PoEntry, notes: Iterable[str], file: PoFile) -> None:
    """Give the entry a comment for each note, in place of those on its earlier translation."""
    texts = (each.encode(file.encoding, "replace").decode(file.encoding) for each in notes)
    # gettext joins the next line to one that ends in a backslash, even in a comment.
    lines = (_NOTE + text + " " * text.endswith("\\") + file.newline for text in texts)
    _replace_notes(entry, list(dict.fromkeys(lines)))


def mark(entry: PoEntry, is_fuzzy: bool, newline: str) -> None:
    """Add or remove the flag `fuzzy`. The other flags stay as they are written."""
    if is_fuzzy == ("fuzzy" in entry.flags):
        return
    marks = "#," if is_fuzzy else FLAG_MARKS
    places = [at for at, line in enumerate(entry.comments) if line.lstrip().startswith(marks)]
    if not is_fuzzy:
        for at in reversed(places):
            line = _FUZZY.sub("", entry.comments[at])
            entry.comments[at : at + 1] = [line] * bool(line.strip("#,= \t\r\n"))
    elif places:
        others = entry.comments[places[0]].strip()[2:].strip()
        entry.comments[places[0]] = f"#, fuzzy{others and ', '}{others}{newline}"
    else:
        add_comments(entry, [f"#, fuzzy{newline}"], ("#=", "#|"))


def is_wrapped(file: PoFile) -> bool:
    lines = (line for entry in file.entries for line in entry.id_lines)
    return not any(len(line.rstrip()) > _WIDTH + 1 and line.count(" ") > 3 for line in lines)


def set_texts(entry: PoEntry, texts: list[str], newline: str, wraps: bool) -> None:
    forms = [f"msgstr[{form}]" for form in range(len(texts))]
    keywords = forms if "msgid_plural" in entry.values else ["msgstr"]
    ids = {keyword: text for keyword, text in entry.values.items() if not keyword.startswith("msgstr")}
    entry.values = ids | dict(zip(keywords, texts, strict=True))
    entry.text_lines = [line for line in entry.text_lines if line.lstrip().startswith("#")]
    wraps = wraps and "no-wrap" not in entry.flags
    for keyword, text in zip(keywords, texts, strict=True):
        parts = [line.translate(_ESCAPED) for line in re.findall(r"[^\n]*\n|[^\n]+", text)] or [""]
        if len(parts) > 1 or (wraps and len(keyword) + len(parts[0]) + 3 > _WIDTH):
            parts = ["", *(each for part in parts for each in (_WRAPPED.findall(part) if wraps else [part]))]
        lines = [f'{keyword} "{parts[0]}"', *(f'"{part}"' for part in parts[1:])]
        entry.text_lines += [line + newline for line in lines]


def merge(file: PoFile, earlier: PoFile) -> None:
    """Merge as msgmerge does: `file` gives the entries, and `earlier` the header and the translations."""
    header, wraps = file.header, is_wrapped(earlier)
    entries = [each for each in file.entries if each is not header] if earlier.header else file.entries
    old = {each.key: each for each in sorted(earlier.entries, key=lambda each: not each.obsolete)}
    for entry in entries:
        if entry.obsolete or not (other := old.pop(entry.key, None)):
            continue
        known = set(map(str.strip, entry.comments))
        add_comments(
            entry, [line for line in other.comments if _is_remark(line) and line.strip() not in known]
        )
        is_reviewed = any(entry.texts) and "fuzzy" not in entry.flags
        if not any(other.texts) or (is_reviewed and "fuzzy" in other.flags):
            continue
        _replace_notes(entry, list(filter(_is_note, other.comments)))
        plurals = entry.values.get("msgid_plural"), other.values.get("msgid_plural")
        set_texts(entry, other.texts if plurals[0] is not None else other.texts[:1], file.newline, wraps)
        if plurals[0] == plurals[1] and not other.obsolete and earlier.encoding == file.encoding:
            entry.text_lines = other.text_lines
        if not any(line.startswith("#|") for line in entry.comments):
            entry.comments += [line for line in other.comments if line.startswith("#|")]
        mark(entry, "fuzzy" in other.flags or plurals[0] != plurals[1], file.newline)
    gone = [each for key, each in old.items() if key != (None, "") and (each.obsolete or any(each.texts))]
    for entry in (each for each in gone if not each.obsolete):
        entry.obsolete = True
        entry.comments = [line for line in entry.comments if not line.startswith(("#.", "#:", "#|"))]
        for lines in (entry.id_lines, entry.text_lines):
            lines[:] = [f"#~ {line}" if line.strip() else line for line in lines]
    kept = [each for each in entries if not (each.obsolete and each.key in old)]
    file.entries = [*filter(None, [earlier.header]), *kept, *gone]
    file.newline = earlier.newline
    file.has_bom = earlier.has_bom
    file.ends_in_newline = earlier.ends_in_newline
    if file.encoding != earlier.encoding:
        file.encoding = "utf-8"
    for at, entry in enumerate(file.entries):
        starts_a_part = at and at in (1, len(file.entries) - len(gone))
        if starts_a_part and (not entry.comments or entry.comments[0].strip()):
            entry.comments.insert(0, file.newline)
        for lines in (entry.comments, entry.id_lines, entry.text_lines):
            lines[:] = [line.rstrip("\r\n") + file.newline for line in lines]
