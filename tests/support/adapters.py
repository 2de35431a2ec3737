"""Adapters with random weights, and peft's scores for them."""

from dataclasses import replace

import torch
from safetensors.torch import save

from latticemt.adaptation.examples import example_of
from latticemt.adaptation.lora import LoraModel
from latticemt.models.adapters import Adapter
from latticemt.models.loading import read_for_training
from latticemt.pipeline.setup import Setup


def random_lora(folder, seed=0, int8=None, device="cpu"):
    lora, chance = (
        LoraModel(read_for_training(folder), device, int8, seed),
        torch.Generator().manual_seed(seed),
    )
    for name, weight in lora.weights.items():
        if "lora_B" in name:
            weight.detach().copy_(0.03 * torch.randn(weight.shape, generator=chance))
    return lora


def with_adapter(model, lora, key="random"):
    data = save({name: each.detach() for name, each in lora.weights.items()})
    return replace(model, adapter=Adapter(key, model.description.family, data))


def examples(translator, source, texts):
    return [example_of(Setup(translator.model, translator.direction), (source, each)) for each in texts]
