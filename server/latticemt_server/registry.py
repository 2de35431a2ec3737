"""The models that a request may name, and what it may ask of them."""

from collections.abc import Mapping, Sequence

from grpc import StatusCode

from latticemt import __version__, limits
from latticemt.models.description import NO_MODEL, Description, check_scores
from latticemt.settings import Settings
from latticemt_client.errors import LanguageError, SettingsError, quote
from latticemt_client.files import MAX_LATTICE_BYTES, Dialect, FileError
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.wire import MAX_MESSAGE_BYTES
from latticemt_server.calls import RequestError
from latticemt_server.config import Config, ModelConfig
from latticemt_server.domains import Domains
from latticemt_server.messages import RequestOptions

_NO_SETTINGS = ("model", "source_lang", "target_lang", "dialect", "domain", "glossary")
_LONGEST_LANGUAGE = 64


class ModelRegistry:
    """Raises `LanguageError` if a model lacks a language that the server's settings give it."""

    def __init__(
        self,
        config: Config,
        descriptions: Mapping[str, Description],
        devices: Sequence[str],
        domains: Domains,
    ) -> None:
        self.domains = domains.current
        models = config.settled_models()
        self._descriptions, self._default = descriptions, models[0]
        self._models = {model.name: model for model in models}
        for model in models:
            try:
                descriptions[model.name].languages.check(model.source_lang, model.target_lang)
            except LanguageError as error:
                raise LanguageError(f"{model.name}: {error}") from None
        self._info = pb.InfoResponse(
            version=__version__,
            models=[_model_info(model, descriptions[model.name]) for model in models],
            limits=_limits(config),
            devices=devices,
        )

    @property
    def info(self) -> pb.InfoResponse:
        info = pb.InfoResponse()
        info.CopyFrom(self._info)
        for name, snapshot in self.domains.items():
            fields = vars(snapshot.ref.manifest)
            info.domains.add(
                name=name, **{key: fields[key] for key in ("version", "source_lang", "target_lang", "pairs")}
            )
        return info

    def order(self, options: pb.Options, scoring: bool = False) -> RequestOptions:
        name = options.model or self._default.name
        if name not in self._models and name != NO_MODEL:
            known = ", ".join(self._models)
            raise RequestError(
                StatusCode.NOT_FOUND, f"the server has no model {quote(name)}; use one of: {known}"
            )
        model, description = self._models.get(name, self._default), self._descriptions[name]
        source, target = options.source_lang or model.source_lang, options.target_lang or model.target_lang
        if options.domain and options.domain not in self.domains:
            remedy = f"use one of: {', '.join(self.domains)}" if self.domains else "start it with --domain"
            raise RequestError(
                StatusCode.NOT_FOUND, f"the server has no domain {quote(options.domain)}; {remedy}"
            )
        domain = self.domains[options.domain].ref if options.domain else None
        given = {field.name: value for field, value in options.ListFields() if field.name not in _NO_SETTINGS}
        try:
            if domain:
                source, target = domain.manifest.languages(
                    options.source_lang[:_LONGEST_LANGUAGE], options.target_lang[:_LONGEST_LANGUAGE]
                )
            if scoring:
                check_scores(description)
            direction = description.languages.direction(
                source[:_LONGEST_LANGUAGE], target[:_LONGEST_LANGUAGE]
            )
            return RequestOptions(name, direction, Settings(**given), None if scoring else domain)
        except (LanguageError, SettingsError) as error:
            raise RequestError(StatusCode.INVALID_ARGUMENT, str(error)) from None


def dialect_of(message: pb.Dialect) -> Dialect:
    try:
        return Dialect(**{field.name: value for field, value in message.ListFields()})
    except FileError as error:
        raise RequestError(StatusCode.INVALID_ARGUMENT, str(error)) from None


def _model_info(model: ModelConfig, description: Description) -> pb.ModelInfo:
    sources, targets = description.languages.codes()
    return pb.ModelInfo(
        name=model.name,
        family=description.family,
        dtype=description.dtype,
        max_tokens=description.max_tokens,
        source_lang=model.source_lang,
        target_lang=model.target_lang,
        source_langs=sources,
        target_langs=targets,
    )


def _limits(config: Config) -> pb.Limits:
    return pb.Limits(
        message_bytes=MAX_MESSAGE_BYTES,
        lattice_bytes=MAX_LATTICE_BYTES,
        arcs=limits.MAX_ARCS,
        characters=limits.MAX_CHARACTERS,
        beam=limits.MAX_BEAM,
        nbest=limits.MAX_NBEST,
        batch=config.max_batch,
        queue_items=config.max_queue_items,
        queue_bytes=config.max_queue_bytes,
        streams=config.max_streams,
    )
