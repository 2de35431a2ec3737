"""Which languages a model translates, and how it is told them. Plain data, so it can cross processes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple

import langcodes

from latticemt.text.languages import base_language, standard_tag
from latticemt_client.errors import LanguageError, quote

Tokens = tuple[int, ...]

_T5_LANGUAGES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
_LISTED = 12


class Direction(NamedTuple):
    """A language pair, as one model is told it."""

    source: str
    target: str
    """Plain language codes, such as `de`; empty where unknown."""
    prompt: str = ""
    """Text before the source sentence."""
    before: Tokens = ()
    after: Tokens = ()
    """Ids around the source sentence."""
    start: Tokens = (0,)
    """The decoder's first ids, which are forced and not scored."""


def _match(wanted: str, codes: Iterable[str], side: str) -> str:
    """The model's own code for the language `wanted`. If none is wanted, the model must have only one."""
    known = list(dict.fromkeys(codes))
    if wanted in known:
        return wanted
    same = [code for code in known if base_language(code) == base_language(wanted) != ""] if wanted else known
    if len(same) == 1 or (same and wanted):
        return min(
            same, key=lambda code: langcodes.tag_distance(standard_tag(wanted or code), standard_tag(code))
        )
    listed = ", ".join(known[:_LISTED]) + (
        f" and {len(known) - _LISTED} more" if len(known) > _LISTED else ""
    )
    problem = f"lacks the {side} language {quote(wanted)}" if wanted else f"needs a {side} language"
    raise LanguageError(f"the model {problem}; set --{side}-lang to one of: {listed}")


@dataclass(frozen=True)
class Languages:
    """The default takes any language, and marks none."""

    end: int = 0
    start: int = 0
    prompts: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """For T5: the text that asks for each pair."""
    sources: Mapping[str, int | None] = field(default_factory=dict)
    targets: Mapping[str, int | None] = field(default_factory=dict)
    """Each code with the token that marks it, if any. Empty if the model does not say."""
    source_mark_last: bool = False
    target_mark: str = "after start"
    """Or `as start`, or `before source`."""

    def direction(self, source: str, target: str) -> Direction:
        if self.prompts:
            source = _match(source, (first for first, _ in self.prompts), "source")
            target = _match(target, (second for first, second in self.prompts if first == source), "target")
            return Direction(source, target, self.prompts[source, target], (), (self.end,), (self.start,))
        source = _match(source, self.sources, "source") if self.sources else source
        target = _match(target, self.targets, "target") if self.targets else target
        source_mark, target_mark = (
            () if token is None else (token,)
            for token in (self.sources.get(source), self.targets.get(target))
        )
        before, after = (
            ((), (self.end, *source_mark)) if self.source_mark_last else (source_mark, (self.end,))
        )
        start: tuple[int, ...]
        if self.target_mark == "before source":
            before, start = target_mark, (self.start,)
        else:
            start = target_mark if self.target_mark == "as start" else (self.start, *target_mark)
        return Direction(base_language(source), base_language(target), "", before, after, start)

    def any_direction(self) -> Direction:
        pair = next(iter(self.prompts), None) or (next(iter(side), "") for side in self.codes())
        return self.direction(*pair)

    def check(self, source: str, target: str) -> None:
        """Raise if the model lacks one of these. Either may be empty, to be named later."""
        sources, targets = self.codes()
        if source and target:
            self.direction(source, target)
        elif source and sources:
            _match(source, sources, "source")
        elif target and targets:
            _match(target, targets, "target")

    def codes(self) -> tuple[list[str], list[str]]:
        """The source and the target languages, in the model's own codes."""
        if self.prompts:
            return sorted({source for source, _ in self.prompts}), sorted(
                {target for _, target in self.prompts}
            )
        return sorted(self.sources), sorted(self.targets)

    def tokens(self) -> set[int]:
        return {token for token in (*self.sources.values(), *self.targets.values()) if token is not None}


def languages_of(config: Any, tokenizer: Any) -> Languages:
    """Read the languages from a transformers configuration and tokenizer."""
    end, start = tokenizer.eos_token_id, getattr(config, "decoder_start_token_id", None)
    if config.model_type == "t5":
        tasks = getattr(config, "task_specific_params", None) or {}
        named = ((re.fullmatch(r"translation_(\w+)_to_(\w+)", name), task) for name, task in tasks.items())
        prompts = {(pair[1], pair[2]): task.get("prefix", "") for pair, task in named if pair}
        usual = {
            (a, b): f"translate {_T5_LANGUAGES[a]} to {_T5_LANGUAGES[b]}: "
            for a, b in permutations(_T5_LANGUAGES, 2)
        }
        return Languages(end, config.pad_token_id if start is None else start, prompts or usual)
    if config.model_type == "marian":
        marks: dict[str, int | None] = {
            code[2:-2]: tokenizer.encoder[code] for code in tokenizer.supported_language_codes
        }
        source, target = (_single_language(code) for code in (tokenizer.source_lang, tokenizer.target_lang))
        return Languages(end, start, {}, source, marks or target, target_mark="before source")  # type: ignore[arg-type]
    codes = getattr(tokenizer, "lang_code_to_id", None) or {
        code: token
        for code, token in tokenizer.get_vocab().items()
        if re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", code)
    }
    mark_last = len(tokenizer.suffix_tokens) > 1
    target_mark = "as start" if config.model_type == "mbart" and mark_last else "after start"
    return Languages(end, end if start is None else start, {}, codes, codes, mark_last, target_mark)


def _single_language(code: str | None) -> dict[str, int | None]:
    """OPUS-MT names a side by its language, or by a group (`ROMANCE`, `gem`) of unlisted members."""
    return {code: None} if code and len(base_language(code)) == 2 else {}
