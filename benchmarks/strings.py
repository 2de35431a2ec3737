"""Filling other projects' string files: failures, quality with a domain, speed, and growth with size."""

import json
import re
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from sacrebleu import corpus_chrf

from benchmarks.common import ROUNDS, fresh_server, report, timed
from latticemt import Hypothesis, Result, check_catalogues, train
from latticemt.formats.paths import required_format
from latticemt.formats.strings.messages import Translation
from latticemt.localisation.pretranslating import open_catalogues
from support import DATA, T5

_FOLDER = DATA / "formats/localisation"
_SOURCES = {
    "android": "android/values/strings.xml",
    "icu-json": "icu-json/en.json",
    "i18next": "i18next/en.json",
    "arb": "arb/intl_en.arb",
    "strings": "apple-strings/en.lproj/Localizable.strings",
    "stringsdict": "apple-strings/en.lproj/Localizable.stringsdict",
    "xcstrings": "xcstrings/SyntaxEditor.xcstrings",
    "qt": "qt/libfm-qt.ts",
    "properties": "properties/Bundle.properties",
    "rails": "rails/en.yml",
    "fluent": "fluent/en-US/send.ftl",
    "resx": "resx/Resources.resx",
    "markdown": "markdown/exposition_formats.md",
    "html": "html/index.html",
    "srt": "srt/synfig-02-first-animation.en.srt",
}
_GERMAN = {"android": "android/values-de/strings.xml", "properties": "properties/Bundle_de.properties"}
_REPEATED = {
    "android": (r"(?<=>)\s*<string .*(?=</resources>)", r'(?<= name=")'),
    "strings": (r".*", r'(?m)(?<=^")'),
    "stringsdict": (
        r"(?<=<dict>).*(?=</dict>)",
        r"(?<=<key>)(?=[^<]*</key>\s*<dict>\s*<key>NSStringLocalized)",
    ),
    "qt": (r"<context>.*</context>", r"(?<=<name>)"),
    "properties": (r".*", r"(?m)(?<!\\\n)^(?=\w)"),
    "fluent": (r".*", r"(?m)^(?=[a-zA-Z])|(?<=^-)"),
    "resx": (r"(?<=</resheader>)(?!.*</resheader>).*(?=</root>)", r'(?<=<data name=")'),
    "rails": (r"(?<=^en:\n).*|(?<=\nen:\n).*", r"(?m)(?<=^  )(?=\w)"),
    "html": (r"(?<=<body>).*(?=</body>)", r"(?!)"),
}
"""The part of a file that is repeated to make it larger, and where each copy's keys get a prefix."""


def _parsed(path: Path):
    return required_format(path).load()(path.read_bytes(), path)


def _english(name: str, folder: Path) -> Path:
    """The source, with no translations in it."""
    path = _FOLDER / _SOURCES[name]
    if name != "xcstrings":
        return path
    catalog = json.loads(path.read_bytes())
    for entry in catalog["strings"].values():
        entry.get("localizations", {}).pop("de", None)
    (path := folder / path.name).write_text(json.dumps(catalog, indent=2, ensure_ascii=False))
    return path


def _fill(translate, source: Path, out: Path, complain=lambda _: None, renew=False):
    return open_catalogues(source, out).fill(translate, "en", "de", complain, renew)


def failures(names: tuple[str, ...] = tuple(_SOURCES)) -> None:
    """Each English file, filled from nothing by the model alone."""
    with tempfile.TemporaryDirectory() as temporary, fresh_server() as (_, client):
        folder, total, failed = Path(temporary), 0, 0
        for name in names:
            source, complaints = _english(name, folder), []
            out = folder / name / f"out{source.suffix}"
            done = _fill(partial(client.translate_many, text_only=True), source, out, complaints.append)
            entries, broken = done.by_machine + done.from_memory + done.failed, done.broken
            broken += 0 if done.broken else len(check_catalogues(source, out, "en", "de").broken)
            report(
                name, entries=entries, failed=done.failed, percent=100 * done.failed / entries, broken=broken
            )
            print(*(f"    {each}\n" for each in complaints if ": warning: " not in each), sep="", end="")
            total, failed = total + entries, failed + done.failed
        report("all", entries=total, failed=failed, percent=100 * failed / total)


