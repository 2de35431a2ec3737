"""The check that keeps pages on other sites from calling the server through a visitor's browser."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers

from latticemt_client.errors import quote
from latticemt_server.calls import RequestError


def _host_and_port(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return (parts.hostname or "").removesuffix("."), None if parts.port in (80, 443) else parts.port
    except ValueError:
        return "", None


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def check_host(headers: Headers, names: Collection[str]) -> None:
    """Refuse a name that is not ours: another site can point its own name at this server's address."""
    host, _ = _host_and_port("//" + headers.get("host", "localhost"))
    if not (host == "localhost" or host in names or _is_address(host)):
        raise RequestError(
            "PERMISSION_DENIED",
            f"the server does not answer to the name {quote(host)}; add it to --http-names",
        )


def check_origin(headers: Headers, translates_by_get: bool) -> None:
    """Refuse a call that a browser makes for a page that is not ours.

    Over plain HTTP to another machine, a browser's GET tells nothing of its page, and so may not translate.
    """
    is_untold = headers.get("user-agent", "").startswith("Mozilla/") and "sec-fetch-site" not in headers
    if translates_by_get and is_untold:
        raise RequestError("PERMISSION_DENIED", "a browser may not translate with GET here; use POST")
    own = _host_and_port("//" + headers.get("host", "localhost"))
    page = headers.get("origin")  # not the referrer, which Weblate's server sends too
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") or (page and _host_and_port(page) != own):
        raise RequestError(
            "PERMISSION_DENIED", "a page on another site may not call this server; use the server's own page"
        )
