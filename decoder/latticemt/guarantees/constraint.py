"""Free text that has each mark and term of its source: a constraint for the search.

A hypothesis's loss is what it still owes, so that one which has paid is not crowded out by the rest.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from latticemt.glossaries.forms import Target, words_of
from latticemt.guarantees.marks import find_marks
from latticemt.guarantees.needs import Needs
from latticemt.guarantees.stand_ins import StandIns, code_of, ends_in_code
from latticemt.models.vocabulary import Tokens, Vocabulary
from latticemt.phrases.tokens import MARK_SIGN
from latticemt.search.constraint import Choice, Expansion, Reading, State
from latticemt.text.casing import capitalized

PIECE_DEBT, TERM_DEBT = 1.5, 3.0
"""In nats."""
_THREADS = 24
_LETTER = re.compile(r"[^\W\u0e00-\uffff]")


class _Thread(NamedTuple):
    """One way to read a hypothesis's tokens."""

    text: str
    """With all of the piece or term that it is in."""
    left: tuple[int, ...]
    """The pieces to come."""
    inside: int = -1
    terms: int = 0
    """How many are still owed."""
    pending: Tokens = ()
    share: float = 0.0
    """The debt for each of those."""

    @property
    def loss(self) -> float:
        return PIECE_DEBT * len(self.left) + TERM_DEBT * self.terms + self.share * len(self.pending)


