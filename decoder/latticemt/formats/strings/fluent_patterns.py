"""A Fluent pattern as the text that is translated, with ICU's syntax for its select expressions, and back."""

import re
import zlib

from fluent.syntax import ast
from fluent.syntax.serializer import serialize_expression, serialize_pattern, serialize_placeable

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.formats.plurals import CATEGORIES
from latticemt.text.codes import is_argument_or_tag
from latticemt.text.icu import Choice, around, find_choices

_PLACEABLE = re.compile(r"(\{[^{}]*+\})")
_NEEDS_LITERAL = re.compile("(?<=\n)( *+[\\[*.])|([\0-\x08\x0b-\x1f\x85\u2028\u2029])")


def _key(variant: ast.Variant) -> str:
    return variant.key.name if isinstance(variant.key, ast.Identifier) else f"={variant.key.value}"


def _name_and_kind(select: ast.SelectExpression) -> tuple[str, str]:
    selector = serialize_expression(select.selector)
    number = re.match(r"(?:NUMBER\()?\$([\w-]+)", selector)
    name = re.sub(r"\W", "_", number[1] if number else selector)
    if not number or not all(key in CATEGORIES or key[0] == "=" for key in map(_key, select.variants)):
        return name, "select"
    return name, "selectordinal" if 'type: "ordinal"' in selector else "plural"


def _default(select: ast.SelectExpression) -> ast.Variant:
    return next(each for each in select.variants if each.default)


def _literal(text: str) -> ast.Placeable:
    return ast.Placeable(ast.StringLiteral(text if text.isprintable() else f"\\u{ord(text):04X}"))


class PatternText:
    """A pattern as text, which can put a translation of that text back into Fluent's syntax.

    The translation of a `source` shows without its own grammar: a choice by a case or a gender that the
    source lacks becomes its default, and a term loses arguments that it does not have there.
    """

    def __init__(self, pattern: ast.Pattern, source: PatternText | None = None) -> None:
        self._source = source
        self._placeables: dict[str, ast.Placeable] = {}
        self._selects: dict[tuple[str, str], ast.SelectExpression] = {}
        self.text = self._shown(pattern)

    def _shown(self, pattern: ast.Pattern) -> str:
        return "".join(
            each.value if isinstance(each, ast.TextElement) else self._placeable(each)
            for each in pattern.elements
        )

    def _placeable(self, placeable: ast.Placeable) -> str:
        if isinstance(placeable.expression, ast.SelectExpression):
            return self._choice(placeable.expression)
        code = serialize_placeable(placeable)
        if self._source and code not in self._source._placeables:
            code = re.sub(r"^(\{ -[\w-]+)\(.*\)", r"\1", code)
        if not (_PLACEABLE.fullmatch(code) and is_argument_or_tag(code)):
            code = f"{{ x{zlib.crc32(code.encode()):x} }}"
        self._placeables[code] = placeable
        return code

    def _choice(self, select: ast.SelectExpression) -> str:
        name, kind = _name_and_kind(select)
        source = self._source
        if source and f"${name}" not in source.text.replace("-", "_") and f"{{{name}," not in source.text:
            return self._shown(_default(select).value)
        self._selects.setdefault((name, kind), select)
        texts = {_key(each): self._shown(each.value) for each in select.variants}
        if "other" not in texts:
            default = _key(_default(select))
            if kind == "select":
                texts = {"other" if key == default else key: text for key, text in texts.items()}
            else:
                texts["other"] = texts[default]
        return f"{{{name}, {kind}," + "".join(f" {key} {{{text}}}" for key, text in texts.items()) + "}"

    def _select(self, text: str, choice: Choice) -> ast.Placeable:
        selects = [each for (name, kind), each in self._selects.items() if name == choice.name]
        keys = [each.selector for each in choice.branches]
        if "other" not in keys or not all(
            re.fullmatch(r"[a-zA-Z][\w-]*|=-?\d+(\.\d+)?", each, re.A) for each in keys
        ):
            raise InvalidTranslation("a variant of the translation has a key that Fluent does not take")
        if not (like := self._selects.get((choice.name, choice.kind)) or next(iter(selects), None)):
            raise InvalidTranslation("the translation chooses by a value that its source does not")
        default = _key(_default(like)) if choice.kind == "select" else "other"
        if default not in keys:
            keys[keys.index("other")] = default
        variants = [
            ast.Variant(
                ast.NumberLiteral(key[1:]) if key[0] == "=" else ast.Identifier(key),
                self._pattern(text[branch.start : branch.end]),
                default=at == keys.index(default),
            )
            for at, (key, branch) in enumerate(zip(keys, choice.branches, strict=True))
        ]
        return ast.Placeable(ast.SelectExpression(like.selector, variants))

    def _elements(self, text: str) -> list[ast.TextElement | ast.Placeable]:
        elements: list[ast.TextElement | ast.Placeable] = []
        for part in _PLACEABLE.split(text):
            if part in self._placeables:
                elements.append(self._placeables[part])
            elif "{" in part or "}" in part:
                raise InvalidTranslation("the translation has a brace that its source lacks")
            else:
                for at, piece in enumerate(_NEEDS_LITERAL.split(part)):
                    if piece:
                        elements.append(_literal(piece) if at % 3 else ast.TextElement(piece))
        return elements

    def _pattern(self, text: str) -> ast.Pattern:
        choices = list(find_choices(text := text.strip(" \r\n")))
        first, *parts = around(text, choices)
        elements = self._elements(first)
        for choice, part in zip(choices, parts, strict=True):
            elements += self._select(text, choice), *self._elements(part)
        return ast.Pattern(elements or [_literal("")])

    def written(self, translation: str) -> str:
        """What follows the equals sign. Raises `InvalidTranslation` if Fluent has no way to write it."""
        return re.sub(r"(?m)^ +$", "", serialize_pattern(self._pattern(translation)))
