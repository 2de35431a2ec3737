"""Each kind of input through each interface, against gRPC on the same work. All ask for the text alone."""

import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from statistics import median

import polib
import requests

from benchmarks.common import LANGUAGES, ROUNDS, fresh_server, lines, report, timed
from benchmarks.domains import domain_flag
from latticemt import Translator
from latticemt_client import Client
from support import T5
from support.servers import LATTICEMT, Served

_CATALOGUE = "a catalogue"


def _inputs() -> dict[str, list[str]]:
    software = lines("software/tune")
    return {
        "labels": [" ".join(each.split()[:3]).rstrip(",:") for each in software[:300]],
        "paragraphs": [" ".join(each) for each in batched(lines("general/test")[:60], 5, strict=True)],
        _CATALOGUE: list(dict.fromkeys(software[300:450])),
    }


def _command(source: Path, *flags: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        command = [*LATTICEMT, "translate", "--source", source, "--out", Path(folder, "de" + source.suffix)]
        subprocess.run([*command, *map(str, flags)], capture_output=True, check=True)


def _in_library(translator: Translator, source: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        translator.translate_catalogues(source, Path(folder, "de.po"))


def _ways(
    server: Served, client: Client, translator: Translator, folder: str, source: Path, texts: Sequence[str]
) -> dict[str, Callable[[], object]]:
    """A catalogue has no call of its own in gRPC, which gets its messages."""
    name, address = "software" if folder else "", f"http://{server.http_address}/api"
    local = (
        "--model",
        T5,
        "--dtype",
        "int8",
        "--device",
        "cpu",
        *LANGUAGES,
        *(["--domain", folder] * bool(folder)),
    )

    def over_http() -> None:
        if source.suffix == ".po":
            files, fields = {"file": (source.name, source.read_bytes())}, {"domain": name}
            requests.post(f"{address}/file", fields, files=files).raise_for_status()
        else:
            body = {
                "options": {"text_only": True, "domain": name},
                "items": [{"source": each} for each in texts],
            }
            requests.post(f"{address}/translate", json=body).raise_for_status()

    return {
        "gRPC": lambda: [
            each.checked() for each in client.translate_many(texts, domain=name, text_only=True)
        ],
        "HTTP": over_http,
        "library": partial(_in_library, translator, source)
        if source.suffix == ".po"
        else lambda: list(translator.translate_many(texts, text_only=True)),
        "command": partial(_command, source, *local),
    }


def _written(path: Path, texts: Sequence[str]) -> Path:
    if path.suffix == ".po":
        catalogue = polib.POFile()
        catalogue.metadata = {"Language": "de", "Content-Type": "text/plain; charset=UTF-8"}
        catalogue.extend(polib.POEntry(msgid=each) for each in texts)
        catalogue.save(str(path))
    else:
        path.write_text("".join(each + "\n" for each in texts))
    return path


def interfaces(with_domain: bool) -> None:
    """The command starts its own server each time."""
    flag = domain_flag("software")
    folder = flag.rpartition("=")[2] if with_domain else ""
    translator = Translator(T5, "en", "de", domain=folder or None, dtype="int8", device="cpu")
    list(translator.translate_many(lines("software/dev")[:30]))
    with (
        fresh_server(T5, "int8", *[flag] * with_domain, "--http-port", 0) as (server, client),
        tempfile.TemporaryDirectory() as scratch,
    ):
        for kind, texts in _inputs().items():
            source = _written(Path(scratch, "en.po" if kind == _CATALOGUE else "en.txt"), texts)
            ways = _ways(server, client, translator, folder, source, texts)
            rounds = [[timed(each)[0] for each in ways.values()] for _ in range(ROUNDS)]
            seconds = dict(zip(ways, map(median, zip(*rounds, strict=True)), strict=True))
            report(f"{kind}, {len(texts)} items, seconds", **seconds)


CASES = {"domain": partial(interfaces, True), "alone": partial(interfaces, False)}
