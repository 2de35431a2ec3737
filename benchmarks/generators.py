"""CTranslate2 and llama.cpp writing a given number of tokens after each prompt, greedily and in int8.

Both fill in the prompts' common start once, and stop each text at its own length.
"""

import json
import logging
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
import transformers

from benchmarks.common import report, timed
from latticemt.machine import usable_cores
from latticemt.models.loading import limit_hub_timeouts
from latticemt.models.prefill import common_length

_FOLDER = tempfile.TemporaryDirectory()
_CONTEXT = 256
"""For each of llama.cpp's sequences."""

limit_hub_timeouts()
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


class Task(NamedTuple):
    prompt: Sequence[int]
    length: int


type Write = Callable[[Sequence[Task]], list[list[int]]]
type Peer = Callable[[], AbstractContextManager[Write]]


def _common_start[T](prompts: Sequence[Sequence[T]]) -> Sequence[T]:
    return prompts[0][: min(common_length(prompts[0][:-1], each[:-1]) for each in prompts)]


@cache
def _converted(model: str) -> str:
    folder = tempfile.mkdtemp(dir=_FOLDER.name)
    return ctranslate2.converters.TransformersConverter(model).convert(folder, force=True)


@contextmanager
def _ctranslate2(model: str, replicas: int, batch: int) -> Iterator[Write]:
    threads, tokenizer = usable_cores() // replicas, transformers.AutoTokenizer.from_pretrained(model)
    engine = ctranslate2.Generator(
        _converted(model), compute_type="int8", inter_threads=replicas, intra_threads=threads
    )

    def write(tasks: Sequence[Task]) -> list[list[int]]:
        prompts = [tokenizer.convert_ids_to_tokens(each.prompt) for each in tasks]
        start, texts = _common_start(prompts), [[] for _ in tasks]

        def is_done(step: ctranslate2.GenerationStepResult) -> bool:
            texts[step.batch_id].append(step.token_id)
            return len(texts[step.batch_id]) >= tasks[step.batch_id].length

        # It sorts by length. Whatever a prompt has beyond its batch's shortest is read a token at a time.
        engine.generate_batch(
            [each[len(start) :] for each in prompts],
            static_prompt=start,
            max_batch_size=batch,
            max_length=_CONTEXT,
            end_token=[tokenizer.unk_token_id],
            include_prompt_in_result=False,
            callback=is_done,
        )
        return texts

    yield write


def ctranslate2_layouts(model: str) -> dict[str, Peer]:
    layouts = dict.fromkeys([(usable_cores(), batch) for batch in (16, 32, 64)] + [(1, 32)])
    return {
        f"{count} replicas, batch {batch}": partial(_ctranslate2, model, count, batch)
        for count, batch in layouts
    }


