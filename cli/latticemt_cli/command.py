"""The class of the commands, which refuses an option that is given twice by mistake."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from latticemt_client.errors import SettingsError

_ONCE = ("domain", "glossary", "source", "out")


class Command(TyperCommand):
    """A command in which no input or output silently replaces another."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for option, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
            if count > 1 and option.name in _ONCE and not option.multiple:
                has_languages = self.name == "translate" and option.name != "source"
                remedy = ", with {lang} in it if each target language has its own" * has_languages
                raise SettingsError(f"--{option.name} is given {count} times; give it once{remedy}")
        return super().parse_args(ctx, args)
