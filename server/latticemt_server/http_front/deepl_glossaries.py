"""DeepL's protocol for glossaries, in its second and third versions, which share one store."""

import csv
import io
from asyncio import to_thread
from collections.abc import Callable, Iterator
from typing import Any

from starlette.responses import Response

from latticemt.formats.glossaries.terms import conflicts
from latticemt.text.codes import find_codes, keeps_codes
from latticemt.text.languages import base_language, tag_of
from latticemt_client.errors import quote
from latticemt_server.http_front import limits
from latticemt_server.http_front.deepl import DEEPL
from latticemt_server.http_front.directions import language_tag
from latticemt_server.http_front.errors import invalid
from latticemt_server.http_front.exchange import Exchange, Handler, json_response
from latticemt_server.http_front.fields import Fields
from latticemt_server.http_front.glossaries import Entries, Glossaries, Glossary, terms_of

type _Work = Callable[[Glossaries, Fields, str], object]


def _route(verb: str, path: str) -> Callable[[_Work], Handler]:
    """Register a function of the store, the fields and the path's id, which runs on a thread."""

    def register(work: _Work) -> Handler:
        async def handler(exchange: Exchange) -> object:
            id = exchange.request.path_params.get("id", "")
            return await to_thread(work, exchange.state.glossaries, exchange.fields, id)

        return DEEPL.route(verb, path, "Glossary", limits.MAX_BODY_BYTES)(handler)

    return register


def _pair(fields: Fields) -> tuple[str, str]:
    source, target = (
        base_language(language_tag(fields.text(f"{side}_lang"))) for side in ("source", "target")
    )
    return source, target


def _rows(fields: Fields) -> Iterator[tuple[int, list[str]]]:
    text = fields.text("entries").removeprefix("\ufeff")
    is_tsv = fields.choice("entries_format", "tsv", "csv") == "tsv"
    dialect: dict[str, Any] = {"delimiter": "\t", "quoting": csv.QUOTE_NONE} if is_tsv else {"strict": True}
    reader = csv.reader(io.StringIO(text, newline=""), **dialect)
    try:
        for row in reader:
            yield reader.line_num, [" ".join(cell.split()) for cell in row]
    except csv.Error as error:
        raise invalid(f"the entries cannot be read at line {reader.line_num} ({error}); correct it") from None


def _dictionary(fields: Fields) -> dict[tuple[str, str], Entries]:
    """One dictionary by its languages. A row of CSV may name its own, and is left out if they differ."""
    pair, lines = _pair(fields), dict[tuple[str, str], int]()
    for line, row in _rows(fields):
        while row and not row[-1]:
            row.pop()
        if len(row) not in (0, 2, 4) or not all(row) or not all(map(tag_of, row[2:])):
            raise invalid(
                f"line {line} of the entries must have a source and a target, and no more; "
                "divide the two by one tab, or in CSV a comma"
            )
        if row and not keeps_codes(find_codes(row[0]), find_codes(row[1])):  # no translation could have it
            raise invalid(f"line {line}, {quote(row[0])}, has other placeholders in its target; match them")
        if len(row) == 2 or (row and tuple(base_language(language_tag(each)) for each in row[2:]) == pair):
            lines.setdefault((row[0], row[1]), line)
    if not (entries := list(lines)):
        raise invalid(f"there are no entries from {pair[0]} into {pair[1]}; give at least one")
    if conflict := next(conflicts(terms_of(entries)), None):
        entry = entries[conflict.places[-1]]
        raise invalid(f"line {lines[entry]}, {quote(entry[0])}: {conflict.message}")
    return {pair: entries}


def _dictionaries(fields: Fields, required: bool) -> dict[tuple[str, str], Entries]:
    found: dict[tuple[str, str], Entries] = {}
    for each in fields.objects("dictionaries", required):
        if _pair(each) in found:
            raise invalid("two dictionaries have the same languages; join them")
        found |= _dictionary(each)
    return found


