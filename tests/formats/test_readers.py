"""Each format as its own programs write it, with the paths that it must give, and its faults."""

import gzip
import math
import struct

import pytest

from latticemt import Dialect, LatticeError, Payload
from latticemt.lattice.reading import parse
from support.graphs import language
from support.samples import SAMPLES, SYMBOLS, WEIGHTS


def read(text, **dialect):
    return parse(Payload(text.encode() if isinstance(text, str) else text, Dialect(**dialect), first_line=10))


SAVED = {
    "as it is": bytes,
    "gzipped": gzip.compress,
    "on Windows": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "with no last line feed": bytes.rstrip,
    "with blank lines": lambda data: b"\n" + data.replace(b"\n", b" \n\n"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_paths(name, saved):
    text, dialect, paths = SAMPLES[name]
    assert language(read(SAVED[saved](text.encode()), **dialect)) == pytest.approx(paths)


@pytest.mark.parametrize(
    ("text", "dialect", "paths"),
    [
        ("0 1 5 7\n1\n", {"fst_kind": "acceptor"}, {"5": -7}),
        ("0 1 5 7\n1\n", {"fst_kind": "transducer"}, {"7": 0}),
        ("0 1 0\n1 2 7\n2\n", {"labels": "words"}, {"0 7": 0}),
        ("0 1 a|b\n1\n", {"bars": "phrases"}, {"a b": 0}),
        ("0 1 a|b\n1\n", {"bars": "factors"}, {"a": 0}),
        ("0 1 a|b\n1\n", {"bars": "text"}, {"a|b": 0}),
        ("0 1 4\n1 2 NULL\n2\n", {"symbols": b"0 NULL\n3 4\n"}, {"4": 0}),
        (
            "((('a',1.0,1),('b',0,1),('c',1,1)),)",
            {"plf_values": "probabilities"},
            {"a": 0, "b": -100, "c": 0},
        ),
        ("((('a',1.0,1),('b',0,1),('c',1,1)),)", {"plf_values": "logs"}, {"a": 1, "b": 0, "c": 1}),
        ("((('a',0,1),('b',0,1)),)", {}, {"a": 0, "b": 0}),
        ("((('a',-1,-2,x=3,1),),)", {"weights": b"InputFeature0= 1 0.5\nx 2"}, {"a": 4}),
        ("((('a',{'x':-1,'y':2},1),),)", {"weights": b"y 2"}, {"a": 4}),
        ("0 ||| a|A|1 b|UNK|UNK |||  ||| 0", {"factor": 1}, {"A b": 0}),
        ("0 ||| a+A b|c+B |||  ||| 0", {"factor_delimiter": "+"}, {"a b|c": 0}),
        ("0 ||| a|b or c |||  ||| 0", {}, {"a|b or c": 0}),
        ("0 ||| a@@ b |||  ||| 0", {"pieces": "none"}, {"a@@ b": 0}),
        ("0 ||| @@ -1 @@ |||  ||| 0", {}, {"@@ -1 @@": 0}),
        ("0 ||| <s> a <s> </s> b </s> |||  ||| 0", {}, {"a <s> </s> b": 0}),
        (
            '0 hyp=1 back=0 transition=0 forward=-1 covered=0-0 scores="" out="a|A|b"',
            {"source_factors": 2},
            {"b": 0},
        ),
        ("no (choice) here", {"format": "alternatives"}, {"no (choice) here": 0}),
    ],
)
def test_options(text, dialect, paths):
    assert language(read(text, **dialect)) == pytest.approx(paths)


@pytest.mark.parametrize(
    ("text", "dialect", "option"),
    [
        ("0 1 5 7\n1\n", {}, "--fst-kind acceptor"),
        ("0 1 the 1\n1\n", {}, "--fst-kind acceptor"),
        ("0 1 a|b\n1\n", {}, "--bars phrases"),
        ("0 1 3\n1\n", {"symbols": b"3 4\n7 3\n"}, "--labels ids or words"),
        ("((('a',1.0,1),('b',1.0,1),),)", {}, "--plf-values probabilities"),
        ("((('a,-1',0.5,1),('b',1e-3,1),),)", {}, "--plf-values probabilities"),
        ('0 hyp=1 back=0 transition=0 forward=-1 covered=0-0 scores="" out="a|A|b"', {}, "--source-factors"),
        (SAMPLES["forest"][0], {}, "--weights"),
        ("just a sentence", {}, "--format"),
        ("7 12->9 X -> a X :: [0..1] 4 [total=-2.250] core=(1,2)", {}, "-output-search-graph-hypergraph"),
    ],
)
def test_what_is_ambiguous_names_the_option(text, dialect, option):
    with pytest.raises(LatticeError, match=f"line 10: .*{option}"):
        read(text, **dialect)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("extended", '"in the house|im Haus"', '"im Haus"', 'line 13: expected out="source|target"'),
        ("forest", "5 7", "5 8", "line 11: the nodes or edges are not as many"),
        ("forest", "5 7", "5000000000 7", "line 11: the nodes or edges are not as many"),
        (
            "forest",
            "[2] und [1]",
            "[2] und [3]",
            "line 24, column 9: an edge can use only a node that stands before",
        ),
        ("forest", "LM0=-1 ", "LM0=x ", "line 17, column 10: expected a feature"),
        ("forest", "LM0=-1 ", "LM1=-1 ", "line 17, column 10: this feature has no weight"),
        ("forest", "Hund ||| LM0=-1 ||| 1", "Hund", "line 17: expected an edge"),
        ("nbest", "\n", "\r", "line 10: its lines end in a carriage return alone"),
        ("nbest", "-2.5", "nan", "line 11: expected `number"),
        ("nbest", "||| -2.5", "", r"line 11: expected `number \|\|\| text"),
        ("nbest", "7|||", "8|||", "line 11: a second sentence"),
        ("plf logs", "-1.5,2", "-1.5,9", "line 10, column 19: this arc leads past the last node"),
        ("plf logs", "-1.5,2", "-1.5,0", "line 10, column .*its distance, a whole number from 1"),
        ("plf logs", "-1.5", "__import__('os')", "line 10, column .*expected a number"),
        ("plf logs", "),)\n", "),\n", r"expected \( or \)"),
        ("acceptor", "7 2 cat", "7 2000000000 cat", "line 11: a state's number can be at most 999,999,999"),
        ("acceptor", "7 2 cat", "7 two cat", "line 11: expected a state's number"),
        ("acceptor", "7 2 cat", "7 7 cat", "line 10: the lattice has a cycle through state 7"),
        ("acceptor", "0.25", "nan", "line 13: expected a cost"),
        ("acceptor", "0.25", "1,2,3", "line 13: expected a cost"),
        ("acceptor", "0.", "1,", "line 10: this cost seems to have a decimal comma"),
        ("ids", " 4 ", " 99 ", "the label 99 is not in the symbol table"),
        ("json", '"finals"', '"final"', "the key 'final' is unknown"),
        ("json", "[0, 0, 1]", "[0, 0.5, 1]", '"sources" must hold whole numbers'),
        ("json", "[0, 0, 1]", "[0, 0, 1", "line 10, column 32: unexpected character"),
        ("json", "[0, 0, 1]", "[" * 100_000, "line 10, column .*depth"),
        ("json", "Haus", r"\ud800", "line 10, column .*surrogate"),
        ("alternatives", "(nicht |)", "(nicht |", "line 10, column 33: this bracket is never closed"),
        ("alternatives", "(nicht |)", "nicht |", r"line 10, column 39: alternatives stand in brackets"),
    ],
)
def test_a_fault_names_its_place(name, old, new, message):
    text, dialect, _ = SAMPLES[name]
    assert old in text
    with pytest.raises(LatticeError, match=message):
        read(text.replace(old, new), **dialect)


