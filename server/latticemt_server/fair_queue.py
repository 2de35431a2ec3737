"""Fair queueing, so that a long call cannot keep a short one waiting."""

from collections import OrderedDict
from collections.abc import Callable


class FairQueue[T]:
    """A queue of keyed items that serves their calls round-robin."""

    def __init__(self) -> None:
        self._calls: OrderedDict[int, OrderedDict[int, T]] = OrderedDict()
        self._call_of: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._call_of)

    def put(self, call: int, key: int, item: T, first: bool = False) -> None:
        items = self._calls.setdefault(call, OrderedDict())
        items[key], self._call_of[key] = item, call
        if first:
            items.move_to_end(key, last=False)
            self._calls.move_to_end(call, last=False)

    def take(self, allowed: Callable[[int], bool] = lambda call: True) -> T | None:
        """The oldest item of the next call that is `allowed` one."""
        for call, items in self._calls.items():
            if allowed(call):
                self._calls.move_to_end(call)
                return self.remove(next(iter(items)))
        return None

    def remove(self, key: int) -> T | None:
        if (call := self._call_of.pop(key, None)) is None:
            return None
        item = self._calls[call].pop(key)
        if not self._calls[call]:
            del self._calls[call]
        return item
