"""Handing an upload to the server's documents."""

from collections.abc import Sequence
from dataclasses import replace

from latticemt.text.languages import is_same_language, language_name
from latticemt_client.items import Item
from latticemt_client.results import Result
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.documents import Document
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.fields import Upload
from latticemt_server.http_front.files import TranslatedFile, translate_file
from latticemt_server.http_front.translating import Order

_SAMPLE = 50
"""So many of a file's entries tell its language."""


def begin(order: Order, upload: Upload) -> Document:
    """Start to translate `upload`. The work is a call of its own in the log, with the upload's request id."""
    order = replace(order, call=replace(order.call, method="Document"))

    async def results(items: Sequence[Item], named: str) -> list[Result]:
        language = order.source_lang or (named and language_tag(named))
        if not language:
            sample = " ".join(each.source for each in items[:: len(items) // _SAMPLE + 1])
            [(language, _)] = await order.languages_of([sample])
        if is_same_language(language, order.target_lang):
            raise invalid(
                f"the file seems to be in {language_name(language)} already; check it, or name its language"
            )
        return await order.results(items, language)

    async def translate() -> TranslatedFile:
        with order.state.service.handling(order.call):
            return await translate_file(upload, order.source_lang, order.target_lang, results)

    return order.state.documents.add(len(upload.data), translate)


async def translated(order: Order, upload: Upload) -> tuple[Document, TranslatedFile]:
    """Translate `upload` while its caller waits. If that fails, nothing is kept."""
    document = begin(order, upload)
    try:
        return document, await document.finished()
    except BaseException:
        order.state.documents.remove(document)
        raise
