"""The models that a request may name, and what it may ask of them."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from latticemt import __version__, limits
from latticemt.domains.adapter_base import adapter_of, check_base
from latticemt.models.description import NO_MODEL, Description, check_scores
from latticemt.models.languages import Direction, Languages
from latticemt.models.revisions import weights_digest
from latticemt.settings import NO_ADAPTER, Settings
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
        self._weights = cache(lambda name: weights_digest(self._models[name].model))
        for model in models:
            try:
                descriptions[model.name].languages.check(model.source_lang, model.target_lang)
            except LanguageError as error:
                raise LanguageError(f"{model.name}: {error}") from None
        for snapshot in domains.values():
            self._model_for(snapshot)  # so that no call waits for a model's weights to be hashed

    def check_served(self, domain: Snapshot) -> None:
        """Raise `SettingsError` if the domain has an adapter for none of the neural models."""
        self._check_base(domain, self._model_for(domain), "train it with --no-keep-adapter")

    def _check_base(self, domain: Snapshot, name: str, *remedy: str) -> None:
        record, is_neural = domain.manifest.adapter, self._descriptions[name].family != NO_MODEL
        if record and is_neural:
            check_base(domain.name, record, self._models[name].model, self._weights(name), *remedy)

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
            | {"adapted_model": self._model_for(each) if each.manifest.adapter else ""}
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

    def _model_for(self, domain: Snapshot | None) -> str:
        """The model that a domain records or is adapted to, if it is served, and otherwise the first."""
        recorded, adapter = (domain.manifest.model, domain.manifest.adapter) if domain else ("", None)
        names = [name for name, each in self._models.items() if each.model == recorded]
        if adapter:
            names = [name for name in (*names, *self._models) if self._weights(name) == adapter.weights]
        return next(iter(names), self._default.name)

    def resolve(self, options: RequestOptions, scoring: bool) -> tuple[str, Direction, Settings]:
        """The model, languages and settings that `options` ask for. Raises `InvalidRequestError`."""
        lender = None if options.adapter == NO_ADAPTER else options.adapter or None
        if lender:
            check_domain(lender, self._domains)
            adapter_of(lender, self._domains[lender].manifest)
        own = self._domains.get(lender or options.domain)
        name, known = options.model or self._model_for(own), ", ".join(self._models)
        if name not in self._models and name != NO_MODEL:
            raise UnknownModelError(f"the server has no model {quote(name)}; use one of: {known}")
        model, description = self._models.get(name, self._default), self._descriptions[name]
        source, target = options.source_lang[:_LONGEST_LANGUAGE], options.target_lang[:_LONGEST_LANGUAGE]
        for domain in filter(None, (options.domain, lender)):
            check_domain(domain, self._domains)
            source, target = self._domains[domain].manifest.languages(source, target)
        if own and (lender or not (options.adapter or scoring)):
            self._check_base(own, name)
        if scoring:
            check_scores(description)
        direction = description.languages.direction(source or model.source_lang, target or model.target_lang)
        return name, direction, Settings(**options.settings)
