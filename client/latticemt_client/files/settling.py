"""Settling a file's dialect from its start. What the file leaves open is asked of the user."""

import re
from collections.abc import Callable
from dataclasses import replace

from latticemt_client.files.dialect import FORMATS, Dialect
from latticemt_client.files.opening import FileError
from latticemt_client.files.tables import parse_symbols, parse_weights

SAMPLE_BYTES = 1 << 20
FST_MAGIC = b"\xd6\xfd\xb2\x7e"
OWN_FEATURE = b"Lattice0"
"""The one feature of the files that we write. Its weight is 1."""

_GLANCE = 1 << 14
_SIGNS = {
    "hypergraph": rb"^# *target *\|\|\|",
    "moses": rb"^[ \t]*+\d++[ \t]++hyp=",
    "nbest": rb"^[ \t]*+\d++[ \t]*+\|\|\|",
    "plf": rb"""^[ \t]*+\((?:[ ,]*+\(\))*+[ ,]*+\( *+\( *+['"]|\A(?:\s*+\(\))++\s*+\Z""",
    "json": rb'\A\s*+(?:\[\s*+)?\{\s*+["}]',
    "fst-text": rb"\A\s*+(?:.*+\n\s*+){0,3}?\d++[ \t]++\d++(?:[ \t]++[^\s(]\S*+){1,3}[ \t\r]*+$"
    rb"|\A\s*+\d++\t\d++\t|\A\s*+\d++(?:\s++[-\d.e]++)?\s*+\Z",
    "alternatives": rb"\([^(|\n]*+\|",
}
_FST_ARC = re.compile(rb"^[ \t]*+\d++[ \t]++\d++[ \t]++(\S++)[ \t]*+(\S*+)[ \t]*+(\S*+).*+", re.MULTILINE)
_COST = re.compile(rb"[-+]?(?:[\d.]++(?:e[-+]?\d++)?|inf(?:inity)?)(?:,\S*+)?", re.IGNORECASE)
_QUOTED = re.compile(rb"""'(?:[^'\\\n]|\\.)*+'?|"(?:[^"\\\n]|\\.)*+"?""")
_PLF_NODE = re.compile(rb"\((?: *+\( *+w[^()]*+\)[ ,]*+)++\)")
_PLF_VALUE = re.compile(rb"\( *+w *+,(?: *+\{ *+w *+:)? *+\+?(\d++\.?\d*+|\.\d++)((?:[eE][-+]?\d++)?) *+[,}]")
_EXTENDED = re.compile(rb'covered=(\d++)-(\d++) scores="[^"\n]{0,9999}+" out="(\S*+)')


def recognise(sample: bytes) -> str:
    if sample.startswith(FST_MAGIC):
        return "fst"
    if b"\0" in sample[:100]:
        raise FileError("this is UTF-16, or binary data other than OpenFST's; save text as UTF-8")
    for part in (sample[:_GLANCE], sample[:SAMPLE_BYTES]):
        if b"[total=" in part and b"hyp=" not in part:
            raise FileError(
                "this is the chart decoder's debugging dump; have Moses write its forest with "
                "-output-search-graph-hypergraph"
            )
        for name, sign in _SIGNS.items():
            if re.search(sign, part, re.MULTILINE):
                return name
    raise FileError(f"the format is not recognised; name it with --format: {', '.join(FORMATS)}")


def settle(dialect: Dialect, sample: bytes) -> Dialect:
    """`dialect`, completed from `sample`: the start of a file, or of a folder's files."""
    if not dialect.format:
        dialect = replace(dialect, format=recognise(sample))
    is_one_line = sample.find(b"\n", 0, _GLANCE) < 0
    if is_one_line and b"\r" in sample[:_GLANCE].rstrip() and dialect.format not in ("fst", "json"):
        raise FileError("its lines end in a carriage return alone; save it with line feeds")
    return _SETTLERS[dialect.format](dialect, sample) if dialect.format in _SETTLERS else dialect


