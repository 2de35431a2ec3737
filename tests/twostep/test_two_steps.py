"""Two-step domains, whole and step by step."""

import json
import random
import re
import subprocess
from copy import copy
from dataclasses import replace
from pathlib import Path

import pytest
from sacrebleu import corpus_bleu

from latticemt import LabelError, Translator, TwoStep, train
from latticemt.domains.domain import Domain
from latticemt.lattice.arrays import Acceptor
from latticemt.lattice.ranking import best_paths
from latticemt.smt.decoder import POPS
from latticemt.smt.tuning import Example
from latticemt.smt.twostep import alone
from latticemt.smt.twostep.middle import DIVIDER
from latticemt.text.labelled import Reader, TextFile
from latticemt.text.tokenizer import tokenize
from latticemt_client.files import read_lines
from support import czech, memory
from support.servers import LATTICEMT, serve

SOURCES, REFERENCES = map(list, zip(*czech.UNSEEN, strict=True))
_UNIVERSAL = {"NN": "NOUN", "AA": "ADJ", "RR": "ADP", "Z:": "PUNCT"}


def universal(line):
    def tag(found):
        own = found[1]
        features = {"Gender": own[2], "Number": own[3], "Case": own[4]}
        return "|".join(
            ["", _UNIVERSAL.get(own[:2], "X"), *(f"{k}={v}" for k, v in features.items() if v != "-")]
        )

    return re.sub(r"\|([^| ]{15})(?= |$)", tag, line)


def translations(folder, sources=SOURCES):
    return [each.text for each in Translator("none", domain=folder).translate_many(sources)]


def inflected(folder, middle, **options):
    return " ".join(alone.second_step(Domain.load(folder).system, middle, **options).best_words())


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"middle": "joined", "tag_lm": False, "kept_forms": 3},
        {"between": "string"},
        {"between": "paths", "paths": 3, "tune": True},
        {"arc_weight": 0.5},
        {"tags": "none", "change": lambda line: line.replace("|Xx-------------", "|FM")},
        {"change": universal},
        {"change": czech.raw},
        {"hierarchical": True},
    ],
    ids=lambda design: "-".join(design),
)
def test_forms_that_no_pair_has(trained, design):
    assert not any(form in target for _, target in czech.PAIRS for form in ("tabulky", "tabulku", "tabulce"))
    assert translations(trained(**design)) == REFERENCES


def test_a_direct_domain_lacks_them(tmp_path):
    train(tmp_path / "domain", "en", "cs", **czech.write(tmp_path, czech.raw))
    assert all("tabulka" in text for text in translations(tmp_path / "domain"))


def test_full_tags_and_conllu(trained):
    system = Domain.load(trained(czech.conllu, tags="full")).system
    assert alone.first_step(system, "The new page is missing.").best_words()[1] == "stránka+NNFS1-----A----"


def test_source_tags(trained, two_steps):
    folder, labelled = (
        trained(source=czech.labelled_english, source_tags=True),
        list(map(czech.labelled_english, SOURCES)),
    )
    assert translations(folder, labelled) == REFERENCES
    assert translations(folder, [czech.conllu(labelled[0])]) == REFERENCES[:1]
    with pytest.raises(LabelError, match=r"this is raw text, .* give form\|lemma\|tag text"):
        Translator("none", domain=folder).translate(SOURCES[0])
    with pytest.raises(LabelError, match=r"this is labelled text, .* without lemmas and tags"):
        Translator("none", domain=two_steps).translate(labelled[0])


def test_a_source_tag_decides_between_translations(tmp_path):
    (tmp_path / "en").write_text("file|file|NN\n" * 3 + "file|file|VB\n" * 2 + "the|the|DT\n")
    (tmp_path / "cs").write_text("soubor\nsouboru\nsoubory\npodat\nPodat\nten\n")
    train(
        tmp_path / "out",
        "en",
        "cs",
        parallel=[(tmp_path / "en", tmp_path / "cs")],
        two_step=TwoStep(source_tags=True),
    )
    sources = [f"the|the|DT file|file|{tag}" for tag in ("NN", "VB", "JJ")]
    stems = [text.rstrip("uy") for text in translations(tmp_path / "out", sources)]
    assert stems == ["ten soubor", "ten podat", "ten soubor"]


