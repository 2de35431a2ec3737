import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from latticemt.formats.strings.messages import Translation
from latticemt_client.files import FileError
from support.trees import HOSTILE, fill, filled, read, read_by_ruby

SOURCE = """# The header
---
en:
  # Above the first
  hello: xhello %{name} # beside it
  'no': 'xno'

  date: # dates
    formats:
      long: "%B %d, %Y"
    order:
      - :year
      - :month
    months:
    - ~
    - xjan
    names: ["xa", "xb"]
  number:
    format:
      unit: USD
  on: true
  link: :hello
  base: &base
    title: &title xtitle
    files:
      # Counted
      one: "%{count} xfile"
      other: "%{count} xfiles"
  same: *base
  more:
    <<: *base
    name: *title
  steps:
    - text: xfirst
      size: 1
  body: |
    xline
      xindented

    xlast
  folded: >-
    xlong xtext
# The end
"""


def marked(text):
    return text.replace(" x", " y").replace("'x", "'y").replace('"x', '"y')


def translate(text):
    return marked(" " + text.replace("\nx", "\ny"))[1:]


@pytest.mark.parametrize("change", [str, lambda text: "\ufeff" + text.strip().replace("\n", "\r\n")])
def test_a_new_file_differs_from_its_source_in_the_texts_alone(tmp_path, change):
    wanted = marked(SOURCE).replace("\nen:", "\nde:")
    assert filled(tmp_path, ".yml", change(SOURCE), translate=translate) == change(wanted)


@pytest.mark.parametrize(
    "earlier", ["", "de:\n", "de: {}\n", "---\n", "# mine\n", "fr:\n  a: b\nit:\n  a: c"]
)
def test_an_empty_file_is_filled(tmp_path, earlier):
    text = filled(tmp_path, ".yml", SOURCE, earlier, translate=translate)
    assert read_by_ruby(text)["de"]["more"] == yaml.safe_load(marked(SOURCE))["en"]["more"]
    assert "mine" in text or "mine" not in earlier


def test_what_is_missing_is_added_in_place_with_its_comments(tmp_path):
    source = "en:\n  # A\n  a: a\n  b: b\n\n  # C\n  c:\n    d: d\n"
    source += "  e:\n    f: f\n    g: g\n  h: h\n  i: {j: j, k: k}\n"
    earlier = "de:\n    # Mine\n    b: |+\n        x\n\n    e:\n        g: x # why\n    h:\n    i: {j: x}"
    assert filled(tmp_path, ".yml", source, earlier) == (
        "de:\n    # A\n    a: A\n    # Mine\n    b: |+\n        x\n\n    # C\n    c:\n        d: D\n"
        '    e:\n        f: F\n        g: x # why\n    h: H\n    i: {j: x, k: "K"}'
    )


def test_an_alias_whose_anchor_is_missing_is_written_out(tmp_path):
    source = "en:\n  a: &a\n    b: b\n  c: *a\n  d:\n    <<: *a\n    e: e\n"
    wanted = {"a": {"b": "x"}, "c": {"b": "B"}, "d": {"b": "B", "e": "E"}}
    assert read_by_ruby(filled(tmp_path, ".yml", source, "de:\n  a:\n    b: x\n"))["de"] == wanted
    assert filled(tmp_path, ".yml", source, "de:\n  a: &a\n    b: x\n").endswith(
        "c: *a\n  d:\n    <<: *a\n    e: E\n"
    )


def test_anchors_may_stand_outside_the_language(tmp_path):
    source = "shared: &s\n  a: a\nen:\n  <<: *s\n  b: b\n"
    assert filled(tmp_path, ".yml", source) == "de:\n  b: B\n  a: A\n"
    earlier = "shared: &s\n  a: x\nde:\n  <<: *s\n"
    assert filled(tmp_path, ".yml", source, earlier) == earlier + "  b: B\n"


def test_plurals_get_the_categories_of_the_target(tmp_path):
    source = "en:\n  a:\n    zero: none\n    one: '%{count} a'\n    other: '%{count} b'\n"
    forms = {
        "zero": "NONE",
        "one": "%{count} A",
        "few": "%{count} B",
        "many": "%{count} B",
        "other": "%{count} B",
    }
    assert list(yaml.safe_load(filled(tmp_path, ".yml", source, language="pl"))["pl"]["a"].items()) == [
        *forms.items()
    ]
    assert filled(tmp_path, ".yml", source, "ja:\n  a: x\n", "ja") == "ja:\n  a: x\n"


