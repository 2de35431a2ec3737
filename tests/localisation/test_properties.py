"""Java's resource bundles."""

import time

import javaproperties
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.properties import PropertiesFile
from latticemt_client.files import FileError
from support.platforms import HOSTILE, fill, java, load, texts_of


def bundle(text):
    return load(PropertiesFile, text)


SYNTAX = "! note \\\n  a\\ b\\:c : one \\\n    two\nd=\\u00e9\\t\\\\\ne f\ng:h=i\ng=last\nk\\\n  l=m\n"


def test_the_syntax_is_javas(tmp_path):
    expected = {"a b:c": "one two", "d": "é\t\\", "e": "f", "g": "last", "kl": "m"}
    assert texts_of(bundle(SYNTAX).messages) == expected
    assert [each.line for each in bundle(SYNTAX).messages] == [2, 4, 5, 7, 8]
    assert java(SYNTAX.encode(), tmp_path) == expected


@pytest.mark.parametrize("entry", ["{}=x\n", "{} x\n", "{} : x\\n\\\n  é\n"])
def test_a_translation_stays_text(entry, tmp_path):
    texts = {f"s{at}": each for at, each in enumerate(HOSTILE)}
    data = fill(bundle("".join(map(entry.format, texts))), None, texts)
    assert texts_of(bundle(data).messages) == texts
    assert java(data, tmp_path) == texts


@pytest.mark.parametrize(
    ("earlier", "added"),
    [
        (b"a=x\n", b"b=\\u00E4\\u20AC\n"),
        (b"a=\\u00f6\n", b"b=\\u00e4\\u20ac\n"),
        ("a=ö\n".encode(), "b=ä€\n".encode()),
        (b"a=\xf6\n", b"b=\xe4\\u20ac\n"),
        (b"a=x", b"\nb=\\u00E4\\u20AC"),
        (b"a=x\\\n\n", b"b=\\u00E4\\u20AC\n"),
    ],
)
def test_a_file_keeps_its_encoding_and_escapes(earlier, added):
    assert fill(bundle("a=A\nb=B\n"), bundle(earlier), {"b": "ä€"}) == earlier + added


def test_a_header_is_not_repeated_and_an_empty_value_is_filled():
    source = bundle("# Licence\n\n# Menu\na = A\nb = B\n\n# Help\nc = C\nd = D\n")
    earlier = bundle("# Lizenz\n\nb\n\n# Help\nd=x\n")
    assert texts_of(earlier.translations(source, "de")) == {"d": "x"}
    data = fill(source, earlier, {"a": "1", "b": "2", "c": "3"})
    assert data == b"# Lizenz\n\n# Menu\na = 1\nb=2\n\n# Help\nc = 3\nd=x\n"


def test_settings_are_copied():
    settings = "open.mnemonic=O\nopen.key=ctrl O\nshown=true\nhome=https://example.org\nblank=\n"
    source = bundle(f"open=&Open\n{settings}")
    assert texts_of(source.messages) == {"open": "&Open"}
    assert fill(source, None, {"open": "&Los"}).decode() == f"open=&Los\n{settings}"


def test_apostrophes_are_doubled_for_message_format(tmp_path):
    source = bundle("a=Open {1}\nb=Don''t\nc=Use '{' in ''{1}''\n")
    quoted = "<q translate=\"no\">'{'</q>"
    assert texts_of(source.messages) == {"a": "Open {1}", "b": "Don't", "c": f"Use {quoted} in '{{1}}'"}
    texts = {"a": "l'{1}", "b": "n'a", "c": f"d'un {quoted} '{{1}}'"}
    data = fill(source, None, texts)
    assert texts_of(bundle(data).translations(source, "fr")) == texts
    assert java(data, tmp_path, 1) == {"a": "l'B", "b": "n'a", "c": "d'un { 'B'"}


def test_apostrophes_stay_single_where_the_source_has_them_so():
    source = bundle("a=Open {0}\nb=Can't read {0}\nc=Hide '{0}'\nd=Save\n")
    assert fill(source, None, dict.fromkeys("abcd", "l'a")) == b"a=l'a\nb=l'a\nc=l'a\nd=l'a\n"


def test_a_sources_forgotten_apostrophe_is_not_copied():
    source = bundle("a=Can't {0}\nb=Don''t {0}\nc=Won''t {0}\n")
    assert fill(source, None, {"a": "l'a {0}"}) == b"a=l''a {0}\n"


@pytest.mark.parametrize(("count", "shown"), [(0, "l'a | <b> #"), (1, "d'un"), (5, "qu'5 < B")])
def test_a_choice_has_its_branches_translated(count, shown, tmp_path):
    source = bundle("a=See {0,choice,0#none|1#one|1<{0,number,integer} in {1}}.\n")
    frame = "{{0, select, ge0 {{{}}} ge1 {{{}}} gt1 {{{}}} other {{}}}}".format
    assert texts_of(source.messages) == {"a": f"See {frame('none', 'one', '{0,number,integer} in {1}')}."}
    texts = {"a": "c'est " + frame("l'a | <b> #", "d'un", "qu'{0,number,integer} < {1}")}
    data = fill(source, None, texts)
    assert texts_of(bundle(data).translations(source, "fr")) == texts
    assert java(data, tmp_path, count) == {"a": f"c'est {shown}"}


def test_icu_messages_stay_icu():
    source = bundle("a={0, select, male {he} other {they}}\nb={0, plural, one {a} other {b}}\n")
    texts = {"a": "{0, select, male {on} other {}}", "b": "{0, plural, one {a} few {b} other {c}}"}
    assert fill(source, None, texts).decode() == f"a={texts['a']}\nb={texts['b']}\n"


def test_a_stray_brace_is_refused():
    with pytest.raises(InvalidTranslation, match="brace"):
        fill(bundle("a=Open {0}\n"), None, {"a": "{ {0}"})


@pytest.mark.parametrize(
    ("data", "cause"), [(b"a=b\nc=C:\\users\n", "line 2: the escape"), ("a=b".encode("utf-16"), "UTF-8")]
)
def test_a_malformed_file_is_refused(data, cause):
    with pytest.raises(FileError, match=cause):
        bundle(data)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"ab=: \t\n\n", "\r\n", "\n#", "\\\\", "\\ ", "\\=", "a\\\n", "\\u00e9"])))
def test_any_file_is_read_as_by_another_parser(parts):
    text = "".join(parts)
    expected = {key: value for key, value in javaproperties.loads(text).items() if value.strip()}
    assert texts_of(bundle(text).messages) == expected


def test_a_value_of_many_lines_is_read_quickly():
    start = time.process_time()
    assert bundle("a=" + "some words \\\n" * 20_000 + "end").messages[0].texts[""].endswith("words end")
    assert time.process_time() - start < 5
