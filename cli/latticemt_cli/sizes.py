"""Telling a small input before it is read."""

import fcntl
import os
import select
import stat
import sys
import termios
from contextlib import suppress

_SMALL_BYTES = 1024


def is_small(source: str | None) -> bool:
    """Whether a file, or standard input for None, is known to hold only a few sentences. This never waits."""
    with suppress(OSError, ValueError):
        found = os.stat(source or sys.stdin.fileno())
        if stat.S_ISREG(found.st_mode):
            return found.st_size <= _SMALL_BYTES
        if not source and stat.S_ISFIFO(found.st_mode):
            (writer_gone := select.poll()).register(sys.stdin, select.POLLHUP)
            if writer_gone.poll(0):
                unread = fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4))
                return int.from_bytes(unread, sys.byteorder) <= _SMALL_BYTES
    return False
