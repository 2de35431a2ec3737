"""A cache of the latest analyses of texts, since the stages of a sentence each ask for the same ones."""

from collections.abc import Callable, Iterable
from functools import lru_cache, wraps

_TEXTS, _LONGEST = 512, 2000


def recently[T](analyse: Callable[[str], Iterable[T]]) -> Callable[[str], list[T]]:
    """`analyse`, with a cache for short texts. Each caller gets a list of its own."""
    cached = lru_cache(_TEXTS)(lambda text: tuple(analyse(text)))

    @wraps(analyse)
    def analysed(text: str) -> list[T]:
        return list(cached(text) if len(text) <= _LONGEST else analyse(text))

    return analysed
