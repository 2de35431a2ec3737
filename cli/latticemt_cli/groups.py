"""Options that several commands share are the fields of a dataclass. A command takes it as one parameter."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer


def option[T](default: T, help: str, *flags: str, **settings: Any) -> T:
    """A group's field. `flags` and `settings` are those of `typer.Option`."""
    return dataclasses.field(default=default, metadata={"option": (flags, {"help": help, **settings})})


def _parameter(field: dataclasses.Field[Any], panel: str) -> inspect.Parameter:
    flags, settings = field.metadata["option"]
    shown = field.default not in (None, "", False)
    details = typer.Option(*flags, rich_help_panel=panel, show_default=shown, **settings)
    annotation = Annotated[field.type, details]  # type: ignore[name-defined]
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with an option for each field of its dataclass parameters, headed by their docstrings."""
    groups: dict[str, Any] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(group := parameter.annotation):
            groups[parameter.name] = group
            parameters += [
                _parameter(field, (group.__doc__ or "").rstrip(".")) for field in dataclasses.fields(group)
            ]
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