def _name(fields: Fields) -> str:
    if not 0 < len(name := fields.text("name")) <= limits.MAX_NAME_CHARACTERS:
        raise invalid(f"a glossary's name has from 1 to {limits.MAX_NAME_CHARACTERS:,} characters")
    return name


def _tsv(entries: Entries) -> str:
    return "\n".join(map("\t".join, entries))


@_route("POST", "/v3/glossaries")
def create(store: Glossaries, fields: Fields, _: str) -> object:
    return json_response(store.add(Glossary(_name(fields), _dictionaries(fields, True))).summary(), 201)


@_route("GET", "/v3/glossaries")
def list_all(store: Glossaries, *_: object) -> object:
    return {"glossaries": store.summaries()}


@_route("GET", "/v3/glossaries/{id}")
def describe(store: Glossaries, _: Fields, id: str) -> object:
    return store.get(id).summary()


@_route("PATCH", "/v3/glossaries/{id}")
def merge(store: Glossaries, fields: Fields, id: str) -> object:
    def edit(glossary: Glossary) -> None:
        glossary.name = _name(fields) if "name" in fields else glossary.name
        for pair, new in _dictionaries(fields, False).items():
            sources = {source for source, _ in new}
            old = glossary.dictionaries.get(pair, [])
            glossary.dictionaries[pair] = [each for each in old if each[0] not in sources] + new

    return store.change(id, edit).summary()


@_route("DELETE", "/v2/glossaries/{id} /v3/glossaries/{id}")
def delete(store: Glossaries, _: Fields, id: str) -> object:
    store.remove(id)
    return Response(status_code=204)


@_route("PUT", "/v3/glossaries/{id}/dictionaries")
def replace_dictionary(store: Glossaries, fields: Fields, id: str) -> object:
    new = _dictionary(fields)
    store.change(id, lambda glossary: glossary.dictionaries.update(new))
    return Glossary("", new).summary()["dictionaries"][0]


@_route("DELETE", "/v3/glossaries/{id}/dictionaries")
def delete_dictionary(store: Glossaries, fields: Fields, id: str) -> object:
    def edit(glossary: Glossary) -> None:
        glossary.entries(*_pair(fields))
        del glossary.dictionaries[_pair(fields)]

    store.change(id, edit)
    return Response(status_code=204)


@_route("GET", "/v3/glossaries/{id}/entries")
def entries(store: Glossaries, fields: Fields, id: str) -> object:
    source, target = _pair(fields)
    own = {"entries": _tsv(store.get(id).entries(source, target)), "entries_format": "tsv"}
    return {"dictionaries": [{"source_lang": source, "target_lang": target} | own]}


def _as_v2(summary: dict[str, Any]) -> dict[str, Any]:
    """The second version knows one dictionary in a glossary."""
    if len(summary["dictionaries"]) != 1:
        raise invalid("the glossary has not exactly one pair of languages; use /v3/glossaries")
    own = {name: value for name, value in summary.items() if name != "dictionaries"}
    return {**own, **summary["dictionaries"][0], "ready": True}


@_route("POST", "/v2/glossaries")
def create_v2(store: Glossaries, fields: Fields, _: str) -> object:
    return json_response(_as_v2(store.add(Glossary(_name(fields), _dictionary(fields))).summary()), 201)


@_route("GET", "/v2/glossaries")
def list_v2(store: Glossaries, *_: object) -> object:
    return {"glossaries": [_as_v2(each) for each in store.summaries() if len(each["dictionaries"]) == 1]}


@_route("GET", "/v2/glossaries/{id}")
def describe_v2(store: Glossaries, _: Fields, id: str) -> object:
    return _as_v2(store.get(id).summary())


@_route("GET", "/v2/glossaries/{id}/entries")
def entries_v2(store: Glossaries, _: Fields, id: str) -> object:
    _as_v2((glossary := store.get(id)).summary())
    return Response(_tsv(*glossary.dictionaries.values()), media_type="text/tab-separated-values")
