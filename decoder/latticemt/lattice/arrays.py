"""The compiled form of a lattice, which the search and all operations work on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from latticemt.lattice import graph
from latticemt.lattice.graph import Indices, Scores
from latticemt.limits import MAX_ARCS
from latticemt_client.errors import LatticeError, TooLargeError, quote
from latticemt_client.items import Lattice

MAX_SCORE = 1e30

FLAGS = ("verbatim", "tuned", "escaped", "numbered", "plain")
"""The fields that a `Lattice` has too."""

_TIE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Acceptor:
    """A compiled lattice: a weighted acyclic acceptor, held as a few flat arrays.

    States are in topological order from the start, 0. Each state and arc lies on a complete path. Higher
    scores are better. An arc holds zero or more words, divided by ASCII white space.
    """

    offsets: Indices
    """The arcs that leave state `s` are `offsets[s]` up to `offsets[s + 1]`."""
    targets: Indices
    scores: Scores
    text: bytes
    spans: Indices
    """Where each arc's words start and end in `text`, which is UTF-8."""
    finals: Scores
    """The score for ending at each state; minus infinity where a path cannot end."""
    to_go: Scores
    """The best score from each state to the end."""
    escaped: bool = field(default=False, kw_only=True)
    """Whether words are written with Moses's escapes."""
    tuned: bool = field(default=False, kw_only=True)
    """Whether scores are a tuned decoder's sums of features, and not log-probabilities."""
    numbered: bool = field(default=False, kw_only=True)
    """Whether the words are only the numbers of labels, for want of a symbol table."""
    verbatim: bool = field(default=False, kw_only=True)
    """Whether the words are finished text, to which no rule of spacing or case applies."""
    glued: bool = field(default=False, kw_only=True)
    """Whether a verbatim word may start with `text.spacing.GLUE`."""
    plain: bool = field(default=False, kw_only=True)
    """Whether boundary words and the pieces of words have been dealt with."""

    @classmethod
    def of(cls, lattice: Lattice) -> Acceptor:
        """`lattice`, checked and compiled."""
        sources, targets, words, scores = lattice.sources, lattice.targets, lattice.words, lattice.scores
        finals, final_scores = lattice.finals, lattice.final_scores
        check_size(len(sources))
        if not len(sources) == len(targets) == len(words) or len(scores) not in (0, len(sources)):
            raise LatticeError(
                f"the lattice has {len(sources)} sources, {len(targets)} targets, {len(words)} words and "
                f"{len(scores)} scores; give one of each for every arc"
            )
        if len(final_scores) not in (0, len(finals)):
            raise LatticeError(
                f"the lattice has {len(finals)} final states but {len(final_scores)} final scores"
            )
        try:
            encoded = list(map(str.encode, words))
        except UnicodeEncodeError as error:
            raise LatticeError(f"the words {quote(error.object)} are no valid Unicode") from None
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ends = (lengths + 1).cumsum() - 1
        return assemble(
            np.array(sources, np.int64),
            np.array(targets, np.int64),
            np.array(scores, np.float64) if len(scores) else np.zeros(len(sources)),
            b"\n".join(encoded),
            np.stack([ends - lengths, ends], axis=1),
            np.array(finals, np.int64),
            np.array(final_scores, np.float64) if len(final_scores) else np.zeros(len(finals)),
            lattice.start,
            **{name: getattr(lattice, name) for name in FLAGS},
        )

    @classmethod
    def from_arcs(cls, arcs: Iterable[tuple[int, int, str, float]], *ends: Any) -> Acceptor:
        """`Lattice.from_arcs`, compiled."""
        return cls.of(Lattice.from_arcs(arcs, *ends))

    def __repr__(self) -> str:
        return f"<Acceptor of {self.state_count} states and {self.arc_count} arcs>"

    @property
    def state_count(self) -> int:
        return len(self.finals)

    @property
    def arc_count(self) -> int:
        return len(self.targets)

    @property
    def best_score(self) -> float:
        return float(self.to_go[0])

    @property
    def is_empty(self) -> bool:
        """Whether it has no words, or only had boundary words."""
        return self.arc_count < 4 and not any(map(self.words, range(self.arc_count)))

    @cached_property
    def sources(self) -> Indices:
        return np.arange(self.state_count).repeat(self.offsets[1:] - self.offsets[:-1])

    @cached_property
    def losses(self) -> Scores:
        """What each arc loses against the best path from its source: exactly 0 for the arc of that path."""
        return self.to_go[self.sources] - (self.scores + self.to_go[self.targets])

    @cached_property
    def final_losses(self) -> Scores:
        return self.to_go - self.finals

    def words(self, arc: int) -> tuple[str, ...]:
        start, end = self.spans[arc].tolist()
        return tuple(map(bytes.decode, self.text[start:end].split()))

    def rows(self, words: Iterable[str]) -> Iterator[tuple[int, int, str, float]]:
        """Each arc's source, target, `words` and score."""
        return zip(self.sources.tolist(), self.targets.tolist(), words, self.scores.tolist(), strict=True)

    def best_words(self) -> list[str]:
        """The words of a best path."""
        words: list[str] = []
        state = 0
        while self.final_losses[state]:
            first = self.offsets[state]
            arc = first + self.losses[first : self.offsets[state + 1]].argmin()
            words += self.words(arc)
            state = self.targets[arc]
        return words

    def is_unweighted(self) -> bool:
        """Whether all paths have the same score."""
        endings = self.final_losses[self.finals > -np.inf]
        return bool(self.losses.max(initial=0) <= _TIE and endings.max() <= _TIE)

    def count_texts(self, most: int) -> int:
        """The number of distinct texts, spaces aside, or `most + 1` if there are more."""
        text = np.frombuffer(self.text, np.uint8)
        return graph.count_texts(self.offsets, self.targets, self.finals, text, self.spans, most)

    def pruned(self, threshold: float) -> Acceptor:
        """A copy without the arcs and endings that lie on no path within `threshold` of the best score."""
        room = threshold + _TIE - graph.least_losses(self.offsets, self.targets, self.losses)
        kept, endings = self.losses <= room[self.sources], np.flatnonzero(self.final_losses <= room)
        columns = (self.sources[kept], self.targets[kept], self.scores[kept], self.text, self.spans[kept])
        return self.with_arcs(*columns, endings, self.finals[endings])

    def with_arcs(self, *columns: Any) -> Acceptor:
        """A lattice of the same kind, from the arguments of `assemble`. Its start is 0."""
        flags = {each.name: getattr(self, each.name) for each in fields(self) if each.kw_only}
        return assemble(*columns, start=0, **flags)  # type: ignore[misc]


