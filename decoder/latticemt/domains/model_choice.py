"""The model to take where none is named: the one that a domain records, or the default for the languages."""

import os
from contextlib import suppress

from latticemt.domains.manifest import Manifest, read_manifest
from latticemt.models.known import default_model
from latticemt_client.errors import DomainError, LanguageError, SettingsError
from latticemt_client.files import StrPath


def chosen_model(domain: Manifest | None, source_lang: str, target_lang: str) -> tuple[str, str]:
    """The model's name, and a line that tells the user of the choice."""
    if domain and domain.model:
        return domain.model, f"using the domain's model, {domain.model}; --model names another"
    source, target = domain.languages(source_lang, target_lang) if domain else (source_lang, target_lang)
    if not (source and target):
        raise SettingsError(
            "name a model with --model, or give --source-lang and --target-lang for the default one"
        )
    name = default_model(source, target)
    return name, f"using {name}, the default model from {source} to {target}; --model names another"


def model_to_record(folder: StrPath, languages: tuple[str, str], named: str) -> str:
    """The model for a new domain: the `named` one, that of the domain which it replaces, or the default."""
    if named:  # a folder must be found from anywhere
        return os.path.abspath(named) if os.path.isdir(named) else named
    with suppress(DomainError, LanguageError):
        (replaced := read_manifest(folder)).languages(*languages)
        if replaced.model:
            return replaced.model
    with suppress(LanguageError):  # a domain can have languages that no model has
        return default_model(*languages)
    return ""
