"""The messages of a tree of keys, with the ways in which JSON and YAML files spell plurals."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from babel import localedata

from latticemt.formats.plurals import CATEGORIES, number_counts
from latticemt.formats.strings.messages import Message, Texts, UnevenList
from latticemt.formats.strings.trees import Node, Planned
from latticemt.text.languages import is_language_code

type Keys = tuple[str, ...]


class Entry(NamedTuple):
    """A message, and the members of one map or list that hold its texts."""

    parent: Keys
    names: dict[str, str]
    """The source's member for each plural category, or for `""`."""
    stem: str = ""
    """What comes before the category in a member's name. Empty if the plural is a map of its own."""
    is_numbered: bool = False
    """For the older plurals of i18next: `key` and `key_plural`, or `key_0` to `key_5`."""

    @property
    def keys(self) -> Keys:
        name = self.names.get("", self.stem.removesuffix("_"))
        return (*self.parent, name) if self.stem or "" in self.names else self.parent

    def names_in(self, language: str) -> dict[str, str]:
        """The member for each category that a translation can have."""
        if "" in self.names:
            return self.names
        if not self.is_numbered:
            return {each: self.stem + each for each in CATEGORIES}
        numbers = number_counts(language, False)
        forms = [each for each in numbers if numbers[each]] or ["one", "other"]
        if len(forms) == 2:
            names = dict(zip(forms, (self.stem, f"{self.stem}_plural"), strict=True))
        else:
            names = {each: f"{self.stem}_{at}" for at, each in enumerate(forms)}
        return {each: names.get(each, names[forms[-1]]) for each in numbers}


def _is_language(name: str) -> bool:
    found = re.fullmatch(r"([a-z]{2,3})([-_][a-zA-Z0-9]{1,8})*", name)
    return bool(found and (is_language_code(found[1]) or localedata.exists(found[1])))


def language_roots(root: Node, path: Path) -> list[str]:
    """The keys of `root` if all are languages, with those that `path` names first. Else these alone."""
    names = [
        name for name, each in root.children.items() if each.kind in ("map", "null") and _is_language(name)
    ]
    named = [each for each in names if each in (*path.parts[-3:], *path.name.split("."))]
    return list(dict.fromkeys(named + names)) if len(names) == len(root.children) else named


def _has_text(node: Node) -> bool:
    return bool(node.text and node.text.strip())


def _shows_count(node: Node) -> bool:
    return bool(re.search(r"[{<] ?count\b", node.text or ""))


def _is_plural(node: Node) -> bool:
    members = node.children
    return (
        _has_text(node.at("other"))
        and all(name in CATEGORIES and each.text is not None for name, each in members.items())
        and (len(members) > 1 or _shows_count(members["other"]))
    )


def _suffixed(node: Node, parent: Keys) -> Iterator[Entry]:
    """The plurals of i18next. `gender_other` alone is none, and nor is `repeat_one` beside `repeat_all`."""
    for name, member in node.children.items():
        if name.endswith("_other") and _has_text(member):
            stem = name.removesuffix("other")
            names = {each: stem + each for each in CATEGORIES if _has_text(node.at(stem + each))}
            if _shows_count(member) or (len(names) > 1 and stem + "all" not in node.children):
                yield Entry(parent, names, stem)
        elif name.endswith("_plural") and _has_text(member) and _has_text(node.at(stem := name[:-7])):
            yield Entry(parent, {"one": stem, "other": name}, stem, is_numbered=True)


def _entries(
    node: Node, parent: Keys, is_left: Callable[[Keys], bool], has_suffixes: bool
) -> Iterator[Entry]:
    if parent and _is_plural(node):
        yield Entry(parent, {name: name for name, each in node.children.items() if _has_text(each)})
        return
    plurals = _suffixed(node, parent) if has_suffixes else ()
    grouped = {name: entry for entry in plurals for name in entry.names.values()}
    for name, member in node.children.items():
        if is_left(keys := (*parent, name)):
            continue
        if name in grouped:
            if name == grouped[name].names["other"]:
                yield grouped[name]
        elif _has_text(member):
            yield Entry(parent, {"": name})
        elif member.children:
            yield from _entries(member, keys, is_left, has_suffixes)


