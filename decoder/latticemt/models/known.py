"""What `known.toml` says of decoder-only models: their wording, their languages, and the default choice."""

import os
import re
import tomllib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from latticemt.models.languages import Languages
from latticemt.models.wording import Wording
from latticemt_client.errors import LanguageError

_FOR_OTHER_LANGUAGES = "google/madlad400-3b-mt"


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def _languages(*entries: dict[str, Any], is_open: bool = False) -> Languages:
    codes: dict[str, int | None] = dict.fromkeys(
        " ".join(each.get("languages", "") for each in entries).split()
    )
    return Languages(sources=codes, targets=codes, is_prompted=True, is_open=is_open)


def any_languages() -> Languages:
    """The languages of a model that takes any. It lists those that some known model has."""
    return _languages(*_known()["models"], is_open=True)


def known_model(name: str, family: str, template: str) -> tuple[Wording, Languages]:
    """The wording and the languages for a model's name or folder, its type and its chat template."""
    own = {"name": os.path.basename(os.path.abspath(name)), "family": family, "template": template}
    entry = next(
        each
        for each in _known()["models"]
        if any(key in each and re.search(each[key], text, re.IGNORECASE) for key, text in own.items())
    )
    wording = Wording.of(_known()["wordings"][entry["wording"]])
    return wording, _languages(entry) if "languages" in entry else any_languages()


def default_model(source_lang: str, target_lang: str) -> str:
    """The model for a language pair, when none is named. All are under Apache-2.0, and none is gated."""
    any_languages().direction(source_lang, target_lang)
    for entry in (each for each in _known()["models"] if "default" in each):
        with suppress(LanguageError):
            _languages(entry).direction(source_lang, target_lang)
            return str(entry["default"])
    return _FOR_OTHER_LANGUAGES
