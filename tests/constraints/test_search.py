"""The guarantees, by a real model and real domains."""

import random
import re
from collections import Counter
from copy import copy

import pytest
from lxml import etree

from latticemt import Item, Term, TooLargeError, Translator, train
from latticemt.domains.domain import Domain
from latticemt.search.constraint import AnyToken, Expansion
from support import graphs, memory

WORDS = " ".join(source for source, _ in memory.PAIRS[::97] if not re.search('[%<"]', source)).split()
WORDS = [*filter(str.isalpha, WORDS), "window", "grandmother", "garden", "is", "green"]
PLACEHOLDERS = ["%s", "%d", "%lu", "%1$d", "%2$s", "{name}", "{0}", "{}", "${x}", "%(n)s", "%%", "<br/>"]
MARK = re.compile("|".join(map(re.escape, PLACEHOLDERS)) + r"|</?[big]\b[^>]*>|[%{}$<>]")
NAMED = re.compile(r"%\d|%\(|\{\w|\$")


def mix(rng, depth=0):
    items = []
    for _ in range(rng.randint(1, 3 if depth else 7)):
        draw = rng.random()
        if draw < 0.17 and depth < 2:
            tag = rng.choice(["b", "i", 'g id="1"'])
            items.append(f"<{tag}>{mix(rng, depth + 1)}</{tag[0]}>")
        else:
            items.append(rng.choice(PLACEHOLDERS if draw < 0.45 else WORDS))
        items.append(rng.choices([" ", ", ", ": ", ". ", "\n", "  "], [16, 2, 1, 1, 1, 1])[0])
    return "".join(items[:-1])


def segment(rng):
    key = rng.choice(["", "", "_Open ", "E&xit ", "~Save "])
    return rng.choice(["", "", " ", "\n"]) + key + mix(rng) + rng.choice(["", ".", "\n", ": "])


def kept(text):
    """What must be the same in a translation, found without the product's own code."""
    codes, tree = MARK.findall(text), etree.fromstring("<r>" + text.replace("&", "") + "</r>")
    inside = [Counter(MARK.findall("".join(each.itertext()))) for each in tree.iter()]
    edges = text.partition(text.strip())[::2]
    return (
        [each for each in codes if not NAMED.match(each)],
        inside,
        edges,
        [text.count(each) for each in "\n_&~"],
    )


def within(translator, folder):
    translator = copy(translator)
    translator.domain = Domain.load(folder)
    return translator


@pytest.fixture(scope="module")
def translators(t5_int8, domain):
    return {"model": t5_int8, "domain": Translator("none", domain=domain), "both": within(t5_int8, domain)}


def check_mixes(translator, count, seed=0):
    rng = random.Random(seed)
    sources = [segment(rng) for _ in range(count)]
    results = list(translator.translate_many(sources, text_only=True))
    assert [(source, each.error) for source, each in zip(sources, results, strict=True) if each.error] == []
    for source, result in zip(sources, results, strict=True):
        assert kept(result.text) == kept(source), (source, result.text)


@pytest.mark.parametrize(("name", "count"), [("model", 60), ("domain", 400), ("both", 60)])
def test_random_mixes_of_tags_and_placeholders(translators, name, count):
    check_mixes(translators[name], count)


def test_a_model_that_writes_nonsense_keeps_them_or_fails(tiny):
    rng = random.Random(1)
    sources = [f"Open {mix(rng, 1)}" for _ in range(25)]
    results = list(tiny.translate_many(sources, text_only=True))
    assert sum(not each.error for each in results) > 12
    for source, result in zip(sources, results, strict=True):
        assert result.error or kept(result.text) == kept(source)


@pytest.mark.parametrize("name", ["domain", "both"])
def test_a_domain_keeps_tags_around_their_words(translators, name):
    result = translators[name].translate("Cannot <b>push</b> the <i>tag</i> right now.")
    assert re.findall(r"<(\w)>(.*?)<", result.text) == [("b", "pushen"), ("i", "Tag")]
    assert "<b>das Tag</b>" in translators[name].translate("Cannot push <b>the tag</b> right now.").text


def test_the_model_keeps_tags_around_their_words(t5_int8):
    text = t5_int8.translate('I have seen <b>the house</b> and the <a href="x">garden</a>.').text
    assert re.fullmatch(r'Ich habe <b>das Haus</b> und d\w+ <a href="x">Garten</a> gesehen.', text)


def test_fallback_from_a_supplied_lattice_keeps_them_too(t5_int8):
    result = t5_int8.translate(
        "The house {a} is small.", graphs.moses("house Tabelle %s small"), fallback=True
    )
    assert (result.text, result.origin) == ("Das Haus {a} ist klein.", "model")


