"""The software domain through each HTTP protocol, against gRPC on the same server."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from itertools import batched
from statistics import median
from typing import Any

from benchmarks.common import fresh_server, lines, report, timed
from benchmarks.domains import domain_flag
from latticemt_client import Client
from support import T5
from support.servers import Served

type Translate = Callable[[Sequence[str]], list[str]]
_ROUNDS, _TURNS = 2, 5


@contextmanager
def _caller(server: Served, protocol: str) -> Iterator[Translate]:
    """A caller with a connection of its own. All ask for the text alone."""
    with Client(server.address) as client, closing(HTTPConnection(server.http_address)) as connection:

        def post(path: str, **body: object) -> Any:
            connection.request("POST", path, json.dumps(body), {"content-type": "application/json"})
            return json.load(connection.getresponse())

        def translate(texts: Sequence[str]) -> list[str]:
            if protocol == "gRPC":
                return [
                    each.text for each in client.translate_batch(texts, domain="software", text_only=True)
                ]
            if protocol == "DeepL":
                done = post("/v2/translate", text=texts, source_lang="EN", target_lang="DE")
                return [each["text"] for each in done["translations"]]
            if protocol == "LibreTranslate":
                return list(post("/translate", q=texts, source="en", target="de")["translatedText"])
            items = [{"source": each} for each in texts]
            done = post("/d/software/api/translate", options={"text_only": True}, items=items)
            return [each["hypotheses"][0]["text"] for each in done["results"]]

        yield translate


def _texts(server: Served, protocol: str, sources: Sequence[str], callers: int, size: int) -> dict[str, str]:
    todo, texts = iter(list(batched(sources, size, strict=False))), {}

    def call(_: int) -> None:
        with _caller(server, protocol) as translate:
            for batch in todo:
                texts.update(zip(batch, translate(batch), strict=True))

    with ThreadPoolExecutor(callers) as threads:
        list(threads.map(call, range(callers)))
    return texts


def against_grpc(callers: int, size: int, name: str = "software/test") -> None:
    """The protocols take turns on parts of the set, so that all meet the same load on the machine."""
    sources, protocols = lines(name), ["gRPC", "DeepL", "LibreTranslate", "JSON"]
    seconds: dict[str, list[float]] = {each: [] for each in protocols}
    with fresh_server(T5, "int8", domain_flag("software"), "--http-port", 0) as (server, _):
        wanted, others = _texts(server, "gRPC", sources, callers, size), dict.fromkeys(protocols, 0)
        for turn in range(_ROUNDS * _TURNS):
            part = sources[turn % _TURNS :: _TURNS]
            for protocol in protocols[turn % 4 :] + protocols[: turn % 4]:
                taken, texts = timed(partial(_texts, server, protocol, part, callers, size))
                seconds[protocol].append(taken)
                others[protocol] += sum(wanted[source] != text for source, text in texts.items())
    for protocol, own in seconds.items():
        ratios = [theirs / ours for theirs, ours in zip(seconds["gRPC"], own, strict=True)]
        rate = _ROUNDS * len(sources) / sum(own)
        report(protocol, sentences_a_second=rate, ratio=median(ratios), other_texts=others[protocol])


CASES = {"batches": partial(against_grpc, 1, 20), "callers": partial(against_grpc, 32, 1)}
