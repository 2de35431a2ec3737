"""Approving drafts as they are, in the record beside their file."""

from collections.abc import Collection
from operator import ne
from pathlib import Path

from latticemt.formats import registry
from latticemt.formats.drafts import Line, Record, State
from latticemt.formats.paths import required_format
from latticemt.formats.strings.documents.blocks import approved
from latticemt_client.errors import quote
from latticemt_client.files import FileError, StrPath


def _approved(line: Line, keys: Collection[str]) -> Line:
    if line.state == State.REVIEWED and line.key in keys:
        return line._replace(source="")
    is_chosen = line.state in (State.DRAFT, State.MEMORY) and (not keys or line.key in keys)
    return line._replace(state=State.REVIEWED) if is_chosen else line


def approve(path: StrPath, keys: Collection[str] = ()) -> int:
    """Make the drafts of a translated file or folder a person's: all, or those with `keys`. Counts them.

    `train` then learns them, and `translate` never replaces them. A key that was a person's already is
    approved for its source as that is now, and so is a whole document.
    """
    if isinstance(keys, str):
        raise TypeError("keys is a list of keys")
    path, keys = Path(path), set(keys)
    files = registry.files_of(path) if path.is_dir() else {path: required_format(path)}
    if not path.exists():
        raise FileError(f"{path} does not exist; name the translated file")
    records = {each: Record.read(each) for each, format in files.items() if not format.is_bilingual}
    if files and not records:
        raise FileError(f"{path} marks its own drafts; approve them in its editor, or remove the marks")
    if unknown := keys - {line.key for record in records.values() for line in record.lines}:
        raise FileError(f"{path} has no draft called {quote(min(unknown))}; its .drafts file lists the keys")
    count = 0
    for file, record in records.items():
        lines = [_approved(each, keys) for each in record.lines]
        outline = record.outline if keys else approved(record.outline)
        if (new := Record(lines, outline)) != record:
            new.write(file)
            count += len({each.key for each in set(lines) - set(record.lines)})
            count += sum(map(ne, outline, record.outline, strict=True))
    return count
