"""Filling PO and POT files, and folders. The stand-in for a translator puts `X` before each text."""

import gzip
import re
from types import SimpleNamespace

import polib
import pytest

from latticemt import FileError, Hypothesis, Item, Result
from latticemt.formats.paths import is_catalogue
from latticemt.localisation.pretranslating import Report, open_catalogues
from support.servers import output_of

HEADER = r"""# Notes app.
msgid ""
msgstr ""
"Project-Id-Version: notes 1\n"
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"
"""
BODY = r"""
#. A menu item
#: main.c:1   main.c:2
msgctxt "menu"
msgid "Open"
msgstr ""

#no space
msgid "Oddly "
"wrapped"
msgstr "Seltsam "
    "umbrochen"

#, c-format
msgid "%d note"
msgid_plural "%d notes"
msgstr[0] ""
msgstr[1] ""

#, fuzzy
msgid "Close"
msgstr "Nah"

#~ msgid "Gone"
#~ msgstr ""
"""
FILLED = (
    BODY.replace(
        'msgctxt "menu"\nmsgid "Open"\nmsgstr ""', '#, fuzzy\nmsgctxt "menu"\nmsgid "Open"\nmsgstr "XOpen"'
    )
    .replace("#, c-format", "#, fuzzy, c-format")
    .replace('[0] ""', '[0] "X%d note"')
    .replace('[1] ""', '[1] "X%d notes"')
)
TEMPLATE = r"""#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: PACKAGE VERSION\n"
"PO-Revision-Date: YEAR-MO-DA HO:MI+ZONE\n"
"Last-Translator: FULL NAME <EMAIL@ADDRESS>\n"
"Language-Team: LANGUAGE <LL@li.org>\n"
"Language: \n"
"MIME-Version: 1.0\n"
"Content-Type: text/plain; charset=CHARSET\n"
"Content-Transfer-Encoding: 8bit\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"
"""
PLURALS = [
    ("c-format", "%d note", "%d notes"),
    ("c-format", "One tag", "%d tags"),
    ("c-format", "One in %s", "%d in %s"),
    ("python-format", "One book", "%d books"),
    ("python-format", "A page of %(name)s", "%(count)d pages of %(name)s"),
]


def entry(source, target=""):
    return f'\nmsgid "{source}"\nmsgstr "{target}"\n'


def answer(text, origin="model", error=None, broken_terms=(), warnings=()):
    return Result([Hypothesis(text)], origin, error=error, broken_terms=broken_terms, warnings=warnings)


def fill(source, out=None, language="de", answers=None):
    calls, complaints = [], []

    def translate(messages):
        calls.append(list(messages))
        return ((answers or {}).get(each.source) or answer("X" + each.source) for each in calls[-1])

    report = open_catalogues(source, out or source).fill(translate, "en", language, complaints.append)
    return SimpleNamespace(report=report, calls=calls, complaints=complaints)


@pytest.fixture
def file(tmp_path):
    def file(content, name="app.po"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


def check(path):
    output_of("msgfmt", "-c", "--use-fuzzy", "-o", path.with_suffix(".mo"), path)


def texts(path):
    return {each.msgid: each.msgstr for each in polib.pofile(str(path)) if not each.obsolete}


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip, lambda text: text + "#.\n\n"],
)
def test_only_the_filled_entries_change_and_a_second_run_changes_nothing(file, saved):
    path = file(saved(HEADER + BODY))
    done = fill(path)
    assert path.read_bytes() == saved(HEADER + FILLED).encode()
    assert done.calls == [
        [Item("Open", None, "menu"), Item("%d note", None, "", 0), Item("%d notes", None, "", 1)]
    ]
    assert done.report == Report(by_machine=2, already_translated=2, written=1)
    before, again = path.stat(), fill(path)
    assert (again.calls, again.report) == ([], Report(already_translated=4, unchanged=1))
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize(
    ("language", "name", "singulars"),
    [
        ("de", "de", ["10", "10", "00", "00", "10"]),
        ("ja", "ja", ["0"] * 5),
        ("ru", "ru", ["100", *["000"] * 4]),
        ("sr-Latn", "sr@latin", ["100", *["000"] * 4]),
        ("ar", "ar", ["010000", "010000", "000000", "000000", "010000"]),
        ("pt-BR", "pt_BR", ["10", *["00"] * 4]),
    ],
)
def test_a_template_gets_its_header_and_every_plural_form(file, language, name, singulars):
    entries = (
        f'\n#, {flag}\nmsgid "{one}"\nmsgid_plural "{more}"\nmsgstr[0] ""\nmsgstr[1] ""\n'
        for flag, one, more in PLURALS
    )
    path = file(TEMPLATE + "".join(entries) + entry("Café"), "app.pot")
    fill(path, language=language)
    check(out := path.with_suffix(".po"))
    *filled, _ = catalogue = polib.pofile(str(out))
    assert catalogue.metadata["Language"] == name and texts(out)["Café"] == "XCafé"
    found = [
        "".join(str(int(text == "X" + each.msgid)) for text in each.msgstr_plural.values()) for each in filled
    ]
    assert found == singulars
    assert fill(path, language=language).report == Report(already_translated=6, unchanged=1)


