"""The models that a command takes when it is given no `--model`."""

from collections.abc import Iterable
from functools import cache

from latticemt_cli.output import complain

_tell_once = cache(complain)


def default_models(domains: Iterable[str], source_lang: str, target_lang: str) -> list[str]:
    """The distinct models for some domains' folders, or else the one for the languages. Says which."""
    from latticemt.domains.manifest import read_manifest
    from latticemt.domains.model_choice import chosen_model

    choices = [chosen_model(read_manifest(each), "", "") for each in domains]
    choices = choices or [chosen_model(None, source_lang, target_lang)]
    for _, notice in choices:
        _tell_once(notice)
    return list(dict.fromkeys(name for name, _ in choices))
