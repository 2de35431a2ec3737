"""Filling JSON, YAML and Fluent files with a scripted translation, and the parsers that judge the result."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import regex

from latticemt.constraints.icu import with_categories
from latticemt.formats.editing import spliced
from latticemt.formats.registry import format_of
from latticemt.localisation.pretranslating import open_catalogues
from latticemt.text.codes import find_codes, masked
from latticemt.text.icu import find_choices
from latticemt_client.results import Hypothesis, Result

HOSTILE = [
    *(
        '"}, "x": "',
        "a\\",
        "\\u0041",
        "it's",
        "a: b",
        "a #b",
        "- a",
        "*a",
        "&a b",
        "!a",
        "? a",
        "[a]",
        "a, b",
    ),
    *("no", "No", "oN", "null", "~", "1,000", "1:30", "0x1F", ":name", "2020-01-01", "<<", "=", ".inf", "%a"),
    *(
        "a\nb",
        "a\n\nb\n",
        "a\n\n",
        "a\n---\nb: c",
        "a\n.b = c\n*[d] e\n[f]",
        "a\n# b",
        "a\rb",
        "a\x85b",
        "a\u2028b",
    ),
    *("a\x00b", "a\x7f", "a\ufeffb", "a\tb", "| a", "> a", "📦 ü", "a:"),
]


def shouted(text, language="de"):
    """Its words in capitals, with the branches that the pipeline gives it."""
    text = with_categories(text, language)
    choices = list(find_choices(text))
    hidden = [(each.start, each.end) for each in choices]
    plain = masked(text, hidden, " ")
    words = regex.finditer(r"\p{L}+", masked(plain, find_codes(plain), " "))
    branches = [
        (start, end, shouted(text[start:end], language))
        for each in choices
        for _, _, start, end in each.branches
    ]
    return spliced(text, [*((*each.span(), each[0].upper()) for each in words), *branches])


def fill(source, out, language="de", translate=None, renew=False):
    """The report of a run. A source for which `translate` gives nothing fails."""
    translate = translate or (lambda text: shouted(text, language))
    return open_catalogues(source, out).fill(
        lambda items: [Result([Hypothesis(translate(each.source) or "")]) for each in items],
        "en",
        language,
        print,
        renew,
    )


def filled(folder, suffix, source, earlier=None, language="de", translate=None):
    """The output's text. It also asserts that a second run changes nothing."""
    paths = folder / f"en{suffix}", folder / f"out{suffix}"
    for each in (paths[1], folder / f".out{suffix}.drafts"):
        each.unlink(missing_ok=True)
    paths[0].write_bytes(source.encode())
    if earlier is not None:
        paths[1].write_bytes(earlier.encode())
    assert not fill(*paths, language, translate).broken
    text = paths[1].read_bytes()
    assert not fill(*paths, language, translate).written
    return text.decode()


def read(name, content):
    return format_of(Path(name)).load()(
        content if isinstance(content, bytes) else content.encode(), Path(name)
    )


def read_by_ruby(text):
    if not shutil.which("ruby"):
        pytest.skip("ruby is not installed")
    program = "puts JSON.generate(YAML.safe_load(STDIN.read, permitted_classes: [Symbol], aliases: true))"
    command = ["ruby", "-Eutf-8", "-ryaml", "-rjson", "-e", program]
    return json.loads(subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout)


def shown_by_icu(pattern, language="de", **values):
    return pytest.importorskip("icu4py.messageformat").MessageFormat(pattern, language).format(values)