def test_a_file_without_a_header_gets_one(file):
    fill(path := file(BODY.lstrip()))
    check(path)
    assert path.read_text().endswith(FILLED) and '"Language: de\\n"' in path.read_text()


def test_only_the_missing_forms_of_an_entry_are_filled(file):
    fill(path := file(HEADER + BODY.replace('[0] ""', '[0] "%d Notiz"')))
    assert path.read_text() == HEADER + FILLED.replace('"X%d note"', '"%d Notiz"')


def test_a_memory_match_needs_review_only_if_it_is_in_doubt(file):
    path = file(HEADER.replace("de", "ru").replace("Plural-Forms", "X") + BODY + entry("Save"))
    answers = {source: answer(source + "!", "memory") for source in ("Open", "%d note", "%d notes")}
    done = fill(path, None, "ru", answers | {"Save": answer("Sichern", "memory", broken_terms=["save"])})
    found = {each.msgid: each for each in polib.pofile(output_of("msgcat", path))}
    assert [found[each].fuzzy for each in ("Open", "%d note", "Save")] == [False, True, True]
    assert found["Save"].tcomment == "latticemt: the translation does not follow the glossary for: save"
    assert (done.report.from_memory, done.report.by_machine, done.report.with_warnings) == (3, 0, 0)


def comments(path):
    """Each entry's comment and whether it is fuzzy, as gettext reads them."""
    check(path)
    entries = polib.pofile(output_of("msgcat", "-t", "UTF-8", path))
    return {each.msgid: (each.tcomment.strip(), each.fuzzy) for each in entries}


def test_each_warning_is_a_comment_once_and_asks_for_review(file):
    warned = {"Open": ["a", "b"], "%d note": ["c"], "%d notes": ["c", "d"]}
    answers = {source: answer(source, "memory", warnings=each) for source, each in warned.items()}
    done = fill(path := file(HEADER + BODY + entry("Save")), answers=answers)
    found = comments(path)
    assert found["Open"] == ("latticemt: a\nlatticemt: b", True) and found["Save"] == ("", True)
    assert (
        found["%d note"][0].endswith("latticemt: c\nlatticemt: d") and found["%d note"][0].count(": c") == 1
    )
    assert done.report.with_warnings == 2 and done.complaints == []


@pytest.mark.parametrize(
    ("warning", "comment"),
    [
        ('a\nmsgid "b"\r\nmsgstr "c"', 'a msgid "b" msgstr "c"'),
        ("a\0\x04\x1b\x7f\x85\u2028\ud800b", "a b"),
        ("ends in \\", "ends in \\"),
        ("é „", "é ?"),
    ],
)
def test_a_warning_stays_a_comment(file, warning, comment):
    path = file(HEADER.replace("UTF-8", "ISO-8859-1") + entry("Save"))
    fill(path, answers={"Save": answer("Sichern", warnings=[warning])})
    assert comments(path) == {"Save": (f"latticemt: {comment}", True)}


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("warnings", [[], ["old"], ["new"]])
def test_filling_again_replaces_our_comments_alone(file, merged, warnings):
    path = file(HEADER + "\n# latticemt: old\n# Mine" + entry("Save"))
    source = file(HEADER + entry("Save"), "app.pot") if merged else path
    fill(source, path, answers={"Save": answer("Sichern", warnings=warnings)})
    assert comments(path)["Save"][0].splitlines() == ["Mine", *(f"latticemt: {each}" for each in warnings)]


