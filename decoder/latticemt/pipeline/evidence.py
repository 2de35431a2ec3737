"""The record that the stages fill for one sentence, and the ladder of retries that ends in its result."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from latticemt.pipeline.engine import Job
from latticemt_client.errors import GuaranteeError
from latticemt_client.results import Result

type Attempt = tuple[str, Job]
"""One way to translate a sentence, and its name."""


@dataclass
class Evidence:
    """What the stages have found out about one sentence."""

    match: int | None = None
    """How alike the closest stored source is, in percent."""
    familiarity: float | None = None
    """How much of the sentence the domain knows, from 0 to 2."""
    draft: str = ""
    """The model's own translation, whose phrases join the lattice."""
    drafted_words: set[str] = field(default_factory=set)
    """The words of the latest lattice that only the draft gave it."""
    read_seconds: float = 0.0
    attempts: dict[str, Result] = field(default_factory=dict)
    """What each attempt gave, in order. All but the last failed the check."""

    @property
    def latest_text(self) -> str:
        return next((each.text for each in reversed(self.attempts.values())), "")


def first_passing(attempts: Iterable[Attempt], check: Callable[[str], bool], evidence: Evidence) -> Job:
    """The result of the first attempt whose best text passes `check`, without the texts that do not.

    `attempts` is read one at a time, so a later one can depend on the evidence of those before it.
    """
    for name, job in attempts:
        result = evidence.attempts[name] = yield from job
        if result.hypotheses and check(result.text):
            passed = [result.hypotheses[0], *(each for each in result.hypotheses[1:] if check(each.text))]
            return replace(
                result, hypotheses=passed, match=evidence.match, read_seconds=evidence.read_seconds
            )
    raise GuaranteeError(
        "no translation was found that keeps the source's placeholders, tags and terms; translate it by hand"
    )
