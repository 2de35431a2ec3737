"""Rules with gaps, and the chart decoder."""

import random
import re
from copy import copy

import numpy as np
import pytest

from latticemt import LatticeError, Translator, train
from latticemt.domains.domain import Domain
from latticemt.lattice.ranking import best_paths
from latticemt.smt import features
from latticemt.smt.context import NO_WORD, Context, follow, history_size
from latticemt.smt.hierarchy import rules
from latticemt.smt.training import example
from latticemt.text.spacing import GLUE
from latticemt.text.tokenizer import bare, tokenize
from support import memory


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hierarchy")
    train(folder / "domain", "en", "de", parallel=[memory.write(folder)], hierarchical=True)
    return folder / "domain"


@pytest.fixture(scope="module")
def system(folder):
    return Domain.load(folder).system


def texts(system, source, most=300, **changes):
    sentence = system.sentence(source)
    sentence._arrays = sentence._arrays._replace(**changes)
    return [path.text.replace(" " + GLUE, "") for path in best_paths(sentence.lattice()[0], most)]


def rules_of(system, source, **changes):
    """Each as its source words and its target side."""
    sentence = system.sentence(source)
    arrays, draft = sentence._arrays._replace(**changes), sentence.prepare().draft
    found = rules.collect(system.index, arrays, sentence.matches, sentence.match_scores, draft)
    return {
        (
            " ".join(
                bare(token) for at, token in enumerate(sentence.tokens[start:]) if pattern >> 2 + at & 1
            ),
            " ".join(f"X{-token}" if token < 0 else bare(sentence.word(token)) for token in tokens if token),
        )
        for start, pattern, tokens in zip(*(each.tolist() for each in found[:3]), strict=True)
    }


def test_new_sentences(folder, t5):
    sources, references = zip(*memory.HELD_OUT, strict=True)
    assert (
        tuple(each.text for each in Translator("none", domain=folder).translate_many(sources)) == references
    )
    both = copy(t5)
    both.domain = Domain.load(folder)
    result = both.translate("Cannot push the window right now.")
    assert result.origin == "mixed" and "Fenster" in result.text and "pushen" in result.text


def test_rules_have_gaps_that_move_and_no_locked_word(system):
    source = "You must push the tag within 9.5 seconds."
    assert {("push", "X1 pushen"), ("You must .", "Sie müssen X1 .")} <= rules_of(system, source)
    found = rules_of(system, source, locked=np.arange(9) == 2)
    assert found and not any("push" in words for words, _ in found)


def test_a_verb_goes_further_than_the_distortion_limit(system):
    source = "You must push the tag " + "x_y " * 4 + "within 9.5 seconds."
    assert texts(system, source, 1) == ["Sie müssen das Tag " + "x_y " * 4 + "binnen 9,5 Sekunden pushen."]


@pytest.mark.parametrize("kind", ["hierarchical", "with two factors"])
def test_a_path_has_the_language_models_scores_of_its_words(system, trained, kind):
    """The chart scores a word several times, as its context grows."""
    source = "Please push the tag <b>today</b>, if possible. Cannot read the hook right now."
    if kind != "hierarchical":
        system, source = Domain.load(trained(hierarchical=True)).system, "Error in the old table, line %d"
    sentence = system.sentence(source)
    prepared = sentence.prepare()
    graph, tokens, _ = decoded = sentence.decoder(prepared)(system.weights, 250)
    context, rng = Context(system.index.ngrams, prepared.match_ngrams, system.factors), random.Random(0)
    for _ in range(20):
        state, arcs = 0, []
        while state != graph.targets[-1]:
            arcs.append(rng.choice(np.flatnonzero(graph.sources == state)))
            state = graph.targets[arcs[-1]]
        history = (
            np.full(history_size(context), NO_WORD, np.int32),
            np.zeros(history_size(context), np.float32),
        )
        follow(context, 0, *history, np.zeros(features.WORDWISE, np.float32))
        wanted, found = np.zeros(features.WORDWISE, np.float32), graph.features[arcs].sum(0)
        for token in (*filter(None, tokens[graph.options[arcs]].ravel().tolist()), 0):
            follow(context, token, *history, wanted)
        assert found[: features.WORDWISE] == pytest.approx(wanted, abs=1e-3)
        assert found @ system.weights == pytest.approx(graph.scores[arcs].sum(), abs=1e-3)
    tried = example(sentence, tokenize("x"))
    tried.extend(system.weights)
    assert tried.rows[0, : features.COUNT] @ system.weights == pytest.approx(
        decoded.pruned(0).best_score, abs=0.05
    )


def test_every_path_has_each_copy_once_and_in_order(system):
    rng, words = random.Random(0), " ".join(source for source, _ in memory.PAIRS[::50]).split()
    for _ in range(60):
        source = " ".join(rng.choices([*words, *["%s", "%d", "%lu", "x_y"] * 6], k=rng.randint(1, 20)))
        for text in texts(system, source, 50):
            assert re.findall(r"%l?\w|</?b>", text) == re.findall(r"%l?\w|</?b>", source)
            assert text.count("x_y") == source.count("x_y")


@pytest.mark.parametrize("filler", [0, 30])
def test_a_zone_stays_together_however_long(system, filler):
    source = "You must <b>push " + "x_y " * filler + "the tag</b> within 9.5 seconds."
    zones = np.array([[2, 7 + filler], [3, 6 + filler]])
    found = texts(system, source, zones=zones)
    assert len(found) > 1 and all(re.search(r"<b>.*pushen.*</b>", text) for text in found)
    assert not any(re.search(r"<b>.*(Sekunden|müssen).*</b>", text) for text in found)


def test_zones_that_overlap_give_no_partial_translation(system):
    with pytest.raises(LatticeError, match="zones do not overlap"):
        texts(system, "x_1 x_2 x_3 x_4", zones=np.array([[0, 3], [2, 4]]))


def test_the_longest_sentence_and_the_shortest(folder):
    translator = Translator("none", domain=folder)
    assert translator.translate("? " * 170).text.count("?") == 170 and translator.translate("%s").text == "%s"
    assert Domain.load(folder).lattice("push the tag " * 133).best_words().count("pushen") == 133
