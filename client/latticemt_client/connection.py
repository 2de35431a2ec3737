"""How to reach a server: its address, TLS and the API key."""

from pathlib import Path
from typing import Any

import grpc

from latticemt_client.errors import AuthenticationError
from latticemt_client.files import FileError, StrPath, read_bytes
from latticemt_client.retries import Retries
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import COMMON_OPTIONS, SERVICE, is_api_key, stays_on_this_machine

_CHANNEL_OPTIONS = (
    *COMMON_OPTIONS,
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    ("grpc.min_reconnect_backoff_ms", 5_000),  # despite its name, the time that one attempt to connect gets
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_retries", 0),
)
_METHOD = f"/{SERVICE}/"


def read_pem(path: StrPath | None) -> bytes | None:
    """A certificate's or a private key's file."""
    data = None if path is None else read_bytes(path)
    if path is not None and b"-----BEGIN " not in (data or b""):
        raise FileError(f"{Path(path)} is not in PEM format; convert it with openssl")
    return data


class Connection[Channel: (grpc.Channel, grpc.aio.Channel)]:
    """The base of the two clients: a channel to a server, with its credentials and methods."""

    _api: Any
    """The module that opens channels: `grpc` or `grpc.aio`."""

    def __init__(
        self,
        address: str = "localhost:50051",
        *,
        api_key: str | None = None,
        tls: bool | None = None,
        tls_ca: StrPath | None = None,
        tls_cert: StrPath | None = None,
        tls_key: StrPath | None = None,
        retry_seconds: float = 60.0,
    ) -> None:
        """TLS is on if one of its files is given, or if an API key would otherwise cross a network in clear.

        `tls_ca` vouches for the server in place of the usual roots. `tls_cert` and `tls_key` are the
        client's own, for mutual TLS. A busy or vanished server is tried again for `retry_seconds`.
        """
        api_key = (api_key or "").strip()
        if api_key and not is_api_key(api_key):
            raise AuthenticationError("an API key has only visible ASCII characters; copy it again")
        if bool(tls_cert) != bool(tls_key):
            raise AuthenticationError("a client's certificate and its key go together; give both")
        if tls is None:
            tls = bool(tls_ca or tls_cert or (api_key and not stays_on_this_machine(address)))
        self.address, self._retry_seconds, self._reached = address, retry_seconds, False
        self._metadata = (("authorization", f"Bearer {api_key}"),) if api_key else ()
        pems = map(read_pem, (tls_ca, tls_key, tls_cert))
        self.channel: Channel
        if tls:
            credentials = grpc.ssl_channel_credentials(*pems)
            self.channel = self._api.secure_channel(address, credentials, _CHANNEL_OPTIONS)
        else:
            self.channel = self._api.insecure_channel(address, _CHANNEL_OPTIONS)
        self._translate = self._unary("Translate", pb.TranslateRequest, pb.TranslateResponse)
        self._score = self._unary("Score", pb.ScoreRequest, pb.ScoreResponse)
        self._learn = self._unary("Learn", pb.LearnRequest, pb.LearnResponse)
        self._info = self._unary("Info", pb.InfoRequest, pb.InfoResponse)
        # A stream's requests are serialized before they are sent, and kept until they are answered.
        self._stream: Any = self.channel.stream_stream(
            _METHOD + "TranslateStream", None, pb.TranslateStreamResponse.FromString
        )

    def _unary(self, name: str, request: Any, response: Any) -> Any:
        return self.channel.unary_unary(_METHOD + name, request.SerializeToString, response.FromString)

    def _retries(self, timeout: float | None) -> Retries:
        return Retries(self.address, self._retry_seconds, timeout, self._reached)
