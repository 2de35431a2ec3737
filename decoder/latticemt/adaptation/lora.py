"""A transformers model with peft's low-rank adapters (Hu et al., 2021), and its loss on a batch."""

from collections.abc import Sequence
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor
from torch.nn import functional

from latticemt.adaptation.batches import Batch
from latticemt.adaptation.int8_training import freeze_in_int8, sampled_vocabulary
from latticemt.models.cpu.backend import CpuBackend
from latticemt.models.gpu.attention import soft_cap
from latticemt.models.network import Network

RANK = 16
_DOWN_RATE, _UP_RATE = 0.015, 0.004
"""The learning rates, relative to the size of the base weights, which differs much between layers."""


class LoraModel:
    """A model whose only trained weights are an adapter for each linear layer but the output layer.

    With `int8`, the same model's network on a CPU, it is trained through int8 weights.
    """

    def __init__(self, model: Any, device: str, int8: Network | None, seed: int) -> None:
        self._model, self._int8, self.device = model.eval(), int8, torch.device(device)
        config = LoraConfig(r=RANK, lora_alpha=RANK, target_modules="all-linear")
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            inject_adapter_in_model(config, model)
        self.weights: dict[str, Tensor] = {}
        """By their names in peft's files."""
        self.rates: list[float] = []
        """The highest learning rate of each."""
        backend = CpuBackend("int8", 1)
        for name, layer in model.named_modules():
            if isinstance(layer, LoraLayer):
                own: Any = layer
                spread = float(own.base_layer.weight.detach().float().square().mean().sqrt())
                self.rates += (
                    _DOWN_RATE / own.in_features**0.5,
                    _UP_RATE * spread * (own.in_features / RANK) ** 0.5,
                )
                for part in ("lora_A", "lora_B"):
                    self.weights[f"base_model.model.{name}.{part}.weight"] = (
                        getattr(own, part).float().default.weight
                    )
                if int8:
                    freeze_in_int8(own, backend, not model.config.is_encoder_decoder)
        self._is_mixed = self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        model.to(self.device) if self._is_mixed else model.to(self.device, torch.float32)

    def loss(self, batch: Batch) -> Tensor:
        """The sum of the cross-entropies of the targets' tokens. With `int8`, a gradient's is sampled."""
        model = self._model
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_mixed):
            states, log_weights = self._states(batch), None
            targets = torch.tensor([token for each in batch for token in each.target], device=self.device)
            weight, bias = model.lm_head.weight, getattr(model, "final_logits_bias", None)
            if self._int8 and torch.is_grad_enabled():
                tokens, log_weights = sampled_vocabulary(self._int8, states, targets, len(weight))
                targets = torch.searchsorted(tokens, targets)
                weight, bias = weight[tokens], None if bias is None else bias[:, tokens]
            logits = functional.linear(states, weight, bias)
        logits = soft_cap(logits.float(), getattr(model.config, "final_logit_softcapping", None) or 0)
        logits = logits if log_weights is None else logits + log_weights
        return functional.cross_entropy(logits, targets, reduction="sum")

    def _states(self, batch: Batch) -> Tensor:
        """The input of the output layer for each token of the targets."""
        model, context = self._model, {}
        if batch[0].source:
            sources, mask = self._padded([each.source for each in batch])
            encoded = model.get_encoder()(input_ids=sources, attention_mask=mask).last_hidden_state
            context = {"encoder_hidden_states": encoded, "encoder_attention_mask": mask}
        # Padding comes last, where causal attention does not see it.
        inputs, mask = self._padded([(*each.start, *each.target[:-1]) for each in batch])
        states = model.get_decoder()(input_ids=inputs, use_cache=False, **context).last_hidden_state
        for row, each in zip(mask, batch, strict=True):
            row[: len(each.start) - 1] = False
        is_scaled = getattr(model.config, "scale_decoder_outputs", False)
        return torch.as_tensor(states[mask] * (states.shape[-1] ** -0.5 if is_scaled else 1))

    def _padded(self, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The tokens, and where they are no padding."""
        width = max(map(len, rows))
        tokens = torch.tensor([(*each, *[0] * (width - len(each))) for each in rows], device=self.device)
        lengths = torch.tensor(list(map(len, rows)), device=self.device)
        return tokens, torch.arange(width, device=self.device) < lengths[:, None]
