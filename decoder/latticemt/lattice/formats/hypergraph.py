"""Moses's hypergraphs (`-output-search-graph-hypergraph`): lattices, or the chart decoder's forests."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from latticemt.jit import exact
from latticemt.lattice import shapes
from latticemt.lattice.arrays import EMPTY, Acceptor, check_size
from latticemt.lattice.forests import Forest, expand
from latticemt.lattice.formats.scanning import ParseError, at, copy, number, skip_blanks, skip_word, whole
from latticemt.lattice.formats.weights import Weights, weight_of, weight_table
from latticemt.lattice.graph import BAR, EQUALS, NEWLINE, SPACE, Bytes, as_array
from latticemt.lattice.phrases import phrases
from latticemt.lattice.words import without_bars
from latticemt.text.escapes import MOSES
from latticemt_client.files import Dialect
from latticemt_client.files.settling import OWN_FEATURE
from latticemt_client.files.tables import KEPT_TABLES, parse_weights

_FINE, _HEADER, _COUNT, _EDGE, _LATER_NODE, _FEATURE, _NO_WEIGHT, _TOTALS = range(8)
_PROBLEMS = {
    _HEADER: "expected the numbers of nodes and of edges",
    _COUNT: "expected a node's number of edges",
    _EDGE: "expected an edge, such as `[0] word ||| LM0=-1.5 ||| 1`",
    _LATER_NODE: "an edge can use only a node that stands before its own",
    _FEATURE: "expected a feature, such as LM0=-1.5",
    _NO_WEIGHT: "this feature has no weight; give the decoder's weights with --weights",
    _TOTALS: "the nodes or edges are not as many as this line says; the file may be cut short",
}
_HASH, _OPEN, _CLOSE, _UNDERSCORE = b"#[]_"
# Tuning leaves this feature out of its files, and Moses then gives it this weight.
_UNTUNED = {OWN_FEATURE: 1.0, b"UnknownWordPenalty0": 1.0}


@lru_cache(KEPT_TABLES)
def _weights(data: bytes) -> Weights:
    return weight_table({**_UNTUNED, **(parse_weights(data) if data else {})})


@exact
def _is_dense(data: Bytes, start: int, end: int) -> bool:
    """Whether a name is like `LM0` or `TranslationModel0_2`. Only a sparse feature may lack a weight."""
    i = start
    while ord("a") <= at(data, i) | 32 <= ord("z"):
        i += 1
    cut = i
    while cut < end and at(data, cut) != _UNDERSCORE:
        cut += 1
    return i > start and whole(data, i, cut) >= 0 and (cut == end or whole(data, cut + 1, end) >= 0)


@exact
def _is_divider(data: Bytes, start: int, end: int) -> bool:
    return end - start == 3 and at(data, start) == at(data, start + 1) == at(data, start + 2) == BAR


@exact
def _features(data: Bytes, i: int, weights: Weights, all_needed: bool) -> tuple[int, float, int]:
    """The problem, the weighted sum, and where it ends."""
    total, i = 0.0, skip_blanks(data, i)
    while at(data, i) != NEWLINE:
        end = equals = skip_word(data, i)
        if _is_divider(data, i, end):
            break
        while equals > i and at(data, equals) != EQUALS:
            equals -= 1
        value, _ = number(data, equals + 1)
        if equals == i or not abs(value) < 1e15:
            return _FEATURE, total, i
        if value:
            weight = weight_of(weights, data, i, equals)
            if weight == weight:
                total += weight * value
            elif all_needed or _is_dense(data, i, equals):
                return _NO_WEIGHT, total, i
        i = skip_blanks(data, end)
    return _FINE, total, i


@exact
def _parse(
    data: Bytes, weights: Weights, all_needed: bool, forest: Forest, text: Bytes
) -> tuple[int, int, int]:
    """Fill in `forest` and `text`. Returns the problem, its offset or the text's length, and the nodes."""
    edges, starts, parts, scores = forest
    header = all_nodes = all_edges = -1
    i = nodes = edge = part = lines = written = expected = 0
    while i < len(data):
        line = i = skip_blanks(data, i)
        end = skip_word(data, i)
        if expected and end > i:
            first_part, first_line, before = part, lines, written
            in_phrase = False
            while end > i and not _is_divider(data, i, end):
                is_node = at(data, i) == _OPEN and at(data, end - 1) == _CLOSE
                child = whole(data, i + 1, end - 1) if is_node else -1
                if child >= nodes - 1:
                    return _LATER_NODE, i, nodes
                if child >= 0 or not in_phrase:
                    parts[part] = child if child >= 0 else -1 - lines
                    part, lines = part + 1, lines + (child < 0)
                elif in_phrase:
                    text[written - 1] = SPACE
                in_phrase = child < 0
                if in_phrase:
                    written = copy(data, i, end, text, written) + 1
                    text[written - 1] = NEWLINE
                i = skip_blanks(data, end)
                end = skip_word(data, i)
            if end > i:
                problem, scores[edge], i = _features(data, end, weights, all_needed)
                if problem:
                    return problem, i, nodes
                edge, expected = edge + 1, expected - 1
                starts[edge], edges[nodes] = part, edge
            elif at(data, line) == _HASH:
                part, lines, written = first_part, first_line, before
            else:
                return _EDGE, line, nodes
        elif end > i and at(data, i) != _HASH:
            value, i = whole(data, i, end), skip_blanks(data, end)
            if header < 0:
                header, all_nodes, all_edges = line, value, whole(data, i, skip_word(data, i))
                if min(all_nodes, all_edges) < 0:
                    return _HEADER, line, nodes
            elif value < 0 or at(data, i) != NEWLINE:
                return _COUNT, line, nodes
            elif nodes == len(edges) - 1:
                return _TOTALS, header, nodes
            else:
                nodes, expected = nodes + 1, value
                edges[nodes] = edge
        while at(data, i) != NEWLINE:
            i += 1
        i += 1
    if header < 0:
        return _HEADER, len(data), nodes
    if expected or (nodes, edge) != (all_nodes, all_edges):
        return _TOTALS, header, nodes
    return _FINE, written, nodes


