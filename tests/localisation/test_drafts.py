"""Whose a text is: the record of drafts, renewing, approving, checking and learning."""

import json
import re
from functools import partial

import pytest

from latticemt import DomainError, FileError, approve, check_catalogues
from latticemt.formats import opening
from latticemt.formats.memories.reading import gather
from support.filling import fill, snapshot, write


class App:
    def __init__(self, folder):
        self.source, self.out = folder / "en.json", folder / "de.json"
        self.record = folder / ".de.json.drafts"
        self.fill = partial(fill, self.source, self.out)
        self.say(self.source, open="Open", close="Close", save="Save %s")
        self.say(self.out, open="Öffnen")

    def say(self, path, **texts):
        merged = (json.loads(path.read_text()) if path.exists() else {}) | texts
        write(path, json.dumps({key: each for key, each in merged.items() if each is not None}, indent=2))

    def texts(self):
        return json.loads(self.out.read_text())

    def learnt(self):
        return {each.source: each.target for each in gather((), [(self.source, self.out)], "en", "de").pairs}

    def check(self):
        return check_catalogues(self.source, self.out)


@pytest.fixture
def app(tmp_path):
    (app := App(tmp_path)).fill()
    return app


def test_a_second_run_changes_nothing(app, tmp_path):
    assert app.texts() == {"open": "Öffnen", "close": "XClose", "save": "XSave %s"}
    header, *lines = map(json.loads, app.record.read_text().splitlines())
    assert header["format"] == 1 and [each["key"] for each in lines] == ["close", "save"]
    before = snapshot(tmp_path)
    assert app.fill().sent == [] and snapshot(tmp_path) == before


def test_a_draft_is_learnt_once_it_is_edited_or_approved(app):
    assert app.learnt() == {"Open": "Öffnen"}
    app.say(app.out, close="Schließen")
    assert app.learnt() == {"Open": "Öffnen", "Close": "Schließen"}
    assert approve(app.out, ["save"]) == 1 and app.learnt()["Save %s"] == "XSave %s"
    assert app.fill(renew=True).sent == []


def test_renewing_leaves_a_persons_text(app):
    app.say(app.out, close="Schließen")
    app.fill(mark="Y", renew=True)
    assert app.texts() == {"open": "Öffnen", "close": "Schließen", "save": "YSave %s"}


def test_a_changed_source_is_filled_anew_but_not_over_a_persons_text(app):
    app.say(app.out, close="Schließen")
    app.fill()
    app.say(app.source, open="Open it", close="Close it", save="Keep %s")
    assert len(app.check().missing) == 1
    done = app.fill()
    assert app.texts() == {"open": "Öffnen", "close": "Schließen", "save": "XKeep %s"}
    assert "the source of 'close' has changed" in done.complaints[0] and "Close it" not in app.learnt()
    approve(app.out, ["close"])
    assert app.fill().complaints == [] and app.learnt()["Close it"] == "Schließen"


def test_a_stored_translation_is_no_draft_but_follows_its_source(app):
    app.say(app.source, new="New")
    assert app.fill(stored=["New"]).report.from_memory == 1
    assert "New" in app.learnt() and "New" not in app.fill(renew=True).sent
    app.say(app.source, new="Newer")
    assert app.fill().sent == ["Newer"]


def test_a_draft_that_cannot_be_renewed_stays_a_draft(app):
    assert app.fill(mark="Y", renew=True, failing=["Close"]).report.failed == 1
    assert app.texts()["close"] == "XClose" and app.learnt() == {"Open": "Öffnen"}


def test_a_draft_stays_one_when_its_key_is_renamed_or_returns(app):
    app.say(app.source, close=None, shut="Close", save=None)
    app.say(app.out, close=None, shut="XClose")
    app.fill()
    app.say(app.source, save="Save %s")
    assert app.learnt() == {"Open": "Öffnen"}


def test_a_copy_that_holds_a_place_in_an_array_is_tried_again(app):
    app.say(app.source, days=["Monday", "Tuesday"])
    app.fill(failing=["Monday"])
    assert app.texts()["days"] == ["Monday", "XTuesday"] and len(app.check().missing) == 1
    approve(app.out)
    assert "Monday" not in app.learnt() and app.fill().sent == ["Monday"]


def test_a_run_that_dies_between_the_two_files_loses_no_draft(app, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(opening, "write_file", die)
        app.fill(mark="Y", renew=True)
    assert app.texts()["close"] == "XClose" and app.learnt() == {"Open": "Öffnen"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<<<<<<< HEAD", "line 4: .*conflict markers"),
        ('{"key": 1, "state": "draft", "source": "", "text": ""}', "line 4"),
        ("[" * 100_000, "line 4"),
        ('{"format": 2}', "format 2; upgrade"),
    ],
    ids=range(4),
)
def test_a_damaged_record_is_refused(app, line, message):
    app.record.write_text(app.record.read_text() + line)
    for work in (app.fill, app.learnt):
        with pytest.raises(FileError, match=message):
            work()


def test_checking_writes_nothing(app, tmp_path):
    assert app.check().passed
    app.say(app.source, new="New")
    app.say(app.out, save="Sichern %d", open="<b>Öffnen</b>")
    before, findings = snapshot(tmp_path), app.check()
    assert not findings.passed and snapshot(tmp_path) == before
    assert [len(findings.missing), len(findings.broken)] == [1, 1]
    assert "en.json, line 5" in findings.missing[0] and "de.json, line 4" in findings.broken[0]


