"""Loading a model from the Hugging Face hub or a folder, through transformers."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub import constants as hub_settings
from huggingface_hub.errors import GatedRepoError

from latticemt.machine import free_memory
from latticemt.models.assembly import Checkpoint, wording_for
from latticemt.models.backend import Backend
from latticemt.models.byte_vocabulary import saved_byte_tokenizer
from latticemt.models.chat import chat_format
from latticemt.models.conversion import Converter, tie_embeddings
from latticemt.models.devices import reason_of
from latticemt.models.families import FAMILIES, FAMILY_NAMES
from latticemt.models.footprint import check_memory
from latticemt.models.languages import Languages, languages_of
from latticemt.models.revisions import downloaded_snapshot
from latticemt.models.tokenizing import is_sentencepiece, saved_tokenizers
from latticemt.models.torch_backend import TorchBackend
from latticemt.models.weight_files import WeightFiles
from latticemt_client.errors import LatticeMTError, ModelError

_T5_TOKENS = 512
_MOST_CONTEXT = 8192
"""For a sentence's prompt and translation. Each position has a row in the table of rotary angles."""
_TEXT_PART = {r"^(model\.)?language_model\.(model\.)?(?!lm_head)": "model."}
"""Where a model that also sees images keeps the weights for text."""
_OWN_ERRORS = LatticeMTError, MemoryError, torch.OutOfMemoryError, torch.AcceleratorError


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


class _Request(NamedTuple):
    """A model to load, and what it is loaded for."""

    name: str
    backend: Backend
    dtype: str
    has_wording: bool


def _read_config(name: str, place: str) -> Any:
    table, _ = transformers.PreTrainedConfig.get_config_dict(place)
    if not table:
        raise FileNotFoundError("this one has no config.json")
    if (kind := table.get("model_type")) not in FAMILIES:
        raise ModelError(f"the model {name!r} is of type {kind!r}; use {FAMILY_NAMES}")
    if table.get("quantization_config"):
        raise ModelError(f"the model {name!r} is quantized; use its original weights, with --dtype int8")
    config = transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)
    return config.get_text_config() if FAMILIES[kind].is_decoder_only else config  # Gemma 3 may see images


def _read_tokenizer(place: str) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False)
    if len(tokenizer) < len(tokenizer.all_special_ids) + 8:  # it makes one up when the files are missing
        raise FileNotFoundError("this one lacks its tokenizer; save that into the same folder")
    return tokenizer


def _on_no_device(config: Any) -> Any:
    is_decoder_only = FAMILIES[config.model_type].is_decoder_only
    kind = transformers.AutoModelForCausalLM if is_decoder_only else transformers.AutoModelForSeq2SeqLM
    with torch.device("meta"):
        return kind.from_config(config, trust_remote_code=False)  # type: ignore[no-untyped-call]


def _empty_model(request: _Request, config: Any) -> Any:
    """The model with no weights, if there is memory for those."""
    model = _on_no_device(config)
    backend, sizes = request.backend, [each.numel() for each in model.parameters()]
    on_gpu = backend.free_bytes() if isinstance(backend, TorchBackend) else 0
    is_streamed = not config.is_encoder_decoder
    check_memory(request.name, sizes, request.dtype, is_streamed, on_gpu or free_memory(), bool(on_gpu))
    return model


def _check_weights(name: str, missing: Collection[str]) -> None:
    if missing:  # transformers would fill them with random numbers
        raise ModelError(f"the model {name!r} lacks weights such as {min(missing)}; save it again whole")


def _read_encoder_decoder(request: _Request, place: str, config: Any) -> Checkpoint:
    _empty_model(request, copy(config))
    name, tokenizer = request.name, _read_tokenizer(place)
    if not is_sentencepiece(tokenizer):
        raise ModelError(
            f"the model {name!r} has a {type(tokenizer).__name__}; use one with a SentencePiece vocabulary"
        )
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        place, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
    )
    _check_weights(name, report["missing_keys"])
    config = model.config
    max_tokens = getattr(config, "max_position_embeddings", getattr(config, "n_positions", _T5_TOKENS))
    languages = languages_of(config, tokenizer)
    tokenizers = saved_tokenizers(tokenizer, languages.tokens())
    network = Converter(model, request.backend, max_tokens).network()
    return Checkpoint(
        config.model_type, max_tokens, languages, tokenizers, model.lm_head.out_features, network
    )


