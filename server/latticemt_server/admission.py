"""The admission of `Learn` calls: who may teach which domain, and how much at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from latticemt_client.corrections import Correction
from latticemt_client.errors import InvalidRequestError, quote
from latticemt_client.wire import MAX_LEARN_BYTES, MAX_LEARN_PAIRS
from latticemt_server.access import ApiKeys
from latticemt_server.calls import Call, RequestError, overloaded
from latticemt_server.config import Config
from latticemt_server.registry import check_domain

_MOST_CALLS, _MOST_BYTES = 256, 4 * MAX_LEARN_BYTES
"""Of the calls that wait or run."""


class Admission:
    """The checks that a `Learn` call must pass, and the count of those under way."""

    def __init__(self, config: Config, keys: ApiKeys) -> None:
        self._config, self._keys = config, keys
        self.calls = self._bytes = 0

    def check_caller(self, call: Call) -> None:
        """What can be checked before the call's message is read."""
        if not (call.is_signed or self._keys.may_teach(call.key)):
            raise RequestError("PERMISSION_DENIED", "teaching needs a learn key; send one with --api-key")
        if self.calls >= _MOST_CALLS or self._bytes >= _MOST_BYTES:
            raise overloaded("too many corrections wait")

    @contextmanager
    def admitted(
        self, call: Call, domain: str, key: str, pairs: Sequence[Any], read: Callable[[Any], Correction]
    ) -> Iterator[list[Correction]]:
        """The call's pairs, which `read` makes once their number is admitted."""
        self.check_caller(call)
        if not domain:
            raise InvalidRequestError("the call names no domain; give the one to teach")
        check_domain(domain, self._config.domains)
        if domain not in self._config.learn:
            raise RequestError(
                "FAILED_PRECONDITION",
                f"the server does not learn for the domain {quote(domain)}; start it with --learn {domain}",
            )
        if not re.fullmatch(r"[A-Za-z0-9-]{0,64}", key):
            raise InvalidRequestError("the idempotency key has up to 64 letters, digits and hyphens")
        if len(pairs) > MAX_LEARN_PAIRS:
            raise InvalidRequestError(
                f"the call has {len(pairs):,} pairs, and the limit is {MAX_LEARN_PAIRS:,}; split it"
            )
        made = list(map(read, pairs))
        size = sum(len(text.encode(errors="replace")) for pair in made for text in pair[:4])
        if size > MAX_LEARN_BYTES:
            raise InvalidRequestError(f"the call has more than {MAX_LEARN_BYTES >> 20} MiB of text; split it")
        call.items = len(made)
        self.calls, self._bytes = self.calls + 1, self._bytes + size
        try:
            yield made
        finally:
            self.calls, self._bytes = self.calls - 1, self._bytes - size
