"""Android's string resources."""

import pytest

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.android import AndroidFile
from latticemt_client.files import FileError
from support.platforms import HOSTILE, aapt, fill, is_field, load, texts_of

XLIFF = ' xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"'


def resources(*lines, namespace=XLIFF, indent="    "):
    return (
        f"<resources{namespace}>"
        + "".join(f"\n{each and indent}{each}" for each in lines)
        + "\n</resources>\n"
    )


def android(*lines, **options):
    return load(AndroidFile, resources(*lines, **options))


def string(name, value):
    return f'<string name="{name}">{value}</string>'


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (r"Don\'t say \"no\"\n\tor \\ \u00e9\uD83D\uDE42", 'Don\'t say "no"\n\tor \\ é🙂'),
        ("\n   wrapped\n   line  ", "wrapped line"),
        ('"  it\'s  " kept', "  it's   kept"),
        (r"\@home\u0020", "@home "),
        ("<![CDATA[<b>bold</b> &amp;]]>", "<b>bold</b> &amp;"),
        ("a<!-- note --> &lt;i>b&lt;/i>", "a <i>b</i>"),
    ],
)
def test_a_text_is_read_as_aapt_reads_it(value, text, tmp_path):
    assert texts_of(android(string("a", value)).messages) == {"a": text}
    if text.isascii():
        assert is_field(text, aapt(resources(string("a", value)).encode(), tmp_path))


def test_what_is_no_text_is_left_out():
    source = android(
        '<string name="id" translatable="false">x</string>',
        string("alias", "@string/a"),
        '<color name="red">#f00</color>',
        '<string-array name="ids" translatable="false"><item>x</item></string-array>',
        string("a", "Phone"),
        '<string name="a" product="tablet">Tablet</string>',
        string("blank", ""),
    )
    assert texts_of(source.messages) == {"a": "Phone", "a@tablet": "Tablet"}
    assert fill(source, None, {"a": "Telefon", "a@tablet": "Tafel"}).decode() == resources(
        string("a", "Telefon"), '<string name="a" product="tablet">Tafel</string>', string("blank", "")
    )


def test_markup_comes_back_as_it_was_written():
    name, brand = '<xliff:g id="n" example="Bo">%1$s</xliff:g>', '<xliff:g id="b">Big App</xliff:g>'
    source = android(
        string("a", f'<font color="red">{name}</font> likes {brand}'), string("b", "<![CDATA[<b>x</b>]]>")
    )
    assert source.messages[0].texts[""] == '<font color="red">%1$s</font> likes <g translate="no">Big App</g>'
    texts = {"a": '<g translate="no">Big App</g> <u> <font color="red">%1$s</font>', "b": "<b>y</b>"}
    assert fill(source, android(namespace=""), texts).decode() == resources(
        string("a", f'{brand} &lt;u&gt; <font color="red">{name}</font>'), string("b", "<![CDATA[<b>y</b>]]>")
    )
    with pytest.raises(InvalidTranslation):
        fill(source, None, {"a": "</font> %1$s"})


@pytest.mark.parametrize("value", ["plain", '"quoted"', "<![CDATA[data]]>", "<b>styled</b>"])
def test_a_translation_stays_text(value, tmp_path):
    texts = {f"s{at}": each for at, each in enumerate(HOSTILE)}
    data = fill(android(*(string(key, value) for key in texts)), None, texts)
    assert texts_of(load(AndroidFile, data).messages) == texts
    compiled = aapt(data, tmp_path)
    assert [each for each in HOSTILE if not is_field(each, compiled)] == []


def test_new_strings_take_their_place_and_comments_and_the_files_indentation():
    source = android(
        "<!-- Menu -->",
        string("a", "A"),
        string("b", "B"),
        "",
        "<!-- Help -->",
        string("c", "C") + " <!-- short -->",
    )
    earlier = android("<!--Menu-->", string("b", "&#223;"), string("old", "O"), indent="\t")
    assert fill(source, earlier, {"a": "Ä", "c": "Ç"}).decode() == resources(
        *("<!--Menu-->", string("a", "Ä"), string("b", "&#223;")),
        *("", "<!-- Help -->", string("c", "Ç") + " <!-- short -->", string("old", "O")),
        indent="\t",
    )


