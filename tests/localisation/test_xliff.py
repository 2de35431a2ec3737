"""Filling XLIFF files, as tools write them."""

import re
from types import SimpleNamespace

import pytest
from lxml import etree

from latticemt import FileError, Hypothesis, Item, Result
from latticemt.formats.memories.reading import gather
from latticemt.localisation.pretranslating import Report, open_catalogues

DRAFT = 'state="needs-review-translation" state-qualifier="mt-suggestion"'


def one(body, language=' target-language="de"'):
    return (
        "<?xml version='1.0' encoding='UTF-8'?>\n<!-- <target> -->\n"
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:sdl="urn:sdl">\n'
        f'<file original="app" source-language="en"{language}><body>\n{body}\n</body></file></xliff>\n'
    )


def two(body, language=' trgLang="de"'):
    return (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"{language}>\n'
        f'<file id="f">\n{body}\n</file></xliff>'
    )


def unit(source, rest="", attributes='id="1"'):
    return f"<trans-unit {attributes}><source>{source}</source>{rest}</trans-unit>"


@pytest.fixture
def fill(tmp_path):
    def fill(text, change=lambda text: "X" + text, language="de", out="app.xlf", **about):
        (tmp_path / "app.xlf").write_bytes(text.encode() if isinstance(text, str) else text)
        asked, complaints = [], []

        def translate(messages):
            for message in messages:
                asked.append(message)
                yield Result([Hypothesis(change(message.source))], **{"origin": "model"} | about)

        def run(complain):
            return open_catalogues(tmp_path / "app.xlf", tmp_path / out).fill(
                translate, "en", language, complain
            )

        report = run(complaints.append)
        data, messages = (tmp_path / out).read_bytes(), list(asked)
        assert run(lambda _: None).unchanged == 1
        etree.fromstring(data)
        text = data.decode(errors="replace")
        return SimpleNamespace(data=data, text=text, asked=messages, report=report, complaints=complaints)

    return fill


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "UTF-8"), ("\r\n", "UTF-16"), ("\n", "ISO-8859-1")])
def test_only_targets_change(fill, newline, encoding):
    body = """<trans-unit id='1'  resname="menu">
  <source xml:space="preserve">a &amp; &#98;
<![CDATA[<c>]]></source>{}
  <note>Café &gt; bar</note>
</trans-unit>"""

    def saved(text):
        return (
            one(text).replace("\n", newline).replace("UTF-8", encoding).encode(encoding, "xmlcharrefreplace")
        )

    done = fill(saved(body.format("")), lambda text: "„" + text)
    assert done.asked == [Item("a & b\n<c>", None, "menu")]
    assert done.data == saved(
        body.format(f'\n  <target xml:space="preserve" {DRAFT}>„a &amp; b\n&lt;c&gt;</target>')
    )


def test_which_units_are_filled(fill):
    left = [
        unit("a", "<target>A</target>"),
        unit("b", '<target state="needs-review-translation">b</target>'),
        unit("c", '<target state="final"/>'),
        unit("d", '<target state="new">Started</target>'),
        unit("e", "", 'id="2" approved="yes"'),
        unit("f", "", 'id="3" sdl:locked="true"'),
        unit("g", "", 'id="4" restype="x-gettext-domain-header"'),
        f'<group translate="no">{unit("h")}</group>',
        unit(" "),
    ]
    opened = [unit("i", "<target />"), unit("j", "<target state='new'>j</target>")]
    done = fill(one("".join(left + opened)))
    assert done.text == one(
        "".join(left + [unit(each, f"<target {DRAFT}>X{each}</target>") for each in "ij"])
    )


INLINE = [
    ('<g id="1" ctype="bold">a<x id="2"/></g>b', '<g id="1">a<x id="2"/></g>b'),
    ('<bpt id="1">&lt;b&gt;</bpt>a<ept id="1">&lt;/b&gt;</ept>', "<b>a</b>"),
    ('<bpt id="1">{\\b </bpt>a<ept id="1">}</ept>', '<bpt id="1">a</bpt>'),
    ('<bx id="1" rid="r"/>a<ex id="2" rid="r"/>', '<bx id="1">a</bx>'),
    ('<it id="1" pos="open">&lt;b&gt;</it>a', '<it id="1"/>a'),
    ('<bx id="1"/><g id="2">a<ex id="1"/></g>', '<bx id="1"/><g id="2">a<ex id="1"/></g>'),
    ('<ph id="1">%s</ph> %s <ph id="2">%s</ph>', "%s %s %s"),
    ('<x id="N" equiv-text="a.b | c"/> <x id="M" equiv-text="{name}"/>', '<x id="N"/> {name}'),
    ('a <mrk mtype="protected">Git</mrk>', "a <mrk/>"),
    ('<pc id="1">a<ph id="2" equiv="NAME"/></pc><cp hex="0001"/>', '<pc id="1">a<ph id="2"/></pc><cp/>'),
    ('<sc id="1"/>a<sc id="2"/>b<ec startRef="2"/><ec startRef="1"/>', '<sc id="1">a<sc id="2">b</sc></sc>'),
]


