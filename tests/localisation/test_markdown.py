import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.strings.markdown import MarkdownFile
from latticemt.formats.strings.messages import Translation
from latticemt_client.files import FileError
from support.documents import Files, github_html, in_words, shout, tree, words

GUIDE = """\
---
title: Guide
---
# A guide ##

Second heading
--------------

Run `make all` and read the *short* [manual](doc/a_b.md "The manual"), or see
[the notes][notes], [faq] and <https://example.org/x> at https://example.org/a_b.

> [!NOTE]
> One line,\\
> and another.

- [ ] Open task
- [x] ~~Closed~~ task
  1. Inner ![a cat](cat.png) item

| Name | Use |
| --- | --: |
| `a\\|b` | Either \\| or<br>Both |
| 12 | <ul><li>Listed</li></ul> |

```sh
# a comment
```

    indented code

Press <kbd>Enter</kbd> in <b title="A tip">bold</b> :tada: {{ site.name }} $x + y$.

<details>
<summary>More text</summary>

Hidden text[^1]

</details>

<div translate="no">

Brand text

</div>

[^1]: A footnote.

[notes]: notes.md "Notes"
[faq]: faq.md
"""
SHOUTED = """\
---
title: Guide
---
# A GUIDE ##

SECOND HEADING
--------------

RUN `make all` AND READ THE *SHORT* [MANUAL](doc/a_b.md "THE MANUAL"), OR SEE
[THE NOTES][notes], [FAQ][faq] AND <https://example.org/x> AT
https://example.org/a_b.

> [!NOTE]
> ONE LINE,\\
> AND ANOTHER.

- [ ] OPEN TASK
- [x] ~~CLOSED~~ TASK
  1. INNER ![A CAT](cat.png) ITEM

| NAME | USE |
| --- | --: |
| `a\\|b` | EITHER \\| OR<br>BOTH |
| 12 | <ul><li>LISTED</li></ul> |

```sh
# a comment
```

    indented code

PRESS <kbd>Enter</kbd> IN <b title="A TIP">BOLD</b> :tada: {{ site.name }} $x + y$.

<details>
<summary>MORE TEXT</summary>

HIDDEN TEXT[^1]

</details>

<div translate="no">

Brand text

</div>

[^1]: A FOOTNOTE.

[notes]: notes.md "Notes"
[faq]: faq.md
"""


def read(text):
    return MarkdownFile(text.encode(), Path("a.md"))


def filled(text, translate):
    """The text with each translation that is accepted, and how many were refused."""
    file, translations = read(text), {}
    for message in file.messages:
        with suppress(InvalidTranslation):
            file.check(message, texts := {"": translate(message.texts[""])})
            translations[message.key] = Translation(texts, True)
    return file.filled(None, translations, "de").decode(), len(file.messages) - len(translations)


def test_only_the_text_changes(tmp_path):
    files = Files(tmp_path, "md", GUIDE)
    assert files.fill() == SHOUTED
    assert tree(github_html(SHOUTED)) == tree(github_html(GUIDE))
    assert files.stays()


@pytest.mark.parametrize(
    "variant", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n"), str.rstrip]
)
def test_marks_and_line_ends_stay(tmp_path, variant):
    files = Files(tmp_path, "md", variant(GUIDE))
    assert files.fill() == variant(SHOUTED)
    assert files.stays()


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_within_its_blocks():
    source = "> - Größe is the *first\n>   word* of &quot;it&quot;."
    assert [each.texts[""] for each in read(source).messages] == [
        'Größe is the <g id="1">first word</g> of "it".'
    ]
    text, _ = filled(source, lambda text: text + " - 1. # word" * 20)
    assert text.count("\n>   word") > 2
    assert tree(github_html(text)) == tree(github_html(source))


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("A _b_ c", 'Das <g id="1">Text</g>format', "Das *Text*format"),
        ("A **b** c", 'Ein<g id="1"> Wort </g>hier', "Ein **Wort** hier"),
        ("A **b** c", '<g id="1">「語」</g>は', "**「語」**&#12399;"),
        ("A [b](c) d", 'Los!<g id="1">da</g>', "Los\\![da](c)"),
        ("A `b` and `c`", '<x id="2"/> und <x id="1"/>', "`c` und `b`"),
        ('See "https://a.de" now', 'Siehe „<x id="1"/>“ nun', "Siehe „https://a.de “ nun"),
        ("First", "1. Mai", "1\\. Mai"),
        ("# Sharp", "Taste #", "# Taste \\#"),
        ("A name", "a_b, C:\\Daten & 3 < 4", "a_b, C:\\Daten & 3 < 4"),
        ("Close &lt;/p&gt; now", 'Jetzt <x id="1"/>', "Jetzt \\</p>"),
    ],
)
def test_markup_is_spelt_so_that_it_works_in_its_new_place(source, translation, expected):
    assert filled(source, lambda _: translation) == (expected, 0)
    assert (
        sorted(map(str, tree(github_html(expected)))) == sorted(map(str, tree(github_html(source))))
        or "`" in source
    )


