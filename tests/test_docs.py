"""The examples in the README and the manual do what they say."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from latticemt import read_glossary
from latticemt.settings_file import read_settings
from latticemt_server.config import Config, read_config
from support import EXAMPLES, ROOT, T5
from support.servers import config, output_of, program, serving

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def address():
    with serving(config(T5)) as server:
        yield server.address


def shell(script, folder):
    (folder / "examples").symlink_to(EXAMPLES)
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=os.environ | path, text=True)


def test_the_example_prints_what_the_readme_shows():
    printed = subprocess.check_output([sys.executable, EXAMPLES / "compare.py"], text=True)
    assert re.search(r"```\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1] in printed


@pytest.mark.parametrize("page", ["README.md", "docs/translating.md", "docs/client.md"])
def test_python(page, address, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    for code in blocks(page, "python"):
        exec(code.replace("localhost:50051", address), {})
        assert "git.graph" not in code or (EXAMPLES / "git.de").read_text() in capsys.readouterr().out


def test_grpcurl_translates_through_reflection(address, tmp_path):
    script = blocks("docs/client.md", "sh")[0].replace("grpcurl", program("grpcurl"))
    reply = json.loads(shell(script.replace("localhost:50051", address), tmp_path))
    assert reply["results"][0]["hypotheses"][0]["text"] == "Die Datei fehlt."


def test_the_lattice_commands(tmp_path):
    program("dot")
    assert "oracle BLEU: 100" in shell(blocks("docs/lattices.md", "sh")[0], tmp_path)
    assert (tmp_path / "prepared/3.fst").exists() and "Verschmelzung" in (tmp_path / "third.svg").read_text()


def test_training_a_domain(tmp_path):
    assert "Der Merge ist fehlgeschlagen, weil" in shell(blocks("docs/domains.md", "sh")[0], tmp_path)


def test_pretranslating(tmp_path):
    assert "3 by machine, 0 failed" in shell(blocks("docs/localisation.md", "sh")[0], tmp_path)
    output_of("msgfmt", "-c", "--use-fuzzy", "-o", tmp_path / "mo", tmp_path / "app.de.po")
    assert "ungültige" in (tmp_path / "app.de.po").read_text()
    (tmp_path / "terms.csv").write_text(blocks("docs/localisation.md", "csv")[0])
    assert len(read_glossary(tmp_path / "terms.csv", "en", "de")) == 5


def test_evaluating_and_tuning(address, tmp_path):
    script = "".join(blocks("docs/evaluating.md", "sh")).replace(f"--model {T5}", f"--server {address}")
    assert "wrote settings.toml" in shell(script, tmp_path) and (tmp_path / "report.html").exists()
    (tmp_path / "shown.toml").write_text(blocks("docs/evaluating.md", "toml")[0])
    assert read_settings(tmp_path / "shown.toml").beam == 4


def test_the_settings_file(tmp_path):
    (tmp_path / "toml").write_text(blocks("docs/serving.md", "toml")[0])
    models = Config(**read_config(tmp_path / "toml")).settled_models()
    assert [(each.name, each.target_lang) for each in models] == [("fast", "de"), ("google-t5/t5-base", "fr")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, heading in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
        assert not heading or heading in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]