def test_an_empty_root_takes_strings_and_namespaces():
    source = android(string("a", "<xliff:g>%s</xliff:g> A"))
    data = fill(source, load(AndroidFile, "<resources/>\n"), {"a": "%s B"})
    assert data.decode() == resources(string("a", "<xliff:g>%s</xliff:g> B"))


def plural(**forms):
    items = (f'    <item quantity="{name}">{text}</item>' for name, text in forms.items())
    return '<plurals name="p">', *items, "</plurals>"


def test_a_plural_gets_its_forms_and_keeps_those_that_it_has():
    source, forms = android(*plural(one="a", other="b")), {"one": "я", "few": "f", "many": "m", "other": "o"}
    assert fill(source, None, {"plurals/p": forms}).decode() == resources(*plural(**forms))
    data = fill(source, android(*plural(one=r"\u044f", other="o")), {"plurals/p": forms})
    assert data.decode() == resources(*plural(**forms | {"one": r"\u044f"}))


def array(*texts):
    return '<string-array name="r">', *(f"    <item>{each}</item>" for each in texts), "</string-array>"


def test_an_array_keeps_its_length():
    source = android(*array("a", "@string/x", "c", "d"))
    assert list(texts_of(source.messages)) == ["array/r[0]", "array/r[2]", "array/r[3]"]
    expected = resources(*array("A", "@string/x", "c", "D"))
    assert fill(source, None, {"array/r[0]": "A", "array/r[3]": "D"}).decode() == expected
    assert fill(source, android(*array("A")), {"array/r[3]": "D"}).decode() == expected


def test_a_reference_is_kept_but_not_learnt():
    source, earlier = android(string("a", "A")), android(string("a", "@string/b"))
    assert [each.is_reviewed for each in earlier.translations(source, "de")] == [False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (resources("<string>a</string>"), "line 2: <string> has no name"),
        (resources(*plural(some="a")), "line 3: the quantity"),
        (resources(string("a", "R & D")), "line 2: the XML cannot be read"),
        (resources(string("a", "\0")), "line 2: .*; mend it"),
        ("<manifest/>", "is <resources>"),
        ('<!DOCTYPE r [<!ENTITY a "b">]>' + resources(string("a", "&a;")), "entities"),
        (resources(string("a", "<b>" * 5000 + "</b>" * 5000)), "cannot be read"),
    ],
    ids=range(7),
)
def test_a_malformed_file_is_refused(text, cause):
    with pytest.raises(FileError, match=cause):
        load(AndroidFile, text)


def test_a_plural_keeps_its_comments():
    def commented(lines):
        return lines[0], "    <!-- For 1 -->", *lines[1:]

    forms = {"one": "e", "few": "f", "other": "o"}
    data = fill(android(*commented(plural(one="a", other="b"))), None, {"plurals/p": forms})
    assert data.decode() == resources(*commented(plural(**forms)))


def test_protected_text_loses_neither_its_spaces_nor_its_quoting():
    source = android(string("a", '"At<xliff:g> %s</xliff:g> <xliff:g>Bo\'s</xliff:g>"'))
    assert texts_of(source.messages) == {"a": 'At %s <g translate="no">Bo\'s</g>'}
    data = fill(source, None, texts_of(source.messages))
    assert data.decode() == resources(string("a", r"At <xliff:g>%s</xliff:g> <xliff:g>Bo\'s</xliff:g>"))


def test_a_typed_array_has_only_its_words_translated():
    source = android('<array name="r"><item>#fff</item><item>8dp</item><item>Big</item></array>')
    assert texts_of(source.messages) == {"array/r[2]": "Big"}
