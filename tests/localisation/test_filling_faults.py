"""Filling PO and XLIFF files with flags, limits, protected text, tools' statuses and old drafts."""

import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import polib
import pytest
from lxml import etree

from latticemt import FileError, Hypothesis, Result, Translator, train
from latticemt.formats.memories.reading import gather
from latticemt.localisation.pretranslating import check_catalogues, open_catalogues
from latticemt.text.codes import find_codes
from support.servers import output_of

FAULTS = Path(__file__).with_name("faults")
HEADER = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def fill(source, out=None, change=lambda text: "X" + text, language="de", renew=False, origin="model"):
    asked, complaints, out = [], [], out or source

    def translate(items):
        asked.extend(each.source for each in items)
        return [Result([Hypothesis(change(each.source))], origin) for each in items]

    report = open_catalogues(source, out).fill(translate, "en", language, complaints.append, renew)
    return SimpleNamespace(
        text=out.read_text(errors="replace"), asked=asked, report=report, complaints=complaints
    )


@pytest.fixture
def file(tmp_path):
    def file(name, text=None):
        (tmp_path / name).write_bytes((FAULTS / name).read_bytes() if text is None else text.encode())
        return tmp_path / name

    return file


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def entries(path):
    return [(each.msgstr, each.fuzzy) for each in polib.pofile(str(path))]


def units(path):
    found = etree.parse(path).iter("{*}trans-unit", "{*}unit")
    return {each.get("id"): each for each in found}


@pytest.mark.parametrize(
    ("flags", "marked"),
    [
        ("#, c-format, range: 1..6\n", "#, fuzzy, c-format, range: 1..6\n"),
        ('#, placeholders:"a b", max-length:90\n', '#, fuzzy, placeholders:"a b", max-length:90\n'),
        ("#= no-wrap\n", "#, fuzzy\n#= no-wrap\n"),
    ],
)
def test_other_flags_stay_as_they_are_written(file, flags, marked):
    path = file("a.po", f'{HEADER}{flags}msgid "a"\nmsgstr ""\n')
    assert fill(path).text == f'{HEADER}{marked}msgid "a"\nmsgstr "Xa"\n'
    assert fill(path, renew=True, origin="memory").text == f'{HEADER}{flags}msgid "a"\nmsgstr "Xa"\n'


def test_java_apostrophes_are_doubled(tmp_path):
    done = fill(FAULTS / "java-format.pot", out := tmp_path / "fr.po", lambda text: "L’" + text + " l'", "fr")
    assert '''"L’The installation of {0} failed. l''"''' in done.text and '''deleted. l'"''' in done.text
    output_of("msgfmt", "--check-format", "--use-fuzzy", "-o", tmp_path / "fr.mo", out)


@pytest.mark.parametrize(
    ("flag", "source", "answer", "written"),
    [
        ("java", "Can''t open ''{0}''", str, "Can''t open ''{0}''"),
        ("java", "Type '{' in {0}", lambda text: "l'" + text, "l''Type '{' in {0}"),
        ("java", "Open {0}", lambda _: "d''ouvrir {0}", "d''ouvrir {0}"),
        ("c", "Ten percent done", lambda _: "10 % fertig", "10 %% fertig"),
    ],
)
def test_format_strings(file, flag, source, answer, written):
    fill(path := file("a.po", f'{HEADER}#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n'), change=answer)
    assert entries(path) == [(written, True)]


def test_signs_that_the_charset_lacks_are_spelt_plainly(file):
    done = fill(path := file("latin1.po"), change=lambda _: "„Öl“ – «l’œuf»\u202f…")
    assert entries(path) == [('"Öl" - «l\'oeuf» ...', True)] and not done.complaints


def test_weblate_limits_the_length(file):
    text = fill(file("a.po", f'{HEADER}#, max-length:3\nmsgid "abc"\nmsgstr ""\n'), origin="memory").text
    assert "# latticemt: the translation has 4 characters, and the limit is 3\n#, fuzzy, max-length:3" in text


def test_a_match_from_another_context_awaits_review(file, tmp_path):
    train(tmp_path / "domain", "en", "de", corpora=[FAULTS / "context-train.po"])
    translator = Translator("none", domain=tmp_path / "domain")
    path = file("context-todo.po")
    path.write_text(path.read_text() + '\nmsgctxt "button"\nmsgid "Open"\nmsgstr ""\n')
    translator.translate_catalogues(path, path)
    assert entries(path) == [("Öffnen", True), ("Öffnen", False)]


