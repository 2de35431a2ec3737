"""OPUS-CAT's protocol, which its plugins for Trados, memoQ and OmegaT speak. A model tag names a domain."""

import re

from starlette.responses import PlainTextResponse

from latticemt.text.languages import base_language
from latticemt_client.errors import LanguageError
from latticemt_server.http_front import limits
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.exchange import Exchange, Protocol
from latticemt_server.http_front.translating import Order
from latticemt_server.registry import check_domain

OPUS_CAT = Protocol("opus-cat", lambda error: {"Message": str(error)}, "tokenCode")
PREFIX = "/mtrestservice/"
"""The plugins spell their paths in several cases, so the front makes them small."""
_NUMBERED = re.compile(r"-\d\d$")
"""A region as a number of two digits, which no standard has."""


def _order(exchange: Exchange) -> Order:
    fields = exchange.fields
    if domain := exchange.domain or fields.text("modelTag", "").strip('"'):  # memoQ's plugin sends two quotes
        check_domain(domain, exchange.state.config.domains)
    source, target = (
        language_tag(_NUMBERED.sub("", fields.text(f"{side}LangCode"))) for side in ("src", "trg")
    )
    return Order(exchange.state, exchange.call, domain, source, target)


async def _translation(exchange: Exchange) -> str:
    [done] = await _order(exchange).translate([exchange.fields.text("input", "")], "trados")
    return done.texts[0]


@OPUS_CAT.route("GET POST", f"{PREFIX}translatejson {PREFIX}translatepost", "Translate")
async def translate_json(exchange: Exchange) -> object:
    return dict.fromkeys(("translation", "Translation"), await _translation(exchange))


@OPUS_CAT.route("GET", f"{PREFIX}translate {PREFIX}translateparagraphjson", "Translate")
async def translate(exchange: Exchange) -> object:
    return await _translation(exchange)


@OPUS_CAT.route("GET", f"{PREFIX}translatestream", "Translate")
async def translate_stream(exchange: Exchange) -> object:
    return PlainTextResponse(await _translation(exchange))


@OPUS_CAT.route("GET", f"{PREFIX}listsupportedlanguagepairs", "Info")
async def language_pairs(exchange: Exchange) -> object:
    pairs = (await exchange.state.directions()).pairs(exchange.domain)
    return list(dict.fromkeys("-".join(map(base_language, pair)) for pair in pairs))


@OPUS_CAT.route("GET", f"{PREFIX}getlanguagepairmodeltags", "Info")
async def model_tags(exchange: Exchange) -> object:
    order = _order(exchange)
    return (await exchange.state.directions()).domains(exchange.domain, order.source_lang, order.target_lang)


@OPUS_CAT.route("GET", f"{PREFIX}checkmodelstatus", "Info")
async def model_status(exchange: Exchange) -> object:
    """A sentence that the Trados plugin shows."""
    order = _order(exchange)
    try:
        chosen = (await exchange.state.directions()).choose(
            order.domain, order.source_lang, order.target_lang
        )
    except LanguageError as error:
        return str(error)
    return (
        f"latticemt translates with {f'the domain {chosen.domain}' if chosen.domain else 'its model alone'}."
    )


@OPUS_CAT.route("POST", f"{PREFIX}customize", "Learn", limits.MAX_BODY_BYTES)
async def customize(_: Exchange) -> object:
    raise invalid("the server does no fine-tuning; export the memory, and give it to `latticemt learn`")


@OPUS_CAT.route("POST", f"{PREFIX}preorderbatch", "Info")
async def pre_order(_: Exchange) -> object:
    """The Trados plugin announces segments that it will ask for, and fails unless that is accepted."""
    return None
