"""An ensemble's output layer in shapes that a bucket fixes, so that a CUDA graph can hold it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from latticemt.models.backend import Floats, OutputQuery, OutputScores
from latticemt.models.gpu.attention import soft_cap
from latticemt.models.gpu.buckets import Bucket
from latticemt.models.scorer import MOST_LOGITS, EnsembleMember

_GROUP = 64


def _likeliest(scores: Tensor, top: int) -> tuple[Tensor, Tensor]:
    """`topk` of whole groups of columns. The best columns lie in the groups with the best maxima."""
    groups = scores.view(len(scores), -1, _GROUP)
    best = groups.amax(2).topk(min(top, groups.shape[1]), sorted=False).indices
    values, places = groups.gather(1, best[..., None].expand(-1, -1, _GROUP)).flatten(1).topk(top)
    return values, best.gather(1, places // _GROUP) * _GROUP + places % _GROUP


class OutputLayer:
    """The weighted sum of the members' log-probabilities, of which a few are picked and the best found."""

    def __init__(self, members: Sequence[EnsembleMember]) -> None:
        self._members, self._backend = members, members[0].network.backend
        self._outputs = min(len(each.allowed) for each in members)
        self._rows = max(1, MOST_LOGITS // self._outputs)
        self._forbidden = self._backend.array(np.flatnonzero(~members[0].allowed[: self._outputs]))

    def __call__(self, states: Sequence[Tensor], picks: Tensor, top: int) -> list[Tensor]:
        """The picks' scores; and each row's `top` scores, then their tokens, which float32 holds exactly."""
        (rows, tokens), likeliest = picks, []
        picked = torch.zeros_like(rows, dtype=torch.float32)
        for start in range(0, len(states[0]), self._rows):
            scores = self._scores([each[start : start + self._rows] for each in states])
            own = scores[(rows - start).clamp(0, len(scores) - 1), tokens]
            picked = torch.where(rows >= start, own, picked)
            scores.index_fill_(1, self._forbidden, -torch.inf)
            if padding := -self._outputs % _GROUP:
                scores = functional.pad(scores, (0, padding), value=-torch.inf)
            values, best = _likeliest(scores, top)
            likeliest.append(torch.cat([values, best.float()], 1))
        return [picked, *likeliest]

    def _scores(self, states: Sequence[Tensor]) -> Tensor:
        first, *others = (
            soft_cap(self._backend.linear(own, member.network.head), member.network.logit_cap).log_softmax(1)[
                :, : self._outputs
            ]
            for own, member in zip(states, self._members, strict=True)
        )
        total: Tensor = first * self._members[0].weight if others else first
        for scores, member in zip(others, self._members[1:], strict=True):
            total.add_(scores, alpha=member.weight)
        return total


def scores_of(joined: Floats, bucket: Bucket, query: OutputQuery) -> OutputScores:
    """What `query` wants of an `OutputLayer`'s results, which lie flat one after another."""
    likeliest = joined[bucket.picks :].reshape(bucket.rows, 2, bucket.top)[: query.ranked, :, : query.top]
    log_sums = np.zeros(query.normalized, np.float32)
    return OutputScores(
        joined[: len(query.rows)], log_sums, likeliest[:, 1].astype(np.int32), likeliest[:, 0]
    )