def test_only_untouched_drafts_are_renewed(file):
    fill(path := file("loop.po"))
    edit(path, '#, fuzzy\nmsgid "The shed is locked."', 'msgid "The shed is locked."')
    edit(path, "XThe shed is empty.", "Der Schuppen ist leer.")
    path.write_text(path.read_text() + '\n#, fuzzy\nmsgid "Mine"\nmsgstr "Meins"\n')
    assert fill(path).asked == []
    assert fill(path, change=lambda _: "", renew=True).report.failed == 1
    assert fill(path, change=lambda _: "Neu…", renew=True).asked == ["Open the shed."]
    kept = [("XThe shed is locked.", False), ("Der Schuppen ist leer.", True)]
    assert entries(path) == [*kept, ("Neu…", True), ("Meins", True)]
    fill(path, renew=True, origin="memory")
    assert entries(path)[2] == ("XOpen the shed.", False)


def test_a_plural_form_of_a_person_is_not_renewed(file):
    path = file("a.po", HEADER + 'msgid "a"\nmsgid_plural "as"\nmsgstr[0] "Meins"\nmsgstr[1] ""\n')
    fill(path)
    assert '[0] "Meins"' in fill(path, renew=True).text


@pytest.mark.parametrize(
    "name", ["icu.xlf", "protected-span.xlf", "trados-status.sdlxliff", "memoq-status.mqxliff"]
)
@pytest.mark.parametrize("out", ["", "out.xlf"])
def test_xliff_drafts_are_renewed(file, tmp_path, name, out):
    paths = file(name), tmp_path / (out or name)
    first = fill(*paths, lambda text: "Alt " + text)
    assert first.asked and not first.complaints and fill(*paths).asked == []
    again = fill(*paths, lambda text: "Neu " + text, renew=True)
    assert again.asked == first.asked and again.text == first.text.replace("Alt ", "Neu ")
    edit(paths[1], "Neu ", "Meins ")
    assert fill(*paths, renew=True).asked == []


@pytest.mark.parametrize(
    ("name", "draft", "match"),
    [
        ("trados-status.sdlxliff", 'id="4" conf="Draft" origin="mt"', 'id="4" conf="Translated" origin="tm"'),
        ("memoq-status.mqxliff", 'id="4" mq:status="MachineTranslated"', 'id="4" mq:status="PreTranslated"'),
    ],
)
def test_a_tool_sees_its_own_status(file, name, draft, match):
    done = fill(path := file(name))
    assert len(done.asked) == 1 and draft in done.text and len(gather([path], [], "en", "de").pairs) == 1
    assert match in fill(path, renew=True, origin="memory").text


def test_a_code_in_a_tag_that_is_text_and_a_text_that_is_too_long(file):
    done = fill(path := file("icu.xlf"), origin="memory")
    assert done.asked[5] == 'See <a href="{x_PH}">the guide</a>.'
    assert [each.partner for each in find_codes(done.asked[5])] == [1, 0]
    assert '>XSee &lt;a href="<x id="PH" equiv-text="url"/>"&gt;the guide&lt;/a&gt;.</target>' in done.text
    waiting = [
        name for name, each in units(path).items() if each.find("{*}target").get("state") != "translated"
    ]
    assert waiting == ["5"]
    assert units(path)["5"].findtext("{*}note") == "the translation has 14 characters, and the limit is 12"


@pytest.mark.parametrize(
    ("limit", "note"),
    [
        ('maxwidth="3" size-unit="char"', None),
        ('maxwidth="2"', "3 characters, and the limit is 2"),
        ('maxwidth="2" size-unit="pixel"', None),
        ('maxbytes="3"', "4 bytes, and the limit is 3"),
        (
            'xmlns:s="urn:oasis:names:tc:xliff:sizerestriction:2.0" s:sizeRestriction="1,2"',
            "3 characters, and the limit is 2",
        ),
        ('xmlns:mq="MQXliff" mq:maxlengthchars="-1"', None),
    ],
)
def test_limits(file, limit, note):
    unit = '<trans-unit id="1"><source>ä<g id="1">b</g></source></trans-unit>'
    fill(path := file("a.xlf", f"<xliff><file><group {limit}>{unit}</group></file></xliff>"))
    assert units(path)["1"].findtext("note") == (note and f"the translation has {note}")


