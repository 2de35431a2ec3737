"""Preparing ICU's `plural` arguments for translation: the target's categories, and a number for `#`."""

from collections.abc import Iterator

import regex

from latticemt.constraints.rewriting import Rewriting, with_placeholders
from latticemt.formats.editing import spliced
from latticemt.formats.plurals import CATEGORIES, number_counts, source_for
from latticemt.text.icu import Choice, can_show_one, find_choices

_EXACT = {"zero": "=0", "one": "=1", "two": "=2"}


def _forms(texts: dict[str, str], choice: Choice, language: str) -> dict[str, str]:
    """The text for each selector that `language` needs. Exact numbers stay, and so does Flutter's `zero`."""
    is_ordinal = choice.kind == "selectordinal"
    counts = number_counts(language, is_ordinal)
    if not counts or "other" not in texts:
        return texts
    forms = {name: text for name, text in texts.items() if name == "zero" or name not in CATEGORIES}
    shown = {name: text.replace("#", "{0}") for name, text in texts.items()}
    for category, count in counts.items():
        if count == 1 and category not in texts and _EXACT.get(category) in texts and not choice.has_offset:
            continue
        is_own = source_for(category, shown, language, is_ordinal) == shown.get(category)
        if category == "one" and category in texts and not (is_own or is_ordinal or choice.has_offset):
            forms |= {"=1": texts["one"]} if "=1" not in texts and texts["one"] != texts["other"] else {}
        forms[category] = texts[category if is_own else "other"]
    return forms


def with_categories(text: str, language: str) -> str:
    """`text` with a branch for each CLDR category of `language`, in its outermost plural arguments.

    Where `one` is also for 0 or 21, a branch such as `one {a file}` becomes `=1`.
    """
    edits = []
    for choice in (each for each in find_choices(text) if each.kind != "select"):
        texts = {each.selector: text[each.start : each.end] for each in choice.branches}
        if (forms := _forms(texts, choice, language)) != texts:
            first, last = choice.branches[0], choice.branches[-1]
            gaps = [text[each.first : each.start].split(each.selector) for each in (first, last)]
            branches = "".join(
                f"{gaps[at > 0][0]}{name}{gaps[1][1]}{each}}}"
                for at, (name, each) in enumerate(forms.items())
            )
            edits.append((first.first, last.end + 1, branches))
    return spliced(text, edits)


def with_numbers(branch: str, is_one: bool) -> Iterator[Rewriting]:
    """`branch` with a number for each `#`, the best way first. The words around a 1 take the singular."""
    if is_one and can_show_one(branch):
        yield Rewriting(branch.replace("#", "1"), lambda text: regex.sub(r"\b1\b", "#", text))
    yield with_placeholders(branch, [(at, at + 1, "#") for at, each in enumerate(branch) if each == "#"])
