"""What the readers share: scanning bytes in compiled loops, and errors that name a line."""

import numpy as np

from latticemt.jit import exact
from latticemt.lattice.graph import NEWLINE, SPACE, Bytes
from latticemt_client.errors import LatticeError, quote

_PLUS, _MINUS, _POINT, _ZERO, _NINE = b"+-.09"
_POWERS = 10.0 ** np.arange(23)


class ParseError(LatticeError):
    """A problem at a byte offset of a lattice's data."""

    def __init__(self, offset: int, problem: str) -> None:
        super().__init__(problem)
        self.offset = offset

    def placed(self, data: bytes, what: str, first_line: int) -> LatticeError:
        start = data.rfind(b"\n", 0, self.offset) + 1
        place = f"line {first_line + data.count(NEWLINE, 0, self.offset)}"
        if column := self.offset - start:
            place += f", column {len(data[start : self.offset].decode(errors='replace')) + 1}"
        found = data[start + column :][:200].partition(b"\n")[0].decode(errors="replace")
        return LatticeError(f"{what}, {place}: {self} (found {quote(found)})")


@exact
def at(data: Bytes, i: int) -> int:
    """The byte at `i`. Past the end, every byte is a line feed."""
    return np.int64(data[np.uint64(i)]) if i < len(data) else NEWLINE  # type: ignore[return-value]


@exact
def skip_blanks(data: Bytes, i: int) -> int:
    """The next place on this line that is no white space."""
    while at(data, i) <= SPACE and at(data, i) != NEWLINE:
        i += 1
    return i


@exact
def skip_word(data: Bytes, i: int) -> int:
    while at(data, i) > SPACE:
        i += 1
    return i


@exact
def copy(data: Bytes, start: int, end: int, out: Bytes, written: int) -> int:
    for i in range(start, end):
        out[np.uint64(written + i - start)] = data[np.uint64(i)]
    return written + end - start


@exact
def decimal(data: Bytes, i: int) -> tuple[float, int]:
    """The number at `i`, or NaN if there is none, and where it ends."""
    sign = -1.0 if at(data, i) == _MINUS else 1.0
    i += at(data, i) == _MINUS or at(data, i) == _PLUS
    value, digits, decimals = 0.0, 0, -1
    while True:
        byte = at(data, i)
        if _ZERO <= byte <= _NINE:
            value = value * 10 + (byte - _ZERO)
            digits += 1
            decimals += decimals >= 0
        elif byte == _POINT and decimals < 0:
            decimals = 0
        else:
            break
        i += 1
    power = -max(decimals, 0)
    if byte | 32 == ord("e"):
        direction = -1 if at(data, i + 1) == _MINUS else 1
        i += 1 + (at(data, i + 1) == _MINUS or at(data, i + 1) == _PLUS)
        exponent, first = 0, i
        while _ZERO <= at(data, i) <= _NINE and i < first + 3:
            exponent = exponent * 10 + at(data, i) - _ZERO
            i += 1
        power += direction * exponent
        digits *= i > first
    if not digits:
        return np.nan, i
    return sign * (value / _POWERS[-power] if 0 <= -power < len(_POWERS) else value * 10.0**power), i


@exact
def number(data: Bytes, i: int) -> tuple[float, int]:
    """`decimal`, for a number that white space must follow."""
    value, i = decimal(data, i)
    return (np.nan if at(data, i) > SPACE else value), i


@exact
def whole(data: Bytes, start: int, end: int) -> int:
    """The number that these digits spell, or -1 if they are none, or more than 18."""
    value = 0
    for i in range(start, end):
        if not _ZERO <= at(data, i) <= _NINE:
            return -1
        value = value * 10 + at(data, i) - _ZERO
    return value if 0 < end - start <= 18 else -1
