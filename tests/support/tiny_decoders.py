"""A small random model of each decoder-only family, with a tokenizer and a chat template of its kind.

All have the same attention heads, since each shape compiles a kernel.
"""

import json

import tokenizers
import torch
import transformers as hf
from tokenizers import decoders, normalizers, pre_tokenizers, processors

from latticemt.models.loading import limit_hub_timeouts
from support.tiny import ENGLISH, GERMAN

CONTEXT, WINDOW = 640, 12


def _turns(each, opening, start=""):
    return (
        f"{start}{{% for m in messages %}}{each}{{% endfor %}}"
        f"{{% if add_generation_prompt %}}{opening}{{% endif %}}"
    )


_CHATML = _turns(
    "<|im_start|>{{ m.role + '\n' + m.content }}<|im_end|>{{ '\n' }}", "<|im_start|>assistant{{ '\n' }}"
)
_THINKING = _CHATML + (
    "{% if add_generation_prompt and enable_thinking is false %}{{ '<think>\n\n</think>\n\n' }}{% endif %}"
)
_INST = _turns(
    "{% if m.role == 'user' %}[INST] {{ m.content }}[/INST]{% else %} {{ m.content }}</s>{% endif %}",
    "",
    "<s>",
)
_GEMMA = _turns(
    "{% if m.role == 'system' %}{{ raise_exception('no system') }}{% endif %}"
    "<start_of_turn>{{ m.role + '\n' + m.content | trim }}<end_of_turn>{{ '\n' }}",
    "<start_of_turn>assistant{{ '\n' }}",
    "<s>",
)
_HUNYUAN = _turns(
    "{% if m.role == 'user' %}<｜User｜>{{ m.content }}"
    "{% else %}<｜Assistant｜>{{ m.content }}</s>{% endif %}",
    "<｜Assistant｜>",
    "<s>",
)
_SPECIAL = [
    "<unk>",
    "<s>",
    "</s>",
    "<|im_start|>",
    "<|im_end|>",
    "<start_of_turn>",
    "<end_of_turn>",
    "[INST]",
    "[/INST]",
]
_ADDED = ["<think>", "</think>", "<｜User｜>", "<｜Assistant｜>", "<table>"]
"""These are not marked as special."""
CONTROLS = _SPECIAL + _ADDED[2:4]

_LLAMA_3 = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "rope_theta": 500.0,
}
_LAYERS = {
    "layer_types": ["sliding_attention", "full_attention", "sliding_attention"],
    "sliding_window": WINDOW,
}
_GEMMAS = _LAYERS | {"query_pre_attn_scalar": 24}
FAMILIES = {
    "llama": ("bytes", _CHATML, {"rope_parameters": _LLAMA_3 | {"original_max_position_embeddings": 64}}),
    "llama-2": ("prepends", _INST.replace("else %} ", "else %}"), {"attention_bias": True, "mlp_bias": True}),
    "mistral": ("first", _INST, {"sliding_window": WINDOW}),
    "qwen2": ("bytes", _CHATML, _LAYERS | {"use_sliding_window": True, "tie_word_embeddings": True}),
    "qwen3": (
        "bytes",
        _THINKING,
        {"rope_parameters": {"rope_type": "yarn", "factor": 4.0, "rope_theta": 900.0}},
    ),
    "gemma2": ("never", _GEMMA, _GEMMAS | {"attn_logit_softcapping": 1.5, "final_logit_softcapping": 3.0}),
    "gemma3_text": ("never", _GEMMA, _GEMMAS),
    "gemma3": ("never", _GEMMA, _GEMMAS),
    "hunyuan_v1_dense": (
        "bytes",
        _HUNYUAN,
        {"rope_parameters": {"rope_type": "dynamic", "alpha": 1000.0, "factor": 1.0, "rope_theta": 1e4}},
    ),
}
"""The kind of tokenizer (byte-level, or where it puts a `▁` before a text), the template, and the rest."""


