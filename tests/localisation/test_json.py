import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latticemt.formats.strings.messages import Translation
from latticemt_client.files import FileError
from support.trees import HOSTILE, fill, filled, read, shouted, shown_by_icu

SOURCE = """{
\t"$schema": "a schema",
\t"open": "Open",

\t"menu": {
\t\t"size": 3,
\t\t"days": ["Mon", "Tue"],
\t\t"quit": "Quit {{app}}"
\t}
}
"""


def as_data(folder, source, earlier=None, language="de", suffix=".json", translate=None):
    earlier = None if earlier is None else json.dumps(earlier, indent=2)
    return json.loads(filled(folder, suffix, json.dumps(source, indent=2), earlier, language, translate))


@pytest.mark.parametrize("earlier", [None, "", "{}"])
@pytest.mark.parametrize("change", [str, lambda text: "\ufeff" + text.strip().replace("\n", "\r\n")])
def test_a_new_file_has_the_layout_of_its_source(tmp_path, earlier, change):
    wanted = SOURCE
    for word in ("Open", "Mon", "Tue", "Quit"):
        wanted = wanted.replace(word, word.upper())
    assert filled(tmp_path, ".json", change(SOURCE), earlier) == change(wanted)


def test_an_earlier_file_keeps_its_bytes_and_its_layout(tmp_path):
    earlier = '{\r\n  "menu": {\r\n    "days": ["M\\u00f6", ""],\r\n    "old": "a\\/b"\r\n  }\r\n}'
    assert filled(tmp_path, ".json", SOURCE, earlier, translate=lambda text: text + "ü") == (
        '{\r\n  "open": "Open\\u00fc",\r\n  "menu": {\r\n    "days": ["M\\u00f6", "Tue\\u00fc"],\r\n'
        '    "quit": "Quit {{app}}\\u00fc",\r\n    "old": "a\\/b"\r\n  }\r\n}'
    )


def test_empty_texts_are_filled_and_other_shapes_stay(tmp_path):
    source = {"a": "a", "b": "b", "c": {"d": "d"}, "e": "e"}
    earlier = {"a": "", "b": None, "c": "mine", "e": {"f": "mine"}}
    assert as_data(tmp_path, source, earlier) == earlier | {"a": "A", "b": "B"}


