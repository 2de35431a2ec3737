from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.html import HtmlFile
from latticemt.formats.strings.messages import Translation
from latticemt_client.files import FileError
from support.documents import Files, edit, in_words, shout, tree

PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
  <title>«Fish» &amp; «chips»</title>
  <meta name="description" content="«A shop»">
  <meta name="viewport" content="width=device-width">
  <style>p::after { content: "text" }</style>
  <script>if (a < b) say("<p>text</p>")</script>
</head>
<body>
  <nav aria-label='«Main menu»'>
    <a href="/">«Home»</a>
    <a href="/about?a=1&amp;b=2">
      <i class="icon"></i> «About»
    </a>
  </nav>
  <!-- a comment -->
  <p>«Call» <code>fry()</code> «for» <a href="x" title="«Tip»">«our» <b>«best»</b></a>&nbsp;«today».<br>
  «Or not».
  <p translate="no">Brand <b>name</b> <span translate="yes">«and this»</span>
  <P CLASS=plain>«See» <img src="a.png" alt="«A cod»"> «at» <span class="notranslate">Chippy</span>.
  <pre>some
    code</pre>
  <ul><li>«One»<li translate=no>Two<li>«Three»</ul>
  <blockquote lang="fr">Bonjour</blockquote>
  <input placeholder="«Your name»" value="name"><input type="submit" value="«Send»">
  <textarea placeholder="«Your text»">text</textarea>
