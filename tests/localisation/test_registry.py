"""Telling files and their languages by name and content, and pairing them in folders."""

import gettext
import gzip
import re
from functools import partial
from pathlib import Path

import pytest

from latticemt import FileError, train
from latticemt.evaluation.sets import Sentences
from latticemt.formats import registry
from latticemt.formats.locales import expanded
from latticemt.formats.memories.reading import gather
from latticemt.formats.plurals import usual_rule
from latticemt.localisation.pretranslating import open_catalogues
from support.filling import fill, snapshot, write
from support.servers import output_of


def android(text):
    return f'<resources><string name="a">{text}</string></resources>'


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("a.XML", '\ufeff<?xml version="1.0"?>\r\n<!-- <xliff> -->\r\n<resources/>', registry.ANDROID),
        ("a.xml", "<resources/>".encode("utf-16"), registry.ANDROID),
        ("a.xml.gz", gzip.compress(b"<x:xliff/>"), registry.XLIFF),
        ("a.ts", "<!DOCTYPE TS>\n<TS/>", registry.QT),
        ("a.ts", '<!DOCTYPE TS [<!ENTITY a "<b>">]>\n<TS/>', registry.QT),
        ("a.json", '{"@@locale": "en"}', registry.ARB),
        ("a.json", '{\n "sourceLanguage" : "en",\n "strings" : {}}', registry.XCSTRINGS),
        ("a.json", '{"sourceLanguage": "Source language"}', registry.JSON),
    ],
    ids=range(8),
)
def test_content_tells_formats_of_one_ending_apart(tmp_path, name, content, format):
    assert registry.format_of(write(tmp_path / name, content)) == format


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.DOCX", "PK", "an office document"),
        ("a.pdf", "x", "a PDF"),
        ("report", "%PDF-1.7", "a PDF"),
        ("a.py", "x = 1", "source code"),
        ("a.cs", "\ufeffusing System;\n", "source code"),
        ("a.ts", "const a = <TS>b;", "TypeScript"),
        ("pom.xml", "<project><resources/></project>", "XML that is neither"),
        ("package.json", "{}", "a program's settings"),
        ("a.txt", b"\x7fELF\0\0\0\0", "a binary file"),
    ],
)
def test_other_kinds_are_refused_by_name(tmp_path, name, content, kind):
    path = write(tmp_path / name, content)
    for work in (
        lambda: open_catalogues(path, tmp_path / "out"),
        lambda: gather((), [(path, path)], "en", "de"),
        lambda: Sentences.read(path, [path], ("en", "de")),
    ):
        with pytest.raises(FileError, match=f"{name} is {kind}"):
            work()


@pytest.mark.parametrize("name", ["a.txt", "a.en", "a.cs", "a.pl", "a"])
def test_plain_text_is_lines(tmp_path, name):
    path = write(tmp_path / name, "<b>Soubor</b> je {0}.\n")
    assert Sentences.read(path, [path]).sources == ["<b>Soubor</b> je {0}."]


@pytest.mark.parametrize(
    ("source", "out", "languages"),
    [
        ("values/a.xml", "values-pt-rBR/a.xml", ("", "pt-BR")),
        ("values-v21/a.xml", "values-b+sr+Latn-v21/a.xml", ("", "sr-Latn")),
        ("fr.lproj/a.json", "zh-Hans.lproj/a.json", ("fr", "zh-Hans")),
        ("en/user_id.json", "de/user_id.json", ("en", "de")),
        ("it/a.json", "it/a.de.json", ("", "de")),
        ("my/a.json", "out/a.json", ("", "")),
        ("a.properties", "a_pt_BR.properties", ("", "pt-BR")),
    ],
)
def test_paths_name_languages(tmp_path, source, out, languages):
    content = {".xml": android("Open"), ".json": '{"a": "Open"}'}.get(Path(source).suffix, "a=Open")
    found = open_catalogues(write(tmp_path / source, content), tmp_path / out)
    assert (found.source_lang, found.target_lang) == languages


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("values-fr/a.xml", "translates into fr, not de"),
        ("values/a.xml", "would be replaced"),
        ("a.json", "names another format"),
    ],
)
def test_a_wrong_output_is_refused(tmp_path, out, message):
    source = write(tmp_path / "values/a.xml", android("Open"))
    with pytest.raises(FileError, match=message):
        fill(source, tmp_path / out)
    assert list(snapshot(tmp_path)) == ["values/a.xml"]


def test_a_language_is_spelt_as_its_platform_needs():
    templates = "values-{lang}/a.xml", "a_{lang}.properties", "{lang}.lproj"
    found = [expanded(each, "pt-BR") for each in templates]
    assert found == ["values-pt-rBR/a.xml", "a_pt_BR.properties", "pt-BR.lproj"]


