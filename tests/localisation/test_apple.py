"""Apple's .strings and .stringsdict files."""

import plistlib

import pytest

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.apple import AppleStringsFile
from latticemt.formats.strings.stringsdict import StringsdictFile
from latticemt_client.files import FileError
from support.platforms import HOSTILE, fill, gnustep, load, texts_of

FORMAT = "NSStringLocalizedFormatKey"


def strings(text):
    return load(AppleStringsFile, text)


def test_the_syntax_of_strings():
    source = strings(
        '/* "x" = "y"; */ a.b=c; // z\n"d" /**/ =\n"\\"\\U00e9\\101\\n\\UD83D\\UDE42 // e";"Alone";'
    )
    assert texts_of(source.messages) == {"a.b": "c", "d": '"éA\n🙂 // e', "Alone": "Alone"}
    assert fill(source, None, {"Alone": "Allein"}).endswith(b'"Alone" = "Allein";')


def test_a_translation_stays_a_string(tmp_path):
    texts = {f"s{at}": each for at, each in enumerate(HOSTILE)}
    data = fill(strings("".join(f'/* c */\n"{key}" = "x";\n' for key in texts)), None, texts)
    assert texts_of(strings(data).messages) == texts
    gnustep(b"\xef\xbb\xbf" + data, tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_each_string_keeps_its_own_comment_and_the_file_its_encoding(encoding):
    def entries(**texts):
        return "\ufeff" + "\n".join(
            f'/* No comment. */\n"{key}" = "{text}";\n' for key, text in texts.items()
        )

    data = fill(
        strings(entries(a="A", b="B", c="C")), strings(entries(a="ä", c="ç").encode(encoding)), {"b": "ß"}
    )
    assert data == entries(a="ä", b="ß", c="ç").encode(encoding)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: ; is missing"),
        (b'\n"a" = "b;', "line 2: a string is never closed"),
        (b'"a" = "b";\n\n/* c', "line 3: a comment is never closed"),
        (b'"a" = ;', "line 1: a quoted string is missing"),
        (b'\n"a" = "\xe4";', "line 2: the text is not UTF-8"),
        (b"bplist00", "compiled"),
    ],
)
def test_malformed_strings_are_refused(data, cause):
    with pytest.raises(FileError, match=cause):
        strings(data)


def entry(format="%#@n@", **forms):
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "NSStringFormatValueTypeKey": "d"}
    return {FORMAT: format, "n": rule | forms}


def plist(**entries):
    return plistlib.dumps(entries, sort_keys=False)


def test_a_new_stringsdict_has_the_targets_forms():
    widths = "NSStringVariableWidthRuleType"
    source = load(
        StringsdictFile, plist(a=entry("Has %#@n@", one="1", other="%d x"), b={widths: {"20": "Hi"}})
    )
    assert texts_of(source.messages) == {
        f"a/{FORMAT}": "Has %#@n@",
        "a/n": {"one": "1", "other": "%d x"},
        f"b/{widths}/20": "Hi",
    }
    for forms in {"other": "o"}, {"zero": "z", "one": "e", "few": "f", "many": "m", "other": "o"}:
        data = fill(source, None, {f"a/{FORMAT}": "Hat %#@n@", "a/n": forms, f"b/{widths}/20": "Hallo"})
        assert data == plist(a=entry("Hat %#@n@", **forms), b={widths: {"20": "Hallo"}})


def test_a_stringsdict_gets_only_the_entries_and_forms_that_it_lacks():
    source = load(StringsdictFile, plist(a=entry(other="A"), b=entry(other="B"), c=entry(other="C")))
    earlier = load(StringsdictFile, plist(b=entry(one="e", other="o")))
    forms = {"one": "e", "few": "f", "other": "o"}
    assert fill(source, earlier, {"a/n": forms, "b/n": forms}) == plist(a=entry(**forms), b=entry(**forms))
    assert plistlib.loads(fill(source, load(StringsdictFile, plist()), {"c/n": forms})) == {
        "c": entry(**forms)
    }


def test_a_translation_stays_a_plists_string():
    source = load(StringsdictFile, plist(a=entry(other="A")))
    for text in HOSTILE:
        assert plistlib.loads(fill(source, None, {"a/n": {"other": text}})) == {"a": entry(other=text)}
    with pytest.raises(InvalidTranslation, match=r"U\+0001"):
        fill(source, None, {"a/n": {"other": "\x01"}})


def test_a_key_with_no_value_is_refused():
    with pytest.raises(FileError, match="line 2: a <dict> must"):
        load(StringsdictFile, "<plist><dict>\n<key>a</key></dict></plist>")
