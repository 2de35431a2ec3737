"""The cutting of any number of corrections into `Learn` calls, and the sum of their answers."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from latticemt_client.corrections import Correction, Learnt, Refusal
from latticemt_client.errors import ClientError
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import MAX_LEARN_BYTES, MAX_LEARN_PAIRS

_LEARN_PAIRS = 1000
"""Fewer than the limit, so that other callers' corrections do not wait long."""


class LearnCalls:
    """The requests for some pairs. Each is sent until it is answered, and only then the next."""

    def __init__(self, pairs: Iterable[tuple[Any, ...]], domain: str, forget: bool) -> None:
        self._pairs, self._domain, self._forget = pairs, domain, forget
        self._positions: list[int] = []
        """Of the current request's pairs."""
        self._refused: list[Refusal] = []
        self._total, self._done = pb.LearnResponse(), 0

    def requests(self) -> Iterator[pb.LearnRequest]:
        """At least one, so that a wrong name or key is an error even with no pairs."""
        most, size = MAX_LEARN_PAIRS if self._forget else _LEARN_PAIRS, 0
        request = self._new_request()
        for position, pair in enumerate(map(Correction.of, self._pairs)):
            try:
                message = pb.Correction(**pair._asdict())
            except ValueError:
                self._refused.append(Refusal(position, "its text is not Unicode, or its form is too large"))
                continue
            if (own := message.ByteSize()) > MAX_LEARN_BYTES:
                self._refused.append(Refusal(position, f"it is larger than {MAX_LEARN_BYTES >> 20} MiB"))
                continue
            if len(request.pairs) == most or size + own > MAX_LEARN_BYTES:
                yield request
                request, size = self._new_request(), 0
            request.pairs.append(message)
            self._positions.append(position)
            size += own
        yield request

    def add(self, response: pb.LearnResponse) -> None:
        """Take the answer to the latest request."""
        self._total.learnt += response.learnt
        self._total.forgotten += response.forgotten
        self._total.domain_version = response.domain_version
        self._refused += (Refusal(self._positions[each.position], each.cause) for each in response.refused)
        self._done = self._positions[-1] + 1 if self._positions else self._done

    @contextmanager
    def telling_progress(self) -> Iterator[None]:
        """Add to an error how many pairs need not be sent again."""
        try:
            yield
        except ClientError as error:
            if not self._done:
                raise
            raise type(error)(f"{error} (the first {self._done:,} pairs are done)") from None

    def result(self) -> Learnt:
        total = self._total
        return Learnt(total.learnt, total.forgotten, sorted(self._refused), total.domain_version)

    def _new_request(self) -> pb.LearnRequest:
        self._positions = []
        key = secrets.token_hex(16)
        return pb.LearnRequest(domain=self._domain, forget=self._forget, idempotency_key=key)
