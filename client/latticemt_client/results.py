"""What a call returns for each item."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from latticemt_client.errors import ClientError, GuaranteeError, LatticeError, ServerError, TooLargeError
from latticemt_client.items import Term
from latticemt_client.v1 import translator_pb2 as pb

_ERRORS = {
    pb.ERROR_KIND_LATTICE: LatticeError,
    pb.ERROR_KIND_LIMIT: TooLargeError,
    pb.ERROR_KIND_GUARANTEE: GuaranteeError,
}


def _optional(message: Any, name: str) -> Any:
    return getattr(message, name) if message.HasField(name) else None


@dataclass(frozen=True)
class Hypothesis:
    """The schema's message of this name, with None for a score that is not set."""

    text: str
    score: float | None
    model_score: float | None
    lattice_score: float | None
    tokens: int | None


@dataclass(frozen=True)
class Result:
    """A view of the schema's result message, which says what each field means."""

    message: pb.Result

    def __repr__(self) -> str:
        return f"Result(error={self.error!r})" if self.error else f"Result(text={self.text!r})"

    @property
    def text(self) -> str:
        """The best translation; empty with `error`."""
        return self.message.hypotheses[0].text if self.message.hypotheses else ""

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        scores = ("score", "model_score", "lattice_score", "tokens")
        return [
            Hypothesis(each.text, *(_optional(each, name) for name in scores))
            for each in self.message.hypotheses
        ]

    @cached_property
    def error(self) -> ClientError | None:
        error = _optional(self.message, "error")
        return None if error is None else _ERRORS.get(error.kind, ServerError)(error.message)

    @property
    def origin(self) -> str:
        """`memory`, `lattice`, `mixed` or `model`; empty where none of them wrote the text."""
        known = self.message.origin and self.message.origin in pb.Origin.values()
        return pb.Origin.Name(self.message.origin).removeprefix("ORIGIN_").lower() if known else ""

    @property
    def match(self) -> int | None:
        return cast(int | None, _optional(self.message, "match"))

    @property
    def domain_version(self) -> str:
        return self.message.domain_version

    @property
    def terms(self) -> list[Term]:
        return [Term(each.source, each.target, each.kind) for each in self.message.terms]

    @property
    def broken_terms(self) -> list[Term]:
        return [Term(each.source, each.target, each.kind) for each in self.message.broken_terms]

    @property
    def stacks(self) -> Sequence[pb.Stack]:
        return self.message.stacks

    @property
    def size_before(self) -> pb.LatticeSize | None:
        return self.message.size_before if self.message.HasField("size_before") else None

    @property
    def size_after(self) -> pb.LatticeSize | None:
        return self.message.size_after if self.message.HasField("size_after") else None

    @property
    def lattice_weight(self) -> float | None:
        return self.message.lattice_weight if self.message.HasField("lattice_weight") else None

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: value for field, value in self.message.settings.ListFields()}

    @property
    def rows(self) -> int:
        return self.message.rows

    @property
    def queue_seconds(self) -> float:
        return self.message.queue_seconds

    @property
    def read_seconds(self) -> float:
        return self.message.read_seconds

    @property
    def search_seconds(self) -> float:
        return self.message.search_seconds

    def checked(self) -> Result:
        """This result, unless it has an error, which is raised."""
        if self.error is not None:
            raise self.error
        return self
