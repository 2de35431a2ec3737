"""Prompts: makers' wordings, prompt files, chat templates, and the models and languages that are refused."""

import codecs
import json
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest
import torch
from huggingface_hub.errors import GatedRepoError
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

from latticemt import LanguageError, LatticeMTError, ModelError, SettingsError, Translator
from latticemt.models import loading
from latticemt.models.known import default_model
from latticemt.models.wording import Wording, read_wording
from latticemt_client.files import FileError
from support import tiny_decoders
from support.tiny_decoders import CONTEXT, ChatReference


def prompt_of(translator, source="A b.", **shown):
    """The prompt as text, with each control token in braces."""
    vocabulary = translator.model.target_vocabulary
    names = {token: name for name, token in vocabulary._controls.items()}
    tokens = translator.model.source(source, translator.direction._replace(**shown)).tokens
    pieces = zip(tokens, vocabulary.whole_pieces(tokens), strict=True)
    return "".join(f"{{{names[token]}}}" if token in names else piece for token, piece in pieces)


def copied(folder, path, **config):
    shutil.copytree(folder, path)
    file = path / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | config))
    return path


@pytest.mark.parametrize(
    ("family", "name", "target", "expected"),
    [
        (
            "hunyuan_v1_dense",
            "Hy-MT2-1.8B",
            "zh-TW",
            "{<s>}{<｜User｜>}Translate the following text into Traditional Chinese. Note that you should "
            "only output the translated result without any additional explanation:\n\nA b.{<｜Assistant｜>}",
        ),
        (
            "llama",
            "EuroLLM-9B-Instruct",
            "pt-BR",
            "{<|im_start|>}system\n{<|im_end|>}\n{<|im_start|>}user\nTranslate the following English source "
            "text to Brazilian Portuguese:\nEnglish: A b. \nBrazilian Portuguese: {<|im_end|>}\n"
            "{<|im_start|>}assistant\n",
        ),
        (
            "gemma2",
            "Tower-Plus-2B",
            "de",
            "{<s>}{<start_of_turn>}user\nTranslate the following English source text to German:\n"
            "English: A b.\nGerman:{<end_of_turn>}\n{<start_of_turn>}assistant\n",
        ),
        (
            "mistral",
            "Seed-X-PPO-7B",
            "de-AT",
            "{<s>} Translate the following English sentence into Austrian German:\nA b. <de>",
        ),
    ],
)
def test_a_known_model_gets_its_makers_wording(tiny_folder, tmp_path, family, name, target, expected):
    assert prompt_of(Translator(copied(tiny_folder(family), tmp_path / name), "en", target)) == expected


def test_translategemma_is_known_by_its_template_which_takes_no_text(tmp_path):
    template = "{{ messages[0].content[0].source_lang_code or raise_exception('give a list') }}"
    translator = Translator(tiny_decoders.make("gemma3_text", tmp_path, template=template), "en", "cs")
    prompt = prompt_of(translator)
    assert prompt.startswith("{<s>}{<start_of_turn>}user\nYou are a professional English (en) to Czech (cs) ")
    assert prompt.endswith("into Czech:\n\n\nA b.{<end_of_turn>}\n{<start_of_turn>}model\n")
    vocabulary = translator.model.target_vocabulary
    assert vocabulary.end == vocabulary._controls["<end_of_turn>"]


@pytest.mark.parametrize("family", ["llama", "llama-2", "mistral", "gemma2"])
@pytest.mark.parametrize(("ending", "space"), [("\\n", ""), (": ", " "), ("<|im_end|>", "")])
def test_a_text_has_the_tokens_that_it_has_after_its_prompt(tiny_folder, tmp_path, family, ending, space):
    (file := tmp_path / "prompt.toml").write_text(f'chat = false\ntext = "{{source}} German{ending}"')
    translator, text = Translator(tiny_folder(family), "en", "de", prompt=file), "Die (Datei) 12 öffnen"
    vocabulary, (first, *rest) = translator.model.target_vocabulary, text.split()
    assert vocabulary.encode(text) == sum(map(vocabulary.encode_unit, rest), vocabulary.encode_first(first))
    whole = f"A b. German{ending.strip()}{space}{text}".replace("\\n", "\n")
    tokens = translator.model.source("A b.", translator.direction).tokens + vocabulary.encode(text)
    assert list(tokens) == AutoTokenizer.from_pretrained(tiny_folder(family)).encode(whole)


