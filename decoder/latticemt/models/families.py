"""What differs between model families, as data: where a checkpoint keeps each part, and how it is wired."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Family:
    """A model family's layout, as paths of submodules in transformers. A model may lack some of them."""

    layers: str
    self_attention: tuple[str, str]
    """The sublayer's module and its norm, within a layer; likewise `cross_attention`."""
    cross_attention: tuple[str, str] | None
    """None in a decoder-only family."""
    projections: tuple[str, str, str, str]
    """Query, key, value and output, within an attention module."""
    feed_forward: tuple[tuple[str, ...], str, str, str]
    """The activated projection (the first name that exists), the gate, the output, the norm.

    `{}` stands for the number of attention sublayers in the layer.
    """
    final_norm: str
    activation: str
    """The configuration's key for the activation function; likewise `heads`."""
    heads: str
    norm_first: bool = True
    scales_attention: bool = True
    first_position: int = 0
    """The row of the position table at which a sentence starts."""
    relative_bias: bool = False
    output_norms: tuple[str, str] | None = None
    """The norms of the outputs of attention and of the feed-forward network."""
    head_norms: tuple[str, str] | None = None
    """The norms of each query and key, within an attention module."""
    rotates_first: bool = False
    """Whether rotary positions come before those norms."""
    norm_offset: float = 0.0
    """Added to the weights of every norm."""
    caps_attention: bool = False

    @property
    def is_decoder_only(self) -> bool:
        return self.cross_attention is None


T5 = Family(
    layers="block",
    self_attention=("layer.0.SelfAttention", "layer.0.layer_norm"),
    cross_attention=("layer.1.EncDecAttention", "layer.1.layer_norm"),
    projections=("q", "k", "v", "o"),
    feed_forward=(
        ("layer.{}.DenseReluDense.wi", "layer.{}.DenseReluDense.wi_0"),
        "layer.{}.DenseReluDense.wi_1",
        "layer.{}.DenseReluDense.wo",
        "layer.{}.layer_norm",
    ),
    final_norm="final_layer_norm",
    activation="dense_act_fn",
    heads="num_heads",
    scales_attention=False,
    relative_bias=True,
)

_BART_LIKE = Family(
    layers="layers",
    self_attention=("self_attn", "self_attn_layer_norm"),
    cross_attention=("encoder_attn", "encoder_attn_layer_norm"),
    projections=("q_proj", "k_proj", "v_proj", "out_proj"),
    feed_forward=(("fc1",), "gate", "fc2", "final_layer_norm"),
    final_norm="layer_norm",
    activation="activation_function",
    heads="{}_attention_heads",
    first_position=2,
)

_LLAMA = Family(
    layers="layers",
    self_attention=("self_attn", "input_layernorm"),
    cross_attention=None,
    projections=("q_proj", "k_proj", "v_proj", "o_proj"),
    feed_forward=(("mlp.gate_proj",), "mlp.up_proj", "mlp.down_proj", "post_attention_layernorm"),
    final_norm="norm",
    activation="hidden_act",
    heads="num_attention_heads",
)

_GEMMA = replace(
    _LLAMA,
    feed_forward=(*_LLAMA.feed_forward[:3], "pre_feedforward_layernorm"),
    activation="hidden_activation",
    output_norms=("post_attention_layernorm", "post_feedforward_layernorm"),
    norm_offset=1.0,
)

FAMILIES = {
    "t5": T5,
    "marian": replace(_BART_LIKE, norm_first=False, first_position=0),
    "m2m_100": _BART_LIKE,
    "mbart": _BART_LIKE,
    "llama": _LLAMA,
    "mistral": _LLAMA,
    "ministral": _LLAMA,
    "qwen2": _LLAMA,
    "qwen3": replace(_LLAMA, head_norms=("q_norm", "k_norm")),
    "gemma2": replace(_GEMMA, caps_attention=True),
    "gemma3": (_GEMMA_3 := replace(_GEMMA, head_norms=("q_norm", "k_norm"))),
    "gemma3_text": _GEMMA_3,
    "hunyuan_v1_dense": replace(_LLAMA, head_norms=("query_layernorm", "key_layernorm"), rotates_first=True),
}
"""By the `model_type` of a configuration. Flan-T5 and MADLAD-400 are `t5`, and NLLB is `m2m_100`."""

FAMILY_NAMES = (
    "T5, Flan-T5, MADLAD-400, Marian, M2M100, NLLB, mBART, Llama, Mistral, Qwen 2 or 3, Gemma 2 or 3, "
    "or a dense Hunyuan"
)
