"""The syntax of ICU's `plural` and `select` arguments, and of its quoting."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from latticemt.text.codes import find_codes

_DEEPEST = 40
_HEAD = regex.compile(
    r"\{\s*+(?P<name>[\w.]++)\s*+,\s*+(?P<kind>plural|selectordinal|select)\s*+,(?P<offset>\s*+offset:\s*+\d++)?"
)
_SELECTOR = regex.compile(r"\s*+(=?[\w.-]++)\s*+(?=\{)")
_END = regex.compile(r"\s*+\}")
_BRACE = regex.compile(r"(?<!')'[{}]++'|[{}]")
_ARGUMENT = regex.compile(r"\{\s*+(\$?[\w.-]++)\s*+[,}]")
_QUOTED = r"(?<![\w'])'(?P<text>[{}<#][^']{0,200}+)'"
_QUOTATION_MARKS = "'‘’‚\"“”„«»"


class Branch(NamedTuple):
    """One text of a `plural` or `select` argument."""

    selector: str
    first: int
    """Where the white space before the selector starts."""
    start: int
    end: int
    """The span of the text, without its braces."""


class Choice(NamedTuple):
    """A `plural`, `selectordinal` or `select` argument."""

    start: int
    end: int
    name: str
    kind: str
    has_offset: bool
    branches: list[Branch]


def has_choice(text: str) -> bool:
    """Whether `text` has a `plural` or `select` argument, well formed or not."""
    return bool(_HEAD.search(text))


def _partners(text: str) -> dict[int, int]:
    """The place of each opening brace's closing one. A text that is nested too deeply has none."""
    partners: dict[int, int] = {}
    opened: list[int] = []
    for found in _BRACE.finditer(text):
        if found[0] == "{":
            opened.append(found.start())
        elif found[0] == "}" and opened:
            partners[opened.pop()] = found.start()
        if len(opened) > _DEEPEST:
            return {}
    return partners


def find_choices(text: str) -> Iterator[Choice]:
    """The well-formed `plural` and `select` arguments of `text` that lie in no other."""
    if "plural" not in text and "select" not in text:
        return
    partners, at = _partners(text), 0
    while head := _HEAD.search(text, at):
        branches, end = [], (at := head.end())
        while (selector := _SELECTOR.match(text, end)) and (closing := partners.get(selector.end())):
            branches.append(Branch(selector[1], end, selector.end() + 1, closing))
            end = closing + 1
        if branches and (last := _END.match(text, end)):
            at = last.end()
            yield Choice(head.start(), at, head["name"], head["kind"], bool(head["offset"]), branches)


def _all_choices(text: str) -> Iterator[Choice]:
    for choice in find_choices(text):
        yield choice
        for branch in choice.branches:
            yield from _all_choices(text[branch.start : branch.end])


def around(text: str, choices: Sequence[Choice]) -> list[str]:
    """The text before, between and after `choices`."""
    starts, ends = [0, *(each.end for each in choices)], [*(each.start for each in choices), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _plain_parts(text: str) -> Iterator[str]:
    yield from around(text, choices := list(find_choices(text)))
    for branch in (each for choice in choices for each in choice.branches):
        yield from _plain_parts(text[branch.start : branch.end])


def arguments_of(text: str) -> set[str]:
    """The names of the arguments that `text` shows or chooses by."""
    shown = {name for part in _plain_parts(text) for name in _ARGUMENT.findall(part)}
    return {name.removeprefix("$").replace("-", "_") for name in shown} | {
        each.name for each in _all_choices(text)
    }


def _is_well_formed(text: str) -> bool:
    for part in _plain_parts(text):
        if has_choice(part) or any(each.text in "{}" for each in find_codes(part, "{}")):
            return False
    return all(any(each.selector == "other" for each in choice.branches) for choice in _all_choices(text))


def keeps_arguments(source: str, text: str) -> bool | None:
    """Whether `text` is well formed and has the arguments of `source`. None if neither has a choice.

    An argument that only chooses a branch may be left out, as a language may need no such choice.
    """
    if not (has_choice(source) or has_choice(text)):
        return None
    own, theirs = arguments_of(source), arguments_of(text)
    needed = own - {each.name for each in _all_choices(source)}
    return needed <= theirs <= own and (_is_well_formed(text) or not _is_well_formed(source))


def _frame(text: str, choices: Sequence[Choice], numbers: Sequence[int]) -> str:
    *parts, last = around(text, choices)
    return "".join(f"{part}{{x{71 + number}}}" for part, number in zip(parts, numbers, strict=True)) + last


def paired_branches(source: str, target: str, number: str = "#") -> list[tuple[str, str]]:
    """The matching branches of two texts, and the texts around them, with a placeholder for each choice.

    Each is in the form in which it is translated, with `number` for `#`. Empty if no choices match.
    """
    own, theirs = list(find_choices(source)), list(find_choices(target))
    places: dict[str, list[int]] = {}
    for at, choice in reversed(list(enumerate(own))):
        places.setdefault(choice.name, []).append(at)
    order = [places[each.name].pop() for each in theirs if places.get(each.name)]
    if not own or not len(own) == len(theirs) == len(order):
        return []
    pairs = []
    if any(map(str.isalpha, "".join(around(source, own)))):
        frames = _frame(source, own, range(len(own))), _frame(target, theirs, order)
        pairs.append((frames[0].replace("#", number), frames[1].replace("#", number)))
    for choice, other in zip((own[at] for at in order), theirs, strict=True):
        texts = {each.selector: target[each.start : each.end] for each in other.branches}
        texts = {"one": texts.get("=1", ""), "=1": texts.get("one", "")} | texts
        for branch in choice.branches:
            first, second = source[branch.start : branch.end], texts.get(branch.selector, "")
            inner = number if choice.kind == "select" else "%71$d"
            if has_choice(first) or has_choice(second):
                pairs += paired_branches(first, second, inner)
            elif first.strip() and second.strip():
                if choice.kind != "select" and branch.selector in ("one", "=1") and can_show_one(first):
                    inner = "1"
                pairs.append((first.replace("#", inner), second.replace("#", inner)))
    return pairs


def can_show_one(branch: str) -> bool:
    """Whether a 1 can stand for the `#` of `branch`, and be found again in its translation."""
    return branch.count("#") == 1 and not regex.search(r"[\d{]", branch)


def with_safe_apostrophes(source: str, text: str) -> str:
    """`text`, quoting what `source` quotes and nothing else: in `l'{name}`, ICU would see no argument.

    A typographic apostrophe takes the place of such a one. Unlike `''`, it reads the same without ICU.
    """
    if "'" not in text and "'" not in source:
        return text
    quoted = {found["text"] for found in regex.finditer(_QUOTED, source)}
    signs = "{}<#" if has_choice(source) else "{}<"
    if not regex.search(r"(?<!\{)\{(?!\{)|<", source):
        return text

    def typographic(found: regex.Match[str]) -> str:
        if inside := found["text"]:
            return found[0] if inside in quoted or inside[0] not in signs else f"‘{inside}’"
        return "’"

    text = regex.sub(rf"(?!'\{{\{{)(?:{_QUOTED}|(?<!')'(?=[{signs}]))", typographic, text)
    for each in sorted(quoted):
        if f"'{each}'" not in text:
            marked = rf"[{_QUOTATION_MARKS}]\s?({regex.escape(each)})\s?[{_QUOTATION_MARKS}]"
            text = regex.sub(marked, r"'\1'", text)
    return text
