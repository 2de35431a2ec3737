"""The API keys that admit a call, and those that may teach."""

from hashlib import sha256

from latticemt_client.errors import SettingsError
from latticemt_client.files import read_lines
from latticemt_client.wire import is_api_key
from latticemt_server.config import Config


def _digests(setting: str, given: str | None, file: str | None) -> set[bytes]:
    places = {} if given is None else {setting: given.strip()}
    if file is not None:
        lines = enumerate(map(str.strip, read_lines(file)), 1)
        found = {f"{file}, line {n}": key for n, key in lines if key and key[0] != "#"}
        if not found:
            raise SettingsError(f"{file} has no keys; write one a line")
        places |= found
    for place, key in places.items():
        if not is_api_key(key):
            raise SettingsError(f"{place}: a key is one or more visible ASCII characters, with no spaces")
    return {sha256(key.encode()).digest() for key in places.values()}


def _is_among(key: str, digests: set[bytes]) -> bool:
    """Digests are compared, so that the time taken tells nothing."""
    return is_api_key(key) and sha256(key.encode()).digest() in digests


def key_in(authorization: str, *other_schemes: str) -> str:
    """The key of an `authorization` header, if its scheme is `Bearer` or one of these, in small letters."""
    scheme, _, key = authorization.partition(" ")
    return key.strip() if scheme.lower() in ("bearer", *other_schemes) else ""


class ApiKeys:
    """A server's keys; false if it translates for all. An empty key is an error, and never means that."""

    def __init__(self, config: Config) -> None:
        self._api = _digests("api-key", config.api_key, config.api_key_file)
        self._learn = _digests("learn-key", config.learn_key, config.learn_key_file)

    def __bool__(self) -> bool:
        return bool(self._api)

    def accepts(self, key: str) -> bool:
        """Whether `key` admits a call."""
        return not self or _is_among(key, self._api) or _is_among(key, self._learn)

    def may_teach(self, key: str) -> bool:
        """Whether `key` admits `Learn`: a learn key does, or where there are none, what admits any call."""
        return _is_among(key, self._learn) if self._learn else self.accepts(key)