def test_in_a_merge_our_comments_follow_their_translation(file):
    def draft(source, name):
        return f"\n# latticemt: {name}\n#, fuzzy" + entry(source, name)

    source = file(HEADER + draft("A", "source") + entry("B", "reviewed") + draft("C", "source"))
    out = file(HEADER + draft("A", "out") + draft("B", "out") + entry("C", "reviewed"), "out.po")
    fill(source, out)
    assert comments(out) == {"A": ("latticemt: out", True), "B": ("", False), "C": ("", False)}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (answer("", error=ValueError("too long")), "too long"),
        (answer(" "), "is empty"),
        (answer("%d\n"), "line breaks"),
        (answer("%d\0"), "control character"),
        (answer("%d →"), "ISO8859-1 cannot hold '→'; convert the file"),
    ],
)
def test_a_failed_entry_stays_empty(file, bad, message):
    header = HEADER.replace("UTF-8", "ISO-8859-1")
    path = file((header + BODY).encode("latin-1"))
    done = fill(path, answers={"%d notes": bad, "Open": answer("Öffnen")})
    assert len(done.complaints) == 1 and re.match(f"{path}, line 22: .*{message}", done.complaints[0])
    assert path.read_text("latin-1").endswith('"Öffnen"\n\n' + BODY[BODY.index("#no space") :])
    assert (done.report.failed, done.report.by_machine) == (1, 1)


def test_text_stays_text_and_is_wrapped(file):
    long = 'Say "no" to C:\\new\tand \u2028 so on, ' * 6 + "\nbell\a"
    path = file(HEADER + entry(r"\a\033[1m\303\274\\n") + entry("Long"))
    done = fill(path, answers={"Long": answer(long)})
    assert done.calls[0][0].source == "\a\x1b[1mü\\n"
    check(path)
    assert polib.mofile(str(path.with_suffix(".mo"))).find("Long").msgstr == long
    assert max(map(len, path.read_text().split("\n"))) <= 79


def test_translations_in_the_output_are_kept(file):
    source = file(
        TEMPLATE + entry("New") + "\n#: b.c:2" + entry("Kept") + entry("Draft") + entry("Back"), "app.pot"
    )
    old = "\n# Checked\n#: a.c:1" + entry("Kept", "Behalten") + "\n#, fuzzy" + entry("Draft", "Entwurf")
    old += entry("Gone", "Weg") + entry("Unused") + '\n#~ msgid "Back"\n#~ msgstr "Zurück"\n'
    out = file((HEADER + old).replace("\n", "\r\n"), "de.po")
    assert fill(source, out).calls == [[Item("New")]]
    check(out)
    expected = "\n#, fuzzy" + entry("New", "XNew") + "\n# Checked\n#: b.c:2" + entry("Kept", "Behalten")
    expected += "\n#, fuzzy" + entry("Draft", "Entwurf") + entry("Back", "Zurück")
    expected += '\n#~ msgid "Gone"\n#~ msgstr "Weg"\n'
    assert out.read_bytes().decode() == (HEADER + expected).replace("\n", "\r\n")
    assert fill(source, out).report.unchanged == 1


def test_a_reviewed_translation_in_the_source_replaces_a_draft(file):
    out = file(HEADER + "\n#, fuzzy" + entry("Open", "Offen"), "out.po")
    fill(file(HEADER + entry("Open", "Öffnen")), out)
    assert out.read_text() == HEADER + entry("Open", "Öffnen")


