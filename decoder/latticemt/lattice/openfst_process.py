"""The process behind `preparing`: binary FSTs come and go through its standard input, a socket."""

import resource
from collections.abc import Mapping
from multiprocessing.connection import Connection
from typing import Any

import pywrapfst

MEMORY_BYTES = 2 << 30
_DELTA = 1e-5
"""Weights within this count as equal. OpenFST's default rounds each to a thousandth."""


def prepare(data: bytes, steps: Mapping[str, Any], most_states: int) -> bytes | None:
    """The FST after `steps`. None if it reaches `most_states`, where OpenFST would silently drop the rest."""
    fst: Any = pywrapfst.Fst.read_from_string(data)
    fst.project("output")  # only a known acceptor stops at `nstate`
    deterministic = steps["determinize"] or steps["minimize"]
    if steps["remove_epsilons"] or steps["shortest"] or deterministic:
        fst.rmepsilon()
    if steps["shortest"]:
        fst = pywrapfst.shortestpath(fst, delta=_DELTA, nshortest=steps["shortest"], unique=True).rmepsilon()
    if deterministic:
        fst = pywrapfst.determinize(fst, delta=_DELTA, nstate=most_states)
        if fst.num_states() >= most_states:
            return None
    if steps["minimize"]:
        fst.minimize(delta=_DELTA).rmepsilon()
    if steps["sort"]:
        fst.topsort().arcsort()
    return bytes(fst.write_to_string())


if __name__ == "__main__":
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES if hard < 0 else min(hard, MEMORY_BYTES), hard))
    connection = Connection(0)
    while True:
        connection.send(prepare(*connection.recv()))
