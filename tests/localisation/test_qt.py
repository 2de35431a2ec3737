"""Qt's .ts files."""

import gettext
import re

import pytest
from babel import Locale

from latticemt.formats.strings.qt import QtFile
from latticemt.formats.strings.qt_numerus import numerus_forms
from support.platforms import HOSTILE, fill, load, lrelease, run, saved, texts_of

LANGUAGES = "de fr ja tr hu ru uk pl cs hr lt lv ro sl ar ga gd mt he pt-BR"


def message(source, text="", state="unfinished", comment=""):
    numerus = ' numerus="yes"' * isinstance(text, list)
    if numerus:
        text = "".join(f"\n            <numerusform>{each}</numerusform>" for each in text) + "\n        "
    comment = comment and f"\n        <comment>{comment}</comment>"
    state = state and f' type="{state}"'
    return (
        f"\n    <message{numerus}>\n        <source>{source}</source>{comment}"
        f"\n        <translation{state}>{text}</translation>\n    </message>"
    )


def ts(language="", **contexts):
    body = "".join(
        f"\n<context>\n    <name>{name}</name>{each}\n</context>" for name, each in contexts.items()
    )
    return f'<!DOCTYPE TS>\n<TS version="2.1"{language and f' language="{language}"'}>{body}\n</TS>\n'


def qt(language="", **contexts):
    return load(QtFile, ts(language, **contexts))


def test_context_and_disambiguation_tell_messages_apart():
    source = qt(
        A=message("&amp;Open") + message("&amp;Open", comment="state") + message("Old", "Alt", "vanished"),
        B=message("&amp;Open") + message("%n file(s)", [""]),
    )
    assert texts_of(source.messages) == {
        **dict.fromkeys(["A|&Open", "A|&Open|state", "B|&Open"], "&Open"),
        "B|%n file(s)": {"one": "%n file", "other": "%n files"},
    }


def test_only_what_is_missing_is_added_and_a_draft_is_unfinished():
    source = qt(A=message("a") + message("b") + message("c") + message("d"), B=message("e") + message("f"))
    earlier = qt("de", A=message("a", "&#228;", "") + message("c") + message("d", "D", "vanished"))
    held = earlier.translations(source, "de")
    assert [(each.key, each.is_reviewed) for each in held] == [("A|a", True), ("A|d", False)]
    assert fill(source, earlier, {"A|b": "B", "A|c": "C", "B|f": "F"}).decode() == ts(
        "de",
        A=message("a", "&#228;", "") + message("b", "B") + message("c", "C") + message("d", "D"),
        B=message("f", "F"),
    )
    assert message("c", "C", "") in fill(source, earlier, {"A|c": "C"}, needs_review=False).decode()


def test_another_languages_translations_are_not_carried_over():
    source = qt("fr", A=message("a", "à", "") + message("b", "bé", "") + message("c", "cé", "vanished"))
    assert source.translations(source, "de") == []
    assert fill(source, None, {"A|a": "A"}).decode() == ts("de", A=message("a", "A") + message("b"))
    assert "bé" in fill(source, None, {"A|a": "A"}, "fr").decode()


def test_english_plurals_are_the_sources():
    source = qt("en_US", A=message("%n children", ["%n child", "%n children"], ""))
    assert source.messages[0].texts == {"one": "%n child", "other": "%n children"}


def test_a_message_that_has_become_a_plural_gets_its_forms():
    data = fill(qt(A=message("%n", [""])), qt("de", A=message("%n")), {"A|%n": {"one": "'a'", "other": "b"}})
    assert data.decode() == ts("de", A=message("%n", ["&apos;a&apos;", "b"]))


def test_a_translation_stays_text(tmp_path):
    texts = {f"s{at}": each for at, each in enumerate([*HOSTILE, "bell\x07"])}
    source = qt(A="".join(map(message, texts)))
    data = fill(source, None, {f"A|{key}": each for key, each in texts.items()})
    assert list(texts_of(load(QtFile, data).translations(source, "de")).values()) == list(texts.values())
    run("lrelease", saved(tmp_path / "a.ts", data), "-qm", tmp_path / "a.qm")
    compiled = (tmp_path / "a.qm").read_bytes()
    units = [each.encode("utf-16-be") for each in texts.values()]
    assert [each for each in units if len(each).to_bytes(4) + each not in compiled] == []


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_numerus_forms_are_in_qts_order(language, tmp_path):
    forms = numerus_forms(language)
    data = fill(qt(A=message("%n", [""])), None, {"A|%n": {each: each for each in forms}}, language)
    assert lrelease(data, tmp_path) == {"%n": list(forms)}
    run("lconvert", tmp_path / "a.ts", "-o", tmp_path / "a.po")
    header = (tmp_path / "a.po").read_text().replace('"\n"', "")
    count, rule = re.search(r"nplurals=(\d); plural=(.*?);", header).groups()
    assert int(count) == len(forms)
    cldr = Locale.parse(language, sep="-").plural_form
    for number in (1, 3, 5):
        assert (
            cldr(number) not in forms or forms[gettext.c2py(rule)(number)] == cldr(number) or language == "ga"
        )