def test_a_folder(file, tmp_path):
    file(TEMPLATE + entry("Open") + entry("One"), "in/a.pot")
    file(gzip.compress((HEADER + entry("Open") + entry("Two")).encode()), "in/deep/b.po.gz")
    file(HEADER.replace("de", "fr") + entry("Open"), "in/c.po")
    file(entry("Open"), "in/it.po")
    file(HEADER + '\nmsgid "Open\n', "in/d.po")
    out = tmp_path / "in/out"
    done = fill(tmp_path / "in", out)
    assert done.calls == [[Item("Open"), Item("One"), Item("Two")]]
    assert done.report == Report(by_machine=4, written=2, skipped=2, broken=1)
    assert "d.po, line 9" in done.complaints[0] and "c.po translates into fr, not de" in done.complaints[1]
    assert texts(out / "a.po") == {"Open": "XOpen", "One": "XOne"}
    assert b"XTwo" in gzip.decompress((out / "deep/b.po.gz").read_bytes())
    assert fill(tmp_path / "in", out).report == Report(already_translated=4, unchanged=2, skipped=2, broken=1)


def test_an_interrupted_run_leaves_whole_files(file, tmp_path):
    first, second = file(HEADER + entry("One"), "a.po"), file(HEADER + entry("Two") + entry("Three"), "b.po")

    def translate(messages):
        yield from (answer("Eins"), answer("Zwei"))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_catalogues(tmp_path, tmp_path).fill(translate, "en", "de", pytest.fail)
    assert texts(first) == {"One": "Eins"} and texts(second) == {"Two": "", "Three": ""}
    assert sorted(tmp_path.iterdir()) == [tmp_path / ".a.po.drafts", first, second]


def test_a_file_that_is_edited_meanwhile_is_left_alone(file):
    catalogues, complaints = open_catalogues(path := file(HEADER + entry("One")), path), []
    file(HEADER + entry("One", "Eins"))
    assert catalogues.fill(lambda _: [answer("1")], "en", "de", complaints.append).broken == 1
    assert texts(path) == {"One": "Eins"} and "changed meanwhile" in complaints[0]


def test_links_and_permissions_stay(file, tmp_path):
    (real := file(HEADER + entry("One"))).chmod(0o640)
    (link := tmp_path / "link.po").symlink_to(real)
    fill(link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640 and texts(real) == {"One": "XOne"}


@pytest.mark.parametrize(
    ("own", "wanted", "fits"),
    [("de_CH", "de", True), ("fr", "de", False), ("pt_BR", "pt-PT", False), ("zh_TW", "zh", False)],
)
def test_languages(file, own, wanted, fits):
    catalogues = open_catalogues(path := file(HEADER.replace(": de", f": {own}") + entry("One")), path)
    assert (catalogues.source_lang, catalogues.target_lang) == ("", own.replace("_", "-"))
    sent = []

    def translate(items):
        sent.extend(items)
        return [Result([Hypothesis("Eins")]) for _ in items]

    if fits:
        catalogues.fill(translate, "en", wanted, pytest.fail)
        assert sent == [Item("One")]
    else:
        with pytest.raises(FileError, match=f"translates into {own}, not {wanted}"):
            catalogues.fill(translate, "en", wanted, pytest.fail)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + entry('a"b'), "line 9: .*quotation mark"),
        (HEADER + '\nmsgid "a\nmsgstr ""\n', "line 9: .*quotation mark"),
        (HEADER + entry(r"\q"), "line 9: .*backslash"),
        (HEADER + '\nmsgid "a"\n' + entry("b"), "line 11: .*msgid stands where msgstr should"),
        (HEADER + '\nmsgid "a"\n', "line 9: .*no msgstr"),
        (HEADER + "<<<<<<< HEAD\n", "line 8: .*no keyword"),
        ((HEADER + entry("ü")).encode("latin-1"), "line 9: the text is not UTF-8"),
        (HEADER.replace("n != 1", "exit(1)") + BODY, "line 2: the header's Plural-Forms"),
        (HEADER.replace("n != 1", "1 / n") + BODY, "Plural-Forms"),
        (HEADER.replace("n != 1", "n") + BODY, "Plural-Forms"),
        ("", "has no messages"),
    ],
)
def test_broken_files(file, text, message):
    with pytest.raises(FileError, match=message):
        open_catalogues(path := file(text), path)


def test_what_is_a_catalogue(file, tmp_path):
    paths = (
        tmp_path,
        "a.PO",
        "a.pot.gz",
        "a.sdlxliff",
        file("<xliff/>", "a.xml"),
        file("<a/>", "b.xml"),
        "a.en",
    )
    assert list(map(is_catalogue, paths)) == [True] * 5 + [False] * 2
