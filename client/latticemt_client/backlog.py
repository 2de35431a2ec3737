"""The unanswered items of a stream. They bound its memory, and are sent again if it breaks."""

from collections import deque
from typing import NamedTuple

from latticemt_client.errors import ServerError, TooLargeError
from latticemt_client.files import MAX_LATTICE_BYTES, UNSETTLED, Dialect
from latticemt_client.messages import from_message
from latticemt_client.requests import ItemLike, Options, dialect_of, item_fields, options_message
from latticemt_client.results import Result
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import MAX_MESSAGE_BYTES

_MOST_ITEMS = 4096
_MOST_BYTES = 128 << 20

_TOO_LARGE = f"the item is larger than {MAX_LATTICE_BYTES >> 20} MiB, the limit; prune its lattice"
_EMPTY_ITEM = pb.TranslateStreamRequest(item=pb.Item()).SerializeToString()


class PendingItem(NamedTuple):
    """A serialized item that has not been answered yet."""

    message: bytes | None
    """None if the server would end the stream over its size."""
    dialect: Dialect | None


def serialize(item: ItemLike) -> PendingItem:
    message = pb.TranslateStreamRequest(item=item_fields(item)).SerializeToString()  # type: ignore[arg-type]
    return PendingItem(message if len(message) <= MAX_MESSAGE_BYTES else None, dialect_of(item))


class Backlog:
    """The unanswered items of a stream, numbered from 0. The caller does any locking and waiting."""

    def __init__(self, options: Options) -> None:
        self._options = options_message(options)
        self._dialect = UNSETTLED
        self._entries: deque[PendingItem] = deque()
        self._bytes = 0
        self.answered = 0
        self.complete = False
        """Whether the input has ended."""
        self.error: Exception | None = None
        """What ended the input, to be raised after the results before it."""

    @property
    def added(self) -> int:
        return self.answered + len(self._entries)

    @property
    def has_room(self) -> bool:
        return len(self._entries) < _MOST_ITEMS and self._bytes < _MOST_BYTES

    def check_finished(self, address: str) -> None:
        """Once the stream has ended, raise what ended it early, if anything did."""
        if self._entries or not self.complete:
            raise ServerError(f"{address} ended the stream before it had answered every item")
        if self.error is not None:
            raise self.error

    def add(self, entry: PendingItem) -> None:
        self._entries.append(entry)
        self._bytes += len(entry.message or b"")

    def opening(self, dialect: Dialect = UNSETTLED) -> bytes:
        """The message with the options, which starts each attempt."""
        self._dialect, request = dialect, pb.TranslateStreamRequest(options=self._options)
        request.options.dialect.CopyFrom(pb.Dialect(**vars(dialect)))
        return request.SerializeToString()

    def messages(self, number: int) -> list[bytes]:
        """An item, after its dialect if that is new. One that is too large is sent as an empty one."""
        message, dialect = self._entries[number - self.answered]
        opening = [self.opening(dialect)] if dialect and dialect != self._dialect else []
        return [*opening, message or _EMPTY_ITEM]

    def answer(self, response: pb.TranslateStreamResponse) -> Result:
        message = self._entries.popleft().message
        self._bytes -= len(message or b"")
        self.answered += 1
        return Result(error=TooLargeError(_TOO_LARGE)) if message is None else from_message(response.result)
