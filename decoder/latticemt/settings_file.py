"""The file of search settings that `tune` writes."""

import json
import math
from pathlib import Path

from latticemt import toml
from latticemt.settings import TUNABLE, UNSET, Settings
from latticemt_client.errors import SettingsError
from latticemt_client.files import StrPath

FORMAT = 1
IN_DOMAIN = "settings.toml"
"""The name of a domain's own. It is no part of what `train` replaces."""


def read_settings(path: StrPath | None) -> Settings:
    """With no path, nothing is set."""
    if not path:
        return UNSET
    types = toml.types_of(Settings)
    with toml.reading(path) as table:
        format = next((value for key, value in table.items() if toml.name_of(key) == "format"), FORMAT)
        if type(format) is int and format != FORMAT:
            raise SettingsError(f"it has format {format}, and this version reads {FORMAT}; upgrade latticemt")
        values = toml.checked(table, {"format": int} | {name: types[name] for name in TUNABLE})
        values.pop("format", None)
        return Settings(**values)


def domain_settings(folder: StrPath) -> Settings:
    path = Path(folder, IN_DOMAIN)
    return read_settings(path if path.exists() else None)


def settings_text(settings: Settings, comment: str = "") -> str:
    lines = [f"# {line}" for line in comment.splitlines()] + [f"format = {FORMAT}"]
    for name, value in settings.tuned().items():
        lines.append(f"{name} = {'inf' if value == math.inf else json.dumps(value)}")
    return "\n".join(lines) + "\n"
