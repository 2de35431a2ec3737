import json
import random
import re
import subprocess
import sys

import pytest
from selenium.webdriver.common.by import By

from latticemt import Item, Lattice
from support import graphs
from support.browser import chromium
from support.servers import LATTICEMT

COLUMNS = ["lattice_best", "model_alone", "rescoring", "paper_search", "default_search", "oracle"]


def evaluate(folder, *flags):
    return subprocess.run(
        [*LATTICEMT, "evaluate", *map(str, flags)], cwd=folder, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def evaluated(files, address):
    flags = (
        "--source=en",
        "--reference=de",
        "--reference=de2",
        "--lattices=graphs",
        "--domain=git",
        "--rescore=20",
    )
    done = evaluate(
        files, "--server", address, *flags, "--model=t5", "--model=none", "--json=out", "--report=page.html"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, json.loads((files / "out").read_text())["rows"]


def sacrebleu(folder, outputs, *flags):
    for name, texts in outputs.items():
        (folder / name).write_text("".join(f"{text}\n" for text in texts))
    command = [
        sys.executable,
        "-m",
        "sacrebleu",
        *flags,
        "-i",
        *outputs,
        "-m",
        "bleu",
        "chrf",
        "-w",
        "6",
        "-f",
        "text",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def test_a_row_for_each_pair(evaluated):
    printed, rows = evaluated
    assert [(row["lattices"], row["model"], list(row["cells"])) for row in rows] == [
        (name, model, columns)
        for name in ("graphs", "git")
        for model, columns in (("t5", COLUMNS), ("none", COLUMNS[::5]))
    ]
    bleu = {name: cell["bleu"]["score"] for name, cell in rows[0]["cells"].items()}
    assert (
        max(bleu["model_alone"], bleu["lattice_best"])
        < bleu["default_search"]
        <= bleu["oracle"]
        == pytest.approx(100)
    )
    assert f"{bleu['model_alone']:.1f} ±" in printed and "nrefs:2|" in printed
    assert rows[0]["cells"]["default_search"]["sentences_a_second"] > 0


def test_scores_intervals_and_tests_are_those_of_the_sacrebleu_command(evaluated, files):
    cells = evaluated[1][0]["cells"]
    names = ["default_search", "model_alone", "lattice_best"]
    theirs = sacrebleu(
        files, {name: cells[name]["translations"] for name in names}, "de", "de2", "--paired-bs"
    )
    ours = [cells[name][metric] for name in names for metric in ("bleu", "chrf")]
    scores = [(f"{each['score']:.6f}", f"{each['interval']:.6f}") for each in ours]
    assert re.findall(r"([\d.]+) \([\d.]+ ± ([\d.]+)\)", theirs) == scores
    assert re.findall(r"p = ([\d.]+)", theirs) == [f"{each['p_value']:.4f}" for each in ours[2:]]


def test_equal_outputs_do_not_differ_significantly(evaluated):
    cells = evaluated[1][3]["cells"]
    assert cells["oracle"]["translations"][1:] == cells["lattice_best"]["translations"][1:]
    assert cells["oracle"]["bleu"]["p_value"] > 0.05


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def test_the_page_in_chromium(evaluated, files, browser):
    browser.get((files / "page.html").as_uri())
    assert browser.title == "latticemt: en" and not browser.find_elements(
        By.CSS_SELECTOR, "script, [src], [href]"
    )
    assert "<script>document.title = 'run'</script>" in browser.find_element(By.TAG_NAME, "body").text
    score = evaluated[1][0]["cells"]["lattice_best"]["bleu"]["score"]
    assert browser.find_elements(By.TAG_NAME, "td")[2].text.startswith(f"{score:.1f} ±")
    marked = {tag: {each.text for each in browser.find_elements(By.TAG_NAME, tag)} for tag in ("del", "ins")}
    assert "nichts" in marked["del"] and "nicht" in marked["ins"]
    plot = browser.find_element(By.TAG_NAME, "svg")
    points = [each.find_element(By.TAG_NAME, "circle").rect for each in plot.find_elements(By.TAG_NAME, "g")]
    assert len(points) == 5 and all(0 < each["y"] - plot.rect["y"] < plot.rect["height"] for each in points)
    assert points[0]["x"] > points[2]["x"] and points[1]["y"] > points[4]["y"]


def test_slips_in_the_terminal_the_json_and_the_page(tmp_path, browser):
    sentences = [
        ("It is <i>open</i>.", "Es ist <i>offen</i>.", "Es ist nicht <i>offen</i>."),
        ("It is shut.", "Es ist zu.", "Es ist zu."),
        *[("Wait 3 days.", "Warte 3 Tage.", "Warte 4 Tage")] * 12,
    ]
    sources, references, texts = zip(*sentences, strict=True)
    (tmp_path / "en").write_text("\n".join(sources))
    (tmp_path / "de").write_text("\n".join(references))
    (tmp_path / "graphs").write_bytes(
        b"".join(graphs.moses(each, number=at) for at, each in enumerate(texts))
    )
    flags = "--source=en", "--reference=de", "--lattices=graphs", "--source-lang=en", "--target-lang=de"
    done = evaluate(tmp_path, "--model=none", "--workers=1", *flags, "--json=out", "--report=page.html")
    assert re.search(r"Sentences with a slip[^0-9]*graphs +none +13 +13", done.stdout), done.stderr
    assert re.search(r"graphs +none +numbers +12 +12", done.stdout) and "n/a" not in done.stdout
    assert "keywords" not in done.stdout
    cell = json.loads((tmp_path / "out").read_text())["rows"][0]["cells"]["lattice_best"]
    slips = cell["slips"]
    assert (slips["sentences"], slips["lines"]["1"], cell["with_warnings"]) == (13, ["negation"], 0)
    assert list(slips["kinds"].values()) == [1, 12, 12, 0, 0, 0]

    browser.get((tmp_path / "page.html").as_uri())
    assert "graphs none negation 1 1" in [each.text for each in browser.find_elements(By.TAG_NAME, "tr")]
    first, *others = browser.find_elements(By.CSS_SELECTOR, ".slips dl")
    shown = [each.text for each in first.find_elements(By.TAG_NAME, "dd")]
    assert shown == ["negation", *sentences[0][:2], cell["translations"][0]] and len(others) == 10
    assert "And 2 more" in browser.find_element(By.CLASS_NAME, "slips").text
    assert not browser.find_elements(By.TAG_NAME, "i")


def test_tokenized_lowercased_and_failed_sentences_with_no_server(tmp_path):
    (tmp_path / "en").write_text("It &apos;s a house , I think .\nbroken\n\n")
    (tmp_path / "de").write_text("\ufeffEs ist ein Haus , denke ich .\r\nkaputt\r\n")
    (tmp_path / "graphs").write_bytes(
        graphs.moses("es ist ein haus , denke ich .") + b"1 hyp=0 stack=0\n1 hyp=1 back=x\n"
    )
    flags = "--source=en", "--reference=de", "--lattices=graphs", "--tokenized", "--lowercase", "--json=out"
    done = evaluate(tmp_path, "--model=none", "--workers=1", *flags)
    assert done.returncode == 1 and "2 sentences; 1 failed" in done.stdout and "line 2 (graphs" in done.stderr
    cell = json.loads((tmp_path / "out").read_text())["rows"][0]["cells"]["lattice_best"]
    assert (cell["failed"], cell["translations"]) == (1, ["es ist ein haus , denke ich .", ""])
    assert (cell["slips"]["sentences"], cell["slips"]["kinds"]["negation"]) == (0, None)
    assert re.search(r"negation +n/a", done.stdout) and "negation is not counted" in done.stdout
    (tmp_path / "clean").write_text((tmp_path / "de").read_text("utf-8-sig"))
    theirs = sacrebleu(tmp_path, {"best": cell["translations"]}, "clean", "-lc", "--chrf-lowercase", "-b")
    assert [f"{cell[each]['score']:.6f}" for each in ("bleu", "chrf")] == theirs.split()


def test_the_model_alone_is_tokenized_like_the_references(tmp_path, address):
    (tmp_path / "en").write_text("The house is small .\n")
    (tmp_path / "de").write_text("Das Haus ist klein .\n")
    (tmp_path / "graphs").write_bytes(graphs.moses("Das Haus ist klein ."))
    flags = (
        "--source=en",
        "--reference=de",
        "--lattices=graphs",
        "--tokenized",
        "--bleu-tokenizer=none",
        "--beam=1",
    )
    assert evaluate(tmp_path, "--server", address, *flags, "--json=out").returncode == 0
    cells = json.loads((tmp_path / "out").read_text())["rows"][0]["cells"]
    assert [each["bleu"]["score"] for each in cells.values()] == pytest.approx([100] * 7)


@pytest.mark.parametrize("command", ["evaluate", "tune"])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--source=two", "--reference=one", "--domain=x"], "one has 1 lines and two has 2"),
        (["--source=blank", "--reference=blank", "--domain=x"], "blank has no sentences"),
        (["--source=two", "--reference=two", "--lattices=graph"], "graph ends before line 2"),
        (["--source=one", "--reference=one"], "--lattices"),
        (["--source=one", "--reference=one", "--lattices=graph", "--json=one"], "would replace"),
        (["--source=one", "--reference=one", "--lattices=graph", "--json=no/out"], "cannot write no/out"),
    ],
)
def test_bad_input_is_refused_before_a_model_loads(tmp_path, command, flags, message):
    for name, text in {"one": b"a\n", "two": b"a\nb\n", "blank": b"\n\n", "graph": graphs.moses("a")}.items():
        (tmp_path / name).write_bytes(text)
    flags = [*flags, "--model=./absent", *["--out=settings.toml"] * (command == "tune")]
    done = subprocess.run([*LATTICEMT, command, *flags], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize("most", [1, 3, 7, 500])
def test_rescoring_takes_the_models_best_of_the_lattices_best(tiny, most):
    rng = random.Random(most)
    for _ in range(6):
        arcs, finals = graphs.random_arcs(rng, 7, graphs.WORDS[:8])
        scored = {text: score for text, score in graphs.texts(arcs, finals).items() if text}
        if len(scored) == len(graphs.texts(arcs, finals)):
            listed = sorted(scored, key=scored.get, reverse=True)[:most]
            best = max(tiny.score("The file.", listed), key=lambda each: each.model_score)
            result = tiny.translate("The file.", Lattice.from_arcs(arcs, finals), rescore=most, recase="off")
            assert result.hypotheses[0].model_score == pytest.approx(best.model_score, abs=1e-3)


def test_the_oracle_takes_any_reference(no_model):
    item = Item(
        "x",
        graphs.moses(["ein", "das"], ["Haus", "Heim"], "ist sehr klein"),
        references=["a b", "das Heim ist sehr klein"],
    )
    assert next(no_model.translate_many([item])).text == "das Heim ist sehr klein"