PROJECT = {
    "res/values/strings.xml": android("Open"),
    "res/values/colors.xml": '<resources><color name="a">#fff</color></resources>',
    "res/values-fr/strings.xml": android("Ouvrir"),
    "res/layout/main.xml": "<LinearLayout/>",
    "web/en.json": '{"a": "Close"}',
    "web/fr.json": '{"a": "Fermer"}',
    "web/package.json": '{"name": "app"}',
    "ios/en.lproj/a.strings": '"a" = "Save";',
    "java/Bundle.properties": "a=Print",
    "README.md": "Read me.",
}


def test_a_folder_in_place_gains_each_platforms_files(tmp_path):
    for name, content in PROJECT.items():
        write(tmp_path / name, content)
    assert sorted(fill(tmp_path, tmp_path).sent) == ["Close", "Open", "Print", "Save"]
    new = {name for name in snapshot(tmp_path) if not name.endswith(".drafts")} - PROJECT.keys()
    assert new == {
        "res/values-de/strings.xml",
        "web/de.json",
        "ios/de.lproj/a.strings",
        "java/Bundle_de.properties",
    }
    assert fill(tmp_path, tmp_path).report.unchanged == 4
    pairs = gather((), [(tmp_path, tmp_path)], "en", "fr").pairs
    assert sorted(each[:2] for each in pairs) == [("Close", "Fermer"), ("Open", "Ouvrir")]


def test_two_folders_are_paired_by_name_and_key(tmp_path):
    sentence = "This was never translated."
    write(tmp_path / "en/user_id.json", f'{{"a": "Open", "b": "Close", "c": "New", "d": "{sentence}"}}')
    write(tmp_path / "de/user_id.json", f'{{"b": "Schließen", "a": "Öffnen", "d": "{sentence}"}}')
    write(tmp_path / "en/app.en.yml", "en:\n  a: Save\n")
    write(tmp_path / "de/app.de.yml", "de:\n  a: Sichern\n")
    write(tmp_path / "en/broken.arb", "{")
    found = gather((), [(tmp_path / "en", tmp_path / "de")], "en", "de")
    assert {each.source: each.target for each in found.pairs} == {
        "Open": "Öffnen",
        "Close": "Schließen",
        "Save": "Sichern",
    }
    assert found.skipped == {"untranslated": 2}
    done = fill(tmp_path / "en", tmp_path / "de")
    assert done.sent == ["New"] and done.report.broken == 1 and "broken.arb, line 1" in done.complaints[0]


def test_files_in_the_wrong_order_or_role_are_refused(tmp_path):
    english = write(tmp_path / "values/a.xml", android("Open"))
    german = write(tmp_path / "values-de/a.xml", android("Öffnen"))
    with pytest.raises(FileError, match="check their order"):
        gather((), [(german, english)], "en", "de")
    with pytest.raises(FileError, match="with --parallel"):
        gather([german], (), "en", "de")
    with pytest.raises(FileError, match="different formats"):
        gather((), [(english, write(tmp_path / "de.json", "{}"))], "en", "de")


@pytest.mark.parametrize("two_step", [False, True])
def test_training_never_reads_a_string_file_as_lines(tmp_path, two_step):
    english = write(tmp_path / "a.properties", "# Menus\nopen=Open the file\nclose=Close the file\n")
    german = write(tmp_path / "a_de.properties", "open=Die Datei öffnen\n".encode("latin-1"))
    learn = partial(train, tmp_path / "domain", "en", "de", parallel=[(english, german)], two_step=two_step)
    with pytest.raises(FileError, match="Java properties, where plain text is expected"):
        learn(monolingual=[german])
    assert learn().pairs == 1


def test_a_test_set_has_the_reviewed_entries(tmp_path):
    po = write(tmp_path / "a.po", 'msgid "Open"\nmsgstr "Öffnen"\n\n#, fuzzy\nmsgid "New"\nmsgstr "Alt"\n')
    source = write(tmp_path / "en.json", '{"new": "New", "open": "Open"}')
    fill(source, out := write(tmp_path / "de.json", '{"open": "Öffnen"}'))
    for files in ((po, [po]), (source, [out])):
        found = Sentences.read(*files, ("en", "de"))
        assert (found.sources, found.references) == (["Open"], [["Öffnen"]])


@pytest.mark.parametrize("language", ["fr", "es", "it", "pt", "pt_BR", "lv", "ga", "he", "ru", "pl", "ro"])
def test_plural_forms_are_those_of_msginit(tmp_path, language):
    template = write(tmp_path / "a.pot", 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n')
    made = output_of("msginit", "--no-translator", "--no-wrap", "-l", language, "-i", template, "-o", "-")
    rules = (re.search(r"nplurals=(\d); plural=([^;]+)", each) for each in (made, usual_rule(language)))
    theirs, ours = ((rule[1], list(map(gettext.c2py(rule[2]), range(300)))) for rule in rules)
    assert ours == theirs
