"""One pass over a set of sentences, through a client."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from latticemt.text.languages import base_language
from latticemt_client.items import Item

type Translate = Callable[..., Iterable[Any]]
"""A client's `translate_many`."""

type Watch = Callable[[str, int, Iterable[Any]], Iterable[Any]]
"""Is told a pass's name and length, and hands its results on."""


@cache
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language or "en")


@dataclass(frozen=True)
class Pass:
    """The results of translating a set once, with the time and the options that it took."""

    results: Sequence[Any]
    """The client's, or the library's."""
    seconds: float
    options: Mapping[str, Any]

    def line(self, result: Any, text: str) -> str:
        """One of a result's texts, as it is scored. With `tokenized`, finished text is tokenized too."""
        if self.options.get("tokenized") and (result.origin != "lattice" or self.options.get("domain")):
            tokenizer = _tokenizer(base_language(self.options.get("target_lang", "")))
            return str(tokenizer.tokenize(text, return_str=True))
        return " ".join(text.splitlines())

    @property
    def texts(self) -> list[str]:
        """The best text of each result; empty for a failure."""
        return [self.line(each, each.text) for each in self.results]

    @property
    def rows(self) -> int:
        return sum(each.rows for each in self.results)

    @property
    def errors(self) -> dict[int, str]:
        """The failures' messages, by line number."""
        return {line: str(each.error) for line, each in enumerate(self.results, 1) if each.error}

    @property
    def warnings(self) -> dict[int, list[str]]:
        """The warnings of the results that have any, by line number."""
        return {line: each.warnings for line, each in enumerate(self.results, 1) if each.warnings}


@dataclass(frozen=True)
class Runner:
    """A client's call that translates, and a watcher of its progress."""

    translate: Translate
    watch: Watch = lambda name, count, results: results

    def run(self, name: str, count: int, items: Iterable[Item], **options: Any) -> Pass:
        started = time.perf_counter()
        results = list(self.watch(name, count, self.translate(items, **{"text_only": True} | options)))
        return Pass(results, time.perf_counter() - started, options)
