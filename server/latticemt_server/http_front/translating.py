"""Translating for the tools' protocols, which name no domain, and may name no source language."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, islice
from typing import NamedTuple

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.text.languages import is_same_language, language_name
from latticemt_client.errors import InvalidRequestError, LanguageError, ServerError, TooLargeError
from latticemt_client.items import Item
from latticemt_client.results import Result
from latticemt_server.calls import Call, RequestError, Serialized, on_a_thread_if
from latticemt_server.http_front.detection import ranked_languages
from latticemt_server.http_front.errors import HttpError, invalid
from latticemt_server.http_front.markup import TagRules, Template, template_of
from latticemt_server.http_front.state import State

_INLINE_CHARACTERS = 20_000
"""More markup than this is read and written on a thread, so that other calls do not wait."""
_WEBLATE_CHECK = ["test"], "en", "de"
"""What Weblate has translated before it saves its settings, whatever the project's languages."""


class Translated(NamedTuple):
    """One text's translations, best first."""

    texts: list[str]
    source_lang: str
    certainty: float
    """That this is the source's language, from 0 to 1."""


@dataclass
class Order:
    """What a tool asks for all texts of a call."""

    state: State
    call: Call
    domain: str | None
    """Empty if the languages choose it, and None for the model alone."""
    source_lang: str
    """Empty if it is to be detected."""
    target_lang: str
    glossary: Callable[[str, str], Serialized] | None = None
    """It gives the terms for a pair of languages."""
    alternatives: int = 0
    model: str = ""
    """Empty if the languages choose it."""

    async def languages_of(self, texts: Sequence[str]) -> list[tuple[str, float]]:
        """Each text's language, and how certain that is. Raises `LanguageError` if the target is lacking."""
        if self.source_lang:
            return [(self.source_lang, 1.0)] * len(texts)
        directions = await self.state.directions()
        if not (sources := directions.sources(self.domain, self.target_lang)):
            raise directions.lacking(self.domain, f"into {self.target_lang}")
        offered = [*sources, self.target_lang]
        found = await asyncio.to_thread(lambda: [ranked_languages(each, offered)[0] for each in texts])
        # Among texts that can be translated, one that seems foreign is mostly a name or an address.
        usual = Counter(language for language, _ in found if language in sources).most_common(1)
        return [(usual[0][0], 0.0) if usual and each[0] not in offered else each for each in found]

    async def results(self, items: Sequence[Item], source_lang: str) -> list[Result]:
        """The results for any number of items."""
        options = (await self.state.directions()).choose(self.domain, source_lang, self.target_lang)
        options = options._replace(
            model=self.model or options.model, settings={"text_only": True, "nbest": 1 + self.alternatives}
        )
        if self.glossary:
            terms = await asyncio.to_thread(self.glossary, source_lang, self.target_lang)
            options = options._replace(glossary=terms)
        results: list[Result] = []
        for batch in batched(items, self.state.config.max_batch, strict=False):
            results += await self.state.service.translate(self.call, options, batch)
        self.state.translated_characters += sum(len(each.source) for each in items)
        return results

    async def translate(
        self, texts: Sequence[str], kind: str = "", rules: TagRules | None = None
    ) -> list[Translated]:
        """Translate texts whose markup is of `kind`. If one fails, the call does, and names it."""
        if len(texts) > (most := self.state.config.max_batch):
            raise HttpError(413, f"the call has {len(texts):,} texts, and the limit is {most:,}; split it")
        is_large = sum(map(len, texts)) > _INLINE_CHARACTERS

        def read(positions: Sequence[int], as_printf: bool) -> dict[int, Template]:
            made = {}
            for at in positions:
                try:
                    made[at] = template_of(texts[at], kind, rules or TagRules(), as_printf)
                except InvalidRequestError as error:
                    raise _failure(at, error) from None
            return made

        templates = await on_a_thread_if(is_large, partial(read, range(len(texts)), True))
        languages = await self.languages_of([" ".join(each.sources) for each in templates.values()])
        answers: dict[int, list[str] | Exception] = {at: [text] for at, text in enumerate(texts)}
        for language in dict.fromkeys(language for language, _ in languages):
            own = {at: each for at, each in templates.items() if languages[at][0] == language}
            if is_same_language(language, self.target_lang):
                continue
            try:
                answers |= await on_a_thread_if(
                    is_large, partial(_filled, own, await self._results_of(own, language))
                )
            except LanguageError as error:
                if (list(texts), language, self.target_lang) != _WEBLATE_CHECK:
                    raise error if self.source_lang else _failure(min(own), error, language) from None
            # A stored translation may number its placeholders anew, which a tool's masks cannot follow.
            if failed := [at for at in own if kind != "html" and isinstance(answers[at], InvalidTranslation)]:
                own = await on_a_thread_if(is_large, partial(read, failed, False))
                answers |= await on_a_thread_if(
                    is_large, partial(_filled, own, await self._results_of(own, language))
                )
        done = []
        for at, answer in answers.items():
            if isinstance(answer, Exception):
                raise _failure(at, answer)
            done.append(Translated(answer, *languages[at]))
        return done

    async def _results_of(self, templates: dict[int, Template], language: str) -> list[Result]:
        return await self.results(
            [Item(own) for each in templates.values() for own in each.sources], language
        )


def _filled(templates: dict[int, Template], results: Sequence[Result]) -> dict[int, list[str] | Exception]:
    """Each template's distinct translations, or why it has none."""
    stream, answers = iter(results), dict[int, list[str] | Exception]()
    for at, template in templates.items():
        own, texts = list(islice(stream, len(template.sources))), list[str]()
        failure: Exception | None = next((each.error for each in own if each.error), None)
        for rank in range(0 if failure else max([1, *(len(each.hypotheses) for each in own)])):
            chosen = [each.hypotheses[rank].text if each.hypotheses[rank:] else each.text for each in own]
            try:
                texts.append(template.filled(chosen))
            except InvalidTranslation as error:
                failure = failure or error
        answers[at] = failure if failure and not texts else list(dict.fromkeys(texts))
    return answers


def _failure(at: int, error: Exception, detected: str = "") -> RequestError:
    guess = f" seems to be {language_name(detected)} (if not, name its language)" if detected else ""
    message = f"text {at + 1}{guess}: {error}"
    if isinstance(error, ServerError):
        return RequestError("INTERNAL", message)
    return HttpError(413, message) if isinstance(error, TooLargeError) else invalid(message)
