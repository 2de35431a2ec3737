"""What step two knows: each lemma's forms, and language models of forms, tags and endings."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from latticemt.smt.hashing import Ids, Table


class Inflections(NamedTuple):
    """Step two's model, as arrays.

    An entry is a form with one of its analyses. A *lexeme* is a first factor of the middle language.
    """

    entry_starts: Ids
    """Where each lemma's entries start. Those of one form stand together, the most frequent first."""
    entry_forms: Ids
    entry_tags: Ids
    entry_lexemes: Ids
    entry_middle_tags: Ids
    entry_counts: Ids
    lemmas: Ids
    """For each lexeme."""
    form_counts: Ids
    form_endings: Ids
    form_tags: Ids
    form_middles: Ids
    """Each form's most frequent tag, and its most frequent word of the middle language."""
    form_capitals: NDArray[np.bool_]
    ending_tags: Table
    """For an ending and a tag of the middle language, the tag's probability."""
    form_ngrams: Table
    tag_ngrams: Table
    ending_ngrams: Table
    parallel_forms: Ids
    """The form at each place of step one's target side."""
    lemma_links: Table
    """For a source id and a lemma, the share of the id's tokens that are linked to it."""
    cue_weights: NDArray[np.float32]
