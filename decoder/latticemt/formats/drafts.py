"""The record of drafts: a hidden file beside an output, which says what the machine wrote, and from what."""

import json
import re
from collections import Counter, defaultdict
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from latticemt.formats.strings.messages import (
    Document,
    Message,
    Recorded,
    StringFile,
    UnevenList,
    WithLists,
    digest,
)
from latticemt.saving import write_file
from latticemt_client.files import FileError, read_lines

_FORMAT = 1
_HEADER = {"format": _FORMAT, "about": "What latticemt wrote. Commit this; see `latticemt approve --help`."}
_POSITION = re.compile(r"(?<![^\[.])\d+(?![^\].])|(?<=^[\da-f]{12})-\d+$")
"""In the key of a list's item, or of a text that a document repeats."""


class State(StrEnum):
    """Whose a text is."""

    DRAFT = "draft"
    MEMORY = "memory"
    """A stored translation that needs no review."""
    FAILED = "failed"
    """A copy of the source, where the format allows no gap."""
    REVIEWED = "reviewed"
    """A person's. It is listed so that a change of its source shows."""


class Line(NamedTuple):
    """One text in the record. It describes the output only for as long as the output has that text."""

    key: str
    state: State
    source: str
    """The digest of the source that it translates; empty for the source as it is at the next run."""
    text: str
    """Its own digest."""
    form: str = ""
    lang: str = ""
    """In a file of several languages."""


def record_path(out: Path) -> Path:
    """It is hidden, as `aapt` refuses any other stray file among resources."""
    real = out.resolve()
    return real.with_name(f".{real.name}.drafts")


class Record(NamedTuple):
    """The content of a record of drafts."""

    lines: list[Line]
    outline: list[str]
    """A document's blocks, as its format describes them."""

    @classmethod
    def read(cls, out: Path) -> Record:
        path, record = record_path(out), cls([], [])
        for number, text in enumerate(read_lines(path) if path.exists() else (), 1):
            try:
                fields: Any = json.loads(text) if text.strip() else _HEADER
                if isinstance(fields, str):
                    record.outline.append(fields)
                elif "format" not in fields:
                    own = {name: value + "" for name, value in fields.items()}
                    record.lines.append(Line(**own | {"state": State(own["state"])}))
                elif fields["format"] != _FORMAT:
                    raise FileError(f"{path} has format {str(fields['format'])[:20]}; upgrade latticemt")
            except ValueError, TypeError, KeyError, AttributeError, RecursionError:
                raise FileError(
                    f"{path}, line {number}: this is no line of a record of drafts; "
                    "after a merge, keep the lines of both sides and delete the conflict markers"
                ) from None
        return record

    def write(self, out: Path) -> None:
        """One JSON value a line. An empty record is removed."""
        optional = Line._field_defaults
        rows = (
            {name: value for name, value in line._asdict().items() if value or name not in optional}
            for line in self.lines
        )
        if self.lines or self.outline:
            texts = (json.dumps(row, ensure_ascii=False) + "\n" for row in (_HEADER, *rows, *self.outline))
            write_file((each.encode(errors="backslashreplace") for each in texts), record_path(out))
        else:
            record_path(out).unlink(missing_ok=True)

    def of(self, lang: str) -> Record:
        return self._replace(lines=[each for each in self.lines if each.lang == lang])


def text_digest(text: str) -> str:
    return digest({"": text})


def record_keys(source: StringFile) -> dict[str, str]:
    """What the record calls each message. A document's segments are named after their text."""
    if not isinstance(source, Document):
        return {each.key: each.key for each in source.messages}
    seen, keys = Counter[str](), {}
    for message in source.messages:
        seen[name := digest(message.texts)] += 1
        keys[message.key] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return keys


class Translated:
    """A string file's translations of a source, each text with its line of the record."""

    def __init__(self, source: StringFile, target: StringFile, language: str, record: Record) -> None:
        """`record` is the part of the target's that concerns `language`."""
        lines, is_document = record.lines, isinstance(source, Document)
        if isinstance(target, Document) and isinstance(source, Document):
            history = [Recorded(each.source, each.text, each.state != State.REVIEWED) for each in lines]
            target.align(source, history, record.outline)
        self.messages = {each.key: each for each in target.translations(source, language)}
        self._keys, self._is_document = record_keys(source), is_document
        self._by_key: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
        self._moved: dict[tuple[str, str, str], Line] = {}
        self._shifted: dict[tuple[str, str, str, str], Line] = {}
        self.uneven = list(target.uneven_lists(source, language)) if isinstance(target, WithLists) else []
        current = {name: self.messages.get(key) for key, name in self._keys.items()}
        can_shift = is_document or isinstance(target, WithLists)
        for line in lines:
            self._by_key[line.key, line.form].append(line)
            held = current.get(line.key)
            if can_shift and not (held and text_digest(held.texts.get(line.form, "")) == line.text):
                self._shifted[_POSITION.sub("", line.key), line.form, line.text, line.source] = line
            if line.key not in current:
                self._moved[line.form, line.text, "" if is_document else line.source] = line

    def line(self, message: Message, form: str) -> Line | None:
        """What is known of one text of the translation of `message`; None if the machine never had it."""
        key, source = self._keys[message.key], digest(message.texts)
        text, own = text_digest(self.messages[message.key].texts[form]), self._by_key.get((key, form), ())
        # A key may have been renamed in both files, and a document's changes with its source.
        moved = self._moved.get((form, text, "" if self._is_document else source))
        shifted = self._shifted.get((_POSITION.sub("", key), form, text, source)) if self._shifted else None
        if found := next((each for each in own if each.text == text), shifted or (None if own else moved)):
            is_current = self._is_document and found.state == State.REVIEWED  # its outline says otherwise
            return found._replace(key=key, source=source if is_current else found.source or source)
        return Line(key, State.REVIEWED, source, text, form) if own else None

    def machine_items(self, uneven: UnevenList) -> int:
        """How many of a list's items are as the machine wrote them."""
        return sum(
            line.state != State.REVIEWED and line.text == text_digest(self.messages[key].texts.get("", ""))
            for key in uneven.items
            if key in self.messages
            for line in self._by_key.get((key, ""), ())[-1:]
        )
