"""Our own JSON: the schema's messages under their own field names, and files for the page."""

from base64 import b64encode
from functools import partial

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import Message

from latticemt_client.json_mapping import as_dictionary
from latticemt_client.messages import learnt_message, result_message
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_server.calls import on_a_thread_if
from latticemt_server.decoding import correction_of, dialect_of, item_of, options_of
from latticemt_server.http_front import limits, uploads
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.exchange import Exchange, Protocol
from latticemt_server.http_front.fields import Fields, json_object
from latticemt_server.http_front.openapi import document
from latticemt_server.http_front.translating import Order
from latticemt_server.registry import check_domain

NATIVE = Protocol("json", lambda error: {"error": {"status": error.status, "message": str(error)}})
_INLINE_BYTES, _INLINE_RESULTS = 20_000, 4
"""More than this is converted on a thread, so that other calls do not wait."""
_LONGEST_REASON = 300


async def _request[M: Message](exchange: Exchange, message: M) -> M:
    try:
        return await on_a_thread_if(
            len(exchange.body) > _INLINE_BYTES, lambda: ParseDict(json_object(exchange.body), message)
        )
    except (ParseError, TypeError, OverflowError) as error:
        reason = " ".join(str(error)[:_LONGEST_REASON].split()).rstrip(".")
        raise invalid(f"the body is no {type(message).__name__} ({reason}); see /openapi.json") from None


def _domain(exchange: Exchange, named: str) -> str:
    if named and exchange.domain not in ("", named):
        raise invalid("the path and the body name different domains; name one")
    return named or exchange.domain


@NATIVE.route("POST", "/api/translate", "Translate", limits.MAX_BODY_BYTES)
async def translate(exchange: Exchange) -> object:
    request = await _request(exchange, pb.TranslateRequest())
    options = options_of(request.options)._replace(domain=_domain(exchange, request.options.domain))
    read = partial(item_of, dialect_of(request.options.dialect))
    results = await exchange.state.service.translate(exchange.call, options, request.items, read)
    return await on_a_thread_if(
        len(results) > _INLINE_RESULTS,
        lambda: as_dictionary(pb.TranslateResponse(results=map(result_message, results))),
    )


@NATIVE.route("POST", "/api/learn", "Learn", limits.MAX_BODY_BYTES)
async def learn(exchange: Exchange) -> object:
    request = await _request(exchange, pb.LearnRequest())
    change = partial(exchange.state.service.learn, forget=request.forget, key=request.idempotency_key)
    done = await change(exchange.call, _domain(exchange, request.domain), request.pairs, correction_of)
    return as_dictionary(learnt_message(done))


@NATIVE.route("GET", "/api/info", "Info")
async def info(exchange: Exchange) -> object:
    await exchange.state.service.models()
    return as_dictionary(pb.InfoResponse(**exchange.state.service.info()))


@NATIVE.route("POST", "/api/file", "Upload", limits.MAX_BODY_BYTES)
async def file(exchange: Exchange) -> object:
    state, request = exchange.state, exchange.request
    fields = await Fields.read(request.scope["query_string"], request.headers, exchange.body)
    source, target = fields.text("source_lang", ""), fields.text("target_lang", "")
    if domain := _domain(exchange, fields.text("domain", "")):
        check_domain(domain, state.config.domains)
        source, target = state.service.domains.current[domain].manifest.languages(source, target)
    if not (target := target or state.config.settled_models()[0].target_lang):
        raise invalid("the call names no target language; give target_lang or a domain")
    order = Order(state, exchange.call, domain or None, source and language_tag(source), language_tag(target))
    order.model = fields.text("model", "")
    held, done = await uploads.translated(order, fields.upload("file"))
    state.documents.remove(held)
    content = b64encode(done.file.data).decode()
    return {"name": done.file.name, "content": content, "summary": done.summary, "problems": done.problems}


@NATIVE.route("GET", "/openapi.json", "Info", access="open")
async def openapi(_: Exchange) -> object:
    return document()
