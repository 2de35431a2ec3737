"""The call `Learn`, on two replicas that share a domain's folder."""

import asyncio
import os
import resource
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import grpc
import pytest

import latticemt_client as lc
from latticemt.domains.corrections.learner import FOLD_AT
from latticemt.domains.corrections.log import LOG
from latticemt.domains.manifest import read_manifest
from latticemt_client.v1 import translator_pb2 as pb
from latticemt_client.v1.translator_pb2_grpc import TranslatorStub
from latticemt_client.wire import MAX_LEARN_BYTES, MAX_LEARN_PAIRS
from latticemt_server.background import serving
from support import memory
from support.kills import learn_until_killed, numbered_pair
from support.servers import LATTICEMT, config, eventually, serve

KEYS = "--api-key", "reader-key", "--learn-key", "teacher-key"
TEACHER = [("authorization", "Bearer teacher-key")]


@pytest.fixture(scope="module")
def both(domain, tmp_path_factory):
    """Two servers, of which the first has two workers, and a client of each that may teach."""
    place = tmp_path_factory.mktemp("replicas")
    folder = shutil.copytree(domain, place / "live")
    flags = "--model", "none", *KEYS, "--domain", folder, "--learn", "live"
    with ExitStack() as stack:
        first = stack.enter_context(serve(place, *flags, "--workers", 2, "--domain", f"fixed={folder}"))
        servers = first, stack.enter_context(serve(place, *flags, "--workers", 1))
        clients = [stack.enter_context(lc.Client(each.address, api_key="teacher-key")) for each in servers]
        yield SimpleNamespace(folder=folder, servers=servers, clients=clients)
    for server in servers:
        assert not any(word in server.log.read_text() for word in ("Datei", "the file", "-key", "fault"))


def texts(both, source):
    """What all workers make of `source`: a batch is spread over them."""
    results = (
        each for client in both.clients for each in client.translate_batch([source] * 4, domain="live")
    )
    return {each.checked().text for each in results}


def test_every_worker_of_each_replica_uses_a_correction_at_once(both):
    source, stored = memory.PAIRS[0]
    assert texts(both, source) == {stored}
    for turn in range(10):
        target = f"Die Datei {'sehr ' * turn}ungern."
        done = both.clients[turn % 2].learn([(source, target)], domain="live")
        assert (done.learnt, done.refused) == (1, [])
        assert texts(both, source) == {target}
        assert both.clients[0].translate(source, domain="live").domain_version == done.domain_version
    assert both.clients[0].translate(source, domain="fixed").text == stored


def test_a_close_match_and_an_open_stream_use_it_too(both):
    learnt = threading.Event()

    def items():
        yield "Purge the old cache right now."
        learnt.wait(30)
        yield "Purge the old cache right now!"

    stream = both.clients[1].translate_many(items(), domain="live")
    assert "Zwischenspeicher" not in next(stream).text
    pair = "Purge the old cache right now.", "Den alten Zwischenspeicher jetzt leeren."
    both.clients[0].learn([pair], domain="live")
    learnt.set()
    (result,) = stream
    assert "Zwischenspeicher" in result.text and result.closest == lc.StoredPair(*pair)
    assert 0 < result.confidence < 1


def test_each_pair_is_refused_alone_and_contexts_and_forms_travel(both):
    pairs = [
        ("Lost \ud800", "Verloren"),
        ("Save %s", "Speichern"),
        ("View", "Ansicht", "noun"),
        ("Too long", "x" * MAX_LEARN_BYTES),
        ("View", "Ansehen", "verb"),
        ("Nothing", " "),
        ("Die Datei wurde nicht gefunden.", "The file was not found."),
        lc.Correction("%d notes", "%d Notiz", form=0),
        lc.Correction("%d notes", "%d Notizen", form=1),
    ]

    async def teach():
        async with lc.AsyncClient(both.servers[0].address, api_key="teacher-key") as client:
            return await client.learn(iter(pairs), domain="live")

    done = asyncio.run(teach())
    causes = {0: "Unicode", 1: "placeholders", 3: "larger than", 5: "empty", 6: "swapped"}
    assert done.learnt == 4 and [each.position for each in done.refused] == list(causes)
    assert all(causes[position] in cause for position, cause in done.refused)
    items = [lc.Item("View", context=each) for each in ("noun", "verb")]
    items += [lc.Item("%d notes", form=form) for form in (0, 1)]
    found = [each.text for each in both.clients[1].translate_batch(items, domain="live")]
    assert found == ["Ansicht", "Ansehen", "%d Notiz", "%d Notizen"]
    with pytest.raises(TypeError, match="a pair is a tuple"):
        both.clients[0].learn(("Save", "Speichern"), domain="live")