def test_a_failed_entry_is_left_out_unless_a_list_would_shift(tmp_path):
    source = {"a": "bad", "b": {"c": "bad"}, "d": ["bad", "good"]}
    assert as_data(tmp_path, source, translate={"good": "gut"}.get) == {"d": ["bad", "gut"]}
    fill(tmp_path / "en.json", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == {
        "a": "BAD",
        "b": {"c": "BAD"},
        "d": ["BAD", "gut"],
    }


def test_the_plurals_of_i18next_get_the_categories_of_the_target(tmp_path):
    source = {"f_zero": "no", "f_one": "{{count}} a", "f_other": "{{count}} b", "sex_other": "c"}
    source |= {"p_ordinal_one": "{{count}}st", "p_ordinal_other": "{{count}}th", "k": "d", "k_plural": "e"}
    many = "{{count}} B"
    assert list(as_data(tmp_path, source, language="ru").items()) == [
        *(("f_zero", "NO"), ("f_one", "{{count}} A"), ("f_few", many), ("f_many", many), ("f_other", many)),
        *(("sex_other", "C"), ("p_ordinal_other", "{{count}}TH"), ("k_0", "D"), ("k_1", "E"), ("k_2", "E")),
    ]
    assert list(as_data(tmp_path, source, language="ja")) == [
        "f_zero",
        "f_other",
        "sex_other",
        "p_ordinal_other",
        "k_0",
    ]
    french = as_data(tmp_path, source, {"f_one": "l'un", "f_other": "autres"}, "fr")
    assert list(french.items())[:3] == [("f_one", "l'un"), ("f_many", many), ("f_other", "autres")]
    assert (french["k"], french["k_plural"]) == ("D", "E")


def test_only_the_text_of_a_message_object_is_translated(tmp_path):
    notes = {"description": "A greeting", "placeholders": {"who": {"content": "$1", "example": "Al"}}}
    assert as_data(tmp_path, {"hi": {"message": "Hi $WHO$", **notes}}) == {
        "hi": {"message": "HI $WHO$", **notes}
    }
    source = {"a": {"defaultMessage": "a", "description": "x"}, "b": {"defaultMessage": "b"}}
    assert as_data(tmp_path, source)["a"] == {"defaultMessage": "A", "description": "x"}
    assert as_data(tmp_path, source, {"b": "mine"}) == {"a": "A", "b": "mine"}
    assert as_data(tmp_path, {"e": {"title": "a", "message": "b"}}) == {"e": {"title": "A", "message": "B"}}


def test_a_list_of_messages_is_matched_by_id(tmp_path):
    source = [{"id": name, "translation": name} for name in "ab"]
    earlier = [{"id": "b", "translation": "mine"}]
    assert as_data(tmp_path, source, earlier) == [{"id": "a", "translation": "A"}, *earlier]


def test_a_language_at_the_root_is_replaced(tmp_path):
    assert as_data(tmp_path, {"en": {"a": "a"}}) == {"de": {"a": "A"}}
    assert as_data(tmp_path, {"en": {"a": "a", "b": "b"}}, {"de": {"b": "x"}}) == {"de": {"a": "A", "b": "x"}}


def test_arb_keeps_its_metadata_and_names_its_language(tmp_path):
    source = {"@@locale": "en", "a": "a", "@a": {"description": "x"}, "b": "b", "@b": {"description": "y"}}
    wanted = source | {"@@locale": "pt_BR", "a": "A", "b": "B"}
    assert list(as_data(tmp_path, source, language="pt-BR", suffix=".arb").items()) == list(wanted.items())
    assert as_data(tmp_path, source, {"a": "m"}, suffix=".arb") == {"a": "m", "b": "B"}
    assert list(as_data(tmp_path, source, {"a": "m", "@a": {}}, suffix=".arb")) == ["a", "@a", "b", "@b"]


def test_an_elision_does_not_quote_an_argument(tmp_path):
    text = as_data(tmp_path, {"a": "the {name}"}, language="fr", translate=lambda _: "l'{name}")["a"]
    assert shown_by_icu(text, "fr", name="ami") == "l’ami"


def test_any_translation_stays_text(tmp_path):
    source = {f"k{at}": f"t{at}" for at in range(len(HOSTILE))}
    assert list(as_data(tmp_path, source, translate=lambda text: HOSTILE[int(text[1:])]).values()) == HOSTILE


def unit(value, state="needs_review"):
    return {"stringUnit": {"state": state, "value": value}}


def plural(state="needs_review", **forms):
    return {"variations": {"plural": {name: unit(text, state) for name, text in forms.items()}}}


def as_xcode(strings):
    data = {"sourceLanguage": "en", "strings": strings, "version": "1.0"}
    return json.dumps(data, indent=2, separators=(",", " : "), sort_keys=True).replace("{}", "{\n\n    }")


def test_a_string_catalog_gains_a_language_as_xcode_writes_it(tmp_path):
    argument = {"argNum": 1, "formatSpecifier": "lld"}
    english = {
        "count": plural("translated", one="%lld a", other="%lld b"),
        "device": {"variations": {"device": {"mac": unit("click"), "other": unit("tap")}}},
        "parts": unit("see %#@n@")
        | {"substitutions": {"n": argument | plural(one="%arg a", other="%arg b")}},
        "set": {"stringSet": {"state": "new", "values": ["a ${x}", "b"]}},
    }
    croatian = {
        "count": plural(one="%lld A", few="%lld B", other="%lld B"),
        "device": {"variations": {"device": {"mac": unit("CLICK"), "other": unit("TAP")}}},
        "parts": unit("SEE %#@n@")
        | {"substitutions": {"n": argument | plural(one="%arg A", few="%arg B", other="%arg B")}},
        "set": {"stringSet": {"state": "needs_review", "values": ["A ${x}", "B"]}},
    }
    same = {
        "": {},
        "brand": {"shouldTranslate": False},
        "gone": {"extractionState": "stale"},
        "mine": {"localizations": {"hr": unit("moj")}},
        "varied %lld": {"localizations": {"hr": plural("translated", one="x", few="y", other="z")}},
    }
    before = {name: {"localizations": {"en": each, "it": unit("x")}} for name, each in english.items()}
    after = {
        name: {"localizations": before[name]["localizations"] | {"hr": croatian[name]}} for name in english
    }
    before |= {"key": {}, "new": {"comment": "c", "localizations": {"hr": unit("new", "new")}}}
    after |= {
        "key": {"localizations": {"hr": unit("KEY")}},
        "new": {"comment": "c", "localizations": {"hr": unit("NEW")}},
    }
    assert filled(tmp_path, ".xcstrings", as_xcode(before | same), language="hr") == as_xcode(after | same)
    assert filled(
        tmp_path, ".xcstrings", as_xcode(before | same), as_xcode({"mine": same["mine"]}), "hr"
    ).count("KEY")
    fill(tmp_path / "en.xcstrings", tmp_path / "en.xcstrings", "hr")
    assert (tmp_path / "en.xcstrings").read_text() == as_xcode(after | same)


def test_a_text_is_not_written_without_its_substitutions(tmp_path):
    english = unit("see %#@n@") | {"substitutions": {"n": plural(one="%arg a", other="%arg b")}}
    source = as_xcode({"parts": {"localizations": {"en": english}}})
    assert filled(tmp_path, ".xcstrings", source, translate={"see %#@n@": "%#@n@"}.get) == source


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{\n"a": "b"\n"c": "d"}', "line 3: the JSON cannot be read"),
        ("a.json", b'{\n"a": "\xe4"}', "line 2: the text is not UTF-8"),
        ("a.json", '{\n"a": "\\ud83d"}', "line 2: .* half of a character"),
        ("a.json", '"a"', "line 1: it holds one value"),
        pytest.param("a.json", "[" * 1_000_000, "nested over 64", id="deep"),
        ("a.json", "[" * 70 + "]" * 70, "nested over 64"),
        ("a.arb", "[]", "one JSON object"),
        ("a.xcstrings", '{"a": 1}', "needs `sourceLanguage`"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(name, content, cause):
    with pytest.raises(FileError, match=cause):
        read(name, content)


NAMES = st.sampled_from(
    ["a", "b", "a.b", "", 'ü"', "one", "other", "a_one", "a_other", "a_plural", "message"]
)
VALUES = st.recursive(
    st.sampled_from([1, None, True, "", "x", "y {{count}}", "]}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=12,
)
OBJECTS = st.dictionaries(NAMES, VALUES, min_size=1, max_size=4)


def texts_of(data, path=()):
    members = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    yield from [(path, data)] if isinstance(data, str) and data else ()
    for name, each in members:
        yield from texts_of(each, (*path, name))


@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 2]))
def test_any_file_is_filled_from_any_other(source, earlier, indent):
    source, old = (read("a.json", json.dumps(each, indent=indent)) for each in (source, earlier))
    texts = {each.key: {form: shouted(text) for form, text in each.texts.items()} for each in source.messages}
    new = read(
        "a.json", source.filled(None, {key: Translation(each, True) for key, each in texts.items()}, "de")
    )
    assert {each.key: each.texts for each in new.translations(source, "de")} == texts
    held = {each.key for each in old.translations(source, "de")}
    missing = {key: Translation(each, True) for key, each in texts.items() if key not in held}
    assert set(texts_of(earlier)) <= set(texts_of(json.loads(source.filled(old, missing, "de"))))