def test_backoff_and_no_tag_leaks(trained, two_steps):
    middle = "Chyba+NFSA v+R6 nový+A1A tabulka+NFPN ￭, hroch|NMSA a&#43;b|UNK"
    assert inflected(two_steps, middle) == "Chyba v nové tabulce, hroch a+b"
    assert re.fullmatch(r"Chyba v nov\w+ tabulka, hroch a\+b", inflected(trained(backoff=False), middle))


def test_a_lemma_whose_forms_are_all_kept_has_them_still(trained):
    assert inflected(trained(kept_forms=1000), "nový+A1A soubor+NISA chybět+VPAA") == "nový soubor chybí"


def test_an_outside_lattice_is_spaced_and_weighed(two_steps):
    arcs = [
        (0, 1, "Nelze|VPNA otevřít|V-A- nový|A1A", 0),
        (1, 2, "tabulka|NFSA", -1),
        (1, 2, "hroch|NMSA", -0.5),
        (2, 3, "", 0),
        (3, 4, "„ %s “ .", 0),
    ]
    lattice = Acceptor.from_arcs(arcs, [4])
    assert inflected(two_steps, lattice, arc_weight=0.1) == "Nelze otevřít novou tabulku „%s“."
    assert "hroch „%s“." in inflected(two_steps, lattice, arc_weight=100)


def test_what_passes_between_the_steps(trained):
    def count(**design):
        return len(
            list(
                best_paths(alone.first_step(Domain.load(trained(**design)).system, "old new table page"), 99)
            )
        )

    assert count(between="string") == 1 and count(between="paths", paths=3) == 3
    assert count(prune=0.0) < count(prune=2.0)


def test_a_model_is_given_a_wider_choice_of_words(two_steps):
    sentence = Domain.load(two_steps).sentence("old new table page")
    assert sentence.lattice()[0].count_texts(10_000) < sentence.lattice(is_searched=True)[0].count_texts(
        10_000
    )


def test_a_paths_features_add_up_to_its_score(two_steps):
    system = Domain.load(two_steps).system
    for source, reference in czech.UNSEEN[::4]:
        sentence = system.sentence(source)
        inflection, decode = sentence.second_step(sentence.decoder(sentence.prepare())(system.weights, POPS))
        decoded, weights = decode(system.second_weights, 100), system.second_weights
        example = Example(lambda _, own=decoded: own, inflection.word, sentence.opening, tokenize(reference))
        assert example.extend(weights)[0] == len(tokenize(reference))
        assert example.rows[0, : len(weights)] @ weights == pytest.approx(
            decoded.pruned(0).best_score, abs=1e-3
        )


def test_what_is_copied_or_unknown_passes_through(two_steps):
    rng, words = (
        random.Random(0),
        [*" ".join(SOURCES).split(), *["%s", "%d", "<b>", "Žluť🙂", "a+b", "x_y"] * 9],
    )
    sources = [" ".join(rng.choices(words, k=rng.randint(1, 14))) for _ in range(100)]
    for source, text in zip(sources, translations(two_steps, sources), strict=True):
        assert re.findall(r"%\w|<b>", text) == re.findall(r"%\w|<b>", source)
        assert all(text.count(each) == source.count(each) for each in ("Žluť", "+", "x_y", "|", DIVIDER))


def test_the_model_chooses_among_inflections(t5, tmp_path):
    pairs = [("with the file", "mit der Datei"), ("two files", "zwei Dateien"), ("We see", "Wir sehen")]
    pairs += [("the house", "das Haus"), ("the houses", "die Häuser"), ("with", "mit"), ("the", "die")]
    (tmp_path / "more").write_text("von den Häusern\n" + "mit die Häuser\n" * 3)
    files = {"parallel": [memory.write(tmp_path, pairs)], "monolingual": [tmp_path / "more"]}
    train(tmp_path / "domain", "en", "de", **files, two_step=True)
    both = copy(t5)
    both.domain = Domain.load(tmp_path / "domain")
    assert translations(tmp_path / "domain", ["with the houses"]) == ["mit die Häuser"]
    assert both.translate("with the houses", fallback=False, lattice_weight=1).text == "mit den Häusern"
    result = both.translate("We see the house with the window")
    assert result.origin != "lattice" and "Fenster" in result.text