@pytest.mark.parametrize(
    "translation",
    [
        "nichts",
        '<g id="1"></g> leer',
        '</g>a<g id="1">',
        '<g id="1">a</g><g id="1">b</g>',
        '<g id="1">a</g> www.b.de',
        '<g id="1">a\0</g>',
    ],
)
def test_a_translation_that_loses_or_makes_a_link_is_refused(translation):
    assert filled("A [b](c)", lambda _: translation) == ("A [b](c)", 1)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (":::note\nSome text\n:::\n", ":::note\nSOME TEXT\n:::\n"),
        ("{% if a %}\nSome text\n{% endif %}\n", "{% if a %}\nSOME TEXT\n{% endif %}\n"),
        ("## Setup {#setup}\n", "## SETUP {#setup}\n"),
        ("+++\ntitle = 'a'\n+++\nText\n", "+++\ntitle = 'a'\n+++\nTEXT\n"),
        ("See [`a` call][]\n\n[`a` call]: a\n", "SEE [`a` CALL][`a` call]\n\n[`a` call]: a\n"),
        ("One\n\n---\nTwo\n---\n", "ONE\n\n---\nTWO\n---\n"),
        ("See [faq][] now\n\n[faq]: a\n", "SEE [FAQ][faq] NOW\n\n[faq]: a\n"),
        ('<a href="a">\nLink text\n</a>\n', '<a href="a">\nLINK TEXT\n</a>\n'),
        ("> <p>One\n> two</p>\n", "> <p>ONE TWO</p>\n"),
        ("[![One](a)](b)\n[![Two](c)](d)\n", "[![ONE](a)](b)\n[![TWO](c)](d)\n"),
        ("Give <path> to it\n\nNext\n", "GIVE <path> TO IT\n\nNEXT\n"),
    ],
)
def test_what_site_generators_read_is_left(source, expected):
    assert filled(source, shout) == (expected, 0)


def test_a_table_that_parsers_read_differently_is_left():
    assert filled("Name\n|-|\nText\n", shout) == ("Name\n|-|\nText\n", 1)


def test_a_backtick_closes_no_earlier_one():
    assert filled("` <hr> Text", lambda _: "a`") == ("` <hr> a&#96;", 0)


SIGNS = [
    *"*_`[]()<>!#|\\~$&:-+=\"' \n",
    "a",
    "Wort",
    "1.",
    "</p>",
    "<!--",
    "&amp;",
    "```",
    "\n\n",
    "[^1]",
    "[faq]",
]
texts = st.lists(st.sampled_from(SIGNS), min_size=1, max_size=8).map("".join)


@settings(max_examples=150)
@given(texts, texts)
@example('"', "\\")
@example(")", "!")
def test_a_translation_never_makes_or_breaks_markup(before, after):
    text, _ = filled(GUIDE, in_words(lambda words: before + words + after))
    assert tree(github_html(text)) == tree(github_html(GUIDE))


@settings(max_examples=150)
@given(texts, st.sampled_from(["{}", "# {}", "- {}", "| {} |\n|-|", "<p>{}</p>"]))
def test_a_translation_is_shown_as_it_is(text, frame):
    result, refused = filled(frame.format("Text"), lambda _: text + "z")
    assert refused or words(github_html(result)) == " ".join((text + "z").split())


PIECES = [
    *SIGNS,
    "> ",
    "- ",
    "  ",
    "\t",
    "é",
    "**",
    "](u)",
    '](u "t")',
    "![",
    "<b>",
    "</b>",
    "<div>",
    "<br>",
    "\n|-|\n",
    "\r\n",
    "word ",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_is_read_and_written(source):
    source += "\n\n[faq]: a\n\n[^1]: b\n"
    assert read(source).filled(None, {}, "de") == source.encode()
    assert len(read(filled(source, shout)[0]).blocks) == len(read(source).blocks)


@pytest.mark.parametrize(
    "source", ["> " * 5000, "<div>" * 5000, "*a " * 5000 + "b* " * 5000], ids=["quotes", "tags", "emphasis"]
)
def test_deep_nesting_is_refused(source):
    with pytest.raises(FileError, match=r"a\.md, line 2: .* nested"):
        read("\n" + source + "a")


def test_another_encoding_is_refused_with_its_line():
    with pytest.raises(FileError, match=r"a\.md, line 2: .* UTF-8"):
        MarkdownFile("a\nGröße".encode("cp1252"), Path("a.md"))


def test_filling_twice_takes_linear_time(tmp_path):
    def seconds(count):
        (folder := tmp_path / str(count)).mkdir()
        files = Files(folder, "md", "".join(f"Text *{at}*\n\nSame\n\n" for at in range(count)))
        start = time.process_time()
        files.fill()
        files.source.write_text(files.source.read_text().replace("Text", "Word"))
        files.fill()
        return time.process_time() - start

    assert seconds(1000) < 30 * seconds(100)


@pytest.mark.parametrize(
    "page", sorted(Path(__file__).parents[2].glob("docs/*.md")), ids=lambda path: path.name
)
def test_the_manual_keeps_its_tree(page):
    text, refused = filled(page.read_text(), shout)
    assert not refused
    assert tree(github_html(text)) == tree(github_html(page.read_text()))


def test_a_real_file_keeps_its_tree(data, tmp_path):
    source = (data / "formats/localisation/markdown/exposition_formats.md").read_text()
    files = Files(tmp_path, "md", source)
    assert tree(github_html(files.fill())) == tree(github_html(source))
    assert files.report.by_machine > 80 and not files.report.failed
    assert files.stays()
