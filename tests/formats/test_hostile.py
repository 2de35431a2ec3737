"""Input that is built to cost much. The commands run under a cap on their memory and processor time."""

import gzip
import resource
import struct
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt import Dialect, Payload
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.ranking import best_paths
from latticemt.lattice.reading import parse
from latticemt.lattice.writing import WRITTEN_FORMATS, serialize
from support import graphs
from support.fuzzing import SEEDS, check
from support.servers import LATTICEMT


def bomb(start, filler):
    return gzip.compress(start) + gzip.compress(filler * ((1 << 24) // len(filler))) * 500


def forest(nodes, *edges):
    rows = ["1\na ||| ", *(f"{len(edges)}\n" + "\n".join(edges).format(node) for node in range(nodes - 1))]
    return f"# target |||\n{nodes} {(nodes - 1) * len(edges) + 1}\n".encode() + "\n".join(rows).encode()


def lying(offset, value):
    data = bytearray(serialize(graphs.sausage("a"), "fst"))
    struct.pack_into("<q", data, offset, value)
    return bytes(data)


HOSTILE = {
    "bomb of blank lines": (lambda: bomb(b"0 hyp=0\n", b"\n"), "times its size"),
    "bomb of other lines": (lambda: bomb(b"0 hyp=0\n", b"x\n"), "times its size"),
    "bomb of one line": (lambda: bomb(b"((('", b"a"), "times its size"),
    "bomb of arcs": (lambda: bomb(b"", b"0 1 a\n"), "times its size"),
    "huge state": (lambda: b"0 4000000000 a\n4000000000\n", "at most 999,999,999"),
    "lie about states": (lambda: lying(50, 1 << 40), "holds less than it says"),
    "lie about symbols": (lambda: lying(87, 1 << 40), "holds less than it says"),
    "lie about arcs": (lambda: lying(-36, 1 << 40), "holds less than it says"),
    "doubling forest": (lambda: forest(200, "[{0}] [{0}] ||| "), "best derivation alone has more"),
    "endless word": (lambda: b"(a|b)" * 1000, "joining the pieces of words takes more"),
}


def _cap():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize("name", HOSTILE)
def test_it_is_refused(tmp_path, name):
    (tmp_path / "in").write_bytes(HOSTILE[name][0]())
    done = subprocess.run(
        [*LATTICEMT, "lattice", "best", tmp_path / "in"], capture_output=True, text=True, preexec_fn=_cap
    )
    assert done.returncode in (1, 2) and HOSTILE[name][1] in done.stderr and done.stderr.count("\n") == 1


def test_a_forest_with_too_many_derivations_keeps_its_best():
    lattice = parse(forest(60, "[{0}] ||| ", "b [{0}] ||| Lattice0=-1", "[{0}] [{0}] ||| Lattice0=-1.5"))
    assert lattice.arc_count < 51_000
    assert [(each.text, each.score) for each in best_paths(lattice, 3)] == [
        ("a", 0),
        ("b a", -1),
        ("a a", -1.5),
    ]


@pytest.mark.parametrize("format", WRITTEN_FORMATS)
def test_a_long_chain_needs_no_recursion(format):
    chain = Acceptor.from_arcs([(state, state + 1, "w", -1) for state in range(100_000)], [100_000])
    again = parse(serialize(chain, format))
    assert (again.best_words(), again.best_score) == (["w"] * 100_000, -100_000)


def test_deep_alternatives_need_no_recursion():
    lattice = parse(Payload(b"(a |" * 100_000 + b")" * 100_000, Dialect("alternatives")))
    assert [each.text for each in best_paths(lattice, 3)] in (["a", ""], ["", "a"])


@pytest.mark.parametrize("format", SEEDS)
@settings(max_examples=150)
@given(data=st.data())
def test_damage_gives_only_our_own_errors(format, data):
    sample = bytearray(data.draw(st.sampled_from(SEEDS[format])))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(sample)))
        sample[start : start + data.draw(st.integers(0, 4))] = data.draw(st.binary(max_size=4))
    check(format, data.draw(st.integers(0, 255)), bytes(sample))
