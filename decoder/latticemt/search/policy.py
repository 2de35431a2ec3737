"""How one search ranks and prunes, with every default settled."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Policy:
    """The settings by which one search ranks and prunes."""

    beam: int
    margin: float = math.inf
    nbest: int = 1
    lattice_weight: float = 0.0
    best_lattice_score: float = 0.0
    length_bonus: float | None = 0.0
    """For each token. None ranks by the mean score of a token instead."""
    unknown_floor: float = -math.inf
    """The least log-probability that the unknown token counts for."""
    exact: bool = True
    """Whether scores are returned. If not, parts of them that cannot change the ranking are not computed."""
    recombines: bool = False
    """Whether to keep only the best of the hypotheses with the same last two tokens and the same future."""
    usual_width: int = 1
    """The hypotheses to expect in a stack, when batches are planned."""

    def score(self, model_score: float, loss: float, tokens: int) -> float:
        """The score of a text of `tokens` tokens, whose lattice score is `loss` below the best."""
        if self.length_bonus is None:
            return (model_score - self.lattice_weight * loss) / tokens
        lattice_score = self.best_lattice_score - loss
        return model_score + self.lattice_weight * lattice_score + self.length_bonus * tokens
