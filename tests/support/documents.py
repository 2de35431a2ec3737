"""Filling documents with a made-up translator, and reading the result with other parsers."""

import re

import cmarkgfm
from cmarkgfm.cmark import Options
from justhtml import JustHTML

from latticemt.formats.memories.entries import LanguagePair
from latticemt.formats.memories.keyed import read_parallel
from latticemt.localisation.pretranslating import open_catalogues
from latticemt_client.results import Hypothesis, Result

_TEXT_ATTRIBUTES = {
    "title",
    "alt",
    "placeholder",
    "aria-label",
    "summary",
    "content",
    "value",
    "lang",
    "label",
}


def in_words(change):
    """A translator that changes each stretch of text between tags."""
    return lambda text: "".join(
        each if at % 2 or not each.strip() else change(each)
        for at, each in enumerate(re.split(r"(<[^<>]*>)", text))
    )


shout = in_words(str.upper)


class Files:
    """A source and its output."""

    def __init__(self, folder, suffix, source=None, out=None):
        self.source, self.out = folder / f"a.{suffix}", folder / f"a.de.{suffix}"
        for path, content in ((self.source, source), (self.out, out)):
            if content is not None:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def fill(self, translate=shout, language="de", renew=False):
        self.asked, self.said = [], []

        def answers(items):
            self.asked += [each.source for each in items]
            return [Result([Hypothesis(translate(each.source))]) for each in items]

        self.report = open_catalogues(self.source, self.out).fill(
            answers, "en", language, self.said.append, renew
        )
        assert not self.report.broken, self.said
        return self.out.read_bytes().decode(errors="replace")

    def stays(self):
        """Whether another run changes nothing, in the output or in its record."""
        before = {each: each.read_bytes() for each in self.out.parent.iterdir()}
        self.fill()
        return not self.asked and before == {each: each.read_bytes() for each in self.out.parent.iterdir()}

    def learnt(self):
        entries = read_parallel(self.source, self.out, LanguagePair("en", "de"))
        return {each.source: each.target for each in entries if not isinstance(each, str)}


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode(), 1))


def github_html(markdown):
    return cmarkgfm.github_flavored_markdown_to_html(
        markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    )


def tree(html):
    """The elements, their attributes that are no text, the comments and the code."""

    def walk(node, is_code):
        if node.name in ("#text", "#comment"):
            return [" ".join(node.data.split())] if is_code or node.name == "#comment" else []
        attributes = {
            name: name in _TEXT_ATTRIBUTES or value
            for name, value in (node.attrs or {}).items()
            if name != "lang"
        }
        is_code |= node.name in ("code", "pre", "script", "style")
        return [
            (node.name, attributes, [each for child in node.children or () for each in walk(child, is_code)])
        ]

    return walk(JustHTML(html, sanitize=False).root, False)


def words(html):
    return " ".join(JustHTML(html, sanitize=False).root.to_text(separator="", strip=False).split())
