"""The examples in the README and the manual do what they say.

Each page's `sh` and `python` blocks run in order, in a folder of their own that has `examples/`. A `serve`
line stays running for the rest of its page, and until a page has one, it calls the README's server.
"""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from contextlib import ExitStack, chdir, redirect_stdout
from pathlib import Path

import pytest

from latticemt import read_glossary, read_lattices
from latticemt.models.wording import read_wording
from latticemt.settings_file import read_settings
from latticemt_server.config import Config, read_config
from support import EXAMPLES, ROOT
from support.servers import program, serve

README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE_LANGUAGES, DATA_LANGUAGES = ("sh", "python"), ("", "text", "csv", "toml", "json", "yaml", "mermaid")
NOT_RUN = {
    "scripts/example": "it installs the project; what it then runs, examples/compare.py, has a test below",
    "scripts/test": "it runs these tests",
    "docker compose": "it needs a Docker daemon",
    "--adapt ": "it trains for minutes; tests/adaptation runs it on less",
    "kubectl": "it needs a cluster",
    "support.fuzzing": "it installs atheris, and runs for ten minutes",
}
"""A block that has one of these is not run."""
PROGRAMS = {"grpcurl": "grpcurl", "msgmerge": "msgmerge", "msgfmt": "msgfmt", "lattice draw": "dot"}
"""The outside program that a block needs, if it has these words."""
MERGE = "Der Merge ist fehlgeschlagen, weil"
TMX = """<tmx version="1.4"><header srclang="en"/><body><tu>
<tuv xml:lang="en"><seg>_Push the branch</seg></tuv><tuv xml:lang="de"><seg>Den Branch _pushen</seg></tuv>
</tu></body></tmx>"""


def blocks(page, *languages):
    """The language and the code of a page's blocks in `languages`, or of all."""
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [(kind, textwrap.dedent(code)) for kind, code in found if not languages or kind in languages]


def examples(page):
    return [each for each in blocks(page, *EXAMPLE_LANGUAGES) if not any(key in each[1] for key in NOT_RUN)]


def run(page, folder, servers, address=None):
    """What a page's examples print, block by block, and the address of its server. `servers` stops that."""
    (folder / "examples").symlink_to(EXAMPLES)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed, http_address = [], None
    for language, code in examples(page):
        for words in filter(code.__contains__, PROGRAMS):
            program(PROGRAMS[words])
        with chdir(folder), redirect_stdout(io.StringIO()) as output:
            for part in re.split(r"(?m)^(latticemt serve (?:.*\\\n)*.*)", code):
                assert address or "localhost:50051" not in part, "no server has been started"
                part = part.replace("localhost:50051", address or "")
                part = part.replace("localhost:8080", http_address or "")
                if language == "python":
                    exec(part, {})
                elif part.startswith("latticemt serve"):
                    line = re.sub(r"(-port)[ =]\d+", r"\1 0", part.replace("\\\n", ""))
                    flags = shlex.split(line, comments=True)[2:]
                    server = servers.enter_context(serve(folder, *flags))
                    address, http_address = server.address, server.http_address
                else:
                    command = ["bash", "-eo", "pipefail", "-c", part]
                    output.write(subprocess.check_output(command, env=env, text=True))
        printed.append(output.getvalue())
    return printed, address


@pytest.fixture(scope="module")
def readme(tmp_path_factory):
    """The README's folder, what its examples printed, and the address of its server."""
    folder = tmp_path_factory.mktemp("readme")
    with ExitStack() as servers:
        yield folder, *run(README, folder, servers)


def add_own_files(page, folder, domain):
    """The files that a page supposes its reader to have."""
    if page.name == "domains.md":
        shutil.copytree(domain, folder / "medical")
    if page.name == "tools.md":
        shutil.copytree(domain, folder / "git")
    if page.name == "localisation.md":
        (folder / "po").mkdir()
        for own, example in {"po/de.po": "git.po", "po/app.pot": "app.pot", "terms.csv": "terms.csv"}.items():
            shutil.copy(EXAMPLES / example, folder / own)
        (folder / "old.tmx").write_text(TMX)


def check_client(printed, folder):
    assert f"Die Datei fehlt.\n{(EXAMPLES / 'git.de').read_text()}" in printed[0]
    assert json.loads(printed[-1])["results"][0]["hypotheses"][0]["text"] == "Die Datei fehlt."


def check_domains(printed, folder):
    assert MERGE in printed[0] and MERGE in printed[1]


