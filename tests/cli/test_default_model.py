"""Commands that are given no model, or a decoder-only one."""

import json
import os
import subprocess
from urllib.request import Request, urlopen

import pytest

from latticemt import train
from support import memory
from support.servers import LATTICEMT, STORED_DOMAIN, serve

SOURCE, TARGET = memory.HELD_OUT[0]


def command(*words, **options):
    return subprocess.run([*LATTICEMT, *map(str, words)], capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, tiny_folder):
    """A domain that records a random Llama."""
    folder = tmp_path_factory.mktemp("recorded")
    train(folder / "de", "en", "de", parallel=[memory.write(folder)], model=tiny_folder("llama"))
    return folder / "de"


def test_translate_takes_the_domains_model_and_says_so_once(recorded, tiny_folder):
    done = command("translate", "--domain", recorded, input=f"{SOURCE}\n")
    assert (done.returncode, done.stdout) == (0, f"{TARGET}\n")
    assert (
        done.stderr == f"latticemt: using the domain's model, {tiny_folder('llama')}; --model names another\n"
    )


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        (["--domain", STORED_DOMAIN], "tencent/Hy-MT2-1.8B"),
        (["--source-lang=en", "--target-lang=fi"], "utter-project/EuroLLM-1.7B-Instruct"),
    ],
)
def test_the_default_is_named_before_it_is_fetched(tmp_path, flags, model):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    notice, error = command("translate", *flags, input="A b.\n", env=offline).stderr.splitlines()
    assert notice.startswith(f"latticemt: using {model}, the default model from en to ")
    assert f"cannot load the model '{model}'" in error


def test_a_bad_prompt_file_is_reported_before_a_model_loads(tmp_path):
    (tmp_path / "prompt").write_text("Translate {text}")
    done = command("translate", "--model", "/absent", "--prompt", tmp_path / "prompt", input="a\n")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "unknown field '{text}'" in done.stderr


def test_a_server_takes_its_domains_models_and_answers_over_http(recorded, tmp_path):
    with serve(tmp_path, "--domain", recorded, "--http-port", 0, "--workers", 1) as server:

        def translated(text, target):
            body = json.dumps({"q": text, "source": "en", "target": target}).encode()
            request = Request(
                f"http://{server.http_address}/translate", body, {"Content-Type": "application/json"}
            )
            with urlopen(request) as answer:
                return json.load(answer)["translatedText"]

        assert translated(SOURCE, "de") == TARGET
        assert "%s" in translated("Yes %s", "uk")
