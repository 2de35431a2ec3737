"""Marks, layout and accelerators, with no model."""

from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.constraints.accelerators import (
    Accelerator,
    find_accelerator,
    with_accelerator,
    without_accelerators,
)
from latticemt.constraints.layout import lay_out
from latticemt.constraints.masking import PlaceholderMasking
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.search.repetition import has_loop
from latticemt.text.codes import compared_codes, find_codes, keeps_codes
from latticemt_client.errors import GuaranteeError


def constraints(text):
    return SentenceConstraints(text, SegmentConstraints("en", "de", syntax=lay_out(text, "en", "de").syntax))


def rebuilt(segment, change=str, target="de"):
    layout = lay_out(segment, "en", target)
    texts = [part.restore(change(part.text)) for part in layout.parts]
    return "".join(gap + text for gap, text in zip(layout.gaps, [*texts, ""], strict=True))


@pytest.mark.parametrize(
    "mark",
    [
        *[
            "%s",
            "%1$d",
            "%-10s",
            "%.*s",
            "%2$*1$s",
            "%lld",
            "%ls",
            "%llo",
            "%'d",
            "%5.2f",
            "%(name)s",
            "%1",
            "%%",
            "%@",
        ],
        *[
            "%<PRIu64>",
            "%08<PRIx32>",
            "{}",
            "{0}",
            "{name}",
            "{a.b[0]:>8.2f}",
            "{{name}}",
            "{{ name }}",
            "${x}",
            "$x",
        ],
        *["<br/>", '<x id="1"/>', "&amp;", "%PRODUCTNAME"],
    ],
)
def test_marks(mark):
    assert [each.text for each in find_codes(f"Use {mark}, or not.")] == [mark]


@pytest.mark.parametrize(
    "text", ["50% of it", "eine 10%ige Lösung", "a < b > c", "<file>", "{on|off}", "A & B"]
)
def test_what_is_no_mark(text):
    assert not find_codes(text)


@pytest.mark.parametrize(
    ("source", "right", "wrong"),
    [
        ("%s has %d", "%s hat %d", ["%d hat %s", "%s hat", "%s hat %d %d", "%s hat %d %", "%s hat %ld"]),
        ("%1$s of {b}", "{b} von %1$s", ["{b} von %s", "{b} von %1$s }"]),
        ("<b>a {x}</b> {y}", "{y} <b>{x} a</b>", ["<b>a {y}</b> {x}", "</b>a {x}<b> {y}"]),
        ("<b><i>a</i></b>", "<b><i>e</i></b>", ["<b><i>e</b></i>"]),
        ("no marks", "keine", ["keine %s", "keine<br/>"]),
    ],
)
def test_what_holds(source, right, wrong):
    assert constraints(source).is_satisfied_by(right)
    assert not any(map(constraints(source).is_satisfied_by, wrong))


@pytest.mark.parametrize(
    ("source", "translation", "is_safe"),
    [
        ("It is $56.89.", "Es macht 56,89 $.", True),
        ("It is $1,200 or $30.", "Es macht 1.200 oder dreißig Dollar.", True),
        ("From $5 to $10", "Von 5 bis 10$", True),
        ("It raised $2M.", "Es nahm 2 Mio. USD ein.", True),
        ("It is 5 dollars.", "Es macht $5.", True),
        ("Delete $1", "Löschen", False),
        ("Delete $1", "1 löschen", False),
        ("$1 of $2", "1 von $2", False),
        ("Pay $1 now, or $20", "Zahle jetzt $2, oder 20 $", False),
        ("$8 $9 $10", "$8 $9 10 $", False),
    ],
)
def test_an_amount_of_money_is_no_placeholder(source, translation, is_safe):
    assert keeps_codes(*compared_codes(source, translation), by_person=True) == is_safe


def test_a_stored_translation_may_number_its_placeholders_but_not_lose_or_swap_them():
    def takes_same_arguments(source, translation, is_plural):
        return keeps_codes(find_codes(source), find_codes(translation), by_person=True, is_plural=is_plural)

    takes = partial(takes_same_arguments, "%s has %-5d")
    assert takes("%2$d hat %1$s", False) and takes("%s hat %8i", False)
    assert not any(takes(each, False) for each in ("%d hat %s", "%s hat", "%1$d hat %2$s", "%s hat %d %s"))
    assert takes_same_arguments("%d file", "eine Datei", True)
    takes = partial(takes_same_arguments, 'added $t(tracks, {"count": {{n}} })')
    assert takes("{{n}} $t(titel) dazu", False) and not takes("$t(titel) dazu", False)


