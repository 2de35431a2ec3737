"""Bulk translation through gRPC, against CTranslate2."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from statistics import median

from benchmarks.common import ROUNDS, bleu, fresh_server, lines, pairs, report, timed
from benchmarks.domains import domain_flag
from latticemt_client import Client
from support import T5

DOMAIN, GRAPHS, ALONE = "its domain", "Moses's graphs", "the model alone"


def _stream(client: Client, name: str, work: str = GRAPHS) -> list[str]:
    items, domain = pairs(name) if work == GRAPHS else lines(name), name.partition("/")[0]
    return [each.checked().text for each in client.translate_many(items, domain=domain * (work == DOMAIN))]


def against_the_peer(name: str, *works: str, model: str = T5, dtype: str = "int8") -> None:
    """All take turns, so that they meet the same load on the machine. Ours returns scores and stacks."""
    from benchmarks.peer import best_for_bulk

    sources, texts = lines(name), {}
    peer, seconds = best_for_bulk(model, dtype, sources), {each: [] for each in (*works, "CTranslate2")}
    for _, work in product(range(ROUNDS), seconds):
        if work in works:
            flags = [domain_flag(name.partition("/")[0])] if work == DOMAIN else []
            with fresh_server(model, dtype, *flags) as (_, client):
                taken, texts[work] = timed(partial(_stream, client, name, work))
        else:
            taken, texts[work] = timed(partial(peer.translate, sources))
        seconds[work].append(taken)
    for work, own in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(seconds["CTranslate2"], own, strict=True)]
        rate, spread = len(sources) / median(own), {"lowest": min(ratios), "highest": max(ratios)}
        report(work, sentences_a_second=rate, BLEU=bleu(name, texts[work]), ratio=median(ratios), **spread)


def many_clients(name: str = "software/test", count: int = 32) -> None:
    """Each client is a thread with its own connection, and sends one sentence a call."""
    ratios = []
    with fresh_server() as (server, bulk), ThreadPoolExecutor(count) as threads:
        clients = [Client(server.address) for _ in range(count)]
        items = list(pairs(name)) * 3
        _stream(bulk, name)

        def singly() -> None:
            todo = iter(items)
            list(threads.map(lambda client: [client.translate(*item) for item in todo], clients))

        for _ in range(ROUNDS + 2):
            streamed, single = timed(lambda: list(bulk.translate_many(items)))[0], timed(singly)[0]
            ratios.append(streamed / single)
            report("sentences a second", bulk=len(items) / streamed, clients=len(items) / single)
    report("ratio", median=median(ratios), lowest=min(ratios), highest=max(ratios))


CASES = {
    "software": partial(against_the_peer, "software/test", GRAPHS, ALONE, DOMAIN),
    "medical": partial(against_the_peer, "medical/test", GRAPHS, ALONE, DOMAIN),
    "chat": partial(against_the_peer, "chat/test", DOMAIN),
    "float32": partial(against_the_peer, "software/test", GRAPHS, dtype="float32"),
    "t5-base": partial(against_the_peer, "software/test", GRAPHS, model="google-t5/t5-base"),
    "clients": many_clients,
}