@cache
def _gguf(model: str) -> Path:
    """A Llama with GPT-2's kind of tokenizer, in Q8_0."""
    import gguf

    network = transformers.AutoModelForCausalLM.from_pretrained(model, dtype="float32")
    config, tokenizer = network.config, transformers.AutoTokenizer.from_pretrained(model)
    writer = gguf.GGUFWriter(path := Path(tempfile.mkdtemp(dir=_FOLDER.name), "model.gguf"), "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(range(len(tokenizer))))
    merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    writer.add_token_merges([" ".join(each) for each in merges])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in network.named_parameters():
        values, kind = parameter.detach().numpy(), gguf.GGMLQuantizationType.F32
        if "q_proj" in name or "k_proj" in name:  # llama.cpp turns neighbours, and not a head's halves
            halves = values.reshape(-1, 2, config.head_dim // 2, values.shape[1])
            values = halves.swapaxes(1, 2).reshape(values.shape)
        if values.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
        writer.add_tensor(names.get_name(name, (".weight",)), gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


class _LlamaContext:
    """One of llama.cpp's contexts, with continuous batching. The last sequence holds the common start."""

    def __init__(self, model: Any, threads: int, batch: int, is_unified: bool, flash: bool) -> None:
        import llama_cpp

        self._api, options = llama_cpp, llama_cpp.llama_context_default_params()
        options.n_ctx, options.n_seq_max = (batch + 1) * _CONTEXT // (2 if is_unified else 1), batch + 1
        options.n_threads = options.n_threads_batch = threads
        options.n_batch, options.kv_unified, options.flash_attn_type = (
            batch * _CONTEXT,
            is_unified,
            int(flash),
        )
        self._context, self._sequences = llama_cpp.llama_init_from_model(model, options), batch
        self._batch = llama_cpp.llama_batch_init(options.n_batch, 0, 1)
        self._outputs = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def close(self) -> None:
        self._api.llama_batch_free(self._batch)
        self._api.llama_free(self._context)

    def write(self, waiting: deque[tuple[Task, list[int]]], start: Sequence[int]) -> None:
        """Take tasks from `waiting`, and append to the list of each."""
        api, memory = self._api, self._api.llama_get_memory(self._context)
        api.llama_memory_clear(memory, False)
        self._next_tokens({self._sequences: (0, start)})
        running: dict[int, tuple[Task, list[int]]] = {}
        while waiting or running:
            with suppress(IndexError):
                for sequence in set(range(self._sequences)) - running.keys():
                    running[sequence] = waiting.popleft()
                    api.llama_memory_seq_rm(memory, sequence, -1, -1)
                    api.llama_memory_seq_cp(memory, self._sequences, sequence, -1, -1)
            inputs = {
                sequence: (len(prompt) + len(text) - 1, text[-1:])
                if text
                else (len(start), prompt[len(start) :])
                for sequence, ((prompt, _), text) in sorted(running.items())
            }
            for sequence, token in self._next_tokens(inputs).items() if inputs else ():
                task, text = running[sequence]
                text.append(token)
                if len(text) == task.length:
                    del running[sequence]

    def _next_tokens(self, inputs: dict[int, tuple[int, Sequence[int]]]) -> dict[int, int]:
        """The likeliest token of each sequence, after some tokens from a position on."""
        batch, row, last = self._batch, -1, {}
        for sequence, (first, tokens) in inputs.items():
            for at, token in enumerate(tokens):
                row = last[sequence] = row + 1
                batch.token[row], batch.pos[row], batch.logits[row] = token, first + at, at == len(tokens) - 1
                batch.n_seq_id[row], batch.seq_id[row][0] = 1, sequence
        batch.n_tokens = row + 1
        assert not self._api.llama_decode(self._context, batch)
        logits = {
            sequence: self._api.llama_get_logits_ith(self._context, row) for sequence, row in last.items()
        }
        return {
            each: int(np.ctypeslib.as_array(own, [self._outputs]).argmax()) for each, own in logits.items()
        }


@contextmanager
def _llama_cpp(name: str, replicas: int, *layout: Any) -> Iterator[Write]:
    import llama_cpp

    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL)
    llama_cpp.llama_backend_init()
    model = llama_cpp.llama_model_load_from_file(bytes(_gguf(name)), llama_cpp.llama_model_default_params())
    with ExitStack() as stack, ThreadPoolExecutor(replicas) as pool:
        stack.callback(llama_cpp.llama_model_free, model)
        new = partial(_LlamaContext, model, usable_cores() // replicas, *layout)
        contexts = [stack.enter_context(closing(new())) for _ in range(replicas)]

        def write(tasks: Sequence[Task]) -> list[list[int]]:
            texts: list[list[int]] = [[] for _ in tasks]
            waiting, start = (
                deque(zip(tasks, texts, strict=True)),
                _common_start([each.prompt for each in tasks]),
            )
            list(pool.map(lambda each: each.write(waiting, start), contexts))
            return texts

        yield write


def llama_cpp_layouts(model: str) -> dict[str, Peer]:
    """Install llama-cpp-python from source, so that it is built for this processor."""
    cores, label = usable_cores(), "{} replicas, batch {}, one KV cache {}, flash attention {}".format
    layouts = [
        (cores, 8, True, False),
        (cores, 16, False, False),
        (cores, 16, False, True),
        (1, 32, False, False),
    ]
    return {label(*each): partial(_llama_cpp, model, *each) for each in layouts}


def seconds_of(peer: Peer, tasks: Sequence[Task]) -> float:
    with peer() as write:
        write([each._replace(length=2) for each in tasks[: 2 * usable_cores()]])
        seconds, texts = timed(partial(write, tasks))
    assert list(map(len, texts)) == [each.length for each in tasks], "the peer wrote another number of tokens"
    return seconds


def fastest(name: str, layouts: dict[str, Peer], sample: Sequence[Task]) -> Peer:
    rates = {layout: len(sample) / seconds_of(peer, sample) for layout, peer in layouts.items()}
    for layout, rate in rates.items():
        report(f"{name} on a sample, {layout}", sentences_a_second=rate)
    return layouts[max(rates, key=rates.__getitem__)]
