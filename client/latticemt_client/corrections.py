"""The input and the result of learning, for the library and the client alike."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from latticemt_client.errors import quote

ADAPTER_MAY_HOLD = (
    "the domain's adapter may still hold what it learnt from these pairs; "
    "train again without them, with --adapt or --no-keep-adapter"
)


class Correction(NamedTuple):
    """A source and its right translation. Calls also take a plain tuple."""

    source: str
    target: str
    """To forget every translation of the source, leave it empty."""
    context: str = ""
    """Such as a PO file's `msgctxt`."""
    draft: str = ""
    """The machine translation that was corrected, if there was one. It is not stored."""
    form: int | None = None
    """For a plural message, which of the target language's forms `target` is."""

    @classmethod
    def of(cls, pair: tuple[Any, ...]) -> Correction:
        """`pair` as a correction. Raises `TypeError` if it cannot be one."""
        if isinstance(pair, tuple | list) and 2 <= len(pair) <= len(cls._fields):
            made = cls(*pair)
            if all(isinstance(text, str) for text in made[:4]) and isinstance(made.form, int | None):
                return made
        raise TypeError(
            f"a pair is a tuple of strings (source, target) or a Correction, not {quote(repr(pair))}"
        )


class Refusal(NamedTuple):
    """A pair that was left out, and why."""

    position: int
    """Among the pairs of the call, from 0."""
    cause: str


@dataclass(frozen=True)
class Learnt:
    """What a call that learns or forgets has done."""

    learnt: int = 0
    """How many of the pairs are now in the domain."""
    forgotten: int = 0
    """How many stored pairs were taken out."""
    refused: list[Refusal] = field(default_factory=list)
    domain_version: str = ""
