"""Tools' markup on its way to the sources that are translated, and back."""

import html
import time
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt_client.errors import InvalidRequestError
from latticemt_server.http_front.markup import TagRules, template_of

X = TagRules(ignored={"x"})


@pytest.mark.parametrize(
    ("kind", "text", "sources"),
    [
        ("xml", 'Open <x id="5"></x> in <x id="11"></x>', ["Open %s in %s"]),
        ("xml", 'Click <x id="6"></x>Save<x id="13"></x>.', ["Click <g2>Save</g2>."]),
        ("xml", '50%<x id="3"></x> done', ['50%<x id="2"/> done']),
        ("", "[X0X] has [X9X] new files, %d old", ["%s has %d new files, %d old"]),
        ("xml", "a &lt; b &amp; c\nd", ["a < b & c\nd"]),
        ("xml", "<doc><h>One</h>\n<p>Two <b a='>'>2</b></p></doc>", ["One", "Two <g2>2</g2>"]),
        ("xml", "Buy <x>Red <b>Door</b></x> now<!-- <b> -->", ["Buy %s now%s"]),
        ("xml", "An &own; entity", ["An %s entity"]),
        ("xml", '<x id="0"></x> <x id="3"/>', []),
        (
            "html",
            "<p>Buy <x>Red</x> <a title='A tip'>now</a></p>",
            ['Buy <x id="1"/> <g id="2">now</g>', "A tip"],
        ),
        ("", "Open [X5X], not %s or <b>", ["Open %s, not %s or <b>"]),
        ("", " \n", []),
    ],
)
def test_sources_and_the_way_back(kind, text, sources):
    template = template_of(text, kind, X)
    assert (template.sources, template.filled(sources)) == (sources, text)


@pytest.mark.parametrize(
    ("text", "source", "translation", "wanted"),
    [
        (
            "Press  PLACEHOLDER  now PLACEHOLDER .",
            "Press %s now %s.",
            "Nun%s%s.",
            "Nun PLACEHOLDER PLACEHOLDER.",
        ),
        ("the PLACEHOLDER here", "the %s here", "%s hier", "PLACEHOLDER hier"),
        (
            " TAGPAIRSTART Save TAGPAIREND  it",
            "<g2>Save</g2> it",
            "Es <g2>tun</g2>!",
            "Es TAGPAIRSTART tun TAGPAIREND!",
        ),
    ],
)
def test_the_words_for_the_tags_of_trados(text, source, translation, wanted):
    template = template_of(text, "trados", X)
    assert (template.sources, template.filled([translation])) == ([source], wanted)


def test_splitting_tags():
    text = "<a>One <b>two</b></a><i>Three</i><i>four</i>"
    assert template_of(text, "xml", TagRules(splitting={"b"}, inline={"i"})).sources == [
        "One ",
        "two",
        "<g1>Three</g1><g4>four</g4>",
    ]


def test_each_mask_takes_its_own_place_among_real_placeholders():
    assert template_of("%s or [X1X] or %s", "", X).filled(["%s, %s, %s"]) == "%s, [X1X], %s"


@pytest.mark.parametrize("translation", ["%2$s von %1$s", "%s", "%s %s %s"])
def test_a_translation_with_other_masks_is_refused(translation):
    with pytest.raises(InvalidTranslation):
        template_of("[X0X] of [X6X]", "", X).filled([translation])


@pytest.mark.parametrize(
    ("text", "cause"), [("<a>b</c>", "ends no element"), ("<a>b", "no end tag"), ("<a>" * 600, "nested")]
)
def test_broken_xml(text, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        template_of(text, "xml", X)


PIECES = ["<a>", "</a>", "<x>", "</x>", "<b/>", "&amp;", "&lt;", "&#0;", "<!--", "-->", "<![CDATA[", "]]>"]
PIECES += ["%s", "%", "[X1X]", "word", " ", "\n", "<", "&", '"', "{", "}", "<g1>", "</g1>", "&lt;g1&gt;", "1"]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


def _tree(text):
    try:
        return ElementTree.canonicalize(f"<r>{text}</r>", with_comments=True)
    except ElementTree.ParseError:
        return None


@given(texts, st.booleans())
def test_a_copy_says_what_its_source_says(text, as_printf):
    plain = template_of(text, "", X, as_printf)
    assert plain.filled(plain.sources) == text
    try:
        template = template_of(text, "xml", X, as_printf)
    except InvalidRequestError:
        assert _tree(text) is None
    else:
        assert _tree(text) in (None, _tree(template.filled(template.sources)))


@given(texts)
def test_a_translation_stays_text(text):
    assert html.unescape(filled := template_of("Text", "xml", X).filled([text])) == text and "<" not in filled


@pytest.mark.parametrize("piece", ["<a b='", "<!--", "<![CDATA[", "<?", "<a ", "&", "a<x/>", "[X1"])
def test_time_is_linear(piece):
    started = time.process_time()
    for kind in ("xml", ""):
        template = template_of(piece * 30_000, kind, X)
        template.filled(template.sources)
    assert time.process_time() - started < 10
