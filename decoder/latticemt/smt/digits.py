"""Keeping out of a translation the codes that its source lacks, such as another product's `EU/1/08/458`.

Unlike numbers, these are learnt as words, and one badly aligned pair would offer them everywhere.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from latticemt.jit import leaf
from latticemt.smt.corpus import code_of
from latticemt.smt.hashing import Ids, Keys

_RUN = re.compile(r"\d+")
_MOST_RUNS = 8


class Digits(NamedTuple):
    """The digits of the target vocabulary's words, and those of one source."""

    of_words: Ids
    """For each target id, a code for its digits; 0 if it has none."""
    in_source: Ids
    """The codes of the source's runs of digits, alone and joined to those that follow."""


def digits_of_words(words: Iterable[str]) -> Ids:
    return np.array(
        [code_of("".join(runs)) | 1 if runs else 0 for runs in map(_RUN.findall, words)], np.int32
    )


def digits_in_source(tokens: Iterable[str]) -> Ids:
    runs = _RUN.findall(" ".join(tokens))
    ends = ((start, end) for end in range(len(runs) + 1) for start in range(max(0, end - _MOST_RUNS), end))
    return digits_of_words("".join(runs[start:end]) for start, end in ends)


@leaf
def are_made_up(digits: Digits, tokens: Keys) -> bool:
    """Whether an option's `tokens` have a word whose digits the source lacks."""
    for token in tokens:
        if 0 < token < len(digits.of_words) and digits.of_words[token]:
            is_known = False
            for each in digits.in_source:
                is_known |= each == digits.of_words[token]
            if not is_known:
                return True
    return False
