"""A model's languages, and their prompts or language tokens. Plain data, so it can cross processes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any, NamedTuple

import langcodes

from latticemt.text.languages import language_name, script_and_region, standard_tag, tag_of
from latticemt_client.errors import LanguageError, ModelError, quote

Tokens = tuple[int, ...]

_T5_LANGUAGES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
_OPUS_CODES = {"pob": "pt-BR", "zhs": "zh-Hans", "zht": "zh-Hant"}
_LISTED = 12


class Direction(NamedTuple):
    """A language pair, with the prompt and the tokens that select it in one model."""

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
    tags: tuple[str, str] = ("", "")
    """For a decoder-only model's prompt: the languages with their regions and scripts."""
    terms: tuple[tuple[str, str], ...] = ()
    matches: tuple[tuple[str, str], ...] = ()
    """The pairs that such a prompt shows for one sentence. An adapted encoder reads the last match."""


def _tag(code: str) -> str:
    return standard_tag(_OPUS_CODES.get(code) or tag_of(code.removesuffix("_XX")))


def _base(code: str) -> str:
    return _tag(code).partition("-")[0]


def _script(code: str) -> str:
    return str(script_and_region(_tag(code))[0]).replace("Hang", "Kore")  # NLLB's Korean is `kor_Hang`


def _distance(wanted: str, code: str) -> tuple[int, bool, bool, bool]:
    """A sort key: CLDR's distance, then the same region, then no region, then the same language code."""
    ours, theirs = (langcodes.Language.get(_tag(each)) for each in (wanted, code))
    other = tag_of(wanted).partition("-")[0] != tag_of(code).partition("-")[0]
    return ours.distance(theirs), ours.territory != theirs.territory, bool(theirs.territory), other


def _match(wanted: str, codes: Iterable[str], side: str) -> str:
    """The model's code that is nearest to `wanted`, in its script. If none is wanted, its only code."""
    known = list(dict.fromkeys(codes))
    if wanted in known or (not wanted and len(known) == 1):
        return wanted or known[0]
    names = {"nb", "no"} if _base(wanted) in ("nb", "no") else {_base(wanted)} - {""}
    related = [code for code in known if _base(code) in names]
    same = [code for code in related if _script(code) == _script(wanted)]
    if same or (related and wanted.isalpha() and "-" not in _tag(wanted)):  # a bare language names no script
        return min(same or related, key=lambda code: _distance(wanted, code))
    known = related or known
    more = f" and {len(known) - _LISTED} more" if len(known) > _LISTED else ""
    problem = f"lacks the {side} language {quote(wanted)}" if wanted else f"needs a {side} language"
    raise LanguageError(
        f"the model {problem}{' in that script' if related else ''}; "
        f"set --{side}-lang to one of: {', '.join(known[:_LISTED])}{more}"
    )


@dataclass(frozen=True)
class Languages:
    """The languages of a model, and the prompts or tokens that select them. The default takes any."""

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
    lead: Tokens = ()
    """Ids before a mark that is `before source`."""
    reserved: frozenset[int] = frozenset()
    """Control tokens that name no language, such as MADLAD-400's `<2translate>`."""
    is_prompted: bool = False
    """Whether a decoder-only model's prompt names the languages."""
    is_open: bool = False
    """Whether it then takes any that has a name, besides those that are listed."""

    def direction(self, source: str, target: str) -> Direction:
        if self.is_prompted:
            tags = self._named(source, "source"), self._named(target, "target")
            return Direction(_base(source), _base(target), tags=tags)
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
        before, after = ((), source_mark) if self.source_mark_last else (source_mark, ())
        start = target_mark if self.target_mark == "as start" else (self.start, *target_mark)
        if self.target_mark == "before source":
            return Direction(
                _base(source), _base(target), "", (*self.lead, *target_mark), (self.end,), start[:1]
            )
        return Direction(_base(source), _base(target), "", before, (self.end, *after), start)

    def _named(self, code: str, side: str) -> str:
        if not (self.is_open and _base(code) and language_name(_base(code)) != _base(code)):
            _match(code, sorted(self.targets), side)
        return _tag(code)

    def any_direction(self) -> Direction:
        if self.is_prompted:
            return self.direction("en", "de")
        pair = next(iter(self.prompts), None) or (next(iter(side), "") for side in self.codes())
        return self.direction(*pair)

    def check(self, source: str, target: str) -> None:
        """Raise if the model lacks one of these. Either may be empty, to be named later."""
        sources, targets = self.codes()
        if source and target:
            self.direction(source, target)
        elif self.is_prompted:
            self.direction(source or "en", target or "en")
        elif source and sources:
            _match(source, sources, "source")
        elif target and targets:
            _match(target, targets, "target")

    def codes(self) -> tuple[list[str], list[str]]:
        """The source and the target languages, in the model's own codes."""
        sources, targets = zip(*self.prompts, strict=True) if self.prompts else (self.sources, self.targets)
        return sorted(set(sources)), sorted(set(targets))

    def tokens(self) -> set[int]:
        marks = (*self.sources.values(), *self.targets.values(), *self.reserved)
        return {token for token in marks if token is not None}


def languages_of(config: Any, tokenizer: Any) -> Languages:
    """Read the languages from a transformers configuration and tokenizer."""
    end, start = tokenizer.eos_token_id, getattr(config, "decoder_start_token_id", None)
    vocabulary = tokenizer.get_vocab()

    def marks(pattern: str) -> dict[str, Any]:
        return {
            found[1]: token for piece, token in vocabulary.items() if (found := re.fullmatch(pattern, piece))
        }

    if config.model_type == "t5":
        start = config.pad_token_id if start is None else start
        if targets := marks(r"<2([a-z]{2,3}(_[A-Z]\w+)?)>"):  # MADLAD-400
            lead = tuple(tokenizer.encode(f"<2{min(targets)}>", add_special_tokens=False)[:-1])
            reserved = frozenset(marks(r"<2(\w*)>").values())
            return Languages(end, start, {}, {}, targets, False, "before source", lead, reserved)
        tasks = getattr(config, "task_specific_params", None) or {}
        named = ((re.fullmatch(r"translation_(\w+)_to_(\w+)", name), task) for name, task in tasks.items())
        prompts = {(pair[1], pair[2]): task.get("prefix", "") for pair, task in named if pair}
        pairs = permutations(_T5_LANGUAGES.items(), 2)
        return Languages(
            end, start, prompts or {(a, b): f"translate {x} to {y}: " for (a, x), (b, y) in pairs}
        )
    if config.model_type == "marian" and hasattr(tokenizer, "spm_target"):
        # OPUS-MT names a side by its language, or by a group (`ROMANCE`, `gem`) of unlisted members.
        sides = tokenizer.source_lang, tokenizer.target_lang
        source, target = ({code: None} if code and len(_base(code)) == 2 else {} for code in sides)
        return Languages(end, start, {}, source, marks(">>(.+)<<") or target, target_mark="before source")  # type: ignore[arg-type]
    if not hasattr(tokenizer, "suffix_tokens"):
        raise ModelError(
            f"the model's {type(tokenizer).__name__} names no languages; use its family's tokenizer"
        )
    codes = getattr(tokenizer, "lang_code_to_id", None) or marks("([a-z]{3}_[A-Z][a-z]{3})")
    mark_last = len(tokenizer.suffix_tokens) > 1
    target_mark = "as start" if config.model_type == "mbart" and mark_last else "after start"
    return Languages(end, end if start is None else start, {}, codes, codes, mark_last, target_mark)
