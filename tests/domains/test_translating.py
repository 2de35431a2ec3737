import random
import re
from copy import copy

import pytest
from sacrebleu import corpus_bleu

from latticemt import LanguageError, TooLargeError, Translator, train
from latticemt.domains.domain import Domain
from latticemt_client.files import read_lines
from support import EXAMPLES, graphs, memory


def within(translator, folder):
    translator = copy(translator)
    translator.domain = Domain.load(folder)
    return translator


@pytest.fixture(scope="module")
def alone(domain):
    return Translator("none", domain=domain)


@pytest.fixture(scope="module")
def both(t5, domain):
    return within(t5, domain)


@pytest.mark.parametrize("name", ["alone", "both"])
def test_new_sentences_get_the_memorys_terms_and_word_order(request, name):
    sources, references = zip(*memory.HELD_OUT, strict=True)
    results = list(request.getfixturevalue(name).translate_many(sources))
    assert tuple(each.text for each in results) == references
    assert all(each.origin == "lattice" and 70 < each.match < 100 and each.domain_version for each in results)


def test_a_close_match_does_not_bring_the_word_in_which_it_differs(t5, tmp_path):
    train(tmp_path, "en", "de", corpora=[EXAMPLES / "git.po"])
    assert within(t5, tmp_path).translate("Cannot push the tag %s.").text == "Kann das Tag %s nicht pushen."


def test_a_stored_sentence_gets_its_stored_translation(both):
    source, target = memory.PAIRS[0]
    result = both.translate(f" {source}\n")
    assert (result.text, result.origin, result.match, result.rows) == (f" {target}\n", "memory", 100, 0)
    assert both.translate(source, preset="paper").origin == "lattice"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("You must push the tag within 17.25 seconds.", "Sie müssen das Tag binnen 17,25 Sekunden pushen."),
        ("See section 4.8 to push the tag.", "Siehe Abschnitt 4.8, um das Tag zu pushen."),
        ('could not push the tag "{name}": ${why}', "konnte das Tag »{name}« nicht pushen: ${why}"),
        (
            "Use -f to push the tag in https://example.org/a_b.",
            "Nutzen Sie -f, um das Tag in https://example.org/a_b zu pushen.",
        ),
        (
            'Please push the tag <g id="1">today</g>, if possible.',
            'Bitte das Tag <g id="1">heute</g> pushen, falls möglich.',
        ),
        (
            "Cannot push the tag right now.\n  See section 9.9 to read the note.",
            "Kann das Tag gerade nicht pushen.\n  Siehe Abschnitt 9.9, um die Notiz zu lesen.",
        ),
    ],
)
def test_numbers_placeholders_and_lines(both, source, expected):
    assert both.translate(source).text == expected


@pytest.mark.parametrize("kind", [{}, {"hierarchical": True}, {"two_step": True}])
def test_a_code_is_written_only_if_the_source_has_its_digits(tmp_path, kind):
    pairs = [(f"Pack {word}", f"Packung EU/1/08/458 {word}") for word in ("alpha", "beta", "gamma")]
    train(tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path, [*pairs, ("3-D", "3D")])], **kind)
    translator = Translator("none", domain=tmp_path / "domain")
    for source in ("Pack delta", "alpha Pack 1/98/090", "beta Pack alpha"):
        assert not any("458" in each.text for each in translator.translate(source, nbest=20).hypotheses)
    assert "EU/1/08/458" in translator.translate("Pack beta 1 08 458", preset="paper").text  # unchecked


def test_nothing_that_is_copied_is_lost_doubled_or_put_out_of_order(alone, both):
    rng, words = random.Random(0), " ".join(source for source, _ in memory.PAIRS[::50]).split()
    for translator, count in ((alone, 200), (both, 15)):
        sources = [
            " ".join(rng.choices([*words, *["%s", "%d", "%lu", "Žluť🙂"] * 4], k=rng.randint(1, 14)))
            for _ in range(count)
        ]
        for source, result in zip(sources, translator.translate_many(sources, nbest=2), strict=True):
            for each in result.hypotheses or [None]:
                assert re.findall(r"%l?\w|</?b>", each.text) == re.findall(r"%l?\w|</?b>", source)
                assert translator is both or each.text.count("🙂") == source.count("🙂")


