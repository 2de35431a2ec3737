"""DeepL's protocol: texts, languages, usage and documents."""

from functools import partial
from typing import Any

from latticemt.text.languages import base_language, language_name
from latticemt_server.calls import RequestError
from latticemt_server.http_front import limits, uploads
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.documents import Document
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.exchange import Exchange, Protocol, attachment
from latticemt_server.http_front.files import TranslatedFile
from latticemt_server.http_front.markup import TagRules
from latticemt_server.http_front.translating import Order

DEEPL = Protocol("deepl", lambda error: {"message": str(error)}, "auth_key", {"UNAUTHENTICATED": 403})
_NO_LIMIT = 10**12
"""What DeepL reports for a plan with no limit."""
_MOST_GLOSSARIES = 5
_VARIANTS = {"en": ("en-GB", "en-US"), "pt": ("pt-BR", "pt-PT")}
"""DeepL's clients refuse these two as targets unless they have a region."""


def _order(exchange: Exchange) -> Order:
    fields, state = exchange.fields, exchange.state
    source, ids = fields.text("source_lang", ""), fields.names("glossary_id") + fields.names("glossary_ids")
    ids += (more := fields.nested("customizations")).names("glossary_ids")
    may_lack = more.choice("on_no_match", "fail", "skip") == "skip"
    if len(ids) > _MOST_GLOSSARIES:
        raise invalid(f"the call names {len(ids):,} glossaries, and the limit is {_MOST_GLOSSARIES}")
    languages = source and language_tag(source), language_tag(fields.text("target_lang"))
    glossary = partial(state.glossaries.terms, ids, may_lack) if ids else None
    return Order(state, exchange.call, exchange.domain, *languages, glossary)


@DEEPL.route("GET POST", "/v1/translate /v2/translate", "Translate")
async def translate(exchange: Exchange) -> object:
    fields = exchange.fields
    rules = TagRules(
        *(set(fields.names(f"{name}_tags")) for name in ("ignore", "splitting", "non_splitting"))
    )
    texts, kind = fields.texts("text"), fields.choice("tag_handling", "", "xml", "html")
    translations = [
        {
            "text": each.texts[0],
            "detected_source_language": base_language(each.source_lang).upper(),
            "billed_characters": len(text),
        }
        for text, each in zip(texts, await _order(exchange).translate(texts, kind, rules), strict=True)
    ]
    return {"translations": translations}


async def _languages(exchange: Exchange) -> tuple[set[str], set[str]]:
    """The sources, which have no region, and the targets, with and without theirs."""
    pairs = (await exchange.state.directions()).pairs(exchange.domain)
    targets = {each for _, target in pairs for each in (target, base_language(target))}
    targets |= {each for target in targets for each in _VARIANTS.get(target, ())}
    return {base_language(source) for source, _ in pairs}, targets


@DEEPL.route("GET POST", "/v1/languages /v2/languages", "Info")
async def languages(exchange: Exchange) -> object:
    sources, targets = await _languages(exchange)
    tags = targets if exchange.fields.choice("type", "source", "target") == "target" else sources
    return [
        {"language": tag.upper(), "name": language_name(tag), "supports_formality": False}
        for tag in sorted(tags)
    ]


@DEEPL.route("GET", "/v3/languages", "Info")
async def languages_by_resource(exchange: Exchange) -> object:
    sources, targets = await _languages(exchange)
    resource = exchange.fields.text("resource")
    tags = sources | targets if resource in ("translate_text", "translate_document", "glossary") else set()
    return [
        {"lang": tag, "name": language_name(tag), "status": "stable", "features": {}}
        | {"usable_as_source": tag in sources, "usable_as_target": tag in targets}
        for tag in sorted(tags)
        if resource != "glossary" or "-" not in tag
    ]


@DEEPL.route("GET", "/v2/glossary-language-pairs", "Info")
async def glossary_languages(exchange: Exchange) -> object:
    pairs = (await exchange.state.directions()).pairs(exchange.domain)
    plain = dict.fromkeys((base_language(source), base_language(target)) for source, target in pairs)
    return {
        "supported_languages": [{"source_lang": source, "target_lang": target} for source, target in plain]
    }


@DEEPL.route("GET POST", "/v1/usage /v2/usage", "Info")
async def usage(exchange: Exchange) -> object:
    return {"character_count": exchange.state.translated_characters, "character_limit": _NO_LIMIT}


@DEEPL.route("POST", "/v2/document", "Upload", limits.MAX_BODY_BYTES)
async def upload(exchange: Exchange) -> object:
    file = exchange.fields.upload("file")
    file = file._replace(name=exchange.fields.text("filename", "") or file.name)
    wanted = exchange.fields.text("output_format", "").lower()
    if wanted and not file.name.lower().endswith(f".{wanted}"):
        raise invalid("a translation has its source's format; leave out output_format")
    document = uploads.begin(_order(exchange), file)
    return {"document_id": document.id, "document_key": document.key}


def _document(exchange: Exchange) -> Document:
    return exchange.state.documents.get(
        exchange.request.path_params["id"], exchange.fields.text("document_key")
    )


@DEEPL.route("GET POST", "/v2/document/{id}", "Download")
async def status(exchange: Exchange) -> object:
    document = _document(exchange)
    told: dict[str, Any] = {"document_id": document.id, "status": document.status}
    if isinstance(outcome := document.outcome, TranslatedFile):
        return told | {"billed_characters": outcome.characters, "problems": outcome.problems}
    return told | (dict.fromkeys(("error_message", "message"), str(outcome)) if outcome else {})


@DEEPL.route("GET POST", "/v2/document/{id}/result", "Download")
async def download(exchange: Exchange) -> object:
    if (document := _document(exchange)).outcome is None:
        raise RequestError("UNAVAILABLE", "Document not ready", 0)  # the clients' own words for it
    exchange.state.documents.remove(document)
    return attachment((await document.finished()).file)
