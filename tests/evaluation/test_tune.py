import json
import math
import shutil
import subprocess

import pytest
from sacrebleu import corpus_bleu

from latticemt import Settings, SettingsError, Translator, train
from latticemt.settings_file import read_settings, settings_text
from latticemt_client import Client
from support import graphs, memory
from support.servers import LATTICEMT, config, serving


def run(folder, *arguments):
    done = subprocess.run([*LATTICEMT, *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tune(files, address, *flags):
    run(files, "tune", "--server", address, "--source=en", "--reference=de", "--json=tuned.json", *flags)
    return json.loads((files / "tuned.json").read_text())


def test_any_scale_of_scores_comes_to_the_same_bleu(files, address):
    found = {
        name: tune(files, address, f"--lattices={name}", f"--out={name}.toml")
        for name in ("graphs", "times20", "times0.05")
    }
    usual = found["graphs"]["chosen"]
    assert (
        usual["bleu"] >= found["graphs"]["trials"][0]["bleu"]
        and usual["rows"] <= found["graphs"]["trials"][0]["rows"]
    )
    for name in ("times20", "times0.05"):
        assert found[name]["trials"][0]["bleu"] < usual["bleu"] - 3
        assert found[name]["chosen"]["bleu"] == pytest.approx(usual["bleu"], abs=0.3)
    texts = run(
        files,
        "translate",
        "--server",
        address,
        "--source=en",
        "--lattices=times20",
        "--settings=times20.toml",
    )
    bleu = corpus_bleu(texts.splitlines(), [(files / "de").read_text().splitlines()]).score
    assert bleu == pytest.approx(found["times20"]["chosen"]["bleu"])


def test_cross_validation_reports_what_each_fold_did_not_choose_on(files, address):
    found = tune(files, address, "--lattices=graphs", "--cross-validate=5")["cross_validation"]
    assert {(each["settings"]["prune"], each["settings"]["beam"]) for each in found["trials"]} == {
        (prune, beam) for prune in (0.1, 0.25, 0.5) for beam in (1, 10, 100)
    }
    references = (files / "de").read_text().splitlines()
    assert len(found["folds"]) == 5
    assert found["held_out_bleu"] == pytest.approx(corpus_bleu(found["translations"], [references]).score)


def test_a_domain_takes_its_settings_and_keeps_them(files, address, domain, tmp_path):
    folder = shutil.copytree(domain, tmp_path / "domain")
    chosen = tune(files, address, "--domain=git", "--out", folder / "settings.toml")["chosen"]
    assert chosen["bleu"] > 85 and chosen["settings"]["lattice_weight"] == 7
    run(files, "tune", "--model=none", "--workers=1", "--domain", folder, "--source=en", "--reference=de")
    assert read_settings(folder / "settings.toml").tuned().keys() == chosen["settings"].keys()
    (folder / "settings.toml").write_text("prune = 0.01\n")
    train(folder, "en", "de", parallel=[memory.write(tmp_path, memory.PAIRS[::2])])
    assert Translator("none", domain=folder).translate("Push the tag.").settings["prune"] == 0.01
    (tmp_path / "other.toml").write_text("prune = 0.02\n")
    train(
        folder,
        "en",
        "de",
        parallel=[memory.write(tmp_path, memory.PAIRS[::2])],
        settings=tmp_path / "other.toml",
    )
    assert read_settings(folder / "settings.toml") == Settings(prune=0.02)


def test_a_request_goes_before_its_domain_and_that_before_the_server(domain, tmp_path):
    folder = shutil.copytree(domain, tmp_path / "domain")
    (folder / "settings.toml").write_text("prune = 0.5\n")
    (tmp_path / "server.toml").write_text("prune = 1.5\n")
    domains = {"own": str(folder), "plain": str(domain)}
    with (
        serving(config(settings=str(tmp_path / "server.toml"), domains=domains)) as server,
        Client(server.address) as client,
    ):

        def prune(*lattice, **options):
            return client.translate("Push the tag.", *lattice, **options).settings["prune"]

        assert (prune(domain="own", prune=2), prune(domain="own"), prune(domain="plain")) == (2, 0.5, 1.5)
        assert (prune(graphs.moses("a"), domain="own"), prune(domain="own", preset="paper")) == (1.5, 0.25)


def test_the_file(tmp_path):
    settings = Settings(
        lattice_weight=1.6e-5, length_bonus=0.5, prune=math.inf, beam=2, margin=6.0, fallback=False
    )
    (tmp_path / "a").write_text(settings_text(settings, "two\nlines"))
    (tmp_path / "b").write_text("\ufeffFormat = 1\r\n\r\nLattice-Weight = 3 # mine\r\n")
    assert (read_settings(tmp_path / "a"), read_settings(tmp_path / "b")) == (
        settings,
        Settings(lattice_weight=3),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bean = 4", "the key 'bean' is unknown; use: .*beam"),
        ("format = 2\nnew = 1", "format 2.*upgrade"),
        ("beam = 0", "beam is 0"),
        ("beam = 2.5", "a whole number"),
        ("margin = nan", "margin is nan"),
        ('fallback = "yes"', "true or false"),
        ("prune = 0,5", "line 1"),
    ],
)
def test_a_bad_file(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SettingsError, match=f"bad.toml: .*{message}"):
        read_settings(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    "command", [["translate"], ["serve", "--port=0"], ["evaluate", "--source=a", "--reference=a"]]
)
def test_an_unknown_key_is_refused_before_a_model_loads(tmp_path, command):
    (tmp_path / "bad.toml").write_text("bean = 4")
    arguments = [*LATTICEMT, *command, "--model=./absent", "--settings=bad.toml"]
    done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, input="")
    assert done.returncode == 2 and "'bean' is unknown" in done.stderr
