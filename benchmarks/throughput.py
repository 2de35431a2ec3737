"""Bulk translation through gRPC, from the gzipped files, against CTranslate2."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from benchmarks.common import ROUNDS, bleu, fresh_server, lines, pairs, report, timed
from latticemt_client import Client
from support import T5


def _stream(client: Client, name: str, lattices: bool = True) -> list[str]:
    return [each.checked().text for each in client.translate_many(pairs(name) if lattices else lines(name))]


def against_the_peer(name: str, model: str = T5, dtype: str = "int8", lattices: bool = True) -> None:
    """The two take turns, so that both meet the same load on the machine. Ours returns scores and stacks."""
    from benchmarks.peer import best_for_bulk

    sources = lines(name)
    peer, rounds = best_for_bulk(model, dtype, sources), []
    for _ in range(ROUNDS):
        with fresh_server(model, dtype) as (_, client):
            ours, texts = timed(partial(_stream, client, name, lattices))
        theirs, their_texts = timed(partial(peer.translate, sources))
        rounds.append((len(sources) / ours, len(sources) / theirs, theirs / ours))
    our_rates, their_rates, ratios = zip(*rounds, strict=True)
    report("latticemt", sentences_a_second=median(our_rates), BLEU=bleu(name, texts))
    report("CTranslate2", sentences_a_second=median(their_rates), BLEU=bleu(name, their_texts))
    report("ratio", median=median(ratios), lowest=min(ratios), highest=max(ratios))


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
    "int8": partial(against_the_peer, "software/test"),
    "float32": partial(against_the_peer, "software/test", dtype="float32"),
    "medical": partial(against_the_peer, "medical/test"),
    "t5-base": partial(against_the_peer, "software/test", "google-t5/t5-base"),
    "free": partial(against_the_peer, "software/test", lattices=False),
    "free-medical": partial(against_the_peer, "medical/test", lattices=False),
    "clients": many_clients,
}
