"""Lexically constrained decoding: the model's own text, with each inline code and term of its source.

A hypothesis's loss is a penalty for each that it still lacks, so that one which has them is not crowded out.
"""

from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import regex

from latticemt.constraints.masking import PlaceholderMasking, ends_in_sentinel, sentinel_of
from latticemt.constraints.sentence import SentenceConstraints
from latticemt.constraints.terms.forms import Alternatives, words_of
from latticemt.models.vocabulary import Tokens, Vocabulary
from latticemt.search.constraint import Choice, Expansion, Reading, State
from latticemt.text.casing import capitalized
from latticemt.text.codes import CODE_SIGN, find_codes
from latticemt.text.scripts import UNJOINED

CODE_PENALTY, TERM_PENALTY = 1.5, 3.0
"""In nats."""
_PARSES = 24
_LETTER = regex.compile(rf"[^\W{UNJOINED}]")


class _Parse(NamedTuple):
    """One way to read a hypothesis's tokens."""

    text: str
    """With all of the piece or term that it is in."""
    left: tuple[int, ...]
    """The pieces to come."""
    inside: int = -1
    terms: int = 0
    """How many are still missing."""
    pending: Tokens = ()
    share: float = 0.0
    """The penalty for each of those."""

    @property
    def loss(self) -> float:
        return CODE_PENALTY * len(self.left) + TERM_PENALTY * self.terms + self.share * len(self.pending)


