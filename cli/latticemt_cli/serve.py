"""The command `latticemt serve`, which runs a server."""

import os
from dataclasses import fields, make_dataclass
from typing import Annotated, Any

import typer

from latticemt_cli.default_models import default_models
from latticemt_cli.groups import option
from latticemt_server.config import Config, ModelConfig, domains_from_flags, read_config

_PREFIX = "LATTICEMT_"

Flags: Any = make_dataclass(
    "Flags",
    [
        (
            each.name,
            each.type,
            option(each.default, each.metadata["help"], envvar=_PREFIX + each.name.upper()),
        )
        for each in fields(Config)
        if each.metadata
    ],
)


def serve(
    *,
    context: typer.Context,
    model: Annotated[
        list[str] | None,
        typer.Option(
            help="A hub name or a folder, or NAME=MODEL. Repeat it for more; the first is the default.",
            envvar=_PREFIX + "MODEL",
        ),
    ] = None,
    domain: Annotated[
        list[str] | None,
        typer.Option(
            help="NAME=FOLDER. Repeat it for more. SIGHUP reads them again.", envvar=_PREFIX + "DOMAIN"
        ),
    ] = None,
    learn: Annotated[
        list[str] | None,
        typer.Option(
            help="A domain that takes corrections. Repeat it for more. Default: none does.",
            envvar=_PREFIX + "LEARN",
            metavar="NAME",
        ),
    ] = None,
    config: Annotated[
        str | None,
        typer.Option(
            help="A TOML file of settings. Flags and environment variables override it.",
            envvar=_PREFIX + "CONFIG",
            metavar="FILE",
        ),
    ] = None,
    flags: Flags,
) -> None:
    """Keep models resident, and answer gRPC and HTTP calls until SIGTERM or Ctrl-C."""
    settings = read_config(config) if config else {}
    for name, value in vars(flags).items():
        source = context.get_parameter_source(name)
        if source is not None and source.name != "DEFAULT":
            settings[name] = value
    if model:
        settings["models"] = [ModelConfig.from_flag(each) for each in model]
    if domain:
        settings["domains"] = domains_from_flags(domain)
    if not settings.get("models"):
        languages = (settings.get(side, "") for side in ("source_lang", "target_lang"))
        settings["models"] = list(
            map(ModelConfig, default_models(settings.get("domains", {}).values(), *languages))
        )
    if learn:
        settings["learn"] = learn
    # The parser would take an empty variable for none, and admit all.
    for name in ("api_key", "api_key_file", "learn_key", "learn_key_file"):
        if os.environ.get(_PREFIX + name.upper()) == "":
            settings.setdefault(name, "")
    checked = Config(**settings)
    from latticemt_server.foreground import serve_until_signalled

    serve_until_signalled(checked)