def test_terms_and_matches_stand_in_the_makers_form(tiny_folder):
    translator = Translator(tiny_folder("hunyuan_v1_dense"), "en", "de")
    prompt = prompt_of(translator, terms=(("b", "Bö"),), matches=(("A {source}.", "Ein c."),))
    assert "translations:\nb translates to Bö\nA {source}. translates to Ein c.\n\nTranslate the " in prompt


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_prompt_file_as_editors_save_it(tmp_path, encoding, end):
    (tmp_path / "prompt.txt").write_bytes(f"Übersetze:{end}{end}{{source}}{end}{end}".encode(encoding))
    assert read_wording(tmp_path / "prompt.txt") == Wording("Übersetze:\n\n{source}")


def test_a_prompt_file_with_a_system_message_and_the_start_of_the_answer(tiny_folder, tmp_path):
    table = 'system = "Be {{brief}}."\r\ntext = "{source}"\r\nanswer = "{target_lang}: "\r\n'
    (file := tmp_path / "prompt.toml").write_bytes(codecs.BOM_UTF8 + table.encode())
    translator = Translator(tiny_folder("llama"), "en", "de", prompt=file)
    assert prompt_of(translator) == (
        "{<|im_start|>}system\nBe {brief}.{<|im_end|>}\n{<|im_start|>}user\nA b.{<|im_end|>}\n"
        "{<|im_start|>}assistant\nGerman:"
    )
    vocabulary = translator.model.target_vocabulary
    assert vocabulary.encode("Die Datei") == vocabulary.encode_unit("Die") + vocabulary.encode_unit("Datei")
    refusing = Translator(tiny_folder("gemma2"), "en", "de", prompt=file)
    assert "user\nBe {brief}.\n\nA b.{<end_of_turn>}" in prompt_of(refusing)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", r"a.txt: the prompt has no \{source\}; put"),
        (
            "a.txt",
            "To {language}:\n{source}",
            r"a.txt: line 1 of the prompt has the unknown field .*\{target_lang\}",
        ),
        ("a.toml", 'txet = "{source}"', "a.toml: the key 'txet' is unknown; use: text"),
        ("a.toml", 'text = "{source}"\nmatch = "{target}"', r"a.toml: match has no \{source\}"),
        ("a.toml", 'text = "{source}"\nmatches = 9', "a.toml: matches is 9, but must be from 0 to 4"),
        (
            "a.txt",
            "%" * CONTEXT + "{source}",
            f"the prompt has 6.. tokens with no .* takes {CONTEXT} in all; give",
        ),
        ("a.txt", None, "cannot read .*a.txt"),
    ],
)
def test_a_bad_prompt_file(tiny_folder, tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises((LatticeMTError, FileError), match=message):
        Translator(tiny_folder("llama"), "en", "de", prompt=tmp_path / name)


def test_an_encoder_decoder_takes_no_prompt(tiny_folder, tmp_path):
    (tmp_path / "prompt").write_text("{source}")
    with pytest.raises(ModelError, match="takes no prompt; leave out --prompt"):
        Translator(tiny_folder("t5"), "en", "de", prompt=tmp_path / "prompt")


def test_a_model_with_no_template_needs_a_prompt_and_takes_it_as_plain_text(tmp_path):
    folder = tiny_decoders.make("mistral", tmp_path / "base", template=None)
    (tmp_path / "prompt").write_text("English: {source}\nGerman: ")
    for _ in ("before it is packed", "and after"):
        with pytest.raises(ModelError, match=r"has no chat template; .* --prompt FILE"):
            Translator(folder, "en", "de")
        translator = Translator(folder, "en", "de", prompt=tmp_path / "prompt")
    model, tokenizer = translator.model, ChatReference(folder).tokenizer
    tokens = (
        *model.source("A b.", translator.direction).tokens,
        *model.target_vocabulary.encode("Die Datei"),
    )
    assert list(tokens) == tokenizer.encode("English: A b.\nGerman: Die Datei")
    assert model.target_vocabulary.end == tokenizer.eos_token_id


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "phi3"}, "is of type 'phi3'; use T5, .* Llama, Mistral"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "is of type 'own'; use T5"),
        ({"quantization_config": {"quant_method": "fp8"}}, "is quantized; use its original weights"),
        ({"num_hidden_layers": 4}, "lacks weights such as model.layers.3"),
        ({"intermediate_size": 1 << 34}, r"needs [\d.]+ GiB of memory to load in .* name a smaller model"),
    ],
)
def test_a_model_that_cannot_be_loaded(tiny_folder, tmp_path, config, message):
    with pytest.raises(ModelError, match=message):
        Translator(copied(tiny_folder("llama"), tmp_path / "model", **config), "en", "de")


