"""A model's chat template, rendered once into plain text with a mark for each message."""

from contextlib import suppress
from typing import Any, NamedTuple

SYSTEM, USER, _ANSWER = "\ufdeaS", "\ufdeaU", "\ufdeaA"

_GEMMA_TURNS = (
    "{{ bos_token }}{% for each in messages %}"
    "{% if each.role == 'system' %}{{ raise_exception('') }}{% endif %}"
    "<start_of_turn>{{ each.role | replace('assistant', 'model') + '\n' + each.content | trim }}"
    "<end_of_turn>\n"
    "{% endfor %}{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}"
)
"""For TranslateGemma, whose template takes no text, but has the wording within these turns."""


class ChatFormat(NamedTuple):
    """The text around a prompt. Nothing in it is run."""

    start: tuple[int, ...]
    """The tokens that the tokenizer puts before plain text."""
    template: str = ""
    """The source of the chat template, by which a model may be known."""
    alone: str = ""
    """The user's turn and the start of the model's; empty if there is no template."""
    with_system: str = ""
    """The same after a system message; empty if the template refuses one."""
    trims: bool = False
    """Whether it takes the spaces off a message."""
    before_answer: str = ""
    after_answer: str = ""
    """What a finished turn of the model's has around its text. The second has the end of turn."""

    def framed(self, system: str | None, user: str) -> str:
        """The text that the template gives for these messages."""
        frame = self.alone if system is None else self.with_system
        if not frame:
            return self.framed(None, f"{system}\n\n{user}" if system else user)
        system, user = (each.strip() if self.trims else each for each in (system or "", user))
        return frame.replace(SYSTEM, system).replace(USER, user)


def chat_format(tokenizer: Any) -> ChatFormat:
    """The format of a transformers tokenizer, which renders templates in Jinja's sandbox."""
    own, whole = tokenizer.encode("a", add_special_tokens=False), tokenizer.encode("a")
    start = tuple(whole[: whole.index(own[0])]) if own else ()
    if not tokenizer.chat_template:
        return ChatFormat(start)
    source = tokenizer.get_chat_template()

    def rendered(**messages: str) -> str:
        return str(
            tokenizer.apply_chat_template(
                [{"role": role, "content": content} for role, content in messages.items()],
                chat_template=_GEMMA_TURNS if "source_lang_code" in source else source,
                add_generation_prompt="assistant" not in messages,
                tokenize=False,
                enable_thinking=False,
            )
        )

    alone, with_system, before, after = rendered(user=USER), "", "", ""
    if USER not in alone:
        raise ValueError("its chat template leaves out the user's message")
    with suppress(Exception):  # a template refuses with an error of its own choice
        with_system = rendered(system=SYSTEM, user=USER)
    with suppress(Exception):
        before, _, after = rendered(user=USER, assistant=_ANSWER).partition(_ANSWER)
    return ChatFormat(
        start,
        source,
        alone,
        with_system if SYSTEM in with_system else "",
        rendered(user=f"{USER} ") == alone,
        before[len(alone) :] if before.startswith(alone) else "",
        after,
    )
