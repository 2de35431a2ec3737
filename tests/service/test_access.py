"""TLS, API keys, and what the log may hold."""

import json
import os
import subprocess

import grpc
import pytest

import latticemt_client as lc
from latticemt import SettingsError
from latticemt_client.requests import translate_request
from latticemt_client.v1.translator_pb2_grpc import TranslatorStub
from latticemt_client.wire import stays_on_this_machine
from latticemt_server.access import ApiKeys
from latticemt_server.background import serving
from support.graphs import moses
from support.servers import LATTICEMT, answer, config, eventually, item, serve


def translate(address, **settings):
    with lc.Client(address, retry_seconds=0, **settings) as client:
        return client.translate(*item(1)).text


def test_tls(pem):
    with serving(config(tls_cert=pem("server.crt"), tls_key=pem("server.key"))) as server:
        assert translate(server.address, tls_ca=pem("ca.crt")) == answer(1)
        for wrong in ({}, {"tls": True}, {"tls_ca": pem("stranger.crt")}):
            with pytest.raises(lc.UnavailableError, match="TLS"):
                translate(server.address, **wrong)


def test_mutual_tls_and_a_key_from_the_command_line(pem, tmp_path):
    (tmp_path / "graph").write_bytes(item(1)[1])
    tls = ("--tls-cert", pem("server.crt"), "--tls-key", pem("server.key"), "--tls-client-ca", pem("ca.crt"))
    with serve(tmp_path, "--model", "none", *tls, "--api-key", "k1") as server:
        for wrong in ({}, {"tls_cert": pem("stranger.crt"), "tls_key": pem("stranger.key")}):
            with pytest.raises(lc.UnavailableError):
                translate(server.address, tls_ca=pem("ca.crt"), api_key="k1", **wrong)
        flags = ["--server", server.address, "--tls-ca", pem("ca.crt")]
        flags += ["--tls-cert", pem("client.crt"), "--tls-key", pem("client.key")]
        command = [*LATTICEMT, "translate", "--lattices", tmp_path / "graph", *flags]
        options = {"input": "x\n", "capture_output": True, "text": True}
        assert (
            subprocess.run(command, env=os.environ | {"LATTICEMT_API_KEY": "k1"}, **options).stdout == "w1\n"
        )
        refused = subprocess.run(command, **options)
        assert (refused.returncode, "API key is missing" in refused.stderr) == (2, True)
        assert subprocess.run([*LATTICEMT, "health", *flags], **options).stdout == "SERVING\n"


def test_keys_and_the_log(tmp_path):
    (tmp_path / "keys").write_bytes(b"\xef\xbb\xbfsecret-one\r\n\r\n# retired\r\n secret-two \r\n")
    flags = ("--model", "none", "--workers", 1, "--api-key-file", tmp_path / "keys", "--log-level", "debug")
    with serve(tmp_path, *flags) as server:
        assert [translate(server.address, api_key=key) for key in ("secret-one", "secret-two")] == [
            answer(1)
        ] * 2
        for key in (None, "secret-on", "retired"):
            with lc.Client(server.address, api_key=key) as client:
                for call in (client.info, lambda: list(client.translate_many(["a"]))):
                    with pytest.raises(lc.AuthenticationError):
                        call()
        with lc.Client(server.address, api_key="secret-one") as client:
            client.translate_batch([("secret source", moses("secret")), ("secret", b"0 hyp=secret")])
            for options in ({"model": "secret"}, {"preset": "secret"}):
                with pytest.raises(lc.InvalidRequestError):
                    client.translate("secret", **options)
            key, stub = ("authorization", "Bearer secret-one"), TranslatorStub(client.channel)
            with pytest.raises(grpc.RpcError):
                client.channel.unary_unary("/latticemt.v1.Translator/Translate")(
                    b"\xffsecret", metadata=[key]
                )
            for name in ('secret" text', "job-17"):
                _, call = stub.Translate.with_call(
                    translate_request([item(1)], {}), metadata=[key, ("x-request-id", name)]
                )
            assert dict(call.trailing_metadata())["x-request-id"] == "job-17"
        (named,) = eventually(
            lambda: [each for each in server.events("call") if each["request_id"] == "job-17"]
        )
    assert (named["method"], named["code"], named["items"], named["model"]) == ("Translate", "OK", 1, "none")
    assert "secret" not in server.log.read_text()
    assert all("time" in json.loads(line) for line in server.log.read_text().splitlines())


@pytest.mark.parametrize(
    ("keys", "admitted", "teaching"),
    [
        ({}, ["", "a", "t"], ["", "a", "t"]),
        ({"api_key": "a"}, ["a"], ["a"]),
        ({"learn_key": "t"}, ["", "a", "t"], ["t"]),
        ({"api_key": "a", "learn_key": "t"}, ["a", "t"], ["t"]),
    ],
)
def test_which_keys_teach(keys, admitted, teaching):
    own = ApiKeys(config(**keys))
    assert [list(filter(each, ["", "a", "t"])) for each in (own.accepts, own.may_teach)] == [
        admitted,
        teaching,
    ]


@pytest.mark.parametrize("variable", ["LATTICEMT_API_KEY", "LATTICEMT_LEARN_KEY"])
def test_an_empty_key_never_opens_the_server(variable):
    command = [*LATTICEMT, "serve", "--model", "none", "--port", "0"]
    done = subprocess.run(
        command, env=os.environ | {variable: ""}, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, "a key is one or more" in done.stderr) == (2, True)


def test_a_key_that_is_not_the_certificates(pem):
    with (
        pytest.raises(SettingsError, match="is not the key of"),
        serving(config(tls_cert=pem("server.crt"), tls_key=pem("client.key"))),
    ):
        pytest.fail("it started")


def test_a_key_travels_in_clear_only_on_this_machine():
    addresses = [
        "localhost:1",
        "127.0.0.1:1",
        "[::1]:1",
        "unix:/s",
        "mt.example:1",
        "192.0.2.1:1",
        "localhost.example:1",
    ]
    assert list(map(stays_on_this_machine, addresses)) == [True] * 4 + [False] * 3
