"""What the HTTP front refuses, and how it bears load, slow senders and its own end. No model is loaded."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

from latticemt import train
from latticemt_client.errors import SettingsError
from latticemt_server.background import serving
from latticemt_server.http_front import limits
from latticemt_server.http_front.deepl import DEEPL
from latticemt_server.http_front.libretranslate import LIBRETRANSLATE
from latticemt_server.http_front.opuscat import OPUS_CAT
from support.servers import config, eventually, free_port, metric, troubled
from support.web import BEARER, READER, send

OPEN, OPENED = "Cannot open the branch right now.", "Kann den Branch gerade nicht öffnen."
ASK = {"text": [OPEN], "source_lang": "EN", "target_lang": "DE"}
GLOSSARY = {"name": "n", "source_lang": "en", "target_lang": "de", "entries": "a\tb"}


@pytest.fixture(scope="module")
def server(domain, tmp_path_factory):
    own = {"http_port": 0, "http_names": "mt.example, MT", "api_key": READER, "max_queue_items": 4}
    own |= {"glossary_folder": str(tmp_path_factory.mktemp("glossaries")), "max_batch": 50}
    with troubled(domains={"git": str(domain)}, **own) as made:
        yield made


def call(server, path="/v2/translate", verb="POST", headers=(), **options):
    options = options or {"json": ASK}
    return send(verb, f"http://{server.http_address}{path}", headers=BEARER | dict(headers), **options)


def connected(server, data=b""):
    host, _, port = server.http_address.rpartition(":")
    connection = socket.create_connection((host, int(port)), timeout=20)
    connection.sendall(data)
    return closing(connection)


def head(length, path="/v2/translate"):
    lines = [f"POST {path} HTTP/1.1", "host: localhost", f"authorization: Bearer {READER}"]
    return "\r\n".join([*lines, f"content-length: {length}", "", ""]).encode()


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        (
            {
                "host": "MT.example.:8080",
                "origin": "https://mt.example:8080",
                "sec-fetch-site": "same-origin",
            },
            200,
        ),
        ({"host": "[::1]:80", "origin": "http://[::1]"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example", "origin": "http://localhost.other.example"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:2"}, 403),
        ({"referer": "http://weblate.example/"}, 200),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_hosts_and_origins(server, headers, code):
    reply = call(server, headers=headers)
    assert (reply.status_code, OPENED in reply.content.decode()) == (code, code == 200)
    assert "access-control-allow-origin" not in reply.headers


def test_an_image_on_another_site_translates_nothing(server):
    browser = {"user-agent": "Mozilla/5.0"}
    asked = (("GET", browser), ("GET", browser | {"sec-fetch-site": "none"}), ("POST", browser), ("GET", {}))
    assert [call(server, verb=verb, headers=own).status_code for verb, own in asked] == [403, 200, 200, 200]


def test_only_a_key_shows_the_names_of_the_domains(server):
    replies = [call(server, "/d/x/languages", "GET", own) for own in ({}, {"authorization": ""})]
    assert [(each.status_code, "git" in each.text) for each in replies] == [(404, True), (404, False)]


def test_the_port_is_on_loopback_and_only_health_answers_to_any_name(server):
    assert server.http_address.startswith("127.0.0.1:")
    codes = {
        path: call(server, path, "GET", {"host": "x"}).status_code for path in ("/", "/languages", "/health")
    }
    assert codes == {"/": 403, "/languages": 403, "/health": 200}


@pytest.mark.parametrize(
    ("path", "code", "field"),
    [
        ("/v2/translate", 403, "message"),
        ("/v3/glossaries", 403, "message"),
        ("/translate", 403, "error"),
        ("/MtRestService/TranslateJson", 401, "Message"),
        ("/api/translate", 401, "error"),
        ("/d/none/api/file", 401, "error"),
        ("/v2/write/rephrase", 404, "message"),
        ("/languages/de", 404, "error"),
        ("/api/info", 405, "error"),
    ],
)
def test_errors_have_their_protocols_shape(server, path, code, field):
    reply = call(server, path, headers={"authorization": ""})
    assert (reply.status_code, list(reply.json())) == (code, [field])


@pytest.mark.parametrize(
    ("options", "code", "cause"),
    [
        ({"json": ASK | {"text": [1]}}, 400, "text must be a string"),
        ({"json": {"text": "a"}}, 400, "target_lang is missing"),
        ({"json": ASK | {"target_lang": "German"}}, 400, "no language"),
        ({"json": ASK | {"target_lang": "JA"}}, 400, "it translates en into de"),
        ({"json": ASK | {"glossary_id": "../x"}}, 404, "no such glossary"),
        ({"json": ASK | {"text": ["a", "<b>"], "tag_handling": "xml"}}, 400, "text 2: the element 'b'"),
        ({"json": ASK | {"text": ["a"] * 51}}, 413, "51 texts"),
        ({"json": ASK | {"text": ["a", "a " * 60_000]}}, 413, "text 2: "),
        ({"json": ASK | {"text": "\ud800"}}, 400, "no JSON"),
        ({"data": b'{"a":' * 5_000}, 400, "no JSON"),
        ({"data": b"text=caf%E9"}, 400, "not UTF-8"),
        ({"data": b"a=b&" * 3_000}, 400, "2,000 fields"),
        ({"data": b"a" * (limits.MAX_TEXT_BYTES + 1)}, 413, "1 MiB"),
        ({"data": iter([b"a" * limits.MAX_TEXT_BYTES, b"a"])}, 413, "1 MiB"),
        ({"data": b"--", "headers": {"content-type": "multipart/form-data"}}, 400, "multipart"),
    ],
)
def test_bad_requests(server, options, code, cause):
    reply = call(server, **options)
    assert reply.status_code == code and cause in reply.json()["message"]


NAMES = (
    "text q s source target source_lang target_lang tag_handling ignore_tags format alternatives name file"
)
NAMES += (
    " entries entries_format dictionaries input srcLangCode trgLangCode resource glossary_id document_key"
)
WORDS = [
    "en",
    "de",
    "auto",
    "xml",
    "html",
    "csv",
    "a\tb",
    "<a>b</a>",
    "",
    "und",
    "x-y",
    "\0",
    "de-Cyrl",
    "-1",
]
fields = st.recursive(
    st.sampled_from([*WORDS, None, True, 2, 1e30]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3)
    ),
    max_leaves=4,
)
ROUTES = [(min(each.methods), each.path) for own in (DEEPL, LIBRETRANSLATE, OPUS_CAT) for each in own.routes]
SOUND = ASK | GLOSSARY | {"q": OPEN, "s": "a", "source": "en", "target": "de", "dictionaries": [GLOSSARY]}


@settings(max_examples=250)
@given(st.sampled_from(ROUTES), st.dictionaries(st.sampled_from(NAMES.split()), fields, max_size=4))
def test_no_fields_give_status_500(server, route, changes):
    body = SOUND | {"srcLangCode": "en", "trgLangCode": "de"} | changes
    assert call(server, route[1], route[0], json=body).status_code < 500


def test_callers_wait_for_a_full_queue(server):
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda _: call(server, json=ASK | {"text": [OPEN] * 20}), range(8)))
    assert {each["text"] for reply in replies for each in reply.json()["translations"]} == {OPENED}


def test_a_caller_that_leaves_frees_its_worker(server):
    lattice = {"sources": [0, 0], "targets": [1, 1], "words": ["a", "b"], "finals": [1]}
    body = json.dumps({"items": [{"source": "endless", "lattice": lattice}]}).encode()
    with connected(server, head(len(body), "/api/translate") + body):
        eventually(lambda: metric(server, "running_items"))
    eventually(lambda: metric(server, "requests_total", method="Translate", code="CANCELLED"))
    assert metric(server, "running_items") == 0


def test_slow_senders_hold_nothing_up_and_are_dropped(server, monkeypatch):
    monkeypatch.setattr(limits, "HEAD_SECONDS", 1.0)
    monkeypatch.setattr(limits, "BODY_SECONDS", 1.0)
    with (
        connected(server) as silent,
        connected(server, b"GET /") as begun,
        connected(server, head(9)) as short,
    ):
        assert call(server).ok
        assert short.recv(100).startswith(b"HTTP/1.1 408") and silent.recv(1) == begun.recv(1) == b""


def test_idle_connections_make_room(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 5)
    with ExitStack() as stack:
        idle = [stack.enter_context(connected(server)) for _ in range(10)]
        started = time.monotonic()
        assert (
            call(server).ok
            and idle[0].recv(1) == b""
            and time.monotonic() - started < limits.HEAD_SECONDS / 2
        )


def test_the_limits_on_stored_glossaries_and_documents(server, monkeypatch):
    monkeypatch.setattr(
        limits, "MAX_GLOSSARIES", len(call(server, "/v3/glossaries", "GET").json()["glossaries"]) + 1
    )
    assert [call(server, "/v2/glossaries", json=GLOSSARY).status_code for _ in range(2)] == [201, 400]
    monkeypatch.setattr(limits, "MAX_DOCUMENTS", 1)
    monkeypatch.setattr(limits, "DOCUMENT_SECONDS", 1.0)

    def upload(data=OPEN):
        return call(server, "/v2/document", data=ASK, files={"file": ("a.txt", data)}).status_code

    assert [upload(), upload(), upload("a" * (limits.MAX_DOCUMENT_BYTES + 1))] == [200, 429, 413]
    eventually(lambda: upload() == 200)


def test_tls_a_restart_and_weblates_check_of_another_pair(pem, tmp_path):
    train(tmp_path / "cs", "en", "cs")
    own = {"tls_cert": pem("server.crt"), "tls_key": pem("server.key"), "tls_client_ca": pem("ca.crt")}
    own |= {"http_port": 0, "glossary_folder": str(tmp_path / "new/folder")}
    tls = {"verify": pem("ca.crt"), "cert": (pem("client.crt"), pem("client.key"))}
    with serving(config(domains={"cs": str(tmp_path / "cs")}, **own)) as server:
        url = f"https://{server.http_address}"
        with pytest.raises(requests.ConnectionError):
            send("GET", f"{url}/health", verify=pem("ca.crt"))
        made = send("POST", f"{url}/v2/glossaries", json=GLOSSARY, **tls).json()
        asked = [
            send("POST", f"{url}/v2/translate", json=ASK | {"text": each}, **tls) for each in ("test", OPEN)
        ]
        assert [each.status_code for each in asked] == [200, 400]
    with serving(config(**own)) as server:
        assert send("GET", f"https://{server.http_address}/v2/glossaries", **tls).json() == {
            "glossaries": [made]
        }


def test_a_running_call_ends_before_the_server_does(domain):
    with troubled(domains={"git": str(domain)}, http_port=0) as server, ThreadPoolExecutor(1) as threads:
        texts = [f"Cannot open the {number} branches right now." for number in range(100)]
        reply = threads.submit(call, server, json=ASK | {"text": texts})
        eventually(lambda: metric(server, "running_items"))
        server._http._serving.get_loop().call_soon_threadsafe(server.stop)
        assert len(reply.result().json()["translations"]) == len(texts)


def test_settings_that_cannot_work():
    for own, cause in (
        ({"http_port": (port := free_port()), "port": port}, "given twice; choose another --http-port"),
        ({"http_port": 0, "webhook_secret": ""}, "base64"),
    ):
        with pytest.raises(SettingsError, match=cause), serving(config(**own)):
            pass
