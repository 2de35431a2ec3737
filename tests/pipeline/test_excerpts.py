"""The part of each sentence's lattice that a result carries on request."""

import pytest

from latticemt import LatticeBuilder, SettingsError, Translator
from latticemt_client.messages import from_message, result_message
from support import EXAMPLES, memory

SOURCE, STORED = memory.HELD_OUT[1][0], memory.PAIRS[0][0]


@pytest.fixture(scope="module")
def git(domain):
    return Translator("none", domain=domain)


def phrases(excerpt, mark="chosen"):
    """The words of the marked arcs, which must make one whole path."""
    arcs = [each for each in excerpt.arcs if getattr(each, mark)]
    last = max(each.target for each in excerpt.arcs)
    assert [0, *(each.target for each in arcs)] == [*(each.source for each in arcs), last]
    return [each.words for each in arcs if each.words]


def letters(*texts):
    return "".join("".join(texts).split())


def test_there_is_none_unless_asked_for_and_searched(git):
    assert git.translate(SOURCE).excerpts == []
    assert git.translate(STORED, excerpt_arcs=40).excerpts == []
    with pytest.raises(SettingsError, match="excerpt arcs is 501"):
        git.translate(SOURCE, excerpt_arcs=501)


def test_each_sentence_has_its_own_and_the_message_keeps_them(git):
    sources = [each for each, _ in memory.HELD_OUT[::12]]
    result = git.translate("\n".join(sources), excerpt_arcs=20)
    assert result.text == git.translate("\n".join(sources)).text
    assert [each.source for each in result.excerpts] == sources
    for excerpt, text in zip(result.excerpts, result.text.split("\n"), strict=True):
        assert letters(*phrases(excerpt)) == letters(text)
        assert len(excerpt.arcs) <= min(20, excerpt.total_arcs)
    assert from_message(result_message(result)).excerpts == result.excerpts


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("Please open the hook **today**, if possible.", "**"),
        ("Cannot open [the hook](https://example.org/a) right now.", "](https://example.org/a)"),
        ("Cannot open {n, plural, one {the file} other {the # files}} right now.", "{n, plural, one {"),
    ],
)
def test_the_callers_text_stands_in_place_of_masks(git, source, shown):
    *_, excerpt = excerpts = git.translate(source, excerpt_arcs=40).excerpts
    assert excerpt.source == source and shown in " ".join(phrases(excerpt))
    assert not [mask for mask in ("md0", "x71", "%71", "\\ufdd0") if mask in repr(excerpts)]


def test_the_models_choice_and_the_lattices_best_are_marked_apart(t5):
    built = LatticeBuilder().choose(("Der", -0.25), ("Die", -1.5)).add("Datei fehlt .").build()
    (excerpt,) = t5.translate("The file is missing.", built, excerpt_arcs=40).excerpts
    assert (phrases(excerpt)[0], phrases(excerpt, "best")[0]) == ("Die", "Der")
    assert [each.score for each in excerpt.arcs[:2]] == [-0.25, -1.5]


@pytest.mark.parametrize("tokenized", [False, True])
@pytest.mark.parametrize("most", [1, 30])
def test_a_large_lattice_is_thinned_to_whole_paths(no_model, most, tokenized):
    files = EXAMPLES / "git.en", EXAMPLES / "git.graph"
    for result in no_model.translate_files(*files, excerpt_arcs=most, tokenized=tokenized):
        (excerpt,) = result.excerpts
        assert phrases(excerpt) == phrases(excerpt, "best")
        assert len(excerpt.arcs) <= most or all(each.chosen for each in excerpt.arcs)
        sources, targets = ({getattr(arc, end) for arc in excerpt.arcs} for end in ("source", "target"))
        assert sources == set(range(max(targets))) == {each - 1 for each in targets}


def test_no_path_is_chosen_where_the_model_translated_alone(t5):
    wrong = LatticeBuilder("Gurken tanzen Quark Nebel").build()
    result = t5.translate("The file is missing.", wrong, fallback=True, excerpt_arcs=40)
    assert result.origin == "model" and phrases(result.excerpts[0], "best")
    assert not any(each.chosen for each in result.excerpts[0].arcs)
