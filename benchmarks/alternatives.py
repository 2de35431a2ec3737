"""The other ways to let a model choose from a lattice, on one sample. It also draws the plot in docs/."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial

import torch

from benchmarks.common import bleu, fresh_server, lines, pairs, report, timed
from benchmarks.peer import PROMPT, Peer
from latticemt import Translator
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.reading import parse
from latticemt.machine import usable_cores
from latticemt.search.paths import LatticePaths
from latticemt.search.units import UnitGraph
from latticemt.text.spacing import Spacer, detokenize
from latticemt_client.files import read_lines
from support import DATA, ROOT, T5
from support.reference import Reference

NAME, COUNT = "software/test", 48
_PRUNE = 0.25
"""For the two that rank by the model alone, which is far worse on a whole graph."""
_BATCH = 8


def _rescore(peer: Peer, sources: Sequence[str]) -> list[str]:
    lists: dict[int, dict[str, None]] = defaultdict(dict)
    for number, text, *_ in (line.split("|||") for line in read_lines(DATA / f"{NAME}.nbest.gz")):
        if int(number) == len(sources):
            break
        lists[int(number)][detokenize(text, "de", sources[int(number)])] = None
    best = []
    for source, texts in zip(sources, map(list, lists.values()), strict=True):
        targets = [each[:-1] for each in peer.tokens(texts)]  # it adds the end token itself
        scored = peer.engine.score_batch(
            peer.tokens([source], PROMPT) * len(texts), targets, max_batch_size=25
        )
        best.append(max(zip((sum(each.log_probs) for each in scored), texts, strict=True))[1])
    return best


def _generate(reference: Reference, ours: Translator, items: Sequence[tuple[str, Acceptor]]) -> list[str]:
    """Our own constraint says which tokens may follow."""
    vocabulary, inf = ours.model.target_vocabulary, float("inf")
    constraints = [
        LatticePaths(
            UnitGraph(lattice, Spacer("de", source), vocabulary.encode_unit, inf),
            vocabulary.end,
            inf,
            1,
            False,
        )
        for source, lattice in items
    ]

    @cache
    def following(index: int, prefix: tuple[int, ...]) -> dict[int, object]:
        state = following(index, prefix[:-1]).get(prefix[-1]) if prefix else constraints[index].start
        if state is None or vocabulary.end in prefix:
            return {}
        return {token: after for token, _, after in constraints[index].expand(state).choices}

    outputs = reference.model.generate(
        **reference.tokenizer([PROMPT + source for source, _ in items], padding=True, return_tensors="pt"),
        num_beams=4,
        max_new_tokens=256,
        prefix_allowed_tokens_fn=lambda index, ids: list(following(index, tuple(ids[1:].tolist()))) or [0],
    )
    prefixes = [tuple(ids[1 : ids.index(vocabulary.end)]) for ids in outputs.tolist()]
    return [
        constraints[i].readings(following(i, each)[vocabulary.end], each)[0].text
        for i, each in enumerate(prefixes)
    ]


def _plot(points: dict[str, tuple[float, float]]) -> None:
    import matplotlib

    matplotlib.use("svg")
    from matplotlib import pyplot

    pyplot.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "latticemt"}
    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    for name, point in points.items():
        axes.scatter(*point, color="#d55e00" if name.startswith("latticemt") else "#0072b2", zorder=2)
        axes.annotate(
            name.replace("latticemt, beam", "beam"),
            point,
            xytext=(0, -14 if "100" in name or "paper" in name else 7),
            textcoords="offset points",
            ha="center",
            size=8,
        )
    axes.set(xscale="log", xlabel="sentences a second", ylabel="BLEU", title=f"The first {COUNT} of {NAME}")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.15)
    axes.grid(color="#e5e5e5")
    figure.savefig(ROOT / "docs/quality-and-speed.svg", metadata={"Date": None})


def compare() -> None:
    sources, points = lines(NAME)[:COUNT], {}

    def measure(name: str, work: Callable[[], list[str]]) -> None:
        seconds, texts = timed(work)
        points[name] = COUNT / seconds, bleu(NAME, texts)
        faster = points["latticemt"][0] / points[name][0]
        report(name, sentences_a_second=points[name][0], BLEU=points[name][1], times_slower=faster)

    for name, options in (("", {}), (", beam 1", {"beam": 1}), (", the paper's search", {"preset": "paper"})):
        with fresh_server() as (_, client):
            stream = partial(client.translate_many, **options)
            measure(
                "latticemt" + name, lambda stream=stream: [each.text for each in stream(pairs(NAME, COUNT))]
            )
    peer = Peer(T5, "int8", usable_cores(), 1, 16)
    measure("CTranslate2, no lattice", partial(peer.translate, sources))
    measure("CTranslate2, rescoring the 100 best", partial(_rescore, peer, sources))
    reference, ours = Reference(T5), Translator(T5, "en", "de")
    torch.set_num_threads(usable_cores())
    items = [(source, parse(graph).pruned(_PRUNE)) for source, graph in pairs(NAME, COUNT)]
    batches = [items[start : start + _BATCH] for start in range(0, COUNT, _BATCH)]
    measure(
        "constrained generate",
        lambda: [text for each in batches for text in _generate(reference, ours, each)],
    )
    measure("Algorithm 1", lambda: [reference.algorithm_1(*item, beam=10)[0] for item in items])
    _plot(points)


CASES = {"compare": compare}