@pytest.mark.parametrize(("xml", "text"), INLINE)
def test_inline_elements_are_spelt_as_in_training_and_rebuilt(fill, tmp_path, xml, text):
    done = fill(one(unit(xml)), origin="memory")
    assert done.asked == [Item(text)]
    assert done.text == one(
        unit(xml, f'<target state="translated" state-qualifier="leveraged-tm">X{xml}</target>')
    )
    assert gather([tmp_path / "app.xlf"], [], "en", "de").pairs[0][:2] == (text, "X" + text)


def test_elements_may_move(fill):
    first, second = (f'<bpt id="{n}">&lt;a n="{n}"&gt;</bpt>{n}<ept id="{n}">&lt;/a&gt;</ept>' for n in "12")
    done = fill(one(unit(first + second)), lambda _: '<a n="2">2</a> < <a n="1">1</a>')
    assert f"{second} &lt; {first}</target>" in done.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<g id="1">a</g>', "lacks '<pc"),
        ('<g id="1">a<pc id="2">b</pc>', "lacks '</g>'"),
        ('<g id="1"><pc id="2">b</g></pc>', "overlap"),
        ('</g><g id="1"><pc id="2">b</pc>', "too early"),
        ('<g id="1"></g><g id="1"></g><pc id="2">b</pc>', "too often"),
        ('<g id="1">\x07</g><pc id="2">b</pc>', "XML cannot hold"),
    ],
)
def test_a_translation_with_wrong_tags_fails(fill, text, message):
    done = fill(source := one(unit('<g id="1">a</g><pc id="2">b</pc>')), lambda _: text)
    assert done.text == source and re.search(f"app.xlf, line 5: .*{message}", done.complaints[0])


def test_sentences_marked_in_a_seg_source(fill, tmp_path):
    marks = '<g id="1"><mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk></g>'.format
    source, cut = '<g id="1">A. B.</g>', f"<seg-source>{marks('A.', 'B.')}</seg-source>"
    assert fill(one(unit(source, cut))).text == one(
        unit(source, f"{cut}<target {DRAFT}>{marks('XA.', 'XB.')}</target>")
    )
    half = f"{cut}<target>{marks('Eins.', '')}</target>".replace('"2"></mrk>', '"2"/>')
    assert marks("Eins.", "XB.") in fill(one(unit(source, half)), origin="memory").text
    pairs = gather([tmp_path / "app.xlf"], [], "en", "de").pairs
    assert [pair[:2] for pair in pairs] == [("A.", "Eins."), ("B.", "XB.")]
    locked = '<sdl:seg-defs><sdl:seg id="2" locked="true"/></sdl:seg-defs>'
    assert fill(one(unit(source, half + locked))).asked == []


def test_version_2(fill):
    body = """<unit id="1" name="menu">
  <segment{0}><source>A</source>{1}</segment>
  <ignorable><source> </source></ignorable>
  <segment state="final"><source>B</source></segment>
  <segment><source>C</source><target>Ce</target></segment>
</unit>"""
    done = fill(two(body.format("", ""), ""), lambda text: text)
    assert done.asked == [Item("A", None, "menu")]
    assert done.text == two(
        body.format(' state="initial" subState="latticemt:needs-review"', "<target>A</target>")
    )
    done = fill(two(body.format(' state="initial"', "<target>A</target>")), origin="memory")
    assert done.text == two(body.format(' state="translated"', "<target>XA</target>"))


def test_a_match_that_breaks_a_term_gets_a_note(fill):
    about, note = (
        {"origin": "memory", "broken_terms": ["a"]},
        "the translation does not follow the glossary for: a",
    )
    text = fill(one(unit("a")), **about).text
    assert f'</target><note from="latticemt">{note}</note>' in text and "needs-review" in text
    text = fill(two('<unit id="1"><segment><source>a</source></segment></unit>'), **about).text
    assert (
        f'<unit id="1"><notes><note category="latticemt">{note}</note></notes><segment state="initial"'
        in text
    )


def notes(done):
    return [each.text for each in etree.fromstring(done.data).iter("{*}note")]


