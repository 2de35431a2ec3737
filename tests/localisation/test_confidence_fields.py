"""Confidence and the closest match in catalogues, and the entries that are left empty."""

import json

import polib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from latticemt import Hypothesis, Result, SettingsError
from latticemt.formats.memories.reading import gather
from latticemt.localisation.bands import Bands
from latticemt.localisation.pretranslating import open_catalogues
from latticemt_client.results import StoredPair
from support.filling import write

POT = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"

# mine
msgid "Sure"
msgstr ""

msgid "Weak"
msgstr ""
"""
ONE = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file original="a" source-language="en" target-language="de" datatype="plaintext"><body>
  <trans-unit id="1">
    <source>Sure</source>
    <alt-trans origin="other"><target>Fremd</target></alt-trans>
    <x:own xmlns:x="urn:x"/>
  </trans-unit>
  <trans-unit id="2"><source>Weak</source></trans-unit>
  <trans-unit id="3"><source>A. B.</source>
    <seg-source><mrk mtype="seg" mid="1">A.</mrk> <mrk mtype="seg" mid="2">B.</mrk></seg-source>
  </trans-unit>
</body></file></xliff>"""
TWO = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">
<file id="f">
  <unit id="1">
    <matches xmlns="urn:oasis:names:tc:xliff:matches:2.0" xmlns:c="urn:oasis:names:tc:xliff:document:2.0">
      <match ref="#a" origin="other"><c:source>Sure</c:source><c:target>Fremd</c:target></match>
    </matches>
    <segment id="a"><source>Sure</source></segment>
  </unit>
  <unit id="2"><segment><source>Weak</source></segment></unit>
  <unit id="3">
    <segment><source>A.<ph id="s1"/></source></segment>
    <segment><source>B.</source></segment>
  </unit>