def test_too_little_memory_names_a_precision_that_fits(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "free_memory", lambda: 280_000)
    folder = copied(tiny_folder("llama"), tmp_path / "model")
    (folder / "model.safetensors").unlink()  # it is not read
    with pytest.raises(ModelError, match=r"to load in float32, and .* is free; use --dtype bfloat16"):
        Translator(folder, "en", "de", dtype="float32")


def test_a_gated_model(monkeypatch):
    def refuse(*_, **__):
        raise GatedRepoError("401", response=httpx2.Response(401, request=httpx2.Request("GET", "/")))

    monkeypatch.setattr("transformers.utils.hub.hf_hub_download", refuse)
    with pytest.raises(ModelError, match=r"'maker/gated' is gated; accept its terms .* HF_TOKEN"):
        Translator("maker/gated", "en", "de")


def test_a_models_own_code_is_not_run(tiny_folder, tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    folder = copied(tiny_folder("llama"), tmp_path / "model", auto_map=classes)
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    Translator(folder, "en", "de")
    (folder / "chat_template.jinja").write_text("{{ cycler.__init__.__globals__.os.getcwd() }}")
    with pytest.raises(ModelError, match=r"cannot load .* unsafe"):
        Translator(folder, "en", "de")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("form", ["bfloat16", "pickled"])
def test_weights_in_other_forms(tiny_folder, tmp_path, form):
    folder = copied(tiny_folder("llama"), tmp_path / "model")
    weights = load_file(file := folder / "model.safetensors")
    if form == "pickled":
        torch.save(weights, folder / "pytorch_model.bin")
        file.unlink()
    else:
        save_file({name: each.bfloat16() for name, each in weights.items()}, file)
    own, expected = (
        Translator(each, "en", "de", dtype="bfloat16") for each in (folder, tiny_folder("llama"))
    )
    (found,), (wanted,) = (each.score("A b.", ["Die Datei"]) for each in (own, expected))
    assert found.model_score == pytest.approx(wanted.model_score, abs=0.05)


def test_a_warm_start_imports_neither_torch_nor_transformers_nor_jinja(tiny_folder):
    Translator(tiny_folder("qwen3"), "en", "de", device="cpu")
    code = (
        "import sys, latticemt; "
        "latticemt.Translator(sys.argv[1], 'en', 'fr', device='cpu').score('a', ['b']); "
        "print({'torch', 'transformers', 'jinja2'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tiny_folder("qwen3")], text=True) == "set()\n"


def test_languages_are_those_of_a_known_model_or_any_with_a_name(tiny_folder, tmp_path):
    folder = copied(tiny_folder("hunyuan_v1_dense"), tmp_path / "Hy-MT2-7B")
    with pytest.raises(LanguageError, match="lacks the target language 'sw'"):
        Translator(folder, "en", "sw")
    assert "into Swahili." in prompt_of(Translator(tiny_folder("llama"), "en", "sw"))
    for source, target, message in (("en", "qqq", "lacks the target"), ("", "de", "needs a source language")):
        with pytest.raises(LanguageError, match=message):
            Translator(tiny_folder("llama"), source, target)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("en", "de-CH", "Hy-MT2"),
        ("ja", "zh-TW", "Hy-MT2"),
        ("en", "tl", "Hy-MT2"),
        ("en", "nb", "EuroLLM"),
        ("fi", "de", "EuroLLM"),
        ("fi", "th", "madlad"),
        ("en", "sw", "madlad"),
    ],
)
def test_the_default_model_has_both_languages(source, target, expected):
    assert Path(default_model(source, target)).name.startswith(expected)


def test_the_default_model_needs_languages():
    with pytest.raises(
        SettingsError, match="name a model with --model, or give --source-lang and --target-lang"
    ):
        Translator(target_lang="de")
