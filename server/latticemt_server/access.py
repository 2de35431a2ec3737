"""The API keys that admit a call."""

from hashlib import sha256

from latticemt_client.errors import SettingsError
from latticemt_client.files import read_lines
from latticemt_client.wire import is_api_key
from latticemt_server.config import Config


class ApiKeys:
    """A server's keys; false if it is open to all. An empty key is an error, and never means that."""

    def __init__(self, config: Config) -> None:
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
        self._digests = {sha256(key.encode()).digest() for key in places.values()}

    def __bool__(self) -> bool:
        return bool(self._digests)

    def accepts(self, key: str) -> bool:
        """Whether `key` admits a call. Digests are compared, so that the time taken tells nothing."""
        return not self or (is_api_key(key) and sha256(key.encode()).digest() in self._digests)
