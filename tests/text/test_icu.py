import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.constraints.icu import with_categories
from latticemt.constraints.masking import PlaceholderMasking
from latticemt.constraints.sentence import SegmentConstraints, SentenceConstraints
from latticemt.pipeline.segments import translate_segment
from latticemt.text.codes import find_codes
from latticemt.text.icu import find_choices, keeps_arguments, paired_branches, with_safe_apostrophes
from latticemt_client.results import Hypothesis, Result
from support.scripted import scripted
from support.trees import shown_by_icu

FILES = "{n, plural, one {# file} other {# files}}"


@pytest.mark.parametrize(
    ("source", "language", "wanted"),
    [
        (FILES, "de", FILES),
        (FILES, "ja", "{n, plural, other {# files}}"),
        (FILES, "ru", "{n, plural, one {# file} few {# files} many {# files} other {# files}}"),
        (FILES, "tlh", FILES),
        ("{n,plural,=1{a}other{# b}}", "de", "{n,plural,=1{a}other{# b}}"),
        ("{n, plural, =1{a} other{# b}}", "hr", "{n, plural, =1{a} one{# b} few{# b} other{# b}}"),
        ("{n, plural, one {a} other {# b}}", "hr", "{n, plural, =1 {a} one {# b} few {# b} other {# b}}"),
        ("{n, plural, offset:1 =1 {a} other {b}}", "de", "{n, plural, offset:1 =1 {a} one {b} other {b}}"),
        ("{n, selectordinal, one {#st} two {#nd} other {#th}}", "de", "{n, selectordinal, other {#th}}"),
        ("{g, select, one {a} other {b}}", "ru", "{g, select, one {a} other {b}}"),
    ],
)
def test_plurals_get_the_categories_of_the_target(source, language, wanted):
    assert with_categories(source, language) == wanted == with_categories(wanted, language)


def through_the_pipeline(source, language, answer):
    def translate(sentence):
        yield from ()
        return Result([Hypothesis(answer(sentence.text))])

    job = translate_segment(scripted({}), source, SegmentConstraints("en", language), translate)
    with pytest.raises(StopIteration) as end:
        while True:
            next(job)
    return end.value.value.text


def test_icu_reads_a_nested_translation_with_elisions():
    source = "From {g, select, x {from {name}} other {{n, plural, one {from a file} other {from # files}}}}"
    text = through_the_pipeline(source, "fr", lambda text: text.replace("From ", "D'").replace("from ", "d'"))
    assert shown_by_icu(text, "fr", g="x", name="Al", n=1) == "D’d’Al"
    assert [shown_by_icu(text, "fr", g="y", n=n) for n in (0, 1, 2)] == [
        "D’d’0 files",
        "D’d'a file",
        "D’d’2 files",
    ]


@pytest.mark.parametrize(
    ("source", "text", "wanted"),
    [
        ("the {name}", "l'{name} d'<b>x</b> c'est", "l’{name} d’<b>x</b> c'est"),
        ('Open "{name}"', "Öffne '{name}'", "Öffne ‘{name}’"),
        ("''{name}'' of {x}", "''{name}'' de l''{x}", "''{name}'' de l''{x}"),
        ("Type '{name}' in {x}", "Tapez « {name} » dans l'{x}", "Tapez '{name}' dans l’{x}"),
        ("the {{name}}", "l'{{name}}", "l'{{name}}"),
        ("<a href='{url}'>x</a>", "<a href='{url}'>y</a>", "<a href='{url}'>y</a>"),
    ],
)
def test_a_translation_quotes_only_what_its_source_does(source, text, wanted):
    assert with_safe_apostrophes(source, text) == wanted


@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ("{who}: {n, plural, =1 {eine} few {#} other {{n} Dateien}}", True),
        ("{who}: {n} Dateien", True),
        ("{n, plural, one {#} other {#}}", False),
        ("{who} {zahl, plural, one {#} other {#}}", False),
        ("{who} {n, plural, one {#} andere {#}}", False),
        ("{who} {n, plural, one {#} other {#}", False),
        ("{who} {n, Plural, one {#} other {#}}", False),
    ],
)
def test_a_translation_needs_the_arguments_of_its_source(text, is_kept):
    assert keeps_arguments("{who} has " + FILES, text) is is_kept
    assert keeps_arguments("{who}", "{wer}") is None


def test_branches_are_learnt_in_the_form_in_which_they_are_looked_up():
    source = "{g, select, x {She} other {They}} lost " + FILES
    target = "{n, plural, =1 {# Datei} other {# Dateien}} verlor {g, select, x {sie} other {man}}"
    pairs = dict(paired_branches(source, target))
    wanted = "{n, plural, one {# Datei} other {# Dateien}} verlor {g, select, x {sie} other {man}}"
    assert through_the_pipeline(source, "de", pairs.__getitem__) == wanted
    assert paired_branches(FILES, "{n} Dateien") == []


PIECES = [
    "{n, plural,",
    "{g,select,",
    " one {",
    " other {",
    "=1{",
    "}",
    "}}",
    "#",
    "'",
    "a",
    "{x}",
    "<b>",
    " ",
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=16).map("".join)] * 2)
def test_any_text_is_taken(source, text):
    assert len(list(find_choices(with_categories(source, "ar")))) == len(list(find_choices(source)))
    keeps_arguments(source, text)
    paired_branches(source, text)
    assert with_safe_apostrophes(source, text).count("{") == text.count("{")


@pytest.mark.timeout(20)
@pytest.mark.parametrize("end", ["", "}}"])
def test_deep_nesting_is_no_choice(end):
    assert not list(find_choices("{a, select, other {" * 20_000 + end * 20_000))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("{ $num } files", "17 files"),
        ("{{count}} new files", "17 new files"),
        ("{count} file", "X file"),
        ("{app} files", "X files"),
    ],
)
def test_the_model_sees_a_number_for_a_count_before_a_plural(text, shown):
    assert PlaceholderMasking(SentenceConstraints(text, SegmentConstraints("en", "de"))).source == shown


def test_the_placeholders_of_the_formats_are_codes_and_prose_is_not():
    codes = [
        "%arg",
        "%L1",
        "%Ln",
        "%,d",
        "%1$,.2f",
        "%1$tY",
        "{0,-10:C}",
        "{0:yyyy-MM-dd HH:mm}",
        "@:a.b",
        "'{'",
    ]
    assert [each.text for each in find_codes(" x ".join(codes))] == codes
    assert not find_codes("Up 5%,down 3%, me@host:path {1: a} @: 50% then")


def test_a_known_element_needs_no_quotes():
    tags = ['<img src=x title="a b">', "<a href=http://example.org/y>", "</a>", "<input disabled type=text/>"]
    assert [each.text for each in find_codes(" x ".join(tags))] == tags
    assert not find_codes("<a file name> <key name=value>")
