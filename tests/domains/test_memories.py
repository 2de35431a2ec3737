"""Each kind of memory, as tools export it."""

import gzip

import polib
import pytest

from latticemt import DomainError, FileError, LanguageError
from latticemt.domains.memory import remember
from latticemt.formats.memories.reading import Pair, gather
from support import memory

TMX = """<?xml version="1.0" encoding="{encoding}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu changedate="20240101T120000Z"><prop type="x">y</prop>
  <tuv xml:lang="EN-US"><seg>Click <bpt i="1">&lt;b&gt;</bpt>here<ept i="1">&lt;/b&gt;</ept><!-- c --> <hi>now</hi></seg></tuv>
  <tuv xml:lang="de-DE"><seg>Jetzt <bpt i="1">&lt;b&gt;</bpt>hier<ept i="1">&lt;/b&gt;</ept> drücken</seg></tuv></tu>
<tu><tuv lang="en"><seg>Size</seg></tuv><tuv lang="de-CH"><seg>Grösse</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Size</seg></tuv><tuv xml:lang="fr"><seg>Taille</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>Empty</seg></tuv><tuv xml:lang="de"><seg/></tuv></tu>
</body></tmx>"""
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en" target-language="de"><body>
<trans-unit id="1"><source>Hello <x id="N" equiv-text="{name}"/>, <g id="2">go</g></source>
  <target state="final">Hallo <x id="N" equiv-text="{name}"/>, <g id="2">los</g></target>
  <alt-trans><target>Tag</target></alt-trans></trans-unit>
<group translate="no"><trans-unit id="2"><source>Git</source><target>Git</target></trans-unit></group>
<trans-unit id="3"><source>New</source><target state="new">New</target></trans-unit>
<trans-unit id="4"><source>Old</source><target state="needs-review-translation">Alt</target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en-GB" trgLang="de"><file id="f">
<unit id="1"><segment state="final"><source>One<ph id="1"/></source><target>Eins<ph id="1"/></target></segment>
<ignorable><source> </source></ignorable><segment><source>Two</source></segment></unit></file></xliff>"""
PO = r"""msgid ""
msgstr "Language: de_DE\nContent-Type: text/plain; charset={encoding}\n"

msgctxt "menu"
msgid "Open\n"
"it"
msgstr "Öffne\nes"

msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d Datei"
msgstr[1] "%d Dateien"

#, fuzzy
msgid "Close"
msgstr "Nah"

msgid "Quit"
msgstr ""

#~ msgid "Gone"
#~ msgstr "Weg"
"""
PO_PAIRS = [("Open\nit", "Öffne\nes"), ("%d file", "%d Datei"), ("%d files", "%d Dateien")]


@pytest.fixture
def read(tmp_path):
    def read(data, source="en", target="de", **options):
        (tmp_path / "file").write_bytes(data.encode() if isinstance(data, str) else data)
        gathered = gather([tmp_path / "file"], [], source, target, **options)
        return [pair[:2] for pair in gathered.pairs], sum(gathered.skipped.values())

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tmx(read, encoding):
    data = TMX.format(encoding=encoding).encode(encoding)
    assert (
        read(data)
        == read(gzip.compress(data))
        == ([("Click <b>here</b> now", "Jetzt <b>hier</b> drücken")], 3)
    )


def test_variants_are_mixed_only_when_asked(read):
    text = TMX.format(encoding="utf-8")
    assert read(text, target="de_CH")[0] == [("Size", "Grösse")]
    assert len(read(text, mix_variants=True)[0]) == 2
    assert len(read(text.replace("de-DE", "de-CH"))[0]) == 2
    with pytest.raises(LanguageError, match="the memory has de-AT, de-CH; name one"):
        read(text.replace("de-DE", "de-AT"))


def test_a_regional_variant_is_not_mixed_with_unlabelled_pairs(tmp_path):
    (tmp_path / "a.csv").write_text("source,target\nStreet,Straße\n")
    (tmp_path / "b.csv").write_text("en,de-CH\nSize,Grösse\n")
    gathered = gather([tmp_path], [], "en", "de")
    assert [pair.target for pair in gathered.pairs] == ["Straße"]
    assert gathered.skipped == {"in de-CH (--mix-variants takes them)": 1}


def test_a_compiled_catalogue_that_is_cut_short(read):
    with pytest.raises(FileError, match="the catalogue is damaged"):
        read(polib.pofile(PO.format(encoding="UTF-8")).to_binary()[:40])


def test_xliff(read):
    assert read(XLIFF_1) == ([('Hello {name}, <g id="2">go</g>', 'Hallo {name}, <g id="2">los</g>')], 3)
    assert read(XLIFF_2) == ([('One<ph id="1"/>', 'Eins<ph id="1"/>')], 1)


@pytest.mark.parametrize("encoding", ["UTF-8", "ISO-8859-1"])
def test_po(read, encoding):
    assert read(PO.format(encoding=encoding).encode(encoding)) == (PO_PAIRS, 3)


def test_a_folder_of_mo_files_in_several_languages(tmp_path):
    catalogue = polib.pofile(PO.format(encoding="UTF-8").replace("Language: de_DE", "X: y"))
    for language in ("de", "fr", "de_CH"):
        (tmp_path / language / "LC_MESSAGES").mkdir(parents=True)
        catalogue.save_as_mofile(tmp_path / language / "LC_MESSAGES/app.mo")
    gathered = gather([tmp_path], [], "en", "de")
    assert sorted(pair[:2] for pair in gathered.pairs) == sorted(PO_PAIRS)
    assert gathered.skipped == {"in other languages": 2, "in de-CH (--mix-variants takes them)": 3}


@pytest.mark.parametrize(
    "text",
    [
        'en,de\n"Yes, ""sir""","Ja; gut"\nNo,Nein\n',
        '\ufeffExport of May\r\n\r\nID;Deutsch;English (US);Note\r\n1;"Ja; gut";"Yes, ""sir""";x\r\n;;;\r\n2;Nein;No\r\n',
        'Yes, "sir"\tJa; gut\nNo\tNein\n',
        'en,de\r"Yes, ""sir""","Ja; gut"\rNo,Nein\r',
        'Source\tTarget\n"Yes, ""sir"""\tJa; gut\nNo\tNein',
    ],
)
def test_tables(read, text):
    assert read(text) == ([('Yes, "sir"', "Ja; gut"), ("No", "Nein")], 0)


