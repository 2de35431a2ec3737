"""String files through the command, from training to review, with a real model."""

import shutil
import subprocess

import pytest
from lxml import etree

from support import EXAMPLES, T5
from support.filling import snapshot, write
from support.servers import LATTICEMT

FILES = "--source", "res/values/strings.xml", "--out", "res/values-{lang}/strings.xml"
LANGUAGES = "--target-lang", "de", "--target-lang", "fr"


@pytest.fixture
def run(tmp_path):
    shutil.copytree(EXAMPLES / "res", tmp_path / "res")
    return lambda *flags: subprocess.run([*LATTICEMT, *flags], cwd=tmp_path, capture_output=True, text=True)


def test_an_app_is_trained_on_filled_reviewed_and_checked(run, tmp_path):
    french = '<resources>\n    <string name="locked">La branche est verrouillée.</string>\n</resources>\n'
    write(tmp_path / "res/values-fr/strings.xml", french)

    def train(language, *more):
        parallel = "--parallel", "res/values", f"res/values-{language}"
        return run(
            "train", "--source-lang=en", "--target-lang", language, *parallel, *more, "--out", language
        )

    assert "took 7 pairs" in train("de", "--parallel", EXAMPLES / "git.en", EXAMPLES / "git.de").stdout
    assert train("fr").returncode == 0
    checked = run("translate", "--check", *FILES, *LANGUAGES)
    assert checked.returncode == 1 and "de: entries: 3 translated, 3 missing" in checked.stdout

    write(tmp_path / "de.csv", "en,de\nfile,Akte\n")
    write(tmp_path / "fr.csv", "en,fr\nfile,document\n")
    flags = "translate", *FILES, *LANGUAGES, "--domain", "{lang}", "--glossary", "{lang}.csv", "--workers=1"
    done = run(*flags, "--model", T5)
    assert done.returncode == 0, done.stderr
    german, french = (etree.parse(tmp_path / f"res/values-{each}/strings.xml") for each in ("de", "fr"))
    pushed = german.findtext("string[@name='push_failed']")
    assert "nicht" in pushed and pushed.count("%1$s") == 1
    assert german.findtext("string[@name='delete_title']") == "Den Branch löschen"
    assert ["Akte" in each.text and "%d" in each.text for each in german.iter("item")] == [True, True]
    forms = {each.get("quantity"): each.text for each in french.iter("item")}
    assert list(forms) == ["one", "many", "other"] and "document" in forms["other"]

    before = snapshot(tmp_path)
    assert run(*flags, "--model", "./absent").returncode == 0 and snapshot(tmp_path) == before
    assert run("translate", "--check", *FILES, *LANGUAGES).returncode == 0
    assert "3 machine drafts" in train("de").stdout
    assert run("approve", "res/values-de", "push_failed").stdout == "entries: 1 approved\n"
    assert "took 5 pairs" in train("de").stdout
    files = "--source", "res/values/strings.xml", "--reference", "res/values-de/strings.xml"
    scored = run("evaluate", *files, "--domain=de", "--model=none", "--workers=1", "--json=scores.json")
    assert '"sentences": 5' in (tmp_path / "scores.json").read_text(), scored.stderr


def test_lines_in_several_languages(run, tmp_path):
    write(tmp_path / "a.en", "The house is small.\n")
    done = run(
        "translate",
        "--model",
        T5,
        "--workers=1",
        "--source=a.en",
        "--out=a.{lang}",
        "--source-lang=en",
        *LANGUAGES,
    )
    assert done.returncode == 0, done.stderr
    assert "Haus" in (tmp_path / "a.de").read_text() and "maison" in (tmp_path / "a.fr").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([*FILES, "--domain=a", "--domain=b"], "--domain is given 2 times"),
        ([*FILES, *LANGUAGES, "--domain=a"], "put {lang} in --domain"),
        ([*FILES[:3], "out.xml", *LANGUAGES], "put {lang} in --out"),
        (FILES, "give it with --target-lang"),
        (["--source=a.docx"], "a.docx is an office document"),
        (["--check"], "for catalogues and string files"),
    ],
)
def test_wrong_usage_loads_no_model(run, tmp_path, flags, message):
    write(tmp_path / "a.docx", b"PK\3\4")
    done = run("translate", "--model", "./absent", *flags)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
