"""The retry policy: how long to wait after a failed attempt, or which error to raise."""

import random
import time
from typing import Any

from grpc import StatusCode

from latticemt_client import errors
from latticemt_client.wire import MAX_MESSAGE_BYTES, REQUEST_ID, RETRY_HINT

_FIRST_WAIT, _LONGEST_WAIT = 0.05, 2.0
_FIRST_CONTACT = 1.0
"""How long to try a server that has never answered: its address is probably wrong."""

_ERRORS = {
    StatusCode.INVALID_ARGUMENT: errors.InvalidRequestError,
    StatusCode.NOT_FOUND: errors.UnknownModelError,
    StatusCode.UNAUTHENTICATED: errors.AuthenticationError,
    StatusCode.PERMISSION_DENIED: errors.AuthenticationError,
    StatusCode.FAILED_PRECONDITION: errors.DomainWriteError,
}
_LOST = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED)


class Retries:
    """The attempts of one call. Any may be repeated: only `Learn` has effects, and a key against doubling."""

    def __init__(self, address: str, patience: float, timeout: float | None, reached: bool) -> None:
        self._address, self._patience, self._timeout, self._reached = address, patience, timeout, reached
        self._started = time.monotonic()
        self._failing_since: float | None = None
        self._wait = _FIRST_WAIT

    def time_left(self) -> float | None:
        return None if self._timeout is None else max(0, self._started + self._timeout - time.monotonic())

    def progressed(self) -> None:
        self._reached, self._failing_since, self._wait = True, None, _FIRST_WAIT

    def wait_after(self, failure: Any) -> float:
        """The seconds to wait after the gRPC error `failure`. If it is final, this raises it as our own."""
        code, now = failure.code(), time.monotonic()
        trailers, details = dict(tuple(failure.trailing_metadata() or ())), failure.details() or ""
        if code == StatusCode.INTERNAL and REQUEST_ID not in trailers:  # a write broke off
            code, details = StatusCode.UNAVAILABLE, "the connection broke"
        hint = trailers.get(RETRY_HINT, "")
        hinted = hint.isdecimal()
        self._reached |= hinted
        self._failing_since = self._failing_since or now
        patience = self._patience if self._reached else min(self._patience, _FIRST_CONTACT)
        wait = max(self._wait, int(hint) / 1000 if hinted else 0) * random.uniform(1, 1.5)
        self._wait = min(2 * self._wait, _LONGEST_WAIT)
        left = self.time_left()
        in_time = now + wait < self._failing_since + patience and (left is None or wait < left)
        if (hinted or code in _LOST) and in_time:
            return wait
        raise self._error(code, " ".join(details.split()), hinted) from None

    def _error(self, code: StatusCode, details: str, hinted: bool) -> errors.ClientError:
        if code == StatusCode.RESOURCE_EXHAUSTED and hinted:
            return errors.OverloadedError(details)
        if code == StatusCode.RESOURCE_EXHAUSTED:
            return errors.TooLargeError(
                f"a message is past the limit of {MAX_MESSAGE_BYTES >> 20} MiB; "
                f"send fewer items in a call, or stream them ({details})"
            )
        if code == StatusCode.DEADLINE_EXCEEDED:
            return errors.DeadlineError(f"{self._address} did not answer in time; allow a longer timeout")
        if code in _LOST and hinted:
            return errors.UnavailableError(f"{self._address}: {details}")
        if code in (*_LOST, StatusCode.UNIMPLEMENTED):
            runs = "it runs" if code in _LOST else "it is as new as this client"
            return errors.UnavailableError(
                f"cannot reach a latticemt server at {self._address}; check that {runs}, "
                f"and the address and TLS settings ({details.rpartition('last error: ')[2]})"
            )
        return _ERRORS.get(code, errors.ServerError)(details)