def read(data: bytes, dialect: Dialect) -> Acceptor:
    lines, brackets = data.count(b"\n") + 1, data.count(b"[")
    check_size(max(lines // 3, brackets // 3))
    edges, starts, parts = (np.zeros(size, np.int64) for size in (lines + 1, lines + 1, lines + 2 * brackets))
    forest, text = Forest(edges, starts, parts, np.empty(lines)), np.empty(len(data) + 1, np.uint8)
    weights = _weights(dialect.weights)
    problem, offset, nodes = _parse(as_array(data), weights, not dialect.weights, forest, text)
    if problem:
        raise ParseError(offset, _PROBLEMS[problem])
    if not nodes:
        return EMPTY
    forest = forest._replace(edges=edges[: nodes + 1], scores=forest.scores[: edges[nodes]])
    return without_bars(replace(expand(forest, text[:offset].tobytes()), escaped=True, tuned=True), dialect)


def write(lattice: Acceptor, number: int) -> Iterator[str]:
    lattice = shapes.escaped(shapes.with_one_end(lattice), MOSES)
    incoming = [["<s> |||  ||| 0\n"], *([] for _ in range(lattice.state_count - 1))]
    for source, target, words, score in lattice.rows(phrases(lattice)):
        incoming[target].append(f"[{source}] {words} ||| {OWN_FEATURE.decode()}={score:.12g} ||| 0\n")
    incoming.append([f"[{lattice.state_count - 1}] </s> |||  ||| 0\n"])
    yield f"# target ||| features ||| source-covered\n{len(incoming)} {lattice.arc_count + 2}\n"
    for node, edges in enumerate(incoming):
        yield f"# node {node}\n{len(edges)}\n{''.join(edges)}"
