"""The formats that `train`, `translate` and `evaluate` share, told by name and content. Light to import."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from latticemt.formats.names import XLIFF_SUFFIXES, files_in, suffix_of
from latticemt_client.files import FileError, open_bytes


class Format(NamedTuple):
    """A format of files with translatable text."""

    name: str
    suffixes: tuple[str, ...]
    reader: str
    """Its class in this package: a `StringFile`, or for PO and XLIFF a `Catalogue`."""
    is_bilingual: bool = False
    """Whether one file holds sources and translations, and says which of these await review."""
    is_document: bool = False
    has_zero: bool = False
    """Whether a `zero` form is used for 0 in every language."""

    def load(self) -> Any:
        module, _, name = self.reader.rpartition(".")
        return getattr(import_module(f"{__package__}.{module}"), name)


PO = Format("PO", (".po", ".pot"), "po.filling.PoCatalogue", is_bilingual=True)
XLIFF = Format("XLIFF", XLIFF_SUFFIXES, "xliff.filling.XliffCatalogue", is_bilingual=True)
ANDROID = Format("Android XML", (), "strings.android.AndroidFile")
QT = Format("Qt", (), "strings.qt.QtFile", is_bilingual=True)
JSON = Format("JSON", (".json",), "strings.json_strings.JsonFile", has_zero=True)
ARB = Format("ARB", (".arb",), "strings.arb.ArbFile")
XCSTRINGS = Format(
    "Xcode strings", (".xcstrings",), "strings.xcstrings.XcstringsFile", is_bilingual=True, has_zero=True
)
PROPERTIES = Format("Java properties", (".properties",), "strings.properties.PropertiesFile")
RESX = Format(".NET resources", (".resx", ".resw"), "strings.resx.ResxFile")
FORMATS = (
    *(PO, XLIFF, ANDROID, QT, JSON, ARB, XCSTRINGS, PROPERTIES, RESX),
    Format("Apple strings", (".strings",), "strings.apple.AppleStringsFile"),
    Format("Apple plurals", (".stringsdict",), "strings.stringsdict.StringsdictFile", has_zero=True),
    Format("Rails YAML", (".yml", ".yaml"), "strings.rails.RailsFile", has_zero=True),
    Format("Fluent", (".ftl",), "strings.fluent.FluentFile"),
    Format("Markdown", (".md", ".markdown"), "strings.markdown.MarkdownFile", is_document=True),
    Format("HTML", (".html", ".htm", ".xhtml"), "strings.html.HtmlFile", is_document=True),
    Format("SRT", (".srt",), "strings.srt.SrtFile", is_document=True),
)
CATALOGUES = (PO, XLIFF)
_BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes}
_BY_ROOT = {(".xml", b"xliff"): XLIFF, (".xml", b"resources"): ANDROID, (".ts", b"TS"): QT}
_SUFFIXES = (*_BY_SUFFIX, ".xml", ".ts")
_ROOT = re.compile(
    rb"(?:[^<]{0,3}+\s*+(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\]\s*)?>))*+"
    rb"[^<]{0,3}+\s*+<(?:\w+:)?([\w.-]+)",
    re.DOTALL,
)
_SETTINGS = re.compile(
    r"(?i)(package(-lock)?|composer|[jt]sconfig(\..*)?)\.json|(pnpm-lock|pubspec|(docker-)?compose)\.ya?ml"
    r"|(gradle(-wrapper)?|local|log4j2?)\.properties"
)
_REFUSED = {
    "an office document": "doc docx docm odt rtf pages ppt pptx odp epub idml",
    "a PDF file": "pdf",
    "a table": "xls xlsx xlsm xlsb ods csv",
    "a translation memory or termbase": "tmx tbx sdltm",
    "a compiled file": "mo gmo qm class jar apk dll exe resources",
    "an archive": "zip tar tgz bz2 xz zst 7z rar",
    "an image, sound or video": "png jpg jpeg gif webp svg mp3 mp4 wav",
    "source code": "py pyi js mjs cjs jsx tsx vue svelte java kt kts scala swift dart go rs rb php c h cc "
    "cpp hpp mm lua sh bat ps1 sql css scss erb jsp cshtml ipynb",
    "TypeScript, or XML that is not Qt's": "ts",
    "XML that is neither XLIFF nor Android's resources": "xml",
    "a structured file": "toml ini cfg plist xib storyboard xaml dita rc json5 jsonc jsonl ndjson tex "
    "rst adoc mdx vtt ass ssa ttml",
}
_KINDS = {f".{suffix}": kind for kind, suffixes in _REFUSED.items() for suffix in suffixes.split()}
_SIGNATURES = {
    rb"%PDF-\d": "a PDF file",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf1": "an office document or an archive",
    rb"\#!\s?/": "source code",
    rb"(?:\xef\xbb\xbf)?<\?xml\s": "XML that its name does not show",
    rb"(?s).*\0\0\0|\x89PNG|\xff\xd8\xff": "a binary file",
}
"""For a name that says nothing. `.cs` and `.pl` are also Czech and Polish text, so content decides."""
_CODE = re.compile(rb"(?m)^\W{0,3}(?:using [\w.]+;|namespace [\w.]+\s*[{;]|use (?:strict|warnings);)")


def _head(path: Path) -> bytes:
    """Empty for a pipe, which can be read only once."""
    if not path.is_file():
        return b""
    with open_bytes(path) as file:
        return file.read(1 << 16)


def format_of(path: Path) -> Format | None:
    """None for plain text, and for any kind of file that is not read."""
    suffix = suffix_of(path)
    if suffix in (".xml", ".ts"):
        root = _ROOT.match(_head(path).replace(b"\0", b""))
        return _BY_ROOT.get((suffix, root[1])) if root else None
    if _SETTINGS.fullmatch(path.name):
        return None
    if suffix == ".json":
        head = _head(path)
        if re.match(rb'\W*"sourceLanguage"\s*:\s*"[\w-]+"\s*,\s*"strings"\s*:\s*\{', head):
            return XCSTRINGS
        return ARB if b'"@@locale"' in head else JSON
    return _BY_SUFFIX.get(suffix)


def may_be(path: Path, format: Format) -> bool:
    """Whether a file of this format may have the name: any but one that shows another format."""
    suffix = suffix_of(path)
    by_content = (suffix, format) in {(name, each) for (name, _), each in _BY_ROOT.items()}
    is_json = suffix == ".json" and format in (ARB, XCSTRINGS)
    return suffix not in _SUFFIXES or suffix in format.suffixes or by_content or is_json


def files_of(folder: Path) -> dict[Path, Format]:
    """The files of `folder` that have a format, at any depth."""
    files = (
        each for each in files_in(folder, _SUFFIXES) if "node_modules" not in each.relative_to(folder).parts
    )
    return {each: format for each in files if (format := format_of(each))}


def refuse_unreadable(path: Path) -> None:
    """Raise `FileError` for a file with no format that is no plain text either."""
    suffix, head = suffix_of(path), _head(path)
    kind = "a program's settings" if _SETTINGS.fullmatch(path.name) else _KINDS.get(suffix)
    if suffix in (".cs", ".pl") and _CODE.search(head):
        kind = "source code"
    kind = kind or next((name for start, name in _SIGNATURES.items() if re.match(start, head[:1024])), None)
    if kind and path.exists():
        raise FileError(
            f"{path} is {kind}, which is not read as strings or as lines; "
            "export its text as XLIFF, as PO, or as plain text with a sentence a line"
        )
