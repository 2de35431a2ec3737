"""Plain, slow references on transformers: forced decoding, and Algorithm 1 of Khayrallah et al. (2017)."""

import heapq
from collections import defaultdict
from functools import cache

import torch
import transformers

from latticemt.models.loading import limit_hub_timeouts
from latticemt.text.escapes import unescape
from latticemt.text.spacing import Spacer


class Reference:
    """English to German. `prompt` goes before the source, and `languages` to the tokenizer."""

    def __init__(self, name, prompt="translate English to German: ", **languages):
        limit_hub_timeouts()
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **languages)
        self.prompt = prompt
        self._encoded = cache(self._encode)

    @torch.inference_mode()
    def _encode(self, source):
        return self.model.get_encoder()(**self.tokenizer(self.prompt + source, return_tensors="pt"))

    @torch.inference_mode()
    def log_probabilities(self, source, text):
        """One for each token of `text` and for the end token. A language token is forced, and has none."""
        labels = torch.tensor([self.tokenizer(text_target=text).input_ids])
        logits = self.model(encoder_outputs=self._encoded(source), labels=labels, use_cache=False).logits
        scores = logits.log_softmax(-1).gather(2, labels[..., None]).flatten().tolist()
        first = len(getattr(self.tokenizer, "prefix_tokens", ()))
        return scores[first : labels[0].tolist().index(self.tokenizer.eos_token_id) + 1]

    def score(self, source, text):
        return sum(self.log_probabilities(source, text))

    def algorithm_1(self, source, lattice, beam):
        """The best text and its model score. Stacks go by words, and every arc costs a call of the model."""
        spacer = Spacer("de", source)
        stacks, goals = defaultdict(list), []
        stacks[0].append((0.0, 0, ()))
        while stacks:
            stack = stacks[length := min(stacks)]
            for _ in range(beam):
                if not stack:
                    break
                _, state, words = heapq.heappop(stack)
                if lattice.finals[state] > -float("inf"):
                    goals.append((self.score(source, spacer.join(words)), spacer.join(words)))
                for arc in range(lattice.offsets[state], lattice.offsets[state + 1]):
                    longer = (*words, *map(unescape, lattice.words(arc)))
                    cost = -sum(self.log_probabilities(source, spacer.join(longer))[:-1])
                    heapq.heappush(stacks[len(longer)], (cost, lattice.targets[arc], longer))
            del stacks[length]
        return max(goals)[::-1]