@pytest.mark.parametrize(
    "source",
    [
        "Open <b>the file",
        "<html>Open</b> the file",
        "<b>Please <i>open</b> the file</i> now.",
        'Open <a id="x"> the file',
    ],
)
def test_unbalanced_tags_are_kept_in_their_order(translators, source):
    for translator in translators.values():
        text = translator.translate(source).text
        assert re.findall("<.*?>", text) == re.findall("<.*?>", source) and "Datei" in text


def test_the_plural_form_for_one_takes_the_singular(t5_int8):
    results = t5_int8.translate_many([Item("%d hour", form=0), Item("%d hours", form=1)])
    assert [each.text for each in results] == ["%d Stunde", "%d Stunden"]


def test_a_draft_that_runs_on_does_not_fail_its_sentence(t5_int8, domain, monkeypatch):
    monkeypatch.setattr(AnyToken, "expand", lambda *_: Expansion([(5, 0.0, True)]))
    source = "Cannot push the window right now."
    with pytest.raises(TooLargeError, match="runs past"):
        t5_int8.translate(source)
    assert "pushen" in within(t5_int8, domain).translate(source).text


@pytest.mark.parametrize("name", ["model", "domain", "both"])
def test_glossary(translators, name):
    terms = [Term("file", "Akte"), Term("note", "Änderungsvermerk"), Term("hook", "hook", "keep")]
    sources = ["Cannot open the file now.", "Cannot read the note now.", "Cannot find the hook now."]
    for term, result in zip(
        terms, translators[name].translate_many(sources, glossary=terms, nbest=2), strict=True
    ):
        assert result.terms == [term] and all(term.target in each.text for each in result.hypotheses)
        assert not re.search("Datei|Notiz|Haken", result.text)
    banned = translators[name].translate(sources[0], glossary=[Term("", "Datei", "forbidden")])
    assert "datei" not in banned.text.lower() and "öffnen" in banned.text.lower()


@pytest.mark.parametrize("name", ["model", "both"])
def test_the_model_inflects_a_term(translators, name):
    result = translators[name].translate(
        "Cannot open the broken file right now.", glossary=[("broken", "ungültig")]
    )
    assert "ungültige Datei" in result.text


def test_a_domains_own_glossary_and_memory(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de\nfile,Akte\nnote,Vermerk\n")
    (tmp_path / "more.po").write_text(
        'msgctxt "verb"\nmsgid "Lock"\nmsgstr "Sperren"\n\nmsgctxt "noun"\nmsgid "Lock"\nmsgstr "Sperre"\n\n'
        'msgid "lock %s"\nmsgstr "%d sperren"\n'
    )
    corpora, parallel = [tmp_path / "more.po"], [memory.write(tmp_path)]
    train(
        tmp_path / "domain", "en", "de", corpora=corpora, parallel=parallel, glossary=tmp_path / "terms.csv"
    )
    translator = Translator("none", domain=tmp_path / "domain")
    source, target = next(pair for pair in memory.PAIRS if "file" in pair[0])
    result = translator.translate(source)
    assert (result.text, result.broken_terms) == (target, [Term("file", "Akte")])
    result = translator.translate("Cannot lock the file or the note.", glossary=[("note", "Zettel")])
    assert "Akte" in result.text and "Zettel" in result.text
    verb, noun, broken = translator.translate_many(
        [Item("Lock", context="verb"), Item("Lock", context="noun"), "lock %s"]
    )
    assert (verb.text, noun.text, broken.origin) == ("Sperren", "Sperre", "lattice")
    assert re.findall("%.", broken.text) == ["%s"]


@pytest.mark.parametrize("kind", ["hierarchical", "two_step"])
def test_other_kinds_of_domain(tmp_path, kind):
    train(tmp_path / "domain", "en", "de", parallel=[memory.write(tmp_path)], **{kind: True})
    translator = Translator("none", domain=tmp_path / "domain")
    check_mixes(translator, 150)
    text = translator.translate("Cannot <b>push</b> the file right now.", glossary=[("file", "Akte")]).text
    assert "<b>pushen</b>" in text and "Akte" in text


def test_a_forbidden_word_is_not_just_misspelt(t5_int8):
    source = "Git found three files in the directory."
    assert "Verzeichnis" in t5_int8.translate(source).text
    assert "Verzei" not in t5_int8.translate(source, glossary=[Term("", "Verzeichnis", "forbidden")]).text


def test_a_sentence_past_the_limit(translators):
    for translator in translators.values():
        with pytest.raises(TooLargeError, match="the limit is 10,000"):
            translator.translate("a %" + "1" * 20_000)
