"""Memories and glossaries that could be misread: only confirmed text in the right columns is learnt."""

import gzip
from pathlib import Path

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt import DomainError, FileError, LanguageError, Term
from latticemt.domains.memory import remember
from latticemt.formats.glossaries.reading import read_glossary
from latticemt.formats.memories import damaged
from latticemt.formats.memories.reading import Pair, gather
from latticemt_client.files import read_lines
from support import memory
from support.workbooks import ods, xlsx, zipped

FAULTS = Path(__file__).with_name("faults")
UNREVIEWED = "fuzzy or needing review"
OPEN, GATE = ("Open the file.", "Öffnen Sie die Datei."), ("Open the gate.", "Öffnen Sie das Tor.")


def learnt(path, source="en", target="de"):
    gathered = gather([path], [], source, target)
    return [pair[:2] for pair in gathered.pairs], gathered.skipped


@pytest.fixture
def file(tmp_path):
    def file(data, name="file"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return file


def tmx(*units, encoding="UTF-8"):
    body = "\n".join(
        f'<tu{rest[0] if rest else ">"}<tuv xml:lang="en"><seg>{source}</seg></tuv>'
        f'<tuv xml:lang="de"><seg>{target}</seg></tuv></tu>'
        for source, target, *rest in units
    )
    return f'<?xml version="1.0" encoding="{encoding}"?><tmx><body>\n{body}</body></tmx>'


@pytest.mark.parametrize("name", ["trados-status.sdlxliff", "memoq-status.mqxliff"])
def test_only_confirmed_segments_are_learnt(name):
    assert learnt(FAULTS / name) == ([GATE], {UNREVIEWED: 2, "untranslated": 2})


def test_real_exports(data):
    folder = data / "formats/localisation"
    pairs, skipped = learnt(folder / "sdlxliff", "it", "en")
    assert pairs == [(f"Segmento {n}", f"Segment {n}") for n in (3, 5, 7)]
    assert (skipped[UNREVIEWED], skipped["untranslated"]) == (4, 8)
    with pytest.raises(DomainError, match="5 fuzzy or needing review"):
        learnt(folder / "mqxliff", "en", "ja")
    assert len(learnt(folder / "angular-xliff/messages.de_DE.xlf")[0]) == 290


@pytest.mark.parametrize(
    ("unit", "target", "is_learnt"),
    [
        ('mq:status="ManuallyConfirmed"', 'state="needs-review-translation"', True),
        ('mq:status="Reviewer1Confirmed"', "", True),
        ('mq:status="PreTranslated"', 'state="translated"', False),
        ('mq:status="PartiallyEdited"', "", False),
        ('m:confirmed="0"', "", False),
        ('m:confirmed="1"', "", True),
        ("", 'state="x-rejected"', False),
        ("", 'state="translated" state-qualifier="rejected-grammar"', False),
        ("", 'state-qualifier="mt-suggestion"', False),
        ("", 'state="translated" state-qualifier="mt-suggestion"', True),
    ],
)
def test_statuses(file, unit, target, is_learnt):
    text = (
        '<xliff xmlns:mq="MQXliff" xmlns:m="http://www.memsource.com/mxlf/2.0"><file>'
        "<trans-unit><source>a</source><target>A</target></trans-unit>"
        f"<trans-unit {unit}><source>b</source><target {target}>B</target></trans-unit></file></xliff>"
    )
    assert learnt(file(text))[0] == [("a", "A"), ("b", "B")][: 1 + is_learnt]


def test_trados_confirms_each_sentence_and_tracked_deletions_are_no_text(file):
    marks = '<mrk mtype="seg" mid="1_x0020_a">{}</mrk><mrk mtype="seg" mid="2">{}</mrk>'.format
    changed = (
        '<mrk mtype="x-sdl-deleted">Alt</mrk><mrk mtype="x-sdl-added">Neu</mrk>'
        '<mrk mtype="x-mq-tc" mq:tctype="del">weg</mrk>.'
    )
    text = (
        f'<xliff xmlns:mq="MQXliff"><file><trans-unit><source/>'
        f"<seg-source>{marks('New.', 'Two.')}</seg-source>"
        f'<target>{marks(changed, "Zwei.")}</target><seg-defs><seg id="1 a" conf="Translated"/><seg id="2"/>'
        "</seg-defs></trans-unit></file></xliff>"
    )
    assert learnt(file(text)) == ([("New.", "Neu.")], {UNREVIEWED: 1})


def test_unconfirmed_tmx_units(file):
    level = '><prop type="x-ConfirmationLevel">{}</prop>'.format
    units = [("a", "A", level("Translated")), ("b", "B", level("Draft")), ("c", "C", ' creationid="MT!">')]
    text = tmx(*units, ("d", "D", ' creationid="MT!" changeid="Ann">'))
    assert learnt(file(text)) == ([("a", "A"), ("d", "D")], {UNREVIEWED: 2})


def test_a_sticky_fuzzy_flag():
    with pytest.raises(DomainError, match=f"1 {UNREVIEWED}"):
        learnt(FAULTS / "sticky-flag.po")


def test_a_fuzzy_column():
    pairs, skipped = learnt(FAULTS / "weblate-export.csv")
    assert len(pairs) == 7 and OPEN not in pairs and skipped == {UNREVIEWED: 1}


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("Fuzzy", "", "x"),
        ("needs_review", "0", "1"),
        ("Approved", "TRUE", ""),
        ("Status", "Final", "Rejected"),
    ],
)
def test_status_columns(file, heading, good, bad):
    assert learnt(file(f"en,de,{heading}\na,A,{good}\nb,B,{bad}")) == ([("a", "A")], {UNREVIEWED: 1})


