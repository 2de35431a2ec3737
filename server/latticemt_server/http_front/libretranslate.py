"""LibreTranslate's protocol."""

import asyncio
from typing import Any
from urllib.parse import quote

from latticemt.text.languages import base_language, language_name
from latticemt_client.corrections import Correction
from latticemt_server.http_front import limits, uploads
from latticemt_server.http_front.detection import ranked_languages
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.exchange import Exchange, Protocol, attachment
from latticemt_server.http_front.teaching import domain_to_teach, teach
from latticemt_server.http_front.translating import Order

LIBRETRANSLATE = Protocol(
    "libretranslate", lambda error: {"error": str(error)}, "api_key", {"UNAUTHENTICATED": 403}
)


def _order(exchange: Exchange) -> Order:
    source, target = exchange.fields.text("source"), language_tag(exchange.fields.text("target"))
    source = "" if source.lower() == "auto" else language_tag(source)
    return Order(exchange.state, exchange.call, exchange.domain, source, target)


def _detected(language: str, certainty: float) -> dict[str, Any]:
    return {"language": language, "confidence": round(100 * certainty, 1)}


@LIBRETRANSLATE.route("GET POST", "/languages", "Info", access="open")  # Weblate sends no key here
async def languages(exchange: Exchange) -> object:
    targets: dict[str, dict[str, None]] = {}
    for source, target in (await exchange.state.directions()).pairs(exchange.domain):
        for each in (target, base_language(target)):
            targets.setdefault(each, {})
            targets.setdefault(base_language(source), {})[each] = None
    return [
        {"code": tag, "name": language_name(tag), "targets": sorted(targets[tag])} for tag in sorted(targets)
    ]


@LIBRETRANSLATE.route("POST", "/translate", "Translate")
async def translate(exchange: Exchange) -> object:
    fields, order = exchange.fields, _order(exchange)
    order.alternatives = min(fields.count("alternatives"), limits.MAX_ALTERNATIVES)
    done = await order.translate(fields.texts("q"), fields.choice("format", "text", "html"))
    answer: dict[str, list[Any]] = {"translatedText": [each.texts[0] for each in done]}
    if order.alternatives:
        answer["alternatives"] = [each.texts[1:] for each in done]
    if not order.source_lang:
        answer["detectedLanguage"] = [_detected(each.source_lang, each.certainty) for each in done]
    return answer if fields.is_list("q") else {name: values[0] for name, values in answer.items()}


@LIBRETRANSLATE.route("POST", "/detect", "Info")
async def detect(exchange: Exchange) -> object:
    pairs = (await exchange.state.directions()).pairs(exchange.domain)
    offered = list(dict.fromkeys(language for side in zip(*pairs, strict=True) for language in side))
    ranked = await asyncio.to_thread(ranked_languages, " ".join(exchange.fields.texts("q")), offered)
    return [_detected(*ranked[0])]


@LIBRETRANSLATE.route("POST", "/suggest", "Learn")
async def suggest(exchange: Exchange) -> object:
    order, pair = _order(exchange), Correction(exchange.fields.text("q"), exchange.fields.text("s"))
    if not (domain := await domain_to_teach(exchange, order.source_lang, order.target_lang)):
        raise invalid("no domain here has these languages; serve one with --domain and --learn")
    await teach(exchange, domain, [pair])
    return {"success": True}


@LIBRETRANSLATE.route("POST", "/translate_file", "Upload", limits.MAX_BODY_BYTES)
async def translate_file(exchange: Exchange) -> object:
    document, done = await uploads.translated(_order(exchange), exchange.fields.upload("file"))
    path = f"/download_file/{document.id}.{document.key}/{quote(done.file.name, safe='')}"
    path = f"/d/{quote(exchange.domain, safe='')}{path}" if exchange.domain else path
    url = exchange.request.url.replace(path=path, query="")
    return {"translatedFileUrl": str(url), "problems": done.problems}


@LIBRETRANSLATE.route(
    "GET", "/download_file/{id}.{key}/{name}", "Download", access="open"
)  # the link is secret
async def download_file(exchange: Exchange) -> object:
    parts, documents = exchange.request.path_params, exchange.state.documents
    done = await (document := documents.get(parts["id"], parts["key"])).finished()
    if exchange.request.method == "GET":  # and not HEAD
        documents.remove(document)
    return attachment(done.file)
