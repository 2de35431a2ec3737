"""Glossaries in CSV, TSV and TBX."""

import pytest

from latticemt import FileError
from latticemt.formats.glossaries import reading
from latticemt.formats.glossaries.terms import Term, conflicts

PLAIN = [Term("file", "Datei"), Term("log in", "anmelden")]
MARKED = [Term("file", "Datei", "exact"), Term("Git", "Git", "keep"), Term("", "File", "forbidden")]


@pytest.fixture
def read(tmp_path):
    def read(text, source="en", target="de"):
        (tmp_path / "terms").write_bytes(text.encode(errors="surrogateescape"))
        return reading.read_glossary(tmp_path / "terms", source, target)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "file,Datei\nlog in,anmelden",
        "file\tDatei\t\nlog in\tanmelden\t\nfile\tDatei\n",
        "\ufeffOur terms\r\n\r\nID;German;English;Note\r\n1; Datei ;file;x\r\n"
        ";;;\r\n2;anmelden;log\xa0 in\r\n3;;new\r\n",
        "Source Term,Target Term,Type\nfile,Datei,noun\nlog in,anmelden,verb\n",
        "Deutsch,Englisch\nDatei,file\nanmelden,log in\n",
        "Term,Translation,Status\nfile,Datei,Approved\nlog in,anmelden,\n",
        "Source,en-US,de-CH,de-DE,fr\nISO,file,File,Datei,fichier\nus,log in,einloggen,anmelden,entrer\n",
        "term_en,term_de,German (definition)\nfile,Datei,Daten\nlog in,anmelden,\n",
    ],
)
def test_tables(read, text):
    assert read(text) == PLAIN


@pytest.mark.parametrize("header", ["", "en,de\n", "English,German\n", "source,target\n"])
def test_without_languages(read, header):
    assert read(header + "file,Datei\nlog in,anmelden", "", "") == PLAIN


@pytest.mark.parametrize(
    "text",
    [
        "file,Datei,exact\nGit,,DNT\n,File,forbidden\n",
        "en,de,Kind\nfile,Datei,Exact\nGit,Git,Do not translate\n,File,deprecated\n",
        "en,de,Exact,Translatable,Forbidden?\nfile,Datei,x,yes,no\nGit,,,no,\n,File,,,TRUE\n",
    ],
)
def test_kinds(read, text):
    assert read(text) == MARKED


def test_a_preferred_term_comes_first(read):
    terms = read("en,de,status\nfile,Akte,admitted\nfile,File,\nfile,Datei,preferred\n")
    assert terms == [Term("file", each) for each in ("Datei", "File", "Akte")]


def tig(term, status=""):
    return f'<tig><term>{term}</term><termNote type="administrativeStatus">{status}</termNote></tig>'


TBX_2 = f"""<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd">
<martif type="TBX" xml:lang="en"><text><body><termEntry>
<langSet xml:lang="de-DE">{tig("Akte", "admittedTerm-admn-sts")}{tig("File", "supersededTerm-admn-sts")}
<ntig><termGrp><term>Datei</term><termNote type="administrativeStatus">preferredTerm-admn-sts</termNote>
</termGrp></ntig></langSet><langSet xml:lang="en">{tig("file")}</langSet></termEntry>
<termEntry><langSet xml:lang="en">{tig("new")}</langSet></termEntry></body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min" xml:lang="en">
<text><body><conceptEntry><langSec xml:lang="en"><termSec><term>file</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term>Datei</term></termSec>
<termSec><term>File</term><min:administrativeStatus>deprecatedTerm-admn-sts</min:administrativeStatus>
</termSec><termSec><term>Akte</term><termNote type="usageStatus">admitted</termNote></termSec>
</langSec></conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize("text", [TBX_2, TBX_3])
@pytest.mark.parametrize("languages", [("en", "de"), ("", ""), ("", "de")])
def test_tbx(read, text, languages):
    expected = [Term("file", "Datei"), Term("file", "File", "forbidden"), Term("file", "Akte")]
    assert read(text, *languages) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no terms"),
        ("file\nfolder\n", "line 1: cannot tell which columns"),
        ("1,file,Datei\n", "line 1: cannot tell which columns"),
        ("\nen,de,de\nfile,Datei,Akte\n", "line 2: cannot tell which columns"),
        ("English,French\nfile,fichier\n", "has English and French, and nothing from en to de"),
        ("en,de\nfile,Datei, Akte\n", "line 2: the row has more than 2 cells"),
        ("en,de,kind\nfile,Datei,forbiden\n", "line 2: 'forbiden' is no kind"),
        ("file,Datei\nx,y\nfile,Datei,forbidden\n", "lines 1 and 3: .* both required and forbidden"),
        ("Git,,keep\nGit,Depp\n", "lines 1 and 2: .* not to be translated"),
        ("en,de,kind\nfile,,forbidden\n", "line 2: .* give the forbidden translation"),
        ("file," + "a" * 201, "line 1: .* more than 200 characters"),
        (TBX_2.replace("de-DE", "fr"), "has terms in en, fr; name two"),
        (TBX_2.replace("Akte", "File"), "lines 3 and 3: .* both required and forbidden"),
        ("en,de\nfile,\udcfc\n", "line 2: the text is not UTF-8"),
        (TBX_3[:-9], "line 6: the XML cannot be read"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


def test_the_limit(read, monkeypatch):
    monkeypatch.setattr(reading, "MAX_TERMS", 1)
    with pytest.raises(FileError, match="more than 1 terms"):
        read("file,Datei\nlog in,anmelden")


@pytest.mark.parametrize(
    ("terms", "places"),
    [
        ([("a", "b"), ("a", "c"), ("a", "d", "forbidden"), ("e", "d"), ("A", "A", "keep")], []),
        ([("", "b", "forbidden"), ("a", "b", "exact")], [(0, 1)]),
        ([("a", "b"), ("a", "b", "exact")], [(0, 1)]),
        ([("a", "a", "keep"), ("a", "a", "forbidden")], [(0, 1)]),
        ([("a", "b", "keep"), ("", "c"), ("d", " "), ("e", "f", "odd")], [(0,), (1,), (2,), (3,)]),
    ],
)
def test_conflicts(terms, places):
    assert [each.places for each in conflicts([Term(*each) for each in terms])] == places
