"""Parsing XML. Nothing outside the file is ever loaded, and entities are refused."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lxml import etree

from latticemt_client.files import FileError, open_bytes

type Element = Any
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_OPTIONS = {
    "resolve_entities": False,
    "load_dtd": False,
    "no_network": True,
    "remove_comments": True,
    "remove_pis": True,
}


def name_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].lower()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        cause = error.msg[:100].replace("\n", "")
        raise FileError(
            f"{path}, line {error.lineno or 1}: the XML cannot be read ({cause}); mend it, or export it again"
        ) from None


def _refuse_entities(element: Element, path: Path, is_first: bool) -> None:
    declared = element.getroottree().docinfo.internalDTD if is_first else None
    if (declared is not None and declared.entities()) or next(element.iter(etree.Entity), None) is not None:
        raise FileError(f"{path} uses XML entities, which are not expanded; export it without them")


def parse(data: bytes, path: Path) -> Element:
    with _explained(path):
        root = etree.fromstring(data, etree.XMLParser(**_OPTIONS))
    _refuse_entities(root, path, True)
    return root


def stream(
    path: Path, names: Sequence[str], is_needed: Callable[[Element], bool] = lambda parent: False
) -> Iterator[Element]:
    """The elements called `names`. Each is dropped once read, unless its parent `is_needed` whole."""
    with open_bytes(path) as file:
        yield from stream_from(file, path, names, is_needed)


def stream_from(
    file: object, path: Path, names: Sequence[str], is_needed: Callable[[Element], bool]
) -> Iterator[Element]:
    """As `stream`, from anything that has `read`."""
    with _explained(path):
        events = etree.iterparse(file, tag=[f"{{*}}{name}" for name in names], **_OPTIONS)
        for number, (_, element) in enumerate(events):
            _refuse_entities(element, path, not number)
            yield element
            element.clear()
            while element.getprevious() is not None and not is_needed(element.getparent()):
                del element.getparent()[0]
