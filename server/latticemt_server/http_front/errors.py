"""The failures of HTTP calls, and their status codes."""

from latticemt_server.calls import RequestError, Status

CODES: dict[Status, int] = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "RESOURCE_EXHAUSTED": 429,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
}


class HttpError(RequestError):
    """A failure for which HTTP has a more exact code than its status has."""

    def __init__(self, code: int, message: str, status: Status = "INVALID_ARGUMENT") -> None:
        super().__init__(status, message)
        self.code = code


def invalid(message: str) -> RequestError:
    return RequestError("INVALID_ARGUMENT", message)


def too_large(what: str, most: int, remedy: str = "split it") -> HttpError:
    return HttpError(413, f"{what} has more than {most >> 20} MiB, the limit; {remedy}")