def _moses(dialect: Dialect, sample: bytes) -> Dialect:
    """`out="a|b|c"` has two factors on one side. A phrase of several source words shows on which."""
    if dialect.source_factors or sample.find(b' scores="', 0, _GLANCE) < 0:
        return dialect
    unclear = False
    for arc in _EXTENDED.finditer(sample, 0, SAMPLE_BYTES):
        bars = arc[3].count(b"|")
        if arc[1] != arc[2] or bars == 1:
            return replace(dialect, source_factors=bars + (arc[1] != arc[2]))
        unclear = True
    if unclear:
        raise FileError("the source may have factors; say how many with --source-factors")
    return dialect


def _hypergraph(dialect: Dialect, sample: bytes) -> Dialect:
    if dialect.weights:
        parse_weights(dialect.weights)
    elif re.search(rb"\|\|\| *+(?!%s=)[^\s=]++=" % OWN_FEATURE, sample[:_GLANCE]):
        raise FileError("a hypergraph has features but no scores; give their weights with --weights")
    return dialect


def _fst(dialect: Dialect, _: bytes) -> Dialect:
    if dialect.symbols:
        parse_symbols(dialect.symbols)
    return dialect


def _fst_kind(arcs: list[tuple[bytes, ...]]) -> str:
    if any(fifth or (fourth and not _COST.fullmatch(fourth)) for _, fourth, fifth in arcs):
        return "transducer"
    if not all(fourth for _, fourth, _ in arcs):
        return "acceptor"
    if all(third == fourth for third, fourth, _ in arcs):
        return "transducer"
    return "" if all(fourth.isdigit() for _, fourth, _ in arcs) else "acceptor"


def _fst_text(dialect: Dialect, sample: bytes) -> Dialect:
    if dialect.fst_kind and dialect.labels:
        return _fst(dialect, sample)
    for size in (_GLANCE, SAMPLE_BYTES):
        arcs = _FST_ARC.findall(sample, 0, sample.rfind(b"\n", 0, size) + 1 if len(sample) > size else size)
        if kind := dialect.fst_kind or _fst_kind(arcs):
            break
    else:
        raise FileError(
            "four columns can be a label and a cost, or an input and an output label; "
            "say which with --fst-kind acceptor or --fst-kind transducer"
        )
    labels = {arc[kind == "transducer"] for arc in arcs}
    numbers = all(map(bytes.isdigit, labels))
    symbols = parse_symbols(dialect.symbols).values() if dialect.symbols else ()
    if numbers and labels and not dialect.labels and labels.issubset(symbols):
        raise FileError("the labels are numbers, and also symbols; say which with --labels ids or words")
    return replace(dialect, fst_kind=kind, labels=dialect.labels or ("ids" if numbers else "words"))


def _plf(dialect: Dialect, sample: bytes) -> Dialect:
    """A minus sign shows logs, as do zeros alone. Values that sum to 1 at every node are probabilities."""
    if dialect.weights:
        parse_weights(dialect.weights)
    if dialect.plf_values:
        return dialect
    for size in (_GLANCE, SAMPLE_BYTES):
        bare = _QUOTED.sub(b"w", sample[:size])
        if re.search(rb"[,:] *+-", bare):
            return replace(dialect, plf_values="logs")
    nodes = [[float(b"".join(each)) for each in _PLF_VALUE.findall(node)] for node in _PLF_NODE.findall(bare)]
    if not any(map(any, nodes)):
        return replace(dialect, plf_values="logs")
    if all(abs(sum(values) - 1) < 0.011 for values in nodes if values):
        return replace(dialect, plf_values="probabilities")
    raise FileError(
        "the values can be probabilities or logs; "
        "say which with --plf-values probabilities or --plf-values logs"
    )


_SETTLERS: dict[str, Callable[[Dialect, bytes], Dialect]] = {
    "moses": _moses,
    "hypergraph": _hypergraph,
    "fst": _fst,
    "fst-text": _fst_text,
    "plf": _plf,
}
