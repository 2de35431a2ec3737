"""The models that a request may name, and what it may ask of them."""

from collections.abc import Collection, Mapping
from typing import Any

from latticemt import __version__, limits
from latticemt.models.description import NO_MODEL, Description, check_scores
from latticemt.models.languages import Direction, Languages
from latticemt.settings import Settings
from latticemt_client.errors import LanguageError, UnknownModelError, quote
from latticemt_client.files import MAX_LATTICE_BYTES
from latticemt_client.wire import MAX_LEARN_BYTES, MAX_LEARN_PAIRS, MAX_MESSAGE_BYTES
from latticemt_server.calls import RequestOptions
from latticemt_server.config import Config, ModelConfig
from latticemt_server.snapshots import Snapshot

_LONGEST_LANGUAGE = 64


def _attributes(value: object, *names: str) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names}


def check_domain(name: str, domains: Collection[str]) -> None:
    """Raise `UnknownModelError` unless `name` is one of `domains`."""
    if name not in domains:
        remedy = f"use one of: {', '.join(domains)}" if domains else "start it with --domain"
        raise UnknownModelError(f"the server has no domain {quote(name)}; {remedy}")


class ModelRegistry:
    """The loaded models and domains. Raises `LanguageError` if a model lacks a configured language."""

    def __init__(
        self, config: Config, descriptions: Mapping[str, Description], domains: Mapping[str, Snapshot]
    ) -> None:
        models = config.settled_models()
        self._config, self._descriptions, self._domains = config, descriptions, domains
        self._default, self._models = models[0], {model.name: model for model in models}
        for model in models:
            try:
                descriptions[model.name].languages.check(model.source_lang, model.target_lang)
            except LanguageError as error:
                raise LanguageError(f"{model.name}: {error}") from None

    def languages(self) -> list[tuple[ModelConfig, Languages]]:
        """Each model that can translate alone, with its languages."""
        models = ((model, self._descriptions[name]) for name, model in self._models.items())
        return [(model, own.languages) for model, own in models if own.family != NO_MODEL]

    def info(self) -> dict[str, Any]:
        models = []
        for name, model in self._models.items():
            description = self._descriptions[name]
            models.append(_attributes(model, "name", "source_lang", "target_lang"))
            models[-1] |= _attributes(description, "family", "dtype", "max_tokens")
            models[-1]["source_langs"], models[-1]["target_langs"] = description.languages.codes()
        domains = [
            {"name": name, "version": each.version, "learns": name in self._config.learn}
            | _attributes(each.manifest, "source_lang", "target_lang", "pairs")
            for name, each in self._domains.items()
        ]
        most = {"message_bytes": MAX_MESSAGE_BYTES, "lattice_bytes": MAX_LATTICE_BYTES}
        most |= {"learn_pairs": MAX_LEARN_PAIRS, "learn_bytes": MAX_LEARN_BYTES}
        for name in ("arcs", "characters", "beam", "nbest"):
            most[name] = getattr(limits, f"MAX_{name.upper()}")
        for name in ("batch", "queue_items", "queue_bytes", "streams"):
            most[name] = getattr(self._config, f"max_{name}")
        return {"version": __version__, "models": models, "domains": domains, "limits": most}

    def _model_for(self, domain: str) -> str:
        """The model that a domain records, if it is served, and otherwise the first."""
        recorded = self._domains[domain].manifest.model if domain in self._domains else ""
        return next(
            (name for name, each in self._models.items() if each.model == recorded), self._default.name
        )

    def resolve(self, options: RequestOptions, scoring: bool) -> tuple[str, Direction, Settings]:
        """The model, languages and settings that `options` ask for. Raises `InvalidRequestError`."""
        name, known = options.model or self._model_for(options.domain), ", ".join(self._models)
        if name not in self._models and name != NO_MODEL:
            raise UnknownModelError(f"the server has no model {quote(name)}; use one of: {known}")
        model, description = self._models.get(name, self._default), self._descriptions[name]
        source, target = options.source_lang[:_LONGEST_LANGUAGE], options.target_lang[:_LONGEST_LANGUAGE]
        if options.domain:
            check_domain(options.domain, self._domains)
            source, target = self._domains[options.domain].manifest.languages(source, target)
        if scoring:
            check_scores(description)
        direction = description.languages.direction(source or model.source_lang, target or model.target_lang)
        return name, direction, Settings(**options.settings)