def test_a_retry_does_not_undo_a_newer_correction(both):
    """The first answer is lost, someone corrects the same source, and the retry meets the other replica."""
    source, attempts = "Rename the file.", []
    stubs = [TranslatorStub(each.channel) for each in both.clients]

    def proxy(request, context):
        attempts.append(request)
        response = stubs[len(attempts) - 1].Learn(request, metadata=TEACHER)
        if len(attempts) == 1:
            both.clients[0].learn([(source, "Die Datei umbenennen.")], domain="live")
            context.abort(grpc.StatusCode.UNAVAILABLE, "the answer is lost")
        return response

    learn = grpc.unary_unary_rpc_method_handler(
        proxy, pb.LearnRequest.FromString, pb.LearnResponse.SerializeToString
    )
    handler = grpc.method_handlers_generic_handler("latticemt.v1.Translator", {"Learn": learn})
    with ThreadPoolExecutor(1) as thread:
        server = grpc.server(thread, [handler])
        with lc.Client(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}") as client:
            server.start()
            assert client.learn([(source, "Die Datei neu taufen.")], domain="live").learnt == 1
        server.stop(None).wait()
    assert len(attempts) == 2 and texts(both, source) == {"Die Datei umbenennen."}


def test_who_may_teach_what(both):
    (client, _), pair, before = both.clients, numbered_pair("a"), (both.folder / LOG).read_bytes()
    with lc.Client(both.servers[0].address, api_key="reader-key") as reader:
        assert reader.translate(pair[0], domain="live").text != pair[1]
        for call in (reader.learn, reader.forget):
            with pytest.raises(lc.AuthenticationError, match="needs a learn key"):
                call([pair], domain="live")
    for domain, error, message in (
        ("fixed", lc.DomainWriteError, "start it with --learn fixed"),
        (str(both.folder), lc.UnknownModelError, "use one of: live, fixed"),
        ("", lc.InvalidRequestError, "names no domain"),
    ):
        with pytest.raises(error, match=message):
            client.learn([pair], domain=domain)
    for fields, message in (
        ({"pairs": [pb.Correction()] * (MAX_LEARN_PAIRS + 1)}, "limit is 10,000"),
        ({"pairs": [pb.Correction(draft="x" * (MAX_LEARN_BYTES + 1))]}, "16 MiB"),
        ({"idempotency_key": "a\nb"}, "idempotency key"),
    ):
        with pytest.raises(lc.InvalidRequestError, match=message):
            learn = TranslatorStub(client.channel).Learn
            client.call(learn, pb.LearnRequest(domain="live", **fields), None)
    assert (both.folder / LOG).read_bytes() == before
    assert [(each.name, each.learns) for each in client.info().domains] == [("live", True), ("fixed", False)]


def test_metrics_tell_how_much_of_a_draft_was_changed(both):
    server, client = both.servers[1], both.clients[1]

    def counted(*pairs):
        names = "corrections_total", "draft_change_ratio_count", "draft_change_ratio_sum"
        before = list(map(server.metric, names))
        client.learn(pairs, domain="live")
        return [round(server.metric(name) - old, 2) for name, old in zip(names, before, strict=True)]

    assert counted(numbered_pair("b")) == [1, 0, 0]
    assert counted((*numbered_pair("c"), "", "qqq"), ("Save %s", "Speichern", "", "qqq")) == [2, 1, 1]
    source = memory.HELD_OUT[0][0]
    assert counted((source, client.translate(source, domain="live").text)) == [1, 1, 0]


def test_a_command_and_both_servers_write_at_once(both, tmp_path):
    pairs = [numbered_pair(f"command-{number}") for number in range(50)]
    command = [*LATTICEMT, "learn", "--domain", both.folder, "--parallel", *memory.write(tmp_path, pairs)]
    with subprocess.Popen(command) as process, ThreadPoolExecutor() as threads:

        def teach(replica):
            for number in range(200):
                pairs.append(pair := numbered_pair(f"replica-{replica}-{number}"))
                both.clients[replica].learn([pair], domain="live")
                if process.poll() is not None:
                    break
                time.sleep(0.15)

        list(threads.map(teach, (0, 1)))
    sources, targets = zip(*pairs, strict=True)
    assert process.returncode == 0
    for client in both.clients:
        assert tuple(each.text for each in client.translate_many(sources, domain="live")) == targets