def test_approving_an_unknown_key_changes_nothing(app, tmp_path):
    before = snapshot(tmp_path)
    with pytest.raises(FileError, match="no draft called 'shut'"):
        approve(app.out, ["close", "shut"])
    assert snapshot(tmp_path) == before


def plurals(**forms):
    items = "".join(f'<item quantity="{name}">{text}</item>' for name, text in forms.items())
    return f'<resources><plurals name="n">{items}</plurals></resources>'


def forms_of(path):
    return dict(re.findall(r'quantity="(\w+)">(.*?)<', path.read_text()))


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", {"one": "XA file", "other": "X%d files"}),
        ("ja", {"other": "X%d files"}),
        ("ru", {"one": "X%d file"} | dict.fromkeys(("few", "many", "other"), "X%d files")),
    ],
)
def test_plurals_get_the_targets_categories(tmp_path, language, forms):
    source = write(tmp_path / "values/s.xml", plurals(zero="No file", one="A file", other="%d files"))
    fill(source, out := tmp_path / f"values-{language}/s.xml", language)
    assert forms_of(out) == forms


def test_only_the_machines_forms_of_a_plural_are_renewed(tmp_path):
    source = write(tmp_path / "values/s.xml", plurals(one="%d file", other="%d files"))
    out = write(tmp_path / "values-fr/s.xml", plurals(one="%d fichier", other="%d fichiers"))
    fill(source, out, "fr")
    fill(source, out, "fr", mark="Y", renew=True)
    assert forms_of(out) == {"one": "%d fichier", "many": "Y%d files", "other": "%d fichiers"}


QT = """<TS version="2.1" language="de"><context><name>A</name>
<message><source>Open</source><translation type="unfinished"/></message>
<message><source>Close</source><translation type="unfinished"/></message>
<message><source>Save</source><translation type="unfinished">Sichern?</translation></message>
</context></TS>"""
PO = 'msgid "Open"\nmsgstr ""\n\nmsgid "Close"\nmsgstr ""\n\n#, fuzzy\nmsgid "Save"\nmsgstr "Sichern?"\n'
XLIFF = """<xliff version="1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="1"><source>Open</source></trans-unit><trans-unit id="2"><source>Close</source></trans-unit>
<trans-unit id="3"><source>Save</source><target state="needs-review-translation">Sichern?</target>
</trans-unit></body></file></xliff>"""


@pytest.mark.parametrize(("name", "text"), [("a.ts", QT), ("a.po", PO), ("a.xlf", XLIFF)], ids=range(3))
def test_bilingual_files_are_renewed_in_place(tmp_path, name, text):
    fill(path := write(tmp_path / name, text), path)
    with pytest.raises(DomainError, match="3 fuzzy or needing review"):
        gather([path], (), "en", "de")
    path.write_text(path.read_text().replace("XClose", "Schließen"))
    for mark in "YZ":
        assert fill(path, path, mark=mark, renew=True).sent == ["Open"]
    assert all(each in path.read_text() for each in ("ZOpen", "Schließen", "Sichern?"))
    with pytest.raises(FileError, match="marks its own drafts"):
        approve(path)


def test_a_draft_that_is_finished_in_its_editor_is_a_persons(tmp_path):
    fill(path := write(tmp_path / "a.ts", QT), path)
    path.write_text(path.read_text().replace(' type="unfinished">XOpen', ">XOpen"))
    assert [each.target for each in gather([path], (), "en", "de").pairs] == ["XOpen"]
    assert fill(path, path, renew=True).sent == ["Close"]


def test_a_string_catalog_keeps_each_languages_drafts(tmp_path):
    catalog = {"sourceLanguage": "en", "strings": {"Open": {}}, "version": "1.0"}
    path = write(tmp_path / "a.xcstrings", json.dumps(catalog, indent=2))
    for language in ("de", "fr"):
        fill(path, path, language)
    assert [fill(path, path, each, renew=True).sent for each in ("de", "fr")] == [["Open"]] * 2


def test_a_documents_drafts_follow_their_paragraphs(tmp_path):
    source, out = write(tmp_path / "a.md", "One.\n\nTwo.\n\nThree.\n"), tmp_path / "a.de.md"
    fill(source, out, failing=["Three."])
    out.write_text(out.read_text().replace("XOne.", "Eins."))
    source.write_text("Zero.\n\nOne.\n\nTwo again.\n\nThree.\n")
    assert fill(source, out).sent == ["Zero.", "Two again.", "Three."]
    assert out.read_text() == "XZero.\n\nEins.\n\nXTwo again.\n\nXThree.\n"
    assert [each.target for each in gather((), [(source, out)], "en", "de").pairs] == ["Eins."]
    before = snapshot(tmp_path)
    assert fill(source, out).sent == [] and snapshot(tmp_path) == before
    assert approve(out) == 3 and len(gather((), [(source, out)], "en", "de").pairs) == 4
    assert fill(source, out, renew=True).sent == []


def test_approving_a_document_settles_a_text_whose_source_changed(tmp_path):
    source, out = write(tmp_path / "a.md", "One.\n\nTwo.\n"), tmp_path / "a.de.md"
    fill(source, out)
    out.write_text("Eins.\n\nZwei.\n")
    fill(source, out)
    source.write_text("One.\n\nTwo!\n")
    assert len(fill(source, out).complaints) == len(gather((), [(source, out)], "en", "de").pairs) == 1
    assert approve(out) == 1
    assert fill(source, out).complaints == [] and len(gather((), [(source, out)], "en", "de").pairs) == 2
