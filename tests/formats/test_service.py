"""Every format over gRPC. What holds for a file travels once a call."""

import json

import pytest
from google.protobuf.json_format import MessageToJson

from latticemt.lattice.reading import parse
from latticemt_client import Client, Dialect, LatticeBuilder, Payload
from latticemt_client.backlog import Backlog, serialize
from latticemt_client.files import cut, read_pairs
from latticemt_client.requests import translate_request
from latticemt_client.v1 import translator_pb2 as pb
from support import graphs
from support.samples import SAMPLES
from support.servers import config, serving


@pytest.mark.parametrize("call", ["translate_batch", "translate_many"])
def test_one_call_can_mix_dialects(call):
    samples = [
        (Payload(text.encode(), Dialect(**dialect)), paths) for text, dialect, paths in SAMPLES.values()
    ]
    samples += [
        (Payload(b"0 1 1\n1\n", Dialect(symbols=b"w%d 1" % n)), {f"w{n}": 0}) for n in (*range(20), 0)
    ]
    samples += [(b"0 1 1\n1\n", {"1": 0})]
    with serving(config()) as server, Client(server.address) as client:
        results = getattr(client, call)([("x", each) for each, _ in samples], tokenized=True, nbest=10)
        for result, (_, paths) in zip(results, samples, strict=True):
            assert {each.text: each.lattice_score for each in result.checked().hypotheses} == pytest.approx(
                paths
            )


def test_tables_travel_once():
    items = [("x", Payload(b"0 1 1\n1\n", Dialect(symbols=b"unique 1"))), ""] * 5
    assert translate_request(items, {}).SerializeToString().count(b"unique") == 1
    backlog = Backlog({})
    for item in items:
        backlog.add(serialize(item))
    for _ in range(2):  # each attempt
        sent = [backlog.opening(), *(each for number in range(10) for each in backlog.messages(number))]
        assert b"".join(sent).count(b"unique") == 1


@pytest.mark.parametrize("layout", ["lines", "indented", "array"])
def test_protobufs_own_json(tmp_path, layout):
    built = [LatticeBuilder(word).choose(('}"', -1), "c").build() for word in "ab"]
    texts = [MessageToJson(pb.Lattice(**vars(each))) for each in built]
    if layout != "indented":
        texts = [json.dumps(json.loads(each)) for each in texts]
    (tmp_path / "json").write_text(f"[{', '.join(texts)}]" if layout == "array" else "\n".join(texts))
    assert [graphs.language(parse(each)) for each in cut(tmp_path / "json")] == [
        {f'{word} }}"': -1, f"{word} c": 0} for word in "ab"
    ]


def test_a_line_decides_for_its_whole_file_and_a_blank_one_keeps_its_place(tmp_path):
    (tmp_path / "plf").write_text("\n((('a',1.0,1),),)\n\n((('b',-1,1),),)\n\n")
    (tmp_path / "en").write_text("\nx\nx\nx\n\n")
    lattices = [
        each and graphs.language(parse(each)) for _, each in read_pairs(tmp_path / "en", tmp_path / "plf")
    ]
    assert lattices == [None, {"a": 1}, {"": 0}, {"b": -1}, None]
