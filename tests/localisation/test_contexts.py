"""The memory's choice by context and plural form."""

import subprocess
import sys

import pytest

from latticemt.domains.memory import remember
from latticemt.formats.memories.reading import Pair, gather
from support.servers import output_of

RUSSIAN = r"""msgid ""
msgstr "Language: ru\nContent-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n%10>=2 && n%10<=4 ? 1 : 2;\n"

msgctxt "state"
msgid "Open"
msgstr "Открыто"

#, c-format
msgctxt "disk"
msgid "%<PRIu64> file"
msgid_plural "%<PRIu64> files"
msgstr[0] "%<PRIu64> файл"
msgstr[1] "%<PRIu64> файла"
msgstr[2] "%<PRIu64> файлов"

msgid "One day"
msgid_plural "%d days"
msgstr[0] "%d день"
msgstr[1] "%d дня"
msgstr[2] "%d дней"
"""


def entries(path, text=None, language="de"):
    if text:
        path.write_text(text)
    return sorted((*pair[:2], pair.context, pair.form) for pair in gather([path], [], "en", language).pairs)


@pytest.mark.parametrize("order", ["little", "big"])
def test_po_and_mo_give_contexts_and_every_form(tmp_path, order):
    found = entries(tmp_path / "a.po", RUSSIAN, "ru")
    assert found == [
        ("%<PRIu64> file", "%<PRIu64> файл", "disk", 0),
        ("%<PRIu64> files", "%<PRIu64> файла", "disk", 1),
        ("%<PRIu64> files", "%<PRIu64> файлов", "disk", 2),
        ("%d days", "%d день", "", 0),
        ("%d days", "%d дней", "", 2),
        ("%d days", "%d дня", "", 1),
        ("Open", "Открыто", "state", None),
    ]
    output_of("msgfmt", f"--endianness={order}", "-o", tmp_path / "a.mo", tmp_path / "a.po")
    assert entries(tmp_path / "a.mo", None, "ru") == found


def test_a_language_with_one_form_learns_both_sources(tmp_path):
    text = 'msgid "%d day"\nmsgid_plural "%d days"\nmsgstr[0] "%d日"\n'
    assert entries(tmp_path / "a.po", text, "ja") == [
        ("%d day", "%d日", "", None),
        ("%d days", "%d日", "", 0),
    ]


def test_xliff_and_tmx_give_contexts(tmp_path):
    def unit(name, attributes="", rest=""):
        return f"<trans-unit {attributes}><source>{name}</source><target>x</target>{rest}</trans-unit>"

    place = '<context-group><context context-type="sourcefile">a.c</context></context-group>'
    body = unit("a", 'resname="menu"', place) + unit("b", "", '<note from="meaning">verb</note>')
    body += f'<group restype="x-gettext-plurals" resname="n">{unit("c")}{unit("d")}{unit("e")}</group>'
    found = [each[2:] for each in entries(tmp_path / "a.xlf", f"<xliff><file>{body}</file></xliff>")]
    assert found == [("menu", None), ("verb", None), ("n", 0), ("n", 1), ("n", 2)]
    sides = '<tuv xml:lang="en"><seg>a</seg></tuv><tuv xml:lang="de"><seg>b</seg></tuv>'
    text = f'<tmx><tu><prop type="x-context-pre">z</prop><prop type="x-context">menu</prop>{sides}</tu></tmx>'
    assert entries(tmp_path / "a.tmx", text) == [("a", "b", "menu", None)]


def test_the_same_context_wins_then_the_same_form():
    rows = [("often", "menu")] * 2 + [("state", "state"), ("bare", "")]
    rows += [("few", "disk", 1), ("many", "disk", 2), ("lots", "net", 2), ("lots", "net", 2)]
    pairs = [Pair("ab"[len(row) > 2], row[0], int(row[0] == "state"), "", *row[1:]) for row in rows]
    stored = remember(pairs).translation
    assert [stored("a", each) for each in ("state", "", "other")] == ["state", "bare", "often"]
    asked = ("disk", 1), ("disk", 2), ("", 1), ("", 2), ("net", 1), ("disk", None)
    assert [stored("b", *each) for each in asked] == ["few", "many", "few", "lots", "lots", "few"]
    assert stored("c", "menu") is None


def test_a_source_with_one_translation_has_no_keys_for_its_contexts():
    keys = remember([Pair("a", "b", 0, "", "menu"), Pair("a", "b", 0, "", "", 1)]).keys
    assert len(keys) == 2  # one for its text, and one for its confidence


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("domains.memory", "lxml polib"),
        ("formats.glossaries.reading", "lxml numpy"),
        ("localisation.pretranslating", "numba torch"),
    ],
)
def test_imports_are_light(modules, heavy):
    code = f"import sys, latticemt.{modules}; print(*sys.modules)"
    assert not set(heavy.split()) & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
