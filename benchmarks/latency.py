"""One sentence at a time: ours through gRPC, against CTranslate2 in the calling process."""

from functools import partial

import numpy as np

from benchmarks.common import fresh_server, lines, pairs, report, timed
from benchmarks.domains import domain_flag
from benchmarks.peer import best_for_one
from support import T5


def one_at_a_time(dtype: str, name: str = "software/test", count: int = 200) -> None:
    peer = best_for_one(T5, dtype, lines(name))
    with fresh_server(T5, dtype, domain_flag("software")) as (_, client):
        seconds = [
            [
                timed(partial(client.translate, source, graph))[0],
                timed(partial(client.translate, source, domain="software"))[0],
                timed(partial(peer.translate, [source]))[0],
            ]
            for source, graph in pairs(name, count)
        ]
    for percentile in (50, 95):
        *ours, theirs = 1000 * np.percentile(seconds, percentile, axis=0)
        for work, own in zip(("graph", "domain"), ours, strict=True):
            report(f"{work}, percentile {percentile}", ms=own, CTranslate2_ms=theirs, ratio=own / theirs)


CASES = {dtype: partial(one_at_a_time, dtype) for dtype in ("int8", "float32")}
