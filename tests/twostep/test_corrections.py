"""Two-step domains of labelled text learn raw corrections, and forget."""

import shutil
from pathlib import Path

import pytest

from latticemt import DomainError, Translator
from latticemt.domains.domain import Domain
from latticemt.domains.folding import fold
from support import czech

NEW = "The new wombat is missing.", "Nový vombat chybí."
STORED = czech.PAIRS[0][0], czech.raw(czech.PAIRS[0][1])


def check_new_word_and_inflection(folder):
    translator = Translator("none", domain=folder)
    result = translator.translate("The old wombat is missing.")
    assert (result.text, result.closest.target) == ("Starý vombat chybí.", NEW[1])
    assert [(source, translator.translate(source).text) for source, _ in czech.UNSEEN] == czech.UNSEEN


def test_folding_and_forgetting_keep_labels_and_monolingual_text(two_steps, tmp_path):
    folder = shutil.copytree(two_steps, tmp_path / "domain")
    (translator := Translator("none", domain=folder)).learn([NEW])
    check_new_word_and_inflection(folder)
    assert fold(folder) and translator.forget([STORED]).forgotten == 1
    check_new_word_and_inflection(folder)
    base = Domain.stored(folder).base
    assert STORED[1] not in {*base.labels.targets, *base.monolingual, *(each.target for each in base.pairs)}
    with pytest.raises(DomainError, match="would have none left"):
        translator.forget([NEW, *((source, "") for source, _ in czech.PAIRS)])


def test_a_domain_without_its_labels_learns_but_forgets_only_corrections(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "domain")
    (translator := Translator("none", domain=folder)).learn([NEW])
    check_new_word_and_inflection(folder)
    with pytest.raises(DomainError, match="train it again without"):
        translator.forget([NEW, STORED])
    assert not fold(folder) and translator.forget([NEW]).forgotten == 1
