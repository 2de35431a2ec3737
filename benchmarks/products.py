"""How near a translation comes to the speed of one core's matrix products."""

import time
from functools import partial

import numpy as np
import torch

from benchmarks.common import pairs, report, timed
from latticemt import Translator
from latticemt.models.cpu.backend import CpuBackend
from support import T5

_ROWS, _INPUTS, _OUTPUTS, _REPEATS = 120, 512, 2048, 200


def _peak(product: partial[object]) -> float:
    return _ROWS * _INPUTS * _OUTPUTS / 1e9 / min(timed(product)[0] for _ in range(_REPEATS))


def share(dtype: str) -> None:
    """The peak is that of one layer that stays in the cache."""
    rng, backend = np.random.default_rng(0), CpuBackend(dtype, 1)
    x, weight = (rng.standard_normal((rows, _INPUTS), np.float32) for rows in (_ROWS, _OUTPUTS))
    torch.set_num_threads(1)
    peak = _peak(partial(backend.linear, x, backend.matrix(weight, None)))
    report(
        "G multiply-adds a second",
        ours=peak,
        torch_float32=_peak(partial(torch.mm, torch.tensor(x), torch.tensor(weight).T)),
    )

    translator, work = Translator(T5, "en", "de", dtype=dtype, device="cpu", threads=1), [0.0, 0.0]
    list(translator.translate_many(pairs("general/dev", 30)))
    backend = translator.model.scorer._backend

    def counted(run, rows):
        def call(x, matrix, *arguments, **options):
            started = time.perf_counter()
            result = run(x, matrix, *arguments, **options)
            work[0] += rows(x, *arguments) * matrix.inputs * matrix.outputs / 1e9
            work[1] += time.perf_counter() - started
            return result

        return call

    backend.linear = counted(backend.linear, lambda x, *_: len(x))
    backend.output_layer = counted(backend.output_layer, lambda _, __, query: query.normalized)
    seconds, results = timed(lambda: list(translator.translate_many(pairs("software/test"))))
    report(
        "software/test",
        rows_a_sentence=sum(each.rows for each in results) / len(results),
        share_of_time_in_products=work[1] / seconds,
        share_of_the_peak_overall=work[0] / seconds / peak,
    )


CASES = {dtype: partial(share, dtype) for dtype in ("int8", "float32")}