class LexicalConstraint:
    """The constraint that a text have its codes and terms. A state is a length, and the text's parses."""

    def __init__(
        self,
        constraints: SentenceConstraints,
        masking: PlaceholderMasking,
        vocabulary: Vocabulary,
        length: int,
        banned: int | None,
        avoided: tuple[str, ...],
    ) -> None:
        """`length` is the most tokens to expect, the terms aside. No word may start with one of `avoided`."""
        self._constraints = constraints
        self._masking = masking
        self._vocabulary = vocabulary
        self._banned = banned
        self._pieces, self._avoided = masking.pieces, avoided
        self._overdue = (
            length
            + 4
            + sum(len(vocabulary.encode(each.targets[0].term.target)) for each in constraints.terms)
        )
        words = "|".join(each.mask for each in self._pieces if each.mask.isalnum())
        self._echo = regex.compile(rf"(?<!{_LETTER.pattern})(?:{words or '(?!)'})(?!{_LETTER.pattern})")
        self._missing: dict[str, dict[Alternatives, int]] = {}
        self.start: State = (
            0,
            [_Parse("", tuple(range(len(self._pieces))), terms=sum(self._missing_terms("").values()))],
        )

    def expand(self, state: State) -> Expansion:
        count, parses = state
        following: dict[int, list[_Parse]] = {}
        resting = [each for each in parses if not each.pending]
        for parse in (
            *(each for each in parses if each.pending),
            *(each for old in resting for each in self._starts(old)),
        ):
            following.setdefault(parse.pending[0], []).append(parse._replace(pending=parse.pending[1:]))
        # A model that runs on must first write what it lacks, and then end.
        writing = [each for each in resting if count < self._overdue * (1 if each.loss else 2)]

        def choice(token: int, forced: Sequence[_Parse] = ()) -> Choice | None:
            if token == self._vocabulary.end:
                texts = [each.text.strip() for each in resting if self._may_end(each)]
                return (token, 0.0, texts[0]) if texts else None
            free = () if token == self._banned else (self._written(each, token) for each in writing)
            after = sorted(dict.fromkeys((*forced, *filter(None, free))), key=attrgetter("loss"))[:_PARSES]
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

    def _missing_terms(self, text: str) -> dict[Alternatives, int]:
        if self._constraints.wanted and text not in self._missing:
            missing = self._constraints.missing(words_of(text)).items()
            self._missing[text] = {
                each: count for each, count in missing if each[0] not in self._masking.kept
            }
        return self._missing.get(text, {})

    def _may_end(self, parse: _Parse) -> bool:
        return (
            not parse.left
            and bool(parse.text.strip())
            and not self._echo.search(parse.text)
            and self._constraints.is_satisfied_by(self._masking.render(parse.text))
        )

    def _next_pieces(self, parse: _Parse) -> Iterator[int]:
        """The masked spans that may come next: those of the open pair of tags.

        The pair closes when it has them all, and some text if it had any.
        """
        pieces, passed = self._pieces, False
        own = [index for index in parse.left if pieces[index].parent == parse.inside]
        for index in own:
            piece = pieces[index]
            if piece.role < 0:
                content = parse.text.rpartition(sentinel_of(parse.inside))[2]
                had = self._constraints.text[pieces[parse.inside].end : piece.start]
                if len(own) == 1 and (
                    any(map(str.isalnum, content))
                    or index > parse.inside + 1
                    or not any(map(str.isalnum, had))
                ):
                    yield index
            elif not (piece.is_ordered and passed):
                yield index
            passed |= piece.is_ordered

    def _with_piece(self, parse: _Parse, index: int, space: str = "") -> _Parse:
        role = self._pieces[index].role
        inside = index if role > 0 else self._pieces[parse.inside].parent if role else parse.inside
        return _Parse(
            parse.text + space + sentinel_of(index),
            tuple(each for each in parse.left if each != index),
            inside,
            parse.terms,
        )

    def _spellings(self, before: str, text: str) -> Iterator[tuple[str, Tokens]]:
        """The ways to write `text`: after a space; or with none, where that joins no two words."""
        if before[-1:] != " ":
            yield " ", (self._vocabulary.encode_unit if before else self._vocabulary.encode_first)(text)
        after_word = _LETTER.match(before[-1:]) or self._after_mask(before)
        if before and not (after_word and _LETTER.match(text)):
            yield "", self._vocabulary.encode_joined(text)

    def _after_mask(self, text: str) -> bool:
        return ends_in_sentinel(text) and self._masking.last_piece(text).mask.isalnum()

    def _starts(self, parse: _Parse) -> Iterator[_Parse]:
        """Each piece and term that may begin here, with all its tokens pending."""
        if self._is_faulty(parse.text + " "):
            return
        for index in self._next_pieces(parse):
            for space, tokens in self._spellings(parse.text, self._pieces[index].mask):
                yield self._with_piece(parse, index, space)._replace(
                    pending=tokens, share=CODE_PENALTY / len(tokens)
                )
        opens = not parse.text.strip() and self._constraints.text[0].isupper()
        missing = self._missing_terms(parse.text) if parse.terms else {}
        for target in (each for targets in missing for each in targets):
            for form in target.inflections:
                form = capitalized(form) if opens and not target.is_exact else form
                for space, tokens in self._spellings(parse.text, form):
                    if tokens:
                        yield _Parse(
                            parse.text + space + form,
                            parse.left,
                            parse.inside,
                            parse.terms - 1,
                            tokens,
                            TERM_PENALTY / len(tokens),
                        )

    def _written(self, parse: _Parse, token: int) -> _Parse | None:
        """The parse after a token of the model's own choice, unless that breaks a rule."""
        piece = self._vocabulary.piece(token)
        if _LETTER.match(piece) and self._after_mask(parse.text):
            return None
        parse = _Parse(*parse[:3])
        for character in piece if self._masking.brackets else (piece,):
            if character and character in self._masking.brackets:
                fitting = (each for each in self._next_pieces(parse) if self._pieces[each].mask == character)
                if (index := next(fitting, None)) is None:
                    return None
                parse = self._with_piece(parse, index)
            else:
                parse = _Parse(self._vocabulary.joined(parse.text, character), parse.left, parse.inside)
        if self._is_faulty(parse.text):
            return None
        return (
            parse._replace(terms=sum(self._missing_terms(parse.text).values()))
            if self._constraints.terms
            else parse
        )

    def _is_faulty(self, text: str) -> bool:
        """Whether it has a fault that no further token can mend. A mask may yet grow into a word."""
        if (echo := self._echo.search(text)) and echo.end() < len(text):
            return True
        if CODE_SIGN.search(text[-24:]) and find_codes(text, self._constraints.rules.syntax):
            return True
        if self._constraints.rules.syntax and any(
            text.count(each) > self._masking.source.count(each) for each in self._constraints.rules.syntax
        ):
            return True
        words = words_of(text) if self._constraints.forbids else []
        return bool(
            words and (self._constraints.forbidden(words) or words[-1].lower().startswith(self._avoided))
        )
