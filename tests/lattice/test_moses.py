import gzip

import pytest

from latticemt import LatticeError, TooLargeError
from latticemt.lattice.reading import parse
from latticemt_client.files import Payload
from support.graphs import language

GRAPH = b"""3 hyp=0 stack=0
3 hyp=2 stack=1 back=0 score=-1.0 transition=-1.000 forward=8 fscore=-0.5 covered=0-0 out=der
3 hyp=3 stack=1 back=0 score=-3 transition=-3e0 recombined=2 forward=8 fscore=-0.5 covered=0-0 out=
3 hyp=5 stack=1 back=0 score=1 transition=1 forward=77 fscore=0 covered=1-1 out=Sackgasse
3 hyp=8 stack=2 back=2 score=-1.5 transition=-0.500 forward=-1 fscore=0.000 covered=1-1 out=Wert out=1
3 hyp=9 stack=2 back=0 score=0.25 transition=0.25 forward=-1 fscore=0 covered=0-1 out=a &amp;lt; &#91; b &#93;
"""
PATHS = {"der Wert out=1": -1.5, "Wert out=1": -3.5, "a &amp;lt; &#91; b &#93;": 0.25}


@pytest.mark.parametrize(
    "data",
    [
        GRAPH,
        gzip.compress(GRAPH),
        b"\xef\xbb\xbf" + GRAPH.replace(b"\n", b"\r\n"),
        GRAPH.replace(b"\n", b" \n\n"),
        GRAPH.replace(b" back", b"\tback").rstrip(),
        b"\n".join(reversed(GRAPH.splitlines())),
    ],
)
def test_arcs_recombination_epsilons_dead_ends_and_final_states(data):
    assert language(parse(data)) == PATHS


def test_escapes_are_undone_once(no_model):
    assert no_model.translate("x", GRAPH).text == "a &lt; [b]"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"transition=-1.000", b"transition=nan", "line 101: the field transition= has no valid number"),
        (b"back=2", b"back=2.5", "line 104: the field back= has no valid number"),
        (b" back=2", b"", "line 104: the field back= is missing"),
        (b" out=der", b"", "line 101: the field out= is missing"),
        (b"3 hyp=5", b"oops", "line 103: expected a sentence number"),
        (b"3 hyp=9", b"4 hyp=9", "line 105: a second sentence"),
        (b"out=Wert", b"out=W\xe4rt", "line 104: the words are not UTF-8"),
        (b"transition=-0.500", b"transition=0 recombined=0", "line 100: the lattice has a cycle"),
        (b"forward=-1", b"forward=1", "line 100: the lattice has no path"),
    ],
)
def test_a_fault_names_its_line(old, new, message):
    with pytest.raises(LatticeError, match=message):
        parse(Payload(GRAPH.replace(old, new), first_line=100))


def test_a_compression_bomb_is_refused():
    with pytest.raises(TooLargeError, match="larger than 256 MiB"):
        parse(gzip.compress(b"0 hyp=0\n") + gzip.compress(b"\n" * (1 << 24)) * 1000)


def test_damaged_gzip():
    with pytest.raises(LatticeError, match="damaged or cut short"):
        parse(gzip.compress(GRAPH)[:-20])