@pytest.mark.parametrize("name", ["source-column.csv", "id-columns.csv"])
def test_the_columns_with_the_two_languages(name):
    pairs, skipped = learnt(FAULTS / name)
    assert pairs[0] == OPEN and len(pairs) == 8 and not skipped


@pytest.mark.parametrize("name", ["manual.docx", "User guide.PDF", "src/main.c.in:12", "menu.file.open"])
@pytest.mark.parametrize("header", ["Source,German", "Source,Target"])
def test_file_names_are_no_sources(file, header, name):
    with pytest.raises(FileError, match="the column 'Source' holds names such as"):
        learnt(file(f"{header}\n{name},Datei öffnen\n{name},Ordner löschen"))
    pair = f"Open {name}", f"{name} öffnen"
    assert learnt(file(f"{header}\n{','.join(pair)}"))[0] == [pair]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("German translation,English", "T,S"),
        ("Benennung DE,Benennung EN", "T,S"),
        ("Begriff (de),Begriff (en)", "T,S"),
        ("text_de,text_en", "T,S"),
        ("DE-DE,EN-US", "T,S"),
        ("Target (German),Source (English)", "T,S"),
        ("SourceFile,SourceText,TargetId,TargetText", "x,S,x,T"),
        ("Source,Target,English,German", "x,x,S,T"),
        ("Source system,Source,Target audience,Target", "x,S,x,T"),
        ("en_id,en,de_id,de", "x,S,x,T"),
        ("ID,English,German comment,German reviewer,German", "x,S,x,x,T"),
        ("English,German (Switzerland),German (Germany),Czech", "S,x,T,x"),
        ("source_lang,target_lang,source,target", "en,de,S,T\nen,fr,x,x"),
        ("Source language,Target language", "S,T"),
    ],
)
def test_headings(file, header, row):
    assert learnt(file(f"{header}\n{row}"))[0] == [("S", "T")]


@pytest.mark.parametrize(
    ("first", "language"),
    [
        ("English,Englisch", "de"),
        ("No,Nein", "de"),
        ("Source,Quelle", "de"),
        ("Bad target,Cible en erreur", "fr"),
    ],
)
def test_a_first_pair_is_no_header(file, first, language):
    assert learnt(file(f"{first}\na,b"), "en", language)[0] == [tuple(first.split(",")), ("a", "b")]