def test_the_model_translates_what_the_domain_does_not_know(both, t5):
    foreign = "My grandmother bakes a cake every Sunday."
    result = both.translate(foreign)
    assert (result.text, result.origin) == (t5.translate(foreign).text, "model")
    assert both.translate(foreign, beam=64).rows == result.rows  # a lattice's beam is not the model's
    assert "grandmother" in both.translate(foreign, fallback=False).text.lower()
    result = both.translate("Cannot push the window right now.")
    assert result.origin == "mixed" and "Fenster" in result.text and "pushen" in result.text
    abandoned = both.translate_many([memory.PAIRS[0][0], *["Cannot push the window right now."] * 5])
    next(abandoned)
    assert both.model.scorer.slots_in_use
    abandoned.close()
    assert not both.model.scorer.slots_in_use


def test_scores_are_the_models_and_change_no_text(both, t5_reference):
    for source in ("Cannot push the window right now.", memory.HELD_OUT[20][0]):
        (best,) = both.translate(source).hypotheses
        assert best.model_score == pytest.approx(
            t5_reference.score(source, best.text), abs=0.001 * best.tokens
        )
        assert both.translate(source, text_only=True).text == best.text


def test_fallback_for_a_supplied_lattice(t5):
    source, good, bad = (
        "The house is small.",
        graphs.moses("Das Gebäude ist klein ."),
        graphs.moses("house Tabelle %s small"),
    )
    assert t5.translate(source, bad).origin == t5.translate(source, good, fallback=True).origin == "lattice"
    result = t5.translate(source, bad, fallback=True, text_only=True)
    assert (result.text, result.origin, result.hypotheses[0].score) == ("Das Haus ist klein.", "model", None)


def test_limits_and_languages(alone, domain):
    with pytest.raises(TooLargeError, match="at most 400"):
        alone.translate("tag " * 401)
    assert (
        alone.translate("Cannot push the tag right now. " * 100).text
        == "Kann das Tag gerade nicht pushen. " * 100
    )
    with pytest.raises(LanguageError, match="the domain translates en to de"):
        Translator("none", "de", "en", domain=domain)


@pytest.mark.parametrize("pairs", [[("Yes", "Ja")], [("%s", "%s")], [("Yes", "Ja"), ("a", "b " * 99)]])
def test_the_smallest_memories(tmp_path, pairs):
    train(tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path, pairs)])
    texts = [
        each.text
        for each in Translator("none", domain=tmp_path / "domain").translate_many([pairs[0][0], "%d ?"])
    ]
    assert texts == [pairs[0][1], "%d ?"]


def test_monolingual_text_decides_between_translations(tmp_path):
    parallel = memory.write(
        tmp_path,
        [
            ("a file", "eine Datei"),
            ("a file", "eine Akte"),
            ("no", "keine"),
            ("file", "Datei"),
            ("file", "Akte"),
        ],
    )
    for word in ("Datei", "Akte"):
        (tmp_path / "more").write_text(f"keine {word}\n" * 5)
        train(tmp_path / "domain", "en", "de", parallel=[parallel], monolingual=[tmp_path / "more"])
        assert Translator("none", domain=tmp_path / "domain").translate("no file").text == f"keine {word}"


def test_bleu(t5_int8, data, software_folder, tmp_path):
    train(tmp_path / "medical", "en", "de", parallel=[(data / "medical/train.en", data / "medical/train.de")])
    alone, both = Translator("none", domain=software_folder), within(t5_int8, software_folder)
    for translator, name, least in (
        (alone, "software", 51.2),
        (both, "software", 54.9),
        (within(t5_int8, tmp_path / "medical"), "medical", 38.1),
        (both, "general", 26.0),
    ):
        texts = [each.text for each in translator.translate_files(data / f"{name}/test.en", text_only=True)]
        assert corpus_bleu(texts, [list(read_lines(data / f"{name}/test.de"))]).score >= least


def test_monolingual_text_that_repeats_the_translations_changes_nothing(domain, tmp_path):
    """Or the language model would know the sentences that are held out for tuning."""
    files = memory.write(tmp_path)
    done = train(tmp_path / "domain", "en", "de", parallel=[files], monolingual=[files[1]])
    assert done.version == Domain.load(domain).manifest.version


@pytest.mark.parametrize(("target", "phrase"), [("Ast", "den Ast"), ("Abzweigung", "die Abzweigung")])
def test_a_term_that_overrides_the_memory_keeps_the_number_of_its_source(t5_int8, domain, target, phrase):
    result = within(t5_int8, domain).translate(
        "Cannot open the branch right now.", glossary=[("branch", target)]
    )
    assert result.text == f"Kann {phrase} gerade nicht öffnen."