_NO_ARCS = np.zeros(0, np.int64)
EMPTY = Acceptor(np.zeros(2, np.int64), _NO_ARCS, np.zeros(0), b"", _NO_ARCS.reshape(0, 2), *np.zeros((2, 1)))
"""The lattice of a sentence with no words."""


def check_size(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise TooLargeError(f"the lattice has more than {MAX_ARCS:,} arcs, which is the limit; prune it")


def assemble(
    sources: Indices,
    targets: Indices,
    scores: Scores,
    text: bytes,
    spans: Indices,
    finals: Indices,
    final_scores: Scores,
    start: int,
    **flags: bool,
) -> Acceptor:
    """A lattice from arcs in any order, whose states have any numbers. Dead ends are dropped."""
    names = numbers = np.concatenate([[start], sources, targets, finals])
    scores, final_scores = np.ascontiguousarray(scores, np.float64), np.array(final_scores, np.float64)
    while (found := graph.assemble(numbers, scores, final_scores, MAX_SCORE))[0] == graph.SPARSE:
        numbers = np.unique(names, return_inverse=True)[1]
    problem, place, offsets, arcs, new_targets, endings, to_go = found
    if problem == graph.CYCLE:
        raise LatticeError(
            f"the lattice has a cycle through state {names[place]}; remove an arc that leads back"
        )
    if problem:
        is_arc = problem == graph.ARC_SCORE
        what, score = ("arc", scores[place]) if is_arc else ("the final state at index", final_scores[place])
        raise LatticeError(f"{what} {place} has the score {score}; use a number within ±{MAX_SCORE:g}")
    if not len(endings):
        raise LatticeError(f"the lattice has no path from its start, state {start}, to a final state")
    return Acceptor(
        offsets, new_targets, scores[arcs], text, spans.take(arcs, axis=0), endings, to_go, **flags
    )
