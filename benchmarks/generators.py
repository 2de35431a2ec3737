"""CTranslate2 and llama.cpp writing a given number of tokens after each prompt, greedily and in int8.

Both fill in the prompts' common start once, and stop each text at its own length.
"""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from urllib.request import Request, urlopen

import ctranslate2
import transformers

from benchmarks.common import report, timed
from latticemt.machine import usable_cores
from latticemt.models.loading import limit_hub_timeouts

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
        start, texts = os.path.commonprefix(prompts)[:-1], [[] for _ in tasks]  # noqa: RUF071 (tokens)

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


@contextmanager
def _llama_server(model: str, threads: int, batch: int, rows: int) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--port {port} -t {threads} -tb {threads} -np {batch} -c {batch * _CONTEXT} -ub {rows} -cram 0"
    command = ["llama-server", "-m", _gguf(model), *flags.split(), "--threads-http", str(batch + 2)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
                    break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/completion"
        finally:
            server.terminate()


@contextmanager
def _llama_cpp(model: str, replicas: int, batch: int, rows: int) -> Iterator[Write]:
    def complete(address: str, task: Task) -> list[int]:
        body = {
            "prompt": list(task.prompt),
            "n_predict": task.length,
            "ignore_eos": True,
            "return_tokens": True,
        }
        body |= {"samplers": ["top_k"], "top_k": 1, "cache_prompt": True, "response_fields": ["tokens"]}
        with urlopen(Request(address, json.dumps(body).encode())) as answer:
            return json.load(answer)["tokens"]

    with ExitStack() as stack:
        start = partial(_llama_server, model, usable_cores() // replicas, batch, rows)
        servers = [
            (stack.enter_context(start()), stack.enter_context(ThreadPoolExecutor(batch)))
            for _ in range(replicas)
        ]

        def write(tasks: Sequence[Task]) -> list[list[int]]:
            shared = zip(servers * len(tasks), tasks, strict=False)
            return [
                each.result()
                for each in [pool.submit(complete, address, task) for (address, pool), task in shared]
            ]

        yield write


def llama_cpp_layouts(model: str) -> dict[str, Peer]:
    """A build with BLAS hands it passes of 32 rows or more, in float32, so smaller passes are tried too."""
    if not shutil.which("llama-server"):
        raise SystemExit("put llama.cpp's llama-server on the PATH")
    cores = usable_cores()
    layouts = dict.fromkeys([(cores, 8, 28), (cores, 16, 28), (cores, 16, 512), (1, 16, 28)])
    return {
        "{} replicas, batch {}, {} rows a pass".format(*each): partial(_llama_cpp, model, *each)
        for each in layouts
    }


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
