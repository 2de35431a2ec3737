"""What differs between model families, as data: where a checkpoint keeps each part, and how it is wired."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Family:
    """A model family's layout, as paths of submodules in transformers. A model may lack some of them."""

    layers: str
    self_attention: tuple[str, str]
    """The sublayer's module and its norm, within a layer; likewise `cross_attention`."""
    cross_attention: tuple[str, str]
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

FAMILIES = {
    "t5": T5,
    "marian": replace(_BART_LIKE, norm_first=False, first_position=0),
    "m2m_100": _BART_LIKE,
    "mbart": _BART_LIKE,
}
"""By the `model_type` of a configuration. Flan-T5 and MADLAD-400 are `t5`, and NLLB is `m2m_100`."""
