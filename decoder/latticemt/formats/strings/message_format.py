"""Java's `MessageFormat`: its apostrophes, and its choice formats, which are shown as ICU's `select`."""

import regex

from latticemt.formats.catalogue import InvalidTranslation
from latticemt.text.icu import has_choice, keeps_arguments

_QUOTED = r"'[{}](?:[^']++|'')*+'"
_ARGUMENT = r"\{\d++\s*+(?:,[^{}]*+)?\}"
_NESTED = r"(?:[^{}]++|\{[^{}]*+\})*+"
_CHOICE = r"\{(?P<index>\d++)\s*+,\s*+(?i:choice)\s*+,(?P<options>" + _NESTED + r")\}"
_SELECT = (
    r"\{(?P<index>\d++), select,(?: (?P<name>g[et]\w++) \{(?P<branch>" + _NESTED + r")\})++ other \{\}\}"
)
_PROTECTED = r'<q translate="no">(?P<quoted>' + _QUOTED + ")</q>"
_READ = regex.compile(rf"''|(?P<quoted>{_QUOTED})|{_CHOICE}")
_WRITE = regex.compile(rf"{_PROTECTED}|{_SELECT}|{_ARGUMENT}|'")
_OPTION = regex.compile(r"\s*+(-?(?:[\d.]++|∞))\s*+([#≤<])((?:'[^']*+'|[^|])*+)(?:\||\Z)")
_UNQUOTE = regex.compile(r"'(')|'")
_LONE = regex.compile(rf"''|'(?=\{{\d)()|{_QUOTED}|'()")
_SPELLING = {"-": "m", ".": "_", "∞": "i"}
_TO_NAME, _FROM_NAME = str.maketrans(_SPELLING), str.maketrans({b: a for a, b in _SPELLING.items()})


def has_arguments(value: str) -> bool:
    return bool(regex.search(r"\{\d++\s*+[,:}]", value))


def doubles_apostrophes(value: str) -> bool | None:
    """Whether `value` writes an apostrophe as two, as `MessageFormat` demands. None if it does not show."""
    marks = [found.lastindex for found in _LONE.finditer(value)]
    return not any(marks) if marks else None


def _as_select(choice: regex.Match[str], doubles: bool) -> str:
    """Each branch is named for its limit, as `ge1` for `1#`. `other`, which ICU demands, holds no text."""
    branches, at, options = [], 0, choice["options"]
    while at < len(options):
        if not (option := _OPTION.match(options, at)):
            return choice[0]
        text, at = option[3], option.end()
        if doubles:
            text = _UNQUOTE.sub(r"\1", text)
            text = text.replace("''", "'") if "{" in text else text
        branches.append(f" {'gt' if option[2] == '<' else 'ge'}{option[1].translate(_TO_NAME)} {{{text}}}")
    return f"{{{choice['index']}, select,{''.join(branches)} other {{}}}}"


def _as_choice(select: regex.Match[str], doubles: bool) -> str:
    """A branch is unquoted once as a choice, and again as a message if it has an argument."""
    options = []
    for name, text in zip(select.captures("name"), select.captures("branch"), strict=True):
        if doubles:
            text = text.replace("'", "''''" if "{" in text else "''")
        text = regex.sub(rf"{_ARGUMENT}(*SKIP)(*FAIL)|[|#<≤](?:'*+[|#<≤])*+", r"'\g<0>'", text)
        options.append(f"{name[2:].translate(_FROM_NAME)}{'<' if name[:2] == 'gt' else '#'}{text}")
    return f"{{{select['index']},choice,{'|'.join(options)}}}"


def read(value: str, doubles: bool) -> str:
    """The text of a pattern. Quoted braces, such as `'{'`, are protected."""

    def shown(found: regex.Match[str]) -> str:
        if found["index"]:
            return _as_select(found, doubles)
        return f'<q translate="no">{found[0]}</q>' if found["quoted"] else "'"

    return _READ.sub(shown, value) if doubles else regex.sub(_CHOICE, shown, value)


def written(text: str, doubles: bool) -> str:
    """The pattern of a text."""

    def raw(found: regex.Match[str]) -> str:
        if found["index"]:
            return _as_choice(found, doubles)
        return found["quoted"] or ("''" if doubles and found[0] == "'" else found[0])

    return _WRITE.sub(raw, text)


def check_braces(source: str, text: str) -> None:
    """Raises `InvalidTranslation` if `text` has a brace that starts no argument, and that `source` lacks."""
    if has_choice(source):
        is_safe = bool(keeps_arguments(source, text))
    else:
        own, theirs = (regex.sub(rf"{_PROTECTED}|{_ARGUMENT}", "", each) for each in (source, text))
        is_safe = not has_arguments(source) or all(theirs.count(each) <= own.count(each) for each in "{}")
    if not is_safe:
        raise InvalidTranslation("the translation has a brace that would break its format string")
