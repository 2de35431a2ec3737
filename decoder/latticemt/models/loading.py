"""Loading a model from the Hugging Face hub or a folder, through transformers."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from huggingface_hub import constants as hub_settings

from latticemt.models.assembly import Checkpoint
from latticemt.models.backend import Backend
from latticemt.models.conversion import Converter
from latticemt.models.devices import reason_of
from latticemt.models.families import FAMILIES
from latticemt.models.languages import languages_of
from latticemt.models.revisions import downloaded_snapshot
from latticemt.models.tokenizing import is_sentencepiece, saved_tokenizers
from latticemt_client.errors import LatticeMTError, ModelError

_T5_TOKENS = 512


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep transformers' progress bars and reports off a pipeline's standard error."""
    log = transformers.utils.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    if not sys.stderr.isatty():
        log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()


def _read(name: str, place: str) -> tuple[Any, Any]:
    config = transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)
    if config.model_type not in FAMILIES:
        raise ModelError(
            f"the model {name!r} is of type {config.model_type!r}; "
            "use T5, Flan-T5, MADLAD-400, Marian, M2M100, NLLB or mBART"
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False)
    if len(tokenizer) < len(tokenizer.all_special_ids) + 8:  # it makes one up when the files are missing
        raise FileNotFoundError("this one lacks its tokenizer; save that into the same folder")
    if not is_sentencepiece(tokenizer):
        raise ModelError(
            f"the model {name!r} has a {type(tokenizer).__name__}; use one with a SentencePiece vocabulary"
        )
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        place, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
    )
    if missing := report["missing_keys"]:  # transformers would fill them with random numbers
        raise ModelError(f"the model {name!r} lacks weights such as {min(missing)}; save it again whole")
    return model, tokenizer


def limit_hub_timeouts() -> None:
    """Keep the hub's timeouts to what `epoll` can wait. With a longer one, httpcore2 2.19 cannot connect."""
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(hub_settings, name, min(getattr(hub_settings, name), 2**31 // 1000))


def _read_pretrained(name: str) -> tuple[Any, Any]:
    """The transformers model and tokenizer. The hub is called only for what has not been downloaded."""
    # Otherwise a download of `.bin` weights has the hub convert them, and fetches them again.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    limit_hub_timeouts()
    try:
        with _quietly():
            if snapshot := downloaded_snapshot(name):
                try:  # as a folder, since by name even `local_files_only` calls the hub
                    return _read(name, str(snapshot))
                except Exception as error:
                    if isinstance(error, ModelError):  # any other may be an interrupted download
                        raise
            return _read(name, name)
    except LatticeMTError:
        raise
    except Exception as error:  # transformers and its readers raise many kinds
        raise ModelError(
            f"cannot load the model {name!r}; give a hub name or a model's folder ({reason_of(error)})"
        ) from error


def read_checkpoint(name: str, backend: Backend) -> Checkpoint:
    pretrained, tokenizer = _read_pretrained(name)
    config = pretrained.config
    max_tokens = getattr(config, "max_position_embeddings", getattr(config, "n_positions", _T5_TOKENS))
    languages = languages_of(config, tokenizer)
    tokenizers = saved_tokenizers(tokenizer, languages.tokens())
    network = Converter(pretrained, backend, max_tokens).network()
    outputs = pretrained.lm_head.out_features
    return Checkpoint(config.model_type, max_tokens, languages, tokenizers, outputs, network)
