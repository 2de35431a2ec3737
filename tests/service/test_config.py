import os

import pytest

import latticemt_client as lc
from latticemt import SettingsError
from latticemt_server.config import Config, ModelConfig, read_config
from support.servers import serve

TOML = """
source_lang = "en"
max-batch = 1
max_streams = 1
max_queue_items = 1
hang_seconds = 30

[[models]]
model = "none"
name = "plain"
target_lang = "de"

[[models]]
model = "none"
name = "french"
target_lang = "fr"
"""


def test_flags_beat_the_environment_which_beats_the_file(tmp_path):
    (tmp_path / "server.toml").write_bytes(b"\xef\xbb\xbf" + TOML.replace("\n", "\r\n").encode())
    env = {
        "LATTICEMT_CONFIG": str(tmp_path / "server.toml"),
        "LATTICEMT_MAX_BATCH": "2",
        "LATTICEMT_MAX_STREAMS": "2",
    }
    with (
        serve(tmp_path, "--max-batch", 1024, env=os.environ | env) as server,
        lc.Client(server.address) as client,
    ):
        info = client.info()
    assert (info.limits.batch, info.limits.streams, info.limits.queue_items) == (1024, 2, 1)
    assert [(each.name, each.source_lang, each.target_lang) for each in info.models] == [
        ("plain", "en", "de"),
        ("french", "en", "fr"),
    ]
    assert server.address.startswith("127.0.0.1:")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prot = 1", "the key 'prot' is unknown"),
        ('port = "1"', "port must be a whole number"),
        ("workers = true", "workers must be a whole number"),
        ("port = ", "Invalid value"),
        ('learn = "git"', "learn is a list"),
        ('learn = ["git"]\n' + TOML, "none of the domains; add --domain"),
        ('models = ["a"]', r"starts with \[\[models\]\]"),
        ('[[models]]\nname = "a"', "needs a key such as model"),
        (TOML + "port = 1", "move it above the first"),
        ("drain_seconds = nan\n" + TOML, "drain-seconds is nan"),
        ('tls_client_ca = "ca.crt"\n' + TOML, "set tls-cert and tls-key"),
    ],
)
def test_a_wrong_file(tmp_path, text, message):
    (tmp_path / "server.toml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        Config(**read_config(tmp_path / "server.toml"))


def test_a_model_flag():
    flags = ["org/model", "short=org/model", "./runs/lr=3"]
    expected = [ModelConfig("org/model"), ModelConfig("org/model", "short"), ModelConfig("./runs/lr=3")]
    assert list(map(ModelConfig.from_flag, flags)) == expected
