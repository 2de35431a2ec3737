"""The uploaded documents, which are translated in turn and kept in memory until they are fetched."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from latticemt_server.calls import RequestError, overloaded
from latticemt_server.http_front import limits
from latticemt_server.http_front.files import TranslatedFile

_AT_ONCE = 2


@dataclass
class Document:
    """An upload on its way: `queued`, `translating`, and then `done` or `error`."""

    size: int
    id: str = field(default_factory=lambda: secrets.token_hex(16).upper())
    key: str = field(default_factory=lambda: secrets.token_hex(32).upper())
    status: str = "queued"
    outcome: TranslatedFile | RequestError | None = None
    task: asyncio.Task[None] = field(init=False)

    async def finished(self) -> TranslatedFile:
        """Wait for the translation. Raises `RequestError`."""
        await asyncio.wait([self.task])
        if not isinstance(self.outcome, TranslatedFile):
            raise self.outcome or RequestError("UNAVAILABLE", "the server is stopping; try again", 0)
        return self.outcome


class Documents:
    """The documents of one server, within limits on their number, size and age."""

    def __init__(self) -> None:
        self._held: dict[str, Document] = {}
        self._turns = asyncio.Semaphore(_AT_ONCE)

    def add(self, size: int, translate: Callable[[], Awaitable[TranslatedFile]]) -> Document:
        """Begin to translate a document. `translate` raises nothing but `RequestError`."""
        held = self._held.values()
        if (
            len(held) >= limits.MAX_DOCUMENTS
            or size + sum(each.size for each in held) > limits.MAX_DOCUMENTS_BYTES
        ):
            raise overloaded("too many documents wait to be translated or fetched")
        document = Document(size)

        async def run() -> None:
            try:
                async with self._turns:
                    document.status = "translating"
                    document.outcome = done = await translate()
                document.status, document.size = "done", len(done.file.data)
            except RequestError as error:
                document.status, document.size = "error", 0
                document.outcome = RequestError(
                    error.status, str(error)
                )  # without the frames that hold the file
            asyncio.get_running_loop().call_later(limits.DOCUMENT_SECONDS, self._held.pop, document.id, None)

        document.task = asyncio.create_task(run())
        self._held[document.id] = document
        return document

    def get(self, id: str, key: str) -> Document:
        document = self._held.get(id)
        if not document or not secrets.compare_digest(key.encode(errors="replace"), document.key.encode()):
            raise RequestError(
                "NOT_FOUND",
                "the server has no such document, or it was fetched or has expired; upload it again",
            )
        return document

    def remove(self, document: Document) -> None:
        document.task.cancel()
        self._held.pop(document.id, None)

    def clear(self) -> None:
        for document in list(self._held.values()):
            self.remove(document)
