import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from latticemt import ModelError, SettingsError, Translator
from support.reference import Reference
from support.tiny import FAMILIES

SOURCE, TEXT = "The file was not found.", "Die Datei wurde nicht gefunden."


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


def test_a_tokenizer_of_bytes_is_refused(folder):
    for path in folder.glob("tokenizer*"):
        path.unlink()
    transformers.ByT5Tokenizer().save_pretrained(folder)
    with pytest.raises(ModelError, match="has a ByT5Tokenizer; use one with a SentencePiece"):
        Translator(folder, "en", "de")


def test_a_multilingual_model_with_another_familys_tokenizer_is_refused(folder, tiny_folder):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(Path(tiny_folder("mbart"), name), folder)
    with pytest.raises(ModelError, match="T5Tokenizer names no languages"):
        Translator(folder, "en", "de")


@pytest.mark.parametrize(
    ("family", "embeddings", "stale"),
    [
        ("marian", "model.shared", True),
        ("marian", "model.decoder.embed_tokens", True),
        ("marian", "model.encoder.embed_tokens", True),
        ("marian", "lm_head", False),
        ("marian-separate", "model.decoder.embed_tokens", True),
        ("nllb", "model.shared", True),
        ("mbart-50", "model.shared", True),
        ("t5", "shared", True),
        ("flan-t5", "shared", False),
        ("madlad", "decoder.embed_tokens", False),
    ],
)
def test_the_head_is_the_one_that_was_trained(tiny_folder, tmp_path, family, embeddings, stale):
    """The checkpoint keeps the embeddings under one name only, and a head beside them."""
    reference = Reference(tiny_folder(family), **FAMILIES[family])
    weights = reference.model.state_dict()
    table = reference.model.get_decoder().embed_tokens.weight.detach()
    head = torch.randn_like(table) if stale else weights["lm_head.weight"]
    weights = {name: each for name, each in weights.items() if each.data_ptr() != table.data_ptr()}
    weights |= {"lm_head.weight": head, f"{embeddings}.weight": table}
    shutil.copytree(tiny_folder(family), tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(weights, tmp_path / "model/pytorch_model.bin")
    (scored,) = Translator(tmp_path / "model", "en", "de", dtype="float32").score(SOURCE, [TEXT])
    assert scored.model_score == pytest.approx(reference.score(SOURCE, TEXT), abs=0.01)


def test_a_downloaded_model_never_calls_the_hub(tiny_folder, tmp_path):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_POST = do_GET

    for name in ("safe", "bin", "refused", "partial"):
        repository = tmp_path / f"hub/models--org--{name}"
        snapshot = shutil.copytree(tiny_folder("marian"), repository / "snapshots" / ("a" * 40))
        (repository / "refs").mkdir()
        (repository / "refs/main").write_text("a" * 40)
        if name == "bin":
            torch.save(load_file(snapshot / "model.safetensors"), snapshot / "pytorch_model.bin")
        if name == "refused":
            (snapshot / "config.json").write_text('{"model_type": "gpt2"}')
        if name != "safe":
            (snapshot / "model.safetensors").unlink()
    script = """if True:
        import pytest
        from latticemt import ModelError, Translator
        Translator("org/safe"), Translator("org/bin"), pytest.raises(ModelError, Translator, "org/refused")
        print(flush=True), input()
        pytest.raises(ModelError, Translator, "org/partial")
    """
    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        environment["HF_HUB_ETAG_TIMEOUT"] = "1500000000"  # more than a connection can wait
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script], env=environment, **pipes) as child:
            child.stdout.readline()
            while_downloaded = list(requests)
            child.communicate(b"\n")
        hub.shutdown()
    assert (while_downloaded, child.returncode) == ([], 0)
    assert any("org/partial" in path for path in requests)  # an interrupted download goes on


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