def quality(names: tuple[str, ...] = tuple(_GERMAN)) -> None:
    """Every fifth translated key is held out. A domain learns the others, and both ways fill the rest."""
    for name in names:
        source = _parsed(path := _FOLDER / _SOURCES[name])
        german = [
            each for each in _parsed(_FOLDER / _GERMAN[name]).translations(source, "de") if each.is_reviewed
        ]
        held = {each.key: each.texts for each in german[4::5]}
        known = {each.key: Translation(each.texts, False) for each in german if each.key not in held}
        with tempfile.TemporaryDirectory() as temporary:
            outs = {label: Path(temporary, label + path.suffix) for label in ("domain", "model")}
            for out in outs.values():
                out.write_bytes(source.filled(None, known, "de"))
            pairs = train(f"{temporary}/app", "en", "de", parallel=[(path, outs["domain"])]).pairs
            scores = {}
            with fresh_server(T5, "int8", f"--domain=app={temporary}/app") as (_, client):
                for label, out in outs.items():
                    _fill(partial(client.translate_many, domain="app" * (label == "domain")), path, out)
                    found = {each.key: each.texts for each in _parsed(out).translations(source, "de")}
                    texts = [found.get(key, {}).get(form, "") for key in held for form in held[key]]
                    references = [text for each in held.values() for text in each.values()]
                    scores[f"chrF_{label}"] = corpus_chrf(texts, [references]).score
        report(
            name, pairs=pairs, held_out=len(held), **scores, gain=scores["chrF_domain"] - scores["chrF_model"]
        )


def speed(names: tuple[str, ...] = ("android", "properties", "icu-json", "markdown")) -> None:
    """From reading a file to writing its translation, against the same distinct strings as plain items."""
    with tempfile.TemporaryDirectory() as temporary, fresh_server() as (_, client):
        translate = partial(client.translate_many, text_only=True)
        for name in names:
            source, ratios, lines = _FOLDER / _SOURCES[name], [], []

            def noting(items, lines=lines):
                lines += dict.fromkeys(each.source for each in items)
                return translate(items)

            _fill(noting, source, Path(temporary, name + source.suffix))
            for turn in range(ROUNDS):
                as_lines = timed(partial(list, translate(lines)))[0]
                out = Path(temporary, f"{name}{turn}{source.suffix}")
                ratios.append(as_lines / timed(partial(_fill, translate, source, out))[0])
            report(name, strings=len(lines), lines_a_second=len(lines) / as_lines, ratio=median(ratios))


def _repeated(name: str, text: str, copies: int) -> str:
    if name in ("icu-json", "i18next", "arb", "xcstrings"):
        root = json.loads(text)
        entries = root["strings"] if name == "xcstrings" else root
        own = [(key, value) for key, value in entries.items() if not key.startswith("@@")]
        entries |= {
            re.sub("^@?", rf"\g<0>k{copy}", key): value for copy in range(1, copies) for key, value in own
        }
        return json.dumps(root, indent=2, ensure_ascii=False)
    body, keys = _REPEATED.get(name, (r".*", r"(?!)"))
    found = re.search(body, text, re.DOTALL)
    parts = (re.sub(keys, f"k{copy}x", found[0]) for copy in range(copies))
    return text[: found.start()] + "\n\n".join(parts) + text[found.end() :]


def _copying(items):
    return (Result([Hypothesis(each.source.replace("e", "ä", each.source.isalpha()))]) for each in items)


def growth(names: tuple[str, ...] = tuple(_SOURCES)) -> None:
    """Each file repeated to the size of the largest, and to ten times that. No model runs."""
    largest = max((_FOLDER / each).stat().st_size for each in _SOURCES.values())
    for name in names:
        with tempfile.TemporaryDirectory() as temporary:
            path, seconds = _english(name, Path(temporary)), []
            text = path.read_text("utf-8-sig")
            for scale in (0, 1, 10):  # the first run imports the format
                source, out = (Path(temporary, f"{each}{scale}{path.suffix}") for each in ("in", "out"))
                source.write_text(_repeated(name, text, max(1, scale * -(-largest // len(text)))))
                work = partial(_fill, _copying, source, out)
                (new, done), (again, _) = timed(work), timed(partial(work, renew=True))
                seconds.append((new, again))
            report(
                name,
                megabytes=source.stat().st_size / 1e6,
                entries=done.by_machine + done.from_memory,
                seconds_new=new,
                ratio_new=new / seconds[1][0],
                seconds_renewed=again,
                ratio_renewed=again / seconds[1][1],
            )


CASES = {"failures": failures, "quality": quality, "speed": speed, "growth": growth}
