"""Servers that are killed while they learn."""

import itertools
import random
import subprocess
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

from latticemt_client import Client, UnavailableError
from support.servers import LATTICEMT, eventually, free_port, listens, running

_CALLERS = 4


def numbered_pair(name):
    """A pair whose translation cannot be put together from those of others."""
    return f"Open the file {name} now.", f"Die Datei {zlib.crc32(name.encode())} jetzt öffnen."


def learn_until_killed(folder, life):
    """The pairs that one server acknowledged, and how many calls its SIGKILL cut off."""
    port, rng, acknowledged, going = free_port(), random.Random(life), [], threading.Event()
    flags = "--model", "none", "--workers", 1, "--domain", f"live={folder}", "--learn", "live", "--port", port

    def teach(caller):
        with Client(f"127.0.0.1:{port}", retry_seconds=0) as client:
            for call in itertools.count():
                pairs = [numbered_pair(f"{life}-{caller}-{call}-{n}") for n in range(1 + caller * (call % 3))]
                try:
                    assert client.learn(pairs, domain="live").learnt == len(pairs)
                except UnavailableError:
                    return call > 0
                acknowledged.extend(pairs)
                if call == 1:
                    going.set()

    with (
        ThreadPoolExecutor(_CALLERS) as threads,
        running([*LATTICEMT, "serve", *flags], stderr=subprocess.DEVNULL) as server,
    ):
        eventually(lambda: listens(port) or server.poll() is not None, 120)
        callers = [threads.submit(teach, caller) for caller in range(_CALLERS)]
        assert going.wait(60), [each.result() for each in callers]
        time.sleep(rng.uniform(0, 0.05))
    return acknowledged, sum(each.result() for each in callers)
