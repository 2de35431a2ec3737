"""Hypothesis recombination. Those that end alike, and can only go on alike, get nearly the same scores
from there on, so the worse one is dropped. They may meet in one stack or, with other lengths, in two.
"""

from collections.abc import Hashable

from latticemt.search.constraint import Constraint
from latticemt.search.nodes import Candidate, Node
from latticemt.search.policy import Policy


def _descends(node: Node, ancestor: Node) -> bool:
    while node.position > ancestor.position and node.parent is not None:
        node = node.parent
    return node is ancestor


class Recombination:
    """One search's record of the best hypothesis for each pair of last tokens and future."""

    def __init__(self, constraint: Constraint, policy: Policy) -> None:
        self._future, self._policy = constraint.future, policy
        self._earlier: dict[Hashable, tuple[float, Node]] = {}
        self._sifted: dict[tuple[Node | None, int], tuple[Hashable, float]] = {}

    def sift(self, candidates: list[Candidate], parents: int, tokens: int) -> list[Candidate]:
        """The first `beam` of `candidates` that no other beats. They extend `parents` hypotheses."""
        self._sifted.clear()
        if parents == 1:  # all rivals are gone, and scores from here on may have another zero
            self._earlier.clear()
            if len(candidates) == 1:
                return candidates
        kept: dict[Hashable, Candidate] = {}
        for candidate in candidates:
            token, loss, state = candidate.choice
            future = self._future(state)
            key = (token, candidate.parent.token, future) if future is not None else object()
            if key in kept:
                continue
            score = self._policy.score(candidate.floored, loss, tokens)
            rival_score, rival = self._earlier.get(key, (0.0, None))
            if rival is not None and rival.uses and not _descends(candidate.parent, rival):
                if score <= rival_score:
                    continue
                kept = {key: each for key, each in kept.items() if not _descends(each.parent, rival)}
            kept[key], self._sifted[candidate.parent, token] = candidate, (key, score)
            if len(kept) == self._policy.beam:
                break
        return list(kept.values()) or candidates[:1]

    def admit(self, node: Node) -> None:
        """Remember the hypothesis that was made from a sifted candidate."""
        if sifted := self._sifted.get((node.parent, node.token)):
            self._earlier[sifted[0]] = sifted[1], node
