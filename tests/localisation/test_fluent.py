import pytest
from fluent.syntax import ast, parse
from hypothesis import given
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.messages import Translation
from latticemt.localisation.pretranslating import check_catalogues
from latticemt_client.files import FileError
from support.trees import HOSTILE, fill, filled, read

SOURCE = """### The header

-brand-name = Send
    .gender = masculine
-folder = x
# Hub is a name, and should not be translated.
title = Hub

## A group

# $n (Number)
files =
    x { NUMBER($n) ->
        [0] x
        [one] { $n } x
       *[other] { $n } x { -brand-name }
    } x
button =
    .label = x { "{" } { DATETIME($d, month: "long") }
    .accesskey = k
    .style = width: 3em
keys =
    { PLATFORM() ->
       *[linux] x
        [macos] x
    }
long =
    x

    x { title }
"""


def shouted(text):
    return text.replace(" x", " X")


@pytest.mark.parametrize("change", [str, lambda text: "\ufeff" + text.strip().replace("\n", "\r\n")])
def test_a_new_file_differs_from_its_source_in_the_texts_alone(tmp_path, change):
    assert filled(tmp_path, ".ftl", change(SOURCE)) == change(shouted(SOURCE))


def test_plurals_get_the_categories_of_the_target(tmp_path):
    source = "a = { $n ->\n  [one] one x\n *[other] { $n } x\n}\n"
    assert filled(tmp_path, ".ftl", source, language="hr") == (
        "a =\n    { $n ->\n        [1] ONE X\n        [one] { $n } X\n        [few] { $n } X\n"
        "       *[other] { $n } X\n    }\n"
    )


def test_what_is_missing_is_added_in_place(tmp_path):
    source = "# A\na = x\nb = x\n    .label = x\n    .accesskey = k\n    .title = x\n\n## C\n\nc = x\n"
    earlier = "# Mine\nb=\n  .title=mein\nold = alt"
    assert filled(tmp_path, ".ftl", source, earlier) == (
        "# A\na = X\n# Mine\nb= X\n  .label = X\n  .accesskey = k\n  .title=mein\n\n## C\n\nc = X\nold = alt"
    )


def test_a_message_with_a_failed_part_is_left_out_but_a_term_is_not(tmp_path):
    source = "-t = bad\na = good\n    .b = bad\nc = good\n"
    assert filled(tmp_path, ".ftl", source, translate={"good": "gut"}.get) == "-t = bad\nc = gut\n"
    fill(tmp_path / "en.ftl", tmp_path / "out.ftl")
    assert (tmp_path / "out.ftl").read_text() == "-t = BAD\na = GOOD\n    .b = BAD\nc = gut\n"


def test_a_persons_grammar_is_no_fault_but_an_unknown_variable_is(tmp_path):
    (tmp_path / "en.ftl").write_text("a = { -t } has { $n }\nb = { $n }\n")
    (tmp_path / "pl.ftl").write_text(
        'a = { -t.gender ->\n *[male] { -t(case: "x") } '
        "{ $n ->\n [one] 1\n *[many] { $n }\n }\n [female] y\n }\n"
        "b = { $m }\n"
    )
    [broken] = check_catalogues(tmp_path / "en.ftl", tmp_path / "pl.ftl", "en", "pl").broken
    assert "$m" in broken


def text_of(pattern):
    return "".join(
        each.value if isinstance(each, ast.TextElement) else each.expression.parse()["value"]
        for each in pattern.elements
    )


def test_any_translation_stays_text(tmp_path):
    source = "".join(f"k{at} = t{at}\n" for at in range(len(HOSTILE)))
    text = filled(tmp_path, ".ftl", source, translate=lambda text: HOSTILE[int(text[1:])])
    assert [text_of(each.value) for each in parse(text).body] == [
        each.strip() for each in HOSTILE if "}" not in each
    ]


PIECES = [
    "{n, plural,",
    " one {",
    " other {",
    " =x {",
    "}",
    "{ $n }",
    "\n",
    " ",
    "a",
    "[",
    "*",
    ".",
    "#",
    "\r",
    "'",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.booleans())
def test_what_passes_the_check_is_one_message(text, in_branch):
    source = read("a.ftl", "a = { $n ->\n *[other] { $n }\n}\n    .b = c\n")
    texts = {"": f"{{n, plural, other {{{text}}}}}" if in_branch else text}
    try:
        source.check(source.messages[0], texts)
    except InvalidTranslation:
        return
    translations = {"a": Translation(texts, True), "a.b": Translation({"": "d"}, True)}
    [message] = parse(source.filled(None, translations, "de").decode()).body
    assert message.value and [each.id.name for each in message.attributes] == ["b"]


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a = b\nc = { $d\ne = f\n", "line [23]: Fluent cannot read"),
        (b"a = b\nc = \xe4", "line 2: the text is not UTF-8"),
        pytest.param("a = " + "{" * 1_000_000, "nested over 64", id="deep"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(content, cause):
    with pytest.raises(FileError, match=cause):
        read("a.ftl", content)