@pytest.mark.parametrize(
    "header",
    [
        "English,Czech",
        "Englisch,Tschechisch",
        "English,Čeština",
        "Source,Czech",
        "Source (en),Target (cs)",
        "English text,Czech translation",
        "ID,English,Czech",
        "Our memory\nEnglish,Czech",
        "French,German",
    ],
)
@pytest.mark.parametrize("read", [learnt, read_glossary])
def test_a_table_in_other_languages(file, header, read):
    with pytest.raises(FileError, match=r"nothing from en to de|cannot tell which columns"):
        read(file(f"{header}\nYes,Ano"), "en", "de")


@pytest.mark.parametrize("header", ["", "source\ttarget\n"])
@pytest.mark.parametrize("read", [learnt, read_glossary])
def test_the_order_is_checked_beyond_the_first_rows(file, header, read):
    text = header + "OK\tOK\n" * 12 + "".join(f"{target}\t{source}\n" for source, target in memory.PAIRS)
    with pytest.raises(FileError, match="seem to be de and then en"):
        read(file(text), "en", "de")


def test_a_glossary_with_the_target_first():
    terms = read_glossary(FAULTS / "terms-german-first.csv", "en", "de")
    assert terms == [Term("invalid", "ungültig"), Term("key", "Schlüssel"), Term("directory", "Ordner")]


@pytest.mark.parametrize("languages", [("en", "de"), ("", "")])
@pytest.mark.parametrize(
    "names", [{}, {"termEntry": "entry", "langSet": "langGroup", "notRecommended": "obsolete"}]
)
def test_tbx_min(file, languages, names):
    text = (FAULTS / "tbx-min.tbx").read_text()
    for old, new in names.items():
        text = text.replace(old, new)
    assert read_glossary(file(text), *languages) == [Term("file", "Datei"), Term("file", "File", "forbidden")]


def test_utf_8_that_names_another_charset(file):
    catalogue = polib.pofile(str(FAULTS / "wrong-charset.po"))
    for path in (
        FAULTS / "wrong-charset.po",
        file(catalogue.to_binary()),
        file(tmx(OPEN, encoding="ISO-8859-1"), "b"),
    ):
        with pytest.raises(FileError, match="is UTF-8, but its header names the charset ISO-8859-1"):
            learnt(path)
    assert learnt(file(tmx(OPEN, encoding="ISO-8859-1").encode("latin-1")))[0] == [OPEN]


def test_a_control_character_costs_its_unit_alone():
    pairs, skipped = learnt(path := FAULTS / "control-character.tmx")
    assert pairs == [("Close the door.", "Schließen Sie die Tür.")]
    assert skipped == {f"with a control character that XML forbids (the first: {path}, line 4)": 1}


@pytest.mark.parametrize("bad", ["\x1b", "\0", "&#x1F;", "&#11;", "&#xb;", "\uffff", "<![CDATA[\x0c]]>"])
@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "UTF-16BE"])
@pytest.mark.parametrize("block", [7, 1 << 20])
def test_control_characters(file, monkeypatch, bad, encoding, block):
    monkeypatch.setattr(damaged, "_BLOCK", block)
    text = tmx(("a", "A" + bad), ("b&#9;&#228;&#x10B;", "Ü"), encoding=encoding)
    pairs, skipped = learnt(file(text.encode(encoding)))
    assert pairs == [("b\tä\u010b", "Ü")] and skipped.total() == 1


def test_tmx_codes_are_told_apart(file):
    bold = '<bpt i="{0}" x="3">{{\\b </bpt>c<ept i="{0}">}}</ept>'.format
    text = tmx(('<ph x="1"/>a<ph x="2"/>' + bold(1), '<ph x="2"/>b<ph x="1"/>' + bold(2)))
    assert learnt(file(text))[0] == [
        ('<ph id="1"/>a<ph id="2"/><bpt id="3">c</bpt>', '<ph id="2"/>b<ph id="1"/><bpt id="3">c</bpt>')
    ]


def test_java_apostrophes_are_learnt_as_they_show(file):
    text = """#, java-format\nmsgid "Can''t open {0}"\nmsgstr "Impossible d''ouvrir {0}"\n"""
    assert learnt(file(text), "en", "fr")[0] == [("Can't open {0}", "Impossible d'ouvrir {0}")]