def _end_tokens(place: str, config: Any, tokenizer: Any) -> list[int]:
    named = [tokenizer.eos_token_id, config.eos_token_id]
    with suppress(OSError):
        named.append(transformers.GenerationConfig.from_pretrained(place).eos_token_id)
    # A configuration's default may name an ordinary token of this vocabulary.
    ends = [token for each in named for token in (each if isinstance(each, list) else [each])]
    if not (ends := [each for each in dict.fromkeys(ends) if each in tokenizer.added_tokens_decoder]):
        raise ValueError("its tokenizer names no eos_token")
    return ends


def _read_decoder_only(request: _Request, place: str, config: Any) -> Checkpoint:
    """The weights are read last, and never all held in float32."""
    model = _empty_model(request, config)
    tokenizer = _read_tokenizer(place)
    chat = chat_format(tokenizer)
    if not request.has_wording:
        wording_for(request.name, config.model_type, chat, None)
    saved = saved_byte_tokenizer(
        tokenizer, chat.template, _end_tokens(place, config, tokenizer), config.vocab_size
    )
    weights = WeightFiles(place, model)
    _check_weights(request.name, weights.missing)
    max_tokens = min(config.max_position_embeddings, _MOST_CONTEXT)
    if config.rope_parameters.get("rope_type") == "longrope":  # its angles change for a longer text
        max_tokens = min(max_tokens, config.rope_parameters["original_max_position_embeddings"])
    network = Converter(model, request.backend, max_tokens, weights.read).network()
    return Checkpoint(
        config.model_type, max_tokens, Languages(), (), config.vocab_size, network, (chat, saved)
    )


def _read(request: _Request, place: str) -> Checkpoint:
    config = _read_config(request.name, place)
    if FAMILIES[config.model_type].is_decoder_only:
        return _read_decoder_only(request, place, config)
    return _read_encoder_decoder(request, place, config)


def _is_gated(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, GatedRepoError) or _is_gated(error.__cause__))


def limit_hub_timeouts() -> None:
    """Keep the hub's timeouts to what `epoll` can wait. With a longer one, httpcore2 2.19 cannot connect."""
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        setattr(hub_settings, name, min(getattr(hub_settings, name), 2**31 // 1000))


def without_weights(name: str) -> Any:
    """The modules of `read_for_training`, which take no memory."""
    with _quietly():
        return _on_no_device(_read_config(name, str(downloaded_snapshot(name) or name)))


def read_for_training(name: str) -> Any:
    """transformers' own model, for one that `read_checkpoint` has read. A decoder keeps its stored dtype."""
    place = str(downloaded_snapshot(name) or name)
    with _quietly():
        config = _read_config(name, place)
        if FAMILIES[config.model_type].is_decoder_only:
            return transformers.AutoModelForCausalLM.from_pretrained(
                place, config=config, dtype="auto", key_mapping=_TEXT_PART, trust_remote_code=False
            )
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            place, dtype=torch.float32, trust_remote_code=False
        )
    tie_embeddings(model)
    return model


def read_checkpoint(name: str, backend: Backend, dtype: str, has_wording: bool = False) -> Checkpoint:
    """The model `name` on `backend`. The hub is called only for what has not been downloaded."""
    request = _Request(name, backend, dtype, has_wording)
    # Otherwise a download of `.bin` weights has the hub convert them, and fetches them again.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    limit_hub_timeouts()
    try:
        with _quietly():
            if snapshot := downloaded_snapshot(name):
                try:  # as a folder, since by name even `local_files_only` calls the hub
                    return _read(request, str(snapshot))
                except Exception as error:
                    if isinstance(error, _OWN_ERRORS):  # any other may be an interrupted download
                        raise
            return _read(request, name)
    except _OWN_ERRORS:
        raise
    except Exception as error:  # transformers and its readers raise many kinds
        if _is_gated(error):
            raise ModelError(
                f"the model {name!r} is gated; accept its terms on its page of the Hugging Face hub, "
                "then log in with `hf auth login` or set HF_TOKEN"
            ) from error
        raise ModelError(
            f"cannot load the model {name!r}; give a hub name or a model's folder ({reason_of(error)})"
        ) from error
