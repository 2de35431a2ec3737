"""The pieces of close matches that guide the model, where a domain is too small to give good lattices."""

from collections.abc import Iterator
from itertools import pairwise

from latticemt.domains.domain import Domain
from latticemt.models.vocabulary import Vocabulary
from latticemt.search.guidance import ORDER, START, Pieces, Runs
from latticemt.smt.model import SmtModel
from latticemt.smt.sentence import SmtSentence
from latticemt.text.tokenizer import FIRST_WORD, LEFT, RIGHT, bare, spell, tokenize

_YOUNG = 10_000
"""With more pairs than this, the lattice is the better way."""
_GAIN = 1.3
"""The nats for a piece of fit 1."""
_IN_CONTEXT = (0.2, 0.4, 0.6)
"""The fit of a word's translation, if the sentence has that word with none, one or both of its neighbours."""
_BY_MATCH = (0.4, 0.7, 1.0)
"""Or else, the share of its match's score."""
_UNLINKED = 0.7
"""That share for a word with no link."""
_DRAFTED = 0.3
"""The nats for a piece of the model's own text."""
_LONGER = 1
"""So many more tokens than that has can gain."""


def _fits(sentence: SmtSentence, match: int, score: float, tokens: list[str]) -> Iterator[float]:
    """For each token of a match's translation, and for its end: how well it suits `sentence`."""
    index, ids = sentence.system.index, [0, *sentence.ids.tolist(), 0]
    start, end = index.starts[match : match + 2].tolist()
    words, pairs, own = set(ids), set(pairwise(ids)), set(map(bare, sentence.tokens))
    theirs = [*index.source[start - 1 : end].tolist(), 0]
    fits = [max(least, share * score) for least, share in zip(_IN_CONTEXT, _BY_MATCH, strict=True)]
    shared = [
        fits[((before, word) in pairs) + ((word, after) in pairs)] if word in words else 0.0
        for before, word, after in zip(theirs, theirs[1:], theirs[2:], strict=False)
    ]
    for place, token in enumerate([*tokens, ""], index.source_first.item(start - 1) + 1):
        first, last = index.target_first.item(place), index.target_last.item(place)
        if token and index.target[place] < FIRST_WORD and bare(token) not in own:
            yield 0.0
        else:
            yield min(shared[first - start], shared[last - start]) if last >= 0 else _UNLINKED * score


def _in_model_tokens(
    tokens: list[str], fits: list[float], vocabulary: Vocabulary
) -> Iterator[tuple[int, float]]:
    """The model's tokens for a translation, each with the least fit of the tokens that it overlaps."""
    yield START, 1.0
    first = 0
    for at, token in enumerate(tokens):
        if at + 1 < len(tokens) and (token[-1] == RIGHT or tokens[at + 1][0] == LEFT):
            continue
        letters = [fits[place] for place in range(first, at + 1) for _ in bare(tokens[place])]
        encode = vocabulary.encode_unit if first else vocabulary.encode_first
        own = encode(bare(spell(tokens[first : at + 1]).strip()))
        for each, piece in zip(own, vocabulary.whole_pieces(own), strict=True):
            size = len(piece.strip())
            yield each, min(letters[: max(1, size)], default=0.0)
            letters = letters[size:]
        first = at + 1
    yield vocabulary.end, fits[-1]


def pieces_for(domain: Domain, sentence: SmtSentence, vocabulary: Vocabulary) -> Runs:
    """The runs of tokens, in the translations of close matches, that stand for words which `sentence` has."""
    pieces: Runs = {}
    for match, score in zip(sentence.matches.tolist(), sentence.match_scores.tolist(), strict=True):
        words = tokenize(domain.overlay.pair(match)[1])
        if len(words) != len(sentence.system.target_places(match)):  # it is spelt from the index
            continue
        fits = list(_fits(sentence, match, score + score**4, words))
        tokens, weights = zip(*_in_model_tokens(words, fits, vocabulary), strict=True)
        for end in range(2, len(tokens) + 1):
            least = 1.0
            for start in range(end - 1, max(-1, end - 1 - ORDER), -1):
                if not (least := min(least, weights[start])):
                    break
                pieces[tokens[start:end]] = max(_GAIN * least, pieces.get(tokens[start:end], 0.0))
    return pieces


def is_mostly_corrections(system: SmtModel) -> bool:
    """Whether a small domain has grown from corrections. Its lattices would do more harm than good."""
    return 0 < system.size <= min(_YOUNG, 2 * system.corrected)


def with_draft(pieces: Runs, draft: str, vocabulary: Vocabulary) -> Pieces:
    """`pieces` with those of the model's own text, or a text would gain by omitting what memory lacks."""
    tokens = START, *vocabulary.encode(draft), vocabulary.end
    own = {
        tokens[start:end] for end in range(2, len(tokens) + 1) for start in range(max(0, end - ORDER), end)
    }
    return Pieces(
        pieces | {each: max(_DRAFTED, pieces.get(each, 0.0)) for each in own}, len(tokens) - 1 + _LONGER
    )


def has_corrected_match(sentence: SmtSentence) -> bool:
    return bool(sentence.matches.max(initial=-1) >= sentence.system.first_correction)


def may_omit(sentence: SmtSentence, own: str, guided: str) -> bool:
    """Whether `guided` is shorter than the model's `own` text, as the closest match is than `sentence`."""
    is_shorter = len(sentence.system.source_places(sentence.matches.item(0))) < len(sentence.ids)
    return is_shorter and len(guided.split()) < len(own.split())
