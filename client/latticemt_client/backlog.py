"""The unanswered items of a stream. They bound its memory, and are sent again if it breaks."""

from collections import deque

from latticemt_client.files import MAX_LATTICE_BYTES
from latticemt_client.requests import ItemLike, Options, item_fields, options_message
from latticemt_client.results import Result
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import MAX_MESSAGE_BYTES

_MOST_ITEMS = 4096
_MOST_BYTES = 128 << 20

_TOO_LARGE = pb.Error(
    kind=pb.ERROR_KIND_LIMIT,
    message=f"the item is larger than {MAX_LATTICE_BYTES >> 20} MiB, the limit; prune its lattice",
)
_STAND_IN = pb.TranslateStreamRequest(item=pb.Item()).SerializeToString()


def serialize(item: ItemLike) -> bytes | None:
    """The stream's message for `item`, or None if the server would end the stream over its size."""
    message = pb.TranslateStreamRequest(item=item_fields(item)).SerializeToString()  # type: ignore[arg-type]
    return message if len(message) <= MAX_MESSAGE_BYTES else None


class Backlog:
    """Items are numbered from 0 over the whole stream. The caller does any locking and waiting."""

    def __init__(self, options: Options) -> None:
        self.opening = pb.TranslateStreamRequest(options=options_message(options)).SerializeToString()
        self._messages: deque[bytes | None] = deque()
        self._bytes = 0
        self.answered = 0
        self.complete = False
        """Whether the input has ended."""
        self.error: Exception | None = None
        """What ended the input, to be raised after the results before it."""

    @property
    def added(self) -> int:
        return self.answered + len(self._messages)

    @property
    def has_room(self) -> bool:
        return len(self._messages) < _MOST_ITEMS and self._bytes < _MOST_BYTES

    @property
    def finished(self) -> bool:
        return self.complete and not self._messages

    def add(self, message: bytes | None) -> None:
        self._messages.append(message)
        self._bytes += len(message or b"")

    def message(self, number: int) -> bytes:
        """An item that is too large keeps its place as an empty one."""
        return self._messages[number - self.answered] or _STAND_IN

    def answer(self, response: pb.TranslateStreamResponse) -> Result:
        message = self._messages.popleft()
        self._bytes -= len(message or b"")
        self.answered += 1
        return Result(pb.Result(error=_TOO_LARGE) if message is None else response.result)