def test_a_torn_record_is_dropped_and_reported(both):
    with (both.folder / LOG).open("ab") as file:
        file.write(b'00000000 [999,"Open the file')
    source, target = numbered_pair("d")
    both.clients[0].learn([(source, target)], domain="live")
    assert texts(both, source) == {target}
    assert any("torn" in each["reason"] for each in both.servers[0].events("domain warning"))


def test_a_large_batch_is_folded_while_translation_and_learning_go_on(both):
    pairs = [numbered_pair(f"bulk-{number}") for number in range(FOLD_AT + 100)]
    pairs[-2] = ("", "")
    done = both.clients[0].learn(pairs, domain="live")
    assert (done.learnt, [each.position for each in done.refused]) == (len(pairs) - 1, [len(pairs) - 2])
    assert texts(both, pairs[-1][0]) == {pairs[-1][1]}

    def is_folded():
        pairs.append(pair := numbered_pair(f"meanwhile-{len(pairs)}"))
        both.clients[len(pairs) % 2].learn([pair], domain="live")
        assert texts(both, pair[0]) == {pair[1]}
        time.sleep(0.5)
        manifest = read_manifest(both.folder)
        versions = {each.translate(pair[0], domain="live").domain_version for each in both.clients}
        return manifest.folded and all(each.startswith(manifest.version) for each in versions)

    eventually(is_folded, 300)
    assert sum(each.metric("domain_folds_total") for each in both.servers) == 1
    for source, target in (pairs[0], *pairs[-3:]):
        assert not source or texts(both, source) == {target}


def test_a_full_disk_fails_the_call_and_loses_nothing(both):
    (old, new), client = map(numbered_pair, "ef"), both.clients[1]
    client.learn([old], domain="live")
    pid, size = both.servers[1].process.pid, (both.folder / LOG).stat().st_size
    limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size + 20, limits[1]))
    try:
        with pytest.raises(lc.DomainWriteError, match="free some space"):
            client.learn([new], domain="live")
    finally:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
    assert texts(both, old[0]) == {old[1]} and new[1] not in texts(both, new[0])
    client.learn([new], domain="live")
    assert texts(both, new[0]) == {new[1]}


def test_forgetting_reaches_every_worker_and_file(both):
    secret, stored = ("Call the notary Quimby.", "Den Notar Quimby anrufen."), memory.PAIRS[5]
    both.clients[0].learn([secret], domain="live")
    assert texts(both, secret[0]) == {secret[1]}
    assert both.clients[1].forget([secret, (stored[0], "")], domain="live").forgotten == 2
    for client in both.clients:
        for result in client.translate_batch([secret[0], stored[0]] * 2, domain="live"):
            assert result.origin != "memory" and "Notar" not in result.text
            assert result.closest not in [lc.StoredPair(*secret), lc.StoredPair(*stored)]
    assert not any(b"Quimby" in path.read_bytes() for path in both.folder.iterdir())


def test_corrections_outlive_sighup_and_a_worker(both):
    (source, target), (first, second) = numbered_pair("g"), both.servers
    both.clients[0].learn([(source, target)], domain="live")
    first.process.send_signal(signal.SIGHUP)
    for worker in second.workers():
        worker.kill()
    eventually(lambda: first.metric("domain_reloads_total") == 2)
    assert texts(both, source) == {target}
    assert both.clients[0].translate(source, domain="fixed").text == target


def test_every_acknowledged_pair_outlives_a_killed_server(both):
    pairs = [pair for life in range(2) for pair in learn_until_killed(both.folder, life)[0]]
    sources, targets = zip(*pairs, strict=True)
    assert tuple(each.text for each in both.clients[0].translate_many(sources, domain="live")) == targets


def test_a_server_does_not_start_if_it_could_not_learn(domain, tmp_path, monkeypatch):
    with pytest.raises(lc.InvalidRequestError, match="none of the domains; use one of: git"):
        config(domains={"git": str(domain)}, learn=["got"])
    (folder := shutil.copytree(domain, tmp_path / "git")).chmod(0o555)
    if os.geteuid() == 0:  # whom no permissions stop
        monkeypatch.setattr(os, "access", lambda path, mode: path != folder)
    with (
        pytest.raises(lc.DomainError, match="read-only"),
        serving(config(domains={"git": str(folder)}, learn=["git"])),
    ):
        pytest.fail("it started")


def test_children_stay_in_the_session_where_a_low_priority_counts(both):
    server = both.servers[0]
    for child in server.workers():
        assert os.getsid(child.pid) == os.getsid(server.process.pid) and os.getpgid(child.pid) == child.pid
