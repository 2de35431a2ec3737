"""The ASGI application: the paths of all protocols and of the page, each also under `/d/NAME/`."""

import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from latticemt_server.calls import RequestError
from latticemt_server.http_front import deepl_glossaries, opuscat, webhook  # noqa: F401  (they add routes)
from latticemt_server.http_front.deepl import DEEPL
from latticemt_server.http_front.errors import HttpError
from latticemt_server.http_front.exchange import Protocol, json_response
from latticemt_server.http_front.libretranslate import LIBRETRANSLATE
from latticemt_server.http_front.native import NATIVE
from latticemt_server.http_front.origins import check_host
from latticemt_server.http_front.state import State

HEADERS = [
    (
        "content-security-policy",
        "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
]
"""Of every response."""
_PAGE = Path(__file__).with_name("page")
_PREFIX = re.compile(r"/d/([^/]+)(.*)", re.DOTALL)
_SHAPES: dict[str, Protocol] = {
    r"/v\d/": DEEPL,
    opuscat.PREFIX: opuscat.OPUS_CAT,
    "/api/|/weblate/": NATIVE,
    "": LIBRETRANSLATE,
}
"""Whose errors a path gets, by its start."""


def _unrouted(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    protocol = next(each for start, each in _SHAPES.items() if re.match(start, request.scope["path"]))
    if error.status_code == 405:
        response = protocol.refusal(HttpError(405, "this path takes another method; see the header Allow"))
        response.headers.update(error.headers or {})
        return response
    return protocol.refusal(RequestError("NOT_FOUND", "the server has no such path; check the tool's URL"))


def _page_file(path: Path, state: State) -> Callable[[Request], Response]:
    def endpoint(request: Request) -> Response:
        try:
            check_host(request.headers, state.names)
        except RequestError as error:
            return NATIVE.refusal(error)
        return FileResponse(path)

    return endpoint


def application(state: State) -> ASGIApp:
    async def health(_: Request) -> Response:
        is_ready = state.service.is_ready
        return json_response({"status": "ok" if is_ready else "not ready"}, 200 if is_ready else 503)

    files = {f"/page/{each.name}": each for each in _PAGE.glob("*.*")} | {"/": _PAGE / "index.html"}
    routes = [route for protocol in _SHAPES.values() for route in protocol.routes]
    routes += [Route("/health", health), *(Route(at, _page_file(each, state)) for at, each in files.items())]
    inner = Starlette(routes=routes, exception_handlers={HTTPException: _unrouted})
    inner.router.redirect_slashes, inner.state.own = False, state

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        domain, path = "", re.sub("//+", "/", scope["path"])  # tools join their URL and a path carelessly
        if found := _PREFIX.fullmatch(path):
            domain, path = found.groups()
        if not path:  # the page's links are relative
            return await RedirectResponse(f"./{quote(domain, safe='')}/")(scope, receive, send)
        path = path.lower() if path.lower().startswith(opuscat.PREFIX) else path
        await inner({**scope, "domain": domain, "path": path.removesuffix("/") or "/"}, receive, send)

    return app
