import json
import shutil

import pytest
from fluent.syntax import ast, parse

from latticemt.localisation.pretranslating import check_catalogues
from support.trees import fill, read, read_by_ruby, shown_by_icu

FILES = [
    ("icu-json/en.json", "icu-json/de.json"),
    ("i18next/en.json", "i18next/de.json"),
    ("arb/intl_en.arb", "arb/intl_de.arb"),
    ("xcstrings/SyntaxEditor.xcstrings", "xcstrings/SyntaxEditor.xcstrings"),
    ("rails/en.yml", "rails/de.yml"),
    ("fluent/en-US/send.ftl", "fluent/de/send.ftl"),
]


@pytest.mark.parametrize("names", FILES, ids=lambda names: names[0])
def test_a_german_file_only_gains_lines(data, tmp_path, names):
    source, german = (data / "formats/localisation" / each for each in names)
    out = shutil.copyfile(german, tmp_path / german.name)
    assert not fill(source, out).failed
    lines = iter(each.removesuffix(",") for each in out.read_text().splitlines())
    assert all(
        each.removesuffix(",") in lines for each in german.read_text().splitlines() if '""' not in each
    )
    assert not fill(source, out).written
    assert not check_catalogues(source, out, "en", "de").missing


@pytest.mark.parametrize("language", ["de", "ar"])
@pytest.mark.parametrize("name", [each[0] for each in FILES])
def test_a_new_file_is_whole_and_its_own_parser_accepts_it(data, tmp_path, name, language):
    source = data / "formats/localisation" / name
    report = fill(source, out := tmp_path / f"out{source.suffix}", language)
    assert report.by_machine + report.already_translated == len(read(name, source.read_bytes()).messages)
    findings = check_catalogues(source, out, "en", language)
    assert findings.missing == findings.broken == []
    if name.startswith("rails"):
        assert read_by_ruby(out.read_text())[language]["active_admin"]["status_tag"]["no"] == "NO"
    elif name.startswith("fluent"):
        assert not any(isinstance(each, ast.Junk) for each in parse(out.read_text()).body)
    elif name.startswith(("icu", "arb")):
        for key, text in json.loads(out.read_text()).items():
            assert key.startswith("@") or shown_by_icu(text, language)
