import pytest

from latticemt import ModelError, Translator
from latticemt.models.ensembles import members_of
from support import T5, graphs
from support.tiny import make

SOURCE, TEXTS = "The file was not found.", ["Die Datei wurde nicht gefunden.", "Haus", "der Akte-Datei!"]


def opened(name, threads=1):
    return Translator(name, "en", "de", dtype="float32", device="cpu", threads=threads)


@pytest.fixture(scope="module")
def folders(tiny_folder, tmp_path_factory):
    return tiny_folder("t5"), make("flan-t5", tmp_path_factory.mktemp("other"), seed=1)


def test_a_score_is_the_weighted_mean(folders):
    both = opened(f"{folders[0]}:3+{folders[1]}")
    first, second = ([each.model_score for each in opened(name).score(SOURCE, TEXTS)] for name in folders)
    expected = [0.75 * one + 0.25 * other for one, other in zip(first, second, strict=True)]
    assert [each.model_score for each in both.score(SOURCE, TEXTS)] == pytest.approx(expected, abs=1e-3)
    found = both.translate(
        SOURCE, graphs.moses(TEXTS), nbest=3, recase="off", lattice_weight=0, length_bonus=0
    )
    assert [each.model_score for each in found.hypotheses] == pytest.approx(sorted(expected)[::-1], abs=1e-3)
    assert not both.model.scorer.slots_in_use


def test_free_text_by_real_models(t5):
    both, source = opened(f"{T5}+google/flan-t5-small", threads=2), "The house is wonderful."
    result = both.translate(source, nbest=3)
    assert result.text == "Das Haus ist wunderbar." and len({each.text for each in result.hypotheses}) == 3
    scores = [each.model_score for each in both.score(source, [each.text for each in result.hypotheses])]
    assert [each.model_score for each in result.hypotheses] == pytest.approx(scores, abs=1e-3)
    assert abs(scores[0] - t5.translate(source).hypotheses[0].model_score) > 0.01


def test_other_vocabularies_are_refused(folders, tiny_folder):
    with pytest.raises(ModelError, match="other vocabularies"):
        opened(f"{folders[0]}+{tiny_folder('marian')}")


def test_names(tmp_path):
    (tmp_path / "a+b").mkdir()
    assert members_of(str(tmp_path / "a+b")) == [(str(tmp_path / "a+b"), 1)]
    assert members_of("org/a:1 + b:3") == [("org/a", 0.25), ("b", 0.75)]
    for name in ("a+", "a+none", "a:0+b", "a:-1+b", "a:1.2.3+b"):
        with pytest.raises(ModelError, match="weights above 0"):
            members_of(name)
