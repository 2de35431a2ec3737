"""A server's settings. Each field is also a flag, an environment variable and a key of the TOML file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import chain
from pathlib import Path
from typing import Any

from latticemt import toml
from latticemt.machine import check_device, check_dtype
from latticemt.models.wording import Wording, read_wording
from latticemt_client.errors import SettingsError, quote
from latticemt_client.files import StrPath

_MOST = 1 << 40
_LOG_LEVELS = ("debug", "info", "warning", "error")


def _setting[T](default: T, help: str, low: float = 0, high: float = _MOST, shown: bool = True) -> T:
    return field(default=default, repr=shown, metadata={"help": help, "range": (low, high)})


@dataclass(frozen=True)
class ModelConfig:
    """One model to serve, with its own name, languages, precision and prompt if it has them."""

    model: str
    """A hub name or a folder."""
    name: str = ""
    """What requests call it, if not `model`."""
    source_lang: str = ""
    target_lang: str = ""
    dtype: str = ""
    prompt: str = ""
    """The file of a decoder-only model's wording."""

    def wording(self) -> Wording | None:
        return read_wording(self.prompt) if self.prompt else None

    @classmethod
    def from_flag(cls, text: str) -> ModelConfig:
        """The model of a flag, `MODEL` or `NAME=MODEL`. A name has no slash, so `./a=b` is a folder."""
        name, equals, model = text.partition("=")
        return cls(model, name) if equals and "/" not in name else cls(text)


@dataclass(frozen=True, kw_only=True)
class Config:
    """A server's settings. Raises `SettingsError` for one that cannot be used."""

    models: Sequence[ModelConfig] = ()
    domains: Mapping[str, str] = field(default_factory=dict)
    """The folder of each name."""
    learn: Sequence[str] = ()
    """The names of the domains that take corrections."""
    source_lang: str = _setting("", "The source language of requests that name none.")
    target_lang: str = _setting("", "The target language of requests that name none.")
    settings: str = _setting("", "A file that tune wrote: the defaults for lattices, and domains with none.")
    prompt: str = _setting("", "A file with the wording of a decoder-only model's prompt.")
    dtype: str = _setting("auto", "auto, float32, bfloat16 or int8.")
    device: str = _setting("auto", "auto, cpu, cuda or cuda:N. Workers are spread over the GPUs.")
    workers: int | None = _setting(
        None, "Worker processes. Default: up to 12 a GPU, or one a core up to 4.", 1, 256
    )
    threads: int | None = _setting(None, "Threads in each worker. Default: its share of the cores.", 1, 256)
    host: str = _setting("127.0.0.1", "The address to listen on; 0.0.0.0 for all.")
    port: int = _setting(50051, "The gRPC port; 0 takes a free one.", 0, 65535)
    metrics_port: int | None = _setting(None, "Serve Prometheus metrics on this port.", 0, 65535)
    metrics_host: str = _setting("", "The address for metrics, if not that of --host.")
    http_port: int | None = _setting(None, "Serve the page and the HTTP protocols on this port.", 0, 65535)
    http_host: str = _setting("", "The address for HTTP, if not that of --host.")
    http_names: str = _setting("", "The host names, besides localhost, that HTTP answers to; with commas.")
    glossary_folder: str = _setting("", "Where DeepL's glossaries are kept. Default: in your data folder.")
    webhook_secret: str | None = _setting(None, "The secret of Weblate's webhook, in base64.", shown=False)
    max_batch: int = _setting(1024, "The most items in one Translate or Score call.", 1)
    max_queue_items: int = _setting(1024, "The most items that wait for a worker.", 1)
    max_queue_bytes: int = _setting(1 << 30, "The most bytes of items that wait or run.", 1)
    max_streams: int = _setting(256, "The most open streams.", 1)
    hang_seconds: float = _setting(60.0, "Replace a worker that is stuck for this long.", 2)
    drain_delay: float = _setting(0.0, "After SIGTERM, seconds to stay open while reporting not ready.")
    drain_seconds: float = _setting(25.0, "Then, seconds that running calls get to finish.")
    tls_cert: str = _setting("", "The server's certificate chain, in PEM. Turns TLS on.")
    tls_key: str = _setting("", "Its private key, in PEM.")
    tls_client_ca: str = _setting("", "Admit only clients whose certificate this authority signed.")
    api_key: str | None = _setting(None, "Admit only calls with this key.", shown=False)
    api_key_file: str | None = _setting(None, "Admit only calls with one of this file's keys, one a line.")
    learn_key: str | None = _setting(None, "Only this key may teach; others only translate.", shown=False)
    learn_key_file: str | None = _setting(None, "Only this file's keys may teach, one a line.")
    log_level: str = _setting("info", "debug, info, warning or error.")

    def __post_init__(self) -> None:
        for each in fields(self):
            value, (low, high) = getattr(self, each.name), each.metadata.get("range", (0, 0))
            if isinstance(value, int | float) and not low <= value <= high:
                wanted = f"from {low} to {high}" if high < _MOST else f"{low} or more, and finite"
                raise SettingsError(f"{each.name.replace('_', '-')} is {value}, but must be {wanted}")
        check_device(self.device)
        if self.log_level.lower() not in _LOG_LEVELS:
            raise SettingsError(f"the log level {quote(self.log_level)} is none of: {', '.join(_LOG_LEVELS)}")
        if bool(self.tls_cert) != bool(self.tls_key) or (self.tls_client_ca and not self.tls_cert):
            raise SettingsError(
                "TLS needs both the server's certificate and its key; set tls-cert and tls-key"
            )
        for name in self.learn:
            if name not in self.domains:
                remedy = (
                    f"use one of: {', '.join(self.domains)}" if self.domains else "add --domain NAME=FOLDER"
                )
                raise SettingsError(f"learn names {quote(name)}, which is none of the domains; {remedy}")
        names = [model.name for model in self.settled_models()]
        if not names or not all(model.model for model in self.models):
            raise SettingsError("name a model with --model, such as google-t5/t5-small")
        if len(set(names)) < len(names):
            twice = max(names, key=names.count)
            raise SettingsError(f"two models are called {quote(twice)}; name each, as in --model NAME=MODEL")
        for model in self.settled_models():
            check_dtype(model.dtype)
            model.wording()
            if model.name == "none" != model.model:
                raise SettingsError("the name 'none' stands for no model; choose another")

    def settled_models(self) -> list[ModelConfig]:
        """The models, with the server's settings where they have none of their own."""
        return [
            replace(
                model,
                name=model.name or model.model,
                source_lang=model.source_lang or self.source_lang,
                target_lang=model.target_lang or self.target_lang,
                dtype=model.dtype or self.dtype,
                prompt=model.prompt or self.prompt,
            )
            for model in self.models
        ]