def test_norwegian_is_not_false_and_a_file_may_have_no_language(tmp_path):
    assert read_by_ruby(filled(tmp_path, ".yml", "en:\n  a: a\n", language="no")) == {"no": {"a": "A"}}
    assert filled(tmp_path, ".yml", "app:\n  a: a\nb: b\n", "b: x\n") == "app:\n  a: A\nb: x\n"


@pytest.mark.parametrize("value", ["t{}", "'t{}'", '"t{}"', "|\n    t{}", ">-\n    t{}", "[t{}]"])
def test_ruby_reads_any_translation_as_its_text(tmp_path, value):
    source = "en:\n" + "".join(f"  k{at}: {value.format(at)}\n" for at in range(len(HOSTILE)))
    wanted = [[each] if value[0] == "[" else each for each in HOSTILE]
    text = filled(tmp_path, ".yml", source, translate=lambda text: HOSTILE[int(text[1:])])
    assert list(read_by_ruby(text)["de"].values()) == wanted
    fill(
        tmp_path / "en.yml", tmp_path / "out.yml", translate=lambda text: HOSTILE[~int(text[1:])], renew=True
    )
    assert list(read_by_ruby((tmp_path / "out.yml").read_text())["de"].values()) == wanted[::-1]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{at + 1}: &a{at + 1} [*a{at}, *a{at}]\n" for at in range(50))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{at + 1}: &a{at + 1} [*a{at}]\n" for at in range(100))


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("en:\n  a: b: c\n", "line 2: the YAML cannot be read"),
        ("en:\n  a: ü\n  b: \x01\n", "line 3: the YAML cannot be read"),
        ("en: &a\n  b: *a\n", "line 2: the alias"),
        ("a: b\n---\nc: d\n", "line 2: a second document"),
        ("? [a]\n: b\n", "line 1: a key"),
        ("- a\n", "no messages under keys"),
        pytest.param(BOMB, "aliases stand for too many", id="bomb"),
        pytest.param(CHAIN, "nested over 64", id="chain"),
        pytest.param("a: " + "[" * 1_000_000, "line 1: .* nest", id="deep"),
    ],
)
def test_a_malformed_file_gets_its_line_and_cause(content, cause):
    with pytest.raises(FileError, match=cause):
        read("a.yml", content)


NAMES = st.sampled_from(["a", "b", "c", "no", "a b", "ü📦"])
VALUES = st.recursive(
    st.sampled_from([1, None, "", "x", "long " * 30 + "y", "a\nb\n", "a\n\n", "# a", {"z": "shared"}]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=10,
)
MAPS = st.dictionaries(NAMES, VALUES, min_size=1, max_size=4)
STYLES = st.fixed_dictionaries(
    {
        "default_flow_style": st.sampled_from([False, False, None, True]),
        "indent": st.sampled_from([2, 4]),
        "line_break": st.sampled_from(["\n", "\r\n"]),
    }
)


class WithBlocks(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


WithBlocks.add_representer(str, WithBlocks.represent_str)


def texts_of(data, path=()):
    members = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    yield from [(path, data)] if isinstance(data, str) and data else ()
    for name, each in members:
        yield from texts_of(each, (*path, name))


@given(MAPS, MAPS, STYLES, STYLES)
def test_any_file_is_filled_from_any_other(english, german, first, second):
    source = read("a.yml", yaml.dump({"en": english}, Dumper=WithBlocks, allow_unicode=True, **first))
    old = read("a.yml", yaml.dump({"de": german}, Dumper=WithBlocks, allow_unicode=True, **second))
    texts = {each.key: Translation({"": each.texts[""].upper()}, True) for each in source.messages}
    wanted = {(path, text.upper()) for path, text in texts_of(english)}
    assert set(texts_of(yaml.safe_load(source.filled(None, texts, "de"))["de"])) == wanted
    for each in old.translations(source, "de"):
        del texts[each.key]
    found = set(texts_of(yaml.safe_load(source.filled(old, texts, "de"))["de"]))
    assert set(texts_of(german)) <= found
    assert {each for each in wanted if each[0][0] not in german} <= found or "z" in str(german)
