"""Cutting files into sentences, and pairing them with source lines."""

import gzip
import tracemalloc

import pytest

from latticemt_client.files import FileError, cut, read_lines, read_pairs
from support.graphs import moses


def write(path, data):
    path.write_bytes(data)
    return path


def graphs(*numbers):
    return b"".join(moses(f"w{number}", number=number) for number in numbers)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_is_cut_into_sentences_that_know_their_lines(tmp_path, pack):
    payloads = list(cut(write(tmp_path / "g", pack(graphs(9, 10, 11)))))
    assert [(each.data, each.first_line) for each in payloads] == [
        (graphs(9), 1),
        (graphs(10), 3),
        (graphs(11), 5),
    ]


def test_a_file_is_never_held_whole(tmp_path):
    path = write(tmp_path / "g", b"".join(moses(["word"] * 1000, number=number) for number in range(400)))
    tracemalloc.start()
    sizes = [len(each.data) for each in cut(path)]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(sizes), sum(sizes)) == (400, path.stat().st_size)
    assert peak < sum(sizes) / 5


@pytest.mark.parametrize("first", [0, 1])
def test_a_folder_goes_by_number(tmp_path, no_model, first):
    (tmp_path / "all").mkdir()
    for number in range(first, first + 11):
        write(tmp_path / "all" / f"{number}.graph.gz", gzip.compress(moses(f"w{number}")))
    results = no_model.translate_files(write(tmp_path / "en", b"x\n" * 11), tmp_path / "all")
    assert [result.text for result in results] == [f"w{number}" for number in range(first, first + 11)]


@pytest.mark.parametrize("middle", [b"", b"1 hyp=0 stack=0\n"])
def test_an_empty_line_needs_no_lattice(tmp_path, no_model, middle):
    files = write(tmp_path / "en", b"a\n\nc\n"), write(tmp_path / "g", graphs(0) + middle + graphs(2))
    assert [(each.text, each.error) for each in no_model.translate_files(*files)] == [
        (text, None) for text in ("w0", "", "w2")
    ]


@pytest.mark.parametrize(
    ("numbers", "message"),
    [
        ((0, 1), "ends before line 3"),
        ((0, 1, 2, 3), "more lattices than the 3 lines"),
        ((0, 2, 3), "no lattice for line 2"),
        ((0, 1, 0), "line 5: sentence 0 comes after sentence 1"),
        ((0, 0, 1), "line 3: sentence 0 comes after sentence 0"),
    ],
)
def test_files_that_do_not_fit(tmp_path, numbers, message):
    with pytest.raises(FileError, match=message):
        list(read_pairs(write(tmp_path / "en", b"a\nb\nc\n"), write(tmp_path / "g", graphs(*numbers))))


def test_only_a_line_feed_ends_a_line(tmp_path):
    path = write(tmp_path / "en", "\ufeffa\u2028b\x0cc\r\n\r\nlast".encode())
    assert list(read_lines(path)) == ["a\u2028b\x0cc", "", "last"]


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(FileError, match="line 2: the text is not UTF-8"):
        list(read_lines(write(tmp_path / "en", b"a\nK\xe4se\n")))