def _message(key: str, parent: Node, names: Mapping[str, str]) -> Message:
    nodes = {category: parent.at(name) for category, name in names.items() if _has_text(parent.at(name))}
    line = min((each.line for each in nodes.values()), default=0)
    return Message(key, {category: each.text or "" for category, each in nodes.items()}, line)


class MessageTree:
    """The messages below one node, without those at the keys that `is_left` names."""

    def __init__(self, root: Node, is_left: Callable[[Keys], bool], has_suffixes: bool = False) -> None:
        self.root = root
        self.entries: dict[str, Entry] = {}
        for entry in _entries(root, (), is_left, has_suffixes):
            key = ".".join(entry.keys) + "[plural]" * bool(entry.stem)
            self.entries[repr(entry.keys) + entry.stem if key in self.entries else key] = entry
        self.messages = [
            _message(key, root.at(*each.parent), each.names)._replace(
                is_ordinal=each.stem.endswith("_ordinal_")
            )
            for key, each in self.entries.items()
        ]

    def found_in(self, root: Node, language: str) -> Iterator[Message]:
        """The translations that another tree holds. One text may stand for a plural map, or the reverse."""
        for key, entry in self.entries.items():
            node = root.at(*entry.keys)
            if "" in entry.names and _is_plural(node):
                message = _message(key, node, {each: each for each in node.children})
            elif not entry.stem and _has_text(node):
                message = Message(key, {"": node.text or ""}, node.line)
            else:
                message = _message(key, root.at(*entry.parent), entry.names_in(language))
            if message.texts:
                yield message

    def uneven_in(self, root: Node) -> Iterator[UnevenList]:
        """The outermost lists of another tree whose length is not the one here."""
        found: dict[Keys, UnevenList] = {}
        for key, entry in self.entries.items():
            own, theirs = root, self.root
            for depth, name in enumerate(entry.keys):
                if own.kind == theirs.kind == "list" and 0 < len(own.children) != len(theirs.children):
                    if (keys := entry.keys[:depth]) not in found:
                        items = [".".join((*keys, each)) for each in own.children]
                        found[keys] = UnevenList(
                            ".".join(keys), own.line, items, theirs.line, len(theirs.children), []
                        )
                    found[keys].keys.append(key)
                    break
                own, theirs = own.at(name), theirs.at(name)
        return iter(found.values())

    def planned(self, translations: Mapping[str, Texts], language: str) -> Planned:
        """The tree with these translations. Other messages are left out, unless a list would shift."""
        places = {
            (each.parent, name): key for key, each in self.entries.items() for name in each.names.values()
        }

        def plan(node: Node, keys: Keys, in_list: bool) -> Planned:
            members: dict[str, Planned] = {}
            in_list = in_list or node.kind == "list"
            for name, member in node.children.items():
                if name in members:
                    continue
                if (key := places.get((keys, name))) is None:
                    members[name] = plan(member, (*keys, name), in_list)
                elif key not in translations:
                    members[name] = Planned(member, is_copied=in_list)
                else:
                    forms = self._forms(self.entries[key], node, member, translations[key], language)
                    members |= forms | {name: forms.get(name, Planned(member))}
            is_new = any(each.is_new for each in members.values())
            is_copied = all(each.is_copied for each in members.values())
            return Planned(node, None, members, is_new, is_copied)

        return plan(self.root, (), False)

    @staticmethod
    def _forms(entry: Entry, parent: Node, first: Node, texts: Texts, language: str) -> dict[str, Planned]:
        """The members for `texts`. The first takes the comments above the source's first."""
        forms: dict[str, Planned] = {}
        for category, name in entry.names_in(language).items():
            if category in texts and (name not in forms or number_counts(language, False).get(category)):
                like = parent.at(entry.names[category if category in entry.names else "other"])
                if category:
                    before = first.before if not forms else "\n" if "\n" in like.before else like.before
                    after = like.after if category in entry.names else ""
                    like = Node(text=like.text, before=before, after=after, style=like.style)
                forms[name] = Planned(like, texts[category], is_new=True)
        return forms
