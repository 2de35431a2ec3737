"""Stack decoding of one sentence. A stack holds the hypotheses with the same number of tokens.

A search never calls the model. It says which rows it needs, and goes on once they have been run,
so that the rows of many searches can go through the model together.
"""

import heapq
import math
from collections.abc import Sequence
from itertools import count
from operator import attrgetter, itemgetter
from typing import NamedTuple

from latticemt.limits import MAX_HELD_ROWS
from latticemt.models.model import Model
from latticemt.models.rows import Source
from latticemt.search.constraint import Choice, Constraint, Expansion
from latticemt.search.nodes import Candidate, Node
from latticemt.search.policy import Policy
from latticemt.search.recombination import Recombination
from latticemt_client.errors import TooLargeError
from latticemt_client.results import Stack

_WORTH_A_GUESS = 0.3
"""A row is run ahead of need only if the lattice makes it at least this likely."""


class FinishedHypothesis(NamedTuple):
    """A complete translation, with its scores and tokens."""

    text: str
    score: float
    model_score: float
    loss: float
    tokens: tuple[int, ...]
    """Ending in the end token."""
    totals: tuple[float, ...] = ()
    """The model's score after each of the tokens."""


class Search:
    """The stack search of one sentence under a constraint. Call `advance`, run its `rows`, and repeat."""

    def __init__(
        self, model: Model, source: Source, start: Sequence[int], constraint: Constraint, policy: Policy
    ) -> None:
        self._scorer, self._source, self._constraint, self._policy = model.scorer, source, constraint, policy
        self._end, self._unknown = model.target_vocabulary.end, model.target_vocabulary.unknown
        self._max_tokens = model.room_after(source) - len(start) + 1
        self._forced = len(start)
        self._tokens = self._held = 0
        self.found: list[FinishedHypothesis] = []
        """The best distinct texts so far, best first."""
        self.stacks: list[Stack] = []
        self.rows_run, self._ran_on = 0, False
        self._recombination = Recombination(constraint, policy)
        node = None
        for token in start:
            node = Node(source, node, token, 0.0, Expansion(()))
            node.uses -= 1
        assert node is not None
        node.uses, node.expansion = 1, constraint.expand(constraint.start)
        self._live = [node]

    @property
    def width(self) -> int:
        """The number of live hypotheses: none once the search is over."""
        return len(self._live)

    @property
    def load(self) -> int:
        """The rows to allow for in each pass to come."""
        return max(len(self._live), self._policy.usual_width) + self._source.unfilled if self._live else 0

    def results(self) -> list[FinishedHypothesis]:
        """`found`, once the search is over. The error is raised here, so that its job can do without it."""
        if self._ran_on:
            raise TooLargeError(
                f"the translation runs past {self._max_tokens} tokens, the most that the model takes; "
                "split the sentence"
            )
        return self.found

    def advance(self) -> None:
        """Fill stacks until the search is over or needs the model."""
        while self._live:
            if self._is_forced(self._live[0]) and not self._needs_log_probabilities():
                self._live[0].scores = [0.0]
            elif any(node.slot < 0 for node in self._live):
                return
            self._fill_stack()

    def rows(self, spare: int) -> list[Node]:
        """The rows that `advance` waits for, those that are sure to follow, and up to `spare` likely ones."""
        rows: list[Node] = []
        for node in self._live:
            if node.slot < 0:
                self._ask(node, alone=len(self._live) == 1)
                rows.append(node)
        # Only a lone hypothesis can have ancestors that were passed without the model.
        while (unrun := rows[-1].parent if rows else None) is not None and unrun.slot < 0:
            rows.append(unrun)
        rows.reverse()
        if len(self._live) == 1:
            node = self._live[0]
            while self._is_forced(node) and (
                child := self._child_ahead(node, node.expansion.choices[0], alone=True)
            ):
                if (node := child).slot < 0:
                    rows.append(node)
        if spare > 0 and self._live and self._live[0].expansion.unconstrained is None:
            self._guess(rows, spare)
        self.rows_run += len(rows)
        self._held += len(rows)
        if self._held > MAX_HELD_ROWS and self._scorer.spare_rows:
            raise TooLargeError(
                f"the search holds more than {MAX_HELD_ROWS:,} prefixes, which is the limit; narrow the beam"
            )
        return rows

    def close(self) -> None:
        """Give back all attention state."""
        self._let_go(self._live)
        self._live = []
        if not self._source.kept:
            self._scorer.release(self._source.slots)
            self._source.slots = []

    def _is_forced(self, node: Node) -> bool:
        return len(node.expansion.choices) == 1 and node.expansion.unconstrained is None

    def _needs_log_probabilities(self) -> bool:
        """Whether scores must be normalized. Those of the one ancestor of all that can win cancel out."""
        policy = self._policy
        return policy.exact or policy.length_bonus is None or len(self._live) > 1 or bool(self.found)

    def _ask(self, node: Node, alone: bool) -> None:
        node.candidates = [token for token, _, _ in node.expansion.choices]
        node.top = self._policy.beam + 2 if node.expansion.unconstrained else 0
        node.normalized = (
            not alone or node.top > 0 or self._needs_log_probabilities() or self._unknown in node.candidates
        )

    def _child_ahead(self, node: Node, choice: Choice, alone: bool) -> Node | None:
        token, loss, state = choice
        if token == self._end or node.position + 2 - self._forced >= self._max_tokens:
            return None
        if token not in node.ahead:
            node.ahead[token] = Node(self._source, node, token, loss, self._constraint.expand(state))
            self._ask(node.ahead[token], alone)
        return node.ahead[token]

    def _guess(self, rows: list[Node], spare: int) -> None:
        """Add the rows that the lattice's scores make likeliest to be needed next."""
        weight, chosen, serial = self._policy.lattice_weight, set(rows), count()
        heap: list[tuple[float, int, Node, Choice]] = []

        def offer_children(node: Node, chance: float) -> None:
            odds = [math.exp(min(0, weight * (node.loss - loss))) for _, loss, _ in node.expansion.choices]
            share = chance / max(1, sum(odds))
            for odd, choice in zip(odds, node.expansion.choices, strict=True):
                if (likelihood := share * odd) >= _WORTH_A_GUESS:
                    heapq.heappush(heap, (-likelihood, next(serial), node, choice))

        for node in self._live:
            offer_children(node, 1.0)
        while heap and spare:
            unlikelihood, _, node, choice = heapq.heappop(heap)
            if child := self._child_ahead(node, choice, alone=False):
                if child.slot < 0 and child not in chosen:
                    rows.append(child)
                    spare -= 1
                offer_children(child, -unlikelihood)

    def _candidates(self) -> list[Candidate]:
        weight, floor = self._policy.lattice_weight, self._policy.unknown_floor
        candidates = []
        for node in self._live:
            choices, unconstrained = node.expansion
            priced = list(zip(choices, node.scores, strict=True))
            if unconstrained is not None:
                others = [(token, score) for token, score in node.likeliest if token not in node.candidates]
                priced += [(choice, score) for token, score in others if (choice := unconstrained(token))]
            for choice, score in priced:
                floored = node.floored + (max(score, floor) if choice[0] == self._unknown else score)
                rank = floored - weight * choice[1]
                candidates.append(Candidate(rank, floored, node.model_score + score, node, choice))
        candidates.sort(key=itemgetter(0), reverse=True)
        return candidates

    def _fill_stack(self) -> None:
        policy = self._policy
        self._tokens += 1
        candidates = self._candidates()
        going_on = [candidate for candidate in candidates if candidate.choice[0] != self._end]
        lowest = going_on[0].rank - policy.margin if going_on else -math.inf
        kept = going_on[: policy.nbest] + [each for each in going_on[policy.nbest :] if each.rank >= lowest]
        if policy.recombines:
            kept = self._recombination.sift(kept, len(self._live), self._tokens)
        kept = kept[: policy.beam]
        if len(kept) == policy.beam:
            lowest = kept[-1].rank
        for candidate in candidates:
            # Unconstrained text can end anywhere, so there an ending must earn its place in the stack.
            if candidate.choice[0] == self._end and (
                candidate.parent.expansion.unconstrained is None or candidate.rank >= lowest
            ):
                self._finish(candidate)
        if len(self.found) == policy.nbest:
            kept = [candidate for candidate in kept if self._best_case(candidate) > self.found[-1].score]
        if kept and self._tokens >= self._max_tokens:
            if not (self.found and kept[0].parent.expansion.unconstrained):
                self._ran_on = True
            kept = []
        if going_on and policy.exact:
            best = policy.score(going_on[0].floored, going_on[0].choice[1], self._tokens)
            self.stacks.append(Stack(len(going_on), len(kept), len(going_on) - len(kept), best))
        previous, self._live = self._live, []
        try:
            for candidate in kept:
                self._live.append(self._extend(candidate))
                self._recombination.admit(self._live[-1])
        finally:
            self._let_go(previous)

    def _extend(self, candidate: Candidate) -> Node:
        token, loss, state = candidate.choice
        node = candidate.parent.ahead.pop(token, None)
        node = node or Node(self._source, candidate.parent, token, loss, self._constraint.expand(state))
        node.floored, node.model_score = candidate.floored, candidate.model_score
        return node

    def _best_case(self, candidate: Candidate) -> float:
        """The score if every token to come were certain, and earned its bonus."""
        _, loss, state = candidate.choice
        tokens = self._tokens + self._constraint.tokens_to_come(state)
        return self._policy.score(candidate.floored, loss, tokens)

    def _finish(self, candidate: Candidate) -> None:
        policy, (_, least_loss, state) = self._policy, candidate.choice
        is_full = len(self.found) == policy.nbest
        if is_full and policy.score(candidate.floored, least_loss, self._tokens) <= self.found[-1].score:
            return
        tokens, totals, node = [], [candidate.model_score], candidate.parent
        while node.parent is not None and node.position >= self._forced:
            tokens.append(node.token)
            totals.append(node.model_score)
            node = node.parent
        tokens.reverse()
        new, ended = [], ((*tokens, self._end), tuple(reversed(totals)))
        for text, loss in self._constraint.readings(state, tokens):
            score = policy.score(candidate.floored, loss, self._tokens)
            new.append(FinishedHypothesis(text, score, candidate.model_score, loss, *ended))
        distinct: dict[str, FinishedHypothesis] = {}
        for found in sorted(self.found + new, key=attrgetter("score"), reverse=True):
            distinct.setdefault(found.text, found)
        self.found = list(distinct.values())[: policy.nbest]

    def _let_go(self, nodes: Sequence[Node]) -> None:
        """End the search from `nodes`, and release each row that no other hypothesis attends to."""
        freed, waiting = [], list(nodes)
        while waiting:
            node: Node | None = waiting.pop()
            assert node is not None
            if node.ahead:
                waiting += node.ahead.values()
                node.ahead = {}
            while node is not None:
                node.uses -= 1
                if node.uses:
                    break
                if node.slot >= 0:
                    freed.append(node)
                node = node.parent
        self._held -= len(freed)
        self._scorer.release([node.slot for node in freed if not node.is_cached])