@pytest.mark.parametrize(
    "text", [one(unit("a")), two('<unit id="1"><segment><source>a</source></segment></unit>')], ids="12"
)
def test_each_warning_is_a_note_and_asks_for_review(fill, text):
    done = fill(text, origin="memory", warnings=["lacks '</note>&'", "a\0\x1b\r\n\uffff\ud800b"])
    assert notes(done) == ["lacks '</note>&'", "a b"] and "needs-review" in done.text
    assert done.report == Report(from_memory=1, with_warnings=1, written=1)


@pytest.mark.parametrize("warnings", [[], ["new", "old"]])
@pytest.mark.parametrize("kept", [[], [("me", "mine"), ("latticemt", "Earlier translation of “b”: c")]])
@pytest.mark.parametrize("version", [1, 2])
def test_filling_again_replaces_our_notes_on_the_translation_alone(fill, version, kept, warnings):
    name = "from" if version == 1 else "category"
    old = "".join(f'\n  <note {name}="{by}">{text}</note>' for by, text in [*kept, ("latticemt", "old")])
    text = two(f'<unit id="1">\n <notes>{old}\n </notes>\n <segment><source>a</source></segment></unit>')
    done = fill(one(unit("a", old)) if version == 1 else text, warnings=warnings)
    assert notes(done) == [text for _, text in kept] + warnings
    assert ("<notes>" in done.text) == (version == 2 and bool(kept + warnings))
    assert not re.search(r"\n *\n", done.text)


@pytest.mark.parametrize(
    "text",
    [
        one(
            unit(
                "a b",
                '<seg-source><mrk mtype="seg" mid="1">a</mrk> <mrk mtype="seg" mid="2">b</mrk></seg-source>',
            )
        ),
        two('<unit id="1"><segment><source>a</source></segment><segment><source>b</source></segment></unit>'),
    ],
    ids="12",
)
def test_a_note_names_its_segment_and_stays_while_another_is_filled(fill, text):
    first = fill(text, warnings=["old"])
    assert notes(first) == ["segment 1: old", "segment 2: old"]
    assert notes(fill(first.text.replace("Xb", ""), warnings=["new"])) == ["segment 1: old", "segment 2: new"]


GROUP = (
    '<group id="n" restype="x-gettext-plurals">'
    '<context-group><context context-type="x-gettext-msgctxt">list</context></context-group>'
    + unit("%d note", "", 'id="n[0]"')
    + unit("%d notes", "", 'id="n[1]"')
    + "</group>"
)


@pytest.mark.parametrize("out", ["app.xlf", "ru.xlf"])
def test_a_plural_group_of_a_template_gets_every_form(fill, out):
    done = fill(one(GROUP, ""), language="ru", out=out)
    assert done.asked == [
        Item(text, None, "list", form) for form, text in enumerate(["%d note", *["%d notes"] * 2])
    ]
    assert done.report == Report(by_machine=1, written=1)
    assert 'id="n[2]"' in done.text and 'target-language="ru"' in done.text


def test_a_plural_group_fails_whole(fill):
    done = fill(one(GROUP), lambda text: text * text.endswith("note"))
    assert done.text == one(GROUP) and done.report.failed == 1


def test_translations_in_the_output_are_kept(fill, tmp_path):
    kept, changed, gone = (
        unit(name, f"<target>{name.upper()}</target><note>Checked</note>", f'id="{name}"') for name in "abc"
    )
    (tmp_path / "de.xlf").write_text(one("\n".join([kept, changed, gone])))
    done = fill(one("\n".join([unit("a", "", 'id="a"'), unit("b2", "", 'id="b"')]), ""), out="de.xlf")
    rest = f'<target {DRAFT}>Xb2</target><note from="latticemt">Earlier translation of “b”: B</note>'
    assert done.text == one("\n".join([kept, unit("b2", rest, 'id="b"'), gone]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one(unit("a <b")), "line 5: the XML cannot be read"),
        (one(unit("a&nbsp;")), "line 5: .*nbsp"),
        ('<!DOCTYPE xliff [<!ENTITY a "b">]>' + two(""), "uses XML entities"),
        ("<tmx/>", "no XLIFF"),
        ("", "line 1: the XML cannot be read"),
        (one(unit("a")).replace('"de"', '"fr"'), "translates into fr, not de"),
        (one(unit("a")).replace('"en"', '"fr"'), "translates from fr, not en"),
    ],
)
def test_bad_files(fill, text, message):
    with pytest.raises(FileError, match=message):
        fill(text)


def test_a_unit_that_is_no_longer_to_be_translated_is_left(fill, tmp_path):
    (tmp_path / "de.xlf").write_text(one(unit("a")))
    assert fill(text := one(unit("a", "", 'id="1" translate="no"')), out="de.xlf").text == text
