"""The token automaton of a lattice, against a list of all the lattice's paths."""

import math
import random

import pytest

from latticemt.lattice.arrays import Acceptor
from latticemt.search import automaton
from latticemt.search.paths import LatticePaths
from latticemt.search.places import MAX_JOINED_WORDS
from latticemt.search.units import UnitGraph
from latticemt.text.spacing import Spacer
from latticemt_client.errors import TooLargeError

END = 0
WORDS = ("Haus", "haus", "Häuser", "Hof", ".", ",", "(", ")", '"', "@-@", "~", "~", "")


def encode(unit):
    """Two letters to a token, with no case. A tilde has no token."""
    letters = unit.lower().replace("~", "")
    return tuple(int.from_bytes(letters[i : i + 2].encode()) for i in range(0, len(letters), 2))


def paths_of(lattice, slack=math.inf, nbest=1, encode=encode):
    return LatticePaths(UnitGraph(lattice, Spacer("de"), encode, slack), END, slack, nbest, False)


def random_lattice(rng):
    def phrase():
        return rng.choice(" \t").join(rng.choices(WORDS, k=rng.randint(1, 3)))

    pairs = [(state, min(5, state + step)) for state in range(5) for step in (1, 1, rng.randint(1, 3))]
    return Acceptor.from_arcs([(*pair, phrase(), -rng.random()) for pair in pairs], [4, 5])


def listed(lattice):
    """For each sequence of tokens, its texts with their least losses."""
    found, waiting = {}, [(0, (), 0.0)]
    while waiting:
        state, words, loss = waiting.pop()
        if (total := loss + lattice.final_losses[state]) < math.inf:
            text = Spacer("de").join(words)
            texts = found.setdefault(sum(map(encode, text.split()), ()), {})
            texts[text] = min(total, texts.get(text, math.inf))
        for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
            waiting.append((lattice.targets[arc], words + lattice.words(arc), loss + lattice.losses[arc]))
    return found


def accepted(paths):
    found, waiting = {}, [((), paths.start)]
    while waiting:
        tokens, state = waiting.pop()
        for token, _, after in paths.expand(state).choices:
            if token == END:
                found[tokens] = dict(paths.readings(after, tokens))
            else:
                waiting.append(((*tokens, token), after))
    return found


@pytest.mark.parametrize("first_rows", [2, automaton.FIRST_ROWS])
@pytest.mark.parametrize("nbest", [1, 3])
def test_it_accepts_the_best_texts_of_each_token_sequence(monkeypatch, first_rows, nbest):
    monkeypatch.setattr(automaton, "FIRST_ROWS", first_rows)
    for seed in range(20):
        lattice = random_lattice(random.Random(seed))
        found, expected = accepted(paths_of(lattice, nbest=nbest)), listed(lattice)
        assert found.keys() == expected.keys()
        for tokens, texts in expected.items():
            assert list(found[tokens].values()) == pytest.approx(sorted(texts.values())[:nbest])
            assert found[tokens] == pytest.approx({text: texts[text] for text in found[tokens]})


def test_only_what_the_search_reaches_is_built():
    arcs = [(state, state + 1, f"w{state}-{each}", -each) for state in range(10_000) for each in range(3)]
    asked = []
    paths = paths_of(Acceptor.from_arcs(arcs, [10_000]), 1.5, encode=lambda unit: asked.append(unit) or (1,))
    assert [choice[:2] for choice in paths.expand(paths.start).choices] == [(1, 0)]
    assert asked == ["w0-0", "w0-1"]


def test_a_state_may_have_more_arcs_than_the_tables_have_rows():
    count = 20 * automaton.FIRST_ROWS
    lattice = Acceptor.from_arcs([(0, 1, str(each), -each) for each in range(1, count)], [1])
    paths = paths_of(lattice, encode=lambda unit: (int(unit),))
    choices = paths.expand(paths.start).choices
    assert [choice[:2] for choice in choices] == [(each, each - 1) for each in range(1, count)]


def test_joined_words_have_a_limit():
    longest, too_long = (
        paths_of(Acceptor.from_arcs([(0, 1, "a" + " ." * stops, 0)], [1]))
        for stops in (MAX_JOINED_WORDS - 1, MAX_JOINED_WORDS)
    )
    assert len(longest.expand(longest.start).choices) == 1
    with pytest.raises(TooLargeError, match="joins more than 2048 words"):
        too_long.expand(too_long.start)
