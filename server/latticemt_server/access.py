"""Who may call: TLS, clients' certificates and API keys."""

import hashlib
import ssl
from collections.abc import Awaitable, Callable
from typing import Any

import grpc

from latticemt_client.connection import read_pem
from latticemt_client.errors import SettingsError
from latticemt_client.files import read_lines
from latticemt_client.wire import is_api_key
from latticemt_server.calls import Context, RequestError, observed
from latticemt_server.config import Config
from latticemt_server.metrics import METHODS, Metrics

_OPEN_TO_ALL = "/grpc.health.v1.Health/"


def credentials(config: Config) -> grpc.ServerCredentials | None:
    if not config.tls_cert:
        return None
    chain, key, authority = (
        read_pem(path or None) for path in (config.tls_cert, config.tls_key, config.tls_client_ca)
    )
    assert chain is not None and key is not None
    try:  # gRPC would only say that it cannot bind the port
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(config.tls_cert, config.tls_key, password="")
    except ssl.SSLError:
        raise SettingsError(
            f"{config.tls_key} is not the key of {config.tls_cert}; give the matching key, with no passphrase"
        ) from None
    return grpc.ssl_server_credentials([(key, chain)], authority, require_client_auth=authority is not None)


def api_keys(config: Config) -> list[str]:
    """None if the server is open to all. A key that is set but empty is an error, and never means that."""
    places = {} if config.api_key is None else {"api-key": config.api_key.strip()}
    if config.api_key_file is not None:
        lines = enumerate(map(str.strip, read_lines(config.api_key_file)), 1)
        found = {f"{config.api_key_file}, line {n}": key for n, key in lines if key and key[0] != "#"}
        if not found:
            raise SettingsError(f"{config.api_key_file} has no keys; write one a line")
        places |= found
    for place, key in places.items():
        if not is_api_key(key):
            raise SettingsError(f"{place}: a key is one or more visible ASCII characters, with no spaces")
    return list(places.values())


def _digest(key: str) -> bytes:
    """Keys are compared by digest, so that the time taken tells nothing of them."""
    return hashlib.sha256(key.encode()).digest()


class KeyCheck(grpc.aio.ServerInterceptor):
    """Refuses a call without a key before its message is read. Health checks need none."""

    def __init__(self, keys: list[str], metrics: Metrics) -> None:
        self._digests, self._metrics = set(map(_digest, keys)), metrics

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: Any
    ) -> Any:
        header = next((value for key, value in details.invocation_metadata if key == "authorization"), "")
        scheme, _, key = header.partition(" ")
        if details.method.startswith(_OPEN_TO_ALL) or (
            scheme.lower() == "bearer" and _digest(key.strip()) in self._digests
        ):
            return await continuation(details)
        method = details.method.rpartition("/")[2]

        async def refuse(_: object, context: Context) -> None:
            async with observed(method if method in METHODS else "other", context, self._metrics):
                raise RequestError(
                    grpc.StatusCode.UNAUTHENTICATED,
                    "the API key is missing or wrong; send it with --api-key, "
                    "or as `authorization: Bearer KEY`",
                )

        return grpc.stream_stream_rpc_method_handler(refuse)
