"""Loading a model from the Hugging Face hub or a folder, through transformers."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import try_to_load_from_cache

from latticemt.machine import check_device, check_dtype
from latticemt.models.backend import Backend
from latticemt.models.conversion import Converter
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.cpu.simd import FAST_INT8
from latticemt.models.description import Description
from latticemt.models.ensembles import members_of, shared_languages
from latticemt.models.families import FAMILIES
from latticemt.models.languages import languages_of
from latticemt.models.model import Model
from latticemt.models.scorer import EnsembleMember, NetworkScorer
from latticemt.models.torch_backend import TorchBackend
from latticemt.models.vocabulary import Vocabulary, vocabularies
from latticemt_client.errors import LatticeMTError, ModelError, SettingsError

_T5_TOKENS = 512


def choose_device(device: str) -> str:
    """`cpu` or `cuda:N`, for one of `auto`, `cpu`, `cuda` and `cuda:N`."""
    check_device(device)
    kind, colon, number = device.partition(":")
    gpus = 0 if device == "cpu" else torch.cuda.device_count()
    if kind != "cuda":
        return "cuda:0" if gpus else "cpu"
    index = int(number) if colon else 0
    if index >= gpus:
        raise SettingsError(
            f"the device {device!r} is not here, where torch sees {gpus} GPUs; use --device auto"
        )
    return f"cuda:{index}"


def _choose_dtype(dtype: str, device: str) -> str:
    check_dtype(dtype)
    if dtype != "auto":
        return dtype
    if device == "cpu":
        return "int8" if FAST_INT8 else "float32"
    return "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float32"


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


def _read(name: str, local: bool) -> tuple[Any, Any]:
    options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": local}
    config = transformers.AutoConfig.from_pretrained(name, **options)
    if config.model_type not in FAMILIES:
        raise ModelError(
            f"the model {name!r} is of type {config.model_type!r}; "
            "use T5, Flan-T5, Marian, M2M100, NLLB or mBART"
        )
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        name, dtype=torch.float32, output_loading_info=True, **options
    )
    if report["missing_keys"]:  # transformers would fill them with random numbers
        raise ModelError(
            f"the model {name!r} lacks weights such as {min(report['missing_keys'])}; save it again whole"
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options)
    if len(tokenizer) < len(tokenizer.all_special_ids) + 8:  # it makes one up when the files are missing
        raise ModelError(f"the model {name!r} lacks its tokenizer; save that into the same folder")
    return model, tokenizer


def read_pretrained(name: str) -> tuple[Any, Any]:
    """The transformers model and tokenizer. The hub is asked only for what has not been downloaded."""
    try:
        with _quietly():
            if not Path(name).is_dir() and isinstance(try_to_load_from_cache(name, "config.json"), str):
                try:
                    return _read(name, local=True)
                except OSError, ModelError:
                    pass  # an interrupted download
            return _read(name, local=False)
    except LatticeMTError:
        raise
    except Exception as error:  # transformers and its readers raise many kinds
        reason = str(error).strip().partition("\n")[0][:200]
        raise ModelError(
            f"cannot load the model {name!r}; give a hub name or a model's folder ({reason})"
        ) from error


def build(name: str, backend: Backend, dtype: str, device: str) -> Model:
    """A model or an ensemble on `backend`, with no reference to the transformers objects."""
    members, descriptions = list[EnsembleMember](), list[Description]()
    for member in members_of(name):
        pretrained, tokenizer = read_pretrained(member.name)
        config = pretrained.config
        max_tokens = getattr(config, "max_position_embeddings", None) or getattr(
            config, "n_positions", _T5_TOKENS
        )
        languages = languages_of(config, tokenizer)
        own = vocabularies(tokenizer, languages.tokens())
        if not members:
            sides = own
        elif not all(map(Vocabulary.equals, sides, own, strict=True)):
            raise ModelError(
                f"the models of {name!r} have other vocabularies; join only those that share one"
            )
        network = Converter(pretrained, backend, max_tokens).network()
        members.append(
            EnsembleMember(network, own[1].writable(pretrained.lm_head.out_features), member.weight)
        )
        descriptions.append(Description(name, config.model_type, dtype, device, max_tokens, languages))
        del pretrained
    description = replace(
        min(descriptions, key=attrgetter("max_tokens")),
        languages=shared_languages(name, [each.languages for each in descriptions]),
    )
    return Model(description, NetworkScorer(members), *sides)


def load(name: str, dtype: str, device: str, threads: int) -> Model:
    device = choose_device(device)
    dtype = _choose_dtype(dtype, device)
    backend = CpuBackend(dtype, threads) if device == "cpu" else TorchBackend(dtype, device)
    model = build(name, backend, dtype, device)
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc would keep the freed float32 weights
    return model
