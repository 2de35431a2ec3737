"""Option groups: dataclasses whose fields are options, and which a command takes as one parameter."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, dataclass_transform

import typer


@dataclass_transform(frozen_default=True)
def group[T](heading: str) -> Callable[[type[T]], type[T]]:
    """Make a class a frozen dataclass, whose options `--help` lists under `heading`."""

    def decorate(cls: type[T]) -> type[T]:
        cls.heading = heading  # type: ignore[attr-defined]
        return dataclasses.dataclass(frozen=True)(cls)

    return decorate


def option[T](default: T, help: str, *flags: str, **settings: Any) -> T:
    """A group's field. `flags` and `settings` are those of `typer.Option`."""
    return dataclasses.field(default=default, metadata={"option": (flags, {"help": help, **settings})})


def file_option(help: str) -> Any:
    return typer.Option(help=help, metavar="FILE")


def path_option(help: str) -> Any:
    return typer.Option(help=help, metavar="PATH")


def _parameter(field: dataclasses.Field[Any], panel: str) -> inspect.Parameter:
    flags, settings = field.metadata["option"]
    shown = field.default not in (None, "", False)
    details = typer.Option(*flags, rich_help_panel=panel, show_default=shown, **settings)
    annotation = Annotated[field.type, details]  # type: ignore[name-defined]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(field.name, kind, default=field.default, annotation=annotation)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with an option for each field of its parameters that are groups."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(group := parameter.annotation):
            groups[parameter.name] = group
            heading = getattr(group, "heading", "Settings")
            parameters += [_parameter(field, heading) for field in dataclasses.fields(group)]
        else:
            parameters.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def run(**values: Any) -> None:
        made = {
            name: group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        command(**made, **values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