def tokenizer_of(kind, template):
    is_bytes = kind == "bytes"
    own = tokenizers.Tokenizer(tokenizers.models.BPE())
    own.pre_tokenizer = (
        pre_tokenizers.ByteLevel(add_prefix_space=False) if is_bytes else pre_tokenizers.Metaspace()
    )
    alphabet = pre_tokenizers.ByteLevel.alphabet() if is_bytes else []
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=len(alphabet) + 140,
        special_tokens=_SPECIAL,
        initial_alphabet=alphabet,
        show_progress=False,
    )
    own.train_from_iterator(ENGLISH + GERMAN, trainer)
    own.decoder = decoders.ByteLevel()
    if not is_bytes:
        model = json.loads(own.to_str())["model"]
        ids = {each: at for at, each in enumerate([*model["vocab"], *map("<0x{:02X}>".format, range(256))])}
        merges = list(map(tuple, model["merges"]))
        own = tokenizers.Tokenizer(tokenizers.models.BPE(ids, merges, unk_token="<unk>", byte_fallback=True))
        own.add_special_tokens(_SPECIAL)
        if kind == "prepends":
            own.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
        else:
            own.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=kind, split=False)
        own.decoder = decoders.Sequence(
            [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        )
        own.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    own.add_tokens([tokenizers.AddedToken(each, normalized=False) for each in _ADDED])
    return hf.TokenizersBackend(
        tokenizer_object=own, bos_token="<s>", eos_token="</s>", chat_template=template
    )


def make(family, folder, seed=0, **changes):
    """Every bias and norm is random too, so that leaving one out shows."""
    torch.manual_seed(seed)
    kind, template, own = FAMILIES[family]
    tokenizer = tokenizer_of(kind, changes.pop("template", template))
    shape = {
        "hidden_size": 40,
        "intermediate_size": 72,
        "num_hidden_layers": 3,
        "vocab_size": len(tokenizer) + 3,
    }
    shape |= {
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "head_dim": 16,
        "max_position_embeddings": CONTEXT,
    }
    shape |= {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0} | own | changes
    if family == "gemma3":
        sizes = ("hidden_size", "intermediate_size", "image_size", "patch_size")
        vision = dict.fromkeys(sizes, 8) | {"num_hidden_layers": 1, "num_attention_heads": 1}
        shape = {"text_config": shape, "vision_config": vision, "mm_tokens_per_image": 1}
    model = hf.AutoModelForCausalLM.from_config(hf.AutoConfig.for_model(family.removesuffix("-2"), **shape))
    with torch.no_grad():
        for name, weight in model.named_parameters():
            weight.normal_(float("norm" in name and "gemma" not in family), 0.15)
    model.save_pretrained(folder, max_shard_size="100KB" if family == "qwen3" else "1GB")
    tokenizer.save_pretrained(folder)
    return str(folder)


class ChatReference:
    """Forced and greedy decoding by transformers, with its own chat template and tokenizer."""

    def __init__(self, name):
        limit_hub_timeouts()
        self.model = hf.AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, attn_implementation="eager"
        )
        self.tokenizer = hf.AutoTokenizer.from_pretrained(name)

    def prompt(self, message):
        messages = [{"role": "user", "content": message}]
        return self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, enable_thinking=False
        ).input_ids

    @torch.inference_mode()
    def log_probabilities(self, message, text):
        """One for each token of the model's turn, up to the first special one, which ends it."""
        prompt = self.prompt(message)
        turns = [{"role": "user", "content": message}, {"role": "assistant", "content": text}]
        render = self.tokenizer.apply_chat_template
        rest = render(turns, tokenize=False).removeprefix(
            render(turns[:1], tokenize=False, add_generation_prompt=True)
        )
        answer = self.tokenizer.encode(self.tokenizer.eos_token + rest, add_special_tokens=False)[1:]
        special = {token for token, each in self.tokenizer.added_tokens_decoder.items() if each.special}
        answer = answer[: 1 + next(at for at, token in enumerate(answer) if token in special)]
        logits = self.model(torch.tensor([prompt + answer])).logits[0, len(prompt) - 1 : -1]
        return logits.log_softmax(1)[range(len(answer)), answer].tolist()

    def generate(self, message, most):
        prompt = torch.tensor([self.prompt(message)])
        return self.model.generate(prompt, max_new_tokens=most, do_sample=False)[
            0, prompt.shape[1] :
        ].tolist()