def test_a_translation_suits_its_own_contexts_or_else_all():
    rows = [("a", "A", "menu"), ("b", "B", ""), ("c", "C", "menu"), ("c", "C2", "")]
    stored = remember([Pair(source, target, 0, "", context) for source, target, context in rows])
    found = [[stored.suits(source, each) for each in ("menu", "state", "")] for source in "abc"]
    assert found == [[True, False, False], [True] * 3, [True, False, True]]
    assert stored.translation("a", "state") == "A"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16(file, encoding):
    path = file("en\tde\r\nsize\tGröße\r\n".encode(encoding))
    assert learnt(path)[0] == [("size", "Größe")]
    assert read_glossary(path, "en", "de") == [Term("size", "Größe")]
    assert list(read_lines(path)) == ["en\tde", "size\tGröße"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("en;de\nsize;Größe".encode("cp1252"), "line 2: .*Windows-1252; save it as UTF-8"),
        ("да\tyes\n".encode("utf-16-le"), "UTF-16 with no byte-order mark"),
        ("en\tde\n".encode("utf-16")[:-1], "damaged UTF-16"),
    ],
)
@pytest.mark.parametrize("read", [learnt, read_glossary, lambda path: list(read_lines(path))])
def test_text_that_is_not_read(file, data, message, read):
    with pytest.raises(FileError, match=message):
        read(file(data))


def test_carriage_returns_end_lines_unless_line_feeds_do(file):
    lines = list(read_lines(FAULTS / "cr-line-ends.txt"))
    assert len(lines) == 8 and lines[-1] == "The key is invalid."
    assert list(read_lines(file("a\r\rb\r\n"))) == ["a", "", "b"]
    assert list(read_lines(file("a\rb\nc\n"))) == ["a\rb", "c"]


SHEETS = {
    "About": [["Author", "Ann"]],
    "Terms": [[], ["", "Our terms"], ["", "Deutsch", "English", "fuzzy"], ["", "Größe", "size", False]],
    "More": [["en", "de", "fuzzy"], [404, 404, ""], ["a & b", "a und b", ""], ["no", "falsch", True]],
    "(Old)": [["en", "de"], ["size", "Alt"]],
}


@pytest.mark.parametrize("kind", [xlsx, ods])
def test_workbooks(file, tmp_path, kind):
    path = file(kind(SHEETS), f"terms.{kind.__name__.upper()}")
    file("locked", "~$terms.xlsx")
    pairs = [("size", "Größe"), ("404", "404"), ("a & b", "a und b")]
    assert learnt(path) == (pairs, {UNREVIEWED: 1, "sheets with no columns for the two languages": 1})
    assert learnt(tmp_path)[0] == learnt(file(gzip.compress(kind(SHEETS))))[0] == pairs
    assert read_glossary(path, "en", "de") == [Term(*each) for each in pairs]
    assert learnt(file(kind({"A": [["size", "Größe"]]})))[0] == pairs[:1]
    with pytest.raises(FileError, match="line 3 of the sheet 'A': 'odd' is no kind"):
        read_glossary(file(kind({"A": [[], ["en", "de", "kind"], ["a", "b", "odd"]]})))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xlsx", xlsx(SHEETS)[:-30], "cannot be read as a workbook"),
        ("a.xlsx", zipped({"a": " " * (20 << 20)}), "unpacks to over 200 times"),
        ("a.docx", zipped({"word/document.xml": ""}), "an office document"),
        ("a.pdf", b"%PDF-1.7", "a PDF file"),
    ],
)
def test_what_is_no_workbook(file, name, data, message):
    with pytest.raises(FileError, match=message):
        learnt(file(data, name))


WORDS = 'en de EN_us German English source target _id (CH) fuzzy status lang x - @ ( sr@latin zh-Hant i-x " 1'


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*WORDS.split(), " ", ",", ",", "\n"]), max_size=16).map("".join))
def test_any_table_is_read_or_refused(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text(text)
    for read in (learnt, read_glossary, lambda path: read_glossary(path, "en", "de")):
        try:
            assert read(path)
        except (FileError, DomainError, LanguageError) as error:
            assert "; " in str(error)
