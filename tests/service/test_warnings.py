"""A real warning, from a worker to every interface. The glossary forces a number out of the translation."""

import asyncio
import html
import json
import subprocess

import polib
import pytest

from latticemt import Term, train
from latticemt_client import AsyncClient, Client, Result
from latticemt_client.messages import from_message, result_message
from support import memory
from support.servers import LATTICEMT, eventually, fetch, output_of, serve

LOSSY, SOUND = "Open the file 4711", memory.PAIRS[0][0]
OPTIONS = {"domain": "git", "glossary": [Term("file 4711", "Akte", "exact")]}


@pytest.fixture(scope="module")
def server(tmp_path_factory, domain):
    flags = "--model", "none", "--workers", 1, "--domain", f"git={domain}"
    with serve(tmp_path_factory.mktemp("server"), *flags) as server:
        page = fetch(f"http://127.0.0.1:{server.metrics_port}/metrics")
        assert 'latticemt_sentences_with_warnings_total{model="none"} 0.0' in page
        yield server


@pytest.fixture(scope="module")
def warning(server):
    with Client(server.address) as client:
        (warning,) = client.translate(LOSSY, **OPTIONS).warnings
    assert "4711" in warning
    return warning


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "terms.csv").write_text("en,de,kind\nfile 4711,Akte,exact\n")
    (tmp_path / "en").write_text(f"{SOUND}\n{LOSSY}\n")
    return tmp_path


def run(folder, *arguments):
    done = subprocess.run([*LATTICEMT, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def translate(folder, server, *flags):
    return run(
        folder, "translate", "--server", server.address, "--domain=git", "--glossary=terms.csv", *flags
    )


def test_a_message_gives_back_a_plain_list():
    result = from_message(result_message(Result(warnings=["a", "b"])))
    assert (type(result.warnings), result.warnings) == (list, ["a", "b"])


def test_both_clients(server, warning):
    async def with_asyncio():
        async with AsyncClient(server.address) as client:
            streamed = [each async for each in client.translate_many([SOUND, LOSSY], **OPTIONS)]
            return await client.translate_batch([SOUND, LOSSY], **OPTIONS) + streamed

    with Client(server.address) as client:
        results = client.translate_batch([SOUND, LOSSY], **OPTIONS)
        results += client.translate_many([SOUND, LOSSY], **OPTIONS)
    assert [each.warnings for each in results + asyncio.run(with_asyncio())] == [[], [warning]] * 4


def test_the_server_counts_items_and_logs_no_text(server, warning):
    counted, calls = server.metric("sentences_with_warnings_total"), len(server.events("call"))
    with Client(server.address) as client:
        results = client.translate_batch([SOUND, LOSSY, "a" * 200_000, LOSSY], **OPTIONS)
    assert results[2].error and server.metric("sentences_with_warnings_total") == counted + 2
    eventually(lambda: len(server.events("call")) > calls)
    assert not any(each in server.log.read_text() for each in (warning, "'4711'", LOSSY, "Akte"))


def test_lines(server, warning, folder):
    done = translate(folder, server, "--source=en", "--output-format=jsonl")
    assert [json.loads(line)["warnings"] for line in done.stdout.splitlines()] == [[], [warning]]
    assert done.stderr == f"latticemt: en, line 2: warning: {warning}\n"


def test_a_catalogue(server, warning, folder):
    (folder / "app.pot").write_text("".join(f'msgid "{each}"\nmsgstr ""\n\n' for each in (SOUND, LOSSY)))
    done = translate(folder, server, "--source=app.pot", "--out=de.po", "--target-lang=de")
    assert "1 by machine, 0 failed, 0 translated already; 1 with warnings\n" in done.stdout
    entries = polib.pofile(output_of("msgcat", folder / "de.po"))
    found = [(f"latticemt: {warning}" in each.tcomment.splitlines(), each.fuzzy) for each in entries]
    assert found == [(False, False), (True, True)]


def test_lattice_best_and_evaluate_with_the_domains_own_glossary(warning, folder):
    train(folder / "git", "en", "de", parallel=[memory.write(folder)], glossary=folder / "terms.csv")
    done = run(folder, "lattice", "best", "--domain=git", "--source=en")
    assert done.stderr == f"latticemt: sentence 2: warning: {warning}\n"
    (folder / "de").write_text(f"{memory.PAIRS[0][1]}\nDie Akte 4711 öffnen\n")
    flags = "--source=en", "--reference=de", "--json=out", "--report=page.html"
    run(folder, "evaluate", "--domain=git", "--model=none", "--workers=1", *flags)
    cell = json.loads((folder / "out").read_text())["rows"][0]["cells"]["lattice_best"]
    assert (cell["with_warnings"], cell["warnings"]) == (1, {"2": [warning]})
    assert cell["slips"]["lines"] == {"2": ["numbers"]}
    assert f"<dt>Warning</dt><dd>{warning}</dd>" in html.unescape((folder / "page.html").read_text())
