"""Splitting a sentence that a model cannot translate whole."""

import regex

_JOINTS = (
    r"(?<=[.!?;:])\s++(?=\S)|\s++[-–—]\s++",
    r",\s++(?=(?:and|but|or|provided|which|in which|unless|so|while)\b)",
    r",\s++",
    r"\s++",
)
"""From the best place to split at to the worst."""


def split_in_two(sentence: str) -> tuple[int, int] | None:
    """The span between two halves of `sentence`: of the best kind of joint, the one nearest the middle."""
    size = len(sentence)
    for joint in _JOINTS:
        spans = [
            each.span() for each in regex.finditer(joint, sentence) if size / 5 < each.start() < 4 * size / 5
        ]
        if spans:
            return min(spans, key=lambda span: abs(2 * span[0] - size))
    return None