@pytest.mark.parametrize("name", ["extended", "forest", "nbest", "plf logs", "paper", "json", "alternatives"])
def test_another_encoding_is_named(name):
    text, dialect, _ = SAMPLES[name]
    with pytest.raises(LatticeError, match=r"line \d\d: the words are not UTF-8"):
        read(
            text.replace("Haus", "Häus").replace("Hund", "Hünd").replace("Akte", "Äkte").encode("latin-1"),
            **dialect,
        )


@pytest.mark.parametrize(
    "weights",
    [
        WEIGHTS,
        b"\xef\xbb\xbf[feature]\r\nKENLM name=LM0\r\n\r\n[weight]\r\n"
        b"# tuned\r\nLM0= 2 # by hand\r\nTM0= 1 0.5\r\nw_a=b 3\r\n",
        gzip.compress(b"LM0= 2\nTM0= 1\nTM0= 0.5\nw_a=b\t3\nUnknownWordPenalty0 UNTUNEABLE"),
    ],
)
def test_each_kind_of_weights_file(weights):
    text, _, paths = SAMPLES["forest"]
    assert language(read(text, weights=weights)) == pytest.approx(paths)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"weights": b"LM0= 1\nTM0= 0,5"}, "weights, line 2: expected `Name= 0.5"),
        ({"weights": b"# nothing"}, "has no weights"),
        ({"weights": "LM0= 1".encode("utf-16")}, "UTF-16"),
        ({"symbols": SYMBOLS + b"two words 9\n"}, "symbol table, line 6: expected a symbol and its number"),
        ({"symbols": SYMBOLS + b"other 3\n"}, "line 6: this number has another symbol"),
    ],
)
def test_a_wrong_table(tables, message):
    with pytest.raises(LatticeError, match=message):
        read(SAMPLES["forest" if "weights" in tables else "ids"][0], **tables)


def test_numbers_with_no_symbols_are_not_given_to_a_model(tiny, no_model):
    assert no_model.translate("x", b"0 1 5\n1 2 0\n2\n").text == "5"
    with pytest.raises(LatticeError, match="--symbols"):
        tiny.translate("x", b"0 1 5\n1\n")
    assert tiny.translate("x", Payload(b"0 1 5\n1\n", Dialect(labels="words"))).text == "5"


def test_hifsts_pairs_of_costs_in_a_binary_file():
    def string(text):
        return struct.pack("<i", len(text)) + text

    header = struct.pack("<i", 2125659606) + string(b"vector") + string(b"tropical_LT_tropical")
    header += struct.pack("<iiQqqq", 2, 0, 0, 1, 2, 0)
    states = struct.pack("<ffq", 0.5, 9, 0) + struct.pack("<ffqiiffi", math.inf, math.inf, 1, 1, 3, 2, 9, 0)
    assert language(read(header + states, symbols=SYMBOLS)) == {"das": -2.5}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_default_weight_follows_the_kind_of_scores(tiny, name):
    text, dialect, _ = SAMPLES[name]
    tuned = name in ("extended", "factored", "forest", "nbest", "paper", "bpe", "sentencepiece")
    assert tiny.translate("x", Payload(text.encode(), Dialect(**dialect))).lattice_weight == (
        8 if tuned else 1
    )