</file></xliff>"""
NEAR = StoredPair("Near", "Nah")


def fill(source, out, least=0.0, renew=False, closest=NEAR, sure=0.879):
    def translate(items):
        for each in items:
            confidence, warnings = (0.3, ["lost: Weak"]) if "Weak" in each.source else (sure, [])
            texts = [Hypothesis("X" + each.source)]
            yield Result(
                texts, "lattice", match=75, warnings=warnings, confidence=confidence, closest=closest
            )

    return open_catalogues(source, out, "en", "de").fill(translate, "en", "de", lambda _: None, renew, least)


def names(element):
    return [etree.QName(each).localname for each in element]


def test_po_comments(tmp_path):
    fill(write(tmp_path / "a.pot", POT), out := tmp_path / "de.po")
    assert polib.pofile(out)[1].tcomment.splitlines() == [
        "latticemt: confidence 0.30",
        "latticemt: lost: Weak",
        "latticemt: closest source (75%): Near",
        "latticemt: its translation: Nah",
    ]
    assert polib.pofile(out)[0].tcomment.startswith("mine\nlatticemt: confidence 0.87\n")


def test_alt_trans(tmp_path):
    fill(path := write(tmp_path / "a.xlf", ONE), path)
    first, second, third = etree.parse(path).iter("{*}trans-unit")
    assert names(first) == ["source", "target", "note", "alt-trans", "alt-trans", "own"]
    assert names(second) == ["source", "target", "alt-trans", "note", "note"]
    assert dict(first[4].attrib) == {"match-quality": "75%", "origin": "latticemt"}
    assert [each.text for each in (first[2], *first[4])] == ["confidence 0.87", "Near", "Nah"]
    assert [each.get("mid") for each in third.iter("{*}alt-trans")] == ["1", "2"]


def test_translation_candidates(tmp_path):
    fill(path := write(tmp_path / "a.xlf", TWO), path)
    root = etree.parse(path).getroot()
    for unit, count in zip(root.iter("{*}unit"), (2, 1, 2), strict=True):
        assert names(unit)[:3] == ["matches", "notes", "segment"]
        matches = unit.findall(".//{urn:oasis:names:tc:xliff:matches:2.0}match")
        ids = [each.get("id") for each in (*unit.iter("{*}segment"), *unit.findall("*/{*}source/*"))]
        assert len(matches) == count and len(set(ids)) == len(ids)
        assert {each.get("ref") for each in matches} == {
            "#" + each.get("id") for each in unit.iter("{*}segment")
        }
        assert [each.tag for each in matches[-1]] == [
            f"{{{root.nsmap[None]}}}{side}" for side in ("source", "target")
        ]
        assert (matches[-1].get("similarity"), matches[-1][1].text) == ("75", "Nah")


FILES = pytest.mark.parametrize(
    ("name", "text"), [("a.po", POT), ("a.xlf", ONE), ("a.xlf", TWO)], ids=["po", "one", "two"]
)


@FILES
@pytest.mark.parametrize("out", ["a", "b"])
def test_a_second_run_replaces_our_fields(tmp_path, name, text, out):
    source = write(tmp_path / name, text)
    out = source.with_stem(out)
    fill(source, out, 0.5)
    first = out.read_text()
    fill(source, out, 0.5)
    assert out.read_text() == first
    fill(source, out, renew=True, closest=StoredPair("Next", "Nun"), sure=0.6)
    second = out.read_text()
    assert second.count("Nun") == first.count("Nah") > 1 and "Nah" not in second and "0.87" not in second
    assert second.count("confidence") == first.count("confidence")
    fill(source, out, renew=True, closest=None)
    last = out.read_text()
    assert "Nun" not in last and "mtc:matches" not in last and last.count("Fremd") == text.count("Fremd")


@FILES
def test_a_weak_entry_stays_empty_with_its_match(tmp_path, name, text):
    report = fill(path := write(tmp_path / name, text), path, 0.5)
    written = path.read_text()
    assert "XWeak" not in written and "XSure" in written and "confidence 0.30" in written
    assert written.count("Nah") == written.count("confidence") and "lost" not in written
    assert (report.left_empty, report.failed, report.with_warnings) == (1, 0, 0)
    assert fill(path, path).by_machine == 1


@FILES
def test_an_earlier_draft_keeps_its_own_notes(tmp_path, name, text):
    fill(path := write(tmp_path / name, text), path)
    before = path.read_text()
    assert fill(path, path, 0.9, renew=True, sure=0.5).by_machine == 0
    assert path.read_text() == before


@pytest.mark.parametrize("text", [ONE, TWO], ids=["one", "two"])
def test_matches_are_not_learnt(tmp_path, text):
    fill(path := write(tmp_path / "a.xlf", text), path)
    approved = path.read_text().replace("needs-review-translation", "final").replace('"initial"', '"final"')
    targets = {pair.target for pair in gather([write(path, approved)], (), "en", "de").pairs}
    assert "XSure" in targets and "Nah" not in targets


def test_a_string_file_lacks_its_weak_entries(tmp_path):
    source, out = write(tmp_path / "en.json", '{"a": "Sure", "b": "Weak"}'), tmp_path / "de.json"
    assert fill(source, out, 0.5).left_empty == 1
    assert json.loads(out.read_text()) == {"a": "XSure"}
    fill(source, out, 0.3)
    assert json.loads(out.read_text()) == {"a": "XSure", "b": "XWeak"}


@pytest.mark.parametrize("least", [-0.1, 80, float("nan")])
def test_the_least_confidence_is_checked(tmp_path, least):
    with pytest.raises(SettingsError, match="from 0 to 1"):
        fill(write(tmp_path / "a.pot", POT), tmp_path / "de.po", least)
    assert not (tmp_path / "de.po").exists()


@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from(["\n", 'msgid "x"', "\\", "]]>", "</target>", "&", "\0", "\ufffe", "\r", "é"])
    ).map("".join)
)
def test_a_stored_pair_stays_text(tmp_path_factory, stored):
    folder, closest = tmp_path_factory.mktemp("text"), StoredPair(stored, stored)
    fill(path := write(folder / "a.po", POT), path, closest=closest)
    assert [(each.msgid, each.msgstr) for each in polib.pofile(path)] == [
        ("Sure", "XSure"),
        ("Weak", "XWeak"),
    ]
    for name, text in ("a.xlf", ONE), ("b.xlf", TWO):
        fill(path := write(folder / name, text), path, closest=closest)
        for match in etree.parse(path).iterfind(".//*[@origin='latticemt']"):
            assert (match[1].text or "") == stored.replace("\0", " ").replace("\ufffe", " ")


def test_the_table():
    bands = Bands()
    assert bands.table() == []
    for confidence in (1.0, 0.8, 0.6, 0.0, None):
        bands.add(confidence, "two words", confidence == 0)
    assert bands.table() == [
        "confidence  entries  share  words  left empty",
        "0.8 to 1.0        2    50%      4           0",
        "0.6 to 0.8        1    25%      2           0",
        "0.4 to 0.6        0     0%      0           0",
        "0.2 to 0.4        0     0%      0           0",
        "0.0 to 0.2        1    25%      2           1",
    ]