def test_a_tab_separated_text_may_start_with_a_quotation_mark(read):
    assert read('"%s" is gone\t"%s" ist weg\nNo\tNein\n')[0][0] == ('"%s" is gone', '"%s" ist weg')


LAUGHS = '<!DOCTYPE tmx [<!ENTITY a "ha">' + "".join(
    f'<!ENTITY {new} "{f"&{old};" * 99}">' for old, new in zip("abcde", "bcdef", strict=True)
)
UNIT = ']><tmx><body><tu><tuv xml:lang="en"><seg>&f;</seg></tuv><tuv xml:lang="de"><seg>x</seg></tuv></tu></body></tmx>'


@pytest.mark.parametrize(
    ("text", "languages", "message"),
    [
        ("", "en de", "no translation to learn from"),
        ("<tmx><body/></tmx>", "en de", "no translation to learn from"),
        (LAUGHS + UNIT, "en de", "entit"),
        ('<!DOCTYPE tmx [<!ENTITY f SYSTEM "other.txt">' + UNIT, "en de", "uses XML entities"),
        (XLIFF_1[:-20], "en de", "line 8: the XML cannot be read"),
        (XLIFF_1, "de en", "has en to de, and nothing from de to en"),
        (TMX.format(encoding="utf-8"), "cs it", "nothing from cs to it"),
        (PO.format(encoding="UTF-8"), "de en", "has translations into de_DE, and nothing from de to en"),
        ('msgid "a"\nmsgstr "b"\noops\n', "en de", "line 3: the catalogue is damaged"),
        ("a,b,c\nd,e,f\n", "en de", "cannot tell which columns"),
        ("en,fr\nYes,Oui\n", "en de", "has en and fr"),
        ("en,de\nYes,Ja\nYes, sir,Ja\n", "en de", "line 3: the row has more than 2 cells"),
        (
            "".join(f"{target}\t{source}\n" for source, target in memory.PAIRS),
            "en de",
            "seem to be de and then en",
        ),
        ("en,de\nYes,Ja\n", "en Germanic", "is no language"),
    ],
)
def test_bad_input(read, text, languages, message):
    with pytest.raises((FileError, DomainError, LanguageError), match=message):
        read(text, *languages.split())


def test_parallel_files_that_do_not_fit(tmp_path):
    source, target = memory.write(tmp_path)
    with pytest.raises(FileError, match="seem to be de and then en; swap them"):
        gather([], [(target, source)], "en", "de")
    target.write_text("Ja\n")
    with pytest.raises(FileError, match=f"has {len(memory.PAIRS)} lines and .* has 1;"):
        gather([], [(source, target)], "en", "de")


def test_the_earlier_corpus_wins_then_the_most_frequent_then_the_newest():
    rows = [("a", "later", 1, "9")] * 3 + [("a", "first", 0, "1")]
    rows += [("b", "often", 0, "1"), ("b", "often", 0, "1"), ("b", "new", 0, "9")]
    rows += [("ü", "new", 0, "2024"), ("ü", "old", 0, "2023")]
    stored = remember([Pair(*row) for row in rows])
    assert [stored.translation(each) for each in ("a", " b ", "u\u0308", "A")] == [
        "first",
        "often",
        "new",
        None,
    ]
