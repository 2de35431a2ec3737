"""The parts of the phrase-based system."""

import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.domains.domain import Domain
from latticemt.smt import features, ngrams, reordering
from latticemt.smt.context import HISTORY, NO_WORD, advance
from latticemt.smt.corpus import side_of
from latticemt.smt.hashing import table_of
from latticemt.smt.sentence import SmtSentence
from latticemt.smt.training import example
from latticemt.text.tokenizer import Kind, bare, kind_of, spell, tokenize
from support import memory


@given(st.lists(st.text("aZ1äß.,-_/%sd<>\"'(){}$&;:日🙂\\", min_size=1), min_size=1))
def test_tokens_spell_their_text_again(words):
    assert spell(tokenize(" ".join(words))) == " " + " ".join(words)


@pytest.mark.parametrize(
    ("token", "kind"),
    [
        *(
            (each, Kind.PLACEHOLDER)
            for each in ("%s", "%2$s", "%(name)s", "%.*s", "{name}", "{0}", "${x}", "$HOME", "%1")
        ),
        *((each, Kind.COUNT) for each in ("%d", "%05.2f", "%llu", "%<PRIu64>")),
        *((each, Kind.TAG) for each in ("<b>", "</g>", '<a href="x y">', "<br />")),
        *(
            (each, Kind.IDENTIFIER)
            for each in ("--dry-run", "-f", "snake_case", "a.txt", "/etc/x.d/", "f()", "a@b.org")
        ),
        ("https://example.org/a?b=1&c=%20", Kind.IDENTIFIER),
        ("PostgreSQL", Kind.NAME),
        ("2.5", Kind.DECIMAL),
        ("1,000.5", Kind.GROUPED),
        ("हिन्दी", Kind.WORD),
    ],
)
def test_what_is_one_token(token, kind):
    assert [(bare(each), kind_of(each)) for each in tokenize(f"({token}).")[1:-2]] == [(token, kind)]


@pytest.mark.parametrize("sentences", [3, 500])
def test_the_language_model_sums_to_one_in_any_context(sentences):
    rng, words = random.Random(0), range(20, 40)
    texts = [
        [*words],
        *(rng.choices(words, [0.6**n for n in range(20)], k=rng.randint(1, 9)) for _ in range(sentences)),
    ]
    table, nothing = ngrams.estimate(side_of(texts).ids), table_of(np.zeros(0, np.int64), [], [])

    def chance(context, word):
        state = np.full(HISTORY, NO_WORD, np.int32), np.zeros(HISTORY, np.float32)
        for each in (0, *context, word):
            advance(table, nothing, each, *state, out := np.zeros(features.CONTEXTUAL, np.float32), 0)
        return math.exp(out[features.LANGUAGE_MODEL])

    for context in ([], texts[1][:1], texts[0][:5], texts[2], [39, 99], [20, 20, 20, 20]):
        assert sum(chance(context, word) for word in (0, 99, *words)) == pytest.approx(1, abs=1e-4)


def test_the_order_model_puts_a_verb_after_an_object_that_it_has_not_seen(domain):
    system = Domain.load(domain).system
    sentence = SmtSentence(system, "Cannot push the window right now.")
    regrets, (cannot, push, the, window) = (
        reordering.reordering_costs(system.order, sentence.ids),
        range(4),
    )
    for first, second in ((cannot, push), (the, push), (window, push), (the, window)):
        assert regrets[first, second] == 0 < regrets[second, first]


def test_a_paths_features_add_up_to_its_score(domain):
    system = Domain.load(domain).system
    for source, reference in memory.HELD_OUT[::9]:
        tried = example(SmtSentence(system, source), tokenize(reference))
        statistics = tried.extend(system.weights)
        best = SmtSentence(system, source).lattice()[0].best_score
        assert tried.rows[0, : features.COUNT] @ system.weights == pytest.approx(best, abs=1e-3)
        length = len(tokenize(reference))
        assert list(statistics) == [length, length - 1, length - 2, length - 3, length]
