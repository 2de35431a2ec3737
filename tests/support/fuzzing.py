"""What must hold for any bytes. To fuzz with atheris, from the folder `tests`:

NUMBA_DISABLE_JIT=1 python -m support.fuzzing FORMAT -max_total_time=600

The kernels then run as Python, which checks every index and lets the fuzzer see their branches.
"""

import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from support.samples import SAMPLES, SYMBOLS, WEIGHTS

_GRAPH = b"0 hyp=0 stack=0\n0 hyp=1 back=0 transition=-1 recombined=2 forward=-1 out=a\n1 hyp=0\n"
_FST = (
    b"\xd6\xfd\xb2~\x06\0\0\0vector\x08\0\0\0standard\x02\0\0\0\x02\0\0\0" + bytes(16) + b"\x02" + bytes(15)
    + b"t\xfb\xb2~" + bytes(12) + b"\x01" + bytes(7) + b"\x01\0\0\0a\x03" + bytes(7)
    + b"\0\0\x80\x7f\x01" + bytes(7) + b"\x03\0\0\0\x03\0\0\0\0\0\0\0\x01\0\0\0" + bytes(12)
)  # fmt: skip


def _texts(*names):
    return [SAMPLES[name][0].encode() for name in names]


SEEDS = {
    "moses": [_GRAPH, *_texts("extended", "factored")],
    "hypergraph": _texts("forest"),
    "nbest": _texts("nbest", "bpe", "sentencepiece"),
    "fst": [_FST, _FST.replace(b"\x06\0\0\0vector", b"\x05\0\0\0const")],
    "fst-text": _texts("acceptor", "transducer", "ids", "paper"),
    "plf": _texts("plf logs", "plf probabilities"),
    "json": _texts("json"),
    "alternatives": _texts("alternatives"),
    "tables": [WEIGHTS, SYMBOLS, b"[weight]\nInputFeature0= 1 2\n"],
}
_DIALECTS = [
    {},
    {"weights": WEIGHTS, "symbols": SYMBOLS},
    {
        "weights": WEIGHTS,
        "fst_kind": "acceptor",
        "labels": "words",
        "plf_values": "logs",
        "source_factors": 2,
    },
    {"fst_kind": "transducer", "labels": "ids", "plf_values": "probabilities", "factor": 1},
]


def check(format, choice, data):
    """`data` gives a lattice whose best path can be read, or our own error with a line number."""
    from latticemt import Dialect, FileError, LatticeError, Payload, TooLargeError
    from latticemt.lattice.reading import parse
    from latticemt_client.files import cut

    payloads = (
        [Payload(data, Dialect(format if choice & 4 else "", **_DIALECTS[choice & 3]))]
        if format != "tables"
        else [Payload(_texts("forest", "ids", "plf logs")[choice % 3], Dialect(weights=data, symbols=data))]
    )
    if choice & 8 and format != "tables":
        with tempfile.NamedTemporaryFile() as file, suppress(FileError):
            Path(file.name).write_bytes(data)
            payloads += cut(file.name, payloads[0].dialect)
    for payload in payloads:
        try:
            lattice = parse(payload)
        except (LatticeError, TooLargeError) as error:
            assert re.search(r"line \d", str(error)) and "\n" not in str(error)
        else:
            assert (lattice.sources < lattice.targets).all() and abs(lattice.best_score) < float("inf")
            assert all(lattice.best_words())


if __name__ == "__main__":
    import warnings

    import atheris

    warnings.simplefilter("ignore")  # Python's numbers warn where hashes are meant to overflow
    with atheris.instrument_imports(include=["latticemt", "latticemt_client"]):
        import latticemt.lattice.writing

        for name in ("alternatives", *latticemt.lattice.writing.WRITTEN_FORMATS):
            latticemt.lattice.reading.module_of(name)
    format, corpus = sys.argv[1], tempfile.mkdtemp()
    for number, seed in enumerate(bytes([choice]) + each for each in SEEDS[format] for choice in range(16)):
        Path(corpus, str(number)).write_bytes(seed)
    atheris.Setup(
        [sys.argv[0], corpus, *sys.argv[2:]], lambda data: data and check(format, data[0], data[1:])
    )
    atheris.Fuzz()
