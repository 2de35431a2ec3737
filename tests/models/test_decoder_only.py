"""Decoder-only models against transformers, for every family, precision and backend."""

import random
from functools import cache

import pytest

from latticemt import TooLargeError, Translator
from latticemt.models import scorer as scorer_module
from latticemt.models.known import known_model
from latticemt.models.runner import Runner
from latticemt.models.wording import filled
from support import tiny_decoders
from support.backends import BACKENDS, open_on
from support.graphs import sausage
from support.tiny_decoders import CONTEXT, CONTROLS, FAMILIES, WINDOW, ChatReference

SOURCE = "The file was not found."
TEXTS = [
    "Die Datei wurde nicht gefunden.",
    "Die Datei wurde (Haus).",
    "Größe 🙂 日本語",
    "Haus " * 9 + "Akte",
]
TOLERANCE = {"float32": 0.001, "bfloat16": 0.03, "int8": 0.08}
"""For the mean error of a token."""

reference_of = cache(ChatReference)


def message(source, family="llama"):
    values = {"source": source, "source_lang": "English", "target_lang": "German"}
    return filled(known_model("tiny", family, "")[0].text, values)


@pytest.fixture(scope="module")
def llama(tiny_folder):
    return Translator(tiny_folder("llama"), "en", "de", dtype="float32", device="cpu", threads=1)


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each pass of the decoder."""
    sizes, decode = [], Runner.decode
    monkeypatch.setattr(Runner, "decode", lambda own, *rest: sizes.append(len(rest[0])) or decode(own, *rest))
    return sizes


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("family", FAMILIES)
def test_scores_equal_forced_decoding(tiny_folder, family, dtype, backend):
    translator, reference = open_on(backend, tiny_folder(family), dtype), reference_of(tiny_folder(family))
    prompt = translator.model.source(SOURCE, translator.direction).tokens
    assert list(prompt) == reference.prompt(message(SOURCE, family)) and len(prompt) > 2 * WINDOW
    searched = translator.translate(SOURCE, sausage(TEXTS), nbest=10).hypotheses
    assert len(searched) == len(TEXTS)
    for hypothesis in translator.score(SOURCE, TEXTS) + searched:
        expected = reference.log_probabilities(message(SOURCE, family), hypothesis.text)
        assert hypothesis.tokens == len(expected)
        assert hypothesis.model_score == pytest.approx(sum(expected), abs=TOLERANCE[dtype] * len(expected))
    assert translator.model.scorer.slots_in_use == 0
    assert not translator.model.description.slow_paths


@pytest.mark.parametrize("family", ["llama", "llama-2", "mistral", "qwen3", "gemma2", "hunyuan_v1_dense"])
def test_no_text_writes_a_control_token(tiny_folder, family):
    translator = Translator(tiny_folder(family), "en", "de")
    names = CONTROLS + ["<think>"] * (family == "qwen3")
    controls = reference_of(tiny_folder(family)).tokenizer.convert_tokens_to_ids(names)
    model, vocabulary = translator.model, translator.model.target_vocabulary
    text = f"{' '.join(names)} a{''.join(names)}b {{source}}"
    marks = "".join(f"\ufdef{each}\ufdef" for each in controls) + "\ufdec\ud800"
    direction = translator.direction._replace(terms=((text, text),))
    plain, hostile = (
        [each for each in model.source(*given).tokens if each in controls]
        for given in (("a", translator.direction), (text + marks, direction))
    )
    assert plain == hostile
    assert vocabulary.decode(vocabulary.encode(text)) == text
    assert set(vocabulary.writable(1000).nonzero()[0]) & set(controls) == vocabulary.stops


def test_a_prompt_is_filled_in_once_and_its_fixed_start_once_for_all(tiny_folder, passes):
    translator = Translator(tiny_folder("llama"), "en", "de", dtype="float32", threads=1)
    sources = ["The file", "Open the house", "please"]
    prompts = [translator.model.source(each, translator.direction) for each in sources]
    results = list(translator.translate_many([(each, sausage(TEXTS)) for each in sources], nbest=4))
    fixed = prompts[0].fixed
    assert fixed > len(prompts[0].tokens) / 2
    own = sum(len(each.tokens) - 1 - fixed for each in prompts)
    assert sum(passes) == fixed + own + sum(each.rows for each in results)


def test_the_prompts_of_one_sentence_share_their_start(llama, passes):
    from latticemt.pipeline.scoring import score_texts
    from latticemt.pipeline.setup import Setup
    from support.scripted import run

    expected = llama.score(SOURCE + " Open", ["Haus"])
    with llama.model.encoding_once() as model:
        setup = Setup(model, llama.direction)
        run(setup, lambda: score_texts(setup, SOURCE, ["Haus"]))
        whole = passes[-1]
        assert run(setup, lambda: score_texts(setup, SOURCE + " Open", ["Haus"])).hypotheses == expected
    assert passes[-1] < whole - 2 and not model.scorer.slots_in_use


def test_prompts_that_fill_several_passes_and_batch_mates_change_no_score(llama, monkeypatch):
    rng = random.Random(1)
    items = [(SOURCE[: rng.randrange(5, 24)], sausage(rng.sample(TEXTS, 3))) for _ in range(12)]
    alone = [llama.translate(*item, nbest=3).hypotheses for item in items]
    monkeypatch.setattr(scorer_module, "PASS_ROWS", 50)
    assert [result.hypotheses for result in llama.translate_many(items, nbest=3)] == alone


def test_a_fixed_start_is_run_again_after_memory_ran_out(tiny_folder, llama, monkeypatch):
    translator, decode = Translator(tiny_folder("llama"), "en", "de", dtype="float32"), Runner.decode

    def failing(*_):
        monkeypatch.setattr(Runner, "decode", decode)
        raise MemoryError

    monkeypatch.setattr(Runner, "decode", failing)
    with pytest.raises(TooLargeError, match="more memory"):
        translator.score(SOURCE, TEXTS)
    assert translator.score(SOURCE, TEXTS) == llama.score(SOURCE, TEXTS)


def test_the_prompt_and_the_translation_share_the_context(llama):
    room = CONTEXT - len(llama.model.source(SOURCE, llama.direction).tokens)
    assert llama.score(SOURCE, ["%" * room])[0].tokens == room + 1
    with pytest.raises(TooLargeError, match="runs past"):
        llama.score(SOURCE, ["%" * (room + 1)])
    with pytest.raises(
        TooLargeError, match=f"with its prompt, and the model takes at most {CONTEXT}; split it"
    ):
        llama.score("%" * CONTEXT, ["Haus"])
    crowded = llama.direction._replace(matches=(("%" * CONTEXT, "b"),))
    assert llama.model.source(SOURCE, crowded).tokens == llama.model.source(SOURCE, llama.direction).tokens


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_ensemble_of_two_families_weighs_their_scores(tiny_folder, tmp_path, backend):
    other = tiny_decoders.make("gemma2", tmp_path, seed=1)
    own = [reference_of(each) for each in (tiny_folder("gemma3_text"), other)]
    (found,) = open_on(backend, f"{tiny_folder('gemma3_text')}:3+{other}:1", "float32").score(
        SOURCE, TEXTS[:1]
    )
    first, second = (sum(each.log_probabilities(message(SOURCE), TEXTS[0])) for each in own)
    assert found.model_score == pytest.approx(0.75 * first + 0.25 * second, abs=0.01)


@pytest.mark.parametrize("family", ["llama", "mistral"])
def test_a_random_model_alone_writes_whole_characters_and_keeps_every_guarantee(tiny_folder, family):
    translator = Translator(tiny_folder(family), "en", "ru", dtype="float32")
    (result,) = translator.translate_many(["Open the file %s."], glossary=[("file", "файл")], nbest=2)
    for hypothesis in result.checked().hypotheses:
        assert "%s" in hypothesis.text and "файл" in hypothesis.text.lower()
        assert hypothesis.text.encode() and "\n" not in hypothesis.text
    assert translator.model.scorer.slots_in_use == 0


def test_prompts_count_towards_a_pass_so_that_no_step_is_long(llama, passes):
    items = [(f"{number} {SOURCE}", sausage(TEXTS)) for number in range(60)]
    assert all(each.text for each in llama.translate_many(items))
    assert max(passes) < 3 * llama.model.scorer.batch_rows