def check_evaluating(printed, folder):
    assert "wrote settings.toml" in printed[1] and (folder / "report.html").exists()


def check_language_models(printed, folder):
    assert printed[0].count("\n") == 4 and printed[1].startswith("Bonjour")


def check_lattices(printed, folder):
    assert "oracle BLEU: 100" in printed[0]
    assert (folder / "prepared/3.fst").exists() and "Verschmelzung" in (folder / "third.svg").read_text()
    assert len(list(read_lattices(folder / "five.plf"))) == 5


def check_localisation(printed, folder):
    assert "3 by machine, 0 failed" in printed[0]
    subprocess.run([program("msgfmt"), "-c", "--use-fuzzy", "-o", "mo", "app.de.po"], cwd=folder, check=True)
    assert "ungültige" in (folder / "app.de.po").read_text()
    assert "Den Branch _pushen" in (folder / "po/de.po").read_text()


def check_string_files(printed, folder):
    assert "1 from memory, 2 by machine, 0 failed" in printed[0]
    assert "1 approved" in printed[2] and "0 from memory, 1 by machine" in printed[2]
    assert 'quantity="few"' in (folder / "res/values-ro/strings.xml").read_text()
    assert printed[3].count("0 missing, 0 broken") == 2


def check_translating(printed, folder):
    assert printed[0] == 2 * (EXAMPLES / "git.de").read_text()


def check_tools(printed, _):
    assert "".join(printed).count(MERGE) == 2 and '"text":"Datei öffnen"' in printed[-1]


CHECKS = {
    "client.md": check_client,
    "domains.md": check_domains,
    "evaluating.md": check_evaluating,
    "language-models.md": check_language_models,
    "lattices.md": check_lattices,
    "localisation.md": check_localisation,
    "string-files.md": check_string_files,
    "tools.md": check_tools,
    "translating.md": check_translating,
}
"""What a page's examples must do, beyond ending well."""


def test_the_readme(readme):
    folder, printed, _ = readme
    assert "".join(printed).count(MERGE) >= 2 and (folder / "app.de.po").exists()
    assert (EXAMPLES / "git.de").read_text() in printed[-1]


@pytest.mark.parametrize("page", list(filter(examples, PAGES[1:])), ids=lambda page: page.name)
def test_the_manual(page, readme, tmp_path):
    add_own_files(page, tmp_path, readme[0] / "git")
    with ExitStack() as servers:
        printed, _ = run(page, tmp_path, servers, readme[2])
    if page.name in CHECKS:
        CHECKS[page.name](printed, tmp_path)


def test_no_example_is_overlooked():
    found = [each for page in PAGES for each in blocks(page)]
    assert {language for language, _ in found} <= {*EXAMPLE_LANGUAGES, *DATA_LANGUAGES}
    assert [key for key in NOT_RUN if not any(key in code for _, code in found)] == []
    assert CHECKS.keys() <= {page.name for page in PAGES if examples(page)}


def test_the_example_prints_what_the_readme_shows():
    printed = subprocess.check_output([sys.executable, EXAMPLES / "compare.py"], text=True)
    assert blocks(README, "")[0][1] in printed


@pytest.mark.parametrize(("page", "terms"), [("docs/localisation.md", 5), ("docs/catalogues.md", 6)])
def test_the_glossaries(page, terms, tmp_path):
    (tmp_path / "terms.csv").write_text(blocks(page, "csv")[0][1])
    assert len(read_glossary(tmp_path / "terms.csv", "en", "de")) == terms


def test_the_prompt_file(tmp_path):
    (tmp_path / "prompt.toml").write_text(blocks("docs/language-models.md", "toml")[0][1])
    assert read_wording(tmp_path / "prompt.toml").takes_references


def test_the_search_settings_file(tmp_path):
    (tmp_path / "toml").write_text(blocks("docs/evaluating.md", "toml")[0][1])
    assert read_settings(tmp_path / "toml").beam == 4


def test_the_settings_file(tmp_path):
    (tmp_path / "toml").write_text(blocks("docs/serving.md", "toml")[0][1])
    models = Config(**read_config(tmp_path / "toml")).settled_models()
    assert [(each.name, each.target_lang) for each in models] == [("fast", "de"), ("google-t5/t5-base", "fr")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        headings = re.findall(r"^#+ (.*)", target.read_text(errors="replace"), re.MULTILINE)
        assert not heading or heading in [
            re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
        ]