def test_a_domain_of_format_2_opens():
    """It has two steps, the first hierarchical. Users have such folders, so it is never rewritten."""
    assert translations(Path(__file__).with_name("format-2")) == REFERENCES


def test_training_repeats(two_steps, trained):
    first, second = (json.loads((each / "domain.json").read_text()) for each in (two_steps, trained()))
    assert first == second


def test_the_commands(tmp_path):
    def run(*arguments, given=None, status=0):
        done = subprocess.run(
            [*LATTICEMT, *arguments], cwd=tmp_path, input=given, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    czech.write(tmp_path, source=czech.labelled_english)
    (tmp_path / "new").write_text(
        "\n".join(czech.conllu(czech.labelled_english(each)) for each in SOURCES[:4])
    )
    options = [
        "train",
        "--source-lang",
        "en",
        "--target-lang",
        "cs",
        "--parallel",
        "train.en",
        "train.cs",
        "--out",
        "cs",
    ]
    assert "--source-tags goes with --two-step" in run(*options, "--source-tags", status=2)
    run(*options, "--monolingual", "mono.cs", "--two-step", "--source-tags")
    wanted, new = "".join(each + "\n" for each in REFERENCES[:4]), ("--domain", "cs", "--source", "new")
    assert run("translate", "--model", "none", *new) == wanted
    run("step", "one", *new, "--to", "plf", "--out", "middle")
    assert run("step", "two", *new, "--lattices", "middle") == wanted
    middle = run("step", "reduce", "--domain", "cs", given=czech.MONOLINGUAL[0] + "\n\n")
    assert middle == "Nový|A1A soubor|NISA chybí|VPAA ￭.|UNK\n\n"
    assert run("step", "two", "--domain", "cs", given=middle) == "Nový soubor chybí.\n\n"
    (tmp_path / "new").write_text(f"\n{SOURCES[0]}\n")
    assert "new, line 2: this is raw text" in run("translate", "--model", "none", *new, status=1)


def test_it_is_served_tuned_and_evaluated_like_any_domain(two_steps, tmp_path):
    source, reference = memory.write(tmp_path, czech.UNSEEN)
    with serve(tmp_path, "--model", "none", "--domain", f"cs={two_steps}") as server:

        def run(command, *flags):
            flags = "--server", server.address, "--domain", "cs", "--source", source, *flags
            return subprocess.check_output([*LATTICEMT, command, *flags], cwd=tmp_path, encoding="utf-8")

        run("tune", "--reference", reference, "--out", "tuned.toml")
        assert run("translate", "--settings", "tuned.toml").splitlines() == REFERENCES
        assert "100.0" in run("evaluate", "--reference", reference)


def test_bleu_and_inflection(data, tmp_path):
    """With the default weights, since one sentence is no help in tuning."""
    folder = data / "czech"
    train(
        tmp_path / "domain",
        "en",
        "cs",
        parallel=[(folder / "train.factored.en", folder / "train.factored.cs")],
        monolingual=[folder / "mono.factored.cs.gz"],
        tune=memory.write(tmp_path, [("Yes", "Ano")]),
        two_step=True,
    )
    texts = translations(tmp_path / "domain", read_lines(folder / "test.en"))
    references = [list(read_lines(folder / "test.cs"))]
    assert (bleu := corpus_bleu(texts, references).score) >= 35.5
    domain, right = Domain.load(tmp_path / "domain"), []
    system, other = domain.system, replace(domain, system=replace(domain.system, hierarchical=True))
    texts = [" ".join(other.lattice(line).best_words()) for line in read_lines(folder / "test.en")]
    assert corpus_bleu(texts, references).score >= bleu - 1
    reduce = alone.Reducer(system)
    for each in Reader("cs").read(TextFile(folder / "test.factored.cs")):
        found = alone.second_step(system, alone.written(system, reduce(each))).best_words()
        right += [new == old for new, old in zip(found, each.text.split(), strict=True)]
    assert sum(right) >= 0.9 * len(right)
