"""A decoder-only model's own answers, on a scripted model with a byte-level vocabulary."""

import math
from dataclasses import replace
from functools import cache

import pytest

from latticemt.constraints.terms.matching import Glossary
from latticemt.models.byte_vocabulary import saved_byte_tokenizer
from latticemt.models.chat import chat_format
from latticemt.models.description import Description
from latticemt.models.known import any_languages
from latticemt.models.model import Model
from latticemt.models.prompter import Prompter
from latticemt.models.wording import Wording
from latticemt.pipeline.request import prepare
from latticemt.pipeline.setup import Setup
from latticemt.settings import Settings
from latticemt_client.items import Item, Term
from support import tiny_decoders
from support.scripted import OFF_SCRIPT, ScriptedScorer, run


class Answering(ScriptedScorer):
    """It gives one answer to any prompt. Off that, it would end."""

    def __init__(self, tokens):
        self._tokens = tokens

    def run(self, rows):
        for row in rows:
            prefix, node = (), row
            while node.parent is not None:
                prefix, node = (node.token, *prefix), node.parent
            is_on = self._tokens[: len(prefix)] == prefix
            best = self._tokens[len(prefix) if is_on else -1], math.log(0.99 if is_on else 0.01)
            row.slot, row.likeliest = 0, [best]
            row.scores = [best[1] if token == best[0] else OFF_SCRIPT for token in row.candidates]


@cache
def prompter():
    tokenizer = tiny_decoders.tokenizer_of(*tiny_decoders.FAMILIES["llama"][:2])
    tokenizer.add_tokens([".\n\n", ":\n"])  # as Qwen has them
    saved = saved_byte_tokenizer(tokenizer, "", [tokenizer.eos_token_id], len(tokenizer))
    return Prompter(Wording("{source}"), chat_format(tokenizer), saved)


def translate(source, answer, target="de", end=None, glossary=None, **settings):
    vocabulary, languages = prompter().vocabulary, any_languages()
    scorer = Answering((*vocabulary.encode(answer), end or vocabulary.end))
    model = Model(
        Description("a", "llama", "", "cpu", 512, languages), scorer, vocabulary, vocabulary, prompter()
    )
    setup = Setup(model, languages.direction("en", target), Settings(**settings), glossary=glossary)
    return run(setup, prepare(replace(setup, checks=False), Item(source)))


@pytest.mark.parametrize("beam", [1, 4])
@pytest.mark.parametrize(
    "answer",
    [
        "Die Datei fehlt.",
        "\n\nDie Datei fehlt.\n",
        "Die Datei fehlt.\n\nThis means that the file is missing.",
        "Here is the translation:\n\nDie Datei fehlt.",
        "Sure!\nHere's the German translation.\nDie Datei fehlt.\nAnything else?",
        "Hier ist die Übersetzung: Die Datei fehlt.",
        "German: Die Datei fehlt.",
        "**Deutsch:** Die Datei fehlt.",
        "English: The file is missing.\nGerman: Die Datei fehlt.",
        '"Die Datei fehlt."',
        "„Die Datei fehlt.“",
        "```text\nDie Datei fehlt.\n```",
        'The German translation of "The file is missing." is "Die Datei fehlt."',
        'The translation is: "Die Datei fehlt." (Note: this is formal.)',
    ],
)
def test_only_the_translation_is_taken(answer, beam):
    assert translate("The file is missing.", answer, beam=beam).text == "Die Datei fehlt."


@pytest.mark.parametrize(
    ("source", "answer"),
    [
        ("Your files:", "Ihre Dateien:"),
        ("Translation: done", "Übersetzung: fertig"),
        ("German: not installed", "Deutsch: nicht installiert"),
        ("The translation starts at 5 pm.", "Die Übersetzung beginnt um 17:00 Uhr."),
        ("Error - no file", "Fehler: keine Datei"),
        ('"Open the file"', "„Datei öffnen“"),
        ("'a' is not 'b'", "„a“ ist nicht „b“"),
        ("Open it (note the name)", "Öffnen (Note beachten)"),
    ],
)
def test_what_the_source_has_is_no_preamble(source, answer):
    assert translate(source, answer).text == answer


def test_a_label_before_a_translation_with_its_own_colon():
    assert translate("Error: no file", "German: Fehler: keine Datei").text == "Fehler: keine Datei"
    assert translate("Your files:", "Ihre Dateien:\nThat is all.").text == "Ihre Dateien:"


def test_a_preamble_uses_up_no_placeholder():
    answer = 'The translation of "Open X now" is: Jetzt X öffnen\nDone.'
    assert translate("Open %s now", answer).text == "Jetzt %s öffnen"


def test_any_of_the_models_stop_tokens_ends_it_and_the_score_is_the_texts():
    (other,) = prompter().vocabulary.stops - {prompter().vocabulary.end}
    (found,) = translate("The file", "Die Datei", end=other).hypotheses
    assert found.text == "Die Datei" and found.model_score < OFF_SCRIPT


@pytest.mark.parametrize(
    ("target", "term", "answer"),
    [
        ("ru", "файл", "Откройте файл X 🙂"),
        ("ja", "ファイル", "ファイルXを開く"),
        ("hi", "फ़ाइल", "फ़ाइल X खोलें"),
    ],
)
def test_characters_that_span_tokens_meet_terms_and_placeholders(target, term, answer):
    assert len(prompter().vocabulary.encode(term)) > len(term)
    result = translate("Open the file %s", answer, target, glossary=Glossary([Term("file", term)]))
    assert (result.text, result.terms) == (answer.replace("X", "%s"), [Term("file", term)])


def test_a_model_that_runs_on_is_ended_at_a_whole_character():
    answer = "".join(map(chr, range(0x4E00, 0x4E00 + 150)))
    text = translate("Yes", answer, "de").text
    assert answer.startswith(text) and 0 < len(text) < 20
