import json
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from latticemt import ModelError, SettingsError, Translator


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return Path(shutil.copytree(tiny_folder("t5"), tmp_path / "model"))


def test_a_folder_that_is_not_there(tmp_path):
    with pytest.raises(ModelError, match="give a hub name or a model's folder") as caught:
        Translator(tmp_path / "absent")
    assert "\n" not in str(caught.value)


def test_a_family_that_is_not_supported(folder):
    (folder / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(ModelError, match="of type 'gpt2'; use T5"):
        Translator(folder)


def test_missing_weights_are_not_made_up(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["decoder.final_layer_norm.weight"]
    save_file(weights, folder / "less.safetensors", {"format": "pt"})
    (folder / "less.safetensors").replace(folder / "model.safetensors")
    with pytest.raises(ModelError, match=r"lacks weights such as decoder\.final_layer_norm"):
        Translator(folder)


def test_a_missing_tokenizer_is_not_made_up(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        Translator(folder, "en", "de")


def test_a_models_own_code_never_runs(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "own.Config", "AutoModelForSeq2SeqLM": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config))
    assert Translator(folder, "en", "de").model.description.family == "t5"
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": "float16"}, "use one of"),
        ({"device": "gpu"}, "use auto"),
        ({"device": "cuda:99"}, "not here"),
    ],
)
def test_a_wrong_dtype_or_device(folder, options, message):
    with pytest.raises(SettingsError, match=message):
        Translator(folder, **options)
