"""Cutting a PO file into entries that keep their own lines.

polib cannot say where an entry's parts stand, misreads `\\a` and `\\033`, and takes an unclosed string.
"""

import codecs
import re
from dataclasses import dataclass, field
from pathlib import Path

from latticemt.formats.charsets import check_charset
from latticemt_client.files import FileError

_CHARSET = re.compile(rb"^[^#\r\n]*Content-Type:[^\r\n]*?charset=([\w.:-]+)", re.IGNORECASE | re.MULTILINE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)")
_STRING = r'"((?:[^"\\]++|\\.)*+)"'
_STATEMENT = re.compile(
    rf"\s*(msgctxt|msgid_plural|msgid|msgstr(?:\s*\[\s*\d+\s*\])?)?((?:\s*{_STRING})*)\s*(#.*\s*)?"
)
_STRINGS = re.compile(_STRING)
_OBSOLETE = re.compile(r"\s*#~(?!\|)")
_ESCAPE = re.compile(r"(?:\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2}))+|\\(.)")
ESCAPES = dict(zip('ntrabfv\\"', '\n\t\r\a\b\f\v\\"', strict=True))
FLAG_MARKS = ("#,", "#=")
_FLAG = re.compile(r'(?:[\w-]+:\s*)?(?:"[^"]*"|[^,\s])+')
_FOLLOWS = {"": ("msgctxt", "msgid"), "msgctxt": ("msgid",), "msgid": ("msgstr", "msgid_plural")}


@dataclass(slots=True)
class PoEntry:
    """An entry of a PO file: its values, and the lines that spell them."""

    line: int = 0
    """Of its `msgid`."""
    obsolete: bool = False
    values: dict[str, str] = field(default_factory=dict)
    """The text of each keyword."""
    comments: list[str] = field(default_factory=list)
    """The lines before the first keyword, empty ones too."""
    id_lines: list[str] = field(default_factory=list)
    text_lines: list[str] = field(default_factory=list)

    @property
    def key(self) -> tuple[str | None, str]:
        return self.values.get("msgctxt"), self.values["msgid"]

    @property
    def texts(self) -> list[str]:
        return [text for keyword, text in self.values.items() if keyword.startswith("msgstr")]

    @property
    def flags(self) -> list[str]:
        lines = (line.strip() for line in self.comments)
        return [flag for line in lines if line.startswith(FLAG_MARKS) for flag in _FLAG.findall(line, 2)]


@dataclass
class PoFile:
    """A parsed PO file, with all that is needed to write it back as it was."""

    entries: list[PoEntry]
    rest: list[str]
    """The lines after the last entry."""
    encoding: str
    newline: str
    has_bom: bool
    ends_in_newline: bool

    @property
    def header(self) -> PoEntry | None:
        return next((each for each in self.entries if each.key == (None, "") and not each.obsolete), None)

    @property
    def fields(self) -> dict[str, str]:
        """The header's fields, by their names in lower case."""
        lines = header.texts[0].split("\n") if (header := self.header) else []
        parts = (line.partition(":") for line in lines)
        return {name.strip().lower(): value.strip() for name, _, value in parts}


def _decoded(data: bytes, path: Path) -> tuple[str, str]:
    """A file's text and encoding. A template names no charset yet, and UTF-8 holds ASCII."""
    named = found[1].decode() if (found := _CHARSET.search(data)) else "CHARSET"
    encoding = "utf-8" if named.upper() in ("CHARSET", "ASCII", "US-ASCII") else named
    if b"\0" in data[:100]:
        raise FileError(f"{path} is UTF-16 or binary data, which gettext does not read; save it as UTF-8")
    check_charset(data, encoding, path)
    try:
        return data.decode(encoding), codecs.lookup(encoding).name
    except LookupError:
        raise FileError(f"{path}: the charset {named[:40]} is unknown; correct the header") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise FileError(
            f"{path}, line {line}: the text is not {encoding.upper()}; "
            "save it as its header says, or as UTF-8"
        ) from None


def _unescaped(text: str, encoding: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[1]:
            return ESCAPES[found[1]]
        codes = found[0].split("\\")[1:]
        return bytes(int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in codes).decode(encoding)

    return _ESCAPE.sub(character, text) if "\\" in text else text


def parse(data: bytes, path: Path) -> PoFile:
    def damaged(line: int, why: str) -> FileError:
        return FileError(
            f"{path}, line {line}: the catalogue is damaged ({why}); mend it, and check it with msgfmt"
        )

    text, encoding = _decoded(data.removeprefix(codecs.BOM_UTF8), path)
    newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
    is_ended = text.endswith(("\r", "\n")) or not text
    entries: list[PoEntry] = []
    entry, last = PoEntry(), ""
    waiting: list[str] = []
    for number, line in enumerate(_LINE.findall(text if is_ended else text + newline), 1):
        obsolete = _OBSOLETE.match(line)
        statement = _STATEMENT.fullmatch(line, obsolete.end() if obsolete else 0)
        if not (statement and (statement[1] or statement[2])):
            if not statement and not obsolete:
                why = "a quotation mark is missing or unescaped" if '"' in line else "no keyword"
                raise damaged(number, why)
            waiting.append(line)
            continue
        if keyword := "".join((statement[1] or "").split()):
            if last.startswith("msgstr") and keyword in _FOLLOWS[""]:
                last = ""
            after_text = "msgid" if last == "msgstr" else f"msgstr[{len(entry.texts)}]"
            expected = _FOLLOWS.get(last, (after_text,))
            if keyword not in expected:
                raise damaged(number, f"{keyword} stands where {expected[0] if last else 'msgid'} should")
            if not last:
                entries.append(entry := PoEntry(number, bool(obsolete), comments=waiting))
                waiting = []
            if keyword == "msgid":
                entry.line = number
            entry.values[last := keyword] = ""
        elif not last or entry.obsolete != bool(obsolete):
            if not obsolete:
                raise damaged(number, "a string has no keyword")
            waiting.append(line)
            continue
        try:
            entry.values[last] += _unescaped("".join(_STRINGS.findall(statement[2])), encoding)
        except KeyError, ValueError:
            raise damaged(number, "a backslash starts no known escape") from None
        (entry.text_lines if last.startswith("msgstr") else entry.id_lines).extend([*waiting, line])
        waiting.clear()
    if entries and not last.startswith("msgstr"):
        raise damaged(entry.line, "the entry has no msgstr")
    return PoFile(entries, waiting, encoding, newline, data.startswith(codecs.BOM_UTF8), is_ended)
