"""A program that compiles the usual kernels ahead of their use. It needs no model and no network.

Usage: python -m latticemt.precompiling [PART...], where a part is a dtype, `phrases`, `hierarchical` or
`two-step`. The default is the processor's usual dtype and every kind of domain.
"""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from latticemt.caches import forward_notices
from latticemt.machine import DTYPES
from latticemt.models.backend import Activation, Floats, Heads, Norm, Rotary
from latticemt.models.cpu.backend import USUAL_DTYPE, CpuBackend
from latticemt.models.cpu.sign_codes import coded_head
from latticemt.models.cpu.simd import FAST_INT8
from latticemt.models.network import Attention, Layer, LayerStack, Network
from latticemt.models.rows import Row, Source
from latticemt.models.runner import Runner
from latticemt.models.scorer import EnsembleMember, NetworkScorer
from latticemt.pipeline.warming import warm
from latticemt.training import train
from latticemt.translator import Translator

_HEADS = (
    *(Heads(count, count, size) for count, size in ((8, 64), (6, 64), (12, 64), (16, 64), (16, 128))),
    Heads(16, 4, 128),
    Heads(16, 8, 128),
)
"""The attention heads of the common models. Each shape has its own kernel."""
_WIDTH = 16
_DOMAINS: dict[str, dict[str, Any]] = {
    "phrases": {},
    "hierarchical": {"hierarchical": True},
    "two-step": {"two_step": True},
}
_VERBS = {"open": "öffnen", "delete": "löschen", "read": "lesen", "find": "finden", "lock": "sperren"}
_NOUNS = {"file": "Datei", "list": "Liste", "table": "Tabelle", "page": "Seite", "row": "Zeile"}


def _weights(*shape: int) -> Floats:
    """Read-only, as a packed model's are."""
    weights = np.ones(shape, np.float32)
    weights.flags.writeable = False
    return weights


def _network(backend: CpuBackend, heads: Heads, is_coded: bool) -> Network:
    def matrix(outputs: int, inputs: int = _WIDTH) -> Any:
        return backend.matrix(_weights(outputs, inputs).copy(), None, has_outliers=outputs > inputs)

    inner, norm, square = heads.queries * heads.size, Norm(_weights(_WIDTH), None, 1e-6), matrix(_WIDTH)
    rotary = Rotary(_weights(1, heads.size))
    attention = Attention(heads, norm, matrix(3 * inner), matrix(_WIDTH, inner), matrix(2 * inner), rotary)
    layer = Layer(attention, attention, norm, square, None, square)
    stack = LayerStack(square, 1.0, None, None, None, [layer], norm)
    return Network(backend, stack, stack, coded_head(square) if is_coded else square, Activation.RELU, True)


def _compile_model(dtype: str) -> None:
    for shape, threads, is_coded in itertools.product(_HEADS, (1, 2), {False, dtype == "int8" and FAST_INT8}):
        network = _network(CpuBackend(dtype, threads), shape, is_coded)
        scorer = NetworkScorer([EnsembleMember(network, np.ones(_WIDTH, np.bool_), 1.0)], Runner([network]))
        row = Row(Source((1, 2)), None, 0)
        row.candidates, row.normalized, row.top = [1], True, 1
        scorer.run([row])


def _compile_domain(**design: Any) -> None:
    """Train and tune a made-up domain, translate with it, and correct it."""
    pairs = [
        (f"Cannot {verb} the {noun} %s.", f"Kann die {_NOUNS[noun]} %s nicht {_VERBS[verb]}.")
        for verb, noun in itertools.product(_VERBS, _NOUNS)
    ]
    with tempfile.TemporaryDirectory() as name:

        def written(stem: str, lines: list[tuple[str, str]]) -> tuple[Path, Path]:
            files = Path(name, f"{stem}.en"), Path(name, f"{stem}.de")
            for path, side in zip(files, zip(*lines, strict=True), strict=True):
                path.write_text("\n".join(side), "utf-8")
            return files

        folder, held_out = Path(name, "domain"), pairs[::6]
        rest = [each for each in pairs if each not in held_out]
        train(folder, "en", "de", parallel=[written("train", rest)], tune=written("dev", held_out), **design)
        translator = Translator("none", domain=folder)
        warm(translator.model, translator.domain)
        if translator.domain and translator.domain.manifest.can_fold:
            translator.learn([("Cannot save the file.", "Kann die Datei nicht speichern.")])
        translator.translate("Cannot save the page %s.")


def main(names: list[str]) -> None:
    parts = {dtype: partial(_compile_model, dtype) for dtype in DTYPES if dtype != "auto"}
    parts |= {name: partial(_compile_domain, **design) for name, design in _DOMAINS.items()}
    if not parts.keys() >= set(names):
        sys.exit(f"name some of: {', '.join(parts)}")
    forward_notices(partial(print, file=sys.stderr))
    for name in names or (USUAL_DTYPE, *_DOMAINS):
        parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
