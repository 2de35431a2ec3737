"""Prefill: giving the tokens of a decoder-only model's prompts their slots, with common starts shared."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from latticemt.models.rows import Row, Source

type Field = tuple[int, int, int, int]
"""One token of a pass: its id, its slot, its parent's slot and its position."""

type _Start = tuple[str, tuple[int, ...]]
"""The key of an adapter, if any, and the tokens with which prompts begin."""

_MOST_KEPT = 2048
"""Slots for fixed starts, of which each language pair has one. Any more are filled in with each prompt."""


def common_length(first: Sequence[int], second: Sequence[int]) -> int:
    """How many leading tokens are the same."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(first), len(second)))


def field_of(row: Row) -> Field:
    prompt = row.source
    if row.parent is not None:
        return row.token, row.slot, row.parent.slot, len(prompt.tokens) - 1 + row.position
    return prompt.tokens[-1], row.slot, prompt.path[-1] if prompt.path else 0, len(prompt.path)


class Prefill:
    """The fixed starts that one KV cache holds, and the planning of new prompts."""

    def __init__(self) -> None:
        self._starts: dict[_Start, list[int]] = {}
        self._unwritten: set[_Start] = set()
        self.kept_slots = 0

    @contextmanager
    def filling(
        self, prompts: Sequence[Source], allocate: Callable[[int], list[int]]
    ) -> Iterator[list[Field]]:
        """The tokens to run for `prompts`, each after its parent. After an error, a start is run again."""
        fields: list[Field] = []
        written: set[_Start] = set()

        def run(tokens: Sequence[int], path: Sequence[int], first: int) -> None:
            fields.extend((tokens[at], path[at], path[at - 1], at) for at in range(first, len(path)))

        for prompt in prompts:
            tokens = prompt.tokens[:-1]
            fixed = tuple(tokens[: prompt.fixed])
            start = prompt.adapter.key if prompt.adapter else "", fixed
            if fixed and start not in self._starts and self.kept_slots + len(fixed) <= _MOST_KEPT:
                self._starts[start] = allocate(len(fixed))
                self._unwritten.add(start)
                self.kept_slots += len(fixed)
            if start in self._unwritten and start not in written:
                run(fixed, self._starts[start], 0)
                written.add(start)
            siblings = (each for each in prompt.siblings if each.adapter is prompt.adapter)
            others = (each.path[: common_length(each.tokens, tokens)] for each in siblings)
            shared = max((self._starts.get(start, ()), *others), key=len)
            prompt.slots = allocate(max(1, len(tokens) - len(shared)))  # having one marks it as run
            prompt.path = [*shared, *prompt.slots][: len(tokens)]
            prompt.unfilled = 0
            run(tokens, prompt.path, len(shared))
        yield fields
        self._unwritten -= written
