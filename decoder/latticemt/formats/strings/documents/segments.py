"""A stretch of a document's text with its inline markup, and its spelling as a message."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.messages import digest

SPACE = " \t\n\r\f"
"""The white space that HTML and Markdown collapse. A no-break space is text."""
SPACES = re.compile(f"[{SPACE}]+")
_TAG = re.compile(r'(<(?:g|div) id="\d+">|<(?:x|br|hr) id="\d+"/>|</(?:g|div)>)')


class Context(Enum):
    """Where a segment stands, which decides what must be escaped in it."""

    HTML = auto()
    ATTRIBUTE = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    CELL = auto()
    TITLE = auto()
    """Of a Markdown link."""


@dataclass(eq=False, slots=True)
class Code:
    """One piece of inline markup, which a translation must keep."""

    start: int
    end: int
    identity: str
    """What it means, without its translatable attributes: the same in each language."""
    name: str = "x"
    """Its tag in a message. `x` stands for a word, `br` for a line break and `hr` for other markup.
    `g` goes around words of a sentence, and `div` around a text of its own."""
    partner: Code | None = None
    attributes: list[Segment] = field(default_factory=list)
    spelling: str = ""
    """What a translation has for it, if not what the source has."""
    definition: str = ""
    """The Markdown that must be in the document for it to be markup."""
    is_literal: bool = False
    """It is text that only looks like a tag: `identity`."""
    is_unpaired: bool = False
    """It is a tag whose partner lies outside the segment."""

    @property
    def closes(self) -> bool:
        return self.partner is not None and self.partner.start < self.start


type Part = str | Code


def short_hash(text: str) -> str:
    return digest({"": text})[:8]


def outline_of(parts: Sequence[Part]) -> str:
    """The words and the markup, whatever their spelling and their line breaks."""
    spelt = "".join(
        part if isinstance(part, str) else part.identity if part.is_literal else f"\0{part.identity}\0"
        for part in parts
    )
    return SPACES.sub(" ", spelt).strip(SPACE)


@dataclass(eq=False)
class Segment:
    """The text of a block or of an attribute."""

    start: int
    end: int
    parts: list[Part]
    context: Context
    kind: str
    """Its place in the document's tree, or the attribute's name."""
    is_left: bool = False
    """It is in a language of its own."""
    section: int = 0
    """How many code blocks are before it."""
    is_mid_line: bool = False
    """A tag is before it in its Markdown block."""
    newline: str = ""
    """What breaks a line in it, with the indentation, if it is wrapped."""
    gaps: dict[tuple[Code | None, Code | None], str] = field(default_factory=dict)
    """The line breaks between two codes, or on the inner side of a tag."""

    @cached_property
    def codes(self) -> list[Code]:
        return [part for part in self.parts if isinstance(part, Code)]

    @cached_property
    def words(self) -> str:
        return "".join(part if isinstance(part, str) else " " for part in self.parts)

    @cached_property
    def is_translatable(self) -> bool:
        return not self.is_left and any(map(str.isalpha, self.words))

    @cached_property
    def with_attributes(self) -> list[Segment]:
        return [self, *(each for code in self.codes for each in code.attributes)]

    @cached_property
    def digest(self) -> str:
        return short_hash("\1".join(outline_of(each.parts) for each in self.with_attributes))

    @cached_property
    def markup(self) -> str:
        """A hash of its codes and the names of their attributes, in any order."""
        names = [code.identity for code in self.codes if not code.is_literal]
        return short_hash("\0".join(sorted(names + [each.kind for each in self.with_attributes[1:]])))

    @cached_property
    def tags(self) -> dict[Code, str]:
        tags: dict[Code, str] = {}
        for number, code in enumerate((each for each in self.codes if not each.closes), 1):
            tags[code] = f'<{code.name} id="{number}"{"" if code.partner else "/"}>'
            if code.partner:
                tags[code.partner] = f"</{code.name}>"
        return tags

    @cached_property
    def text(self) -> str:
        return self._spelt(self.tags)

    def text_as(self, source: Segment) -> str:
        """Its text with the tags of `source`. Markup that `source` lacks is left out."""
        return self._spelt({own: source.tags[code] for code, own in self.counterparts(source).items()})

    def _spelt(self, tags: Mapping[Code, str]) -> str:
        def pieces() -> Iterator[str]:
            for part, following in zip(self.parts, [*self.parts[1:], None], strict=False):
                if isinstance(part, str):
                    yield part
                elif part not in tags:
                    yield part.identity if part.is_literal else "" if part.partner else " "
                elif part.name == "br":  # a sentence may go on after it
                    goes_on = isinstance(following, str) and following[0].islower()
                    yield f" {tags[part]} " if goes_on else tags[part] + "\n"
                else:
                    yield tags[part]

        return re.sub(" +", " ", "".join(pieces())).strip(SPACE)

    def counterparts(self, source: Segment) -> dict[Code, Code]:
        """Its code for each of the source's: the same one, or else the next of its sort."""
        found: dict[Code, Code] = {}
        for is_exact in (True, False):
            free: defaultdict[tuple[bool, str], list[Code]] = defaultdict(list)
            taken = set(found.values())
            for own in reversed(self.codes):
                if not own.closes and own not in taken:
                    free[_sort(own, is_exact)].append(own)
            for code in source.codes:
                if not code.closes and code not in found and (same := free[_sort(code, is_exact)]):
                    found[code] = own = same.pop()
                    if code.partner and own.partner:
                        found[code.partner] = own.partner
        return found

    def parse(self, translation: str) -> list[Part]:
        """Raises `InvalidTranslation` unless `translation` has each code once, in the same pair of tags."""
        unused = {tag: code for code, tag in self.tags.items() if not code.closes}
        parts: list[Part] = []
        opened: list[Code] = []
        for at, piece in enumerate(_TAG.split(translation)):
            if at % 2 == 0:
                parts += [SPACES.sub(" ", piece)] if piece else []
            elif piece in unused:
                parts.append(code := unused.pop(piece))
                opened += [code.partner] if code.partner else []
            elif opened and piece == self.tags[opened[-1]]:
                parts.append(opened.pop())
            else:
                raise InvalidTranslation(f"its translation has a tag {piece} that the source lacks there")
        if unused or opened:
            raise InvalidTranslation("its translation lacks some of the source's markup")
        is_moved = [part for part in parts if isinstance(part, Code)] != self.codes
        if is_moved and (
            any(code.is_unpaired for code in self.codes) or _parents(parts) != _parents(self.parts)
        ):
            raise InvalidTranslation("its translation nests the source's markup in another way")
        return parts


def paired_segments(source: Segment, own: Segment) -> dict[Segment, Segment]:
    """A translated block's segment and attributes, for those of its source."""
    found = {source: own}
    for code, other in own.counterparts(source).items() if source.with_attributes[1:] else ():
        free = list(other.attributes)
        for attribute in code.attributes:
            if same := next((each for each in free if each.kind == attribute.kind), None):
                found[attribute] = same
                free.remove(same)
    return found


def _sort(code: Code, is_exact: bool) -> tuple[bool, str]:
    return code.partner is None, code.identity if is_exact else "" if code.partner else code.name


def _parents(parts: Sequence[Part]) -> dict[Code, Code | None]:
    parents: dict[Code, Code | None] = {}
    opened: list[Code | None] = [None]
    for code in parts:
        if isinstance(code, Code) and code.closes:
            opened.pop()
        elif isinstance(code, Code):
            parents[code] = opened[-1]
            opened += [code] if code.partner else []
    return parents