class Required:
    """A state is the number of tokens, and their threads."""

    def __init__(
        self,
        needs: Needs,
        stand_ins: StandIns,
        vocabulary: Vocabulary,
        length: int,
        banned: int | None,
        avoided: tuple[str, ...],
    ) -> None:
        """`length` is the most tokens to expect, the terms aside. No word may start with one of `avoided`."""
        self._needs, self._stand_ins, self._vocabulary, self._banned = needs, stand_ins, vocabulary, banned
        self._pieces, self._avoided = stand_ins.pieces, avoided
        self._overdue = (
            length + 4 + sum(len(vocabulary.encode(each.targets[0].term.target)) for each in needs.terms)
        )
        words = "|".join(each.stand_in for each in self._pieces if each.stand_in.isalnum())
        self._echo = re.compile(rf"(?<![^\W\u0e00-\uffff])(?:{words or '(?!)'})(?![^\W\u0e00-\uffff])")
        self._missing: dict[str, dict[tuple[Target, ...], int]] = {}
        self.start: State = (
            0,
            [_Thread("", tuple(range(len(self._pieces))), terms=sum(self._owed_terms("").values()))],
        )

    def expand(self, state: State) -> Expansion:
        count, threads = state
        following: dict[int, list[_Thread]] = {}
        resting = [each for each in threads if not each.pending]
        for thread in (
            *(each for each in threads if each.pending),
            *(each for old in resting for each in self._starts(old)),
        ):
            following.setdefault(thread.pending[0], []).append(thread._replace(pending=thread.pending[1:]))
        # A model that runs on must first pay, and then end.
        writing = [each for each in resting if count < self._overdue * (1 if each.loss else 2)]

        def choice(token: int, forced: Sequence[_Thread] = ()) -> Choice | None:
            if token == self._vocabulary.end:
                texts = [each.text.strip() for each in resting if self._may_end(each)]
                return (token, 0.0, texts[0]) if texts else None
            free = () if token == self._banned else (self._written(each, token) for each in writing)
            after = sorted(dict.fromkeys((*forced, *filter(None, free))), key=attrgetter("loss"))[:_THREADS]
            return (token, after[0].loss, (count + 1, after)) if after else None

        choices = filter(None, (choice(token, forced) for token, forced in following.items()))
        ending = choice(self._vocabulary.end) if count >= self._overdue else None
        return Expansion([*choices, *([ending] if ending else [])], choice if resting else None)

    def readings(self, state: State, tokens: Sequence[int]) -> Sequence[Reading]:
        return [Reading(" ".join(state.split()), 0.0)]

    def tokens_to_come(self, state: State) -> int:
        return 1

    def future(self, state: State) -> Hashable:
        return None

    def _owed_terms(self, text: str) -> dict[tuple[Target, ...], int]:
        if self._needs.wanted and text not in self._missing:
            missing = self._needs.missing(words_of(text)).items()
            self._missing[text] = {
                each: count for each, count in missing if each[0] not in self._stand_ins.kept
            }
        return self._missing.get(text, {})

    def _may_end(self, thread: _Thread) -> bool:
        return (
            not thread.left
            and bool(thread.text.strip())
            and not self._echo.search(thread.text)
            and self._needs.holds(self._stand_ins.render(thread.text))
        )

    def _next_pieces(self, thread: _Thread) -> Iterator[int]:
        """Those of the open pair of tags. It closes when it has them all, and some text if it had any."""
        pieces, passed = self._pieces, False
        own = [index for index in thread.left if pieces[index].parent == thread.inside]
        for index in own:
            piece = pieces[index]
            if piece.role < 0:
                content = thread.text.rpartition(code_of(thread.inside))[2]
                had = self._needs.text[pieces[thread.inside].end : piece.start]
                if len(own) == 1 and (
                    any(map(str.isalnum, content))
                    or index > thread.inside + 1
                    or not any(map(str.isalnum, had))
                ):
                    yield index
            elif not (piece.is_ordered and passed):
                yield index
            passed |= piece.is_ordered

    def _with_piece(self, thread: _Thread, index: int, space: str = "") -> _Thread:
        role = self._pieces[index].role
        inside = index if role > 0 else self._pieces[thread.inside].parent if role else thread.inside
        return _Thread(
            thread.text + space + code_of(index),
            tuple(each for each in thread.left if each != index),
            inside,
            thread.terms,
        )

    def _spellings(self, before: str, text: str) -> Iterator[tuple[str, Tokens]]:
        """After a space; or else with none, where that joins no two words."""
        if before[-1:] != " ":
            yield " ", self._vocabulary.encode_unit(text)
        after_word = _LETTER.match(before[-1:]) or self._after_stand_in(before)
        if before and not (after_word and _LETTER.match(text)):
            yield "", self._vocabulary.encode_joined(text)

    def _after_stand_in(self, text: str) -> bool:
        return ends_in_code(text) and self._stand_ins.last_piece(text).stand_in.isalnum()

    def _starts(self, thread: _Thread) -> Iterator[_Thread]:
        """Each piece and term that may begin here, with all its tokens pending."""
        if self._is_faulty(thread.text + " "):
            return
        for index in self._next_pieces(thread):
            for space, tokens in self._spellings(thread.text, self._pieces[index].stand_in):
                yield self._with_piece(thread, index, space)._replace(
                    pending=tokens, share=PIECE_DEBT / len(tokens)
                )
        opens = not thread.text.strip() and self._needs.text[0].isupper()
        owed = self._owed_terms(thread.text) if thread.terms else {}
        for target in (each for targets in owed for each in targets):
            for form in target.inflections:
                form = capitalized(form) if opens and not target.is_exact else form
                for space, tokens in self._spellings(thread.text, form):
                    if tokens:
                        yield _Thread(
                            thread.text + space + form,
                            thread.left,
                            thread.inside,
                            thread.terms - 1,
                            tokens,
                            TERM_DEBT / len(tokens),
                        )

    def _written(self, thread: _Thread, token: int) -> _Thread | None:
        """After a token of the model's own choice, unless that breaks a rule."""
        piece = self._vocabulary.piece(token)
        if _LETTER.match(piece) and self._after_stand_in(thread.text):
            return None
        thread = _Thread(*thread[:3])
        for character in piece if self._stand_ins.brackets else (piece,):
            if character and character in self._stand_ins.brackets:
                fitting = (
                    each for each in self._next_pieces(thread) if self._pieces[each].stand_in == character
                )
                if (index := next(fitting, None)) is None:
                    return None
                thread = self._with_piece(thread, index)
            else:
                thread = _Thread(thread.text + character, thread.left, thread.inside)
        if self._is_faulty(thread.text):
            return None
        return (
            thread._replace(terms=sum(self._owed_terms(thread.text).values()))
            if self._needs.terms
            else thread
        )

    def _is_faulty(self, text: str) -> bool:
        """Whether it has a fault that no further token can mend. A stand-in may yet grow into a word."""
        if (echo := self._echo.search(text)) and echo.end() < len(text):
            return True
        if MARK_SIGN.search(text[-24:]) and find_marks(text, self._needs.rules.syntax):
            return True
        if self._needs.rules.syntax and any(
            text.count(each) > self._stand_ins.source.count(each) for each in self._needs.rules.syntax
        ):
            return True
        words = words_of(text) if self._needs.forbids else []
        return bool(words and (self._needs.forbidden(words) or words[-1].lower().startswith(self._avoided)))
