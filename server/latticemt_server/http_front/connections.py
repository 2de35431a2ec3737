"""HTTP connections, with a deadline for each request's head and a limit on their number."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from latticemt_server.http_front import limits


class Connection(H11Protocol):
    """uvicorn's connection, which by itself would wait for ever for a sender that has begun a head."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._await_head()
        if len(self.connections) > limits.MAX_CONNECTIONS:
            others = (cast(Connection, each) for each in self.connections)
            waiting = {each: each._deadline.when() for each in others if each._deadline}
            min(waiting, key=waiting.__getitem__)._abort()

    def data_received(self, data: Any) -> None:
        super().data_received(data)
        self._await_head()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def _await_head(self) -> None:
        if self.cycle and not self.cycle.response_complete:
            self._stop_waiting()
        elif self._deadline is None:  # a large answer may still be on its way to a slow reader
            is_sending = self.transport.get_write_buffer_size()
            seconds = limits.BODY_SECONDS if is_sending else limits.HEAD_SECONDS
            self._deadline = self.loop.call_later(seconds, self._abort)

    def _stop_waiting(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None

    def _abort(self) -> None:
        self._stop_waiting()
        self.transport.abort()