</body>
</html>
"""
SOURCE = PAGE.replace("«", "").replace("»", "")
SHOUTED = "".join(
    each.upper() if at % 2 else each for at, each in enumerate(PAGE.replace("»", "«").split("«"))
).replace('lang="en"', 'lang="de"')


def read(text):
    return HtmlFile(text.encode(), Path("a.html"))


def filled(text, translate, language="de"):
    file, translations = read(text), {}
    for message in file.messages:
        with suppress(InvalidTranslation):
            file.check(message, texts := {"": translate(message.texts[""])})
            translations[message.key] = Translation(texts, True)
    return file.filled(None, translations, language).decode()


@pytest.mark.parametrize("variant", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_only_the_text_and_the_language_change(tmp_path, variant):
    files = Files(tmp_path, "html", variant(SOURCE))
    assert files.fill() == variant(SHOUTED)
    assert files.stays()


def test_a_sentence_is_one_message_with_its_tags():
    messages = read("<p>Call <code>a</code> for <a href=x>our\n  <b>caf&eacute;</b></a>.").messages
    assert [each.texts[""] for each in messages] == [
        'Call <x id="1"/> for <g id="2">our <g id="3">café</g></g>.'
    ]


@pytest.mark.parametrize(
    ("source", "language", "expected"),
    [
        ("Text <b>only</b>", "de", "TEXT <b>ONLY</b>"),
        ("<html><p>Text", "pt_BR", '<html lang="pt-BR"><p>TEXT'),
        ("<html lang=en><p>Text", "ar", '<html dir="rtl" lang="ar"><p>TEXT'),
        ('<html xml:lang="en" dir="ltr"><p>Text', "he", '<html xml:lang="he" dir="rtl"><p>TEXT'),
        ('<div lang="en">Text</div>', "de", '<div lang="de">TEXT</div>'),
        ("<img alt=cod>", "de", '<img alt="COD">'),
        ("<p>Hi {{ name }}{% if a %}, you{% endif %}", "de", "<p>HI {{ name }}{% if a %}, YOU{% endif %}"),
        ("<td>One</td><td>Two <a", "de", "<td>ONE</td><td>TWO <a"),
    ],
)
def test_fragments_and_languages(source, language, expected):
    assert filled(source, shout, language) == expected


@pytest.mark.parametrize(
    ("charset", "expected"),
    [("ISO-8859-1", b"\xe9 &#8222;\xfc&#22909;"), ("windows-1252", b"\xe9 \x84\xfc&#22909;")],
)
def test_the_declared_charset_is_read_and_written(tmp_path, charset, expected):
    head = f'<meta http-equiv="Content-Type" content="text/html; charset={charset}"><p>'.encode()
    files = Files(tmp_path, "html", head + b"\xe9")
    files.fill(lambda text: text + " „ü好")
    assert files.out.read_bytes() == head + expected
    assert files.stays()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<p>a\n\xe9", "line 2: .* UTF-8"),
        (b"<meta charset=nothing>", "unknown charset nothing"),
        ("<meta charset=latin1>é".encode(), "is UTF-8, but"),
        (b"<b>" * 100_000, "nested"),
    ],
)
def test_bad_input_is_refused(data, cause):
    with pytest.raises(FileError, match=cause):
        HtmlFile(data, Path("a.html"))


@pytest.mark.parametrize(
    ("start", "expected"),
    [("<html>", "&copy; &#252;"), ("<html><meta charset=utf-8>", "&copy; ü"), ("<p>", "&copy; ü")],
)
def test_references_stay_and_a_page_in_ascii_with_no_charset_stays_in_ascii(start, expected):
    assert filled(start + "&copy; u", lambda text: text.replace("u", "ü")).endswith(">" + expected)


def test_an_attribute_and_its_sentence_have_their_own_owners(tmp_path):
    files = Files(tmp_path, "html", '<p>See <img src="a" alt="a cod"> here</p>')
    files.fill()
    edit(files.out, "A COD", "ein Dorsch")
    assert files.fill(in_words(str.title), renew=True) == '<p>See <img src="a" alt="ein Dorsch"> Here</p>'
    edit(files.source, "here", "there")
    assert files.fill() == '<p>SEE <img src="a" alt="ein Dorsch"> THERE</p>'


def test_a_persons_attribute_is_not_lost_with_its_element_or_by_renewing(tmp_path):
    files = Files(tmp_path, "html", '<p>See <img alt="a cod"><p>Or <a href="a">this</a>')
    files.fill()
    edit(files.out, "A COD", "ein Dorsch")
    edit(files.out, 'href="a"', 'href="a" title="Englisch"')
    assert "Englisch" in files.fill(renew=True)
    edit(files.source, '<img alt="a cod">', "nothing")
    with pytest.raises(FileError, match="cannot be paired"):
        files.fill()


def test_new_blocks_and_changed_markup_reach_the_output(tmp_path):
    files = Files(tmp_path, "html", SOURCE)
    files.fill()
    edit(files.out, "THREE", "Drei")
    edit(files.out, "Bonjour", "Salut")
    edit(files.source, "<li>Three", '<li class="new">More<li>Three')
    edit(files.source, "a < b", "a < c")
    expected = SHOUTED.replace("<li>THREE", '<li class="new">MORE<li>Drei').replace("a < b", "a < c")
    assert files.fill() == expected.replace("Bonjour", "Salut")
    assert files.asked == ["More"]
    assert files.stays()


SIGNS = [*"<>&\"'= \n", "a", "</p>", "</title>", "<script>", "<!--", "-->", "&amp;", "{{", " onclick="]
texts = st.lists(st.sampled_from(SIGNS), min_size=1, max_size=8).map("".join)


@settings(max_examples=100)
@given(texts, texts)
def test_a_translation_never_makes_or_breaks_markup(before, after):
    text = filled(SOURCE, in_words(lambda words: before + words + after))
    assert text != SOURCE.replace('"en"', '"de"')
    assert tree(text) == tree(SOURCE)


PIECES = [
    *SIGNS,
    "word ",
    "<p>",
    "<b>",
    "</b>",
    "<br>",
    "<a title=t>",
    "</a>",
    "<code>",
    "</code>",
    "<li>",
    "<img alt='a b'>",
    "</",
    "<i translate=no>",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
@example("<b><code></b>a")
def test_any_text_keeps_its_tree(source):
    assert read(source).filled(None, {}, "de") == source.encode()
    assert tree(filled(source, shout)) == tree(source)


def test_a_real_page_keeps_its_tree(data, tmp_path):
    source = (data / "formats/localisation/html/index.html").read_text()
    files = Files(tmp_path, "html", source)
    assert tree(files.fill()) == tree(source)
    assert files.report.by_machine > 60 and not files.report.failed
    assert files.stays()