@pytest.mark.parametrize(
    ("text", "part"),
    [("<html>Click <b>Save", "Click <b>Save"), ("Click Save</b>", "Click Save"), ("</p>See it<p>", "See it")],
)
def test_a_tag_with_no_partner_stays_outside_if_it_is_no_word(text, part):
    assert [each.text for each in lay_out(text, "en", "de").parts] == [part]


@pytest.mark.parametrize(
    ("segment", "parts"),
    [
        ("\n  -a, --all    show all\n\tof it\n", ["-a, --all", "show all", "of it"]),
        (
            "This is a long line of help that was\n   wrapped. Next.",
            ["This is a long line of help that was wrapped.", "Next."],
        ),
        ("<p>One <b>thing</b>. Two.</p>", ["One <b>thing</b>.", "Two."]),
        ("Click <b>here. Then</b> go.", ["Click", "here.", "Then", "go."]),
        ('See <a title="A. B  c">this</a> now', ['See <a title="A. B  c">this</a> now']),
        ("git diff <a> <b>", ["git diff <a> <b>"]),
        ("Save _As", ["Save As"]),
    ],
)
def test_parts(segment, parts):
    assert [each.text for each in lay_out(segment, "en", "de").parts] == parts
    assert rebuilt(segment) == segment


def test_sentences_are_joined_as_the_target_language_does():
    assert (rebuilt("一つ。二つ。", target="zh"), rebuilt("一つ。二つ。")) == (
        "一つ。二つ。",
        "一つ。 二つ。",
    )
    assert rebuilt("One<br>\nTwo <b>a. B</b>, c") == "One<br>\nTwo <b>a. B</b>, c"


@given(
    st.lists(
        st.sampled_from(["word", "a longer run of words here", "End.", "%s", " ", "  ", "\n", "\n ", "\t"])
    ),
    st.sampled_from([str.upper, lambda text: text + " und noch mehr", lambda text: text.replace(" ", "", 1)]),
)
def test_newlines_and_edges_survive_any_translation(pieces, change):
    segment = " ".join(pieces).replace(" \n", "\n")
    try:
        text = rebuilt(segment, change) if segment.strip() else segment
    except GuaranteeError:  # one word cannot take a line break
        assert any(
            each.breaks and " " not in change(each.text) for each in lay_out(segment, "en", "de").parts
        )
        return
    assert text.count("\n") == segment.count("\n")
    assert text.partition(text.strip() or "x")[::2] == segment.partition(segment.strip() or "x")[::2]


@pytest.mark.parametrize(
    "text", ["_Open", "E_xit", "Pre_ferences…", "Save &As", "E&xit", "~Help", "_OK", "Use _default"]
)
def test_accelerators(text):
    assert find_accelerator(text, "en").mark in text


@pytest.mark.parametrize(
    "text",
    [
        "file_name",
        "pg_dump",
        "AT&T",
        "a && b",
        "&amp;",
        "~/x",
        "HEAD~n",
        "_a _b",
        "__init__",
        "size_t",
        "a?x=1&page=2",
    ],
)
def test_what_is_no_accelerator(text):
    assert find_accelerator(text, "en") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Datei speichern", "Datei _speichern"),
        ("%s öffnen", "%s ö_ffnen"),
        ("保存...", "保存(_S)..."),
        ("--so Ende", "--so _Ende"),
    ],
)
def test_where_an_accelerator_goes(text, expected):
    assert with_accelerator(text, Accelerator(0, "_", "S")) == expected


def test_phrases_are_learnt_without_accelerators():
    assert without_accelerators("_Open", "Ö_ffnen", "en") == ("Open", "Öffnen")
    assert without_accelerators("&Open", "開く(&O)", "en") == ("Open", "開く")
    assert without_accelerators("pg_dump", "pg_dump", "en") == ("pg_dump", "pg_dump")


def test_stand_ins():
    assert (
        PlaceholderMasking(constraints("Put %d of {a} at 0x%x in X <b>now</b>")).source
        == "Put 17 of Y at Z in X [now]"
    )


def test_loops():
    assert has_loop([9, *[1, 2] * 3]) and has_loop([1] * 6) and has_loop([1, 2, 3, 4] * 3)
    assert not (has_loop([1, 2] * 2 + [1]) or has_loop([1] * 5) or has_loop(range(30)))
