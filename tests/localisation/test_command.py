"""Catalogues and glossaries through the command and the service."""

import json
import subprocess

import polib
import pytest
from lxml import etree

from latticemt import Translator
from latticemt_client import Client, GuaranteeError, Term
from support import T5, graphs, memory
from support.servers import LATTICEMT, config, output_of, serving

POT = f'''msgid ""
msgstr ""
"Project-Id-Version: app\\n"
"Content-Type: text/plain; charset=CHARSET\\n"

#: menu.c:3
msgid "_Open the file"
msgstr ""

msgid "{memory.PAIRS[0][0]}"
msgstr ""

#, c-format
msgid "Cannot read %d note.\\n"
msgid_plural "Cannot read %d notes.\\n"
msgstr[0] ""
msgstr[1] ""

msgid "{"Push the tag " * 2000}"
msgstr ""
'''
XLIFF = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en" target-language="de" datatype="html" original="a"><body>
<trans-unit id="1"><source>Cannot push <g id="1">the tag</g> right now.<x id="2"/></source></trans-unit>
</body></file></xliff>"""


@pytest.fixture(scope="module")
def address(domain):
    with serving(config(T5, domains={"git": str(domain)})) as server:
        yield server.address


def translate(folder, *flags, **options):
    return subprocess.run(
        [*LATTICEMT, "translate", *flags], cwd=folder, capture_output=True, text=True, **options
    )


@pytest.mark.parametrize("remote", [True, False])
def test_a_folder_is_filled_once(tmp_path, address, domain, remote):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/app.pot").write_text(POT)
    (tmp_path / "in/page.xlf").write_text(XLIFF)
    (tmp_path / "terms.csv").write_text("English;German\nfile;Akte\ncommit;Version\n")
    flags = (
        ["--server", address, "--domain", "git"]
        if remote
        else ["--model", "none", "--domain", domain, "--workers=1"]
    )
    flags += ["--source", "in", "--out", "de", "--glossary", "terms.csv"]
    done = translate(tmp_path, *flags)
    assert done.returncode == 1 and "app.pot, line 19: " in done.stderr
    assert "1 from memory, 3 by machine, 1 failed" in done.stdout
    output_of("msgfmt", "-c", "--use-fuzzy", "-o", tmp_path / "mo", tmp_path / "de/app.po")
    menu, stored, plural, broken = polib.pofile(tmp_path / "de/app.po")
    assert menu.fuzzy and menu.msgstr.count("_") == 1 and "Akte" in menu.msgstr.replace("_", "")
    assert stored.msgstr == memory.PAIRS[0][1] and stored.fuzzy and "commit = Version" in stored.tcomment
    assert [each.count("%d") + each.endswith("\n") for each in plural.msgstr_plural.values()] == [2, 2]
    assert broken.msgstr == ""
    target = etree.parse(tmp_path / "de/page.xlf").find(".//{*}target")
    assert [each.text for each in target] == ["das Tag", None] and target.get("state").startswith(
        "needs-review"
    )
    if remote:
        before = [each.read_bytes() for each in sorted((tmp_path / "de").iterdir())]
        assert "2 unchanged" in translate(tmp_path, *flags).stdout
        assert [each.read_bytes() for each in sorted((tmp_path / "de").iterdir())] == before


def test_the_library(tmp_path, domain):
    (tmp_path / "page.xlf").write_text(XLIFF)
    report = Translator("none", domain=domain).translate_catalogues(
        tmp_path / "page.xlf", tmp_path / "de.xlf"
    )
    assert report.by_machine == 1 and '<g id="1">das Tag</g>' in (tmp_path / "de.xlf").read_text()


def test_lines_with_a_glossary(tmp_path, address):
    (tmp_path / "terms.tsv").write_text("de\ten\nGebäude\thouse\n")
    flags = "--server", address, "--glossary", "terms.tsv", "--output-format", "jsonl", "--out", "out"
    assert translate(tmp_path, *flags, input="The house is small.\n").returncode == 0
    result = json.loads((tmp_path / "out").read_text())
    assert result["hypotheses"][0]["text"] == "Das Gebäude ist klein."
    assert result["terms"] == [{"source": "house", "target": "Gebäude", "kind": ""}]


def test_each_call_has_its_own_glossary(address):
    with Client(address) as client:
        for number in [*range(10), 0]:
            terms = [Term("file", f"Akte{number}")]
            assert client.translate("Open a file", model="none", domain="git", glossary=terms).terms == terms
        assert "Akte" not in client.translate("Open a file", model="none", domain="git").text
        with pytest.raises(GuaranteeError, match="term 1: 'file' has no target"):
            client.translate("Open a file", glossary=[("file", "")])
        with pytest.raises(GuaranteeError, match="supplied lattice"):
            client.translate("a file", graphs.moses("eine Datei"), glossary=[("file", "Akte")])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--source", "app.pot"], "give --out"),
        (["--source", "app.pot", "--out", "de.po"], "give it with --target-lang"),
        (
            ["--source", "app.pot", "--out", "de.po", "--target-lang=de", "--glossary", "bad.csv"],
            "bad.csv, line",
        ),
        (["--source", "a.txt", "--out", "a.txt"], "would replace another file"),
    ],
)
def test_wrong_usage_loads_no_model(tmp_path, flags, message):
    (tmp_path / "app.pot").write_text(POT)
    (tmp_path / "a.txt").write_text("Open\n")
    (tmp_path / "bad.csv").write_text("en,de,kind\nfile,Datei,\nfile,Datei,forbidden\n")
    done = translate(tmp_path, "--model", "./absent", *flags)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