def test_a_protected_stretch(file):
    done = fill(file("protected-span.xlf"), change=lambda text: text.replace("e", "é"))
    assert done.asked[0] == 'Do not touch <sm id="m1"/> in the evening.'
    assert (
        '<target>Do not touch <sm id="m1" translate="no"/>Green House<em startRef="m1"/> in thé' in done.text
    )


def test_a_protected_stretch_over_tags_and_segments(file):
    sources = ['a <sm id="m" translate="no"/>b<ph id="p"/> <pc id="1">c</pc>', "d", 'e<em startRef="m"/> f']
    body = "".join(f"<segment><source>{each}</source></segment>" for each in sources)
    done = fill(
        file("a.xlf", f'<xliff srcLang="en"><file><unit id="1">{body}</unit></file></xliff>'), change=str
    )
    assert done.asked == ['a <sm id="m"/><pc id="1"><sm id="m"/></pc>', '<sm id="m"/>', '<sm id="m"/> f']
    assert all(f"<target>{each}</target>" in done.text for each in sources)


@pytest.mark.parametrize("target", ["", '<target state="translated">Close the green door</target>'])
@pytest.mark.parametrize("out", ["", "de.xliff"])
def test_a_template_with_one_language_twice(file, tmp_path, target, out):
    edit(path := file("template-en-en.xliff"), "</source>", "</source>" + target)
    done = fill(path, tmp_path / (out or path.name))
    assert 'target-language="de"' in done.text and done.text.count("</target>") == 1
    assert ">XClose the green door</target>" in done.text
    assert fill(path, tmp_path / (out or path.name)).report.unchanged == 1


def test_a_file_of_the_source_language_is_not_filled_in_place(file, tmp_path):
    edit(path := file("template-en-en.xliff"), "</source>", "</source><target>Shut the door</target>")
    for each in (path, Path(shutil.copy(FAULTS / path.name, tmp_path / "en.xliff"))):
        with pytest.raises(FileError, match="translates into en, not de"):
            fill(each)


def test_an_output_that_is_a_copy_of_the_template(file, tmp_path):
    out = Path(shutil.copyfile(path := file("template-en-en.xliff"), tmp_path / "de.xliff"))
    assert 'target-language="de"' in fill(path, out).text
    with pytest.raises(FileError, match="translates into en, not de"):
        fill(path, tmp_path / "en.xliff")


def test_a_po_template_that_names_its_source_language(file, tmp_path):
    path = file("a.pot", HEADER.replace(": de", ": en_US") + 'msgid "a"\nmsgstr ""\n')
    assert "Language: de" in fill(path, tmp_path / "de.po").text


@pytest.mark.parametrize("name", ["icu.xlf", "java-format.pot"])
def test_check_finds_what_is_missing_or_broken(tmp_path, name):
    paths = FAULTS / name, tmp_path / name.replace(".pot", ".po"), "en", "de"
    assert check_catalogues(*paths).missing and not paths[1].exists()
    fill(*paths[:2])
    found = check_catalogues(*paths)
    assert not found.missing and not found.broken
    edit(
        paths[1],
        *(("XSown on {day", "XSown on {Tag") if name == "icu.xlf" else ("XThe user {0}", "XThe user {5}")),
    )
    line = next(
        at
        for at, each in enumerate(paths[1].read_text().split("\n"), 1)
        if "The user" in each or "Sown" in each
    )
    assert [f"line {line}:" in each for each in check_catalogues(*paths).broken] == [True]


@pytest.mark.parametrize(
    ("source", "out", "languages", "count"),
    [
        ("angular-xliff/messages.xlf", "new.xlf", "en de", 290),
        ("angular-xliff/messages.de_DE.xlf", "", "en de", 0),
        ("mqxliff/ChangeTracking_memoQ_1.mqxliff", "", "en ja", 0),
        ("sdlxliff/statuses.it-IT_en-US.sdlxliff", "", "it en", 6),
    ],
)
def test_real_files(data, tmp_path, source, out, languages, count):
    path = Path(shutil.copyfile(data / "formats/localisation" / source, tmp_path / Path(source).name))

    def run(renew):
        catalogues = open_catalogues(path, tmp_path / (out or path.name))
        return catalogues.fill(partial(map, answer), *languages.split(), pytest.fail, renew)

    def answer(item):
        return Result([Hypothesis("X" + item.source)])

    first, second = run(False), run(True)
    assert (first.by_machine, first.written) == (count, count > 0)
    assert (second.by_machine, second.written) == (count, 0)
