"""The model to take where none is named: the one that a domain records, or the default for the languages."""

from latticemt.domains.manifest import Manifest
from latticemt.models.known import default_model
from latticemt_client.errors import SettingsError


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
