"""What the client and the server agree on beyond the schema."""

import ipaddress

from latticemt_client.files import MAX_LATTICE_BYTES

MAX_MESSAGE_BYTES = MAX_LATTICE_BYTES + (16 << 20)
MAX_LEARN_PAIRS, MAX_LEARN_BYTES = 10_000, 16 << 20
"""The most pairs in one `Learn` call, and the most bytes of their text."""

SERVICE = "latticemt.v1.Translator"
LIVENESS = "liveness"
"""The health name that is serving whenever the server runs. `SERVICE` and the empty name tell readiness."""

RETRY_HINT = "grpc-retry-pushback-ms"
"""The trailer with which the server asks for a later attempt."""

REQUEST_ID = "x-request-id"
"""The header that names a call in the server's log, and the trailer that reports the name."""

KEEPALIVE_MS = 30_000
"""How often each end checks, during a call, that the other is still there."""

COMMON_OPTIONS = (
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.keepalive_time_ms", KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 3),
)


def is_api_key(text: str) -> bool:
    """Whether `text` can travel in a header."""
    return text.isascii() and text.isprintable() and bool(text) and " " not in text


def stays_on_this_machine(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    try:
        return address.startswith("unix:") or host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
