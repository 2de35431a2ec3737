"""A model that follows a script, for testing the pipeline with no neural network. A token is a character."""

import math
import string

from latticemt.models.description import Description
from latticemt.models.languages import Languages
from latticemt.models.model import Model
from latticemt.models.vocabulary import Vocabulary
from latticemt.pipeline.engine import Engine
from latticemt.pipeline.setup import Setup

END, UNKNOWN, OFF_SCRIPT = 1, 2, -12.0
IDS = {each: at for at, each in enumerate("▁äöüß»«" + string.printable.strip(), 3)}


def encode(text):
    return [IDS.get(each, UNKNOWN) for word in text.split() for each in "▁" + word]


class ScriptedScorer:
    """`script` has, for each source, its translations with their probabilities. All else is very unlikely."""

    spare_rows, batch_rows, slots_in_use, threads = 0, 64, 0, 1

    def __init__(self, script):
        self._script = {
            (*encode(source), END): {(*encode(text), END): chance for text, chance in texts.items()}
            for source, texts in script.items()
        }

    def run(self, rows):
        for row in rows:
            prefix, node = (), row
            while node.parent is not None:
                prefix, node = (node.token, *prefix), node.parent
            masses = {}
            for tokens, chance in self._script.get(tuple(row.source.tokens), {}).items():
                if tokens[: len(prefix)] == prefix:
                    masses[tokens[len(prefix)]] = masses.get(tokens[len(prefix)], 0) + chance
            scores = {token: math.log(mass / sum(masses.values())) for token, mass in masses.items()}
            row.slot, row.scores = 0, [scores.get(token, OFF_SCRIPT) for token in row.candidates]
            row.likeliest = sorted(scores.items(), key=lambda pair: -pair[1])[: row.top]

    def release(self, slots):
        """It keeps no state."""


def scripted(script, **fields):
    """The setup of one English sentence for German, with the model that follows `script`."""
    vocabulary, languages = Vocabulary(encode, IDS, set(), END, UNKNOWN), Languages(END)
    description = Description("scripted", "scripted", "", "cpu", 512, languages)
    model = Model(description, ScriptedScorer(script), vocabulary, vocabulary)
    return Setup(model, languages.direction("en", "de"), **fields)


def run(setup, plan):
    engine = Engine(setup.model.scorer)
    engine.add(0, plan)
    while not (ended := engine.step()):
        pass
    if isinstance(ended[0], Exception):
        raise ended[0]
    return ended[0]
