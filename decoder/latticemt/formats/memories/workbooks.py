"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from latticemt_client.files import FileError, open_bytes

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ZIP, _COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MOST_RATIO, _ANY_RATIO_BYTES = 200, 16 << 20


def is_workbook(path: Path) -> bool:
    """Whether it starts as a workbook does. So do archives and other office documents."""
    with open_bytes(path) as file:
        return file.read(4) in (_ZIP, _COMPOUND)


def _check_size(data: bytes, path: Path) -> None:
    parts = zipfile.ZipFile(io.BytesIO(data)).infolist() if data.startswith(_ZIP) else []
    if sum(part.file_size for part in parts) > max(_ANY_RATIO_BYTES, _MOST_RATIO * len(data)):
        raise FileError(f"{path} unpacks to over {_MOST_RATIO} times its size, the limit; save it as CSV")


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _rows(sheet: Any) -> Iterator[tuple[list[str], str]]:
    for number, row in enumerate(sheet.to_python(), (sheet.start or (0, 0))[0] + 1):
        yield list(map(_text, row)), f"{number} of the sheet {sheet.name!r}"


def sheets(path: Path) -> Iterator[Iterator[tuple[list[str], str]]]:
    """Each visible sheet's rows, with their places. A formula gives its stored value."""
    import python_calamine as calamine

    with open_bytes(path) as file:
        data = file.read()
    try:
        _check_size(data, path)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in book.sheets_metadata:
            if (each.typ, each.visible) == (
                calamine.SheetTypeEnum.WorkSheet,
                calamine.SheetVisibleEnum.Visible,
            ):
                yield _rows(book.get_sheet_by_name(each.name, load_merged_cells=False))
    except (calamine.CalamineError, zipfile.BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise FileError(
            f"{path} cannot be read as a workbook ({str(error)[:100]}); "
            "save the table as .xlsx, .ods or CSV with no password, or unpack an archive"
        ) from None
