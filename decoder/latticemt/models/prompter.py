"""The prompts of a decoder-only model: its wording within its chat format, as tokens."""

import re
from functools import lru_cache

from latticemt.models.byte_vocabulary import ByteVocabulary, SavedByteTokenizer, as_text
from latticemt.models.chat import ChatFormat
from latticemt.models.languages import Direction
from latticemt.models.prefill import common_length
from latticemt.models.vocabulary import Tokens
from latticemt.models.wording import Wording, filled
from latticemt.text.languages import base_language, language_name
from latticemt.text.samples import sample_lines

_SOURCE, _REFERENCES = "\ufdeb", "\ufdec"
_GAP = re.compile(f"[{_SOURCE}{_REFERENCES}]")
_KEPT_FRAMES = 256


def _of_languages(tags: tuple[str, str]) -> dict[str, str]:
    names = dict(zip(("source_lang", "target_lang"), map(language_name, tags), strict=True))
    return names | {"source_code": tags[0], "target_code": tags[1], "target_base": base_language(tags[1])}


class Prompter:
    """The writer of one model's prompts. Only the wording and the chat format can hold control tokens."""

    def __init__(self, wording: Wording, chat: ChatFormat, tokenizer: SavedByteTokenizer) -> None:
        self.wording, self._chat = wording, chat
        self._is_chat = wording.chat and bool(chat.alone)
        before = self._text(("en", "de"), False) + chat.before_answer * (self._is_chat and not wording.answer)
        self.vocabulary = ByteVocabulary(tokenizer, before, chat.after_answer * self._is_chat)
        self._frame = lru_cache(_KEPT_FRAMES)(self._new_frame)
        self.expansion = lru_cache(_KEPT_FRAMES)(self._expansion)

    def prompt(self, sentence: str, direction: Direction) -> tuple[Tokens, int]:
        """The prompt's tokens, and how many of them do not depend on the sentence."""
        wording, references = self.wording, ""
        for form, pairs in ((wording.term, direction.terms), (wording.match, direction.matches)):
            for source, target in pairs if form else ():
                references += (
                    filled(form, _of_languages(direction.tags) | {"source": source, "target": target}) + "\n"
                )
        frame, start = self._frame(direction.tags, bool(references))
        text = _GAP.sub(lambda gap: as_text(sentence if gap[0] == _SOURCE else references), frame)
        tokens = self._encode(text)
        return tokens, common_length(tokens, start)

    def _encode(self, marked: str) -> Tokens:
        tokens, start = self.vocabulary.encode_prompt(marked), self._chat.start
        return tokens if self._is_chat or tokens[: len(start)] == start else start + tokens

    def _expansion(self, tags: tuple[str, str]) -> float:
        """The target language's tokens for each of the source's. Letters spelt in bytes take many."""
        samples = [" ".join(sample_lines(each)) for each in tags]
        source, target = (len(self.vocabulary.encode(each)) for each in samples)
        return target / source if all(samples) else 1.0

    def _new_frame(self, tags: tuple[str, str], has_references: bool) -> tuple[str, Tokens]:
        """A prompt with gaps, and the tokens before the first."""
        frame = self.vocabulary.marked(self._text(tags, has_references))
        return frame, self._encode(_GAP.split(frame)[0])

    def _text(self, tags: tuple[str, str], has_references: bool) -> str:
        wording, chat = self.wording, self._chat
        values = _of_languages(tags) | {"source": _SOURCE, "references": _REFERENCES * has_references}
        user = filled((has_references and wording.with_references) or wording.text, values)
        system = wording.system and filled(wording.system, values)
        if self._is_chat:
            text = chat.framed(system, user) + (chat.before_answer if wording.answer else "")
        else:
            text = "\n\n".join(filter(None, (system, user)))
        return (text + filled(wording.answer, values)).rstrip(" ")