def domains_from_flags(texts: Sequence[str]) -> dict[str, str]:
    """The folder of each domain, from flags `NAME=FOLDER` or `FOLDER`, which its last part names."""
    domains: dict[str, str] = {}
    for flag in map(ModelConfig.from_flag, texts):
        name = flag.name or Path(flag.model).resolve().name
        if name in domains:
            raise SettingsError(
                f"two domains are called {quote(name)}; name each, as in --domain NAME=FOLDER"
            )
        domains[name] = flag.model
    return domains


def read_config(path: StrPath) -> dict[str, Any]:
    """The arguments for `Config` that a TOML file gives."""
    types = toml.types_of(Config) | {"models": list, "domains": dict, "learn": list}
    model_types = toml.types_of(ModelConfig)
    with toml.reading(path) as given:
        table = toml.checked(given, types)
        models = table.get("models", [])
        if not isinstance(models, list) or not all(isinstance(each, dict) for each in models):
            raise SettingsError("each model is a table that starts with [[models]]")
        domains = table.get("domains", {})
        if not isinstance(domains, dict) or not all(isinstance(each, str) for each in domains.values()):
            raise SettingsError(
                'domains is a table that starts with [domains], with keys such as name = "folder"'
            )
        learn = table.get("learn", [])
        if not isinstance(learn, list) or not all(isinstance(each, str) for each in learn):
            raise SettingsError('learn is a list of the names of domains, such as ["git"]')
        for key in chain.from_iterable(models):
            if toml.name_of(key) in types.keys() - model_types.keys():
                raise SettingsError(
                    f"the key {quote(key)} is the server's; move it above the first [[models]]"
                )
        entries = [toml.checked(each, model_types) for each in models]
        if not all("model" in entry for entry in entries):
            raise SettingsError('each [[models]] table needs a key such as model = "google-t5/t5-small"')
    return table | {"models": [ModelConfig(**entry) for entry in entries]}
