"""Markdown files: CommonMark, with GitHub's tables, task lists, footnotes, alerts and formulas."""

from latticemt.formats.strings.documents.markdown_reading import markdown_segments
from latticemt.formats.strings.documents.marked_up import MarkedUpFile
from latticemt.formats.strings.documents.segments import Segment


class MarkdownFile(MarkedUpFile):
    """A Markdown file. Each paragraph, heading and cell is a message; code and front matter are left."""

    def _segments(self, text: str) -> list[Segment]:
        return markdown_segments(text)
